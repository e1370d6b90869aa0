#include "os/folder.h"

#include "os/system.h"
#include "os/win32/win32.h"
#include "util/path.h"

#include <string.h>

static bool make_one(const char *path, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};

    return CreateDirectoryW(wide_path(&scratch, path), NULL) ||
           error_windows(err, "cannot make the folder %s", path);
}

bool folder_create(const char *path, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};

    if (file_is_folder(path))
        return true;
    path = file_absolute(&scratch, path);

    const char *parent = path_parent(&scratch, path);
    return (text_ends(path, ":/") || !file_is_absolute(parent) || folder_create(parent, err)) &&
           (make_one(path, err) || file_is_folder(path));
}

bool folder_may_enter(const char *path)
{
    return file_is_readable(path);
}

struct strings folder_names(struct arena *arena, const char *path)
{
    AUTO(arena) struct arena scratch = {0};
    struct strings names = {0};
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(wide_path(&scratch, path_join(&scratch, path, "*")), &entry);

    if (search == INVALID_HANDLE_VALUE)
        return names;
    do {
        const char *name = from_wide(arena, entry.cFileName);

        if (!text_equal(name, ".") && !text_equal(name, ".."))
            strings_push(arena, &names, name);
    } while (FindNextFileW(search, &entry));
    FindClose(search);
    strings_sort(&names);
    return names;
}

/* NTFS keeps a journal of its folders, and a read-only file cannot be flushed. */
void folder_sync(const char *path)
{
    (void)path;
}

struct disk disk_of(const char *path)
{
    AUTO(arena) struct arena scratch = {0};
    ULARGE_INTEGER free_bytes;

    path = file_absolute(&scratch, path);
    while (*path && !file_is_folder(path) && !text_equal(path, "/"))
        path = path_parent(&scratch, path);
    if (!GetDiskFreeSpaceExW(
            to_wide(&scratch,
                    arena_printf(&scratch, "%s\\", from_wide(&scratch, wide_path(&scratch, path)))),
            &free_bytes, NULL, NULL))
        free_bytes.QuadPart = UINT64_MAX;
    return (struct disk){file_info(path).device, free_bytes.QuadPart, file_is_writable(path), true,
                         file_info(path).device};
}

bool scratch_create(struct arena *arena, const char *parent, struct scratch *scratch,
                    struct error *err)
{
    const char *path =
        path_join(arena, parent, arena_printf(arena, "cudafetch-%s", random_name(arena)));

    if (!folder_create(parent, err) || !make_one(path, err))
        return false;
    scratch->path = path;
    return true;
}

bool scratch_create_runnable(struct arena *arena, const struct strings *preferred,
                             struct scratch *scratch, struct error *err)
{
    /* nvcc writes such paths to a batch file in one code page, and cmd reads it in another. */
    vec_each (place, preferred)
        if (text_is_ascii(*place) && !strpbrk(*place, NVCC_UNSAFE_CHARACTERS) &&
            scratch_create(arena, *place, scratch, err))
            return true;
    return scratch_create(arena, win32_temporary_folder(arena), scratch, err) ||
           error_hint(err, "set TMP to a folder that you may write in");
}
