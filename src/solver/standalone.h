/* cuDNN and NCCL, which are released apart from the toolkit and built once for each CUDA major. */
#pragma once

#include "model/package.h"
#include "model/request.h"

/* Which builds of an add-on would do. */
struct standalone_query {
    const char *product;
    struct release release; /* it must be built for this major */
    enum platform platform;
    struct version wanted; /* its version must begin so */
    struct version below;  /* and be older than this, unless that has no parts */
    const char *why_below;
    struct strings *warnings; /* a source adds here why it may have missed a better build */
};

/* Fails with ERROR_REFUSED if the version that was asked for cannot run on one of the GPUs. */
MUST_CHECK bool standalone_query_make(struct arena *arena, const struct spec *spec,
                                      const struct hosts *hosts, const struct catalog *toolkit,
                                      struct standalone_query *query, struct error *err);
bool standalone_query_accepts(const struct standalone_query *query, struct version version);
bool standalone_query_accepts_text(const struct standalone_query *query, const char *version);

/*
 * Whether it was built for another major than that of its `release`. An earlier cudafetch chose
 * such builds of cuDNN 8, so prefixes, lock files and mirrors may hold them.
 */
bool standalone_is_wrong_build(const struct package *package);
/* "cudnn 8.9.7.29 is the build for CUDA 12, not for CUDA 11". */
const char *standalone_wrong_build_text(struct arena *arena, const struct package *package);
