#include "cli/project.h"
#include "cli/report.h"
#include "detect/detect.h"
#include "ops/install.h"
#include "ops/trust.h"
#include "prefix/commit.h"

static bool run(struct cli *cli, struct error *err)
{
    AUTO(session) struct session session = {0};
    AUTO(prefix) struct prefix prefix = {0};
    struct strings notes = {0};
    struct location location;

    if (!cli_open_session(cli, cli_operand(cli, 0), HOST_PYTHON | SESSION_DIGESTS, &session, err) ||
        !cli_open_prefix_to_change(&session, &location, &prefix, err) || !prefix_lock(&prefix, err))
        return false;

    const bool is_own = trust_is_own(&session, &prefix);
    bool succeeded = prefix_rollback(&prefix, &notes, err);
    if (succeeded && is_own)
        trust_record(&prefix);
    if (succeeded)
        install_hooks(&session, &location, &prefix, &notes);
    report_notes(cli, &notes);
    if (!succeeded)
        return false;

    cli_warn_of_drift(cli, &session, prefix.root);

    const struct plan *plan = &prefix.current.receipt.plan;
    json_put_text(cli->document, "prefix", prefix.root);
    json_put_text(cli->document, "release", release_text(cli->arena, plan->release));
    cli_print(cli, "%s is back at CUDA %s (%s)\n", prefix.root,
              release_text(cli->arena, plan->release), report_components(cli->arena, plan));
    return true;
}

const struct command command_rollback = {
    "rollback",
    "[VERSION]",
    "Return a prefix to its state before the last install",
    "Returns the prefix to what it held before its last change. A second rollback\n"
    "undoes the first. VERSION picks the prefix, by what it holds now.",
    0,
    1,
    run,
};
