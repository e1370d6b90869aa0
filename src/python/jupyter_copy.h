/* Copies of Jupyter kernels that start activated. */
#pragma once

#include "python/jupyter.h"

struct jupyter_update {
    struct arena *arena;
    const struct jupyter_kernel *kernel;
    const char *root;    /* the prefix */
    const char *release; /* for the display name */
    bool replace_edits;  /* rename the files that the user has edited; else they stay in use */
    struct strings *notes;
};

/* Writes the copy, unless it is as it should be. */
MUST_CHECK bool jupyter_write(const struct jupyter_update *update, bool *changed,
                              struct error *err);
/* Removes the files that jupyter_write made, and the folder if that empties it. */
MUST_CHECK bool jupyter_remove(struct arena *arena, const struct jupyter_kernel *kernel,
                               struct strings *notes, struct error *err);
