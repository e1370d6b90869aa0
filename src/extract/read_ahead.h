/*
 * Hands out a decoder's output in blocks. For a large stream a thread decodes ahead of the reader.
 */
#pragma once

#include "extract/decoder.h"
#include "os/thread.h"

enum {
    RELAY_BLOCKS = 4
};

/* For one reader. It must not move while open. */
struct relay {
    bool open, threaded;
    struct arena arena;
    struct decoder decoder;
    size_t block_size;
    struct relay_block {
        uint8_t *bytes;
        size_t size;
    } blocks[RELAY_BLOCKS];
    struct thread thread;

    struct monitor monitor; /* guards the rest */
    uint64_t filled, taken; /* counts of blocks */
    bool failed, closing;
    struct error error;
};

/* `expected` is the size of the output, or UINT64_MAX if that is unknown. */
void relay_open(struct relay *relay, const struct stretch *stretch, uint64_t expected);
/* The next block, which lasts until the next call. Its size is 0 at the end. */
MUST_CHECK bool relay_next(struct relay *relay, const void **bytes, size_t *size,
                           struct error *err);
void relay_cleanup(struct relay *relay);
