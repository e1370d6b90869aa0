#include "solver/standalone.h"

#include "util/path.h"
#include "util/text.h"

#include <string.h>

/*
 * The version that dropped the GPUs older than each architecture, oldest first. cuDNN: its "Support
 * Matrix". NCCL: the architectures in the fatbins of NVIDIA's nvidia-nccl-cu12 wheels.
 */
static const struct {
    const char *product, *title;
    unsigned sm;
    struct version dropped_in;
} floors[] = {
    {"cudnn", "cuDNN", 50, {{9, 0}, 2}},
    {"cudnn", "cuDNN", 75, {{9, 11}, 2}},
    {"nccl", "NCCL", 60, {{2, 28}, 2}},
};

static unsigned oldest_gpu(const struct hosts *hosts)
{
    unsigned oldest = UINT32_MAX;

    vec_each (host, hosts)
        vec_each (gpu, &host->gpus)
            if (gpu->sm)
                oldest = MIN(oldest, gpu->sm);
    return oldest;
}

bool standalone_query_make(struct arena *arena, const struct spec *spec, const struct hosts *hosts,
                           const struct catalog *toolkit, struct standalone_query *query,
                           struct error *err)
{
    unsigned sm = oldest_gpu(hosts);

    *query = (struct standalone_query){spec->name, toolkit->release, toolkit->platform,
                                       spec->version, .warnings = arena_new(arena, struct strings)};
    array_each (floor, floors) {
        if (!text_equal(spec->name, floor->product) || sm >= floor->sm)
            continue;
        query->below = floor->dropped_in;
        query->why_below = arena_printf(arena, "%s %s dropped sm_%u", floor->title,
                                        version_text(arena, floor->dropped_in), sm);
        if (version_compare(query->wanted, query->below) < 0)
            break;
        error_set(err, ERROR_REFUSED, "%s %s cannot run on this GPU\n%s", floor->title,
                  version_text(arena, spec->version), query->why_below);
        return error_hint(err, "--with %s\tthe newest %s that runs on it", floor->product,
                          floor->title);
    }
    return true;
}

bool standalone_query_accepts(const struct standalone_query *query, struct version version)
{
    /* A manifest's label has three parts where the version that it holds has four. */
    return (version_starts(version, query->wanted) ||
            (version.count >= 3 && version_starts(query->wanted, version))) &&
           (!query->below.count || version_compare(version, query->below) < 0);
}

bool standalone_query_accepts_text(const struct standalone_query *query, const char *version)
{
    struct version numbers;

    return version_scan(version, &numbers) && standalone_query_accepts(query, numbers);
}

/* The CUDA major in a file name, or 0: cudnn-linux-x86_64-8.9.7.29_cuda12-archive.tar.xz. */
static unsigned built_for(const struct package *package)
{
    const char *variant = strstr(path_name(package->path), "_cuda");
    struct version cuda;
    const char *rest = variant ? version_scan(variant + strlen("_cuda"), &cuda) : NULL;

    return rest && text_starts(rest, "-archive") ? cuda.parts[0] : 0;
}

bool standalone_is_wrong_build(const struct package *package)
{
    unsigned major = built_for(package);

    return major && major != package->release.major;
}

const char *standalone_wrong_build_text(struct arena *arena, const struct package *package)
{
    return arena_printf(arena, "%s %s is the build for CUDA %u, not for CUDA %u", package->name,
                        package->version, built_for(package), package->release.major);
}
