#pragma once

#include <stddef.h>

/*
 * The first occurrence of `text` in the bytes, or null. It searches whole libraries, so it is the
 * C library's vectorised search.
 */
const void *memory_find(const void *bytes, size_t size, const char *text);
