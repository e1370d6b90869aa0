/* Finds the files that could be the driver, and tells what can be told without loading them. */
#pragma once

#include "binary/search.h"
#include "model/host.h"

#define DRIVER_SONAME "libcuda.so.1"
#define WSL_DRIVER_FOLDER "/usr/lib/wsl/lib"

/* Those that the loader comes to, in its order; then those in the places that systems use. */
struct driver_files driver_files_find(struct loader *loader);
/* What a file is, by its header, its folder and its real name. `route` and `wins` stay zero. */
struct driver_file driver_file_examine(struct loader *loader, const char *path);
/* "driver", "compat", "stub", "empty", "damaged", "unreadable", "32-bit" or "foreign". */
const char *driver_file_kind_name(enum driver_file_kind kind);
/* Whether it is a driver or a compat library. */
bool driver_file_is_library(const struct driver_file *file);
/* Marks a file that has turned out to be a stub. */
void driver_file_mark_stub(struct arena *arena, struct driver_file *file);
