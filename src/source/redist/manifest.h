/* NVIDIA's redistributable manifests, and the folder listings that name them. */
#pragma once

#include "model/package.h"
#include "util/json.h"

struct manifest_place {
    const char *url;    /* of the manifest */
    const char *folder; /* where it lies in the source, such as "cuda/redist" */
};

/*
 * Adds the archives that a manifest has for a platform. Where a component has a build for each
 * CUDA version, it takes the one for `release`. Fails with ERROR_SOURCE.
 */
MUST_CHECK bool manifest_read(struct arena *arena, json_t *manifest,
                              const struct manifest_place *place, struct release release,
                              enum platform platform, struct packages *packages, struct error *err);

/* The LABEL of each redistrib_LABEL.json that the text mentions, once each. */
struct strings manifest_labels(struct arena *arena, const char *listing);
