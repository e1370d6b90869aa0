/* Turns the bytes of an archive into a tree, while they are still arriving. */
#pragma once

#include "extract/input.h"
#include "extract/writer.h"

/*
 * Reads a compressed tar, a zip, a .conda or a .deb, and finishes the writer. An archive that is
 * damaged, or that holds a device or a link to outside itself, fails with ERROR_UNSAFE.
 */
MUST_CHECK bool extract_archive(const struct input *input, unsigned xz_threads,
                                writer_filter *wanted, struct writer *writer, struct error *err);

/*
 * Reads a zip's first member whose name matches one of the patterns; `text` is null if none does.
 */
MUST_CHECK bool extract_member(struct arena *arena, const struct input *input, const char *patterns,
                               size_t limit, const char **text, struct error *err);
