/* Tells the user what activating a prefix would do here. */
#pragma once

#include "util/vec.h"

/* Adds a note for each thing that a user might not expect. */
void activated_explain(struct arena *arena, const char *root, struct strings *notes);
