/* The functions of python_env.h on Windows. They also see to the .pth file. */
#pragma once

#include "python/scripts.h"

MUST_CHECK bool windows_env_add(const char *environment, const char *root,
                                struct hook_change *change, struct error *err);
bool windows_env_activates(const char *environment, const char *root);
/* The prefix whose hook the environment's Python runs, or null. */
const char *windows_env_hooked_prefix(struct arena *arena, const char *environment);
MUST_CHECK bool windows_env_remove(const char *environment, const char *root, struct error *err);
