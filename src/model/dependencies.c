#include "model/dependencies.h"

#include "catalog/product.h"
#include "util/text.h"

static struct strings takes_of(struct arena *arena, const struct product *product,
                               struct release release, bool windows)
{
    struct strings takes = strings_split(arena, product->takes, " ");
    struct strings more = strings_split(arena, windows ? product->takes_on_windows : NULL, " ");

    strings_extend(arena, &takes, &more);

    array_each (row, product->takes_in)
        if (row->name && release_compare(release, row->first) >= 0 &&
            (!row->beyond.major || release_compare(release, row->beyond) < 0))
            strings_push(arena, &takes, row->name);
    return takes;
}

/* The product that holds the files of `name` in this release. */
static const char *holder_of(const char *name, struct release release)
{
    const struct product *product = product_find(name);

    return product && release_compare(release, product->split_from.in) < 0
               ? product->split_from.name
               : name;
}

static void collect(struct arena *arena, const char *name, struct release release, bool windows,
                    struct strings *ids)
{
    name = holder_of(name, release);

    const struct product *product = product_find(name);

    if (product_id(name))
        strings_add(arena, ids, product_id(name));
    if (!product)
        return;

    struct strings others = strings_split(arena, product->needs, " ");
    struct strings takes = takes_of(arena, product, release, windows);
    strings_extend(arena, &others, &takes);
    vec_each (other, &others)
        collect(arena, *other, release, windows, ids);
}

struct strings dependencies_of(struct arena *arena, const struct specs *specs,
                               struct release release, enum platform platform)
{
    struct strings ids = {0};

    vec_each (spec, specs) {
        if (product_is(spec->name, PRODUCT_EVERYTHING))
            return (struct strings){0};
        collect(arena, spec->name, release, platform_is_windows(platform), &ids);
    }
    return ids;
}

const char *dependencies_select(struct arena *arena, const struct spec *spec,
                                const struct toolkit_packages *toolkit, struct packages *chosen)
{
    const char *name = holder_of(spec->name, toolkit->release);
    const struct product *product = product_find(name);
    const char *id = product_is(name, PRODUCT_STANDALONE) ? NULL : product_id(name);
    bool everything = product_is(name, PRODUCT_EVERYTHING);

    if (id && !packages_have_product(&toolkit->packages, id))
        return spec->name;
    vec_each (offered, &toolkit->packages) {
        struct package package = *offered;

        package.other_major = spec->other_major;
        if (everything ? !product_is_system(package.product) : text_equal(package.product, id))
            packages_add(arena, chosen, package);
    }
    if (!product)
        return NULL;

    struct strings others = strings_split(arena, product->needs, " ");
    struct strings takes =
        takes_of(arena, product, toolkit->release, platform_is_windows(toolkit->platform));
    size_t needed = others.count;
    strings_extend(arena, &others, &takes);
    for (size_t i = 0; i < others.count; i++) {
        const struct spec other = {.name = others.items[i], .other_major = spec->other_major};
        const char *missing = dependencies_select(arena, &other, toolkit, chosen);

        if (missing && i < needed)
            return missing;
    }
    return NULL;
}

/* A library that some major has no soname for came with a later one. */
static bool is_in_every_release(const struct product *product)
{
    return product->sonames[0].endings[0] != NULL;
}

struct strings dependencies_absent(struct arena *arena, const char *name,
                                   const struct toolkit_packages *toolkit)
{
    const struct product *set =
        product_find(product_is(name, PRODUCT_EVERYTHING) ? "runtime" : name);
    struct strings members = strings_split(arena, set && !set->id ? set->takes : NULL, " ");
    struct strings absent = {0};

    vec_each (member, &members)
        if (is_in_every_release(product_find(*member)) &&
            !packages_have_product(&toolkit->packages, product_id(*member)))
            strings_push(arena, &absent, *member);
    return absent;
}

static bool is_for(struct arena *arena, struct spec spec, const struct package *package,
                   enum platform platform)
{
    const struct strings ids =
        dependencies_of(arena, &(struct specs){&spec, 1}, package->release, platform);

    if (spec.other_major != package->other_major)
        return false;
    if (product_is(spec.name, PRODUCT_EVERYTHING))
        return !product_is_system(package->product) &&
               !product_is(package->product, PRODUCT_STANDALONE | PRODUCT_TOOLCHAIN);
    if (package->version && product_is(package->product, PRODUCT_SIDE_BY_SIDE) &&
        text_equal(package->product, product_id(spec.name)))
        return package_has_version(package, spec.version);
    return strings_has(&ids, package->product);
}

struct strings dependencies_users(struct arena *arena, const struct plan *plan,
                                  const struct package *package)
{
    struct strings users = {0};

    vec_each (spec, &plan->components)
        if (is_for(arena, *spec, package, plan->platform))
            strings_push(arena, &users, spec_text(arena, spec));
    return users;
}

static bool has_own_archive(const struct plan *plan, const struct package *runtime)
{
    vec_each (package, &plan->packages)
        if (package->other_major == runtime->other_major &&
            text_equal(package->product, runtime->product))
            return true;
    return false;
}

struct plan dependencies_drop(struct arena *arena, const struct plan *plan,
                              const struct specs *dropped)
{
    struct plan left = {plan->release, plan->platform,
                        specs_without(arena, &plan->components, dropped),
                        .keep_static = plan->keep_static};

    vec_each (package, &plan->packages) {
        /* NAME@12 in a toolkit of CUDA 12 shares the archives of NAME, and inherits them. */
        struct package runtime = *package;

        runtime.other_major = package->release.major;
        if (dependencies_users(arena, &left, package).count ||
            !dependencies_users(arena, plan, package).count)
            vec_push(arena, &left.packages, *package);
        else if (dependencies_users(arena, &left, &runtime).count && !package_is_static(package) &&
                 !has_own_archive(plan, &runtime))
            vec_push(arena, &left.packages, runtime);
    }
    return left;
}
