#include "ops/decide.h"

#include "detect/compiler.h"
#include "ops/locate.h"
#include "ops/planner.h"
#include "prefix/nvcc.h"
#include "solver/compiler.h"

static bool check_place(const struct prefix *prefix, struct error *err)
{
    return nvcc_check_root(prefix->root, err) && prefix_check_owner(prefix, err);
}

/* The request with the --ccbin that the prefix remembers, while that compiler is there. */
static struct request request_for(const struct session *session, const struct receipt *receipt)
{
    struct request request = session->settings.request;
    struct compiler *remembered = arena_new(session->arena, struct compiler);
    struct error ignored;

    if (!request.ccbin && receipt->ccbin &&
        compiler_inspect(session->arena, receipt->ccbin, remembered, &ignored))
        request.ccbin = remembered;
    return request;
}

static bool choose_compiler(const struct session *session, struct receipt *receipt,
                            struct compiler_limits limits, struct error *err)
{
    struct request request = request_for(session, receipt);

    if (receipt->ccbin && !request.ccbin)
        strings_printf(session->arena, &receipt->plan.warnings,
                       "%s, which --ccbin chose for this prefix, is gone or does not run",
                       receipt->ccbin);
    receipt->ccbin = request.ccbin ? request.ccbin->cxx : NULL;
    return !plan_has_product(&receipt->plan, "cuda_nvcc") ||
           compiler_choose(session->arena, &session->local, &request, limits, &receipt->plan, err);
}

static bool check_can_verify(const struct session *session, const struct plan *plan,
                             struct error *err)
{
    const char *here = platform_machine(session->local.platform);

    if (session->settings.request.no_verify || text_equal(platform_machine(plan->platform), here))
        return true;
    error_set(err, ERROR_REFUSED, "a toolkit for %s cannot be verified on this %s machine",
              platform_name(plan->platform), here);
    return error_hint(err, "--no-verify\tand then `cudafetch verify` on that machine");
}

static bool add_exposed(const struct session *session, struct receipt *receipt, struct error *err)
{
    struct arena *arena = session->arena;

    vec_each (name, &session->settings.expose) {
        const char *part = component_part(*name);

        if (part && !packages_have_product(&receipt->plan.packages, part)) {
            error_set(err, ERROR_USAGE, "cannot expose '%s': the prefix would not hold it", *name);
            return error_hint(err, "--with %s --expose %s", *name, *name);
        }
        strings_add(arena, &receipt->expose, *name);
    }
    return true;
}

bool decide_receipt(struct session *session, struct prefix *prefix, struct receipt *receipt,
                    struct error *err)
{
    const struct request *request = &session->settings.request;
    const char *fixed = prefix->root ? NULL : locate_fixed(session, request);
    const struct receipt *installed = &prefix->current.receipt;
    struct plan plan;

    if (fixed && (!prefix_open(session->arena, fixed, prefix, err) || !check_place(prefix, err)))
        return false;
    if (!planner_plan(session, request, prefix, &plan, err) || !check_place(prefix, err) ||
        !check_can_verify(session, &plan, err))
        return false;

    *receipt = (struct receipt){plan, prefix->root, .glibc = session->local.glibc,
                                .newer_minor = request->allow_newer_minor};
    vec_each (host, &session->hosts) /* nvcc will meet the headers of each */
        if (version_compare(host->glibc, receipt->glibc) > 0)
            receipt->glibc = host->glibc;
    if (prefix->current.folder && !request->only.count)
        strings_extend(session->arena, &receipt->expose, &installed->expose);
    if (prefix->current.folder &&
        release_compare_minor(installed->plan.release, plan.release) == 0) {
        receipt->ccbin = installed->ccbin;
        receipt->newer_minor |= installed->newer_minor;
    }
    return add_exposed(session, receipt, err) &&
           choose_compiler(session, receipt, table_compiler_limits(plan.release), err);
}

bool decide_compiler_again(const struct session *session, struct receipt *receipt,
                           const char *header, struct error *err)
{
    struct compiler_limits known = table_compiler_limits(receipt->plan.release);
    struct compiler_limits found = compiler_limits_parse(header ? header : "");

    found = (struct compiler_limits){found.gcc ? found.gcc : known.gcc,
                                     found.clang ? found.clang : known.clang};
    if ((found.gcc == known.gcc && found.clang == known.clang) ||
        choose_compiler(session, receipt, found, err))
        return true;
    err->kind = ERROR_VERIFY; /* a refusal promises that nothing was fetched */
    return false;
}
