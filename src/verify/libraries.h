/* Loads each installed library in a child process, and checks the CUDA major that it is built for.
 */
#pragma once

#include "verify/verify.h"

/* Fails only if it could not try. */
MUST_CHECK bool libraries_check(struct arena *arena, const struct verify_options *options,
                                struct check *check, struct error *err);
