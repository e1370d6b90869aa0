/* Lets a linker that looks only in lib64 find the stubs of the libraries that a prefix lacks. */
#pragma once

#include "extract/writer.h"
#include "prefix/receipt.h"

/* Fails if a stubbed product has brought no stub. */
MUST_CHECK bool stubs_write(struct writer *writer, const struct receipt *receipt,
                            struct error *err);
