/* Writes a zip's members into a tree, several at a time. */
#pragma once

#include "extract/writer.h"
#include "extract/zip.h"

/* Reorders the zip's members. */
MUST_CHECK bool unzip_all(struct zip *zip, writer_filter *wanted, struct writer *writer,
                          struct error *err);
