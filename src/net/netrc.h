/* The logins in ~/.netrc. libcurl can read it too, but cannot be told to pass over `default`. */
#pragma once

#include "util/text.h"

struct netrc_entry {
    const char *machine; /* null in the `default` entry */
    const char *user, *password;
};

struct netrc {
    VEC(struct netrc_entry);
};

/* Reads the file that NETRC names, or else the one in the home folder. An absent one is empty. */
struct netrc netrc_load(struct arena *arena);
struct netrc netrc_parse(struct arena *arena, const char *text);
/* The first entry for the host, else the `default` one, else null. */
const struct netrc_entry *netrc_find(const struct netrc *netrc, const char *host);
