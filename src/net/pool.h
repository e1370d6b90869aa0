/*
 * The open connections, by server. A server counts those of the whole process, idle ones too, so
 * there is one pool, which any thread may use. A request borrows a connection and gives it back.
 */
#pragma once

#include "util/error.h"

struct connection {
    void *multi; /* libcurl keeps the socket in a CURLM, which serves this server alone */
    struct server *server;
    struct connection *next_idle;
};

struct pool_request {
    const char *origin;
    unsigned limit; /* the most connections to that server, or 0 */
    /* Called about ten times a second during a wait. A failure ends it. */
    bool (*still_wanted)(void *context, struct error *err);
    void *context;
};

/* Waits for a connection, first come first served. Null only if `still_wanted` failed. */
MUST_CHECK struct connection *pool_take(const struct pool_request *request, struct error *err);
void pool_give_back(struct connection *connection);
/*
 * Closes a connection that its server turned away. If others to it are open, their number becomes
 * the limit for now, and the result is true.
 */
bool pool_close_refused(struct connection *connection);
void pool_close_idle(void);
