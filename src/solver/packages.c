#include "solver/packages.h"

#include "catalog/soname.h"
#include "model/dependencies.h"
#include "model/stubs.h"
#include "solver/build_only.h"
#include "solver/builds.h"
#include "solver/constraints.h"
#include "util/text.h"

struct selection {
    struct repo_pool *pool;
    const struct plan *installed;
    struct plan *plan;
    struct strings kept; /* the products of the last toolkit that are the installed ones */
};

/* NVIDIA's archives have it all, conda's a little less, wheels few static libraries, a bundle no
 * headers. */
static unsigned completeness(const struct package *package)
{
    return package->bundled                 ? 0
           : package->kind == PACKAGE_WHEEL ? 1
           : package->kind == PACKAGE_CONDA ? 2
                                            : 3;
}

/* Such a wheel lacks only static libraries. It may be of a patch release, which stays too. */
static bool stands_in_for(const struct plan *plan, const struct package *installed,
                          const struct package *offered)
{
    return installed->kind == PACKAGE_WHEEL && offered->replaceable && !plan->keep_static &&
           (text_equal(installed->version, offered->version) ||
            product_is(installed->product, PRODUCT_PATCHED));
}

static bool stays(const struct selection *selection, const struct package *installed,
                  const struct packages *offered)
{
    const struct plan *before = selection->installed;
    const struct request *request = selection->pool->solver->request;
    bool same_files = before->keep_static == selection->plan->keep_static;

    if (same_files &&
        (request->build_only || request->upgrades || plan_keeps_release(before, request)))
        return true;
    vec_each (package, offered)
        if (text_equal(package->product, installed->product) &&
            stands_in_for(selection->plan, installed, package))
            return true;
    vec_each (package, offered)
        if (text_equal(package->product, installed->product))
            return completeness(installed) > completeness(package) ||
                   (completeness(installed) == completeness(package) && same_files &&
                    product_is(package->product, PRODUCT_PATCHED));
    return true;
}

/* Stubs stay only while they are wanted. */
static struct packages installed_of(const struct selection *selection, struct release release)
{
    struct arena *arena = selection->pool->solver->arena;
    struct packages found = {0};

    vec_each (package, &selection->installed->packages)
        if (release_compare(package->release, release) == 0)
            vec_push(arena, &found, *package);
    return stubs_select(arena, &found, &selection->pool->stubbed);
}

/* `doctor --fix` takes from an older minor what this one, or the source's copy of it, lacks. */
static bool fills_gap(const struct package *installed, unsigned other_major,
                      const struct toolkit_packages *toolkit)
{
    return other_major && installed->other_major == other_major &&
           !product_is(installed->product, PRODUCT_STANDALONE) &&
           release_compare(installed->release, toolkit->release) != 0 &&
           (!packages_have_product(&toolkit->packages, installed->product) ||
            soname_is_dropped(installed->product, installed->release, toolkit->release));
}

static bool load_toolkit(struct selection *selection, struct release release,
                         const struct specs *specs, struct toolkit_packages *toolkit,
                         struct error *err)
{
    const struct solver *solver = selection->pool->solver;
    struct query query = solver_query(solver, QUERY_TOOLKIT, release);
    struct packages packages = {0};

    query.products = dependencies_of(solver->arena, specs, release, query.platform);
    query.keep_static = selection->plan->keep_static && !specs->items[0].other_major;
    query.runtime_only = specs->items[0].other_major;
    selection->kept = (struct strings){0};
    selection->pool->stubbed = specs->items[0].other_major
                                   ? (struct strings){0}
                                   : build_only_products(solver->arena, solver->request,
                                                         selection->plan, selection->installed);
    if (!repo_pool_toolkit(selection->pool, query, toolkit, err))
        return false;
    if (!selection->installed)
        return true;

    const struct packages installed = installed_of(selection, release);
    vec_each (package, &installed) {
        if (!product_is(package->product, PRODUCT_STANDALONE) &&
            stays(selection, package, &toolkit->packages)) {
            vec_push(solver->arena, &packages, *package);
            strings_add(solver->arena, &selection->kept, package->product);
        }
    }
    vec_each (package, &selection->installed->packages) {
        if (fills_gap(package, specs->items[0].other_major, toolkit)) {
            vec_push(solver->arena, &packages, *package);
            strings_add(solver->arena, &selection->kept, package->product);
        }
    }
    vec_each (package, &toolkit->packages)
        if (!strings_has(&selection->kept, package->product))
            vec_push(solver->arena, &packages, *package);
    toolkit->packages = packages;
    return true;
}

/* The release nearest to the plan's that has the component. Major 0 if none. */
static struct release release_that_has(struct selection selection, struct spec spec,
                                       bool usable_only)
{
    const struct solver *solver = selection.pool->solver;
    const struct specs specs = {&spec, 1};
    struct release found = {0};

    vec_each (release, &selection.pool->releases) {
        struct packages unused = {0};
        struct toolkit_packages toolkit;

        if (solver->answers->lacking ||
            (found.major && release_compare(found, selection.plan->release) > 0 &&
             release_compare_minor(found, *release) != 0))
            break;
        if (!(usable_only &&
              constraints_check(solver->arena, solver->hosts, solver->request, *release).broken) &&
            load_toolkit(&selection, *release, &specs, &toolkit, IGNORE_ERROR) &&
            !dependencies_select(solver->arena, &spec, &toolkit, &unused))
            found = *release;
    }
    return found;
}

