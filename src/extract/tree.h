/*
 * A tree is a folder of read-only files and relative links, with an index that lists them. The
 * cache's entries are trees, and so are a prefix's generations.
 */
#pragma once

#include "os/folder.h"
#include "util/vec.h"

struct tree_entry {
    const char *path;   /* relative and normalized */
    const char *target; /* for a link, the path in the tree that it leads to; null for a file */
    uint64_t size;
    int64_t time; /* in whole seconds, which every file system and tar can keep */
    uint32_t crc; /* CRC-32, against accidental damage */
    bool executable;
    bool borrowed; /* another program's file, or a hard link to one: its mode and time are not ours
                    */
};

struct tree {
    const char *root;
    VEC(struct tree_entry);
};

uint32_t tree_crc(uint32_t crc, const void *bytes, size_t size);
uint64_t tree_size(const struct tree *tree);
/* A file's time, as an entry has it. */
int64_t tree_time_of(struct file_info info);
/* Orders the entries by path. */
void tree_sort(struct tree *tree);
/* What the link holds on disk: the way from its own folder to its target. */
const char *tree_link_text(struct arena *arena, const struct tree_entry *link);

MUST_CHECK bool tree_save(const struct tree *tree, const char *index_path, struct error *err);
MUST_CHECK bool tree_load(struct arena *arena, const char *root, const char *index_path,
                          struct tree *tree, struct error *err);
/* Adds the entries of an index's text, which it takes over and writes into. */
MUST_CHECK bool tree_parse(struct arena *arena, char *text, struct tree *tree, struct error *err);

enum tree_check {
    TREE_CHECK_QUICK,
    TREE_CHECK_CONTENT
};

/*
 * Fails if an entry differs from the index, and names the first. The quick check reads only those
 * files whose time has changed.
 */
MUST_CHECK bool tree_check(const struct tree *tree, enum tree_check depth, struct error *err);
/* How one file's content differs from its entry, such as "is missing"; or null. */
const char *tree_entry_change(struct folder root, const struct tree_entry *entry,
                              enum tree_check depth);
/* The same, or that a program may no longer be run. */
const char *tree_entry_damage(struct folder root, const struct tree_entry *entry,
                              enum tree_check depth);

/* Whatever the umask is, since a file may be linked into a prefix that others share. */
unsigned tree_entry_mode(const struct tree_entry *entry);
/* Gives each file its mode back, where we may. Returns how many had another. */
size_t tree_restore_modes(const struct tree *tree);
