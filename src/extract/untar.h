/* Writes a tar's entries into a tree. */
#pragma once

#include "extract/decoder.h"
#include "extract/writer.h"

/* Where the byte range has no codec, the tar may also be compressed with gzip or bzip2. */
MUST_CHECK bool untar_all(const struct byte_range *range, writer_filter *wanted,
                          struct writer *writer, struct error *err);
