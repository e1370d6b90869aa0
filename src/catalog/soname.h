/* What the name of a CUDA library says: its component, and the CUDA majors that have it. */
#pragma once

#include "binary/elf.h"

#define MAJOR_BIT(major) ((major) > 0 && (major) < 32 ? UINT32_C(1) << (major) : 0)

struct soname {
    const char *component; /* null if the library is not one of CUDA's */
    unsigned version;      /* of cuDNN; otherwise 0 */
    uint32_t majors;       /* a bit for each; 0 if unknown */
    bool published;        /* the newest release of those majors has a file of this name */
};

struct soname soname_identify(const char *name);
/* The majors that a file can have been built for, by the libraries that it needs. 0 if unknown. */
uint32_t soname_majors_of(const struct elf *elf);
/* The one major in a set, or 0 if it has none or several. */
unsigned soname_sole_major(uint32_t majors);
