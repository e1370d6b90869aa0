/* Addresses. A folder on this machine is a file:// URL, so that every source reads alike. */
#pragma once

#include "util/error.h"
#include "util/text.h"

/* Whether it is http:// or https://. */
bool url_is_remote(const char *url);
/* `path` must be absolute. */
const char *url_from_path(struct arena *arena, const char *path);
/* The path of a file:// URL, else null. */
const char *url_to_path(struct arena *arena, const char *url);
/* Undoes percent-encoding. */
const char *url_decode(struct arena *arena, const char *text);
/* For messages: a path as a path, and a URL without its secrets. */
const char *url_display(struct arena *arena, const char *url);

/* Where a link on the page at `base` leads, without login or fragment; null if malformed. */
const char *url_resolve(struct arena *arena, const char *base, const char *link);
/* The same for a relative path, in which no character is special. */
const char *url_join(struct arena *arena, const char *base, const char *path);
/* The last part of the URL's path, decoded. */
const char *url_file_name(struct arena *arena, const char *url);
/* Whether it leads into `folder`, a URL that ends in a slash, and does not climb out again. */
bool url_is_below(struct arena *arena, const char *url, const char *folder);
/* "example.com" or "::1", or null if it is malformed. */
const char *url_host(struct arena *arena, const char *url);
/* "https://example.com:443", or null if it is malformed. */
const char *url_origin(struct arena *arena, const char *url);

/* Takes the user and password out of a URL. Both are null if it has none. */
MUST_CHECK bool url_split_login(struct arena *arena, const char **url, const char **user,
                                const char **password);
