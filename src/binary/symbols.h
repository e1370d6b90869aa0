/* The dynamic symbols of an ELF file. */
#pragma once

#include "binary/span.h"
#include "util/vec.h"

struct import {
    const char *name;
    const char *library; /* that its version belongs to; null if it has no version */
};

struct symbols {
    struct {
        VEC(struct import);
    } imports; /* without the weak ones, which may stay undefined */
    struct strings exports;
};

/* The names point into `file`. A file that is not usable has no symbols. */
struct symbols symbols_parse(struct arena *arena, struct span file);
