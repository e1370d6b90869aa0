#include "cache/gc.h"

#include "os/system.h"
#include "util/path.h"

#include <string.h>

#define DIGEST_PATTERN HEX_16 HEX_16 HEX_16 HEX_16
#define HEX_16 HEX_4 HEX_4 HEX_4 HEX_4
#define HEX_4 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]"

static struct strings list_trees(struct arena *arena, const struct cache *cache)
{
    struct strings paths = folder_glob(arena, cache->root, "trees/" DIGEST_PATTERN "-*");
    struct strings trees = {0};

    vec_each (path, &paths)
        if (file_info_nofollow(*path).type == FILE_FOLDER)
            strings_push(arena, &trees, *path);
    return trees;
}

struct cache_usage cache_measure(const struct cache *cache)
{
    AUTO(arena) struct arena scratch = {0};
    uint64_t tree_bytes = folder_size(path_join(&scratch, cache->root, "trees"));
    uint64_t all = folder_size(cache->root);

    return (struct cache_usage){.trees = list_trees(&scratch, cache).count,
                                .tree_bytes = tree_bytes,
                                .other_bytes = all - MIN(all, tree_bytes),
                                .kept_bytes = folder_size(path_parent(&scratch, cache->kept))};
}

/* Whether its owner has shut us out of any of it. */
static bool is_closed(struct arena *arena, const char *folder, const struct tree *tree)
{
    bool closed = !folder_may_enter(folder);

    vec_each (entry, tree) {
        const char *path = path_join(arena, tree->root, entry->path);

        closed = closed || (file_exists(path) && !file_is_readable(path));
    }
    return closed && file_is_another_users(folder);
}

bool cache_verify(struct arena *arena, const struct cache *cache, struct cache_check *check,
                  struct error *err)
{
    struct strings folders = list_trees(arena, cache);

    *check = (struct cache_check){0};
    vec_each (folder, &folders) {
        AUTO(arena) struct arena scratch = {0};
        struct error problem;
        struct tree tree;

        if (!interrupt_check(err))
            return false;

        bool whole = cache_load(&scratch, *folder, TREE_CHECK_CONTENT, &tree, &problem);
        if (!whole && is_closed(&scratch, *folder, &tree)) {
            check->unreadable++;
            continue;
        }
        check->read++;
        if (whole)
            continue;
        strings_printf(arena, &check->damaged, "%s: %s", *folder, problem.message);
        BEST_EFFORT(cache_remove_tree(cache, *folder, NULL, &problem));
    }
    return true;
}

bool cache_is_busy(struct arena *arena, const struct cache *cache)
{
    return lock_is_taken(path_join(arena, cache->root, CACHE_LOCK));
}

bool cache_lock_alone(struct arena *arena, struct cache *cache, struct error *err)
{
    return lock_wait(&cache->in_use, path_join(arena, cache->root, CACHE_LOCK), false, err);
}

/* In a group's cache, what another user made may be beyond our reach. */
static bool forgive(const char *path, size_t *denied)
{
    *denied += file_is_another_users(path);
    return file_is_another_users(path);
}

struct strings cache_unused(struct arena *arena, const struct cache *cache, const struct map *used)
{
    struct strings trees = list_trees(arena, cache), unused = {0};
    struct strings partial = folder_glob(arena, cache->root, "downloads/" DIGEST_PATTERN ".part");

    vec_each (folder, &trees)
        if (!map_get(used,
                     arena_strndup(arena, path_name(*folder), strcspn(path_name(*folder), "."))))
            strings_push(arena, &unused, *folder);
    vec_each (path, &partial)
        if (file_info_nofollow(*path).type == FILE_REGULAR)
            strings_push(arena, &unused, *path);
    return unused;
}

bool cache_clean(const struct cache *cache, const struct map *used, size_t *denied,
                 struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    struct strings unused = cache_unused(&scratch, cache, used);

    *denied = 0;
    vec_each (path, &unused)
        if (!(text_ends(*path, ".part") ? folder_remove(*path, err)
                                        : cache_remove_tree(cache, *path, NULL, err)) &&
            !forgive(*path, denied))
            return !file_is_writable(path_parent(&scratch, *path)) &&
                   error_hint(err, "the same command, where you may write to the cache");
    scratch_sweep(path_join(&scratch, cache->root, "staging"), 0);
    scratch_sweep(path_join(&scratch, cache->root, "indexes"), 0);
    return true;
}

void cache_sweep(const struct cache *cache)
{
    AUTO(arena) struct arena scratch = {0};
    AUTO(lock) struct lock alone = {0};
    const char *staging = path_join(&scratch, cache->root, "staging");

    scratch_sweep(path_join(&scratch, cache->root, "scratch"), SCRATCH_ABANDONED);
    if (folder_names(&scratch, staging).count &&
        lock_try(&alone, path_join(&scratch, cache->root, CACHE_LOCK), false) == LOCK_TAKEN)
        scratch_sweep(staging, 0);
}
