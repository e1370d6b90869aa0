/*
 * The facts that a prefix's rules ask about. activate/scripts/facts.sh finds the same in a shell.
 */
#pragma once

#include "util/vec.h"

/* `environment` is ours with no prefix activated. `program` is what will run there, or null. */
struct strings facts_gather(struct arena *arena, const char *root, const char *program,
                            const struct strings *environment);
/* If the loader would find no driver: the first folder that has one. `first` may be null. */
const char *facts_hidden_driver(struct arena *arena, const char *first,
                                const struct strings *folders, const struct strings *environment);
