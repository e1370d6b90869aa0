/* One error of a build, and what all the explanations of it share. */
#pragma once

#include "doctor/report.h"

struct build_inquiry {
    const struct snapshot *snapshot;
    struct arena *arena;
    struct report *report;
    const char *name; /* the complaint's */
    const struct observed_build *build;
    const struct toolkit *toolkit; /* that the build ran, or else would get here; or null */
    bool was_seen;
};

/* The release that the build must keep to, or zero. */
struct release inquiry_torch_release(const struct build_inquiry *inquiry);
/* The install that gives this build a toolkit, with the components `with` if it is not null. */
void inquiry_offer_toolkit(const struct build_inquiry *inquiry, struct finding *finding,
                           const char *with);
/* Like every explanation, it returns false if it sees no cause. */
bool explain_broken_toolkit(const struct build_inquiry *inquiry);
