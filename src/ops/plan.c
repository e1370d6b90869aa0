#include "ops/plan.h"

#include "detect/host_json.h"
#include "model/lock.h"
#include "net/url.h"
#include "ops/locate.h"
#include "solver/constraints.h"
#include "solver/toolchain.h"

#include <string.h>

struct solving {
    struct session *session;
    struct arena attempt;
    struct answers answers;
    struct solver solver;
};

/* The last attempt's result lives on in the session's arena. */
static void solving_cleanup(struct solving *solving)
{
    arena_adopt(solving->session->arena, &solving->attempt);
}

static void solving_open(struct solving *solving, struct session *session,
                         const struct request *request)
{
    *solving = (struct solving){.session = session};
    solving->solver = (struct solver){.arena = &solving->attempt,
                                      .hosts = &session->hosts,
                                      .request = request,
                                      .has_toolchain_source = session->toolchain_source != NULL,
                                      .offline = session->settings.offline,
                                      .answers = &solving->answers};
    vec_each (source, &session->sources)
        strings_push(session->arena, &solving->solver.sources,
                     url_display(session->arena, source->url));
}

static const struct plan *installed_in(const struct prefix *prefix)
{
    return prefix && prefix->current.folder ? &prefix->current.receipt.plan : NULL;
}

static bool open_default_prefix(struct arena *arena, struct release release, struct prefix *prefix,
                                struct error *err)
{
    const char *root;

    return locate_for_release(arena, release, &root, err) && prefix_open(arena, root, prefix, err);
}

static struct answer answer_installed(struct arena *arena, struct release release)
{
    struct prefix *prefix = arena_new(arena, struct prefix);
    struct error *err = arena_new(arena, struct error);

    return open_default_prefix(arena, release, prefix, err)
               ? (struct answer){.installed = installed_in(prefix)}
               : (struct answer){.error = err};
}

/* A prefix is read each time, since a rival may change it. */
static const struct answer *answer_query(struct session *session, const struct query *query,
                                         const char *key)
{
    if (map_get(session->answers, key))
        return map_get(session->answers, key);

    struct answer *answer = arena_new(session->arena, struct answer);
    if (query->kind == QUERY_INSTALLED) {
        *answer = answer_installed(session->arena, query->release);
    } else {
        *answer = source_answer(query->source < session->sources.count
                                    ? &session->sources.items[query->source]
                                    : session->toolchain_source,
                                query);
        map_put(session->arena, session->answers, key, answer);
    }
    return answer;
}

/* Answers the query that the last attempt lacked, if any. Returns whether to attempt it again. */
static bool solving_again(struct solving *solving)
{
    struct arena *arena = solving->session->arena;
    const struct query *query = &solving->answers.query;

    if (!solving->answers.lacking)
        return false;

    const char *key = query_key(arena, query);
    map_put(arena, &solving->answers.by_key, key, answer_query(solving->session, query, key));
    solving->answers.lacking = false;
    arena_cleanup(&solving->attempt);
    return true;
}

bool plan_read_lock(struct arena *arena, const char *path, bool is_typed, struct plan *plan,
                    struct error *err)
{
    struct buffer text;

    if ((is_typed ? file_read : file_read_regular)(arena, path, METADATA_SIZE_LIMIT, &text, err) &&
        lock_parse(arena, text.text, text.length, plan, err))
        return true;
    err->kind = ERROR_USAGE;
    return error_wrap(err, "cannot use the lock file %s", path);
}

static bool plan_from_lock(struct solving *solving, struct plan *plan, struct error *err)
{
    struct session *session = solving->session;
    const char *path = session->settings.lock_file;

    if (!plan_read_lock(session->arena, path, true, plan, err))
        return error_offer(err, ACTION_LOCK, session->settings.request.selector.typed,
                           .set = SETTING_OUTPUT, .value = path, .remark = "writes it");
    if (!solve_lock(&solving->solver, path, plan, err))
        return false;
    if (session->settings.sources.count)
        vec_each (package, &plan->packages)
            package->archive.found_at =
                source_find(session->sources.items, plan->platform, package);
    return true;
}

