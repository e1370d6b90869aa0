/* What linking needs and some sources lack: the driver's stub, and pkg-config's files. */
#pragma once

#include "extract/writer.h"
#include "prefix/receipt.h"

/* Adds whichever of them the writer does not hold yet. */
MUST_CHECK bool linking_write(struct writer *writer, const struct receipt *receipt,
                              struct error *err);
