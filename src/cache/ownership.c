#include "cache/ownership.h"

#include "os/folder.h"
#include "os/system.h"
#include "os/thread.h"
#include "util/map.h"
#include "util/path.h"

bool ownership_is_marked(const char *folder, const struct marker *marker)
{
    AUTO(arena) struct arena scratch = {0};

    return text_equal(file_text(&scratch, path_join(&scratch, folder, marker->name), KIB),
                      marker->text);
}

bool ownership_mark(const char *folder, const struct marker *marker, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    const char *path = path_join(&scratch, folder, marker->name);

    if (!file_create(path, marker->text, err))
        return err->os_cause == OS_CAUSE_NAME_TAKEN;
    file_share(path, 0044);
    return true;
}

void ownership_unmark(const char *folder, const struct marker *marker)
{
    AUTO(arena) struct arena scratch = {0};
    const char *path = path_join(&scratch, folder, marker->name);

    BEST_EFFORT(ownership_remove_record(path, ownership_is_marked(folder, marker), IGNORE_ERROR));
}

bool ownership_has_digest(const char *path, const char *digest)
{
    struct file_sums found;

    return path && digest && file_info_nofollow(path).type == FILE_REGULAR &&
           file_digest(path, &found, IGNORE_ERROR) && text_equal(found.digest.hex, digest);
}

/* Judges the files in a tree's folder, on several threads. */
struct tree_scan {
    struct arena arena;
    enum tree_check depth;
    struct folder root, successor_root;
    struct map entries, successor_entries; /* by path */
    struct folder_contents contents;
    struct strings relinked; /* its folders that are links in the successor */
    bool *ours;              /* for each file */
};

static void tree_scan_cleanup(struct tree_scan *scan)
{
    folder_cleanup(&scan->root);
    folder_cleanup(&scan->successor_root);
    arena_cleanup(&scan->arena);
}

static bool successor_shares(const struct tree_scan *scan, const char *path, struct file_info info)
{
    vec_each (folder, &scan->relinked)
        if (path_below(path, *folder))
            return false;
    return file_info_same(info, file_info_in(scan->successor_root, path));
}

static void judge(void *context, size_t index)
{
    const struct tree_scan *scan = context;
    const char *path = scan->contents.files.items[index];
    const struct tree_entry *entry = map_get(&scan->entries, path);
    const struct tree_entry *later = map_get(&scan->successor_entries, path);
    struct file_info info = file_info_in(scan->root, path);

    /* A power cut leaves new files empty, and an empty one has nothing to lose. */
    scan->ours[index] = (entry && !entry->target && info.type == FILE_REGULAR && info.size == 0) ||
                        successor_shares(scan, path, info) ||
                        (entry && !tree_entry_change(scan->root, entry, scan->depth)) ||
                        (later && !tree_entry_change(scan->root, later, TREE_CHECK_CONTENT));
}

static bool open_tree(struct arena *arena, const struct tree *tree, struct folder *root,
                      struct map *entries)
{
    if (!tree || file_info_nofollow(tree->root).type != FILE_FOLDER ||
        !folder_open(tree->root, root, IGNORE_ERROR))
        return false;
    vec_each (entry, tree)
        map_put(arena, entries, entry->path, entry);
    return true;
}

static struct tree_scan scan_tree(const struct tree *tree, const struct tree *successor,
                                  enum tree_check depth)
{
    struct tree_scan scan = {.depth = depth};

    open_tree(&scan.arena, successor, &scan.successor_root, &scan.successor_entries);
    if (open_tree(&scan.arena, tree, &scan.root, &scan.entries))
        scan.contents = folder_walk(&scan.arena, tree->root);
    vec_each (folder, &scan.contents.folders)
        if (file_info_in(scan.successor_root, *folder).type == FILE_LINK)
            strings_push(&scan.arena, &scan.relinked, *folder);
    scan.ours = arena_alloc(&scan.arena, scan.contents.files.count, sizeof *scan.ours);
    thread_share(scan.contents.files.count, judge, &scan);
    return scan;
}

struct strings ownership_untracked(struct arena *arena, const struct tree *tree,
                                   const struct tree *successor)
{
    AUTO(tree_scan) struct tree_scan scan = scan_tree(tree, successor, TREE_CHECK_QUICK);
    struct strings untracked = {0};

    for (size_t i = 0; i < scan.contents.files.count; i++)
        if (!scan.ours[i])
            strings_push(arena, &untracked, arena_strdup(arena, scan.contents.files.items[i]));
    return untracked;
}

bool ownership_remove_tree(const struct tree *tree, const struct tree *successor, struct error *err)
{
    AUTO(tree_scan) struct tree_scan scan = scan_tree(tree, successor, TREE_CHECK_CONTENT);

    for (size_t i = 0; i < scan.contents.files.count; i++)
        if (scan.ours[i] &&
            !folder_remove(path_join(&scan.arena, tree->root, scan.contents.files.items[i]), err))
            return false;
    vec_each (folder, &scan.contents.folders)
        folder_remove_if_empty(path_join(&scan.arena, tree->root, *folder));
    folder_remove_if_empty(tree->root);
    return true;
}

bool ownership_remove_record(const char *path, bool parses, struct error *err)
{
    struct file_info info = file_info_nofollow(path);

    return info.type != FILE_REGULAR || (!parses && info.size > 0) || folder_remove(path, err);
}

const char *ownership_kept_note(struct arena *arena, const char *place)
{
    struct strings files = {0};

    if (file_info_nofollow(place).type == FILE_FOLDER)
        files = folder_walk(arena, place).files;
    if (files.count > 1)
        return arena_printf(
            arena, "kept %zu files that are not as cudafetch wrote them, such as %s, in %s",
            files.count, files.items[0], place);
    return arena_printf(arena, "kept a file that is not as cudafetch wrote it, as %s",
                        files.count ? path_join(arena, place, files.items[0]) : place);
}

bool ownership_keep(struct arena *arena, const char *path, const char *kept, struct strings *notes,
                    struct error *err)
{
    enum file_type type = file_info_nofollow(path).type;

    if (type == FILE_ABSENT || folder_remove_if_empty(path))
        return true;

    const char *place = kept ? path_join(arena, kept, random_name(arena))
                             : arena_printf(arena, "%s.kept-%s", path, random_name(arena));
    if (kept && type != FILE_FOLDER)
        place = path_join(arena, place, path_name(path));
    if (!folder_create(path_parent(arena, place), err) || !file_rename(path, place, err))
        return error_wrap(err, "cannot move %s out of the way", path);
    if (notes)
        strings_push(arena, notes, ownership_kept_note(arena, place));
    return true;
}
