/* The hooks that make a conda environment or a virtual environment activate the prefix in it. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

/* A dry run writes nothing, and fails where the real one would. */
struct hook_change {
    bool dry;
    bool changed; /* something was written, or would be */
};

/* Whether a file or link could be written at the path. If so, it is counted as changed. */
MUST_CHECK bool hook_change_allow(struct hook_change *change, const char *path, struct error *err);
/* The innermost environment that holds the prefix, or null. */
const char *python_env_environment(struct arena *arena, const char *root);
/*
 * Adds or repairs the environment's hooks for the prefix at `root`, in the place of any that name
 * another.
 */
MUST_CHECK bool python_env_add(const char *environment, const char *root,
                               struct hook_change *change, struct error *err);
/* Whether the environment has hooks for the prefix at `root`; if that is null, for any prefix. */
bool python_env_activates(const char *environment, const char *root);
/* Takes out those that name this prefix, and leaves every other byte as it is. */
MUST_CHECK bool python_env_remove(const char *environment, const char *root, struct error *err);
/* The folders that python_env_add would have to make, relative to the environment. */
struct strings python_env_missing_folders(struct arena *arena, const char *environment);
