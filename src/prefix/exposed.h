/* The links by which `doctor --fix` brings libraries that lie elsewhere into the loader's reach. */
#pragma once

#include "prefix/prefix.h"

/* Whether the prefix at `root` exposes this very library. */
bool exposed_has(struct arena *arena, const char *root, const char *library);
MUST_CHECK bool exposed_add(struct arena *arena, const char *root, const char *library,
                            struct strings *notes, struct error *err);
MUST_CHECK bool exposed_remove(const struct prefix *prefix, struct error *err);
