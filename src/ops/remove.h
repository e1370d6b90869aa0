/* Takes a prefix away, with all that it has added elsewhere. */
#pragma once

#include "ops/session.h"
#include "prefix/prefix.h"

/* The user's own files stay, and `notes` says where. */
MUST_CHECK bool remove_run(const struct session *session, struct prefix *prefix,
                           struct strings *notes, struct error *err);
