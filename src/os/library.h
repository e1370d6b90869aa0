/* Shared libraries that are opened at run time. None is ever closed: open them in a child. */
#pragma once

#include "util/error.h"

MUST_CHECK bool library_open(const char *path, void **library, struct error *err);
/* The same, but fails if one of the symbols that it uses is defined nowhere. */
MUST_CHECK bool library_open_bound(const char *path, void **library, struct error *err);
/* Opens a library so that later requests for its soname find it. A failure is ignored. */
void library_preload(const char *path);
/* Null if neither the library nor one that it needs has the symbol. */
void *library_symbol(void *library, const char *name);
/* Takes a variable out of this process's environment, before a library reads it. */
void library_hide_variable(const char *name);
