#include "source/conda/channel.h"

#include "source/conda/match_spec.h"
#include "source/conda/names.h"
#include "source/source.h"

#include <limits.h>
#include <string.h>

static const char *constraint_on(const struct conda_record *conda_record, const char *name)
{
    vec_each (spec, &conda_record->depends)
        if (match_spec_constraint(*spec, name))
            return match_spec_constraint(*spec, name);
    return NULL;
}

/* Jetsons and ARM servers share a folder, and before CUDA 13 no builds. */
static bool fits_platform(const struct build *build, enum platform platform)
{
    const char *variant = constraint_on(build->conda_record, "arm-variant");
    bool for_jetson = variant && strstr(variant, "tegra");

    return build->first.major >= 13 || for_jetson == (platform == PLATFORM_JETSON);
}

void channel_add(struct channel *channel, const char *subdir, const struct repodata *repodata)
{
    struct arena *arena = channel->arena;

    vec_each (conda_record, repodata) {
        struct build build = {conda_record, {0}, {UINT_MAX}, subdir, repodata->base_url};
        struct builds *builds = (struct builds *)map_get(&channel->builds, conda_record->name);

        vec_each (spec, &conda_record->depends) {
            const char *constraint = match_spec_constraint(*spec, "cuda-version");

            constraint = constraint ? constraint : match_spec_constraint(*spec, BUNDLE);
            if (constraint)
                match_spec_narrow(arena, constraint, &build.first, &build.beyond);
        }
        if (!text_matches(conda_record->name, METAPACKAGES) &&
            !fits_platform(&build, channel->platform))
            continue;
        if (!builds) {
            builds = arena_new(arena, struct builds);
            map_put(arena, &channel->builds, conda_record->name, builds);
        }
        vec_push(arena, builds, build);
    }
}

static const struct builds *builds_of(const struct channel *channel, const char *name)
{
    static const struct builds none;
    const struct builds *builds = map_get(&channel->builds, name);

    return builds ? builds : &none;
}

const struct build *channel_find(const struct channel *channel, const char *file_name)
{
    struct strings words = strings_split(channel->arena, file_name, "-");

    words.count -= MIN(words.count, 2);
    vec_each (build, builds_of(channel, strings_join(channel->arena, &words, "-")))
        if (text_equal(build->conda_record->file_name, file_name))
            return build;
    return NULL;
}

/* nvJitLink serves older minors too, so a toolkit's package belongs to the last that it allows. */
static bool belongs(const struct build *build, const char *part, struct release release)
{
    if (!component_is_standalone(part))
        return build->beyond.major == release.major && build->beyond.minor == release.minor + 1;
    return build->first.major == release.major && build->first.minor <= release.minor &&
           release_compare_minor(release, build->beyond) < 0;
}

/* Among builds of one version: one that can be checked, then the latest, then the faster format. */
static bool is_better(const struct conda_record *conda_record, const struct build *than)
{
    if (!than || !*conda_record->sha256.hex != !*than->conda_record->sha256.hex)
        return !than || *conda_record->sha256.hex;
    if (conda_record->build_number != than->conda_record->build_number)
        return conda_record->build_number > than->conda_record->build_number;
    return text_ends(conda_record->file_name, ".conda");
}

static bool pick(const struct channel *channel, const char *part, const char *name,
                 struct release release, struct version version, struct picks *picks)
{
    const struct build *best = NULL;

    vec_each (build, builds_of(channel, name))
        if (version_compare(build->conda_record->version, version) == 0 &&
            belongs(build, part, release) && is_better(build->conda_record, best))
            best = build;
    if (best)
        vec_push(channel->arena, picks, (struct pick){part, best});
    return best != NULL;
}

/* Nothing unless the channel has every one of the packages in this version. */
static struct picks pick_all(const struct channel *channel, const struct conda_split *split,
                             struct release release, struct version version)
{
    struct picks picks = {0};

    vec_each (name, &split->packages)
        if (!pick(channel, split->product, *name, release, version, &picks))
            return (struct picks){0};
    return picks;
}

static struct version version_of(const struct picks *picks)
{
    return picks->count ? picks->items[0].build->conda_record->version : (struct version){0};
}

static struct release label_of(struct version version)
{
    return (struct release){version.parts[0], version.parts[1], version.parts[2]};
}

/* A pin may name the package that a platform's one stands behind: cuda-cudart. */
static bool is_pinned(const struct channel *channel, const struct strings *names,
                      struct release release, struct version version)
{
    struct arena *arena = channel->arena;
    struct strings metapackages = strings_split(arena, METAPACKAGES, " ");

    vec_each (metapackage, &metapackages) {
        vec_each (build, builds_of(channel, *metapackage)) {
            if (release_compare(label_of(build->conda_record->version), release) != 0)
                continue;
            vec_each (name, names) {
                const char *pin = constraint_on(build->conda_record, *name);
                struct version pinned;

                if (!pin)
                    pin = constraint_on(build->conda_record,
                                        arena_strndup(arena, *name, strcspn(*name, "_")));
                if (pin && version_scan(pin, &pinned) && version_compare(pinned, version) == 0)
                    return true;
            }
        }
    }
    return false;
}

