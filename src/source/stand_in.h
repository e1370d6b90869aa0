/*
 * NVIDIA's wheels as stand-ins for its archives. They hold the same libraries, are smaller, and
 * unpack faster. Since the archives can always serve, the index gets little time and no retries.
 */
#pragma once

#include "source/source.h"

struct wheel_index {
    struct source source;
    double seconds_spent;        /* waiting for it */
    const struct error *failure; /* not null: it is asked no more */
};

/* Whether a wheel has all that users need of the product's archive, static libraries apart. */
bool stand_in_suits(const char *id, struct release release, enum platform platform);

/*
 * Puts the wheel of the same version in the place of each of these archives, where the index has
 * one. A failure leaves them all as they are.
 */
void stand_in_replace(struct wheel_index *index, enum platform platform, struct package **archives,
                      size_t count);
/* Puts the index's best build in the place of the answer that the archives gave, if it has one. */
void stand_in_answer(struct wheel_index *index, const struct query *query, struct answer *answer);

/* How many seconds the download of a stand-in may stall. */
double stand_in_patience(const struct wheel_index *index);
