/* Whether a prefix is what was asked for. `run`, `install`, `env`, `verify` and `doctor` ask here.
 */
#pragma once

#include "ops/demand.h"
#include "ops/locate.h"

/* From the best to the worst. */
enum state {
    STATE_CURRENT,
    STATE_UNHOOKED,   /* its Python environment lacks the hooks */
    STATE_UNLINKED,   /* its generation is whole, and the entries at its top are not */
    STATE_OUTDATED,   /* an earlier cudafetch built a fault into it */
    STATE_EDITED,     /* a file has changed, or one that nothing runs or builds with is gone */
    STATE_INCOMPLETE, /* programs or builds would take the system's file in place of one of its own
                       */
    STATE_MOVED,
    STATE_DIFFERENT, /* it holds something else */
    STATE_FOREIGN,   /* it was only found, and this user's cudafetch did not install it */
    STATE_ABSENT
};

/* A set of states. */
#define STATES(name) (1U << STATE_##name)

struct status {
    unsigned states;                   /* all that apply; none if it is current */
    const char *why[STATE_ABSENT + 1]; /* for each of those, such as "it has no cufft" */
};

/* What a prefix is held to. With neither a receipt nor a demand, any toolkit will do. */
struct expectation {
    const struct location *location; /* null for one that the user named */
    const struct receipt *receipt;   /* that an install has planned */
    const struct demand *demand;     /* a project's own prefix may hold no more than this */
    bool skims; /* with generation_skim, where the user waits for another command */
};

/*
 * It reads no source, runs nothing and changes nothing. Held to a receipt, a prefix that must be
 * replaced anyway is not searched for damage.
 */
struct status status_of(const struct session *session, const struct prefix *prefix,
                        struct expectation wanted);
/* The worst of its states, other than those in the set `tolerated`. */
enum state status_worst(const struct status *status, unsigned tolerated);

/* A prefix that a command is about to use. */
struct usage {
    struct location location;
    struct prefix prefix;
    const struct demand *demand; /* null unless the project has a say */
    struct status status;
};

/* Finds and opens the prefix. Only a project's own may have no toolkit yet. */
MUST_CHECK bool usage_open(const struct session *session, struct wish wish, struct usage *usage,
                           struct error *err);
/* Fails with the cause and the cure, unless all its states are in the set `tolerated`. */
MUST_CHECK bool usage_check(const struct session *session, const struct usage *usage,
                            unsigned tolerated, struct error *err);
/* The error for a prefix that is STATE_FOREIGN. Returns false. */
bool usage_refuse_foreign(const struct prefix *prefix, struct error *err);
