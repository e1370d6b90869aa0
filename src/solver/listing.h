/* What the sources have, for `list`. */
#pragma once

#include "solver/solver.h"

/* Sets the releases and warnings of `found`, from the first source that answers. */
MUST_CHECK bool solve_releases(const struct solver *solver, struct answer *found,
                               struct error *err);

struct listed_component {
    const char *name;
    const struct product *product; /* null if the catalog has no row for it */
    uint64_t size;                 /* of its own archives, or of all in a set; 0 if unknown */
};

struct component_list {
    struct release release;
    VEC(struct listed_component);
    struct strings warnings;
};

/* For the release that an install would choose; with no driver or version, for the newest. */
MUST_CHECK bool solve_components(const struct solver *solver, struct component_list *list,
                                 struct error *err);
