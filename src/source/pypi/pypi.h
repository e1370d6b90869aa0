/* NVIDIA's wheels: in an index, or in a folder as `pip download` leaves them. */
#pragma once

#include "source/pypi/wheel.h"
#include "source/source.h"

extern const struct source_kind pypi_kind;

MUST_CHECK bool pypi_add_package(struct source *source, const struct wheel *wheel,
                                 struct packages *packages, struct error *err);
