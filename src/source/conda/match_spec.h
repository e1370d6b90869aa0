/* conda's dependency specifications, such as "cuda-version >=12.4,<12.5.0a0". */
#pragma once

#include "util/version.h"

/* What follows the name if the specification is for that package, else null. */
const char *match_spec_constraint(const char *spec, const char *name);

/*
 * Narrows the minor releases from `first` up to but not including `beyond` to those that a
 * constraint allows. Of alternatives, only the first counts.
 */
void match_spec_narrow(struct arena *arena, const char *constraint, struct release *first,
                       struct release *beyond);
