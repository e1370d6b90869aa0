/* The choice of a release: a pure function of the hosts, the request and what is on offer. */
#pragma once

#include "model/plan.h"
#include "solver/problems.h"

/*
 * Sets the plan's release and platform, and adds to its reasons and warnings. There is at least one
 * host. Fails with ERROR_REFUSED if the hosts rule out all
 * that the request selects, and with ERROR_USAGE if it selects nothing.
 */
MUST_CHECK bool release_choose(const struct release_choice *choice, struct plan *plan,
                               struct error *err);

/* The releases to try for this request at a source that cannot list its own. */
struct releases release_guesses(struct arena *arena, const struct hosts *hosts,
                                const struct selector *selector);
