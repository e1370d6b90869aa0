/* NVIDIA's wheels: in an index, or in a folder as `pip download` leaves them. */
#pragma once

#include "source/source.h"

extern const struct source_kind pypi_kind;
