#include "ops/prepare.h"

#include "detect/detect.h"
#include "detect/host_json.h"
#include "detect/overrides.h"
#include "model/dependencies.h"
#include "ops/borrow.h"
#include "ops/plan.h"
#include "ops/project.h"
#include "ops/wheels.h"
#include "prefix/nvcc.h"
#include "prefix/toolchain.h"
#include "solver/compiler.h"

bool prepare_check_place(const struct prefix *prefix, const struct host *local, struct error *err)
{
    return nvcc_check_root(prefix->root, local->platform, err) && prefix_check_owner(prefix, err);
}

/* The request with the --ccbin that the prefix remembers, while that compiler is there. */
static struct request request_for(const struct session *session, const struct receipt *receipt)
{
    struct request request = session->settings.request;
    struct compiler *remembered = arena_new(session->arena, struct compiler);

    if (!request.ccbin && receipt->ccbin &&
        compiler_inspect(session->arena, receipt->ccbin, remembered, IGNORE_ERROR))
        request.ccbin = remembered;
    return request;
}

static bool choose_compiler(const struct session *session, struct receipt *receipt,
                            struct compiler_limits limits, bool adding, struct error *err)
{
    struct request request = request_for(session, receipt);
    const struct compiler *own = toolchain_compiler(session->arena, &receipt->plan, receipt->root);
    struct host host = session->local;

    if (platform_is_windows(host.platform) != platform_is_windows(receipt->plan.platform))
        return true; /* a dry run for the other system */
    if (session_ccbin_is_unknown(session)) {
        strings_printf(session->arena, &receipt->plan.warnings, CCBIN_NOT_JUDGED,
                       session->settings.ccbin);
        return true;
    }
    if (own)
        host.compilers = (struct compilers){(struct compiler *)own, 1};
    request.no_verify |= adding; /* libraries can be added with no compiler at hand */
    if (receipt->ccbin && !request.ccbin)
        strings_printf(session->arena, &receipt->plan.warnings,
                       "%s, the compiler chosen for this prefix, is gone or does not run",
                       receipt->ccbin);
    receipt->ccbin = request.ccbin ? request.ccbin->cxx : NULL;
    if (!plan_has_product(&receipt->plan, NVCC_ID))
        return true;
    if (!compiler_choose(session->arena, &host, &request, limits, &receipt->plan, err))
        return false;
    overrides_warn(session->arena, limits, &receipt->plan);
    return true;
}

/* Where no source has one either, the refusal is the one for a machine with no compiler. */
static bool add_missing_compiler(struct session *session, const struct prefix *prefix,
                                 struct receipt *receipt, struct error *err)
{
    struct arena *arena = session->arena;
    struct plan *plan = &receipt->plan;
    struct compiler_limits limits = table_compiler_limits(plan->release);
    struct error absence;

    if (session->settings.request.no_verify || platform_is_windows(plan->platform) ||
        !plan_has_product(plan, NVCC_ID) || plan_has_product(plan, GCC_ID) ||
        session_ccbin_is_unknown(session) || compiler_is_at_hand(&session->local, limits) ||
        request_for(session, receipt).ccbin)
        return true;
    if (plan_toolchain(session, prefix, plan, &absence)) {
        strings_printf(arena, &plan->reasons,
                       "this machine has no host compiler that it supports, so it gets gcc %s",
                       packages_find(&plan->packages, GCC_ID)->version);
        if (session->settings.lock_file)
            strings_printf(
                arena, &plan->warnings, "%s does not pin that gcc; write it with %s to do so",
                session->settings.lock_file, session_option(session, SETTING_WITH, GCC_ID));
        return true;
    }
    BEST_EFFORT(choose_compiler(session, receipt, limits, false, err));
    if (absence.kind != ERROR_ABSENT)
        err->kind = absence.kind;
    error_copy_hints(err, &absence);
    return error_detail(err, "%s", absence.message);
}

static bool check_platform(const struct session *session, const struct plan *plan,
                           struct error *err)
{
    enum platform local = session->local.platform;

    if (platform_is_windows(local) != platform_is_windows(plan->platform) &&
        !session->settings.dry_run) {
        error_set(err, ERROR_REFUSED, "a toolkit for %s can be installed only on %s",
                  platform_name(plan->platform), platform_is_windows(local) ? "Linux" : "Windows");
        return error_offer(err, ACTION_LOCK, release_text(session->arena, plan->release),
                           .unset = SETTING_PREFIX | SETTING_NO_VERIFY,
                           .remark = "pins it for that machine; `mirror` copies its archives");
    }
    if (session->settings.request.no_verify || platform_is_windows(plan->platform) ||
        platform_runs(local, plan->platform))
        return true;
    error_set(err, ERROR_REFUSED, "a toolkit for %s cannot be verified on this %s machine",
              platform_name(plan->platform), platform_machine(local));
    return error_offer(err, .set = SETTING_NO_VERIFY,
                       .remark = "and then verify it on that machine");
}

static bool add_exposed(const struct session *session, struct receipt *receipt, struct error *err)
{
    struct arena *arena = session->arena;

    vec_each (name, &session->settings.request.expose) {
        const char *part = product_id(*name);

        if (part && !packages_have_product(&receipt->plan.packages, part)) {
            error_set(err, ERROR_USAGE, "cannot expose '%s': the prefix would not hold it", *name);
            return error_offer(err, .with = *name);
        }
        strings_add(arena, &receipt->expose, *name);
    }
    return true;
}

