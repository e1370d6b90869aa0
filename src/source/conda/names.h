/* How conda-forge names CUDA's packages, and which of them hold each part of the toolkit. */
#pragma once

#include "model/host.h"

/* CUDA 11's libraries, all in one package, without headers or a compiler. */
#define BUNDLE "cudatoolkit"
#define BUNDLE_PARTS \
    "cuda_cudart cuda_nvrtc libcublas libcufft libcurand libcusolver libcusparse libnpp libnvjpeg"

/* A release's metapackages have its label as their version, and pin the versions of its parts. */
#define METAPACKAGES "cuda-libraries cuda-libraries-dev cuda-command-line-tools cuda-compiler"

#define NVCC_PACKAGE "cuda-nvcc-tools"

/* Packages that hold a part between them, all in one version. */
struct holding {
    const char *part;
    struct strings packages; /* the first has the program or library itself */
};

struct holdings {
    VEC(struct holding);
};

/* One for each part of the release's toolkit; for an add-on, one for each way that it is split. */
struct holdings holdings_of(struct arena *arena, struct release release, enum platform platform);
/* The package that would have its large static libraries. */
const char *holding_static_package(struct arena *arena, const struct holding *holding);
/* The names of all packages that matter, in any release and on any platform. */
struct strings holding_names(struct arena *arena);
