#include "ops/mirror.h"
#include "cli/report.h"
#include "cli/unused.h"
#include "detect/detect.h"
#include "ops/locate.h"
#include "ops/plan.h"

static bool plan_each(struct cli *cli, struct session *session, struct plans *plans,
                      struct error *err)
{
    struct prefix prefix = {0};

    if (session->settings.lock_file)
        unused_option_warn(cli, OPTION_PREFIX, "the lock file says what to copy");
    else if (cli->arguments.values[OPTION_PREFIX].count &&
             !locate_open_to_copy(session, cli_operand(cli, 1) != NULL, &prefix, err))
        return false;
    for (size_t i = 1; i == 1 || cli_operand(cli, i); i++) {
        struct request request = session->settings.request;
        struct plan plan;

        if ((cli_operand(cli, i) && !selector_parse(cli_operand(cli, i), &request.selector, err)) ||
            !plan_request(session, &request, prefix.root ? &prefix : NULL, &plan, err))
            return false;
        vec_each (warning, &plan.warnings)
            session_say(session, TONE_WARNING, "%s", *warning);
        vec_push(cli->arena, plans, plan);
    }
    return true;
}

static bool run(struct cli *cli, struct error *err)
{
    AUTO(session) struct session session = {0};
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
        return error_hint(err, "cudafetch mirror DIR 11.8 12.4");
    }

    const char *folder = file_absolute(cli->arena, cli_operand(cli, 0));
    unsigned needs = SESSION_SOURCES | (named ? 0 : HOST_DRIVER | HOST_PYTHON);
    bool succeeded = cli_open_session(cli, NULL, needs, &session, err) &&
                     plan_each(cli, &session, &plans, err) &&
                     mirror_fill(&session, folder, &plans, &copied, &notes, err);
    report_notes(cli, &notes);
    if (!succeeded)
        return false;
    vec_each (plan, &plans)
        strings_add(cli->arena, &releases, release_text(cli->arena, plan->release));
    json_put_text(cli->document, "mirror", folder);
    json_put(cli->document, "releases", json_strings(&releases));
    json_put_size(cli->document, "copied", copied.count);
    cli_print(cli,
              "%s has CUDA %s (%s added)\nTo install from it:\n  cudafetch install --from %s\n",
              folder, strings_join(cli->arena, &releases, ", "),
              text_size(cli->arena, packages_size(&copied)), text_shell_word(cli->arena, folder));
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
};
