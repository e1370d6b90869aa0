/*
 * Locks between processes, and between threads. The kernel drops one when its holder dies. Some
 * network file systems have none, so correctness must not depend on one: results are published by
 * rename, and locks only avoid duplicate work.
 */
#pragma once

#include "os/file.h"

struct lock {
    struct file file; /* open only while the lock is held */
};

static inline bool lock_is_held(const struct lock *lock)
{
    return file_is_open(lock->file);
}

enum lock_result {
    LOCK_TAKEN,
    LOCK_BUSY,
    LOCK_UNSUPPORTED
};

/* Tries once for the lock on a file, which is made if need be. Shared holders admit each other. */
enum lock_result lock_try(struct lock *lock, const char *path, bool shared);
/* Waits for it. Fails only on an interrupt; where there are no locks, none is held. */
MUST_CHECK bool lock_wait(struct lock *lock, const char *path, bool shared, struct error *err);
void lock_cleanup(struct lock *lock);
/* Whether anyone holds it now, and so whether to tell the user of a wait. */
bool lock_is_taken(const char *path);
