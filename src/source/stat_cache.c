#include "source/stat_cache.h"

#include "os/folder.h"
#include "os/system.h"
#include "util/path.h"

#include <inttypes.h>
#include <string.h>

enum {
    MEMO_FORMAT = 1,
    /* Within the coarsest tick of a file system's clock, a second change leaves no trace. */
    SETTLED_AFTER_SECONDS = 2
};

struct memo memo_recall(struct arena *arena, const char *folder, const char *file,
                        const char *topic)
{
    struct file_info info = file_info(file);
    const char *key = arena_printf(arena, "%s\n%s", topic, file);
    struct memo memo = {0};

    if (info.time_ns / NS_PER_SECOND + SETTLED_AFTER_SECONDS >= clock_date())
        return memo;
    memo.path = arena_printf(arena, "%s/%s.memo", folder, digest_of(key, strlen(key)).hex);
    memo.stamp = arena_printf(arena, "%d %" PRIu64 " %" PRId64 " %" PRIu64 "\n", MEMO_FORMAT,
                              info.size, info.time_ns, info.inode);

    const char *saved = file_text(arena, memo.path, 16 * MIB);
    memo.text = saved ? text_after(saved, memo.stamp) : NULL;
    return memo;
}

void memo_save(const struct memo *memo, const char *text)
{
    AUTO(arena) struct arena scratch = {0};
    struct error ignored;

    BEST_EFFORT(
        memo->path && folder_create(path_parent(&scratch, memo->path), &ignored) &&
        file_write_text(memo->path, arena_printf(&scratch, "%s%s", memo->stamp, text), &ignored));
}
