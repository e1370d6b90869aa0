/* Copies the archives of some plans into a folder that is a source in its own right. */
#pragma once

#include "ops/session.h"

struct plans {
    VEC(struct plan);
};

/* Adds to what the folder has. `copied` gets the archives that it lacked. */
MUST_CHECK bool mirror_fill(struct session *session, const char *folder, const struct plans *plans,
                            struct packages *copied, struct strings *notes, struct error *err);
