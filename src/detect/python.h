/* Python environments, read from their files: starting Python and importing torch takes seconds. */
#pragma once

#include "model/host.h"

/* The active virtual environment or conda environment. */
struct python python_detect(struct arena *arena);
/* The environment or installation in this folder. */
struct python python_inspect(struct arena *arena, const char *root);
/* The installation that `python3` runs, with the user's own packages; for when none is active. */
struct python python_on_path(struct arena *arena);
