#include "ops/planner.h"

#include "model/consistency.h"
#include "model/lock.h"
#include "ops/locate.h"
#include "ops/offer.h"
#include "ops/unmet.h"
#include "solver/release.h"

#include <string.h>

static const struct plan *installed_by(const struct prefix *prefix)
{
    return prefix && prefix->current.folder ? &prefix->current.receipt.plan : NULL;
}

static bool open_default_prefix(struct arena *arena, struct release release, struct prefix *prefix,
                                struct error *err)
{
    const char *root;

    return locate_for_release(arena, release, &root, err) && prefix_open(arena, root, prefix, err);
}

static bool list_components(struct arena *arena, const struct request *request,
                            const struct plan *installed, struct plan *plan, struct error *err)
{
    const struct specs *start = request->only.count ? &request->only
                                : installed         ? &installed->components
                                                    : NULL;

    /* A prefix that `doctor --fix` began holds only other majors, and has yet to get a toolkit. */
    if (!request->only.count && !(installed && plan_has_toolkit(installed)) &&
        !specs_parse(arena, DEFAULT_COMPONENTS, &plan->components, err))
        return false;
    if (start)
        vec_each (spec, start)
            specs_add(arena, &plan->components, *spec);
    vec_each (spec, &request->with)
        specs_add(arena, &plan->components, *spec);
    plan->keep_static =
        request->keep_static || (installed && installed->keep_static && !request->only.count);
    return true;
}

/* Whether the request leaves the release as the prefix has it. */
static bool keeps_release(const struct request *request, const struct plan *installed)
{
    return installed && plan_has_toolkit(installed) && !request->selector.typed;
}

static bool plan_once(struct offer *offer, struct prefix *prefix, struct plan *plan,
                      struct error *err)
{
    struct arena *arena = offer->session->arena;
    const struct request *request = offer->request;
    struct prefix place = prefix ? *prefix : (struct prefix){0};

    if (!offer_choose(offer, &request->selector, plan, err) ||
        (prefix && !prefix->root && !open_default_prefix(arena, plan->release, &place, err)) ||
        !list_components(arena, request, installed_by(&place), plan, err) ||
        !offer_fill(offer, installed_by(&place), plan, err))
        return false;
    if (prefix)
        *prefix = place;
    return true;
}

static bool plan_from_source(struct offer *offer, struct prefix *prefix, struct plan *plan,
                             struct error *err)
{
    struct arena *arena = offer->session->arena;
    struct error later;

    if (plan_once(offer, prefix, plan, err))
        return true;
    /* Where the choice is ours, an older release that has all the components is the better one. */
    while (offer->request->selector.parts.count < 2 && offer_withdraw(offer, plan->release)) {
        if (plan_once(offer, prefix, plan, &later)) {
            strings_push(arena, &plan->reasons,
                         arena_strndup(arena, err->message, strcspn(err->message, "\n")));
            return true;
        }
    }
    return false;
}

static bool is_worth_another_source(const struct error *err)
{
    return err->kind == ERROR_SOURCE || err->kind == ERROR_NOT_FOUND || err->kind == ERROR_USAGE;
}

static bool plan_from_sources(struct session *session, const struct request *request,
                              struct prefix *prefix, struct plan *plan, struct error *err)
{
    struct strings earlier = {0};

    vec_each (source, &session->sources) {
        struct offer offer = {session, source, request,
                              keeps_release(request, installed_by(prefix))};

        if (plan_from_source(&offer, prefix, plan, err)) {
            vec_each (failure, &earlier)
                strings_printf(session->arena, &plan->warnings, "passed over a source: %s",
                               *failure);
            return true;
        }
        if (!is_worth_another_source(err) && !offer.refused_by_source)
            return false;
        strings_add(session->arena, &earlier, arena_strdup(session->arena, err->message));
    }
    for (size_t i = 0; i + 1 < earlier.count; i++)
        error_append(err, "and before that: %s", earlier.items[i]);
    return false;
}

static bool check_lock_fits(const struct session *session, const struct request *request,
                            const struct plan *plan, struct error *err)
{
    const char *path = session->settings.lock_file;
    enum platform platform = session->hosts.items[0].platform;

    if (request->with.count || request->only.count ||
        (request->keep_static && !plan->keep_static) ||
        !selector_matches(&request->selector, plan->release)) {
        error_set(err, ERROR_USAGE, "%s fixes the release (%s) and its components", path,
                  release_text(session->arena, plan->release));
        return error_hint(err, "cudafetch lock -o %s\twith these options, to write it anew",
                          text_shell_word(session->arena, path));
    }
    if (plan->platform == platform)
        return true;
    error_set(err, ERROR_REFUSED, "%s is for %s, and this host is %s", path,
              platform_name(plan->platform), platform_name(platform));
    return error_hint(err, "cudafetch lock\ton this host, with -o for a file of its own");
}

static bool check_release(const struct session *session, const struct request *request,
                          struct release release, struct plan *plan, struct error *err)
{
    struct request exact = *request;

    exact.selector = selector_exact(release);
    return resolve_release(session->arena, &session->hosts, &exact, &(struct releases){&release, 1},
                           plan, err);
}

