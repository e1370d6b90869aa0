/* The files in a generation that activation uses. */
#pragma once

#include "extract/writer.h"
#include "prefix/receipt.h"

/* Comes last, when the writer holds all of the toolkit. */
MUST_CHECK bool activation_write(struct writer *writer, const struct receipt *receipt,
                                 struct error *err);
/* Whether this machine would give such a generation an engine, and the one in `folder` has none. */
bool activation_lacks_engine(const char *folder, const struct receipt *receipt);
/* Whether the prefix was installed from another kind of processor, and so has no engine. */
bool activation_is_static(struct arena *arena, const char *root);
