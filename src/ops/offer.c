#include "ops/offer.h"

#include "catalog/releases.h"
#include "ops/addons.h"
#include "solver/constraints.h"
#include "solver/release.h"
#include "source/redist/redist.h"

static bool resolve(const struct offer *offer, const struct selector *selector, struct plan *plan,
                    struct error *err)
{
    struct arena *arena = offer->session->arena;
    struct request request = *offer->request;

    request.selector = *selector;
    *plan = (struct plan){0};
    if (offer->warning)
        strings_push(arena, &plan->warnings, offer->warning);
    return resolve_release(arena, &offer->session->hosts, &request, &offer->releases, plan, err);
}

/* Takes the source's listing. Where that is absent or cut short, it adds the likely releases. */
static bool list_or_guess(struct offer *offer, const struct selector *selector, struct error *err)
{
    struct session *session = offer->session;

    offer->listed = true;
    if (source_releases(offer->source, session->hosts.items[0].platform, &offer->releases, err))
        return true;
    offer->guessed = err->kind == ERROR_NOT_FOUND;
    if (offer->guessed && offer->releases.count)
        offer->warning = arena_printf(
            session->arena, "%s, so a release newer than this cudafetch may have been missed",
            err->message);

    struct releases guesses = resolve_guesses(session->arena, &session->hosts, selector);
    vec_each (guess, &guesses)
        releases_add(session->arena, &offer->releases, *guess);
    return offer->guessed;
}

bool offer_list(struct offer *offer, struct error *err)
{
    return list_or_guess(offer, &(struct selector){0}, err) &&
           (!offer->guessed ||
            source_confirm(offer->source, offer->session->hosts.items[0].platform, &offer->releases,
                           err));
}

/* A caching proxy lists only what it has served, so a version that is named is asked for anyway. */
static bool find_unlisted(struct offer *offer, const struct selector *selector, struct error *err)
{
    struct session *session = offer->session;
    struct releases guesses = resolve_guesses(session->arena, &session->hosts, selector);

    if (offer->guessed || offer->source->kind != &redist_kind || selector->parts.count < 2)
        return true;
    vec_each (release, &offer->releases)
        if (selector_matches(selector, *release))
            return true;
    vec_each (guess, &guesses) {
        const struct catalog_query query = {*guess, session->hosts.items[0].platform};
        struct catalog catalog;

        if (!selector_matches(selector, *guess) || release_compare(*guess, OLDEST_INSTALLABLE) < 0)
            continue;
        if (source_catalog(offer->source, &query, &catalog, err))
            releases_add(session->arena, &offer->releases, *guess);
        else if (err->kind != ERROR_NOT_FOUND)
            return false;
    }
    return true;
}

static bool list_releases(struct offer *offer, const struct selector *selector, struct error *err)
{
    struct error refusal;
    struct plan unused;

    if (list_or_guess(offer, selector, err))
        return find_unlisted(offer, selector, err);

    /* That the release cannot work here matters more than that the source is out of reach. */
    if (err->kind == ERROR_SOURCE && !resolve(offer, selector, &unused, &refusal) &&
        refusal.kind == ERROR_REFUSED)
        *err = refusal;
    return false;
}

/* Drops the releases whose first `parts` numbers are those of this one. */
static void forget(struct releases *releases, struct release release, size_t parts)
{
    struct selector selector = selector_exact(release);
    size_t kept = 0;

    selector.parts.count = parts;
    vec_each (item, releases)
        if (!selector_matches(&selector, *item))
            releases->items[kept++] = *item;
    releases->count = kept;
}

bool offer_withdraw(struct offer *offer, struct release release)
{
    size_t parts = offer->lacking;

    offer->lacking = 0;
    if (parts)
        forget(&offer->releases, release, parts);
    return parts > 0;
}

bool offer_choose(struct offer *offer, const struct selector *selector, struct plan *plan,
                  struct error *err)
{
    enum platform platform = offer->session->hosts.items[0].platform;
    struct catalog catalog;

    if (!offer->listed && !list_releases(offer, selector, err))
        return false;
    if (!offer->guessed)
        return resolve(offer, selector, plan, err);

    while (resolve(offer, selector, plan, err)) {
        if (source_catalog(offer->source, &(struct catalog_query){plan->release, platform},
                           &catalog, err))
            return true;
        if (err->kind != ERROR_NOT_FOUND)
            return false;
        forget(&offer->releases, plan->release, 3);
    }

    /* The error should name releases that the source really has. */
    struct error first = *err;
    offer->guessed = false;
    if (source_confirm(offer->source, platform, &offer->releases, err))
        return resolve(offer, selector, plan, err);
    if (first.kind == ERROR_REFUSED)
        *err = first;
    return false;
}

static bool load_catalog(const struct offer *offer, struct release release, const struct plan *plan,
                         const struct specs *specs, struct catalog *catalog, struct error *err)
{
    const struct catalog_query query = {release, plan->platform,
                                        components_parts(offer->session->arena, specs, release),
                                        plan->keep_static && !specs->items[0].other_major};

    return source_catalog(offer->source, &query, catalog, err);
}

