#include "prefix/exposed.h"

#include "activate/rules.h"
#include "cache/ownership.h"
#include "os/folder.h"
#include "util/path.h"

static const char *link_for(struct arena *arena, const char *root, const char *library)
{
    return arena_printf(arena, "%s/" EXPOSED_FOLDER "/%s", root, path_name(library));
}

/* Ours is a link to the absolute path of a library of the same name. */
static bool is_ours(struct arena *arena, const char *path)
{
    const char *target = link_target(arena, path);

    return target && *target == '/' && text_equal(path_name(target), path_name(path)) &&
           text_matches(path_name(path), "lib*.so*");
}

bool exposed_has(struct arena *arena, const char *root, const char *library)
{
    return file_same(link_for(arena, root, library), library);
}

bool exposed_add(struct arena *arena, const char *root, const char *library, struct strings *notes,
                 struct error *err)
{
    const char *link = link_for(arena, root, library);
    const char *kept = path_join(arena, prefix_scratch_folder(arena, root), PREFIX_KEPT);

    return folder_create(path_parent(arena, link), err) &&
           (is_ours(arena, link) || ownership_keep(arena, link, kept, notes, err)) &&
           link_replace(link, library, err);
}

bool exposed_remove(const struct prefix *prefix, struct error *err)
{
    const char *folder = path_join(prefix->arena, prefix->root, EXPOSED_FOLDER);
    struct strings paths = folder_glob(prefix->arena, folder, "*");

    if (file_info_nofollow(folder).type != FILE_FOLDER)
        return true;
    vec_each (path, &paths)
        if (is_ours(prefix->arena, *path) && !folder_remove(*path, err))
            return false;
    scratch_sweep(folder, 0);
    folder_remove_if_empty(folder);
    return true;
}
