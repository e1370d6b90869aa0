#include "cli/change.h"

#include "cli/install.h"
#include "cli/project.h"
#include "cli/report.h"
#include "cli/save.h"
#include "cli/settings.h"
#include "detect/detect.h"
#include "model/dependencies.h"
#include "model/lock.h"
#include "ops/plan.h"
#include "ops/project.h"
#include "ops/trust.h"
#include "util/path.h"

#include <string.h>

/* A file of the project, as it is and as it is to be. */
struct rewrite {
    const char *path;
    struct buffer before, after;
};

struct rewrites {
    VEC(struct rewrite);
    struct plan locked, relocked; /* for this system; zeroed if there is no lock */
};

bool cli_components(const struct cli *cli, struct specs *specs, struct error *err)
{
    const struct strings *operands = &cli->arguments.operands;

    for (size_t i = cli_version(cli) != NULL; i < operands->count; i++)
        if (!specs_parse(cli->arena, operands->items[i], specs, err))
            return false;
    if (specs->count)
        return true;
    error_set(err, ERROR_USAGE, "%s needs the name of a component", cli->arguments.command->name);
    return error_hint(err, "cudafetch list --components\twhat there is");
}

/* A prefix that is there and may be changed; otherwise `add` goes where an install would. */
static bool open_prefix(struct session *session, const struct change *change, struct prefix *prefix,
                        struct error *err)
{
    struct session adding = *session;
    struct location location;

    *prefix = (struct prefix){session->arena};
    adding.settings.request.with = change->added;

    const bool opened = cli_open_prefix_to_change(session, &location, prefix, err);
    if (opened && !change->added.count && !session->settings.dry_run &&
        !file_is_writable(prefix->root)) {
        error_set(err, ERROR_USAGE, "%s is read-only", prefix->root);
        return error_offer(err, ACTION_INSTALL,
                           release_minor_text(session->arena, prefix->current.receipt.plan.release),
                           .unset = SETTING_PREFIX, .remark = "a toolkit of your own");
    }
    if (!change->added.count || (opened && file_is_writable(prefix->root)) ||
        (!opened && (prefix->current.folder || session->settings.project.passed_over)))
        return opened;
    if (!session->settings.request.selector.typed &&
        locate(&adding, (struct wish){FOR_INSTALL}).root) {
        *prefix = (struct prefix){session->arena};
        return true;
    }
    if (opened || location.is_ambiguous)
        return opened;

    const struct strings names = specs_texts(session->arena, &change->added);
    error_clear_hints(err);
    return error_offer(err, ACTION_INSTALL, session->settings.request.selector.typed,
                       .with = strings_join(session->arena, &names, ","));
}

static void add_rewrite(struct arena *arena, struct rewrites *rewrites, struct rewrite rewrite)
{
    if (rewrite.before.length != rewrite.after.length ||
        memcmp(rewrite.before.text, rewrite.after.text, rewrite.after.length) != 0)
        vec_push(arena, rewrites, rewrite);
}

/* Gives the session the settings of that text. */
static bool adopt(struct cli *cli, const struct config_file *file, struct error *err)
{
    struct settings *settings = &cli->session.settings;
    struct settings edited;

    if (!settings_load(cli->arena, &cli->arguments, file, &(struct strings){0}, err) ||
        !cli_settings(cli, NULL, &edited, err))
        return false;
    settings->project = edited.project;
    settings->request.selector = (struct selector){0};
    settings->request.with = edited.request.with;
    settings->request.only = edited.request.only;
    settings->request.expose = edited.request.expose;
    settings->request.forward_compat = edited.request.forward_compat;
    return true;
}

/* With no lock, the toolkit has the versions to keep, if it is up to date. */
static void keep_versions(struct session *session, const struct change *change)
{
    struct settings *settings = &session->settings;
    struct demand demand;
    struct prefix prefix;

    settings->keeps_versions =
        demand_read(session, &demand, IGNORE_ERROR) && !demand.lock_file && !demand.overrides &&
        prefix_open(session->arena, project_root(session), &prefix, IGNORE_ERROR) &&
        prefix.current.folder && trust_is_own(session, &prefix) &&
        !demand_difference(&demand, &prefix);
    if (settings->keeps_versions)
        settings->request.without = change->dropped;
}

