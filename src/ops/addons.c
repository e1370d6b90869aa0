#include "ops/addons.h"

/* Adding something else to a prefix must not bring a newer cuDNN along with it. */
static struct packages find_installed(struct arena *arena, const struct plan *installed,
                                      const struct spec *spec, const struct standalone_query *query)
{
    struct packages found = {0};

    vec_each (package, &installed->packages)
        if (package->release.major == query->release.major &&
            package->other_major == spec->other_major &&
            text_equal(package->product, query->product) &&
            standalone_query_accepts_text(query, package->version) &&
            !standalone_is_wrong_build(package))
            vec_push(arena, &found, *package);
    return found;
}

/* A mirror may list a wrong build as its newest, so this goes on to older versions. */
static bool find_in_source(struct source *source, struct standalone_query query,
                           struct packages *found, struct error *err)
{
    struct packages newest;

    do {
        if (!source_standalone(source, &query, &newest, err))
            return false;
        vec_each (package, &newest) {
            if (standalone_is_wrong_build(package))
                strings_printf(source->arena, query.warnings, "the source's %s",
                               standalone_wrong_build_text(source->arena, package));
            else
                vec_push(source->arena, found, *package);
        }
    } while (!found->count && newest.count && version_scan(newest.items[0].version, &query.below));
    return true;
}

/* Whether it is the GPU alone that rules out the source's builds. */
static bool has_only_newer(struct source *source, struct standalone_query query)
{
    struct packages found = {0};
    struct strings unused = {0};
    struct error ignored;

    query.below = (struct version){0};
    query.warnings = &unused;
    return query.why_below && find_in_source(source, query, &found, &ignored) && found.count;
}

static bool explain_absence(struct offer *offer, const struct spec *spec,
                            const struct standalone_query *query, struct error *err)
{
    const char *asked = spec_text(offer->session->arena, spec);

    offer->lacking = !spec->other_major;
    offer->refused_by_source = has_only_newer(offer->source, *query);
    if (offer->refused_by_source)
        error_set(err, ERROR_REFUSED, "the source has no %s for CUDA %u that runs on this GPU\n%s",
                  asked, query->release.major, query->why_below);
    else
        error_set(err, ERROR_USAGE, "the source has no %s for CUDA %u on %s", asked,
                  query->release.major, platform_name(query->platform));
    vec_each (warning, query->warnings)
        error_append(err, "%s", *warning);
    if (spec->version.count)
        error_hint(err, "--with %s\tthe newest that fits, in the place of that version",
                   spec->name);
    if (offer->guessed && spec->version.count < 3)
        error_hint(err, "--with %s=X.Y.Z\ta source with no listing needs the exact version",
                   spec->name);
    return error_hint(err, "--only LIST\twithout it; or another source with --from");
}

bool standalones_choose(struct offer *offer, const struct spec *spec, const struct catalog *toolkit,
                        const struct plan *installed, struct plan *plan, struct error *err)
{
    struct arena *arena = offer->session->arena;
    struct packages found = {0};
    struct standalone_query query;

    if (!standalone_query_make(arena, spec, &offer->session->hosts, toolkit, &query, err))
        return false;
    if (installed)
        found = find_installed(arena, installed, spec, &query);
    if (found.count == 0 && !find_in_source(offer->source, query, &found, err))
        return false;
    if (found.count == 0)
        return explain_absence(offer, spec, &query, err);
    vec_each (package, &found) {
        package->other_major = spec->other_major;
        packages_add(arena, &plan->packages, *package);
    }
    strings_extend(arena, &plan->warnings, query.warnings);
    strings_printf(arena, &plan->reasons, "%s %s is built for CUDA %u%s%s", spec->name,
                   found.items[0].version, toolkit->release.major, query.why_below ? "; " : "",
                   query.why_below ? query.why_below : "");
    return true;
}
