/* What activating a prefix would make of this process's environment. No shell is involved. */
#pragma once

#include "activate/formats.h"

struct activated {
    struct activation activation;
    struct strings after; /* the whole environment, with any earlier activation undone first */
};

/* `program` is what will run there, or null. Its own Python environment counts too. */
MUST_CHECK bool activated_read(struct arena *arena, const char *root, const char *program,
                               struct activated *activated, struct error *err);
/* Adds a note for each thing that activation would do here and that a user might not expect. */
void activated_explain(struct arena *arena, const char *root, struct strings *notes);
