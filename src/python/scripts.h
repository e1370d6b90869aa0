/* The hooks that make a conda environment or a virtual environment activate the prefix in it. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

/* The innermost environment that holds the prefix, or null. */
const char *python_env_environment(struct arena *arena, const char *root);
/*
 * Adds or repairs the environment's hooks for the prefix at `root`, in the place of any that name
 * another. Sets `changed` if it wrote anything.
 */
MUST_CHECK bool python_env_add(const char *environment, const char *root, bool *changed,
                               struct error *err);
/* Whether the environment has hooks for the prefix at `root`; if that is null, for any prefix. */
bool python_env_activates(const char *environment, const char *root);
/* Takes out those that name this prefix, and leaves every other byte as it is. */
MUST_CHECK bool python_env_remove(const char *environment, const char *root, struct error *err);
/* The folders that python_env_add would have to make, relative to the environment. */
struct strings python_env_missing_folders(struct arena *arena, const char *environment);
