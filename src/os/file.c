#include "os/file.h"

#include "os/system.h"
#include "util/path.h"

#include <errno.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void fd_cleanup(int *fd)
{
    int saved = errno;

    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

static struct file_info describe(int at, const char *path, int flags)
{
    struct stat status;

    if (fstatat(at, path, &status, flags) != 0)
        return (struct file_info){.type = FILE_ABSENT};
    return (struct file_info){
        .type = S_ISREG(status.st_mode)   ? FILE_REGULAR
                : S_ISDIR(status.st_mode) ? FILE_FOLDER
                : S_ISLNK(status.st_mode) ? FILE_LINK
                                          : FILE_OTHER,
        .mode = status.st_mode & 07777,
        .size = (uint64_t)status.st_size,
        .time_ns = (int64_t)((uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND +
                             (uint64_t)status.st_mtim.tv_nsec),
        .device = status.st_dev,
        .inode = status.st_ino,
        .links = status.st_nlink,
        .user = status.st_uid,
        .group = status.st_gid,
    };
}

struct file_info file_info(const char *path)
{
    return describe(AT_FDCWD, path, 0);
}

struct file_info file_info_at(int at, const char *path)
{
    return describe(at, path, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH);
}

bool file_exists(const char *path)
{
    return file_info(path).type != FILE_ABSENT;
}

bool file_is_folder(const char *path)
{
    return file_info(path).type == FILE_FOLDER;
}

bool file_is_program(const char *path)
{
    return file_info(path).type == FILE_REGULAR && access(path, X_OK) == 0;
}

bool file_is_readable(int at, const char *path)
{
    return faccessat(at, path, R_OK, 0) == 0;
}

bool file_is_another_users(const char *path)
{
    struct file_info info = file_info_at(AT_FDCWD, path);

    return info.type != FILE_ABSENT && info.user != user_id();
}

bool file_is_writable(const char *path)
{
    return access(path, W_OK) == 0;
}

bool file_is_behind_link(int at, const char *path)
{
    AUTO(arena) struct arena scratch = {0};

    while (*(path = path_parent(&scratch, path)))
        if (file_info_at(at, path).type == FILE_LINK)
            return true;
    return false;
}

bool file_info_same(struct file_info a, struct file_info b)
{
    return a.type != FILE_ABSENT && a.device == b.device && a.inode == b.inode;
}

bool file_same(const char *a, const char *b)
{
    return file_info_same(file_info(a), file_info(b));
}

bool file_open(int at, const char *path, int flags, unsigned mode, int *fd, struct error *err)
{
    *fd = openat(at, path, flags | O_CLOEXEC, mode);
    return *fd >= 0 || error_errno(err, "cannot %s %s", flags & O_CREAT ? "write" : "open", path);
}

bool file_open_nameless(int *fd, struct error *err)
{
    *fd = memfd_create("cudafetch", MFD_CLOEXEC);
    return *fd >= 0 || error_errno(err, "cannot make a temporary file");
}

bool fd_read_at(int fd, uint64_t offset, void *bytes, size_t size, size_t *got, struct error *err)
{
    for (*got = 0; *got < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(
            pread(fd, (char *)bytes + *got, size - *got, (off_t)(offset + *got)));

        if (count < 0)
            return error_errno(err, "cannot read");
        if (count == 0)
            break;
        *got += (size_t)count;
    }
    return true;
}

bool fd_write_at(int fd, uint64_t offset, const void *bytes, size_t size, struct error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(
            pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done)));

        if (count < 0)
            return error_errno(err, "cannot write");
        done += (size_t)count;
    }
    return true;
}

bool fd_truncate(int fd, uint64_t size, struct error *err)
{
    return ftruncate(fd, (off_t)size) == 0 || error_errno(err, "cannot resize a file");
}

void fd_set_mode(int fd, unsigned mode)
{
    fchmod(fd, mode);
}

