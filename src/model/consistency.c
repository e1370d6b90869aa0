#include "model/consistency.h"

#include "catalog/product.h"
#include "util/path.h"
#include "util/text.h"

#include <string.h>

/* How many leading numbers of a part's version are the release's, in all of NVIDIA's manifests. */
static const struct {
    const char *parts;
    size_t numbers;
} version_rules[] = {
    {"cuda_nvcc cuda_cudart cuda_crt libnvvm cuda_nvrtc cuda_cupti", 2},
    {"libcublas libnpp libnvjitlink", 1},
};

static bool check_release(struct arena *arena, const struct plan *plan,
                          const struct artifact *artifact, struct error *err)
{
    const char *own = release_text(arena, artifact->release);

    if (artifact->companion)
        return artifact->companion == artifact->release.major ||
               error_set(err, ERROR_USAGE, "%s is for CUDA %s, but its \"companion\" is %u",
                         artifact->name, own, artifact->companion);
    /* A prefix keeps its cuDNN when it moves to another release of the same major. */
    if (component_is_addon(artifact->part) ? artifact->release.major == plan->release.major
                                           : release_compare(artifact->release, plan->release) == 0)
        return true;
    return error_set(err, ERROR_USAGE, "its \"release\" is %s, but %s is for CUDA %s",
                     release_text(arena, plan->release), artifact->name, own);
}

/* The first dotted number after a hyphen, which is where every kind of archive has its version. */
static struct version version_in_name(const char *file_name)
{
    struct version version;

    for (const char *at = file_name; (at = strchr(at, '-')); at++)
        if (version_scan(at + 1, &version) && version.count > 1)
            return version;
    return (struct version){0};
}

static bool check_version(struct arena *arena, const struct artifact *artifact, struct error *err)
{
    struct version named = version_in_name(path_name(artifact->path));
    struct version release = selector_exact(artifact->release).parts;
    struct version version;

    if (!version_scan(artifact->version, &version))
        return true;
    if (!version_starts(version, named) && !version_starts(named, version))
        return error_set(err, ERROR_USAGE, "%s has the \"version\" %s, but its file is %s",
                         artifact->name, artifact->version, path_name(artifact->path));
    array_each (rule, version_rules) {
        release.count = rule->numbers;
        if (text_matches(artifact->part, rule->parts) && !version_starts(version, release))
            return error_set(err, ERROR_USAGE, "%s %s is not part of CUDA %s", artifact->name,
                             artifact->version, release_text(arena, artifact->release));
    }
    return true;
}

static bool path_names_platform(const struct artifact *artifact, enum platform platform)
{
    return strstr(artifact->path, artifact_platform_tag(artifact, platform)) != NULL;
}

static bool check_platform(const struct plan *plan, const struct artifact *artifact,
                           struct error *err)
{
    if (path_names_platform(artifact, plan->platform))
        return true;
    for (enum platform other = PLATFORM_X86_64; other <= PLATFORM_PPC64LE; other++)
        if (path_names_platform(artifact, other))
            return error_set(err, ERROR_USAGE, "its \"platform\" is %s, but %s is for %s",
                             platform_name(plan->platform), path_name(artifact->path),
                             platform_name(other));
    return true;
}

/* Runtime libraries of several cuDNNs may stand together, and NCCL has several builds a version. */
static bool is_duplicate(const struct artifact *a, const struct artifact *b)
{
    if (!text_equal(a->name, b->name) || a->companion != b->companion)
        return false;
    return !component_is_addon(a->part) || digest_equal(&a->sha256, &b->sha256) ||
           (!a->companion && !text_equal(a->version, b->version));
}

static bool check_unique(const struct plan *plan, const struct artifact *artifact,
                         struct error *err)
{
    for (const struct artifact *earlier = plan->artifacts.items; earlier < artifact; earlier++)
        if (is_duplicate(earlier, artifact))
            return error_set(err, ERROR_USAGE, "it lists %s twice, as %s and as %s", artifact->name,
                             earlier->version, artifact->version);
    return true;
}

