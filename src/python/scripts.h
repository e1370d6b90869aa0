/* The hooks that make a conda environment or a virtual environment activate the prefix in it. */
#pragma once

#include "python/change.h"
#include "python/environment.h"

/* Adds or repairs them, in the place of any that name another prefix. */
MUST_CHECK bool python_env_add(struct hook_change *change, struct error *err);
/* Takes out those that name the change's prefix. */
MUST_CHECK bool python_env_remove(struct hook_change *change, struct error *err);
/* Whether the environment has hooks for the prefix at `root`; if that is null, for any prefix. */
bool python_env_activates(struct arena *arena, const char *environment, const char *root);