static bool edit_file(struct cli *cli, const struct change *change, struct rewrites *rewrites,
                      struct error *err)
{
    const struct project *project = &cli->session.settings.project;
    struct config_file file;

    /* It is read again, since a rival may have edited it while this waited. */
    if (!layer_read(cli->arena, LAYER_PROJECT, &file, &(struct strings){0}, err) ||
        !adopt(cli, &file, err))
        return false;
    if (project->lock_file) {
        error_set(err, ERROR_USAGE, "%s takes its toolkit from the lock file %s", project->file,
                  project->lock_file);
        return error_offer(err, ACTION_LOCK, .set = SETTING_OUTPUT, .value = project->lock_file,
                           .remark = "writes that anew, after you have edited the project's file");
    }

    const struct buffer before = file.text;
    keep_versions(&cli->session, change);
    if (!change_file(cli->arena, change, &project->declared, &file, err))
        return false;
    add_rewrite(cli->arena, rewrites, (struct rewrite){file.path, before, file.text});
    return adopt(cli, &file, err);
}

static bool edit_lock(struct cli *cli, const struct change *change, const char *path,
                      struct rewrites *rewrites, struct error *err)
{
    struct rewrite rewrite = {path, .after = buffer_new(cli->arena)};
    struct plan locked, plan;

    if (!plan_read_lock(cli->arena, path, false, &locked, err))
        return error_offer(err, ACTION_LOCK, .remark = "writes it anew");
    if (!file_read_regular(cli->arena, path, METADATA_SIZE_LIMIT, &rewrite.before, err) ||
        !change_lock(&cli->session, change, &locked, &plan, err))
        return false;
    if (text_equal(path, project_lock_path(&cli->session, &cli->session.settings.project))) {
        rewrites->locked = locked;
        rewrites->relocked = plan;
    }

    AUTO(json) json_t *old = lock_to_json(&locked);
    AUTO(json) json_t *new = lock_to_json(&plan);
    buffer_add(&rewrite.after, json_format(cli->arena, new));
    if (!json_equal(old, new))
        add_rewrite(cli->arena, rewrites, rewrite);
    return true;
}

/* The other system's lock must not keep this one's user from working. */
static bool edit_locks(struct cli *cli, const struct change *change, struct rewrites *rewrites,
                       struct error *err)
{
    const struct project *project = &cli->session.settings.project;

    for (int windows = 0; windows < 2; windows++) {
        const char *path = project_lock_for(cli->arena, project, windows);

        if (file_info_nofollow(path).type == FILE_ABSENT ||
            edit_lock(cli, change, path, rewrites, err))
            continue;
        if (err->kind == ERROR_STOPPED ||
            text_equal(path, project_lock_path(&cli->session, project)))
            return false;
        session_say(&cli->session, TONE_WARNING, "%s is left out of date: %s", path, err->message);
    }
    return true;
}

/* A file that the user has edited meanwhile stays so. */
static void undo(struct cli *cli, const struct rewrites *rewrites)
{
    struct buffer now;
    struct error problem;

    vec_each (each, rewrites)
        if (file_read_regular(cli->arena, each->path, each->after.length, &now, IGNORE_ERROR) &&
            now.length == each->after.length &&
            memcmp(now.text, each->after.text, now.length) == 0 &&
            !file_write(file_resolve(cli->arena, each->path), each->before.text,
                        each->before.length, 0644, &problem))
            session_say(&cli->session, TONE_WARNING, "%s", problem.message);
}

static bool save(struct cli *cli, const struct rewrites *rewrites, struct error *err)
{
    vec_each (each, rewrites)
        if (!(text_ends(each->path, ".lock") ? cli_save_lock : cli_save)(cli, each->path,
                                                                         &each->after, err))
            return false;
    return true;
}

