#include "ops/addons.h"

/* Adding something else to a prefix must not bring a newer cuDNN along with it. */
static struct artifacts find_held(struct arena *arena, const struct plan *held,
                                  const struct wish *wish, const struct addon_query *query)
{
    struct artifacts found = {0};

    vec_each (artifact, &held->artifacts)
        if (artifact->release.major == query->release.major &&
            artifact->companion == wish->companion && text_equal(artifact->part, query->part) &&
            addon_query_accepts_text(query, artifact->version) && !addon_is_wrong_build(artifact))
            vec_push(arena, &found, *artifact);
    return found;
}

/* A mirror may list a wrong build as its newest, so this goes on to older versions. */
static bool find_in_source(struct source *source, struct addon_query query, struct artifacts *found,
                           struct error *err)
{
    struct artifacts newest;

    do {
        if (!source_addon(source, &query, &newest, err))
            return false;
        vec_each (artifact, &newest) {
            if (addon_is_wrong_build(artifact))
                strings_printf(source->arena, query.warnings, "the source's %s",
                               addon_wrong_build_text(source->arena, artifact));
            else
                vec_push(source->arena, found, *artifact);
        }
    } while (!found->count && newest.count && version_scan(newest.items[0].version, &query.below));
    return true;
}

/* Whether it is the GPU alone that rules out the source's builds. */
static bool has_only_newer(struct source *source, struct addon_query query)
{
    struct artifacts found = {0};
    struct strings unused = {0};
    struct error ignored;

    query.below = (struct version){0};
    query.warnings = &unused;
    return query.why_below && find_in_source(source, query, &found, &ignored) && found.count;
}

static bool explain_absence(struct offer *offer, const struct wish *wish,
                            const struct addon_query *query, struct error *err)
{
    const char *asked = wish_text(offer->session->arena, wish);

    offer->lacking = !wish->companion;
    offer->refused_by_source = has_only_newer(offer->source, *query);
    if (offer->refused_by_source)
        error_set(err, ERROR_REFUSED, "the source has no %s for CUDA %u that runs on this GPU\n%s",
                  asked, query->release.major, query->why_below);
    else
        error_set(err, ERROR_USAGE, "the source has no %s for CUDA %u on %s", asked,
                  query->release.major, platform_name(query->platform));
    vec_each (warning, query->warnings)
        error_append(err, "%s", *warning);
    if (wish->version.count)
        error_hint(err, "--with %s\tthe newest that fits, in the place of that version",
                   wish->name);
    if (offer->guessed && wish->version.count < 3)
        error_hint(err, "--with %s=X.Y.Z\ta source with no listing needs the exact version",
                   wish->name);
    return error_hint(err, "--only LIST\twithout it; or another source with --from");
}

bool addons_choose(struct offer *offer, const struct wish *wish, const struct catalog *toolkit,
                   const struct plan *held, struct plan *plan, struct error *err)
{
    struct arena *arena = offer->session->arena;
    struct artifacts found = {0};
    struct addon_query query;

    if (!addon_query_make(arena, wish, &offer->session->hosts, toolkit, &query, err))
        return false;
    if (held)
        found = find_held(arena, held, wish, &query);
    if (found.count == 0 && !find_in_source(offer->source, query, &found, err))
        return false;
    if (found.count == 0)
        return explain_absence(offer, wish, &query, err);
    vec_each (artifact, &found) {
        artifact->companion = wish->companion;
        artifacts_add(arena, &plan->artifacts, *artifact);
    }
    strings_extend(arena, &plan->warnings, query.warnings);
    strings_printf(arena, &plan->reasons, "%s %s is built for CUDA %u%s%s", wish->name,
                   found.items[0].version, toolkit->release.major, query.why_below ? "; " : "",
                   query.why_below ? query.why_below : "");
    return true;
}