/* Of a host that --host described, the prefix remembers what its plans depend on. */
static void add_host(struct arena *arena, const struct host *host, struct receipt *receipt)
{
    struct host remembered = {
        .platform = host->platform,
        .glibc = host->glibc,
        .driver = {.state = host->driver.cuda.major ? DRIVER_ASSUMED : DRIVER_ABSENT,
                   .cuda = host->driver.cuda,
                   .zluda = host->driver.zluda},
        .gpus = host->driver.cuda.major ? host->gpus : (struct gpus){0},
    };

    if (plan_has_product(&receipt->plan, COMPAT_ID)) {
        remembered.wsl = host->wsl;
        remembered.driver.module = host->driver.module.branch || host->driver.compat
                                       ? host->driver.module
                                       : host->driver.version;
    }

    AUTO(json) json_t *record = host_to_json(&remembered);
    if (version_compare(host->glibc, receipt->glibc) > 0) /* nvcc will meet the headers of each */
        receipt->glibc = host->glibc;
    if (host->name)
        strings_add(arena, &receipt->hosts, json_format(arena, record));
}

static bool plan_for(struct session *session, struct prefix *prefix, const char *base,
                     const struct plan *addition, struct plan *plan, struct error *err)
{
    const struct request *request = &session->settings.request;
    struct plan more = {0};

    if (request->without.count) {
        more = plan_addition(session, prefix,
                             &(struct plan){.platform = prefix->current.receipt.plan.platform});
        *plan = dependencies_drop(session->arena, &more, &request->without);
        return plan_check_drop(session, &prefix->current.receipt, &request->without, err);
    }
    if (!addition && !base)
        return plan_install(session, request, session->settings.afresh ? NULL : prefix, plan, err);
    if (!addition && !plan_over_base(session, base, &more, err))
        return false;
    *plan = plan_addition(session, prefix, addition ? addition : &more);
    strings_extend(session->arena, &plan->reasons, &more.reasons);
    return true;
}

/* A prefix leaves its base once it is to get a toolkit of its own. */
static const char *base_for(const struct session *session, const struct location *location,
                            const struct prefix *prefix, bool adding)
{
    const struct request *request = &session->settings.request;
    const struct receipt *installed = &prefix->current.receipt;
    bool has_toolkit = plan_has_toolkit(&installed->plan);

    if (!adding && !request->without.count &&
        (request->selector.typed || request->only.count || (!request->with.count && !has_toolkit)))
        return NULL;
    return location->base && !has_toolkit ? location->base : installed->base;
}

static void keep_options(const struct session *session, const struct receipt *installed,
                         struct receipt *receipt)
{
    const struct request *request = &session->settings.request;

    vec_each (name, &installed->expose)
        if (!request->only.count &&
            (!request->without.count || !product_id(*name) ||
             packages_have_product(&receipt->plan.packages, product_id(*name))))
            strings_push(session->arena, &receipt->expose, *name);
    if (release_compare_minor(installed->plan.release, receipt->plan.release) != 0)
        return;
    if (version_compare(installed->glibc, receipt->glibc) > 0)
        receipt->glibc = installed->glibc;
    if (!specs_find(&request->with, GCC_ID) && !specs_find(&request->only, GCC_ID))
        receipt->ccbin = installed->ccbin;
    receipt->newer_minor |= installed->newer_minor;
}

bool prepare_receipt(struct session *session, const struct location *location,
                     struct prefix *prefix, const struct plan *addition, struct receipt *receipt,
                     struct error *err)
{
    const struct settings *settings = &session->settings;
    const bool is_projects = location->origin == ORIGIN_PROJECT;
    struct plan plan;

    if (!prefix->root && location->root &&
        (!prefix_open(session->arena, location->root, prefix, err) ||
         (is_projects && location->is_found && !project_check_claim(session, prefix, err)) ||
         !prepare_check_place(prefix, &session->local, err)))
        return false;

    struct prefix *start = is_projects ? project_predecessor(session, prefix) : prefix;
    const struct receipt *installed = &start->current.receipt;
    const char *base = base_for(session, location, start, addition != NULL);
    if (!plan_for(session, start, base, addition, &plan, err) ||
        !prepare_check_place(prefix, &session->local, err) ||
        (!addition && !check_platform(session, &plan, err)) ||
        !wheels_choose(session, &installed->plan, WHEELS_TO_INSTALL, &plan, err))
        return false;

    *receipt =
        (struct receipt){.plan = plan,
                         .root = prefix->root,
                         .project = is_projects ? settings->project.root : installed->project,
                         .base = plan_has_product(&plan, NVCC_ID) ? NULL : base,
                         .glibc = session->local.glibc,
                         .newer_minor = settings->request.allow_newer_minor};
    vec_each (host, &session->hosts)
        add_host(session->arena, host, receipt);
    if (start->current.folder && !settings->afresh)
        keep_options(session, installed, receipt);
    borrow_choose(session, settings->afresh ? &(struct receipt){0} : installed, addition != NULL,
                  receipt);
    /* A stranger's receipt may name any program. */
    if (location->is_found && !session->has_consent)
        receipt->ccbin = NULL;
    return add_exposed(session, receipt, err) &&
           (addition || add_missing_compiler(session, start, receipt, err)) &&
           choose_compiler(session, receipt, table_compiler_limits(plan.release), addition != NULL,
                           err);
}

bool prepare_compiler_again(const struct session *session, struct receipt *receipt,
                            const char *header, bool adding, struct error *err)
{
    struct compiler_limits known = table_compiler_limits(receipt->plan.release);
    struct compiler_limits found = compiler_limits_parse(header ? header : "");

    found = (struct compiler_limits){found.gcc ? found.gcc : known.gcc,
                                     found.clang ? found.clang : known.clang};

    if (platform_is_windows(receipt->plan.platform) ||
        (found.gcc == known.gcc && found.clang == known.clang) ||
        choose_compiler(session, receipt, found, adding, err))
        return true;
    err->kind = ERROR_VERIFY; /* a refusal promises that nothing was fetched */
    return false;
}
