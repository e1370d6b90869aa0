#include "extract/read_ahead.h"

#define BLOCK_SIZE (256 * KIB)
/* Most streams end sooner, and are not worth a thread. */
enum {
    BLOCKS_BEFORE_THREAD = 16
};

void read_ahead_open(struct read_ahead *read_ahead, const struct byte_range *range,
                     uint64_t expected)
{
    *read_ahead =
        (struct read_ahead){.open = true, .block_size = (size_t)MAX(MIN(expected, BLOCK_SIZE), 1)};
    decoder_open(&read_ahead->decoder, range);
    monitor_init(&read_ahead->monitor);
}

static bool fill(struct read_ahead *read_ahead, struct read_ahead_block *block, struct error *err)
{
    if (!block->bytes)
        block->bytes = arena_alloc(&read_ahead->arena, read_ahead->block_size, 1);
    return decoder_read(&read_ahead->decoder, block->bytes, read_ahead->block_size, &block->size,
                        err);
}

static void decode_ahead(void *context)
{
    struct read_ahead *read_ahead = context;
    bool more = true;

    monitor_enter(&read_ahead->monitor);
    while (more && !read_ahead->closing) {
        struct read_ahead_block *block =
            &read_ahead->blocks[read_ahead->filled % READ_AHEAD_BLOCKS];

        if (read_ahead->filled - read_ahead->taken ==
            READ_AHEAD_BLOCKS - 1) { /* the reader has the last one */
            monitor_wait(&read_ahead->monitor);
            continue;
        }
        monitor_leave_changed(&read_ahead->monitor);
        bool succeeded = fill(read_ahead, block, &read_ahead->error);
        monitor_enter(&read_ahead->monitor);

        read_ahead->failed = !succeeded;
        read_ahead->filled += succeeded;
        more = succeeded && block->size > 0;
    }
    read_ahead->closing = true;
    monitor_leave_changed(&read_ahead->monitor);
}

static bool take(struct read_ahead *read_ahead, struct read_ahead_block *block, struct error *err)
{
    monitor_enter(&read_ahead->monitor);
    while (read_ahead->filled == read_ahead->taken && !read_ahead->closing)
        monitor_wait(&read_ahead->monitor);

    bool failed = read_ahead->filled == read_ahead->taken && read_ahead->failed;
    if (failed)
        *err = read_ahead->error;
    else if (read_ahead->filled > read_ahead->taken)
        *block = read_ahead->blocks[read_ahead->taken++ % READ_AHEAD_BLOCKS];
    monitor_leave_changed(&read_ahead->monitor);
    return !failed;
}

bool read_ahead_next(struct read_ahead *read_ahead, const void **bytes, size_t *size,
                     struct error *err)
{
    struct read_ahead_block block = {0};

    if (!read_ahead->threaded && read_ahead->taken == BLOCKS_BEFORE_THREAD) {
        read_ahead->threaded = true;
        read_ahead->filled = read_ahead->taken;
        thread_start(&read_ahead->thread, decode_ahead, read_ahead);
    }
    if (read_ahead->threaded) {
        if (!take(read_ahead, &block, err))
            return false;
    } else {
        if (!fill(read_ahead, &read_ahead->blocks[0], err))
            return false;
        block = read_ahead->blocks[0];
        read_ahead->taken++;
    }
    *bytes = block.bytes;
    *size = block.size;
    return true;
}

void read_ahead_cleanup(struct read_ahead *read_ahead)
{
    if (!read_ahead->open)
        return;
    monitor_enter(&read_ahead->monitor);
    read_ahead->closing = true;
    monitor_leave_changed(&read_ahead->monitor);
    thread_cleanup(&read_ahead->thread);
    monitor_cleanup(&read_ahead->monitor);
    decoder_cleanup(&read_ahead->decoder);
    arena_cleanup(&read_ahead->arena);
    read_ahead->open = false;
}
