/*
 * The one rule for deleting and overwriting. A file is ours only if its content is what a record of
 * ours says that we wrote, or it has one of our temporary names. Whatever else is in the way is
 * kept: it is moved, and the user is told where. A folder is ours only if it holds our marker.
 */
#pragma once

#include "extract/tree.h"
#include "util/sha256.h"

/* A file of a fixed name and text. */
struct marker {
    const char *name, *text;
};

bool ownership_is_marked(const char *folder, const struct marker *marker);
/* Leaves any file of that name as it is. */
MUST_CHECK bool ownership_mark(const char *folder, const struct marker *marker, struct error *err);
void ownership_unmark(const char *folder, const struct marker *marker);

/* Whether the path is a regular file with this SHA-256, in hexadecimal. Either may be null. */
bool ownership_has_digest(const char *path, const char *digest);

/*
 * The files and links in `tree->root` that neither its index nor that of `successor` accounts for.
 * `successor` is a tree that takes its place, or null. A lost index is an empty one.
 */
struct strings ownership_untracked(struct arena *arena, const struct tree *tree,
                                   const struct tree *successor);

/*
 * Deletes what either index proves to be ours, what `successor` has a hard link to, and the
 * folders that this empties. It reads every other file in full.
 */
MUST_CHECK bool ownership_remove_tree(const struct tree *tree, const struct tree *successor,
                                      struct error *err);

/* Deletes one of our own records, such as an index, if it still `parses` as one, or is empty. */
MUST_CHECK bool ownership_remove_record(const char *path, bool parses, struct error *err);

/*
 * Moves a file or folder out of the way, unless it is absent or an empty folder: into the folder
 * `kept`, or if that is null to a new name beside it. Says where in `notes`, unless that is null.
 */
MUST_CHECK bool ownership_keep(struct arena *arena, const char *path, const char *kept,
                               struct strings *notes, struct error *err);

/* The note for a file or folder that ownership_keep has moved to `place`. */
const char *ownership_kept_note(struct arena *arena, const char *place);
