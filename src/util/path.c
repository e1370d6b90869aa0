#include "util/path.h"

#include "util/text.h"

#include <string.h>

char *path_join(struct arena *arena, const char *folder, const char *name)
{
    struct buffer path = buffer_new(arena);

    buffer_add(&path, folder);
    buffer_add(&path, *folder && *name && !text_ends(folder, "/") ? "/" : "");
    buffer_add(&path, name);
    return path.text;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

char *path_parent(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');

    return arena_strndup(arena, path, !slash ? 0 : slash == path ? 1 : (size_t)(slash - path));
}

char *path_normalize(struct arena *arena, const char *path)
{
    char *result = arena_strdup(arena, path);
    size_t root = *path == '/';
    size_t used = root;

    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length == 2 && text_starts(path, "..")) {
            if (used == 0)
                return NULL;
            while (used > root && result[--used] != '/')
                continue;
        } else if (length != 1 || *path != '.') {
            if (used > root)
                result[used++] = '/';
            memcpy(result + used, path, length);
            used += length;
        }
    }
    result[used] = '\0';
    return result;
}

const char *path_below(const char *path, const char *folder)
{
    const char *rest = text_after(path, folder);

    if (!rest || !*rest || !*folder || text_ends(folder, "/"))
        return rest;
    return *rest == '/' ? rest + 1 : NULL;
}

char *path_relative(struct arena *arena, const char *folder, const char *path)
{
    const char *up = "";
    const char *rest;

    while (!(rest = path_below(path, folder))) {
        folder = path_parent(arena, folder);
        up = path_join(arena, up, "..");
    }
    return *up || *rest ? path_join(arena, up, rest) : arena_strdup(arena, ".");
}
