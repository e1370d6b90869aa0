#include "extract/decoder.h"

#include "os/system.h"

#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <string.h>
#include <zstd.h>

/* A thread holds a block of 24 MiB at preset 6, its packed bytes, and a window of 8 MiB. */
#define XZ_THREAD_MEMORY UINT64_C(40000000)
/* For all threads together. Much of cuBLASLt hardly compresses, and two such blocks need it. */
#define XZ_SPARE_MEMORY (32 * MIB)

struct space {
    uint8_t *next;
    size_t left;
};

bool byte_range_of_input(const struct input *input, struct byte_range *range, struct error *err)
{
    uint8_t magic[4];

    *range = (struct byte_range){.input = input, .offset = 0, .length = UINT64_MAX};
    if (!input_read_exactly(input, 0, magic, sizeof magic, err))
        return false;
    if (memcmp(magic, "\3757zX", sizeof magic) == 0)
        range->codec = CODEC_XZ;
    else if (memcmp(magic, "\x28\xB5\x2F\xFD", sizeof magic) == 0)
        range->codec = CODEC_ZSTD;
    return true;
}

static void advance(struct decoder *decoder, size_t consumed, struct space *space, size_t produced)
{
    decoder->pending.bytes += consumed;
    decoder->pending.size -= consumed;
    space->next += produced;
    space->left -= produced;
}

static bool input_has_ended(const struct decoder *decoder)
{
    return decoder->pending.size == 0 && decoder->rest.length == 0;
}

/* Each step decodes what it can, and returns null or what is wrong with the stream. */

static const char *step_copy(struct decoder *decoder, struct space *space)
{
    size_t size = MIN(decoder->pending.size, space->left);

    memcpy(space->next, decoder->pending.bytes, size);
    advance(decoder, size, space, size);
    decoder->at_boundary = true;
    return NULL;
}

static const char *step_deflate(struct decoder *decoder, struct space *space)
{
    struct inflate_state *state = decoder->state;

    if (!state) {
        state = decoder->state = arena_new(&decoder->arena, struct inflate_state);
        isal_inflate_init(state);
    }
    state->next_in = (uint8_t *)decoder->pending.bytes;
    state->avail_in = (uint32_t)decoder->pending.size;
    state->next_out = space->next;
    state->avail_out = (uint32_t)MIN(space->left, (size_t)UINT32_MAX);

    int result = isal_inflate(state);
    advance(decoder, decoder->pending.size - state->avail_in, space,
            (size_t)(state->next_out - space->next));
    decoder->finished = state->block_state == ISAL_BLOCK_FINISH;
    return result == ISAL_DECOMP_OK ? NULL : "its deflate data is damaged";
}

unsigned decoder_thread_budget(void)
{
    /* A quarter, as xz itself takes. The rest is for the compiler and for other programs. */
    uint64_t affordable = memory_limit() / 4 / XZ_THREAD_MEMORY;
    unsigned processors = cpu_count();

    return (unsigned)MIN(affordable, processors);
}

#if LZMA_VERSION >= 50040002
/* Only a stream of several blocks can use threads. liblzma runs as many as fit in their memory. */
static lzma_ret start_xz_threads(lzma_stream *stream, unsigned threads)
{
    const unsigned budget = decoder_thread_budget();
    const uint64_t memory = XZ_THREAD_MEMORY + XZ_SPARE_MEMORY / MAX(budget, threads);
    const lzma_mt options = {.flags = LZMA_CONCATENATED,
                             .threads = threads,
                             .memlimit_threading = threads * memory,
                             .memlimit_stop = UINT64_MAX};
    lzma_ret result = lzma_stream_decoder_mt(stream, &options);

    /* Among the options, this limit for one block would also cap that for all the threads. */
    return result == LZMA_OK ? lzma_memlimit_set(stream, DECODER_MAX_WINDOW) : result;
}
#endif

static lzma_ret start_xz(lzma_stream *stream, unsigned threads)
{
#if LZMA_VERSION >= 50040002
    if (threads > 1)
        return start_xz_threads(stream, threads);
#endif
    (void)threads;
    return lzma_stream_decoder(stream, DECODER_MAX_WINDOW, LZMA_CONCATENATED);
}

