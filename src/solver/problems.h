/* The resolver's errors: what stands in the way, and what would work. */
#pragma once

#include "model/request.h"

struct question {
    struct arena *arena;
    const struct hosts *hosts;
    const struct request *request;
    const struct releases *offered;
};

/* The newest of `releases` that the selector matches and every host allows. Major 0 if none. */
struct release question_newest_usable(const struct question *question,
                                      const struct releases *releases,
                                      const struct selector *selector);

/* Explains why the request selects no usable release. Returns false. */
bool refusal_explain(const struct question *question, struct error *err);
