/* Warnings for the options that a plan cannot honour. */
#pragma once

#include "model/plan.h"

void unmet_warn(struct arena *arena, const struct request *request, bool wants_static,
                struct plan *plan);