static void report(struct cli *cli, const struct rewrites *rewrites, const struct plan *before,
                   const struct receipt *receipt)
{
    const bool dry_run = cli->session.settings.dry_run;
    const char *release = release_text(cli->arena, receipt->plan.release);
    const char *components = report_components(cli->arena, &receipt->plan);
    const char *lines = report_changes(cli, before, &receipt->plan);
    struct strings paths = {0};

    vec_each (each, rewrites)
        strings_push(cli->arena, &paths, each->path);
    json_put(cli->document, "files", json_strings(&paths));
    if (cli->console.quiet && !dry_run)
        return;
    cli_print(cli, "%s", lines);
    vec_each (path, &paths)
        cli_print(cli, "%s %s\n", dry_run ? "Would update" : "Updated", *path);
    if (!*lines && !paths.count && text_equal(components, report_components(cli->arena, before)))
        cli_print(cli, "Nothing to change: %s has CUDA %s (%s)\n", receipt->root, release,
                  components);
    else
        cli_print(cli, "%s %s CUDA %s (%s)\n", receipt->root, dry_run ? "would have" : "now has",
                  release, components);
}

static void tell_what_stays(const struct session *session, const struct change *change,
                            const struct plan *plan)
{
    vec_each (spec, &change->dropped) {
        vec_each (package, &plan->packages) {
            if (!text_equal(package->product, product_id(spec->name)) ||
                package->other_major != spec->other_major)
                continue;

            const struct strings users = dependencies_users(session->arena, plan, package);
            session_say(session, TONE_STEP, "note: %s stays, for %s",
                        spec_text(session->arena, spec),
                        product_is(spec->name, PRODUCT_TOOLCHAIN)
                            ? "nvcc has no other host compiler"
                            : strings_join(session->arena, &users, ", "));
            break;
        }
    }
}

static bool install(struct cli *cli, const struct change *change, const struct rewrites *rewrites,
                    struct error *err)
{
    struct installed installed;

    if (!cli_install(cli, &installed, err))
        return false;
    report(cli, rewrites, installed.before.release.major ? &installed.before : &rewrites->locked,
           &installed.receipt);
    tell_what_stays(&cli->session, change, &installed.receipt.plan);
    if (installed.changed && !cli->console.quiet)
        report_verification(cli, &installed.verification);
    if (installed.changed && !cli->console.quiet && !installed.before.release.major)
        report_use(cli, &installed.receipt);
    return true;
}

static bool change_project(struct cli *cli, const struct change *change, const char *root,
                           struct error *err)
{
    struct session *session = &cli->session;
    AUTO(lock) struct lock lock = {0};
    struct rewrites rewrites = {0};

    if (session->settings.request.selector.parts.count >
        session->settings.project.declared.selector.parts.count) {
        error_set(err, ERROR_USAGE, "in a project, %s decides the version",
                  session->settings.project.file);
        return error_offer(err, ACTION_LOCK, cli_version(cli), .remark = "pins that release");
    }
    session->settings.request.upgrades = change->upgrades;
    if ((!session->settings.dry_run && !project_lock_files(session, &lock, err)) ||
        !edit_file(cli, change, &rewrites, err) || !edit_locks(cli, change, &rewrites, err))
        return false;
    if (session->settings.dry_run && !rewrites.locked.release.major)
        return install(cli, change, &rewrites, err);
    if (session->settings.dry_run) {
        if (!plan_check_drop(session, &(struct receipt){rewrites.relocked}, &change->dropped, err))
            return false;
        json_put_text(cli->document, "prefix", root);
        report_plan_json(cli, &rewrites.relocked);
        report(cli, &rewrites, &rewrites.locked,
               &(struct receipt){rewrites.relocked, .root = root});
        return true;
    }
    if (save(cli, &rewrites, err) && install(cli, change, &rewrites, err))
        return true;
    undo(cli, &rewrites);
    return false;
}

bool cli_change(struct cli *cli, const struct change *change, struct error *err)
{
    struct session *session = &cli->session;
    struct prefix prefix;

    if (!cli_open_session(cli, cli_version(cli), HOST_ALL | SESSION_SOURCES | SESSION_CONSENT,
                          session, err))
        return false;
    session->settings.lists_changes = true;

    const struct location location = locate(session, (struct wish){FOR_INSTALL});
    if (location.origin == ORIGIN_PROJECT)
        return change_project(cli, change, location.root, err);
    return open_prefix(session, change, &prefix, err) &&
           change_prefix(session, change, &prefix, err) &&
           install(cli, change, &(struct rewrites){0}, err);
}
