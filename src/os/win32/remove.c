/* Deleting files and folders, of which other programs may be using some. */
#include "os/folder.h"
#include "os/system.h"
#include "os/win32/win32.h"
#include "util/path.h"

#include <stdatomic.h>

#define TRASH_PATTERN "cudafetch-*.deleted"

/* Windows 10 has these, and MinGW's headers only for a later target. */
enum {
    DISPOSITION_INFO_EX = 21,
    DISPOSITION_DELETE = 0x1,
    DISPOSITION_POSIX_SEMANTICS = 0x2,
    DISPOSITION_IGNORE_READONLY = 0x10
};

/*
 * The first way frees the name at once, and leaves the file's other names read-only. It needs NTFS;
 * FAT and network shares take the second.
 */
static bool delete_once(const char *path)
{
    AUTO(file)
    struct file file =
        win32_open(path, DELETE | FILE_READ_ATTRIBUTES | FILE_WRITE_ATTRIBUTES, OPEN_EXISTING,
                   FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT);
    DWORD how = DISPOSITION_DELETE | DISPOSITION_POSIX_SEMANTICS | DISPOSITION_IGNORE_READONLY;
    FILE_DISPOSITION_INFO plain = {TRUE};

    if (!file_is_open(file))
        return GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND;
    if (SetFileInformationByHandle(HANDLE_OF(file), (FILE_INFO_BY_HANDLE_CLASS)DISPOSITION_INFO_EX,
                                   &how, sizeof how))
        return true;
    if (GetLastError() == ERROR_ACCESS_DENIED || GetLastError() == ERROR_DIR_NOT_EMPTY)
        return false;
    file_set_mode(file, 0666);
    return SetFileInformationByHandle(HANDLE_OF(file), FileDispositionInfo, &plain, sizeof plain);
}

/*
 * While a program or a DLL is loaded, none of its names can be deleted, and every prefix has a name
 * for the cache's file. It can be renamed, though, within its volume.
 */
static bool move_to_trash(const char *path)
{
    AUTO(arena) struct arena scratch = {0};
    const DWORD code = GetLastError();
    const struct file_info info = file_info_nofollow(path);
    const char *name = text_replace(&scratch, TRASH_PATTERN, "*", random_name(&scratch));
    const bool moved =
        info.type == FILE_REGULAR && info.links > 1 &&
        MoveFileExW(
            wide_path(&scratch, path),
            wide_path(&scratch, path_join(&scratch, win32_temporary_folder(&scratch), name)), 0);

    SetLastError(code);
    return moved;
}

/* Once in a run that removes such files. What is still loaded stays for a later one. */
static void empty_trash(void)
{
    static atomic_flag is_done = ATOMIC_FLAG_INIT;
    AUTO(arena) struct arena scratch = {0};

    if (atomic_flag_test_and_set(&is_done))
        return;

    const struct strings paths =
        folder_glob(&scratch, win32_temporary_folder(&scratch), TRASH_PATTERN);
    vec_each (path, &paths)
        delete_once(*path);
}

bool folder_remove(const char *path, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    struct strings names = {0};

    if (file_info_nofollow(path).type == FILE_FOLDER)
        names = folder_names(&scratch, path);
    vec_each (name, &names)
        if (!folder_remove(path_join(&scratch, path, *name), err))
            return false;

    const bool is_loadable = text_matches(text_lower(&scratch, path), "*.dll *.exe");
    if (is_loadable)
        empty_trash();
    for (unsigned tries = 0; !delete_once(path) && !(is_loadable && move_to_trash(path));) {
        if (win32_should_retry(&tries))
            continue;
        BEST_EFFORT(error_windows(err, "cannot remove %s", path));
        return is_loadable && error_hint(err, "closing the programs that use it, from any prefix");
    }
    return true;
}

/* RemoveDirectoryW would also take a junction, whatever that leads to. */
bool folder_remove_if_empty(const char *path)
{
    AUTO(arena) struct arena scratch = {0};

    return file_info_nofollow(path).type == FILE_FOLDER &&
           RemoveDirectoryW(wide_path(&scratch, path));
}
