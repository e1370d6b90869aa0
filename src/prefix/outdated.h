/* The faults that earlier versions of cudafetch built into a generation. */
#pragma once

#include "prefix/generation.h"

/* Whether it has one, so that the same plan is worth building again. */
bool generation_is_outdated(const struct generation *generation);
