/*
 * Keeps logins out of all that is printed or stored. A secret is found by its place in an address:
 * before the host, after /t/, or in the query. One that the user gave is also found by its value,
 * wherever it stands and however it is escaped.
 */
#pragma once

#include "util/text.h"

/*
 * Makes a value known to the whole process. Call these two while no other thread runs. A value of
 * fewer than eight bytes is passed over, since it would match ordinary words.
 */
void secret_add(const char *value);
/* The same for each secret in an address, which need not be valid. */
void secret_add_from_url(const char *url);

/* The address without its user, password, tokens, query and fragment. It need not be valid. */
const char *secret_hide_in_url(struct arena *arena, const char *url);
/* Prose, in which an address has a scheme. */
const char *secret_hide_in_message(struct arena *arena, const char *text);
/* HTML, JSON or other text, whose links may be relative. They keep their fragments. */
const char *secret_hide_in_index(struct arena *arena, const char *text);