uint64_t fd_first_hole(int fd)
{
    off_t hole = lseek(fd, 0, SEEK_HOLE);

    return hole < 0 ? file_info_at(fd, "").size : (uint64_t)hole;
}

bool fd_set_time(int fd, int64_t time_ns, struct error *err)
{
    const struct timespec times[2] = {
        {.tv_nsec = UTIME_OMIT},
        {.tv_sec = time_ns / NS_PER_SECOND, .tv_nsec = time_ns % NS_PER_SECOND},
    };

    return futimens(fd, times) == 0 || error_errno(err, "cannot set a file's time");
}

bool fd_close(int *fd, struct error *err)
{
    int result = close(*fd);

    *fd = -1;
    return result == 0 || error_errno(err, "cannot write");
}

bool fd_reflink(int from, int to)
{
    return ioctl(to, FICLONE, from) == 0;
}

bool fd_copy(int from, int to, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    const size_t step = 256 * KIB;
    char *bytes = arena_alloc(&scratch, step, 1);
    size_t got = step;

    for (uint64_t offset = 0; got == step; offset += got)
        if (!interrupt_check(err) || !fd_read_at(from, offset, bytes, step, &got, err) ||
            !fd_write_at(to, offset, bytes, got, err))
            return false;
    return true;
}

bool file_read(struct arena *arena, const char *path, size_t limit, struct buffer *content,
               struct error *err)
{
    AUTO(fd) int fd = -1;
    char bytes[64 * KIB];
    ssize_t count;

    *content = buffer_new(arena);
    if (!file_open(AT_FDCWD, path, O_RDONLY, 0, &fd, err))
        return false;
    while ((count = read(fd, bytes, sizeof bytes)) > 0) {
        if (content->length + (size_t)count > limit)
            return error_set(err, ERROR_FAILED, "%s is larger than the limit of %s", path,
                             text_size(arena, limit));
        buffer_add_bytes(content, bytes, (size_t)count);
    }
    return count == 0 || error_errno(err, "cannot read %s", path);
}

const char *file_text(struct arena *arena, const char *path, size_t limit)
{
    struct buffer content;
    struct error ignored;

    return file_info(path).type == FILE_REGULAR && file_read(arena, path, limit, &content, &ignored)
               ? content.text
               : NULL;
}

bool file_digest(const char *path, struct digest *digest, uint64_t *size, struct error *err)
{
    AUTO(sha256) struct sha256 hash = {0};
    AUTO(fd) int fd = -1;
    char bytes[128 * KIB];
    size_t got = sizeof bytes;

    if (!file_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK, 0, &fd, err))
        return false;
    for (*size = 0; got == sizeof bytes; *size += got) {
        if (!interrupt_check(err) || !fd_read_at(fd, *size, bytes, sizeof bytes, &got, err))
            return error_wrap(err, "%s", path);
        sha256_add(&hash, bytes, got);
    }
    *digest = sha256_finish(&hash);
    return true;
}

const char *file_temporary_name(struct arena *arena, const char *path)
{
    return path_join(arena, path_parent(arena, path),
                     arena_printf(arena, ".cudafetch-%s.tmp", random_name(arena)));
}

bool file_is_temporary(const char *path)
{
    const char *name = path_name(path);
    const char *random = text_after(name + (*name == '.'), "cudafetch-");

    return random && strspn(random, "0123456789abcdef") == RANDOM_NAME_LENGTH &&
           text_equal(random + RANDOM_NAME_LENGTH, *name == '.' ? ".tmp" : "");
}

bool file_rename(const char *from, const char *to, struct error *err)
{
    return rename(from, to) == 0 || error_errno(err, "cannot replace %s", to);
}

/* Only root may give a file away, but the members of its group may keep that. */
static void take_access_of(int fd, const struct file_info *old)
{
    if (old->type == FILE_REGULAR) {
        BEST_EFFORT(fchown(fd, old->user, old->group) == 0 || fchown(fd, (uid_t)-1, old->group));
        fd_set_mode(fd, old->mode);
    }
}

