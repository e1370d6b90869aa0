#include "cli/report.h"
#include "detect/detect.h"
#include "ops/hooks.h"
#include "ops/locate.h"
#include "os/folder.h"
#include "prefix/commit.h"

/* A prefix that a killed first install left has no toolkit, and is ours to remove all the same. */
static bool open_prefix(const struct session *session, struct prefix *prefix, struct error *err)
{
    return locate_open_to_change(session, prefix, err) ||
           (err->kind == ERROR_USAGE && prefix->root && !prefix->current.folder &&
            prefix_is_ours(prefix));
}

static bool take_away(struct session *session, struct prefix *prefix, struct strings *notes,
                      struct error *err)
{
    struct strings folders = {0};

    if (locate_activated() && file_same(locate_activated(), prefix->root))
        strings_push(session->arena, notes,
                     "this shell keeps the prefix's variables; a new one will not have them");
    if (!prefix_lock(prefix, err) || !hooks_remove(prefix, &folders, notes, err) ||
        !prefix_remove(prefix, notes, err))
        return false;
    vec_each (folder, &folders)
        folder_remove_if_empty(*folder);
    cache_remember_prefix(&session->cache, prefix->root, false);
    return true;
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

    bool succeeded = dry_run || take_away(&session, &prefix, &notes, err);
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
