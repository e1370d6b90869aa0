/*
 * The one search upward from the current folder. Anyone can put a file in /tmp, and to stand below
 * someone's folder is no consent, so what it finds there is not used.
 */
#pragma once

#include "util/vec.h"

/* The path of what is sought in this folder, or null. */
typedef const char *nearest_test(struct arena *arena, const char *folder);

/* The nearest that may be used, or null. `passed_over` gets those on the way that may not. */
const char *nearest_find(struct arena *arena, nearest_test *test, struct strings *passed_over);
/* Whether another user has put it into a folder that is not theirs, and that anyone may write in.
 */
bool nearest_is_planted(struct arena *arena, const char *path);
