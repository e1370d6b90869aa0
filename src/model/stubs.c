#include "model/stubs.h"

#include "util/text.h"

bool package_has_stubs(const struct package *package)
{
    return package->kind == PACKAGE_CONDA && text_ends(package->name, "-dev") &&
           product_is(package->product, PRODUCT_HAS_STUBS);
}

bool package_has_library(const struct package *package)
{
    return !package_has_stubs(package) &&
           !(package_is_static(package) && product_is(package->product, PRODUCT_HAS_STUBS));
}

bool stubs_stand_for(const struct packages *packages, const char *id)
{
    bool has_stubs = false;

    vec_each (package, packages) {
        if (package->other_major || !text_equal(package->product, id))
            continue;
        if (package_has_library(package))
            return false;
        has_stubs |= package_has_stubs(package);
    }
    return has_stubs;
}

struct strings stubs_products(struct arena *arena, const struct packages *packages)
{
    struct strings ids = {0};

    vec_each (package, packages)
        if (stubs_stand_for(packages, package->product))
            strings_add(arena, &ids, package->product);
    return ids;
}

const char *stubs_text(struct arena *arena, const struct packages *packages)
{
    struct strings names = stubs_products(arena, packages);

    vec_each (name, &names)
        *name = product_find(*name)->name;
    return names.count ? strings_join(arena, &names, ", ") : NULL;
}

/* A mirror may have conda's stubs beside another source's library. The two never mix. */
struct packages stubs_select(struct arena *arena, const struct packages *packages,
                             const struct strings *wanted)
{
    struct strings with_stubs = {0}, whole_in_conda = {0};
    struct packages selected = {0};

    vec_each (package, packages) {
        if (package_has_stubs(package))
            strings_add(arena, &with_stubs, package->product);
        if (package->kind == PACKAGE_CONDA && package_has_library(package))
            strings_add(arena, &whole_in_conda, package->product);
    }
    vec_each (package, packages) {
        const char *id = package->product;
        bool is_whole = package_has_library(package);

        if (!strings_has(&with_stubs, id) ||
            (strings_has(wanted, id) ? !is_whole : is_whole || strings_has(&whole_in_conda, id)))
            vec_push(arena, &selected, *package);
    }
    return selected;
}
