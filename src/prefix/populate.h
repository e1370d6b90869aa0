/* Fills a generation from the cache's trees. */
#pragma once

#include "prefix/generation.h"

/*
 * `trees` has one tree for each package of `receipt_contents`. `digest` identifies what was asked
 * for. Anything that a user would want to know is added to `notes`.
 */
MUST_CHECK bool populate(struct arena *arena, const char *folder, const struct receipt *receipt,
                         const struct digest *digest, const struct tree *trees,
                         struct strings *notes, struct error *err);

/* The file in the cache that will become this path in the prefix, or null. */
const char *populate_find(struct arena *arena, const struct plan *plan, const struct tree *trees,
                          const char *path);
