/*
 * What decides a compilation apart from the files that it read: the variables, what the host
 * compiler says of itself, and the files that could be found in place of those.
 */
#pragma once

#include "verify/verify.h"

/* Paths in the toolkit are relative to it, so that two toolkits can be compared. */
struct compile_context {
    struct digest digest;
    struct strings programs; /* and the other files that the host compiler names */
    struct strings folders;  /* where headers and nvcc's tools are looked for; none if unknown */
};

/* Asks the host compiler, which takes some 20 ms. */
struct compile_context compile_context_of(struct arena *arena, const struct verify_options *options,
                                          const char *scratch);
/* The folders in which a new file could hide one of the inputs. Most of them do not exist. */
struct strings compile_context_places(struct arena *arena, const struct compile_context *context,
                                      const struct strings *inputs);
/* A digest of the context, and of the names in those folders. */
struct digest compile_context_digest(const struct compile_context *context,
                                     const struct strings *inputs, const char *toolkit);

/* A path as it is kept: relative if it lies in the toolkit, and otherwise absolute. */
const char *compile_path_keep(struct arena *arena, const char *toolkit, const char *path);
/* The reverse. */
const char *compile_path_locate(struct arena *arena, const char *toolkit, const char *kept);
