/* The few files of NVIDIA's that a prefix holds in its own, changed copy. */
#pragma once

#include "prefix/receipt.h"

/* Whether amend_text may change the file at this path in the prefix. */
bool amend_applies(const struct recipe *recipe, const char *path);
/* The new text. Where a user would want to know of the change, it adds a line to `notes`. */
const char *amend_text(struct arena *arena, const struct recipe *recipe, const char *path,
                       const char *text, struct strings *notes);
/* A .pc file's text, with its variables naming this prefix. */
const char *amend_pkg_config(struct arena *arena, const char *root, const char *text);
