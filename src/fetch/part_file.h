/*
 * An archive on its way to the disk. Connections write pieces of it, and readers follow behind
 * them. The file is the buffer, so memory stays fixed, and a later run resumes from it.
 */
#pragma once

#include "extract/input.h"
#include "os/thread.h"

enum {
    SPOOL_MAX_WRITERS = 7
};

/* Any thread may use it. It must not move while open. */
struct spool {
    bool open;
    int fd;
    uint64_t expected; /* the archive's size, or 0 if it is unknown */

    struct monitor monitor; /* guards the rest */
    uint64_t claimed;       /* every byte before this has a writer, or is written */
    uint64_t tail; /* where the piece begins that is fetched ahead of its turn; else the end */
    bool tail_written;
    uint64_t cursors[SPOOL_MAX_WRITERS]; /* each writer's next byte; UINT64_MAX if it is idle */
    uint64_t received;                   /* bytes in the file, in any order */
    bool complete, abandoned;
};

/* Opens a partial download, or starts one. */
MUST_CHECK bool spool_open(struct spool *spool, const char *path, uint64_t expected,
                           struct error *err);
/* Opens an archive that is already whole, and is not ours to change. */
MUST_CHECK bool spool_open_whole(struct spool *spool, const char *path, struct error *err);
/* Cuts a partial download back to its unbroken start. */
void spool_cleanup(struct spool *spool);

/*
 * Gives a writer the next piece of at most `length` bytes; 0 means all the rest, and then `end` is
 * 0 too. Returns false if nothing is left.
 */
bool spool_claim(struct spool *spool, unsigned writer, uint64_t length, uint64_t *start,
                 uint64_t *end);
/*
 * Gives a writer the archive's last bytes, where a zip has its directory, unless they are claimed.
 */
bool spool_claim_tail(struct spool *spool, unsigned writer, uint64_t *start, uint64_t *end);
/* Lets them be read, ahead of what lies before them. */
void spool_finish_tail(struct spool *spool, unsigned writer);
/* Appends to the writer's piece. */
MUST_CHECK bool spool_write(struct spool *spool, unsigned writer, const void *bytes, size_t size,
                            struct error *err);
/* Extends the writer's piece to the end, for a server that ignores ranges. */
void spool_claim_rest(struct spool *spool);
/* Tells the readers that no more will come. */
void spool_complete(struct spool *spool);
/* Makes readers and writers fail with ERROR_CANCELLED. */
void spool_abandon(struct spool *spool);
bool spool_is_abandoned(struct spool *spool);
uint64_t spool_received(struct spool *spool);

struct input spool_input(struct spool *spool);
