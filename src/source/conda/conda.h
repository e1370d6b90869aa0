/* A conda channel, on a server or in a folder: SUBDIR/repodata.json and the packages it lists. */
#pragma once

#include "source/source.h"

extern const struct source_kind conda_kind;