bool file_write(const char *path, const void *bytes, size_t size, unsigned mode, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    AUTO(fd) int fd = -1;
    const char *temporary = file_temporary_name(&scratch, path);
    const struct file_info old = file_info_at(AT_FDCWD, path);

    if (file_open(AT_FDCWD, temporary, O_WRONLY | O_CREAT | O_EXCL, mode, &fd, err)) {
        take_access_of(fd, &old);
        if (fd_write_at(fd, 0, bytes, size, err) && (fdatasync(fd) == 0 || errno == EINVAL) &&
            fd_close(&fd, err) && file_rename(temporary, path, err))
            return true;
    }
    error_errno(err, "cannot write %s", path);
    unlink(temporary);
    return false;
}

bool file_create(const char *path, const char *text, struct error *err)
{
    AUTO(fd) int fd = -1;

    return file_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL, 0444, &fd, err) &&
           fd_write_at(fd, 0, text, strlen(text), err) && fd_close(&fd, err);
}

bool file_write_text(const char *path, const char *text, struct error *err)
{
    return file_write(path, text, strlen(text), 0666, err);
}

bool file_set_mode(int at, const char *path, unsigned mode)
{
    return fchmodat(at, path, mode, 0) == 0 && file_info_at(at, path).mode == mode;
}

bool file_share(const char *path, unsigned bits)
{
    AUTO(arena) struct arena scratch = {0};
    unsigned mode = file_info(path).mode;
    unsigned wanted = mode | (file_info(path_parent(&scratch, path)).mode & bits);

    return wanted != mode && file_set_mode(AT_FDCWD, path, wanted);
}

void file_share_below(const char *folder, const char *path)
{
    AUTO(arena) struct arena scratch = {0};
    struct strings names = strings_split(&scratch, path, "/");

    vec_each (name, &names) {
        folder = path_join(&scratch, folder, *name);
        if (!file_is_another_users(folder))
            file_share(folder, file_is_folder(folder) ? 0055 : 0044);
    }
}

void file_touch(int at, const char *path)
{
    utimensat(at, path, NULL, AT_SYMLINK_NOFOLLOW);
}

bool file_hard_link(int from_at, const char *from, int to_at, const char *to)
{
    return linkat(from_at, from, to_at, to, 0) == 0;
}

const char *link_target(struct arena *arena, int at, const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(at, path, target, sizeof target);

    return length < 0 ? NULL : arena_strndup(arena, target, (size_t)length);
}

bool link_create(int at, const char *path, const char *target, struct error *err)
{
    return symlinkat(target, at, path) == 0 || error_errno(err, "cannot make the link %s", path);
}

bool link_replace(const char *path, const char *target, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    const char *temporary = file_temporary_name(&scratch, path);

    if (symlink(target, temporary) == 0 && rename(temporary, path) == 0)
        return true;
    error_errno(err, "cannot make the link %s", path);
    unlink(temporary);
    return false;
}

const char *file_resolve(struct arena *arena, const char *path)
{
    char resolved[PATH_MAX];

    return realpath(path, resolved) ? arena_strdup(arena, resolved) : NULL;
}

/* After a link, ".." is the folder above its target. After what is absent, it leads nowhere. */
static const char *folder_above(struct arena *arena, const char *path)
{
    const char *target =
        file_info_at(AT_FDCWD, path).type == FILE_LINK ? file_resolve(arena, path) : NULL;

    return file_exists(path) ? path_parent(arena, target ? target : path)
                             : path_join(arena, path, "..");
}

const char *file_absolute(struct arena *arena, const char *path)
{
    const char *absolute = *path == '/' ? "/" : file_resolve(arena, ".");
    struct strings names = strings_split(arena, path, "/");

    if (!absolute)
        return path;
    vec_each (name, &names) {
        if (text_equal(*name, ".."))
            absolute = folder_above(arena, absolute);
        else if (!text_equal(*name, "."))
            absolute = path_join(arena, absolute, *name);
    }
    return absolute;
}
