/*
 * Decompresses a byte range of an input. It calls the codecs directly: through libarchive, deflate
 * is zlib's and half as fast as ISA-L's, and decoding cannot have a thread to itself.
 */
#pragma once

#include "extract/input.h"
#include "util/arena.h"

/* The most memory that a stream may ask for. Level 22 of zstd needs 128 MiB, and `xz -9` 65. */
#define DECODER_MAX_WINDOW (128 * MIB)

enum codec {
    CODEC_NONE,
    CODEC_DEFLATE,
    CODEC_XZ,
    CODEC_ZSTD
};

struct byte_range {
    const struct input *input;
    uint64_t offset;
    uint64_t length; /* UINT64_MAX: to the end */
    enum codec codec;
    unsigned threads; /* that xz may start, out of decoder_thread_budget */
};

/* How many threads all decoders together may start, by the processors and the memory. */
unsigned decoder_thread_budget(void);

/* The whole of an input, as xz or zstd if it begins so, and otherwise as it is. */
MUST_CHECK bool byte_range_of_input(const struct input *input, struct byte_range *range,
                                    struct error *err);

/* For one thread at a time. Damage fails with ERROR_UNSAFE. */
struct decoder {
    struct arena arena;
    struct byte_range rest; /* what has not been read yet */
    void *state;            /* the codec's */
    uint8_t *buffer;
    size_t capacity;
    struct chunk pending; /* what has been read, and not yet decoded */
    bool at_boundary;     /* between two frames, where a stream may end */
    bool finished;
};

void decoder_open(struct decoder *decoder, const struct byte_range *range);
/* Fills the buffer, unless the stream ends first. */
MUST_CHECK bool decoder_read(struct decoder *decoder, void *bytes, size_t size, size_t *got,
                             struct error *err);
void decoder_cleanup(struct decoder *decoder);
