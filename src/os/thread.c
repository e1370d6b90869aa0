#include "os/thread.h"

#include "os/system.h"

#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static void *run(void *argument)
{
    struct thread *thread = argument;
    sigset_t blocked;

    /* An older libcurl writes to a closed TLS connection with no guard of its own. */
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    thread->work(thread->context);
    return NULL;
}

void thread_start(struct thread *thread, void (*work)(void *context), void *context)
{
    pthread_attr_t attributes;

    *thread = (struct thread){.running = true, .work = work, .context = context};
    pthread_attr_init(&attributes);
    /* The default of 8 MB each adds up under `ulimit -v`, which batch systems set. */
    pthread_attr_setstacksize(&attributes, MIB);

    int code = pthread_create(&thread->id, &attributes, run, thread);
    pthread_attr_destroy(&attributes);
    if (code != 0) {
        fprintf(stderr, "error: cannot start a thread: %s\n", strerror(code));
        _Exit(1);
    }
}

void thread_cleanup(struct thread *thread)
{
    if (thread->running)
        pthread_join(thread->id, NULL);
    thread->running = false;
}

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
    struct share share = {count, work, context};
    struct thread helpers[SHARE_MAX_HELPERS] = {0};
    size_t wanted = MIN(count / SHARE_RUN, COUNT(helpers));

    for (size_t i = 0; i < wanted && i + 1 < cpu_count(); i++)
        thread_start(&helpers[i], take_share, &share);
    take_share(&share);
    array_each (helper, helpers)
        thread_cleanup(helper);
}

void thread_keep_heaps_small(void)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 512 * 1024);
    mallopt(M_ARENA_MAX, 2); /* each reserves 64 MB of addresses, which `ulimit -v` counts */
#endif
}

void thread_nice(void)
{
    const int step = 6; /* a quarter of the weight; SCHED_IDLE would starve on a busy machine */

    /* On Linux each thread has its own nice value, and 0 names the caller. */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, (id_t)getpid()) + step);
}

void monitor_init(struct monitor *monitor)
{
    pthread_condattr_t attributes;

    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&monitor->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&monitor->mutex, NULL);
}

void monitor_cleanup(struct monitor *monitor)
{
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->mutex);
}

void monitor_enter(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->mutex);
}

void monitor_leave(struct monitor *monitor)
{
    pthread_mutex_unlock(&monitor->mutex);
}

void monitor_announce(struct monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
}

void monitor_leave_changed(struct monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
    pthread_mutex_unlock(&monitor->mutex);
}

void monitor_wait(struct monitor *monitor)
{
    struct timespec until;

    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += NS_PER_SECOND / 10;
    until.tv_sec += until.tv_nsec / NS_PER_SECOND;
    until.tv_nsec %= NS_PER_SECOND;
    pthread_cond_timedwait(&monitor->changed, &monitor->mutex, &until);
}