/* The version that came with this very update if that can be told, else the minor's newest. */
static struct picks pick_part(const struct channel *channel, const struct conda_split *split,
                              struct release release)
{
    bool with_nvcc = text_matches(split->product, "cuda_nvcc cuda_crt libnvvm libnvptxcompiler");
    struct picks newest = {0};

    vec_each (build, builds_of(channel, split->packages.items[0])) {
        struct version version = build->conda_record->version;

        if (!belongs(build, split->product, release) ||
            (with_nvcc && release_compare(source_release_of_nvcc(version), release) != 0))
            continue;

        struct picks picks = pick_all(channel, split, release, version);
        if (picks.count && is_pinned(channel, &split->packages, release, version))
            return picks;
        if (picks.count && version_compare(version, version_of(&newest)) > 0)
            newest = picks;
    }
    return newest;
}

/* Whether it has each of the parts that this release has apart. */
static bool has_parts(const struct channel *channel, const char *parts, struct release release)
{
    struct conda_splits splits = conda_splits_of(channel->arena, release, channel->platform);

    vec_each (split, &splits)
        if (text_matches(split->product, parts) && pick_part(channel, split, release).count == 0)
            return false;
    return true;
}

static bool has_compiler(const struct channel *channel, struct release release)
{
    return has_parts(channel, "cuda_nvcc cuda_crt libnvvm cuda_cudart cuda_cccl", release);
}

static bool has_minor(const struct releases *releases, struct release release)
{
    vec_each (other, releases)
        if (release_compare_minor(*other, release) == 0)
            return true;
    return false;
}

struct releases channel_releases(const struct channel *channel)
{
    struct arena *arena = channel->arena;
    const char *cudart =
        arena_printf(arena, "cuda-cudart_%s", platform_conda_subdir(channel->platform));
    struct releases compilers = {0};
    struct releases runtimes = {0};
    struct releases releases = {0};

    vec_each (build, builds_of(channel, NVCC_CONDA_RECORD))
        releases_add(arena, &compilers, source_release_of_nvcc(build->conda_record->version));
    vec_each (release, &compilers)
        if (has_compiler(channel, *release))
            releases_add(arena, &releases, *release);

    vec_each (build, builds_of(channel, cudart))
        if (build->beyond.minor > 0)
            releases_add(arena, &runtimes,
                         (struct release){build->beyond.major, build->beyond.minor - 1});
    vec_each (release, &runtimes)
        if (!has_minor(&releases, *release) && has_parts(channel, "cuda_cudart", *release))
            releases_add(arena, &releases, *release);

    vec_each (build, builds_of(channel, BUNDLE))
        if (build->conda_record->version.parts[0] == 11)
            releases_add(arena, &releases, label_of(build->conda_record->version));
    return releases;
}

static struct picks pick_bundle(const struct channel *channel, struct release release)
{
    struct strings parts = strings_split(channel->arena, BUNDLE_PARTS, " ");
    const struct build *best = NULL;
    struct picks picks = {0};

    vec_each (build, builds_of(channel, BUNDLE))
        if (release_compare(label_of(build->conda_record->version), release) == 0 &&
            is_better(build->conda_record, best))
            best = build;
    for (size_t i = 0; best && i < parts.count; i++)
        vec_push(channel->arena, &picks, (struct pick){parts.items[i], best, true});
    return picks;
}

struct picks channel_toolkit(const struct channel *channel, struct release release,
                             bool keep_static)
{
    struct arena *arena = channel->arena;
    struct conda_splits splits = conda_splits_of(arena, release, channel->platform);
    struct picks all = pick_bundle(channel, release);

    vec_each (split, &splits) {
        if (component_is_standalone(split->product) ||
            (text_equal(split->product, "cuda_nvcc") && !has_compiler(channel, release)))
            continue;

        struct picks picks = pick_part(channel, split, release);
        if (keep_static && picks.count)
            pick(channel, split->product, split_static_conda_record(arena, split), release,
                 version_of(&picks), &picks);
        vec_each (one, &picks)
            vec_push(arena, &all, *one);
    }
    return all;
}

struct picks channel_standalone(const struct channel *channel, const struct standalone_query *query)
{
    struct conda_splits splits = conda_splits_of(channel->arena, query->release, channel->platform);
    struct picks newest = {0};

    vec_each (split, &splits) {
        if (!text_equal(split->product, query->product))
            continue;
        vec_each (build, builds_of(channel, split->packages.items[0])) {
            struct version version = build->conda_record->version;

            if (!standalone_query_accepts(query, version) ||
                constraint_on(build->conda_record, "libcudnn-dev") ||
                version_compare(version, version_of(&newest)) <= 0)
                continue;

            struct picks picks = pick_all(channel, split, query->release, version);
            newest = picks.count ? picks : newest;
        }
    }
    return newest;
}
