/*
 * Files, by descriptor or by a path that is relative to a folder's descriptor (`at`). Pass
 * AT_FDCWD with an ordinary path. Every descriptor is closed on exec.
 */
#pragma once

#include "util/error.h"
#include "util/sha256.h"
#include "util/text.h"

#include <fcntl.h>

/* For `AUTO(fd) int fd = -1`. */
void fd_cleanup(int *fd);

enum file_type {
    FILE_ABSENT,
    FILE_REGULAR,
    FILE_FOLDER,
    FILE_LINK,
    FILE_OTHER
};

struct file_info {
    enum file_type type;
    unsigned mode;   /* permission bits */
    uint64_t size;   /* in bytes */
    int64_t time_ns; /* last modification, since 1970 */
    uint64_t device, inode;
    uint64_t links; /* how many names it has */
    unsigned user, group;
};

/* What the path leads to, through any links. What cannot be reached is absent. */
struct file_info file_info(const char *path);
/* The entry itself: a link is not followed. An empty path means `at`, which may be any file. */
struct file_info file_info_at(int at, const char *path);
bool file_exists(const char *path);
bool file_is_folder(const char *path);
bool file_is_program(const char *path);
bool file_is_readable(int at, const char *path);
bool file_is_writable(const char *path);
/* Whether a user other than this process's owns it. */
bool file_is_another_users(const char *path);
/* Whether one of the folders in a relative path is a link. */
bool file_is_behind_link(int at, const char *path);
bool file_same(const char *a, const char *b);
bool file_info_same(struct file_info a, struct file_info b);

/* `flags` are open(2)'s. On failure errno is kept. */
MUST_CHECK bool file_open(int at, const char *path, int flags, unsigned mode, int *fd,
                          struct error *err);
/* Opens a new file that has no name, and is gone once closed. */
MUST_CHECK bool file_open_nameless(int *fd, struct error *err);
/* Reads until `size` bytes or the end of the file. */
MUST_CHECK bool fd_read_at(int fd, uint64_t offset, void *bytes, size_t size, size_t *got,
                           struct error *err);
MUST_CHECK bool fd_write_at(int fd, uint64_t offset, const void *bytes, size_t size,
                            struct error *err);
MUST_CHECK bool fd_truncate(int fd, uint64_t size, struct error *err);
/* Whatever the umask is. A file system that has no modes is let be. */
void fd_set_mode(int fd, unsigned mode);
/* Where the first unwritten block begins; the size if there is none, or none can be seen. */
uint64_t fd_first_hole(int fd);
MUST_CHECK bool fd_set_time(int fd, int64_t time_ns, struct error *err);
/* Closes a file that was written: network file systems report a full disk only here. */
MUST_CHECK bool fd_close(int *fd, struct error *err);
/* Shares the source's blocks, where the file system can. Returns whether it did. */
bool fd_reflink(int from, int to);
MUST_CHECK bool fd_copy(int from, int to, struct error *err);

/* Reads a whole file of at most `limit` bytes. It may be a pipe, or lie in /proc. */
MUST_CHECK bool file_read(struct arena *arena, const char *path, size_t limit,
                          struct buffer *content, struct error *err);
/* The same for a regular file that is optional: null if it cannot be read. */
const char *file_text(struct arena *arena, const char *path, size_t limit);
MUST_CHECK bool file_digest(const char *path, struct digest *digest, uint64_t *size,
                            struct error *err);
/*
 * Replaces the file in one step, and durably: a reader sees the old content or the new. It keeps
 * its mode and owner; `mode` is for a new one.
 */
MUST_CHECK bool file_write(const char *path, const void *bytes, size_t size, unsigned mode,
                           struct error *err);
/* Makes a new, read-only file, in a folder that nobody else is looking at yet. */
MUST_CHECK bool file_create(const char *path, const char *text, struct error *err);
MUST_CHECK bool file_write_text(const char *path, const char *text, struct error *err);
/* On failure errno is kept. */
MUST_CHECK bool file_rename(const char *from, const char *to, struct error *err);
/* Returns whether the file now has that mode. */
bool file_set_mode(int at, const char *path, unsigned mode);
/*
 * Gives a file those of the permission `bits` that its folder has, so that one user's umask does
 * not shut others out of a place that they share. Returns whether that changed anything.
 */
bool file_share(const char *path, unsigned bits);
/* Lets all who may read `folder` read this path inside it, as far as it is ours. */
void file_share_below(const char *folder, const char *path);
/* Sets the time of a file to now, if we may. */
void file_touch(int at, const char *path);
/* Makes a second name for a file, where the file system can. Returns whether it did. */
bool file_hard_link(int from_at, const char *from, int to_at, const char *to);

/* A link's target, or null if the path is not a link. */
const char *link_target(struct arena *arena, int at, const char *path);
MUST_CHECK bool link_create(int at, const char *path, const char *target, struct error *err);
/* Makes or replaces a link in one step. */
MUST_CHECK bool link_replace(const char *path, const char *target, struct error *err);

/* The path from the root. A link is resolved only where ".." follows it. */
const char *file_absolute(struct arena *arena, const char *path);
/* The path from the root with every link resolved, or null if there is no such file. */
const char *file_resolve(struct arena *arena, const char *path);
/* A path beside `path`, for a file that is about to be renamed to it. */
const char *file_temporary_name(struct arena *arena, const char *path);
/* Whether the name is one that file_temporary_name or scratch_create makes. */
bool file_is_temporary(const char *path);
