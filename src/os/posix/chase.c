#include "os/posix/chase.h"

#include "os/posix/posix.h"
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40 /* in one path, as in the kernel */
};

struct path_walk {
    struct folder folder; /* how far it has come */
    unsigned links;
    struct error *err;
};

static bool fail(struct error *err, int code)
{
    errno = code;
    error_from_errno(err);
    return false;
}

static bool refuse(struct error *err, const char *link)
{
    error_record(err, ERROR_FAILED, "%s is another user's link to a folder that is not theirs",
                 link);
    err->os_cause = OS_CAUSE_DENIED;
    errno = ENOLINK;
    return false;
}

/* In a user namespace the machine's root has another number, which /proc shows. */
static bool is_trusted(unsigned user)
{
    return user == 0 || user == user_id() || user == file_info("/proc").user;
}

static bool enter(struct path_walk *walk, int at, const char *name, int flags)
{
    int fd = openat(at, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

    if (fd < 0)
        return false;
    folder_cleanup(&walk->folder);
    walk->folder.handle = HANDLE(fd);
    return true;
}

/* Most paths have no link, which Linux 5.6 and later can tell in one call. */
static bool enter_without_links(struct folder from, const char *path, struct folder *folder)
{
    enum {
        OPENAT2 = 437, /* on every processor; older headers have neither number */
        NO_SYMLINKS = 4
    };
    const struct {
        uint64_t flags, mode, resolve;
    } how = {O_PATH | O_DIRECTORY | O_CLOEXEC, 0, NO_SYMLINKS};

    *folder =
        (struct folder){HANDLE(syscall(OPENAT2, FD(from), *path ? path : ".", &how, sizeof how))};
    return folder->handle != 0;
}

static bool walk_path(struct path_walk *walk, char *path);

static bool follow(struct path_walk *walk, const char *name)
{
    AUTO(arena) struct arena scratch = {0};
    AUTO(file)
    struct file link = {HANDLE(openat(FD(walk->folder), name, O_PATH | O_NOFOLLOW | O_CLOEXEC))};
    const struct file_info info = file_info_of(link);
    const char *target = link_target_in(&scratch, (struct folder){link.handle}, "");
    struct statfs disk;

    if (!target || ++walk->links > MAX_LINKS)
        return fail(walk->err, target ? ELOOP : ENOTDIR);
    /* The text of a link such as /proc/PID/root does not say where it leads. */
    if (fstatfs(FD(link), &disk) == 0 && disk.f_type == PROC_SUPER_MAGIC) {
        if (!enter(walk, FD(walk->folder), name, 0))
            return fail(walk->err, errno);
    } else if (!walk_path(walk, arena_strdup(&scratch, target))) {
        return false;
    }
    return is_trusted(info.user) || info.user == file_info_in(walk->folder, ".").user ||
           refuse(walk->err, name);
}

/* Cuts up the path. */
static bool walk_path(struct path_walk *walk, char *path)
{
    if (*path == '/' && !enter(walk, AT_FDCWD, "/", 0))
        return fail(walk->err, errno);
    for (const char *name; (name = strsep(&path, "/"));)
        if (*name && !enter(walk, FD(walk->folder), name, O_NOFOLLOW) &&
            !(errno == ENOTDIR ? follow(walk, name) : fail(walk->err, errno)))
            return false;
    return true;
}

bool chase_folder(struct folder from, const char *path, struct folder *folder, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    struct path_walk walk = {.err = err};

    if (from.is_behind_foreign_link)
        return refuse(err, "a folder above it");
    if (enter_without_links(from, path, folder))
        return true;
    if (*path != '/' && !enter(&walk, FD(from), ".", 0))
        return fail(err, errno);
    if (!walk_path(&walk, arena_strdup(&scratch, path)))
        folder_cleanup(&walk.folder);
    *folder = walk.folder;
    return folder->handle != 0;
}

bool chase(struct chased *place, struct folder from, const char *path, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    size_t end = strlen(path);

    while (end && path[end - 1] == '/')
        end--;

    const char *slash = memrchr(path, '/', end);
    const size_t start = slash ? (size_t)(slash - path) + 1 : 0;
    if (end - start > NAME_MAX)
        return fail(err, ENAMETOOLONG);
    *(char *)mempcpy(place->name, path + start, end - start) = '\0';
    /* An install makes thousands of files, each straight in an open folder. */
    place->folder = from;
    if (!slash && !from.is_behind_foreign_link)
        return true;
    if (!chase_folder(from, arena_strndup(&scratch, path, start), &place->opened, err))
        return false;
    place->folder = place->opened;
    return true;
}

void chased_cleanup(struct chased *place)
{
    folder_cleanup(&place->opened);
}

bool chase_open(struct folder from, const char *path, int flags, unsigned mode, struct file *file,
                struct error *err)
{
    AUTO(chased) struct chased place = {0};

    if (!chase(&place, from, path, err))
        return false;
    file->handle =
        HANDLE(openat(FD(place.folder), place.name, flags | O_NOFOLLOW | O_CLOEXEC, mode));
    return file_is_open(*file) || fail(err, errno);
}

bool chased_set_mode(const struct chased *place, unsigned mode, enum shared_inode shared)
{
    AUTO(file) struct file file = {0};
    char by_descriptor[32];

    /* fchmod refuses an O_PATH descriptor, which is all that an unreadable file gives. */
    const bool is_readable =
        chase_open(place->folder, place->name, O_RDONLY | O_NONBLOCK, 0, &file, IGNORE_ERROR);
    if (!is_readable && !chase_open(place->folder, place->name, O_PATH, 0, &file, IGNORE_ERROR))
        return false;

    const struct file_info info = file_info_of(file);
    const bool may_share = shared == SHARED_INODE_OF_FOLDERS_OWNER &&
                           info.user == file_info_in(place->folder, ".").user;
    if (info.type != FILE_FOLDER && (info.type != FILE_REGULAR || (info.links > 1 && !may_share)))
        return false;
    snprintf(by_descriptor, sizeof by_descriptor, "/proc/self/fd/%d", FD(file));
    return (is_readable ? fchmod(FD(file), mode) : chmod(by_descriptor, mode)) == 0 &&
           file_info_of(file).mode == mode;
}
