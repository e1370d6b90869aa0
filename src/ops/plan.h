/* Runs the solver, and answers its queries from the sources and the prefix. It fetches no archive.
 */
#pragma once

#include "ops/session.h"
#include "prefix/prefix.h"
#include "solver/listing.h"

/*
 * Plans the request, or takes the plan from the lock file. It chooses no host compiler.
 *
 * With a `prefix`, the plan keeps what that holds. If its root is null, it is opened at the default
 * place of the release that is chosen. The session's hosts become those that it remembers, if any.
 */
MUST_CHECK bool plan_request(struct session *session, const struct request *request,
                             struct prefix *prefix, struct plan *plan, struct error *err);
/* The same to change the prefix itself, whose hosts then count for any release. */
MUST_CHECK bool plan_install(struct session *session, const struct request *request,
                             struct prefix *prefix, struct plan *plan, struct error *err);
/* Fails if the hosts could not run the toolkit without those components. */
MUST_CHECK bool plan_check_drop(struct session *session, const struct receipt *installed,
                                const struct specs *dropped, struct error *err);

/* The same for a copy of the prefix, which gains no toolkit if it has only what --fix added. */
MUST_CHECK bool plan_copy(struct session *session, const struct request *request,
                          struct prefix *prefix, struct plan *plan, struct error *err);

/* Only a path that the user typed may be a named pipe, which makes the command wait. */
MUST_CHECK bool plan_read_lock(struct arena *arena, const char *path, bool is_typed,
                               struct plan *plan, struct error *err);

/* Adds gcc to a plan that is otherwise complete. `prefix` may be null. */
MUST_CHECK bool plan_toolchain(struct session *session, const struct prefix *prefix,
                               struct plan *plan, struct error *err);

/* The plan without the packages that the toolkit at `base` has. That may be null. */
struct plan plan_without_base(struct arena *arena, const struct plan *plan, const char *base);
/* Plans the request's --with for the release of that toolkit, and leaves out what it has. */
MUST_CHECK bool plan_over_base(struct session *session, const char *base, struct plan *plan,
                               struct error *err);

/* What the prefix has, with these packages. The hosts change in the same way. */
struct plan plan_addition(struct session *session, const struct prefix *prefix,
                          const struct plan *addition);

/* The releases that the first source in reach has. */
MUST_CHECK bool plan_releases(struct session *session, struct releases *releases,
                              struct error *err);
MUST_CHECK bool plan_components(struct session *session, struct component_list *list,
                                struct error *err);
