/* Sets up the verification of a prefix or a generation from its receipt. */
#pragma once

#include "ops/session.h"
#include "prefix/receipt.h"
#include "verify/verify.h"

enum verify_depth {
    DEPTH_LIBRARIES, /* they load */
    DEPTH_KERNEL,    /* and nvcc builds a kernel that runs */
    DEPTH_MULTIPLY   /* and a matrix product is right */
};

/* Verifies the toolkit of this receipt that lies in `folder`, on this machine. */
MUST_CHECK bool install_verify(const struct session *session, const struct receipt *receipt,
                               const char *folder, enum verify_depth depth,
                               struct verification *verification, struct error *err);
