/* How conda-forge names CUDA's packages, and which of them hold each part of the toolkit. */
#pragma once

#include "model/host.h"

/* CUDA 11's libraries, all in one package, without headers or a compiler. */
#define BUNDLE "cudatoolkit"
#define BUNDLE_PARTS \
    "cuda_cudart cuda_nvrtc libcublas libcufft libcurand libcusolver libcusparse libnpp libnvjpeg"

/* A release's metapackages have its label as their version, and pin the versions of its parts. */
#define METAPACKAGES "cuda-libraries cuda-libraries-dev cuda-command-line-tools cuda-compiler"

#define NVCC_CONDA_RECORD "cuda-nvcc-tools"

/* Packages that hold a part between them, all in one version. */
struct conda_split {
    const char *product;
    struct strings packages; /* the first has the program or library itself */
};

struct conda_splits {
    VEC(struct conda_split);
};

/* One for each part of the release's toolkit; for an add-on, one for each way that it is split. */
struct conda_splits conda_splits_of(struct arena *arena, struct release release,
                                    enum platform platform);
/* The package that would have its large static libraries. */
const char *split_static_conda_record(struct arena *arena, const struct conda_split *split);
/* The names of all packages that matter, in any release and on any platform. */
struct strings conda_names(struct arena *arena);
