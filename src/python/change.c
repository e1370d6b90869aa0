#include "python/change.h"

#include "os/folder.h"
#include "util/path.h"

const char *hook_link_before(struct arena *arena, const char *environment, const char *path)
{
    struct strings names = strings_split(arena, path_below(path, environment), "/");

    path = environment;
    vec_each (name, &names) {
        path = path_join(arena, path, *name);
        if (file_info_nofollow(path).type == FILE_LINK)
            return path;
    }
    return NULL;
}

bool hook_change_meets_link(struct hook_change *change, const char *path)
{
    const char *link = hook_link_before(change->arena, change->environment, path);

    if (link)
        strings_add(change->arena, &change->links, link);
    return link != NULL;
}

bool hook_change_prepare(struct hook_change *change, const char *path, struct error *err)
{
    struct arena *arena = change->arena;
    const char *folder = path_parent(arena, path);
    struct strings missing = {0};

    for (; !file_exists(folder) && path_below(folder, change->environment);
         folder = path_parent(arena, folder))
        strings_push(arena, &missing, folder);
    if (!file_is_folder(folder))
        return error_set(err, ERROR_FAILED, "%s is not a folder", folder);
    if (!file_check_writable(folder, err))
        return error_wrap(err, "cannot write %s", path);
    change->changed = true;
    while (missing.count) {
        folder = missing.items[--missing.count];
        strings_add(arena, &change->folders, path_below(folder, change->environment));
        if (change->dry)
            continue;
        if (!folder_create(folder, err))
            return false;
        file_share(folder, 0055);
    }
    return true;
}
