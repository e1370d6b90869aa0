#include "fetch/download.h"

#include "net/url.h"
#include "os/file.h"
#include "os/system.h"

#include <string.h>

/* Pieces are claimed in order, so that the unpacker, which needs them in order, never idles. */
#define PIECE_SIZE (8 * MIB)
/* libcurl hands over 16 KiB at a time, and each write to the file wakes its readers. */
#define BATCH_SIZE (256 * KIB)
#define SPLIT_FROM (48 * MIB)
/* Bytes a second. Beyond it the decoder soon sets the pace, and more connections would only fight
 * over the file. */
#define FAST_ENOUGH 200e6

enum {
    TAIL_LANE = 1
};

/*
 * One request at a time. Lane 0 starts the others once it has seen that the server honours ranges:
 * lane 1 for the tail alone, and the rest if it finds itself slow.
 */
struct lane {
    struct download *download;
    unsigned number;
    struct thread thread;
    uint8_t *batch;
    size_t batched;
    double flushed_at;
    bool failed, wrong_size;
    struct error error;
};

struct download {
    struct spool *spool;
    const struct net *net;
    const char *url;
    bool split, answered, ranges_work, widened;
    double started;
    uint64_t received; /* by lane 0 */
    struct lane lanes[SPOOL_MAX_WRITERS];
};

static void run_lane(void *context);

static void start_lane(struct download *download, unsigned number)
{
    download->lanes[number] = (struct lane){download, number};
    thread_start(&download->lanes[number].thread, run_lane, &download->lanes[number]);
}

/* Every job starts at once, so the first moments understate a fast link. Allow it a head start. */
static bool is_slow(const struct download *download)
{
    const double head_start = 0.25;

    return (double)download->received <
           (clock_seconds() - download->started - head_start) * FAST_ENOUGH;
}

/* Lane 0 calls this as its bytes arrive. */
static void steer(struct download *download, const struct transfer *transfer, size_t size)
{
    if (!download->answered) {
        download->answered = true;
        download->ranges_work = transfer->end != 0;
        if (download->ranges_work)
            start_lane(download, TAIL_LANE);
        else
            spool_claim_rest(download->spool);
    }
    download->received += size;

    if (download->ranges_work && !download->widened && is_slow(download)) {
        download->widened = true;
        for (unsigned number = TAIL_LANE + 1; number < SPOOL_MAX_WRITERS; number++)
            start_lane(download, number);
    }
}

static bool flush(struct lane *lane, struct error *err)
{
    size_t size = lane->batched;

    lane->batched = 0;
    lane->flushed_at = clock_seconds();
    return size == 0 || spool_write(lane->download->spool, lane->number, lane->batch, size, err);
}

static bool on_bytes(struct transfer *transfer, const void *bytes, size_t size, struct error *err)
{
    struct lane *lane = transfer->context;
    struct download *download = lane->download;

    if (lane->number == 0 && download->split)
        steer(download, transfer, size);
    for (size_t done = 0, step; done < size; done += step) {
        step = LESSER(size - done, (size_t)BATCH_SIZE - lane->batched);
        memcpy(lane->batch + lane->batched, (const char *)bytes + done, step);
        lane->batched += step;
        if (lane->batched == BATCH_SIZE && !flush(lane, err))
            return false;
    }
    return true;
}

/* On a slow or silent line, what has come must still reach the disk. */
static bool on_tick(struct transfer *transfer, struct error *err)
{
    struct lane *lane = transfer->context;

    if (clock_seconds() - lane->flushed_at > 0.05 && !flush(lane, err))
        return false;
    return !spool_is_abandoned(lane->download->spool) ||
           error_set(err, ERROR_CANCELLED, "no longer needed");
}

static bool get_piece(struct lane *lane, struct client *client, struct transfer *transfer)
{
    struct error ignored;

    transfer->may_run_on = lane->number == 0 && !lane->download->answered;
    if (transfer_run(client, transfer, &lane->error))
        return flush(lane, &lane->error);

    const struct reply *reply = &transfer->reply;
    lane->wrong_size = lane->error.kind == ERROR_INTEGRITY && transfer->size && reply->size &&
                       reply->size != transfer->size;
    /* The file ends before this range, which its digest will show. */
    if (reply->status == 416 && !lane->wrong_size)
        return flush(lane, &lane->error);
    BEST_EFFORT(flush(lane, &ignored));
    return false;
}

static bool claim(const struct lane *lane, bool first, struct transfer *transfer)
{
    struct download *download = lane->download;

    if (lane->number != TAIL_LANE)
        return spool_claim(download->spool, lane->number, download->split ? PIECE_SIZE : 0,
                           &transfer->offset, &transfer->end);
    if (first)
        return spool_claim_tail(download->spool, lane->number, &transfer->offset, &transfer->end);
    spool_finish_tail(download->spool, lane->number);
    return false;
}

static void run_lane(void *context)
{
    struct lane *lane = context;
    struct download *download = lane->download;
    AUTO(arena) struct arena scratch = {0};
    AUTO(client) struct client client = {download->net};
    struct transfer transfer = {
        download->url,     .is_archive = true, .size = download->spool->expected,
        .write = on_bytes, .tick = on_tick,    .context = lane};

    lane->batch = arena_alloc(&scratch, BATCH_SIZE, 1);
    for (bool first = true; claim(lane, first, &transfer); first = false) {
        lane->failed = !get_piece(lane, &client, &transfer);
        if (lane->failed || transfer.offset != transfer.end) /* or the file has ended */
            break;
    }
    if (lane->failed)
        spool_abandon(download->spool);
}

bool download_into(struct spool *spool, const struct net *net, const char *url, bool *wrong_size,
                   struct error *err)
{
    struct download download = {spool, net, url, .split = spool->expected >= SPLIT_FROM,
                                .started = clock_seconds()};
    const struct lane *cause = NULL;

    download.lanes[0].download = &download;
    run_lane(&download.lanes[0]);
    array_each (lane, download.lanes) {
        thread_cleanup(&lane->thread);
        if (lane->failed && (!cause || cause->error.kind == ERROR_CANCELLED))
            cause = lane;
    }
    *wrong_size = cause && cause->wrong_size;
    if (cause)
        *err = cause->error;
    else
        spool_complete(spool);
    return !cause;
}

bool download_learn_size(struct client *client, const char *url, uint64_t *size)
{
    AUTO(arena) struct arena scratch = {0};
    struct transfer transfer = {url, .is_archive = true, .headers_only = true};
    const char *path = url_to_path(&scratch, url);
    struct error ignored; /* the download will meet it again */

    if (path)
        *size = file_info(path).size;
    else if (!transfer_run(client, &transfer, &ignored))
        return false;
    else if (!strstr(transfer.reply.content_type, "html"))
        *size = transfer.reply.size;
    return true;
}
