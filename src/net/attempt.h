/* One HTTP request, with no retry and no redirect: all that libcurl does for us. */
#pragma once

#include "net/transfer.h"

enum attempt_outcome {
    ATTEMPT_DONE,
    ATTEMPT_REDIRECTED,  /* reply.url is where to ask next */
    ATTEMPT_TRANSIENT,   /* failed, and may work if repeated */
    ATTEMPT_THROTTLED,   /* refused while other connections were open; the pool now has fewer */
    ATTEMPT_UNDECODABLE, /* its Content-Encoding is none that libcurl knows */
    ATTEMPT_STALLED,
    ATTEMPT_FAILED,
};

struct attempt {
    const char *url;
    double patience;    /* seconds of silence that count as a stall */
    bool compressed;    /* ask for compression, and undo any Content-Encoding */
    double retry_after; /* out: the seconds that the server asked us to wait, or 0 */
};

/* Fills `err` for every outcome but the first two. */
enum attempt_outcome attempt_run(struct client *client, struct transfer *transfer,
                                 struct attempt *attempt, struct error *err);

/* Fails after a signal, or if the transfer's own `tick` does. */
MUST_CHECK bool attempt_still_wanted(struct transfer *transfer, struct error *err);
