/* A file's bytes in memory, of which only those that are looked at are read. */
#pragma once

#include "util/error.h"

struct mapping {
    const unsigned char *bytes; /* null for an empty file */
    size_t size;
};

/* Maps a regular file for reading. */
MUST_CHECK bool mapping_open(struct mapping *mapping, const char *path, struct error *err);
void mapping_cleanup(struct mapping *mapping);
