/*
 * Remembers a compilation that passed, much as ccache does. The cache has a tree for its key, with
 * the outputs, the list of the files that it read, and a digest of all their contents
 * and of its context.
 */
#pragma once

#include "verify/compile.h"

/*
 * The files that a finished compilation read: the programs that no link runs, and the headers in
 * these Makefile rules. Those in its toolkit are relative to that. Empty if they are not all known.
 */
struct strings compile_inputs(struct arena *arena, const struct compilation *compilation,
                              const struct strings *rules);
/* Whether the toolkit in `options` would now read what the compilation did. */
bool compile_inputs_match(struct arena *arena, const struct verify_options *options,
                          const struct compilation *compilation);

/* Fills in the outputs and the inputs, if nothing has changed. Returns whether it did. */
bool compile_cache_get(struct arena *arena, const struct verify_options *options,
                       struct compilation *compilation);
/* Does nothing where the cache cannot take it. */
void compile_cache_put(struct arena *arena, const struct verify_options *options,
                       const struct compilation *compilation);
