/* Packages: what a source offers, in one form for every kind of source. */
#pragma once

#include "catalog/product.h"
#include "model/host.h"
#include "util/sha256.h"

/* How an archive is packed, and how the files inside it are laid out. */
enum package_kind {
    PACKAGE_REDIST,
    PACKAGE_WHEEL,
    PACKAGE_CONDA,
    PACKAGE_DEB
};

/* A file to download. It is fetched once, however many packages it holds. */
struct archive_file {
    const char *url;  /* may hold a token or a signature: print and store only its public form */
    const char *path; /* relative and normalized: where any mirror of its source has it */
    struct digest sha256;
    uint64_t size; /* 0 if the source does not say */
    bool recalled; /* `url` is from a lock file or a receipt, which anybody may have written */
    const char *found_at; /* where the index of another source has it, or null */
};

/* A product in one version from one source, or one of the pieces that the source splits it into. */
struct package {
    enum package_kind kind;
    const char *name;    /* as its source calls it */
    const char *product; /* its id, such as "libcublas" */
    const char *version;
    struct release release; /* that it belongs to, or for a standalone product was chosen for */
    unsigned other_major;   /* as in `struct spec` */
    bool bundled; /* its archive holds other products too, and it is named ARCHIVE+PRODUCT */
    struct archive_file archive;

    /* No record keeps these two. */
    bool replaceable;               /* an archive that NVIDIA's wheel may stand in for */
    const struct package *original; /* the archive that this wheel stands in for, or null */
};

struct packages {
    VEC(struct package);
};

/* The packages that one release has for one platform. */
struct toolkit_packages {
    struct release release;
    enum platform platform;
    struct packages packages;
};

/* Whether a name or part from outside is safe to use as the name of a file. */
bool package_name_is_plain(const char *name);
/* What the `path` of such an archive has if it is for the platform, as "linux-64"; or null. */
const char *package_platform_tag(const struct package *package, enum platform platform);
/* Whether it is one of conda's packages that hold only a part's large static libraries. */
bool package_is_static(const struct package *package);

/* Whether its version begins so. A manifest's label has three numbers where the version has four.
 */
bool version_is_wanted(struct version version, struct version wanted);
bool package_has_version(const struct package *package, struct version wanted);

/* The CUDA major in its file's name, or 0: cudnn-linux-x86_64-8.9.7.29_cuda12-archive.tar.xz. */
unsigned package_names_major(const struct package *package);
/*
 * Why it is not built for the major of its `release`, or null. Version 0.1.0 chose such builds of
 * cuDNN 8, so prefixes, lock files and mirrors may hold them.
 */
const char *package_wrong_build(struct arena *arena, const struct package *package);

/* Turns a wheel that has an `original` into that. */
void package_take_back(struct package *package);

bool packages_have(const struct packages *packages, const struct package *package);
/* Appends an archive, unless the list has it. */
void packages_add(struct arena *arena, struct packages *packages, struct package package);
/* The first package of a product, or null. */
const struct package *packages_find(const struct packages *packages, const char *part);
bool packages_have_product(const struct packages *packages, const char *part);
/* The bytes to download: an archive that several share counts once. */
uint64_t packages_size(const struct packages *packages);
