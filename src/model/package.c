#include "model/package.h"

#include "util/map.h"
#include "util/path.h"
#include "util/text.h"

#include <string.h>

bool package_name_is_plain(const char *name)
{
    return text_matches(name, "[A-Za-z0-9_]*") && !text_matches(name, "*[!A-Za-z0-9_.+-]*");
}

const char *package_platform_tag(const struct package *package, enum platform platform)
{
    return package->kind == PACKAGE_REDIST  ? platform_redist_name(platform, package->release)
           : package->kind == PACKAGE_CONDA ? platform_conda_subdir(platform)
           : package->kind == PACKAGE_DEB   ? platform_deb_architecture(platform)
                                            : platform_wheel_tag(platform);
}

bool package_is_static(const struct package *package)
{
    return text_ends(package->name, "-static") && !product_is(package->product, PRODUCT_NO_LIBRARY);
}

bool version_is_wanted(struct version version, struct version wanted)
{
    return version_starts(version, wanted) ||
           (version.count >= 3 && version_starts(wanted, version));
}

bool package_has_version(const struct package *package, struct version wanted)
{
    struct version version;

    return version_scan(package->version, &version) && version_is_wanted(version, wanted);
}

unsigned package_names_major(const struct package *package)
{
    const char *variant = strstr(path_name(package->archive.path), "_cuda");
    struct version cuda;
    const char *rest = variant ? version_scan(variant + strlen("_cuda"), &cuda) : NULL;

    return rest && text_starts(rest, "-archive") ? cuda.parts[0] : 0;
}

const char *package_wrong_build(struct arena *arena, const struct package *package)
{
    const struct product *product = product_find(package->product);
    unsigned named = package_names_major(package);
    const char *wanted = arena_printf(arena, "%u", package->release.major);
    const char *majors = named ? arena_printf(arena, "%u", named)
                         : product && package->kind == PACKAGE_REDIST ? product->unnamed_majors
                                                                      : NULL;

    return majors && !text_matches(wanted, majors)
               ? arena_printf(arena, "%s %s is the build for CUDA %s, not for CUDA %s",
                              package->name, package->version,
                              text_replace(arena, majors, " ", " and "), wanted)
               : NULL;
}

void package_take_back(struct package *package)
{
    struct package archive = *package->original;

    archive.release = package->release;
    archive.other_major = package->other_major;
    *package = archive;
}

bool packages_have(const struct packages *packages, const struct package *package)
{
    vec_each (old, packages)
        if (text_equal(old->name, package->name) &&
            digest_equal(&old->archive.sha256, &package->archive.sha256))
            return true;
    return false;
}

void packages_add(struct arena *arena, struct packages *packages, struct package package)
{
    if (!packages_have(packages, &package))
        vec_push(arena, packages, package);
}

const struct package *packages_find(const struct packages *packages, const char *part)
{
    vec_each (package, packages)
        if (text_equal(package->product, part))
            return package;
    return NULL;
}

bool packages_have_product(const struct packages *packages, const char *part)
{
    return packages_find(packages, part) != NULL;
}

uint64_t packages_size(const struct packages *packages)
{
    uint64_t size = 0;
    AUTO(arena) struct arena scratch = {0};
    struct map seen = {0};

    vec_each (package, packages)
        if (map_add(&scratch, &seen, package->archive.sha256.hex))
            size += package->archive.size;
    return size;
}
