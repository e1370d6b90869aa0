/* Tiny ELF libraries, made with no linker. `machine` is "x86_64", "aarch64" or "ppc64le". */
#pragma once

#include "util/text.h"

/*
 * A library with no functions and one dependency. dlsym looks through it, so a forwarder called
 * libcuda.so that needs libcuda.so.1 leads to whichever driver the loader finds on each machine.
 */
struct buffer forwarder_build(struct arena *arena, const char *machine, const char *soname,
                              const char *needed);
/* A library to link against. Each function returns CUDA_ERROR_STUB_LIBRARY, as NVIDIA's do. */
struct buffer forwarder_build_stub(struct arena *arena, const char *machine, const char *soname,
                                   const struct strings *functions);
