/* The resolver's errors: what stands in the way, and what would work. */
#pragma once

#include "model/request.h"

struct release_choice {
    struct arena *arena;
    const struct hosts *hosts;
    const struct request *request;
    const struct releases *offered;
};

/* The newest of `releases` that the selector matches and every host allows. Major 0 if none. */
struct release choice_newest_usable(const struct release_choice *choice,
                                    const struct releases *releases,
                                    const struct selector *selector);

/* Explains why the request selects no usable release. Returns false. */
bool problems_explain(const struct release_choice *choice, struct error *err);
