#include "model/package.h"

#include "util/text.h"

bool artifact_name_is_plain(const char *name)
{
    return text_matches(name, "[A-Za-z0-9_]*") && !text_matches(name, "*[!A-Za-z0-9_.+-]*");
}

const char *artifact_platform_tag(const struct artifact *artifact, enum platform platform)
{
    return artifact->kind == ARTIFACT_REDIST  ? platform_redist_name(platform, artifact->release)
           : artifact->kind == ARTIFACT_CONDA ? platform_conda_subdir(platform)
                                              : platform_machine(platform);
}

/* libculibos is small, and nvcc needs it. */
bool artifact_is_static_package(const struct artifact *artifact)
{
    return text_ends(artifact->name, "-static") && !text_equal(artifact->part, "cuda_culibos");
}

bool artifacts_have(const struct artifacts *artifacts, const struct artifact *artifact)
{
    vec_each (old, artifacts)
        if (text_equal(old->name, artifact->name) && digest_equal(&old->sha256, &artifact->sha256))
            return true;
    return false;
}

void artifacts_add(struct arena *arena, struct artifacts *artifacts, struct artifact artifact)
{
    if (!artifacts_have(artifacts, &artifact))
        vec_push(arena, artifacts, artifact);
}

bool artifacts_have_part(const struct artifacts *artifacts, const char *part)
{
    vec_each (artifact, artifacts)
        if (text_equal(artifact->part, part))
            return true;
    return false;
}

uint64_t artifacts_size(const struct artifacts *artifacts)
{
    uint64_t size = 0;

    vec_each (artifact, artifacts)
        size += artifact->size;
    return size;
}
