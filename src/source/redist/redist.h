/* NVIDIA's redistributables, and copies of them: PRODUCT/redist/redistrib_LABEL.json. */
#pragma once

#include "source/source.h"

extern const struct source_kind redist_kind;

/* The source's root, given either that or its cuda/redist/ folder. */
const char *redist_root(struct arena *arena, const char *url);
