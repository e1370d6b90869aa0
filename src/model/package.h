/* What a source offers, in one form for every kind of source. */
#pragma once

#include "model/host.h"
#include "util/sha256.h"

/* How an archive is packed, and how the files inside it are laid out. */
enum artifact_kind {
    ARTIFACT_REDIST,
    ARTIFACT_WHEEL,
    ARTIFACT_CONDA
};

/* One archive. */
struct artifact {
    enum artifact_kind kind;
    const char *name; /* as its source calls it */
    const char *part; /* the part of the toolkit that it holds, by NVIDIA's name: "libcublas" */
    const char *version;
    struct release release; /* that it belongs to, or for an add-on was chosen for */
    const char *url;        /* never with a password */
    const char *path;       /* relative and normalized: where any mirror of its source has it */
    struct digest sha256;
    uint64_t size;        /* 0 if the source does not say */
    unsigned companion;   /* as in `struct wish` */
    const char *found_at; /* where the index of another source has it, or null */
};

struct artifacts {
    VEC(struct artifact);
};

/* The archives of one release for one platform. Several may hold one part between them. */
struct catalog {
    struct release release;
    enum platform platform;
    struct artifacts artifacts;
};

/* Whether a name or part from outside is safe to use as the name of a file. */
bool artifact_name_is_plain(const char *name);
/* What the `path` of such an archive has if it is for the platform: "linux-sbsa", "linux-64". */
const char *artifact_platform_tag(const struct artifact *artifact, enum platform platform);
/* Whether it is one of conda's packages that hold only a part's large static libraries. */
bool artifact_is_static_package(const struct artifact *artifact);

/* The folder of a conda channel that has the platform's packages: "linux-64". */
const char *platform_conda_subdir(enum platform platform);

bool artifacts_have(const struct artifacts *artifacts, const struct artifact *artifact);
/* Appends an archive, unless the list has it. */
void artifacts_add(struct arena *arena, struct artifacts *artifacts, struct artifact artifact);
bool artifacts_have_part(const struct artifacts *artifacts, const char *part);
uint64_t artifacts_size(const struct artifacts *artifacts);
