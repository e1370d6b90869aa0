#include "model/package.h"

#include "util/text.h"

bool package_name_is_plain(const char *name)
{
    return text_matches(name, "[A-Za-z0-9_]*") && !text_matches(name, "*[!A-Za-z0-9_.+-]*");
}

const char *package_platform_tag(const struct package *package, enum platform platform)
{
    return package->kind == PACKAGE_REDIST  ? platform_redist_name(platform, package->release)
           : package->kind == PACKAGE_CONDA ? platform_conda_subdir(platform)
                                            : platform_machine(platform);
}

/* libculibos is small, and nvcc needs it. */
bool package_is_static_package(const struct package *package)
{
    return text_ends(package->name, "-static") && !text_equal(package->product, "cuda_culibos");
}

bool packages_have(const struct packages *packages, const struct package *package)
{
    vec_each (old, packages)
        if (text_equal(old->name, package->name) && digest_equal(&old->sha256, &package->sha256))
            return true;
    return false;
}

void packages_add(struct arena *arena, struct packages *packages, struct package package)
{
    if (!packages_have(packages, &package))
        vec_push(arena, packages, package);
}

bool packages_have_product(const struct packages *packages, const char *part)
{
    vec_each (package, packages)
        if (text_equal(package->product, part))
            return true;
    return false;
}

uint64_t packages_size(const struct packages *packages)
{
    uint64_t size = 0;

    vec_each (package, packages)
        size += package->size;
    return size;
}
