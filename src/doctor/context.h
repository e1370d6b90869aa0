/* One examination: what every check is given, and the helpers that they share. */
#pragma once

#include "binary/search.h"
#include "doctor/report.h"
#include "model/host.h"

struct exam {
    struct arena *arena;
    const struct host *host;
    struct strings targets;  /* absolute; none means the whole environment */
    const char *prefix;      /* ours, whose libraries may be out of reach; or null */
    const char *fix_command; /* `cudafetch doctor --fix`, with the targets */
    struct python python;    /* the active environment, or else the Python on PATH */
    struct loader loader;
    struct report report;
};

struct finding *exam_find(struct exam *exam, enum fault fault, const char *summary, ...)
    PRINTF(3, 4);
void exam_note(struct exam *exam, const char *format, ...) PRINTF(2, 3);

/* The first file below the Python environment's site-packages that matches a pattern, or null. */
const char *exam_package_file(struct exam *exam, const char *pattern);
/* The path without the site-packages folder in front, or the whole path if it lies elsewhere. */
const char *exam_short_path(const char *path);

/* Says which file the loader takes for a name, and through what. */
void exam_say_winner(struct finding *finding, const struct object *winner);
/* Names the entries of LD_LIBRARY_PATH that do not exist, since someone relied on them. */
void exam_say_dead_entries(struct exam *exam, struct finding *finding);
/* The command that takes a file out of the loader's way, by the route that led to it. */
void exam_fix_winner(struct exam *exam, struct finding *finding, const struct object *winner);
/* The commands that take a folder off LD_LIBRARY_PATH, and that put one at its front. */
const char *exam_drop_command(struct exam *exam, const char *folder);
const char *exam_prepend_command(struct exam *exam, const char *folder);
