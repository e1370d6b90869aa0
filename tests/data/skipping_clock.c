/*
 * For LD_PRELOAD: a monotonic clock that a test can put forward, so that it need not wait for a
 * time limit. The clock is ahead by one second for each byte in the file SKIPPING_CLOCK.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static time_t skipped(void)
{
    const char *path = getenv("SKIPPING_CLOCK");
    struct stat status;

    return path && stat(path, &status) == 0 ? status.st_size : 0;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);

    if (result == 0 && clock_id == CLOCK_MONOTONIC)
        tp->tv_sec += skipped();
    return result;
}

/* The kernel compares a deadline with the true clock. All of cudafetch's are monotonic. */
int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                           const struct timespec *abstime)
{
    const struct timespec deadline = {abstime->tv_sec - skipped(), abstime->tv_nsec};

    return pthread_cond_clockwait(cond, mutex, CLOCK_MONOTONIC, &deadline);
}
