#include "prefix/layout.h"

#include "catalog/product.h"
#include "util/path.h"
#include "util/text.h"

#include <string.h>

/* nvcc looks in lib64, so that is the real folder, and lib is a link to it. */
static const struct {
    const char *from, *to;
} moves[] = {{"lib", "lib64"}, {"pkg-config", "lib64/pkgconfig"}, {"pkgconfig", "lib64/pkgconfig"}};

static const char *without_levels(const char *path, int levels)
{
    for (; path && levels > 0; levels--) {
        path = strchr(path, '/');
        path = path ? path + 1 : NULL;
    }
    return path;
}

/* Takes off what the kind of archive wraps around the toolkit's own folders. */
static const char *unwrap(const struct package *package, const char *path)
{
    switch (package->kind) {
    case PACKAGE_REDIST:
        return text_matches(path, "bin/* include/* lib/* lib64/* nvvm/*") ? path
                                                                          : without_levels(path, 1);
    case PACKAGE_WHEEL:
        if (text_matches(path, "*.dist-info/*[Ll][Ii][Cc][Ee][Nn]*"))
            return path_name(path);
        return text_starts(path, "nvidia/") && !text_ends(path, "/__init__.py")
                   ? without_levels(path, 2)
                   : NULL;
    case PACKAGE_CONDA:
        if (text_starts(path, "info/licenses/"))
            return path_name(path);
        /* Link scripts and activation scripts are for conda's own environments. */
        return text_matches(path, "info/* etc/conda/* bin/.*") ? NULL : path;
    }
    return path;
}

static const char *place_in_toolkit(struct arena *arena, const char *part, const char *path)
{
    if (text_starts(path, "targets/"))
        path = without_levels(path, 2);
    if (!path || *path == '.')
        return NULL;
    /* Drivers and compat libraries must stay off the library path; profilers are programs apart. */
    if (part_is_system(part) || text_starts(part, "nsight_"))
        return arena_printf(arena, "extras/%s/%s", part, path);
    /* Every archive has a LICENSE. Our own folders stand for any link to them. */
    if (!strchr(path, '/'))
        return text_matches(path, "bin include lib lib64 nvvm targets")
                   ? NULL
                   : arena_printf(arena, "share/doc/%s/%s", part, path);
    /*
     * CUDA 11's runtime has an OpenCL loader, which in lib64 would shadow the system's for every
     * program. Linkers search stubs/, and the loader does not.
     */
    if (text_equal(part, "cuda_cudart") &&
        text_matches(path, "lib/libOpenCL.so* lib64/libOpenCL.so*"))
        return path_join(arena, "lib64/stubs", path_name(path));
    array_each (move, moves)
        if (path_below(path, move->from))
            return path_join(arena, move->to, path_below(path, move->from));
    return path;
}

/*
 * Of a package with all of CUDA 11's libraries, listed as PACKAGE+PART, only the part's are taken.
 * The others would do harm: its libcusolver.so.11 has the same name as CUDA 12's.
 */
static bool is_of_another_part(struct arena *arena, const struct package *package,
                               const char *place)
{
    const char *stem = text_after(package->product, "cuda_");
    const char *library = stem ? arena_printf(arena, "lib%s", stem) : package->product;

    return !text_starts(place, "share/doc/") && !text_starts(path_name(place), library);
}

const char *layout_place(struct arena *arena, const struct package *package, const char *path)
{
    const char *inner = unwrap(package, path);
    const char *place = inner ? place_in_toolkit(arena, package->product, inner) : NULL;

    if (place && strchr(package->name, '+') && is_of_another_part(arena, package, place))
        return NULL;
    if (!place || !package->other_major)
        return place;
    /* An other major brings only what programs load by its versioned name, and its licence. */
    return text_starts(place, "share/doc/") || layout_is_versioned_library(place) ? place : NULL;
}

bool layout_is_versioned_library(const char *place)
{
    return text_matches(place, "lib64/lib*.so.*") && !text_matches(place, "lib64/*/*");
}
