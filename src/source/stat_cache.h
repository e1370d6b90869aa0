/* Remembers what was worked out from a large local file, for as long as that file is unchanged. */
#pragma once

#include "util/text.h"

struct stat_cache_entry {
    const char *text; /* what was saved, or null if nothing was or the file has changed since */
    const char *path, *stamp;
};

/* Call it before reading the file. Stat cache entries lie in `folder`; `topic` names what is worked
 * out. */
struct stat_cache_entry stat_cache_find(struct arena *arena, const char *folder, const char *file,
                                        const char *topic);
/* A stat cache entry only saves time, so a failure is ignored. */
void stat_cache_save(const struct stat_cache_entry *entry, const char *text);
