#include "os/lock.h"

#include "os/file.h"
#include "os/system.h"

#include <errno.h>
#include <sys/file.h>

enum lock_result lock_try(struct lock *lock, const char *path, bool shared)
{
    AUTO(fd) int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);

    if (fd < 0)
        fd = open(path, O_RDONLY | O_CLOEXEC); /* another user's, in a shared cache */
    if (fd < 0)
        return LOCK_UNSUPPORTED;
    if (flock(fd, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? LOCK_BUSY : LOCK_UNSUPPORTED;
    /* The last holder may have removed the file, and a lock on a removed file excludes nobody. */
    if (file_info_at(fd, "").inode != file_info(path).inode)
        return LOCK_BUSY;
    *lock = (struct lock){.installed = true, .fd = fd};
    fd = -1;
    return LOCK_TAKEN;
}

bool lock_wait(struct lock *lock, const char *path, bool shared, struct error *err)
{
    while (lock_try(lock, path, shared) == LOCK_BUSY) {
        if (!interrupt_check(err))
            return false;
        clock_sleep(0.05);
    }
    return true;
}

void lock_cleanup(struct lock *lock)
{
    if (lock->installed) {
        flock(lock->fd, LOCK_UN); /* a forked child may still have the descriptor */
        fd_cleanup(&lock->fd);
    }
    lock->installed = false;
}

bool lock_is_taken(const char *path)
{
    AUTO(fd) int fd = open(path, O_RDWR | O_CLOEXEC);

    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}
