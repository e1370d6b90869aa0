/* Copies of Jupyter kernels that start activated. */
#pragma once

#include "integrate/jupyter.h"

struct kernel_update {
    struct arena *arena;
    const struct kernel *kernel;
    const char *root;    /* the prefix */
    const char *release; /* for the display name */
    bool replace_edits;  /* rename the files that the user has edited; else they stay in use */
    struct strings *notes;
};

/* Writes the copy, unless it is as it should be. */
MUST_CHECK bool kernel_write(const struct kernel_update *update, bool *changed, struct error *err);
/* Removes the files that kernel_write made, and the folder if that empties it. */
MUST_CHECK bool kernel_remove(struct arena *arena, const struct kernel *kernel,
                              struct strings *notes, struct error *err);
