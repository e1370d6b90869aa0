/*
 * Products that are there only to build against. conda-forge has a library's headers and link stubs
 * in a package apart, and a product that has nothing else is "stubbed".
 */
#pragma once

#include "model/plan.h"

/* Whether it is the package of a product's headers and link stubs. */
bool package_has_stubs(const struct package *package);
/* False for that one, and for the package of that product's static libraries. */
bool package_has_library(const struct package *package);
/* Whether the toolkit has the product's stubs, and not its library. Other majors do not count. */
bool stubs_stand_for(const struct packages *packages, const char *id);
/* The ids of all such products. */
struct strings stubs_products(struct arena *arena, const struct packages *packages);
/* The same by their names, for a sentence; null if there are none. */
const char *stubs_text(struct arena *arena, const struct packages *packages);

/* The packages, with the `wanted` products stubbed where they can be, and no other stubbed. */
struct packages stubs_select(struct arena *arena, const struct packages *packages,
                             const struct strings *wanted);
