#include "ops/mirror.h"
#include "cli/report.h"
#include "cli/spelling.h"
#include "cli/unused.h"
#include "detect/detect.h"
#include "ops/demand.h"
#include "ops/locate.h"
#include "ops/plan.h"
#include "ops/wheels.h"
#include "os/process.h"

static bool plan_each(struct cli *cli, struct session *session, struct plans *plans,
                      struct error *err)
{
    struct prefix prefix = {0};

    if (!cli_operand(cli, 1) && !arguments_is_given(&cli->arguments, OPTION_PREFIX) &&
        !demand_follow(session, NULL, false, err))
        return false;
    if (!session->settings.lock_file && cli->arguments.values[OPTION_PREFIX].count &&
        !locate_open_to_copy(session, cli_operand(cli, 1) != NULL, &prefix, err))
        return false;
    for (size_t i = 1; i == 1 || cli_operand(cli, i); i++) {
        struct request request = session->settings.request;
        struct plan plan;

        cli->operand_at_fault = i;
        if ((cli_operand(cli, i) && !selector_parse(cli_operand(cli, i), &request.selector, err)) ||
            !plan_copy(session, &request, prefix.root ? &prefix : NULL, &plan, err) ||
            !wheels_choose(session, &prefix.current.receipt.plan, WHEELS_TO_RECORD, &plan, err))
            return false;
        vec_each (warning, &plan.warnings)
            session_say(session, TONE_WARNING, "%s", *warning);
        vec_push(cli->arena, plans, plan);
    }
    return true;
}

static bool only_plan(struct cli *cli, struct session *session, struct error *err)
{
    return plan_each(cli, session, &(struct plans){0}, err);
}

/* It is for another machine, so it keeps only the options that say what the mirror has. */
static const char *install_command(const struct cli *cli, const char *folder,
                                   const struct plan *plan)
{
    const char *lock = arguments_value(&cli->arguments, OPTION_LOCK);
    struct strings specs = specs_texts(cli->arena, &plan->components);
    const char *components = strings_join(cli->arena, &specs, ",");
    struct advice install = {ACTION_INSTALL, .set = SETTING_SOURCE, .value = folder,
                             .unset = SETTING_WITH | SETTING_ONLY | SETTING_PREFIX | SETTING_CACHE};

    if (lock)
        return arena_printf(cli->arena, "%s --lock %s", advice_line(cli, &install),
                            process_word(cli->arena, lock));
    install.version = release_text(cli->arena, plan->release);
    install.only = text_equal(components, DEFAULT_COMPONENTS) ? NULL : components;
    return advice_line(cli, &install);
}

static bool run(struct cli *cli, struct error *err)
{
    struct session *session = &cli->session;
    /*
     * A mirror is for other machines, so this one's driver counts only when nothing else is said.
     */
    bool named = cli_operand(cli, 1) || cli->arguments.values[OPTION_LOCK].count ||
                 cli->arguments.values[OPTION_PREFIX].count;
    struct strings releases = {0};
    struct packages copied = {0};
    struct strings notes = {0};
    struct plans plans = {0};

    if (!cli_operand(cli, 0) ||
        (text_matches(cli_operand(cli, 0), "[0-9][0-9] [0-9][0-9].[0-9] [0-9][0-9].[0-9].[0-9]") &&
         !file_exists(cli_operand(cli, 0)))) {
        error_set(err, ERROR_USAGE, "mirror needs a folder to write in");
        strings_push(cli->arena, &releases, "DIR");
        strings_extend(cli->arena, &releases, &cli->arguments.operands);
        return error_hint(err, "%s",
                          advice_line(cli, &(struct advice){ACTION_MIRROR, .operands = releases}));
    }

    const char *folder = file_absolute(cli->arena, cli_operand(cli, 0));
    unsigned needs = SESSION_SOURCES | (named ? 0 : HOST_DRIVER | HOST_PYTHON);
    if (cli->arguments.values[OPTION_LOCK].count)
        unused_option_warn(cli, OPTION_PREFIX, "the lock file says what to copy");

    bool succeeded = cli_open_session(cli, NULL, needs, session, err) &&
                     plan_each(cli, session, &plans, err) &&
                     mirror_fill(session, folder, &plans, &copied, &notes, err);
    report_notes(cli, &notes);
    if (!succeeded)
        return false;
    vec_each (plan, &plans)
        strings_add(cli->arena, &releases, release_text(cli->arena, plan->release));
    json_put_text(cli->document, "mirror", folder);
    json_put(cli->document, "releases", json_strings(&releases));
    json_put_size(cli->document, "copied", copied.count);
    cli_print(cli, "Mirrored CUDA %s in %s (%s added)\nTo install from it:\n  %s\n",
              strings_join(cli->arena, &releases, ", "), folder,
              text_size(cli->arena, packages_size(&copied)),
              install_command(cli, folder, plans.items));
    return true;
}

const struct command command_mirror = {
    "mirror",
    "DIR [VERSION...]",
    "Copy what those installs need into a folder for --from",
    "Copies the archives that these releases need, with their digests, into DIR.\n"
    "Carry it to a site with no network, or serve it with any web server. Repeating\n"
    "it adds to the folder. With --prefix it copies what that prefix holds.",
    ACCEPT_PLANNING | ACCEPT(LOCK) | ACCEPT(CONNECTIONS),
    SIZE_MAX,
    run,
    only_plan,
};
