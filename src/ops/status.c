#include "ops/status.h"

#include "ops/hooks.h"
#include "ops/project.h"
#include "ops/trust.h"
#include "prefix/activation.h"
#include "prefix/outdated.h"
#include "prefix/switcher.h"

#define FOREIGN "your cudafetch did not install it"

static void add(struct status *status, enum state state, const char *why)
{
    if (!why)
        return;
    status->states |= 1U << state;
    status->why[state] = why;
}

static const char *difference(const struct prefix *prefix, struct expectation wanted,
                              bool is_projects)
{
    const struct generation *current = &prefix->current;

    if (wanted.receipt)
        return receipt_is_met(wanted.receipt, &current->receipt, &current->digest)
                   ? NULL
                   : "it holds another plan";
    if (!wanted.demand)
        return NULL;
    return is_projects ? demand_difference(wanted.demand, prefix)
                       : demand_lack(prefix->arena, wanted.demand, &current->receipt);
}

static void add_damage(struct status *status, const struct prefix *prefix, bool skims)
{
    struct arena *arena = prefix->arena;
    struct error damage;

    if (!switcher()->check(prefix, &damage))
        add(status, STATE_UNLINKED, arena_strdup(arena, damage.message));
    if ((skims ? generation_skim : generation_check)(&prefix->current, &damage))
        return;

    const char *lost = generation_lost_file(arena, &prefix->current);
    add(status, STATE_EDITED, arena_strdup(arena, damage.message));
    add(status, STATE_INCOMPLETE, lost ? arena_printf(arena, "%s is missing", lost) : NULL);
}

struct status status_of(const struct session *session, const struct prefix *prefix,
                        struct expectation wanted)
{
    const struct generation *current = &prefix->current;
    const bool is_projects = wanted.location && wanted.location->origin == ORIGIN_PROJECT;
    struct status status = {0};

    if (!current->folder) {
        add(&status, STATE_ABSENT, "it is not installed");
        return status;
    }
    if (wanted.location && wanted.location->is_found && !trust_is_own(session, prefix))
        add(&status, STATE_FOREIGN, FOREIGN);
    add(&status, STATE_DIFFERENT, difference(prefix, wanted, is_projects));
    if (!file_same(current->receipt.root, prefix->root))
        add(&status, STATE_MOVED, "it has moved");
    if (wanted.receipt && status.states)
        return status;
    add_damage(&status, prefix, wanted.skims);
    if (generation_is_outdated(current) || hooks_lack_code(prefix) ||
        activation_lacks_engine(current->folder, &current->receipt))
        add(&status, STATE_OUTDATED, "an earlier cudafetch built it");
    else if (is_projects && !project_is_attached(session, prefix))
        add(&status, STATE_UNHOOKED, "the project's " PROJECT_VENV " has changed");
    else
        add(&status, STATE_UNHOOKED, hooks_lack(prefix));
    return status;
}

enum state status_worst(const struct status *status, unsigned tolerated)
{
    enum state state = STATE_ABSENT;

    while (state != STATE_CURRENT && !((status->states & ~tolerated) >> state & 1))
        state--;
    return state;
}

bool usage_open(const struct session *session, struct wish wish, struct usage *usage,
                struct error *err)
{
    struct demand *demand = arena_new(session->arena, struct demand);

    *usage = (struct usage){0};
    if (!locate_open(session, wish, &usage->location, &usage->prefix, err))
        return false;

    /* A variable may be long forgotten, where an option is meant for this very command. */
    if (usage->location.origin == ORIGIN_PROJECT ||
        (usage->location.origin == ORIGIN_VARIABLE && project_in_effect(session))) {
        if (!demand_read(session, demand, err))
            return false;
        usage->demand = demand;
    }
    usage->status =
        status_of(session, &usage->prefix,
                  (struct expectation){&usage->location, .demand = usage->demand, .skims = true});
    return true;
}

bool usage_refuse_foreign(const struct prefix *prefix, struct error *err)
{
    error_set(err, ERROR_USAGE, "will not use the toolkit in %s\n" FOREIGN, prefix->root);
    error_offer(err, ACTION_INSTALL, .remark = "installs it anew");
    return error_offer(err, .prefix = prefix->root, .remark = "if you trust it as it is");
}

bool usage_check(const struct session *session, const struct usage *usage, unsigned tolerated,
                 struct error *err)
{
    const bool is_projects = usage->location.origin == ORIGIN_PROJECT;
    /* Any other prefix is its owner's to move and to edit, and works all the same. */
    const unsigned harmless = is_projects ? 0 : STATES(UNHOOKED) | STATES(EDITED) | STATES(MOVED);
    const enum state state = status_worst(&usage->status, tolerated | harmless | STATES(OUTDATED));
    const char *root = usage->prefix.root, *why = usage->status.why[state];

    if (state == STATE_CURRENT)
        return true;
    if (state == STATE_FOREIGN)
        return usage_refuse_foreign(&usage->prefix, err);
    if (is_projects) {
        error_set(err, ERROR_USAGE, "the toolkit is not what %s asks for\n%s",
                  session->settings.project.file, why);
        return error_offer(err, ACTION_INSTALL);
    }
    if (state == STATE_DIFFERENT) {
        error_set(err, ERROR_USAGE, "CUDAFETCH_PREFIX names %s, which is not what %s asks for\n%s",
                  root, session->settings.project.file, why);
        error_offer(err, .prefix = root, .remark = "uses it as it is");
        return error_hint(err, "unsetting CUDAFETCH_PREFIX\tfor the project's own toolkit");
    }
    error_set(err, ERROR_USAGE, "%s is not as it was installed\n%s", root, why);
    return error_offer(err, ACTION_INSTALL, .prefix = root, .remark = "repairs it");
}
