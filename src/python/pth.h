/* The .pth file that makes an environment's Python run the prefix's hook as it starts. */
#pragma once

#include "python/change.h"

/*
 * Adds or repairs the file, and any links to the code in the prefix, in each site-packages folder
 * and in the place of another prefix's.
 */
MUST_CHECK bool python_pth_add(struct hook_change *change, struct error *err);
/* Takes out those of the change's prefix, with their bytecode, and leaves all else as it is. */
MUST_CHECK bool python_pth_remove(struct hook_change *change, struct error *err);
/* The prefix whose hook the environment's Python runs, or null. */
const char *python_pth_prefix(struct arena *arena, const char *environment);
