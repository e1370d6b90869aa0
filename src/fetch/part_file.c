#include "fetch/part_file.h"

#include "extract/writer.h"
#include "os/file.h"
#include "os/system.h"

#define IDLE UINT64_MAX

static uint64_t limit_of(const struct spool *spool)
{
    return spool->expected ? spool->expected : TREE_MAX_BYTES;
}

static void start(struct spool *spool, uint64_t have)
{
    monitor_init(&spool->monitor);
    array_each (cursor, spool->cursors)
        *cursor = IDLE;
    spool->claimed = spool->received = have;
    spool->tail = limit_of(spool);
    spool->open = true;
}

bool spool_open(struct spool *spool, const char *path, uint64_t expected, struct error *err)
{
    *spool = (struct spool){.expected = expected};
    if (!file_open(AT_FDCWD, path, O_RDWR | O_CREAT, 0666, &spool->fd, err))
        return false;

    /*
     * A run that was killed leaves holes between its pieces, and the block before a hole may be
     * part written. Where holes cannot be seen, the digest tells, and the download starts again.
     */
    uint64_t size = file_info_at(spool->fd, "").size;
    uint64_t hole = fd_first_hole(spool->fd);
    uint64_t have = hole < size ? hole - LESSER(hole, 128 * KIB) : size;
    start(spool, have <= expected ? have : 0);
    return size == spool->claimed || fd_truncate(spool->fd, spool->claimed, err);
}

bool spool_open_whole(struct spool *spool, const char *path, struct error *err)
{
    *spool = (struct spool){.complete = true};
    if (!file_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK, 0, &spool->fd, err))
        return false;
    start(spool, file_info_at(spool->fd, "").size);
    return true;
}

/* How many bytes from the start are all there. The caller is inside the monitor. */
static uint64_t unbroken(const struct spool *spool)
{
    uint64_t length = spool->claimed;

    array_each (cursor, spool->cursors)
        length = LESSER(length, *cursor);
    return length;
}

void spool_cleanup(struct spool *spool)
{
    struct error ignored;

    if (!spool->open)
        return;
    if (!spool->complete)
        BEST_EFFORT(fd_truncate(spool->fd, unbroken(spool), &ignored));
    spool->open = false;
    fd_cleanup(&spool->fd);
    monitor_cleanup(&spool->monitor);
}

bool spool_claim(struct spool *spool, unsigned writer, uint64_t length, uint64_t *start,
                 uint64_t *end)
{
    monitor_enter(&spool->monitor);

    uint64_t limit = spool->tail;
    bool any = spool->claimed < limit;

    *start = spool->claimed;
    spool->claimed = length ? LESSER(*start + length, limit) : limit;
    *end = length ? spool->claimed : 0;
    spool->cursors[writer] = any ? *start : IDLE;
    monitor_leave_changed(&spool->monitor);
    return any;
}

bool spool_claim_tail(struct spool *spool, unsigned writer, uint64_t *start, uint64_t *end)
{
    const uint64_t length = 512 * KIB;

    monitor_enter(&spool->monitor);
    bool free = spool->claimed + length < spool->expected;
    if (free) {
        *start = spool->cursors[writer] = spool->tail = spool->expected - length;
        *end = spool->expected;
    }
    monitor_leave(&spool->monitor);
    return free;
}

void spool_finish_tail(struct spool *spool, unsigned writer)
{
    monitor_enter(&spool->monitor);
    spool->tail_written = true;
    spool->cursors[writer] = IDLE;
    monitor_leave_changed(&spool->monitor);
}

void spool_claim_rest(struct spool *spool)
{
    monitor_enter(&spool->monitor);
    spool->claimed = spool->expected;
    monitor_leave(&spool->monitor);
}

bool spool_write(struct spool *spool, unsigned writer, const void *bytes, size_t size,
                 struct error *err)
{
    monitor_enter(&spool->monitor);
    uint64_t offset = spool->cursors[writer];
    monitor_leave(&spool->monitor);

    if (offset + size > limit_of(spool))
        return error_set(err, ERROR_INTEGRITY, "it is larger than its source says");
    if (!fd_write_at(spool->fd, offset, bytes, size, err))
        return false;

    monitor_enter(&spool->monitor);
    spool->cursors[writer] += size;
    spool->received += size;
    monitor_leave_changed(&spool->monitor);
    return true;
}

void spool_complete(struct spool *spool)
{
    monitor_enter(&spool->monitor);
    spool->complete = true;
    monitor_leave_changed(&spool->monitor);
}

void spool_abandon(struct spool *spool)
{
    monitor_enter(&spool->monitor);
    spool->abandoned = true;
    monitor_leave_changed(&spool->monitor);
}

bool spool_is_abandoned(struct spool *spool)
{
    monitor_enter(&spool->monitor);
    bool abandoned = spool->abandoned;
    monitor_leave(&spool->monitor);
    return abandoned;
}

uint64_t spool_received(struct spool *spool)
{
    monitor_enter(&spool->monitor);
    uint64_t received = spool->received;
    monitor_leave(&spool->monitor);
    return received;
}

/* Where the written bytes at `offset` end. The caller is inside the monitor. */
static uint64_t written_until(const struct spool *spool, uint64_t offset)
{
    return spool->tail_written && offset >= spool->tail ? spool->expected : unbroken(spool);
}

/* Waits, inside the monitor, until the byte at `offset` is there or never will be. */
static bool await(struct spool *spool, uint64_t offset, struct error *err)
{
    while (!spool->complete && !spool->abandoned && written_until(spool, offset) <= offset)
        monitor_wait(&spool->monitor);
    return spool->abandoned ? error_set(err, ERROR_CANCELLED, "no longer needed")
                            : interrupt_check(err);
}

static bool read_spool(void *context, uint64_t offset, void *buffer, size_t size,
                       struct chunk *chunk, struct error *err)
{
    struct spool *spool = context;

    monitor_enter(&spool->monitor);
    bool wanted = await(spool, offset, err);
    uint64_t end = written_until(spool, offset);
    monitor_leave(&spool->monitor);

    *chunk = (struct chunk){buffer, (size_t)LESSER(size, end - LESSER(end, offset))};
    return wanted && fd_read_at(spool->fd, offset, buffer, chunk->size, &chunk->size, err);
}

static bool size_of_spool(void *context, uint64_t *size, struct error *err)
{
    struct spool *spool = context;
    uint64_t last = spool->expected ? spool->expected - 1 : UINT64_MAX;

    monitor_enter(&spool->monitor);
    bool wanted = await(spool, last, err);
    *size = written_until(spool, last);
    monitor_leave(&spool->monitor);
    return wanted;
}

struct input spool_input(struct spool *spool)
{
    return (struct input){read_spool, size_of_spool, spool};
}
