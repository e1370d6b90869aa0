#pragma once

#include "util/vec.h"

/* Adds "NAME VERSION" for each library that reads archives. */
void extract_library_versions(struct arena *arena, struct strings *versions);