static bool explain_missing(const struct selection *selection,
                            const struct toolkit_packages *toolkit, const struct spec *spec,
                            const char *missing, struct error *err)
{
    struct arena *arena = selection->pool->solver->arena;
    bool known = product_find(missing) != NULL;
    struct strings names = {0};

    vec_each (package, &toolkit->packages)
        strings_add(arena, &names, package->product);

    const char *nearest = known ? NULL : component_nearest(arena, missing, &names);
    struct release other =
        nearest ? (struct release){0} : release_that_has(*selection, *spec, true);
    bool usable = other.major != 0;

    selection->pool->other_release_may_do = usable && !spec->other_major;
    if (!nearest && !usable)
        other = release_that_has(*selection, *spec, false);
    if (!known && !other.major) {
        error_set(err, ERROR_ABSENT, "there is no component '%s'", missing);
        if (nearest)
            return error_offer(
                err,
                .with = spec_text(arena, &(struct spec){nearest, spec->version, spec->other_major}),
                .instead_of = spec_text(arena, spec));
        names = component_names(arena);
        return error_hint(err, "one of %s", strings_join(arena, &names, ", "));
    }
    error_set(err, ERROR_ABSENT, "%s no %s for CUDA %s on %s", repo_pool_subject(selection->pool),
              missing, release_text(arena, toolkit->release), platform_name(toolkit->platform));
    if (usable)
        error_offer(err, .version = release_text(arena, other), .remark = "has it");
    else if (other.major)
        error_detail(err, "CUDA %s has it, but cannot work on this host",
                     release_text(arena, other));
    if (text_equal(spec->name, COMPAT_NAME))
        error_offer(err, ACTION_CHANGE_SETTING, .unset = SETTING_COMPAT);
    else if (toolkit->packages.count)
        error_offer_setting(err, SETTING_ONLY, "without it");
    return error_offer_setting(err, SETTING_SOURCE, "another source");
}

static bool patch(const struct selection *selection, const struct specs *specs,
                  struct toolkit_packages *toolkit, struct error *err)
{
    struct query wanted = {.products = dependencies_of(selection->pool->solver->arena, specs,
                                                       toolkit->release, toolkit->platform)};

    vec_each (product, &products) {
        struct spec spec = {.name = product->name, .other_major = specs->items[0].other_major};

        if (!(product->traits & PRODUCT_PATCHED) || !query_wants(&wanted, product->id))
            continue;
        vec_each (named, specs)
            if (text_equal(named->name, product->name))
                spec = *named;
        if (!builds_patch(selection->pool, &spec, strings_has(&selection->kept, product->id),
                          toolkit, selection->plan, err))
            return false;
        if (selection->installed && selection->pool->solver->request->upgrades)
            builds_keep_patch(selection->pool->solver->arena, &spec, selection->installed, toolkit,
                              selection->plan);
    }
    return true;
}

/* Adds the packages of the components that are built for one CUDA release. */
static bool add_group(struct selection *selection, struct release release,
                      const struct specs *specs, struct error *err)
{
    struct arena *arena = selection->pool->solver->arena;
    struct plan *plan = selection->plan;
    struct toolkit_packages toolkit;

    if (!load_toolkit(selection, release, specs, &toolkit, err) ||
        !patch(selection, specs, &toolkit, err))
        return false;
    vec_each (spec, specs) {
        const char *missing = dependencies_select(arena, spec, &toolkit, &plan->packages);
        if (missing)
            return explain_missing(selection, &toolkit, spec, missing, err);

        struct strings absent = dependencies_absent(arena, spec->name, &toolkit);
        if (absent.count)
            strings_printf(arena, &plan->warnings, "%s is incomplete: %s no %s", spec->name,
                           repo_pool_subject(selection->pool), strings_join(arena, &absent, ", "));
        if (product_is(spec->name, PRODUCT_STANDALONE) &&
            !builds_choose(selection->pool, spec, release, selection->installed, plan, err))
            return false;
    }
    return true;
}

/* The toolkit's compat library does nothing for a later major. */
static bool choose_in_major(struct repo_pool *pool, unsigned major, struct plan *plan,
                            struct error *err)
{
    const struct solver *usual = pool->solver;
    struct request request = *usual->request;
    struct solver solver = *usual;

    request.forward_compat &= major < plan->release.major;
    solver.request = &request;
    pool->solver = &solver;

    bool chosen = repo_pool_choose(pool, &(struct selector){{{major}, 1}}, plan, err);
    pool->solver = usual;
    return chosen;
}

/* The sources of a merged pool may have lost the release that another major's libraries came from.
 */
static bool choose_release(const struct selection *selection, unsigned major,
                           struct release *release, struct error *err)
{
    struct plan other = *selection->plan;

    if (selection->installed && selection->pool->merged && major != other.release.major)
        vec_each (package, &selection->installed->packages)
            if (major && package->other_major == major)
                other.release = package->release;
    if (major && major != other.release.major &&
        !choose_in_major(selection->pool, major, &other, err))
        return false;
    *release = other.release;
    return true;
}

bool packages_choose(struct repo_pool *pool, const struct plan *installed, struct plan *plan,
                     struct error *err)
{
    struct selection selection = {
        .pool = pool,
        .installed = installed && installed->platform == plan->platform ? installed : NULL,
        .plan = plan,
    };

    for (unsigned major = 0; major <= LAST_OTHER_MAJOR; major++) {
        struct specs group = {0};
        struct release release;

        vec_each (spec, &plan->components)
            if (spec->other_major == major && !product_is(spec->name, PRODUCT_TOOLCHAIN))
                vec_push(pool->solver->arena, &group, *spec);
        if (group.count && (!choose_release(&selection, major, &release, err) ||
                            !add_group(&selection, release, &group, err)))
            return false;
    }
    return true;
}