/* Holds a plan that was made earlier to the rules of the hosts as they are now. */
static bool check_hosts(const struct session *session, const struct request *request,
                        struct plan *plan, struct error *err)
{
    if (!check_release(session, request, plan->release, plan, err))
        return false;
    vec_each (package, &plan->packages) {
        struct spec spec = {package->product};
        struct standalone_query unused;

        if (package->other_major &&
            !check_release(session, request, package->release, &(struct plan){0}, err))
            return false;
        if (component_is_standalone(spec.name) && version_scan(package->version, &spec.version) &&
            !standalone_query_make(session->arena, &spec, &session->hosts,
                                   &(struct catalog){package->release}, &unused, err))
            return false;
    }
    return true;
}

static bool plan_from_lock(struct session *session, const struct request *request,
                           struct plan *plan, struct error *err)
{
    struct arena *arena = session->arena;
    const char *path = session->settings.lock_file;
    struct buffer content;

    if (!file_read(arena, path, METADATA_SIZE_LIMIT, &content, err) ||
        !lock_parse(arena, content.text, content.length, plan, err)) {
        err->kind = ERROR_USAGE;
        error_wrap(err, "cannot use the lock file %s", path);
        return error_hint(err, "cudafetch lock VERSION -o %s\twrites it",
                          text_shell_word(arena, path));
    }

    strings_printf(arena, &plan->reasons, "%s pins it", path);
    if (!check_lock_fits(session, request, plan, err) || !check_hosts(session, request, plan, err))
        return false;
    vec_each (package, &plan->packages) {
        if (standalone_is_wrong_build(package))
            strings_printf(arena, &plan->warnings, "%s: %s; write it anew with `cudafetch lock`",
                           path, standalone_wrong_build_text(arena, package));
        if (session->settings.sources.count)
            package->found_at = source_find(session->sources.items, plan->platform, package);
    }
    return true;
}

/* Why the prefix cannot keep one of its archives, or null. */
static const char *find_wrong_build(struct arena *arena, const struct plan *installed)
{
    vec_each (package, &installed->packages)
        if (standalone_is_wrong_build(package))
            return arena_printf(arena, "the prefix's %s, so it cannot stay",
                                standalone_wrong_build_text(arena, package));
    return NULL;
}

/* An earlier cudafetch installed from any lock file, also one that contradicted itself. */
static bool repeat_plan(const struct session *session, const struct request *request,
                        const struct plan *installed, struct plan *plan, struct error *err)
{
    struct error contradiction;

    *plan = *installed;
    plan->compiler = NULL;
    if (!consistency_check(session->arena, installed, &contradiction))
        strings_printf(session->arena, &plan->warnings,
                       "the prefix's record contradicts itself: %s; name a version to install anew",
                       contradiction.message);
    return check_hosts(session, request, plan, err);
}

/* Plans for a prefix that holds something. */
static bool plan_again(struct session *session, const struct request *request,
                       struct prefix *prefix, struct plan *plan, struct error *err)
{
    const struct plan *installed = installed_by(prefix);
    const char *wrong = find_wrong_build(session->arena, installed);

    /* To repair a prefix takes no index, and so not the source that it came from. */
    if (!wrong && keeps_release(request, installed) && !request->with.count &&
        !request->only.count && !request->keep_static &&
        installed->platform == session->hosts.items[0].platform)
        return repeat_plan(session, request, installed, plan, err);
    if (!plan_from_sources(session, request, prefix, plan, err))
        return wrong ? error_detail(err, "%s", wrong) : false;
    if (wrong)
        strings_push(session->arena, &plan->warnings, wrong);
    return true;
}

static bool make_plan(struct session *session, const struct request *request, struct prefix *prefix,
                      struct plan *plan, struct error *err)
{
    const struct plan *installed = installed_by(prefix);
    struct request wanted = *request;
    bool keep_release = keeps_release(request, installed);

    if (session->settings.addition) {
        *plan = plan_extended(session->arena, installed ? installed : &(struct plan){0},
                              session->settings.addition);
        return true;
    }
    if (session->settings.lock_file)
        return plan_from_lock(session, request, plan, err) &&
               (!prefix || prefix->root ||
                open_default_prefix(session->arena, plan->release, prefix, err));

    if (!installed)
        return plan_from_sources(session, request, prefix, plan, err);

    if (keep_release)
        wanted.selector = selector_exact(installed->release);
    if (wanted.selector.parts.count >= 2 && selector_matches(&wanted.selector, installed->release))
        wanted.allow_newer_minor |= prefix->current.receipt.newer_minor;

    if (!plan_again(session, &wanted, prefix, plan, err))
        return false;
    if (keep_release)
        strings_push(session->arena, &plan->reasons,
                     "the prefix holds this release; name a version, or `latest`, to change it");
    return true;
}

bool planner_plan(struct session *session, const struct request *request, struct prefix *prefix,
                  struct plan *plan, struct error *err)
{
    if (!make_plan(session, request, prefix, plan, err))
        return false;
    unmet_warn(session, request, plan);
    return true;
}

bool planner_available(struct session *session, struct releases *releases, struct error *err)
{
    vec_each (source, &session->sources) {
        struct offer offer = {session, source};

        if (offer_list(&offer, err)) {
            *releases = offer.releases;
            if (offer.warning)
                session_say(session, TONE_WARNING, "%s", offer.warning);
            return true;
        }
        if (!is_worth_another_source(err))
            break;
    }
    return false;
}