static const char *step_xz(struct decoder *decoder, struct space *space)
{
    lzma_stream *stream = decoder->state;

    if (!stream) {
        stream = decoder->state = arena_new(&decoder->arena, lzma_stream);
        if (start_xz(stream, decoder->rest.threads) != LZMA_OK)
            out_of_memory();
    }
    stream->next_in = decoder->pending.bytes;
    stream->avail_in = decoder->pending.size;
    stream->next_out = space->next;
    stream->avail_out = space->left;

    lzma_ret result = lzma_code(stream, input_has_ended(decoder) ? LZMA_FINISH : LZMA_RUN);
    advance(decoder, decoder->pending.size - stream->avail_in, space,
            space->left - stream->avail_out);
    decoder->finished = result == LZMA_STREAM_END;
    if (result == LZMA_MEM_ERROR)
        out_of_memory();
    if (result == LZMA_MEMLIMIT_ERROR)
        return "it needs more memory to decode than the limit of 128 MiB";
    return result == LZMA_OK || decoder->finished ? NULL : "its xz data is damaged";
}

static const char *step_zstd(struct decoder *decoder, struct space *space)
{
    ZSTD_inBuffer in = {decoder->pending.bytes, decoder->pending.size, 0};
    ZSTD_outBuffer out = {space->next, space->left, 0};

    /* The library's own default limit is DECODER_MAX_WINDOW. */
    if (!decoder->state && !(decoder->state = ZSTD_createDStream()))
        out_of_memory();

    size_t result = ZSTD_decompressStream(decoder->state, &out, &in);
    if (in.pos || out.pos)
        decoder->at_boundary = result == 0;
    advance(decoder, in.pos, space, out.pos);
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

void decoder_open(struct decoder *decoder, const struct byte_range *range)
{
    *decoder = (struct decoder){.rest = *range, .capacity = (size_t)MIN(range->length, 128 * KIB)};
    decoder->pending.bytes = decoder->buffer = arena_alloc(&decoder->arena, decoder->capacity, 1);
}

void decoder_cleanup(struct decoder *decoder)
{
    if (decoder->state && decoder->rest.codec == CODEC_XZ)
        lzma_end(decoder->state);
    if (decoder->state && decoder->rest.codec == CODEC_ZSTD)
        ZSTD_freeDStream(decoder->state);
    arena_cleanup(&decoder->arena);
    decoder->state = NULL;
}

static bool refill(struct decoder *decoder, struct error *err)
{
    struct byte_range *rest = &decoder->rest;

    if (decoder->pending.size || rest->length == 0)
        return true;
    if (!rest->input->read(rest->input->context, rest->offset, decoder->buffer,
                           (size_t)MIN(rest->length, decoder->capacity), &decoder->pending, err))
        return false;
    rest->offset += decoder->pending.size;
    rest->length = decoder->pending.size ? rest->length - decoder->pending.size : 0;
    return true;
}

bool decoder_read(struct decoder *decoder, void *bytes, size_t size, size_t *got, struct error *err)
{
    static const char *(*const steps[])(struct decoder *,
                                        struct space *) = {[CODEC_NONE] = step_copy,
                                                           [CODEC_DEFLATE] = step_deflate,
                                                           [CODEC_XZ] = step_xz,
                                                           [CODEC_ZSTD] = step_zstd};
    struct space space = {bytes, size};

    while (space.left && !decoder->finished) {
        if (!refill(decoder, err))
            return false;

        size_t before = space.left + decoder->pending.size;
        const char *damage = steps[decoder->rest.codec](decoder, &space);
        bool stuck = space.left + decoder->pending.size == before && !decoder->finished;
        if (damage || (stuck && !(decoder->at_boundary && input_has_ended(decoder))))
            return input_is_damaged(damage ? damage : "it is cut short", err);
        decoder->finished = decoder->finished || stuck;
    }
    *got = size - space.left;
    return interrupt_check(err);
}
