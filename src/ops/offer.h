/* What one source can do for a request: first a release, then the archives of each component. */
#pragma once

#include "ops/session.h"

/* Set the first four, and zero the rest. */
struct offer {
    struct session *session;
    struct source *source;
    const struct request *request;
    bool only_adding; /* the archives that the prefix holds stay, whatever the source has */

    struct releases releases;
    size_t lacking; /* after a failure: how many parts of the version share its cause; else 0 */
    bool listed;    /* `releases` has been asked for */
    bool guessed;   /* the source has no whole listing, so it may lack some of them */
    bool refused_by_source; /* after a refusal: another source may have a build that suits */
    const char *warning;    /* about the listing, or null */
};

/* Fills `releases` with all that the source really has. */
MUST_CHECK bool offer_list(struct offer *offer, struct error *err);
/* Sets the plan's release and platform, and adds its reasons. */
MUST_CHECK bool offer_choose(struct offer *offer, const struct selector *selector,
                             struct plan *plan, struct error *err);
/* Adds the archives of the plan's components. What the prefix has `installed`, if anything, is
 * kept. */
MUST_CHECK bool offer_fill(struct offer *offer, const struct plan *installed, struct plan *plan,
                           struct error *err);
/* If the release failed for lack of a component, takes it off the offer, and returns true. */
bool offer_withdraw(struct offer *offer, struct release release);
