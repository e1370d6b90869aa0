#include "doctor/fix.h"

#include "catalog/releases.h"
#include "catalog/soname.h"
#include "ops/install.h"
#include "ops/locate.h"
#include "ops/planner.h"
#include "prefix/exposed.h"

/* An environment's needs go in its own prefix, and not in one that others use as well. */
const char *mend_root(const struct session *session)
{
    const char *fixed = place_fixed(session, &(struct request){0});
    const char *activated = place_activated_here(session);
    struct prefix prefix = {0};
    struct error ignored;

    if (!session->settings.prefix && activated && file_is_writable(activated))
        return activated;
    if (fixed)
        return file_absolute(session->arena, fixed);
    return place_open_installed(session, &prefix, &ignored) && file_is_writable(prefix.root)
               ? prefix.root
               : NULL;
}

static bool closes_gaps(struct arena *arena, const char *root, const struct gaps *gaps)
{
    bool helps = false;

    vec_each (gap, gaps) {
        bool has = file_exists(arena_printf(arena, "%s/lib64/%s", root, gap->name));

        if (!has && !gap->spare)
            return false;
        helps |= has;
    }
    return helps;
}

const char *mend_root_that_has(const struct session *session, const struct report *report)
{
    struct prefixes all = places_installed(session);
    struct error ignored;

    vec_each (prefix, &all) {
        const char *own;

        if (place_for_release(session->arena, prefix->current.recipe.plan.release, &own,
                              &ignored) &&
            file_same(own, prefix->root) && closes_gaps(session->arena, own, &report->gaps))
            return own;
    }
    return NULL;
}

/*
 * Where several majors would do: the prefix's, else torch's, else the newest that the driver runs.
 */
static unsigned major_for(const struct session *session, const struct gap *gap,
                          const struct plan *held)
{
    const struct host *host = &session->hosts.items[0];
    unsigned preferred[] = {held->release.major, host->python.torch_cuda.major};
    unsigned chosen = 0;

    array_each (major, preferred)
        if (gap->majors & MAJOR_BIT(*major))
            return *major;
    for (unsigned major = 1; MAJOR_BIT(major); major++)
        if ((gap->majors & MAJOR_BIT(major)) &&
            (!chosen || !host->driver.cuda.major || major <= host->driver.cuda.major))
            chosen = major;
    return chosen;
}

static struct wishes wishes_for(const struct session *session, const struct report *report,
                                const struct plan *held)
{
    struct wishes wishes = {0};

    vec_each (gap, &report->gaps)
        if (!gap->spare && gap->published)
            wishes_add(session->arena, &wishes,
                       (struct wish){gap->component,
                                     {{gap->version}, gap->version != 0},
                                     major_for(session, gap, held)});

    return wishes;
}

/* Plans the wishes of one major. Those of the prefix's own major come from its own release. */
static bool plan_group(struct session *session, const struct wishes *wishes, unsigned major,
                       const struct plan *held, struct plan *addition, struct error *err)
{
    struct request request = {.selector = {{{major}, 1}},
                              .allow_newer_minor = session->settings.request.allow_newer_minor};
    struct plan plan;

    vec_each (wish, wishes)
        if (wish->companion == major)
            vec_push(session->arena, &request.only, *wish);
    if (request.only.count == 0)
        return true;
    if (plan_has_toolkit(held) && major == held->release.major) {
        request.selector = selector_exact(held->release);
        request.allow_newer_minor = true; /* it was accepted once */
    }
    if (!planner_plan(session, &request, NULL, &plan, err))
        return false;
    *addition = plan_extended(session->arena, addition, &plan);
    return true;
}

static bool choose_root(const struct session *session, struct mend *mend, struct error *err)
{
    const struct host *host = &session->hosts.items[0];

    if (!mend->addition.release.major) /* a prefix of links alone still needs a label */
        mend->addition.release = host->driver.cuda.major ? host->driver.cuda : OLDEST_INSTALLABLE;
    return mend->root ||
           place_for_release(session->arena, mend->addition.release, &mend->root, err);
}

static void describe(struct arena *arena, const struct plan *held, struct mend *mend)
{
    struct plan whole = plan_extended(arena, held, &mend->addition);

    if (mend->repair)
        strings_push(arena, &mend->steps, "restore the prefix's own files");
    vec_each (artifact, &whole.artifacts)
        if (!plan_holds(held, artifact))
            strings_printf(arena, &mend->steps, "add %s %s, for CUDA %u (%s)", artifact->name,
                           artifact->version, artifact->release.major,
                           text_size(arena, artifact->size));
    vec_each (link, &mend->links)
        strings_printf(arena, &mend->steps, "expose %s", *link);
}

bool mend_plan(struct session *session, const struct report *report, struct mend *mend,
               struct error *err)
{
    struct arena *arena = session->arena;
    struct prefix prefix = {0};
    const struct recipe *held = &prefix.current.recipe;

    *mend = (struct mend){mend->root, {.platform = session->local.platform}};
    if (mend->root && !prefix_open(arena, mend->root, &prefix, err))
        return false;

    struct wishes wishes = wishes_for(session, report, &held->plan);
    for (unsigned major = 1; MAJOR_BIT(major); major++)
        if (!plan_group(session, &wishes, major, &held->plan, &mend->addition, err))
            return false;
    vec_each (link, &report->links)
        if (!mend->root || !exposed_has(arena, mend->root, *link))
            strings_push(arena, &mend->links, *link);
    mend->repair = report->prefix_is_damaged;
    describe(arena, &held->plan, mend);
    if (report->needs_driver_name && !prefix.current.folder)
        strings_push(arena, &mend->steps, "supply a libcuda.so that leads to the driver");
    return mend->steps.count == 0 || choose_root(session, mend, err);
}

/* The compiler stays as it is, so only the libraries are verified. */
static bool add_archives(struct session *session, const struct mend *mend, struct strings *notes,
                         struct error *err)
{
    struct settings original = session->settings;
    struct installed installed;

    session->settings.prefix = mend->root;
    session->settings.addition = &mend->addition;
    session->settings.request.no_verify = true;

    bool succeeded = install_run(session, &installed, err);
    session->settings = original;
    strings_extend(session->arena, notes, &installed.notes);
    return succeeded;
}

bool mend_apply(struct session *session, const struct mend *mend, struct strings *notes,
                struct error *err)
{
    struct arena *arena = session->arena;
    struct prefix prefix = {0};

    if (!prefix_open(arena, mend->root, &prefix, err) ||
        ((mend->addition.artifacts.count || mend->repair || !prefix.current.folder) &&
         !add_archives(session, mend, notes, err)))
        return false;
    vec_each (link, &mend->links)
        if (!exposed_add(arena, mend->root, *link, notes, err))
            return false;
    return true;
}
