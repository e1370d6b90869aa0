/* The functions of the Driver API, as a toolkit's headers declare them. */
#pragma once

#include "extract/tree.h"

/* The symbols that a stub of libcuda.so must define, for programs built with this tree. */
struct strings driver_api_functions(struct arena *arena, const struct tree *tree);
