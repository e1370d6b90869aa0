/* Which prefix a command means. locate.c has the table. */
#pragma once

#include "ops/session.h"
#include "prefix/prefix.h"

enum purpose {
    FOR_INSTALL = 1,
    FOR_USE = 2,    /* run, env, verify, jupyter */
    FOR_CHANGE = 4, /* remove, rollback */
    FOR_FIX = 8     /* doctor */
};

struct wish {
    enum purpose purpose;
    const char *program;    /* that is about to be run, or null */
    bool without_activated; /* an activated prefix could not help */
};

enum origin {
    ORIGIN_NONE,
    ORIGIN_OPTION,
    ORIGIN_VARIABLE,
    ORIGIN_PROGRAM,
    ORIGIN_PROJECT, /* also where an install names the project's own */
    ORIGIN_SETTINGS,
    ORIGIN_ACTIVATED,
    ORIGIN_ENVIRONMENT,
    ORIGIN_OVER_BASE,
    ORIGIN_DATA
};

struct location {
    const char
        *root; /* which need not exist; null if nothing is installed, or the release decides */
    enum origin origin;
    bool is_found;     /* the user did not name or activate it, so it may be a stranger's */
    const char *base;  /* the read-only toolkit that libraries there would sit on, or null */
    bool is_ambiguous; /* there is no root, because several prefixes match */
    bool is_elsewhere; /* a Python environment is active, and this is merely the only match */
};

struct location locate(const struct session *session, struct wish wish);
/*
 * Opens that prefix. It fails with ERROR_USAGE unless that has a toolkit of the request's version,
 * but a project's own, for use, may have any or none.
 */
MUST_CHECK bool locate_open(const struct session *session, struct wish wish,
                            struct location *location, struct prefix *prefix, struct error *err);
/* Opens --prefix, for a plan of what it holds. If it holds nothing, the release must be named. */
MUST_CHECK bool locate_open_to_copy(const struct session *session, bool release_is_named,
                                    struct prefix *prefix, struct error *err);

/* The release's own folder among the user's data. */
MUST_CHECK bool locate_for_release(struct arena *arena, struct release release, const char **root,
                                   struct error *err);
/* A folder in `kind` among the user's data, for the thing at `owner`; null for a user with no home.
 */
const char *locate_in_data(struct arena *arena, const char *kind, const char *owner);
/* The activated prefix, or null. */
const char *locate_activated(void);

struct prefixes {
    VEC(struct prefix);
};

/* Every prefix with a toolkit that can be found, each once. */
struct prefixes locate_all(const struct session *session);