static void warn_of_overrides(const struct session *session, struct plan *plan)
{
    struct arena *arena = session->arena;
    const struct settings *settings = &session->settings;

    if (text_equal(settings->platform, "linux-aarch64") &&
        text_equal(settings->platform, platform_redist_name(plan->platform, plan->release)))
        strings_push(arena, &plan->warnings,
                     "linux-aarch64 is NVIDIA's name for Jetson; an ARM server is linux-sbsa");
    vec_each (host, &session->hosts) {
        if (settings->host_files.count && settings->driver)
            strings_printf(arena, &plan->warnings, "%s replaces the driver that %s describes",
                           session_option(session, SETTING_DRIVER, ""), host->name);
        if (settings->host_files.count && settings->gpus)
            strings_printf(arena, &plan->warnings, "%s replaces the GPUs that %s describes",
                           session_option(session, SETTING_GPUS, ""), host->name);
        if (settings->gpus && host->driver.zluda)
            strings_push(arena, &plan->warnings,
                         host_says(arena, host, "naming GPUs has no effect: ZLUDA runs only PTX"));
    }
}

/* The receipt of the prefix, if the request leaves its minor release as it is; else null. */
static const struct receipt *receipt_that_holds(struct arena *arena, const struct request *request,
                                                const struct prefix *prefix)
{
    const struct version *asked = &request->selector.parts;
    struct prefix *usual = arena_new(arena, struct prefix);

    if (prefix && !prefix->root && asked->count >= 2 &&
        open_default_prefix(arena, (struct release){asked->parts[0], asked->parts[1]}, usual,
                            IGNORE_ERROR))
        prefix = usual;

    const struct plan *installed = installed_in(prefix);
    return plan_keeps_release(installed, request) ||
                   (installed && asked->count >= 2 &&
                    selector_matches(&request->selector, installed->release))
               ? &prefix->current.receipt
               : NULL;
}

/* Plans for the hosts that the prefix remembers, unless others are given. Returns whether so. */
static bool recall_hosts(struct session *session, const struct receipt *receipt)
{
    const struct settings *settings = &session->settings;
    struct hosts hosts = {0};
    struct host host;

    if (settings->lock_file || settings->host_files.count || settings->driver || settings->gpus ||
        settings->platform)
        return false;
    vec_each (text, &receipt->hosts) {
        if (!host_parse(session->arena, *text, strlen(*text), &host, IGNORE_ERROR))
            return false;
        host.name = "a host of this prefix";
        vec_push(session->arena, &hosts, host);
    }
    if (hosts.count)
        session->hosts = hosts;
    return hosts.count > 0;
}

bool plan_request(struct session *session, const struct request *request, struct prefix *prefix,
                  struct plan *plan, struct error *err)
{
    const struct plan *installed = installed_in(prefix);
    const struct receipt *receipt =
        session->settings.lock_file ? NULL : receipt_that_holds(session->arena, request, prefix);
    struct request wanted = *request;
    AUTO(solving) struct solving solving;
    bool solved;

    solving_open(&solving, session, &wanted);
    solving.solver.installed = installed;
    solving.solver.default_prefix = prefix && !prefix->root;
    if (receipt) {
        wanted.allow_newer_minor |= receipt->newer_minor;
        recall_hosts(session, receipt);
    }
    if (!session->settings.lock_file)
        wanted.forward_compat |= plan_keeps_compat(receipt ? &receipt->plan : installed, request);
    do
        solved = session->settings.lock_file ? plan_from_lock(&solving, plan, err)
                                             : solve_request(&solving.solver, plan, err);
    while (solving_again(&solving));
    if (!solved)
        return false;
    warn_of_overrides(session, plan);
    return !solving.solver.default_prefix ||
           open_default_prefix(session->arena, plan->release, prefix, err);
}

static bool offer_other_hosts(struct error *err)
{
    return error_offer(err, .set = SETTING_HOST, .remark = "if the prefix's hosts have changed");
}

bool plan_install(struct session *session, const struct request *request, struct prefix *prefix,
                  struct plan *plan, struct error *err)
{
    const bool is_recalled =
        installed_in(prefix) && recall_hosts(session, &prefix->current.receipt);

    return plan_request(session, request, prefix, plan, err) ||
           (is_recalled && err->kind == ERROR_REFUSED && offer_other_hosts(err));
}

