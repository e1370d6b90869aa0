/* Jupyter kernels: finding the user's, and telling our copies from them. */
#pragma once

#include "util/json.h"

#define KERNEL_SPEC "kernel.json"

struct jupyter_kernel {
    const char *source, *copy; /* folders, each with a kernel.json */
    const char *driver;        /* a folder with the driver, for a server that lacks it; or null */
};

/* Jupyter's data folders, in its order. `python` is the root of Jupyter's Python, or null. */
struct strings jupyter_data_folders(struct arena *arena, const char *python);
/* The folder of each kernel in those, once for each name. Names are compared in lower case. */
struct strings jupyter_list(struct arena *arena, const char *python);
/* Where the user's own kernels go, or null with no home folder. */
const char *jupyter_user_folder(struct arena *arena);
MUST_CHECK bool jupyter_read(struct arena *arena, const char *folder, json_t **spec,
                             struct error *err);
/* NAME-cuda, which the name of each copy of the kernel in this folder begins with. */
const char *jupyter_copy_name(struct arena *arena, const char *folder);
bool jupyter_is_julia(const json_t *spec);
/* What we note in a copy's metadata, or null. */
json_t *jupyter_note(const json_t *spec);
/* Whether the folder has a kernel.json that can be read. */
bool jupyter_is_whole(const char *folder);
/* The prefix that the kernel in this folder is a copy for, or null. */
const char *jupyter_owner(struct arena *arena, const char *folder);
