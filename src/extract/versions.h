#pragma once

#include "util/vec.h"

/* Adds "NAME VERSION" for each library that reads archives. */
void unpack_library_versions(struct arena *arena, struct strings *versions);
