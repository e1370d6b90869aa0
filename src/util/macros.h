/* The few compiler features that the code relies on beyond C11. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MUST_CHECK __attribute__((warn_unused_result))
/* Drops such a result on purpose, where a failure costs nothing but time or tidiness. */
#define BEST_EFFORT(call) ((void)!(call))
#define PRINTF(format_index, first_argument) \
    __attribute__((format(printf, format_index, first_argument)))

/* Calls NAME_cleanup(&variable) when the variable leaves scope. Always initialise it. */
#define AUTO(name) __attribute__((cleanup(name##_cleanup), unused))

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

/* Declares `item` as a pointer to each element of a fixed array in turn. */
#define array_each(item, array) \
    for (__typeof__((array)[0]) *(item) = (array); (item) != (array) + COUNT(array); (item)++)
