#include "os/posix/cgroup.h"

#include "os/file.h"
#include "util/path.h"

#include <string.h>

/* The files of a group hold an amount between them, and for a quota its period. */
struct limit {
    const char *controller; /* empty in v2, where all are in one hierarchy */
    const char *files;
};

static uint64_t read_limit(const char *group, const struct limit *limit)
{
    AUTO(arena) struct arena scratch = {0};
    struct strings files = strings_split(&scratch, limit->files, " ");
    struct strings words = {0};
    uint64_t amount;
    uint64_t period = 1;

    vec_each (file, &files) {
        const char *path =
            arena_printf(&scratch, "/sys/fs/cgroup/%s%s/%s", limit->controller, group, *file);
        struct strings more = strings_split(&scratch, file_text(&scratch, path, KIB), " \n");

        strings_extend(&scratch, &words, &more);
    }
    /* No limit is "max" or "-1". */
    if (words.count == 0 || !text_to_number(words.items[0], &amount) ||
        (words.count > 1 && !text_to_number(words.items[1], &period)) || period == 0)
        return UINT64_MAX;
    return amount / period + (amount % period != 0);
}

/* A line of /proc/self/cgroup is "4:cpu,cpuacct:/path", or in v2 "0::/path". */
static const char *own_group(struct arena *arena, const char *controller)
{
    struct strings lines =
        strings_split(arena, file_text(arena, "/proc/self/cgroup", 64 * KIB), "\n");

    vec_each (line, &lines) {
        char *rest = arena_strdup(arena, *line);

        text_next_field(&rest, ':');
        const char *names = rest ? text_next_field(&rest, ':') : "";
        if (rest &&
            strstr(arena_printf(arena, ",%s,", names), arena_printf(arena, ",%s,", controller)))
            return rest;
    }
    return "/";
}

/* A container may see its own group as the root, so the folders of the path need not exist. */
static uint64_t lowest(const struct limit *limits, size_t count)
{
    AUTO(arena) struct arena scratch = {0};
    uint64_t amount = UINT64_MAX;

    for (const struct limit *limit = limits; limit < limits + count; limit++) {
        const char *group = own_group(&scratch, limit->controller);

        for (;; group = path_parent(&scratch, group)) {
            uint64_t here = read_limit(group, limit);

            amount = MIN(amount, here);
            if (strlen(group) <= 1)
                break;
        }
    }
    return amount;
}

uint64_t cgroup_cpu_limit(void)
{
    static const struct limit limits[] = {{"", "cpu.max"},
                                          {"cpu", "cpu.cfs_quota_us cpu.cfs_period_us"}};

    return lowest(limits, COUNT(limits));
}

uint64_t cgroup_memory_limit(void)
{
    static const struct limit limits[] = {
        {"", "memory.max"}, {"", "memory.high"}, {"memory", "memory.limit_in_bytes"}};

    return lowest(limits, COUNT(limits));
}
