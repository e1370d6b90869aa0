/*
 * Hands out a decoder's output in blocks. For a large stream a thread decodes ahead of the reader.
 */
#pragma once

#include "extract/decoder.h"
#include "os/thread.h"

enum {
    READ_AHEAD_BLOCKS = 4
};

/* For one reader. It must not move while open. */
struct read_ahead {
    bool open, threaded;
    struct arena arena;
    struct decoder decoder;
    size_t block_size;
    struct read_ahead_block {
        uint8_t *bytes;
        size_t size;
    } blocks[READ_AHEAD_BLOCKS];
    struct thread thread;

    struct monitor monitor; /* guards the rest */
    uint64_t filled, taken; /* counts of blocks */
    bool failed, closing;
    struct error error;
};

/* `expected` is the size of the output, or UINT64_MAX if that is unknown. */
void read_ahead_open(struct read_ahead *read_ahead, const struct byte_range *range,
                     uint64_t expected);
/* The next block, which lasts until the next call. Its size is 0 at the end. */
MUST_CHECK bool read_ahead_next(struct read_ahead *read_ahead, const void **bytes, size_t *size,
                                struct error *err);
void read_ahead_cleanup(struct read_ahead *read_ahead);
