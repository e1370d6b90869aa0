/* Decides what a prefix's .pth hook loads. The hook asks through main.c, and doctor directly. */
#pragma once

#include "activate/rules.h"

struct python_hook {
    struct strings folders; /* in which it looks for a library, in order */
    struct strings hidden;  /* other majors of the prefix's libraries, kept from cuda-pathfinder */
    /* "START\tLIBRARY": before a package's file whose path begins so, it loads the library of that
     * name, or what the one at that path needs. */
    struct strings opens;
    struct edits edits; /* that Python's packages read, and that depend on which there are */
};

/* For the Python whose sys.prefix is `python_root`, with or without the prefix activated. */
struct python_hook python_hook_decide(struct arena *arena, const struct activation *activation,
                                      const char *python_root, const struct strings *environment);
/*
 * Lines of fields with tabs between them. The first field is "folder", "hide", "opens" or "edit",
 * and the last line is "end".
 */
const char *python_hook_format(struct arena *arena, const struct python_hook *hook);
