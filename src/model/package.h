/* What a source offers, in one form for every kind of source. */
#pragma once

#include "model/host.h"
#include "util/sha256.h"

/* How an archive is packed, and how the files inside it are laid out. */
enum package_kind {
    PACKAGE_REDIST,
    PACKAGE_WHEEL,
    PACKAGE_CONDA
};

/* One archive. */
struct package {
    enum package_kind kind;
    const char *name;    /* as its source calls it */
    const char *product; /* the part of the toolkit that it holds, by NVIDIA's name: "libcublas" */
    const char *version;
    struct release release; /* that it belongs to, or for an add-on was chosen for */
    const char *url;        /* never with a password */
    const char *path;       /* relative and normalized: where any mirror of its source has it */
    struct digest sha256;
    uint64_t size;        /* 0 if the source does not say */
    unsigned other_major; /* as in `struct spec` */
    const char *found_at; /* where the index of another source has it, or null */
};

struct packages {
    VEC(struct package);
};

/* The archives of one release for one platform. Several may hold one part between them. */
struct catalog {
    struct release release;
    enum platform platform;
    struct packages packages;
};

/* Whether a name or part from outside is safe to use as the name of a file. */
bool package_name_is_plain(const char *name);
/* What the `path` of such an archive has if it is for the platform: "linux-sbsa", "linux-64". */
const char *package_platform_tag(const struct package *package, enum platform platform);
/* Whether it is one of conda's packages that hold only a part's large static libraries. */
bool package_is_static_package(const struct package *package);

/* The folder of a conda channel that has the platform's packages: "linux-64". */
const char *platform_conda_subdir(enum platform platform);

bool packages_have(const struct packages *packages, const struct package *package);
/* Appends an archive, unless the list has it. */
void packages_add(struct arena *arena, struct packages *packages, struct package package);
bool packages_have_product(const struct packages *packages, const char *part);
uint64_t packages_size(const struct packages *packages);
