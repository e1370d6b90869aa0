/* The names of NVIDIA's wheels, and the pins in their metadata. */
#pragma once

#include "model/package.h"

#define TOOLKIT_PROJECT "cuda-toolkit"

struct wheel {
    const char *file_name;
    const char *project; /* normalized: "nvidia-cublas-cu12" */
    struct version version;
    const char *platforms; /* its platform tags, joined by dots */

    const char *url;
    struct digest sha256; /* unknown in a folder, and in some indexes */
    uint64_t size;        /* 0 if unknown */
    bool yanked;          /* withdrawn: only a lock file still installs it */
    bool has_metadata;    /* at its URL with ".metadata" added */
};

struct wheels {
    VEC(struct wheel);
};

/* A project's name as PEP 503 has it. */
const char *wheel_normalize(struct arena *arena, const char *name);
/* Fills what the name tells. False for any other file, and for a pre-release. */
MUST_CHECK bool wheel_parse_name(struct arena *arena, const char *file_name, struct wheel *wheel);
bool wheel_fits(const struct wheel *wheel, enum platform platform);
/* The oldest glibc that its tags allow; no parts if they name none. */
struct version wheel_glibc(const struct wheel *wheel);

/* The id of the product that a project holds, or null if it is not one of NVIDIA's. */
const char *wheel_product(struct arena *arena, const char *project);
/* The project that has a product's builds for a CUDA major. */
const char *wheel_project(struct arena *arena, const struct product *product, unsigned major);
/* False where that project does not hold the product that it is named after. */
bool wheel_has_product(const char *id, unsigned major);
/* Whether the project's wheels are for this CUDA major, as far as its name tells. */
bool wheel_serves_major(const char *project, unsigned major);

/* The versions of a project that a release allows: those that begin with `version`, or a range. */
struct pin {
    const char *project;
    struct version version;
    bool or_later;
    struct version below; /* no parts if there is no upper bound */
};

struct pins {
    VEC(struct pin);
};

/* Reads the Requires-Dist lines of the cuda-toolkit wheel's METADATA; each project once. */
struct pins pins_parse(struct arena *arena, const char *metadata);
bool pin_allows(const struct pin *pin, struct version version);
