/* The resolver's errors: what stands in the way, and what would work. */
#pragma once

#include "model/request.h"

struct release_choice {
    struct arena *arena;
    const struct hosts *hosts;
    const struct request *request;
    const struct releases *offered; /* sorted, oldest first */
    const char *whose;              /* those are, as in "the source A has"; null for NVIDIA's */
};

/* The newest of `releases` that the selector matches and every host allows. Major 0 if none. */
struct release choice_newest_usable(const struct release_choice *choice,
                                    const struct releases *releases,
                                    const struct selector *selector);

/* Offers the advice with the newest usable release, or else an older one. */
void problems_offer_newest(const struct release_choice *choice, struct advice advice,
                           struct error *err);

/* Explains why the request selects no usable release. Returns false. */
bool problems_explain(const struct release_choice *choice, struct error *err);

/* Puts a refusal in the place of a source's error, which matters less, and mentions that too. */
void problems_prefer(const struct error *refusal, struct error *err);
