/* The C++ compilers that nvcc might use. */
#pragma once

#include "model/host.h"
#include "util/error.h"

/* All that can be found, each once. The one that a plain `g++` runs comes first. */
struct compilers compilers_detect(struct arena *arena);

/*
 * The compiler that a user names as nvcc's -ccbin takes it: a C++ compiler, a C compiler with its
 * C++ compiler beside it, or a folder that holds one. Fails with ERROR_USAGE.
 */
MUST_CHECK bool compiler_inspect(struct arena *arena, const char *name_or_path,
                                 struct compiler *compiler, struct error *err);
