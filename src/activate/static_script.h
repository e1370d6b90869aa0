/* The script that stands in for the engine where that cannot run. */
#pragma once

#include "activate/rules.h"

/* It looks at no file, so in a Python environment it takes every library to be there already. */
const char *static_script_text(struct arena *arena, const struct rules *rules);
