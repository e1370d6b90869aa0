/* An installed wheel as a tree: the files that its RECORD lists, where they lie in site-packages.
 */
#pragma once

#include "extract/tree.h"

struct record_filter {
    bool (*wants)(void *context, const char *path);
    void *context;
};

/*
 * Reads each wanted file of the wheel whose .dist-info folder is `metadata`, and fails unless all
 * have their SHA-256. The entries are borrowed. That shows that the files are as they were
 * installed, and not where they came from.
 */
MUST_CHECK bool record_read(struct arena *arena, const char *metadata, struct record_filter filter,
                            struct tree *tree, struct error *err);
