/* The few files of NVIDIA's that a prefix holds in its own, changed copy. */
#pragma once

#include "prefix/receipt.h"

/* Whether patch_text may change the file at this path in the prefix. */
bool patch_applies(const struct receipt *receipt, const char *path);
/* The new text. Where a user would want to know of the change, it adds a line to `notes`. */
const char *patch_text(struct arena *arena, const struct receipt *receipt, const char *path,
                       const char *text, struct strings *notes);
/* A .pc file's text, with its variables naming this prefix. */
const char *patch_pkg_config(struct arena *arena, const char *root, const char *text);
