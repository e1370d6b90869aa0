/* Where each file of an archive goes in a conventional toolkit, whichever kind of archive it is. */
#pragma once

#include "model/package.h"

/* The path in the prefix for a path in the archive, or null if the prefix has no use for it. */
const char *layout_place(struct arena *arena, enum platform platform, const struct package *package,
                         const char *path);
/* Whether a path in the prefix is like lib64/libcublas.so.12 or bin/cublas64_12.dll. */
bool layout_is_versioned_library(const char *place);
/* A wheel names a library by its soname, and an archive by its version. Else returns `place`. */
const char *layout_full_name(struct arena *arena, const struct package *package, const char *place);
