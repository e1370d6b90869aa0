#include "extract/read_ahead.h"

#define BLOCK_SIZE (256 * KIB)
/* Most streams end sooner, and are not worth a thread. */
enum {
    BLOCKS_BEFORE_THREAD = 16
};

void relay_open(struct relay *relay, const struct stretch *stretch, uint64_t expected)
{
    *relay = (struct relay){.open = true,
                            .block_size = (size_t)GREATER(LESSER(expected, BLOCK_SIZE), 1)};
    decoder_open(&relay->decoder, stretch);
    monitor_init(&relay->monitor);
}

static bool fill(struct relay *relay, struct relay_block *block, struct error *err)
{
    if (!block->bytes)
        block->bytes = arena_alloc(&relay->arena, relay->block_size, 1);
    return decoder_read(&relay->decoder, block->bytes, relay->block_size, &block->size, err);
}

static void decode_ahead(void *context)
{
    struct relay *relay = context;
    bool more = true;

    monitor_enter(&relay->monitor);
    while (more && !relay->closing) {
        struct relay_block *block = &relay->blocks[relay->filled % RELAY_BLOCKS];

        if (relay->filled - relay->taken == RELAY_BLOCKS - 1) { /* the reader has the last one */
            monitor_wait(&relay->monitor);
            continue;
        }
        monitor_leave_changed(&relay->monitor);
        bool succeeded = fill(relay, block, &relay->error);
        monitor_enter(&relay->monitor);

        relay->failed = !succeeded;
        relay->filled += succeeded;
        more = succeeded && block->size > 0;
    }
    relay->closing = true;
    monitor_leave_changed(&relay->monitor);
}

static bool take(struct relay *relay, struct relay_block *block, struct error *err)
{
    monitor_enter(&relay->monitor);
    while (relay->filled == relay->taken && !relay->closing)
        monitor_wait(&relay->monitor);

    bool failed = relay->filled == relay->taken && relay->failed;
    if (failed)
        *err = relay->error;
    else if (relay->filled > relay->taken)
        *block = relay->blocks[relay->taken++ % RELAY_BLOCKS];
    monitor_leave_changed(&relay->monitor);
    return !failed;
}

bool relay_next(struct relay *relay, const void **bytes, size_t *size, struct error *err)
{
    struct relay_block block = {0};

    if (!relay->threaded && relay->taken == BLOCKS_BEFORE_THREAD) {
        relay->threaded = true;
        relay->filled = relay->taken;
        thread_start(&relay->thread, decode_ahead, relay);
    }
    if (relay->threaded) {
        if (!take(relay, &block, err))
            return false;
    } else {
        if (!fill(relay, &relay->blocks[0], err))
            return false;
        block = relay->blocks[0];
        relay->taken++;
    }
    *bytes = block.bytes;
    *size = block.size;
    return true;
}

void relay_cleanup(struct relay *relay)
{
    if (!relay->open)
        return;
    monitor_enter(&relay->monitor);
    relay->closing = true;
    monitor_leave_changed(&relay->monitor);
    thread_cleanup(&relay->thread);
    monitor_cleanup(&relay->monitor);
    decoder_cleanup(&relay->decoder);
    arena_cleanup(&relay->arena);
    relay->open = false;
}
