#include "os/folder.h"

#include "os/system.h"
#include "util/path.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool folder_create(const char *path, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    char *partial = arena_strdup(&scratch, path);

    if (file_is_folder(path))
        return true;
    for (size_t end = 0; path[end];) {
        end += 1 + strcspn(path + end + 1, "/");
        partial[end] = '\0';
        if (mkdir(partial, 0777) != 0) {
            int code = errno == EEXIST ? ENOTDIR : errno;

            if (!file_is_folder(partial)) {
                errno = code;
                return error_errno(err, "cannot make the folder %s", partial);
            }
        }
        partial[end] = path[end];
    }
    return true;
}

bool folder_create_new(const char *path, bool *made, struct error *err)
{
    *made = mkdir(path, 0777) == 0;
    return *made || errno == EEXIST || error_errno(err, "cannot make the folder %s", path);
}

bool folder_create_at(int at, const char *path, struct error *err)
{
    return mkdirat(at, path, 0777) == 0 || errno == EEXIST ||
           error_errno(err, "cannot make the folder %s", path);
}

bool folder_may_enter(const char *path)
{
    return access(path, X_OK) == 0;
}

static struct strings names_at(struct arena *arena, int at, const char *path)
{
    struct strings names = {0};
    int fd = openat(at, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);

    if (!folder) {
        fd_cleanup(&fd);
        return names;
    }
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            strings_push(arena, &names, arena_strdup(arena, entry->d_name));
    closedir(folder);
    return names;
}

struct strings folder_names(struct arena *arena, const char *path)
{
    struct strings names = names_at(arena, AT_FDCWD, path);

    strings_sort(&names);
    return names;
}

struct strings folder_glob(struct arena *arena, const char *folder, const char *pattern)
{
    struct buffer literal = buffer_new(arena);
    struct strings paths = {0};
    glob_t found = {0};

    for (const char *c = folder; *c; c++)
        buffer_printf(&literal, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
    if (glob(path_join(arena, literal.text, pattern), 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            strings_push(arena, &paths, arena_strdup(arena, found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

static bool remove_at(int at, const char *name)
{
    AUTO(arena) struct arena scratch = {0};

    if (unlinkat(at, name, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return false;

    AUTO(fd) int fd = openat(at, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct strings names = names_at(&scratch, fd, ".");
    vec_each (child, &names)
        if (!remove_at(fd, *child))
            return false;
    return unlinkat(at, name, AT_REMOVEDIR) == 0 || errno == ENOENT;
}

bool folder_remove(const char *path, struct error *err)
{
    return remove_at(AT_FDCWD, path) || error_errno(err, "cannot remove %s", path);
}

void folder_discard(const char *path)
{
    remove_at(AT_FDCWD, path);
}

bool folder_remove_if_empty(const char *path)
{
    return rmdir(path) == 0;
}

static void add_files(struct arena *arena, const char *root, const char *inside,
                      struct strings *files, struct strings *folders)
{
    struct strings names = folder_names(arena, path_join(arena, root, inside));

    vec_each (name, &names) {
        const char *path = path_join(arena, inside, *name);
        bool is_folder = file_info_at(AT_FDCWD, path_join(arena, root, path)).type == FILE_FOLDER;

        if (is_folder)
            add_files(arena, root, path, files, folders);
        strings_push(arena, is_folder ? folders : files, path);
    }
}

struct folder_contents folder_walk(struct arena *arena, const char *path)
{
    struct folder_contents contents = {0};

    add_files(arena, path, "", &contents.files, &contents.folders);
    return contents;
}

uint64_t folder_size(const char *path)
{
    AUTO(arena) struct arena scratch = {0};
    struct file_info info = file_info_at(AT_FDCWD, path);
    uint64_t size = 0;

    if (info.type != FILE_FOLDER)
        return info.type == FILE_REGULAR ? info.size : 0;

    struct strings names = names_at(&scratch, AT_FDCWD, path);
    vec_each (name, &names)
        size += folder_size(path_join(&scratch, path, *name));
    return size;
}

void folder_sync(const char *path)
{
    AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd >= 0)
        fsync(fd);
}

struct disk disk_of(const char *path)
{
    AUTO(arena) struct arena scratch = {0};
    struct statvfs status;

    path = file_absolute(&scratch, path);
    while (!file_exists(path) && strlen(path) > 1)
        path = path_parent(&scratch, path);
    if (statvfs(path, &status) != 0)
        return (struct disk){0};
    return (struct disk){
        .device = file_info(path).device,
        /* Some FUSE file systems report no size at all. */
        .free_bytes = status.f_blocks ? (uint64_t)status.f_bavail * status.f_frsize : UINT64_MAX,
        .writable = file_is_folder(path) && file_is_writable(path),
        .runs_programs = !(status.f_flag & ST_NOEXEC),
    };
}

bool scratch_create(struct arena *arena, const char *parent, struct scratch *scratch,
                    struct error *err)
{
    const char *path =
        path_join(arena, parent, arena_printf(arena, "cudafetch-%s", random_name(arena)));

    if (!folder_create(parent, err))
        return false;
    /* Not mkdtemp: its mode 0700 would follow a staged tree into a cache that a group shares. */
    if (mkdir(path, 0777) != 0)
        return error_errno(err, "cannot make a folder in %s", parent);
    scratch->path = path;
    return true;
}

bool scratch_create_runnable(struct arena *arena, const struct strings *preferred,
                             struct scratch *scratch, struct error *err)
{
    const uint64_t room = 16 * MIB;
    const char *fallbacks[] = {env_get("TMPDIR"), env_get("XDG_RUNTIME_DIR"), "/tmp"};
    struct strings places = {0};

    strings_extend(arena, &places, preferred);
    array_each (place, fallbacks)
        if (*place && file_is_folder(*place))
            strings_add(arena, &places, file_absolute(arena, *place));
    vec_each (place, &places) {
        struct disk disk = disk_of(*place);

        if (disk.writable && disk.runs_programs && disk.free_bytes >= room &&
            scratch_create(arena, *place, scratch, err))
            return chmod(scratch->path, 0700) == 0 ||
                   error_errno(err, "cannot make %s private", scratch->path);
    }
    error_set(err, ERROR_FAILED, "there is no folder for temporary programs");
    error_detail(err, "none of these is writable, has %s free and lets programs run: %s",
                 text_size(arena, room), strings_join(arena, &places, ", "));
    return error_hint(err, "set TMPDIR to one that does");
}

void scratch_cleanup(struct scratch *scratch)
{
    if (scratch->path)
        folder_discard(scratch->path);
    scratch->path = NULL;
}

void scratch_sweep(const char *parent, int64_t age)
{
    AUTO(arena) struct arena arena = {0};
    struct strings names = folder_names(&arena, parent);

    vec_each (name, &names) {
        const char *path = path_join(&arena, parent, *name);

        if (file_is_temporary(path) &&
            (!age || file_info(path).time_ns / NS_PER_SECOND + age < clock_date()))
            folder_discard(path);
    }
}