/* What a component could have been given. A companion of the toolkit's major shares its archives.
 */
static struct catalog catalog_for(struct arena *arena, const struct plan *plan, unsigned companion)
{
    struct catalog catalog = {plan->release, plan->platform};

    vec_each (artifact, &plan->artifacts) {
        if (companion ? artifact->release.major != companion : artifact->companion != 0)
            continue;
        vec_push(arena, &catalog.artifacts, *artifact);
        if (companion)
            catalog.release = artifact->release;
    }
    return catalog;
}

/* An earlier cudafetch could pick one archive of cuDNN 8 for two majors, and then listed it once.
 */
static bool shares_cudnn_8(const struct plan *plan, const struct addon_query *query)
{
    vec_each (artifact, &plan->artifacts)
        if (text_equal(query->part, "cudnn") && text_equal(artifact->part, query->part) &&
            text_starts(artifact->version, "8.") &&
            addon_query_accepts_text(query, artifact->version))
            return true;
    return false;
}

/* Adds the archives of one component to `claimed`. */
static bool check_component(struct arena *arena, const struct plan *plan, const struct wish *wish,
                            struct artifacts *claimed, struct error *err)
{
    const struct addon_query query = {wish->name, .wanted = wish->version};
    struct catalog catalog = catalog_for(arena, plan, wish->companion);
    const char *missing = component_select(arena, wish, &catalog, claimed);
    bool found =
        !component_is_addon(wish->name) || (wish->companion && shares_cudnn_8(plan, &query));

    vec_each (artifact, &catalog.artifacts) {
        if (!text_equal(artifact->part, component_part(wish->name)))
            continue;
        artifacts_add(arena, claimed, *artifact);
        found = found || addon_query_accepts_text(&query, artifact->version);
    }
    if (found && !missing)
        return true;
    return error_set(err, ERROR_USAGE, "its \"components\" have %s, but no archive holds %s",
                     wish_text(arena, wish), missing ? missing : "that");
}

static bool check_components(struct arena *arena, const struct plan *plan, struct error *err)
{
    struct artifacts claimed = {0};

    vec_each (wish, &plan->components)
        if (!check_component(arena, plan, wish, &claimed, err))
            return false;
    vec_each (artifact, &plan->artifacts)
        if (!artifacts_have(&claimed, artifact))
            return error_set(err, ERROR_USAGE, "none of its \"components\" needs the archive %s %s",
                             artifact->name, artifact->version);
    return true;
}

bool consistency_check(struct arena *arena, const struct plan *plan, struct error *err)
{
    vec_each (artifact, &plan->artifacts)
        if (!check_release(arena, plan, artifact, err) || !check_version(arena, artifact, err) ||
            !check_platform(plan, artifact, err) || !check_unique(plan, artifact, err))
            return false;
    return check_components(arena, plan, err);
}

struct strings consistency_needs(struct arena *arena, const struct plan *plan,
                                 const struct artifact *artifact)
{
    struct wish wish = {component_canonical(arena, artifact->part)};
    struct strings parts = components_parts(arena, &(struct wishes){&wish, 1}, artifact->release);
    struct catalog catalog = catalog_for(arena, plan, artifact->companion);
    struct strings names = {0};

    vec_each (other, &catalog.artifacts)
        if (strings_has(&parts, other->part) && !text_equal(other->name, artifact->name))
            strings_add(arena, &names, other->name);
    return names;
}

bool consistency_check_needs(struct arena *arena, const struct plan *plan,
                             const struct artifact *artifact, const struct strings *needs,
                             struct error *err)
{
    struct strings present = {0};
    struct catalog catalog = catalog_for(arena, plan, artifact->companion);

    vec_each (other, &catalog.artifacts)
        strings_push(arena, &present, other->name);
    vec_each (name, needs)
        if (!strings_has(&present, *name))
            return error_set(err, ERROR_USAGE, "%s needs the archive %s, which is not listed",
                             artifact->name, *name);
    return true;
}
