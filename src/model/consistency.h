/* Whether a plan that was read from a file agrees with itself. People edit and merge lock files. */
#pragma once

#include "model/plan.h"

/* Fails with ERROR_USAGE, and names the first contradiction. */
MUST_CHECK bool consistency_check(struct arena *arena, const struct plan *plan, struct error *err);

/* The names of the plan's other archives that this one cannot do without. */
struct strings consistency_needs(struct arena *arena, const struct plan *plan,
                                 const struct package *package);
/* Checks those names, as they were recorded when the plan was made. Fails with ERROR_USAGE. */
MUST_CHECK bool consistency_check_needs(struct arena *arena, const struct plan *plan,
                                        const struct package *package, const struct strings *needs,
                                        struct error *err);
