/* Folders, and the disks that they lie on. */
#pragma once

#include "os/file.h"

/* Makes a folder and any missing parents. */
MUST_CHECK bool folder_create(const char *path, struct error *err);
/* Makes one folder. `made` is false if it was there already. */
MUST_CHECK bool folder_create_new(const char *path, bool *made, struct error *err);
/* Makes one folder inside `at`, unless that name is taken. On failure errno is kept. */
MUST_CHECK bool folder_create_at(int at, const char *path, struct error *err);
bool folder_may_enter(const char *path);
/* The names in a folder, sorted. A folder that cannot be read has none. */
struct strings folder_names(struct arena *arena, const char *path);
/* The paths inside `folder` that match a shell pattern, sorted. The folder itself is literal. */
struct strings folder_glob(struct arena *arena, const char *folder, const char *pattern);
/* Paths below a folder, relative to it. */
struct folder_contents {
    struct strings files;   /* and links, and all else that is no folder */
    struct strings folders; /* each after those that it holds */
};

/* Follows no link. */
struct folder_contents folder_walk(struct arena *arena, const char *path);

/* Removes a file, a link or a whole tree. Follows no link. What is absent counts as removed. */
MUST_CHECK bool folder_remove(const char *path, struct error *err);
/* The same for leftovers, where a failure changes nothing that matters. */
void folder_discard(const char *path);
/* Returns whether the folder was empty, and is gone. */
bool folder_remove_if_empty(const char *path);
/* The bytes in the files of a tree. */
uint64_t folder_size(const char *path);
/* Makes a file, or a folder's entries, survive a power cut, where the file system can. */
void folder_sync(const char *path);

struct disk {
    uint64_t device, free_bytes;
    bool writable, runs_programs;
};

/* The disk that holds the path, or would hold it if it were made. */
struct disk disk_of(const char *path);

/* A folder for temporary files. Cleaning up removes it, unless `path` was set to null. */
struct scratch {
    const char *path;
};

/* Makes a new folder in `parent`, and `parent` if need be. The name lives in the arena. */
MUST_CHECK bool scratch_create(struct arena *arena, const char *parent, struct scratch *scratch,
                               struct error *err);
/*
 * Makes one in the first place that has room and lets programs run: among `preferred`, then
 * $TMPDIR, $XDG_RUNTIME_DIR and /tmp.
 */
MUST_CHECK bool scratch_create_runnable(struct arena *arena, const struct strings *preferred,
                                        struct scratch *scratch, struct error *err);
void scratch_cleanup(struct scratch *scratch);

/* In seconds. What is this old was left by a run that was killed. */
#define SCRATCH_ABANDONED (24 * 60 * 60)
/* Removes our temporary files and folders in `parent` that are of this age; with 0, all. */
void scratch_sweep(const char *parent, int64_t age);
