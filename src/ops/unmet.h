/* Warnings for the options that a plan cannot honour, or that override each other. */
#pragma once

#include "ops/session.h"

void unmet_warn(const struct session *session, const struct request *request, struct plan *plan);