/* Looks for the usable release nearest to the plan's that has the component. Major 0 if none. */
static struct release release_that_has(const struct offer *offer, const struct plan *plan,
                                       struct spec spec, bool usable_only)
{
    struct session *session = offer->session;
    const struct specs specs = {&spec, 1};
    struct release found = {0};

    vec_each (release, &offer->releases) {
        struct packages unused = {0};
        struct catalog catalog;
        struct error ignored;

        if (found.major && release_compare(found, plan->release) > 0 &&
            release_compare_minor(found, *release) != 0)
            break;
        if (!(usable_only &&
              verdict_of(session->arena, &session->hosts, offer->request, *release).broken) &&
            load_catalog(offer, *release, plan, &specs, &catalog, &ignored) &&
            !component_select(session->arena, &spec, &catalog, &unused))
            found = *release;
    }
    return found;
}

static bool explain_missing(struct offer *offer, const struct plan *plan,
                            const struct catalog *catalog, const struct spec *spec,
                            const char *missing, struct error *err)
{
    struct arena *arena = offer->session->arena;
    struct strings names = component_names(arena);
    bool known = strings_has(&names, missing);

    vec_each (package, &catalog->packages)
        strings_add(arena, &names, package->product);

    const char *nearest = known ? NULL : text_nearest(missing, &names);
    struct release other =
        nearest ? (struct release){0} : release_that_has(offer, plan, *spec, true);
    bool usable = other.major != 0;
    offer->lacking = usable && !spec->other_major ? 3 : 0;
    if (!nearest && !usable)
        other = release_that_has(offer, plan, *spec, false);
    if (!known && !other.major) {
        struct strings usual = component_names(arena);

        error_set(err, ERROR_USAGE, "there is no component '%s'", missing);
        return nearest ? error_hint(err, "--with %s", nearest)
                       : error_hint(err, "one of %s", strings_join(arena, &usual, ", "));
    }
    error_set(err, ERROR_USAGE, "the source has no %s for CUDA %s on %s", missing,
              release_text(arena, catalog->release), platform_name(plan->platform));
    if (other.major)
        error_hint(err, "cudafetch %s --with %s\thas it%s", release_text(arena, other), spec->name,
                   usable ? "" : ", but cannot work on this host");
    return error_hint(err, "--only LIST\twithout it; or another source with --from");
}

/* A part that the prefix holds stays if the source lacks it, or if the held ones `win`. */
static void merge_installed(struct arena *arena, const struct plan *installed, bool win,
                            struct catalog *catalog)
{
    struct packages kept = {0};

    vec_each (package, &installed->packages)
        if (release_compare(package->release, catalog->release) == 0 &&
            !component_is_standalone(package->product) &&
            (win || !packages_have_product(&catalog->packages, package->product)))
            vec_push(arena, &kept, *package);

    const struct packages ours = kept;
    vec_each (package, &catalog->packages)
        if (!packages_have_product(&ours, package->product))
            vec_push(arena, &kept, *package);
    catalog->packages = kept;
}

/* Adds the archives of the components that are built for one CUDA release. */
static bool add_group(struct offer *offer, struct release release, const struct specs *specs,
                      const struct plan *installed, struct plan *plan, struct error *err)
{
    struct arena *arena = offer->session->arena;
    struct catalog catalog;

    if (!load_catalog(offer, release, plan, specs, &catalog, err))
        return false;

    if (installed)
        merge_installed(arena, installed,
                        offer->only_adding && installed->keep_static == plan->keep_static,
                        &catalog);
    vec_each (spec, specs) {
        const char *missing = component_select(arena, spec, &catalog, &plan->packages);

        if (missing)
            return explain_missing(offer, plan, &catalog, spec, missing, err);
        struct strings absent = component_absent_members(arena, spec->name, &catalog);
        if (absent.count)
            strings_printf(arena, &plan->warnings, "%s lacks %s, which the source does not have",
                           spec->name, strings_join(arena, &absent, ", "));
        if (component_is_standalone(spec->name) &&
            !standalones_choose(offer, spec, &catalog, installed, plan, err))
            return false;
    }
    return true;
}

static bool choose_other_major(struct offer *offer, unsigned major, const struct plan *plan,
                               struct release *release, struct error *err)
{
    const struct selector selector = {{{major}, 1}};
    struct plan other = *plan;

    if (major && major != plan->release.major && !offer_choose(offer, &selector, &other, err))
        return false;
    *release = other.release;
    return true;
}

bool offer_fill(struct offer *offer, const struct plan *installed, struct plan *plan,
                struct error *err)
{
    enum {
        LAST_MAJOR = 99
    };

    if (installed && installed->platform != plan->platform)
        installed = NULL;
    for (unsigned major = 0; major <= LAST_MAJOR; major++) {
        struct specs group = {0};
        struct release release;

        vec_each (spec, &plan->components)
            if (spec->other_major == major)
                vec_push(offer->session->arena, &group, *spec);
        if (group.count && (!choose_other_major(offer, major, plan, &release, err) ||
                            !add_group(offer, release, &group, installed, plan, err)))
            return false;
    }
    return true;
}
