/* What every fuzz target has. */
#pragma once

#include "util/arena.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline char *fuzz_text(struct arena *arena, const uint8_t *bytes, size_t size)
{
    return arena_strndup(arena, (const char *)bytes, size);
}

static inline void fuzz_require(bool holds)
{
    if (!holds)
        abort();
}
