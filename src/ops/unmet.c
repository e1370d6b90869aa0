#include "ops/unmet.h"

#include "solver/constraints.h"

/* NVIDIA's archives hold them, conda channels have them apart, and wheels leave them out. */
static bool brings_static_libraries(const struct plan *plan, const char *part)
{
    vec_each (package, &plan->packages)
        if (!package->other_major && text_equal(package->product, part) &&
            (package->kind == PACKAGE_REDIST || package_is_static_package(package)))
            return true;
    return false;
}

static void check_static(struct arena *arena, struct plan *plan)
{
    struct strings lacking = {0};
    bool applies = false;

    vec_each (package, &plan->packages) {
        if (package->other_major)
            continue;
        applies = true;
        if (part_has_static_libraries(package->product) &&
            !brings_static_libraries(plan, package->product))
            strings_add(arena, &lacking, component_canonical(arena, package->product));
    }
    if (!applies)
        strings_push(arena, &plan->warnings,
                     "--static has no effect: NAME@MAJOR brings only shared libraries");
    if (lacking.count)
        strings_printf(arena, &plan->warnings,
                       "--static: the source has no static libraries of %s; NVIDIA's "
                       "redistributables have them",
                       strings_join(arena, &lacking, ", "));
}

static void check_libraries(struct arena *arena, const struct strings *expose, struct plan *plan)
{
    vec_each (spec, &plan->components)
        if (spec->other_major && component_has_no_library(spec->name))
            strings_printf(arena, &plan->warnings,
                           "%s does not install %s: NAME@MAJOR brings only shared libraries",
                           spec_text(arena, spec), spec->name);
    vec_each (name, expose)
        if (component_has_no_library(*name))
            strings_printf(arena, &plan->warnings,
                           "--expose %s has no effect: it has no library to expose", *name);
}

static void check_hosts(const struct session *session, struct plan *plan)
{
    struct arena *arena = session->arena;
    const struct settings *settings = &session->settings;

    vec_each (host, &session->hosts) {
        if (host->name && settings->driver)
            strings_printf(arena, &plan->warnings, "--driver replaces the driver that %s describes",
                           host->name);
        if (host->name && settings->gpus)
            strings_printf(arena, &plan->warnings, "--gpu replaces the GPUs that %s describes",
                           host->name);
        if (settings->gpus && host->driver.zluda)
            strings_push(arena, &plan->warnings,
                         host_says(arena, host, "--gpu has no effect: ZLUDA runs only PTX"));
    }
}

void unmet_warn(const struct session *session, const struct request *request, struct plan *plan)
{
    struct arena *arena = session->arena;

    if (plan->keep_static && (request->keep_static || session->settings.lock_file))
        check_static(arena, plan);
    if (request->ccbin && !plan_has_product(plan, "cuda_nvcc"))
        strings_push(arena, &plan->warnings, "--ccbin has no effect: the components have no nvcc");
    check_libraries(arena, &session->settings.expose, plan);
    check_hosts(session, plan);
}
