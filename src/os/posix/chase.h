/*
 * Every call that changes a file reaches it through here, so that another user cannot redirect the
 * change with a link. As with systemd's CHASE_SAFE, a link that is neither ours nor root's is
 * followed only to a folder that the link's owner owns too. Each step starts from the descriptor of
 * the last, so nothing can be swapped between the check and the change.
 *
 * A failure sets errno, which is ENOLINK for such a link, and leaves the bare reason in the error
 * for the caller to wrap.
 */
#pragma once

#include "os/folder.h"

#include <limits.h>

/* A name in an open folder, for the *at(2) calls. The name itself may be a link, or absent. */
struct chased {
    struct folder folder; /* may be borrowed from the caller */
    struct folder opened;
    char name[NAME_MAX + 1];
};

/* A relative path starts at `from`. */
MUST_CHECK bool chase(struct chased *place, struct folder from, const char *path,
                      struct error *err);
void chased_cleanup(struct chased *place);

/* The same way to a folder, which may be a link itself. The descriptor is an O_PATH one. */
MUST_CHECK bool chase_folder(struct folder from, const char *path, struct folder *folder,
                             struct error *err);
/* As openat(2), by the same way. It fails if the last name is a link. */
MUST_CHECK bool chase_open(struct folder from, const char *path, int flags, unsigned mode,
                           struct file *file, struct error *err);

enum shared_inode {
    SHARED_INODE_NEVER,
    SHARED_INODE_OF_FOLDERS_OWNER /* another user's file may have been linked into the folder */
};

/* Returns whether it now has that mode. `shared` is for a file that has other names too. */
bool chased_set_mode(const struct chased *place, unsigned mode, enum shared_inode shared);
