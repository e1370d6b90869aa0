/* The .pth file that makes an environment's Python run the prefix's hook as it starts. */
#pragma once

#include "prefix/prefix.h"
#include "python/scripts.h"

/*
 * Adds or repairs the file, and the links to the code in the prefix at `root`, in each
 * site-packages folder and in the place of another prefix's.
 */
MUST_CHECK bool python_pth_add(const char *environment, const char *root,
                               struct hook_change *change, struct error *err);
/* Takes out those of this prefix, with their bytecode, and leaves all else as it is. */
MUST_CHECK bool python_pth_remove(const char *environment, const char *root, struct error *err);
/* The prefix whose hook the environment's Python runs, or null. */
const char *python_pth_prefix(struct arena *arena, const char *environment);
/* Whether the prefix lies in an environment, and was installed before there was a hook. */
bool python_pth_lacks_code(const struct prefix *prefix);
