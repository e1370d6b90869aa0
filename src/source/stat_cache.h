/* Remembers what was worked out from a large local file, for as long as that file is unchanged. */
#pragma once

#include "util/text.h"

struct memo {
    const char *text; /* what was saved, or null if nothing was or the file has changed since */
    const char *path, *stamp;
};

/* Call it before reading the file. Memos lie in `folder`; `topic` names what is worked out. */
struct memo memo_recall(struct arena *arena, const char *folder, const char *file,
                        const char *topic);
/* A memo only saves time, so a failure is ignored. */
void memo_save(const struct memo *memo, const char *text);
