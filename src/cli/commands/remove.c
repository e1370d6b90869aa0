#include "ops/remove.h"
#include "cli/project.h"
#include "cli/report.h"
#include "detect/detect.h"

/* A prefix that a killed first install left has no toolkit, and is ours to remove all the same. */
static bool open_prefix(const struct session *session, struct prefix *prefix, struct error *err)
{
    struct location location;

    return cli_open_prefix_to_change(session, &location, prefix, err) ||
           (err->kind == ERROR_USAGE && prefix->root && !prefix->current.folder &&
            prefix_is_ours(prefix));
}

static bool run(struct cli *cli, struct error *err)
{
    AUTO(session) struct session session = {0};
    AUTO(prefix) struct prefix prefix = {0};
    bool dry_run = cli_flag(cli, OPTION_DRY_RUN);
    struct strings notes = {0};

    if (!cli_open_session(cli, cli_operand(cli, 0), HOST_PYTHON | SESSION_DIGESTS, &session, err) ||
        !open_prefix(&session, &prefix, err))
        return false;

    if (!dry_run && locate_activated() && file_same(locate_activated(), prefix.root))
        strings_push(cli->arena, &notes,
                     "this shell keeps the prefix's variables; a new one will not have them");

    bool succeeded = dry_run || remove_run(&session, &prefix, &notes, err);
    report_notes(cli, &notes);
    if (!succeeded)
        return false;
    json_put_text(cli->document, "prefix", prefix.root);
    json_put(cli->document, "removed", json_boolean(!dry_run));
    cli_print(cli, "%s %s\n", dry_run ? "Would remove" : "Removed", prefix.root);
    return true;
}

const struct command command_remove = {
    "remove",
    "[VERSION]",
    "Remove a prefix and its hooks",
    "Removes the prefix, its hooks and its Jupyter kernels, and nothing that\n"
    "cudafetch did not put there. Its archives stay in the cache until\n"
    "`cudafetch cache clean`.",
    ACCEPT(DRY_RUN),
    1,
    run,
};