bool plan_check_drop(struct session *session, const struct receipt *installed,
                     const struct specs *dropped, struct error *err)
{
    if (!specs_find(dropped, COMPAT_NAME))
        return true;

    const bool is_recalled = recall_hosts(session, installed);
    const struct request request = {
        .allow_newer_minor = installed->newer_minor || session->settings.request.allow_newer_minor};
    const struct verdict verdict =
        constraints_check(session->arena, &session->hosts, &request, installed->plan.release);
    if (verdict.broken != RULE_DRIVER)
        return true;
    error_set(err, ERROR_REFUSED, "CUDA %s needs " COMPAT_NAME " here\n%s",
              release_minor_text(session->arena, installed->plan.release), verdict.why);
    error_hint(err, "upgrading the driver first");
    return is_recalled && offer_other_hosts(err);
}

bool plan_copy(struct session *session, const struct request *request, struct prefix *prefix,
               struct plan *plan, struct error *err)
{
    const struct plan *installed = installed_in(prefix);

    if (!installed || plan_has_toolkit(installed) || request->selector.typed ||
        request->with.count || request->only.count)
        return plan_request(session, request, prefix, plan, err);
    if (installed->packages.count == 0) {
        error_set(err, ERROR_USAGE, "%s has no archives: it only exposes other files",
                  prefix->root);
        return error_hint(err, "name a CUDA version");
    }

    struct request same = *request;
    same.selector = selector_exact(installed->release);
    same.only = installed->components;
    if (installed->platform != session->hosts.items[0].platform)
        return plan_request(session, &same, NULL, plan, err);
    *plan = *installed;
    return true;
}

bool plan_toolchain(struct session *session, const struct prefix *prefix, struct plan *plan,
                    struct error *err)
{
    struct plan extended = *plan;
    AUTO(solving) struct solving solving;
    bool solved;

    specs_add(session->arena, &extended.components, (struct spec){GCC_ID});
    solving_open(&solving, session, &session->settings.request);
    do
        solved = toolchain_choose(&solving.solver, installed_in(prefix), &extended, err);
    while (solving_again(&solving));
    if (solved)
        *plan = extended;
    return solved;
}

struct plan plan_without_base(struct arena *arena, const struct plan *plan, const char *base)
{
    struct plan rest = *plan;
    struct prefix prefix;

    if (!base || !prefix_open(arena, base, &prefix, IGNORE_ERROR))
        return rest;
    rest.packages = (struct packages){0};
    vec_each (package, &plan->packages)
        if (!plan_holds(&prefix.current.receipt.plan, package))
            vec_push(arena, &rest.packages, *package);
    return rest;
}

bool plan_over_base(struct session *session, const char *base, struct plan *plan, struct error *err)
{
    struct prefix prefix;

    if (!prefix_open(session->arena, base, &prefix, err))
        return false;
    if (!prefix.current.folder) {
        error_set(err, ERROR_USAGE, "there is no toolkit in %s to add to", base);
        return error_offer(err, ACTION_INSTALL, "latest", .remark = "a whole toolkit of your own");
    }

    const struct plan *beneath = &prefix.current.receipt.plan;
    const struct request request = {selector_exact(beneath->release),
                                    .only = session->settings.request.with,
                                    .allow_newer_minor = true /* it was accepted once */};
    *plan = (struct plan){beneath->release, beneath->platform};
    if (request.only.count && !plan_request(session, &request, NULL, plan, err))
        return false;
    *plan = plan_without_base(session->arena, plan, base);
    strings_printf(session->arena, &plan->reasons, "it adds to the read-only %s", base);
    return true;
}

struct plan plan_addition(struct session *session, const struct prefix *prefix,
                          const struct plan *addition)
{
    const struct plan *installed = installed_in(prefix);

    if (installed)
        recall_hosts(session, &prefix->current.receipt);
    return plan_extended(session->arena, installed ? installed : &(struct plan){0}, addition);
}

bool plan_releases(struct session *session, struct releases *releases, struct error *err)
{
    struct answer found = {0};
    AUTO(solving) struct solving solving;
    bool solved;

    solving_open(&solving, session, &session->settings.request);
    do
        solved = solve_releases(&solving.solver, &found, err);
    while (solving_again(&solving));
    vec_each (warning, &found.warnings)
        session_say(session, TONE_WARNING, "%s", *warning);
    *releases = found.releases;
    return solved;
}

bool plan_components(struct session *session, struct component_list *list, struct error *err)
{
    AUTO(solving) struct solving solving;
    bool solved;

    solving_open(&solving, session, &session->settings.request);
    do
        solved = solve_components(&solving.solver, list, err);
    while (solving_again(&solving));
    return solved;
}
