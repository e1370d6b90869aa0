#include "solver/problems.h"

#include "catalog/releases.h"
#include "solver/compat_fit.h"
#include "solver/constraints.h"
#include "util/text.h"

#include <string.h>

static const struct selector anything = {0};

static struct verdict judge(const struct release_choice *choice, struct release release)
{
    return constraints_check(choice->arena, choice->hosts, choice->request, release);
}

struct release choice_newest_usable(const struct release_choice *choice,
                                    const struct releases *releases,
                                    const struct selector *selector)
{
    for (size_t i = releases->count; i-- > 0;)
        if (selector_matches(selector, releases->items[i]) &&
            !judge(choice, releases->items[i]).broken)
            return releases->items[i];
    return (struct release){0};
}

/* What would still rule the release out after any upgrade of the drivers. */
static struct verdict judge_upgraded(const struct release_choice *choice, struct release release)
{
    struct hosts upgraded = {0};

    vec_each (host, choice->hosts) {
        vec_push(choice->arena, &upgraded, *host);
        upgraded.items[upgraded.count - 1].driver.cuda = (struct release){0};
    }
    return constraints_check(choice->arena, &upgraded, choice->request, release);
}

/* The selected release that comes closest to working, so that a refusal asks for the least. */
static struct release closest_selected(const struct release_choice *choice,
                                       const struct releases *releases)
{
    struct release closest = {0};

    vec_each (release, releases) {
        if (!selector_matches(&choice->request->selector, *release))
            continue;
        if (closest.major && !judge_upgraded(choice, closest).broken)
            break;
        closest = *release;
    }
    return closest;
}

static bool unknown_version(const struct release_choice *choice, struct error *err)
{
    enum {
        NEIGHBOURS = 3
    };
    struct arena *arena = choice->arena;
    const struct releases *offered = choice->offered;
    struct version asked = choice->request->selector.parts;
    struct strings nearby = {0};
    size_t place = 0;

    while (place < offered->count &&
           version_compare(selector_exact(offered->items[place]).parts, asked) < 0)
        place++;
    for (size_t i = place - MIN(place, NEIGHBOURS); i < MIN(place + NEIGHBOURS, offered->count);
         i++)
        strings_push(arena, &nearby, release_text(arena, offered->items[i]));

    error_set(err, ERROR_ABSENT, "%s no CUDA %s", choice->whose ? choice->whose : "there is",
              asked.count ? version_text(arena, asked) : "release");
    if (nearby.count)
        error_detail(err, "the nearest %s %s", nearby.count == 1 ? "is" : "are",
                     strings_join(arena, &nearby, ", "));
    if (asked.count > 1 && asked.parts[0] == OLDEST_INSTALLABLE.major &&
        version_compare(
            asked,
            (struct version){{OLDEST_REDISTRIBUTABLE.major, OLDEST_REDISTRIBUTABLE.minor}, 2}) < 0)
        error_detail(
            err,
            "before %s, only NVIDIA's apt repository has a compiler: cuda/repos/ on its server",
            release_text(arena, OLDEST_REDISTRIBUTABLE));
    return error_offer(err, ACTION_LIST_RELEASES, .remark = "all that it has, and which fit here");
}

static struct release newest_for(struct release_choice choice, struct hosts hosts)
{
    choice.hosts = &hosts;
    return choice_newest_usable(&choice, choice.offered, &choice.request->selector);
}

/*
 * Looks for two hosts that each have a release, but none in common. Returns whether it told of it.
 */
static bool explain_conflict(const struct release_choice *choice, struct error *err)
{
    vec_each (a, choice->hosts) {
        vec_each (b, choice->hosts) {
            struct host pair[] = {*a, *b};
            const struct hosts hosts = {pair, COUNT(pair)};
            struct release own[] = {newest_for(*choice, (struct hosts){a, 1}),
                                    newest_for(*choice, (struct hosts){b, 1})};

            if (!own[0].major || !own[1].major || newest_for(*choice, hosts).major)
                continue;
            error_set(err, ERROR_REFUSED, "no CUDA release suits both %s and %s", a->name, b->name);
            array_each (release, own)
                error_detail(
                    err, "%s",
                    constraints_check(choice->arena, &hosts, choice->request, *release).why);
            error_hint(err, "one install for each of the two, each with its own prefix");
            return true;
        }
    }
    return false;
}

void problems_offer_newest(const struct release_choice *choice, struct advice advice,
                           struct error *err)
{
    struct release newest = choice_newest_usable(choice, choice->offered, &anything);

    if (!newest.major)
        return;
    advice.version = release_minor_text(choice->arena, newest);
    for (size_t i = choice->offered->count; i-- > 0;) {
        struct release release = choice->offered->items[i];

        if (release_compare_minor(release, newest) < 0 && !judge(choice, release).broken)
            strings_add(choice->arena, &advice.fallbacks,
                        release_minor_text(choice->arena, release));
    }
    error_advise(err, advice);
}

/* The setting to leave out for a release that needs no compat library, or 0. */
static unsigned needless_compat(const struct release_choice *choice, struct release release)
{
    vec_each (host, choice->hosts)
        if (compat_is_needed(host, release))
            return 0;
    return choice->request->forward_compat ? SETTING_COMPAT : 0;
}

