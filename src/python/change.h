/* A change to the hooks of a Python environment, and the check that comes before each write. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

struct hook_change {
    struct arena *arena;
    const char *environment;
    const char *root;    /* the prefix whose hooks are added or removed */
    int64_t switched_ns; /* when that prefix last changed: older bytecode is stale */
    bool dry;            /* write nothing and run nothing, but fail where the real change would */

    bool changed;           /* something was written, or would be */
    struct strings folders; /* that had to be made, relative to the environment */
    struct strings links;   /* that stood in the way, and were left alone */
};

/* The outermost link on the way from the environment down to `path`, which counts too; or null. */
const char *hook_link_before(struct arena *arena, const char *environment, const char *path);
/*
 * Whether there is such a link, which is then added to `links`. It may lead to files that other
 * environments share, or, in a cloned repository, anywhere.
 */
bool hook_change_meets_link(struct hook_change *change, const char *path);
/* Fails unless the entry at `path` can be made or replaced. Makes its folder, unless `dry`. */
MUST_CHECK bool hook_change_prepare(struct hook_change *change, const char *path,
                                    struct error *err);
