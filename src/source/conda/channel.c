#include "source/conda/channel.h"

#include "source/conda/match_spec.h"
#include "source/conda/names.h"
#include "source/source.h"

#include <limits.h>
#include <string.h>

static const char *constraint_on(const struct package *package, const char *name)
{
    vec_each (spec, &package->depends)
        if (spec_constraint(*spec, name))
            return spec_constraint(*spec, name);
    return NULL;
}

/* Jetsons and ARM servers share a folder, and before CUDA 13 no builds. */
static bool fits_platform(const struct build *build, enum platform platform)
{
    const char *variant = constraint_on(build->package, "arm-variant");
    bool for_jetson = variant && strstr(variant, "tegra");

    return build->first.major >= 13 || for_jetson == (platform == PLATFORM_JETSON);
}

void channel_add(struct channel *channel, const char *subdir, const struct repodata *repodata)
{
    struct arena *arena = channel->arena;

    vec_each (package, repodata) {
        struct build build = {package, {0}, {UINT_MAX}, subdir, repodata->base_url};
        struct builds *builds = (struct builds *)map_get(&channel->builds, package->name);

        vec_each (spec, &package->depends) {
            const char *constraint = spec_constraint(*spec, "cuda-version");

            constraint = constraint ? constraint : spec_constraint(*spec, BUNDLE);
            if (constraint)
                spec_narrow(arena, constraint, &build.first, &build.beyond);
        }
        if (!text_matches(package->name, METAPACKAGES) && !fits_platform(&build, channel->platform))
            continue;
        if (!builds) {
            builds = arena_new(arena, struct builds);
            map_put(arena, &channel->builds, package->name, builds);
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

    words.count -= LESSER(words.count, 2);
    vec_each (build, builds_of(channel, strings_join(channel->arena, &words, "-")))
        if (text_equal(build->package->file_name, file_name))
            return build;
    return NULL;
}

/* nvJitLink serves older minors too, so a toolkit's package belongs to the last that it allows. */
static bool belongs(const struct build *build, const char *part, struct release release)
{
    if (!component_is_addon(part))
        return build->beyond.major == release.major && build->beyond.minor == release.minor + 1;
    return build->first.major == release.major && build->first.minor <= release.minor &&
           release_compare_minor(release, build->beyond) < 0;
}

/* Among builds of one version: one that can be checked, then the latest, then the faster format. */
static bool is_better(const struct package *package, const struct build *than)
{
    if (!than || !*package->sha256.hex != !*than->package->sha256.hex)
        return !than || *package->sha256.hex;
    if (package->build_number != than->package->build_number)
        return package->build_number > than->package->build_number;
    return text_ends(package->file_name, ".conda");
}

static bool pick(const struct channel *channel, const char *part, const char *name,
                 struct release release, struct version version, struct picks *picks)
{
    const struct build *best = NULL;

    vec_each (build, builds_of(channel, name))
        if (version_compare(build->package->version, version) == 0 &&
            belongs(build, part, release) && is_better(build->package, best))
            best = build;
    if (best)
        vec_push(channel->arena, picks, (struct pick){part, best});
    return best != NULL;
}

/* Nothing unless the channel has every one of the packages in this version. */
static struct picks pick_all(const struct channel *channel, const struct holding *holding,
                             struct release release, struct version version)
{
    struct picks picks = {0};

    vec_each (name, &holding->packages)
        if (!pick(channel, holding->part, *name, release, version, &picks))
            return (struct picks){0};
    return picks;
}

static struct version version_of(const struct picks *picks)
{
    return picks->count ? picks->items[0].build->package->version : (struct version){0};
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
            if (release_compare(label_of(build->package->version), release) != 0)
                continue;
            vec_each (name, names) {
                const char *pin = constraint_on(build->package, *name);
                struct version pinned;

                if (!pin)
                    pin = constraint_on(build->package,
                                        arena_strndup(arena, *name, strcspn(*name, "_")));
                if (pin && version_scan(pin, &pinned) && version_compare(pinned, version) == 0)
                    return true;
            }
        }
    }
    return false;
}

/* The version that came with this very update if that can be told, else the minor's newest. */
static struct picks pick_part(const struct channel *channel, const struct holding *holding,
                              struct release release)
{
    bool with_nvcc = text_matches(holding->part, "cuda_nvcc cuda_crt libnvvm libnvptxcompiler");
    struct picks newest = {0};

    vec_each (build, builds_of(channel, holding->packages.items[0])) {
        struct version version = build->package->version;

        if (!belongs(build, holding->part, release) ||
            (with_nvcc && release_compare(source_release_of_nvcc(version), release) != 0))
            continue;

        struct picks picks = pick_all(channel, holding, release, version);
        if (picks.count && is_pinned(channel, &holding->packages, release, version))
            return picks;
        if (picks.count && version_compare(version, version_of(&newest)) > 0)
            newest = picks;
    }
    return newest;
}

/* Whether it has each of the parts that this release has apart. */
static bool has_parts(const struct channel *channel, const char *parts, struct release release)
{
    struct holdings holdings = holdings_of(channel->arena, release, channel->platform);

    vec_each (holding, &holdings)
        if (text_matches(holding->part, parts) && pick_part(channel, holding, release).count == 0)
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

    vec_each (build, builds_of(channel, NVCC_PACKAGE))
        releases_add(arena, &compilers, source_release_of_nvcc(build->package->version));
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
        if (build->package->version.parts[0] == 11)
            releases_add(arena, &releases, label_of(build->package->version));
    return releases;
}

static struct picks pick_bundle(const struct channel *channel, struct release release)
{
    struct strings parts = strings_split(channel->arena, BUNDLE_PARTS, " ");
    const struct build *best = NULL;
    struct picks picks = {0};

    vec_each (build, builds_of(channel, BUNDLE))
        if (release_compare(label_of(build->package->version), release) == 0 &&
            is_better(build->package, best))
            best = build;
    for (size_t i = 0; best && i < parts.count; i++)
        vec_push(channel->arena, &picks, (struct pick){parts.items[i], best, true});
    return picks;
}

struct picks channel_toolkit(const struct channel *channel, struct release release,
                             bool keep_static)
{
    struct arena *arena = channel->arena;
    struct holdings holdings = holdings_of(arena, release, channel->platform);
    struct picks all = pick_bundle(channel, release);

    vec_each (holding, &holdings) {
        if (component_is_addon(holding->part) ||
            (text_equal(holding->part, "cuda_nvcc") && !has_compiler(channel, release)))
            continue;

        struct picks picks = pick_part(channel, holding, release);
        if (keep_static && picks.count)
            pick(channel, holding->part, holding_static_package(arena, holding), release,
                 version_of(&picks), &picks);
        vec_each (one, &picks)
            vec_push(arena, &all, *one);
    }
    return all;
}

struct picks channel_addon(const struct channel *channel, const struct addon_query *query)
{
    struct holdings holdings = holdings_of(channel->arena, query->release, channel->platform);
    struct picks newest = {0};

    vec_each (holding, &holdings) {
        if (!text_equal(holding->part, query->part))
            continue;
        vec_each (build, builds_of(channel, holding->packages.items[0])) {
            struct version version = build->package->version;

            if (!addon_query_accepts(query, version) ||
                constraint_on(build->package, "libcudnn-dev") ||
                version_compare(version, version_of(&newest)) <= 0)
                continue;

            struct picks picks = pick_all(channel, holding, query->release, version);
            newest = picks.count ? picks : newest;
        }
    }
    return newest;
}
