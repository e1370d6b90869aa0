/* The functions that are the same on every system. The rest are in posix/thread.c. */
#include "os/thread.h"

#include "os/system.h"

#include <stdatomic.h>

enum {
    SHARE_RUN = 128,
    SHARE_MAX_HELPERS = 3
};

struct share {
    size_t count;
    void (*work)(void *context, size_t index);
    void *context;
    atomic_size_t next;
};

static void take_share(void *context)
{
    struct share *share = context;

    for (size_t first; (first = atomic_fetch_add(&share->next, SHARE_RUN)) < share->count;)
        for (size_t i = first; i < MIN(first + SHARE_RUN, share->count); i++)
            share->work(share->context, i);
}

void thread_share(size_t count, void (*work)(void *context, size_t index), void *context)
{
    struct share share = {.count = count, .work = work, .context = context};
    struct thread helpers[SHARE_MAX_HELPERS] = {0};
    size_t wanted = MIN(count / SHARE_RUN, COUNT(helpers));

    for (size_t i = 0; i < wanted && i + 1 < cpu_count(); i++)
        thread_start(&helpers[i], take_share, &share);
    take_share(&share);
    array_each (helper, helpers)
        thread_cleanup(helper);
}
