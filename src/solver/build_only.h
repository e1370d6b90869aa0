/* Which libraries --build-only replaces by their stubs, and what it says of the rest. */
#pragma once

#include "model/plan.h"

/* The ids of the products whose stubs will do. `installed` may be null. */
struct strings build_only_products(struct arena *arena, const struct request *request,
                                   const struct plan *plan, const struct plan *installed);
/* Whether the plan has a whole library of which another source may have stubs. */
bool build_only_is_unmet(const struct request *request, const struct plan *plan);
/* Warns of the libraries that are whole. `installed` may be null. */
void build_only_warn(struct arena *arena, const struct request *request, bool is_locked,
                     const struct plan *installed, struct plan *plan);
