/* The rules: whether one release can work on one host. */
#pragma once

#include "model/request.h"

enum rule {
    RULE_NONE,
    RULE_UNPUBLISHED,
    RULE_DRIVER,
    RULE_PLATFORM,
    RULE_GPU,
    RULE_GLIBC
};

struct verdict {
    enum rule broken;        /* RULE_NONE if the release is usable */
    const struct host *host; /* the one that rules it out */
    const char *what;        /* ends "CUDA 12.4 ...": "is newer than this driver supports" */
    const char *why;         /* the facts behind it */
    struct strings warnings; /* of a usable release */
};

/* Judges the release on each host, and stops at the first rule that it breaks. */
struct verdict constraints_check(struct arena *arena, const struct hosts *hosts,
                                 const struct request *request, struct release release);

/* "driver 535.104.05 supports up to CUDA 12.2". The driver's CUDA version must be known. */
const char *driver_ceiling_text(struct arena *arena, const struct driver *driver);
/* The text with the host's name in front, if it has one. */
const char *host_says(struct arena *arena, const struct host *host, const char *text);
