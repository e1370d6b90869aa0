/* Sets up the verification of a prefix or a generation from its receipt. */
#pragma once

#include "ops/session.h"
#include "prefix/receipt.h"
#include "verify/verify.h"

/* Verifies the toolkit of this receipt that lies in `folder`, on this machine. */
MUST_CHECK bool install_verify(const struct session *session, const struct receipt *receipt,
                               const char *folder, bool multiply, struct verification *verification,
                               struct error *err);
