#include "solver/build_only.h"

#include "model/stubs.h"
#include "util/text.h"

static bool has_whole(const struct plan *plan, const char *id)
{
    return plan_has_product(plan, id) && !stubs_stand_for(&plan->packages, id);
}

static bool is_installed(const struct plan *installed, const struct plan *plan, const char *id)
{
    return installed && release_compare(installed->release, plan->release) == 0 &&
           has_whole(installed, id);
}

/* The linker follows a whole library's DT_NEEDED, by sonames that no stub is named for. */
static bool is_needed_whole(struct arena *arena, const struct plan *plan,
                            const struct product *product)
{
    vec_each (spec, &plan->components) {
        const struct product *user = product_find(spec->name);
        struct strings needs = strings_split(arena, user ? user->needs : NULL, " ");

        if (product_is(spec->name, PRODUCT_STANDALONE) && !spec->other_major &&
            strings_has(&needs, product->name))
            return true;
    }
    return false;
}

struct strings build_only_products(struct arena *arena, const struct request *request,
                                   const struct plan *plan, const struct plan *installed)
{
    struct strings ids = {0};

    if (!request->build_only || platform_is_windows(plan->platform))
        return ids;
    vec_each (product, &products)
        if (product->traits & PRODUCT_HAS_STUBS && !is_installed(installed, plan, product->id) &&
            !is_needed_whole(arena, plan, product) && !strings_has(&request->expose, product->name))
            strings_push(arena, &ids, product->id);
    return ids;
}

bool build_only_is_unmet(const struct request *request, const struct plan *plan)
{
    vec_each (product, &products)
        if (request->build_only && product->traits & PRODUCT_HAS_STUBS &&
            has_whole(plan, product->id))
            return true;
    return false;
}

void build_only_warn(struct arena *arena, const char *lock_file, const struct plan *installed,
                     struct plan *plan)
{
    enum {
        PINNED,
        KEPT,
        NEEDED,
        NOT_OFFERED,
        REASON_COUNT
    };
    const char *const reasons[REASON_COUNT] = {
        [PINNED] = "the lock file pins that",
        [KEPT] = "the prefix has that already",
        [NEEDED] = "another whole library needs that",
        [NOT_OFFERED] = "no source has stubs to take its place",
    };
    struct strings names[REASON_COUNT] = {0};

    vec_each (product, &products) {
        if (!(product->traits & (PRODUCT_HAS_STUBS | PRODUCT_HAS_STATIC)) ||
            !has_whole(plan, product->id))
            continue;
        strings_push(arena,
                     &names[lock_file                                    ? PINNED
                            : is_installed(installed, plan, product->id) ? KEPT
                            : is_needed_whole(arena, plan, product)      ? NEEDED
                                                                         : NOT_OFFERED],
                     product->name);
    }
    for (size_t reason = 0; reason < REASON_COUNT; reason++)
        if (names[reason].count)
            strings_printf(arena, &plan->warnings, "--build-only takes the whole of %s: %s",
                           strings_join(arena, &names[reason], ", "), reasons[reason]);
}
