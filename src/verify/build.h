/* Has the toolkit's own nvcc build the kernel and the program, and runs the program. */
#pragma once

#include "verify/verify.h"

/* What the builds leave in the scratch folder. */
#define NATIVE_IMAGE "kernel.fatbin"
#define PTX_IMAGE "kernel.ptx"

/* Sets `compile` and `link`. Fails only if it could not try. */
MUST_CHECK bool build_all(struct arena *arena, const struct verify_options *options,
                          const char *scratch, struct verification *result, struct error *err);
/* Has cuBLASLt multiply on the first of these devices (ordinals) that is not busy. */
MUST_CHECK bool build_multiply(struct arena *arena, const struct verify_options *options,
                               const char *scratch, const struct strings *devices,
                               struct check *check, struct error *err);
