/* Which of a plan's archives come as NVIDIA's wheels, and the way back if a wheel fails. */
#pragma once

#include "ops/session.h"

enum wheels_purpose {
    WHEELS_TO_INSTALL, /* an archive that the cache has stays */
    WHEELS_TO_RECORD,  /* in a lock file or a mirror, which do not depend on the cache */
};

/*
 * Replaces the large archives that the built-in source offered. What `installed` has, which may be
 * zeroed, stays of the kind that it is. If the index fails, the plan gets a warning.
 * Only an interrupt makes this fail.
 */
MUST_CHECK bool wheels_choose(struct session *session, const struct plan *installed,
                              enum wheels_purpose purpose, struct plan *plan, struct error *err);

/*
 * After session_get has failed with `err`: if a stand-in was at fault, puts the archives back for
 * those that have not reached the folder `mirror`, or with null the cache. Returns whether the plan
 * has changed, and is worth another try.
 */
bool wheels_take_back(struct session *session, const char *mirror, struct plan *plan,
                      const struct error *err);
