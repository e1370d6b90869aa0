#include "config/nearest.h"

#include "os/file.h"
#include "util/path.h"

bool nearest_is_planted(struct arena *arena, const char *path)
{
    struct file_info folder = file_info(path_parent(arena, path));

    return (folder.mode & 0002) && folder.user != file_info_nofollow(path).user &&
           file_is_untrusted(path);
}

const char *nearest_find(struct arena *arena, nearest_test *test, struct strings *passed_over)
{
    const char *start = file_resolve(arena, ".");

    for (const char *folder = start; folder && file_is_absolute(folder);
         folder = text_equal(folder, "/") ? NULL : path_parent(arena, folder)) {
        const char *path = test(arena, folder);

        if (!path)
            continue;
        /* In a container, the checkout that one stands in is often another user's. */
        if (folder == start ? !nearest_is_planted(arena, path)
                            : !file_is_untrusted(folder) && !file_is_untrusted(path))
            return path;
        strings_push(arena, passed_over, path);
    }
    return NULL;
}
