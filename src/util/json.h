/* Typed access to jansson's values. Strings that are read live as long as their document. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

#include <jansson.h>

enum {
    JSON_MAX_DEPTH = 32
};

/* For `AUTO(json) json_t *value`. */
void json_cleanup(json_t **value);

/*
 * Parses a UTF-8 document whose top level is an object. It may begin with a byte-order mark. A
 * failure has the given kind.
 */
MUST_CHECK bool json_parse(const char *text, size_t length, enum error_kind kind, json_t **object,
                           struct error *err);
/* The same for --host and --lock, which may be UTF-16, as PowerShell writes it. */
MUST_CHECK bool json_parse_user_file(const char *text, size_t length, json_t **object,
                                     struct error *err);

/* Checks a stored document's "format" number against the newest that this program writes. */
MUST_CHECK bool json_check_format(const json_t *object, int newest, enum error_kind kind,
                                  struct error *err);

/* The member if it is a string, else null. `object` may be null or of any type. */
const char *json_text_at(const json_t *object, const char *key);
/* The same, copied into an arena. */
const char *json_copy_at(struct arena *arena, const json_t *object, const char *key);
/* The strings of an array member, copied into an arena. */
struct strings json_strings_at(struct arena *arena, const json_t *object, const char *key);
/* Reads a member that is a non-negative integer, or a string of decimal digits. */
MUST_CHECK bool json_size_at(const json_t *object, const char *key, uint64_t *size);

/* A new string, or null for a null text. Bytes that are not UTF-8 become U+FFFD. */
json_t *json_text(const char *text);
json_t *json_strings(const struct strings *list);
/* These take over the reference to `value`. */
void json_put(json_t *object, const char *key, json_t *value);
void json_push(json_t *array, json_t *value);
void json_put_text(json_t *object, const char *key, const char *text);
void json_put_size(json_t *object, const char *key, uint64_t size);

/* Indented, with a final newline. */
char *json_format(struct arena *arena, const json_t *value);
