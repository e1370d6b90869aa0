/* The choice of a build of cuDNN or NCCL, from those that the prefix holds and the source has. */
#pragma once

#include "ops/offer.h"

/* Adds the archives of the newest build that suits the toolkit's major and the hosts' GPUs. */
MUST_CHECK bool standalones_choose(struct offer *offer, const struct spec *spec,
                                   const struct catalog *toolkit, const struct plan *installed,
                                   struct plan *plan, struct error *err);
