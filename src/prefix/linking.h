/* What linking needs and some sources lack: the driver's stub, and pkg-config's files. */
#pragma once

#include "activate/rules.h"
#include "extract/writer.h"
#include "prefix/receipt.h"

/* Adds whichever of them the writer does not hold yet. */
MUST_CHECK bool linking_write(struct writer *writer, const struct receipt *receipt,
                              const struct rules *rules, struct error *err);