static void suggest_release(const struct release_choice *choice, struct error *err)
{
    struct releases known = table_releases(choice->arena);
    struct release_choice strict = *choice;

    /* What fits needs no --allow-newer-minor. */
    strict.request = &(struct request){.forward_compat = choice->request->forward_compat};
    struct release elsewhere = choice_newest_usable(&strict, &known, &anything);
    struct release offered = choice_newest_usable(&strict, choice->offered, &anything);

    problems_offer_newest(&strict,
                          (struct advice){.unset = needless_compat(choice, offered),
                                          .remark = "the newest release that fits"},
                          err);
    if (release_compare_minor(elsewhere, offered) > 0)
        error_offer(err, .version = release_minor_text(choice->arena, elsewhere),
                    .set = SETTING_SOURCE, .unset = needless_compat(choice, elsewhere),
                    .remark = "fits, but needs another source");
}

/* Only where every host that needs it is known to qualify. */
static void suggest_compat(const struct release_choice *choice, const struct host *host,
                           struct release release, struct error *err)
{
    struct arena *arena = choice->arena;

    vec_each (each, choice->hosts)
        if (compat_is_needed(each, release) &&
            (compat_obstacle(arena, each, release) || !compat_is_certain(each, release)))
            return;

    const char *gpu = host->gpus.items[0].name;
    error_offer(
        err, .version = choice->request->selector.typed ? NULL : release_minor_text(arena, release),
        .set = SETTING_COMPAT,
        .remark = arena_printf(arena, "your %s can run it through NVIDIA's compatibility driver",
                               gpu ? text_replace(arena, gpu, "NVIDIA ", "") : "GPU"));
}

static void suggest_for_driver(const struct release_choice *choice, const struct host *host,
                               struct release release, struct error *err)
{
    struct arena *arena = choice->arena;
    struct request lenient = *choice->request;
    const char *needed = table_driver_for(release);
    struct verdict beyond = judge_upgraded(choice, release);
    struct verdict own = judge_upgraded(choice, host->driver.cuda);

    if (beyond.broken) {
        error_append(err, "and no driver would help: %s", beyond.why);
        return;
    }
    if (own.broken == RULE_GPU)
        error_append(err, "%s", own.why);
    suggest_compat(choice, host, release, err);
    lenient.allow_newer_minor = true;
    if (!constraints_check(arena, choice->hosts, &lenient, release).broken)
        error_offer(err,
                    .version =
                        choice->request->selector.typed ? NULL : release_minor_text(arena, release),
                    .set = SETTING_NEWER_MINOR, .remark = "native code only: PTX will not load");
    else if (choice->request->allow_newer_minor && release.major > host->driver.cuda.major)
        error_append(err, "allowing a newer minor reaches only to the last CUDA %u",
                     host->driver.cuda.major);
    if (host->platform == PLATFORM_JETSON) {
        error_hint(err, "upgrading JetPack, or adding its upgrade package cuda-compat-%u-%u",
                   release.major, release.minor);
        return;
    }
    if (release_compare_minor(host->driver.cuda, OLDEST_INSTALLABLE) < 0) {
        error_detail(err,
                     "this driver predates every release that can be installed: the oldest is %s",
                     release_minor_text(arena, OLDEST_INSTALLABLE));
        error_hint(err, "NVIDIA's own installer for CUDA %s",
                   release_minor_text(arena, host->driver.cuda));
    }
    if (host->wsl || platform_is_windows(host->platform)) /* Windows drivers are numbered apart */
        error_hint(err, "upgrading the Windows driver to one that supports CUDA %s",
                   release_minor_text(arena, release));
    else if (needed && !host->driver.zluda)
        error_hint(err, "upgrading the driver to %s or later", needed);
}

bool problems_explain(const struct release_choice *choice, struct error *err)
{
    struct arena *arena = choice->arena;
    const struct selector *selector = &choice->request->selector;
    struct releases known = table_releases(arena);
    struct release release = closest_selected(choice, choice->offered);

    /* If it could not work here anyway, that is more use to know than that this source lacks it. */
    if (!release.major && !choice_newest_usable(choice, &known, selector).major)
        release = closest_selected(choice, &known);
    if (!release.major && selector->parts.count && selector->parts.parts[0] < known.items[0].major)
        release = (struct release){selector->parts.parts[0], selector->parts.parts[1]};
    if (!release.major)
        return unknown_version(choice, err);
    if (explain_conflict(choice, err))
        return false;

    struct verdict verdict = judge(choice, release);
    bool unpublished = verdict.broken == RULE_UNPUBLISHED;
    error_set(err, unpublished ? ERROR_USAGE : ERROR_REFUSED, "CUDA %s %s\n%s",
              unpublished && selector->parts.count ? version_text(arena, selector->parts)
                                                   : release_minor_text(arena, release),
              verdict.what, verdict.why);
    suggest_release(choice, err);
    if (verdict.broken == RULE_DRIVER)
        suggest_for_driver(choice, verdict.host, release, err);
    if (verdict.host && verdict.host->platform == PLATFORM_JETSON)
        error_hint(err, "sudo apt-get install nvidia-jetpack\tthe toolkit of this JetPack");
    if (!error_has_hint(err))
        error_offer(err, ACTION_LIST_RELEASES, .remark = "what rules out each release");
    return false;
}

void problems_prefer(const struct error *refusal, struct error *err)
{
    const struct error failure = *err;

    *err = *refusal;
    error_append(err, "the source failed too: %.*s", (int)strcspn(failure.message, "\n"),
                 failure.message);
}
