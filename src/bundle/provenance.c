#include "bundle/provenance.h"

#include "bundle/licence.h"
#include "bundle/list.h"
#include "cache/ownership.h"
#include "catalog/soname.h"
#include "prefix/layout.h"
#include "prefix/prefix.h"
#include "python/packages.h"
#include "python/site.h"
#include "util/path.h"

#include <inttypes.h>

enum {
    MAX_DEPTH = 4 /* of a library in a toolkit: targets/x86_64-linux/lib/FILE */
};

static void add_licences(struct arena *arena, struct strings *licences, const char *folder,
                         const char *patterns)
{
    struct strings paths = folder_glob_each(arena, folder, patterns);

    vec_each (path, &paths)
        if (licence_is_named(path_name(*path)) && file_info(*path).type == FILE_REGULAR)
            strings_push(arena, licences, *path);
}

/* On Windows a prefix has its generation's files, and not links to them. */
static struct generation generation_at(struct arena *arena, const char *folder)
{
    struct prefix prefix;
    struct generation generation;

    if (file_exists(path_join(arena, folder, PREFIX_PRIVATE)))
        return prefix_open(arena, folder, &prefix, IGNORE_ERROR) ? prefix.current
                                                                 : (struct generation){0};
    return generation_read(arena, folder, &generation, IGNORE_ERROR) ? generation
                                                                     : (struct generation){0};
}

/* Before CUDA 13, NVVM is in the compiler's package. */
static const struct package *package_in(const struct plan *plan, const char *name,
                                        const struct product *product)
{
    const struct soname soname = soname_identify(name);

    vec_each (package, &plan->packages)
        if (text_equal(package->product, product->id) &&
            (!soname.majors || (soname.majors & MAJOR_BIT(package->release.major))) &&
            package_has_version(package, soname.version))
            return package;
    return packages_find(&plan->packages,
                         product->traits & PRODUCT_NVCC_VERSION ? NVCC_ID : product->id);
}

static bool find_in_prefix(struct arena *arena, const char *folder, const char *path,
                           const struct product *product, struct provenance *provenance)
{
    const struct generation generation = generation_at(arena, folder);
    const struct package *package =
        generation.folder
            ? package_in(receipt_contents(arena, &generation.receipt), path_name(path), product)
            : NULL;
    AUTO(folder) struct folder root = {0};

    if (!package || !folder_open(folder, &root, IGNORE_ERROR))
        return false;

    const struct tree tree = generation_tree(arena, generation.folder);
    vec_each (entry, &tree) {
        if (!text_equal(entry->path, path_below(path, folder)))
            continue;
        *provenance = (struct provenance){true, package->version, package->release};
        if (tree_entry_change(root, entry, TREE_CHECK_QUICK))
            provenance->prefix = generation.receipt.root;
        add_licences(arena, &provenance->licences,
                     arena_printf(arena, "%s/share/doc/%s", folder, package->product), "*");
        return true;
    }
    return false;
}

/* Wheels for two majors overwrite each other's files, so the size counts too. */
static bool is_in_record(const char *metadata, const char *name, uint64_t size)
{
    AUTO(arena) struct arena scratch = {0};
    const char *record = file_text(&scratch, path_join(&scratch, metadata, "RECORD"), 16 * MIB);
    struct strings rests =
        strings_after(&scratch, record ? record : "", arena_printf(&scratch, "%s,", name));

    return rests.count && text_ends(text_trim(&scratch, rests.items[0]),
                                    arena_printf(&scratch, ",%" PRIu64, size));
}

static bool find_in_wheel(struct arena *arena, const char *path, struct provenance *provenance)
{
    const char *site = site_of(arena, path);
    struct strings wheels = folder_glob_each(arena, site, "nvidia*.dist-info cu*.dist-info");

    vec_each (metadata, &wheels) {
        if (!is_in_record(*metadata, path_below(path, site), file_info(path).size))
            continue;
        *provenance = (struct provenance){true, version_text(arena, metadata_version(*metadata))};
        add_licences(arena, &provenance->licences, *metadata, "* licenses/*");
        add_licences(arena, &provenance->licences, path_parent(arena, path_parent(arena, path)),
                     "*");
        return true;
    }
    return false;
}

static bool find_in_bundle(struct arena *arena, const char *folder, const char *path,
                           const struct product *product, struct provenance *provenance)
{
    struct bundle_files files;
    const struct bundle_file *library = bundle_list_read(arena, folder, &files, IGNORE_ERROR)
                                            ? bundle_files_find(&files, path_below(path, folder))
                                            : NULL;

    if (!library || library->size != file_info(path).size)
        return false;
    provenance->version = library->version;
    vec_each (file, &files)
        if (path_below(file->path, bundle_licence_folder(arena, product, library->version)) &&
            ownership_has_digest(path_join(arena, folder, file->path), file->digest.hex))
            strings_push(arena, &provenance->licences, path_join(arena, folder, file->path));
    return provenance->licences.count > 0;
}

/* The folders above a library may be the user's own project, whose licence is not NVIDIA's. */
static bool find_in_toolkit(struct arena *arena, const char *folder, struct provenance *provenance)
{
    struct strings paths = {0};

    add_licences(arena, &paths, folder, "*");
    vec_each (path, &paths)
        if (licence_is_nvidias(file_text(arena, *path, LICENCE_SIZE_LIMIT)))
            strings_push(arena, &provenance->licences, *path);
    return provenance->licences.count > 0;
}

struct provenance provenance_of(struct arena *arena, const char *path,
                                const struct product *product)
{
    const char *real = file_resolve(arena, path), *folder = real;
    struct provenance provenance = {0};

    if (!real || find_in_wheel(arena, real, &provenance))
        return provenance;
    for (int depth = 0; depth < MAX_DEPTH; depth++) {
        folder = path_parent(arena, folder);
        if (find_in_prefix(arena, folder, real, product, &provenance) ||
            find_in_bundle(arena, folder, real, product, &provenance) ||
            find_in_toolkit(arena, folder, &provenance))
            break;
    }
    if (provenance.version && !package_name_is_plain(provenance.version))
        provenance.version = NULL;
    return provenance;
}

struct provenance provenance_in_cache(struct arena *arena, enum platform platform,
                                      const struct package *package, const struct tree *tree)
{
    struct provenance provenance = {
        true, package_name_is_plain(package->version) ? package->version : NULL, package->release};

    vec_each (entry, tree) {
        const char *place = layout_place(arena, platform, package, entry->path);

        if (place && text_starts(place, "share/doc/") && licence_is_named(path_name(place)))
            strings_push(arena, &provenance.licences, path_join(arena, tree->root, entry->path));
    }
    return provenance;
}
