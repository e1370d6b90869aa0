/* Puts the resolver's questions to the sources, and makes a plan of their answers. */
#pragma once

#include "ops/session.h"
#include "prefix/prefix.h"

/*
 * Plans the request, from the first source that can serve it, or takes the plan from the lock file.
 * It fetches indexes, but no archive, and chooses no compiler.
 *
 * With a `prefix`, the plan keeps what that holds. If its root is null, it is opened at the default
 * place of the release that is chosen.
 */
MUST_CHECK bool planner_plan(struct session *session, const struct request *request,
                             struct prefix *prefix, struct plan *plan, struct error *err);

/* The releases that the first source in reach has. */
MUST_CHECK bool planner_available(struct session *session, struct releases *releases,
                                  struct error *err);
