/* Bounds-checked reading of bytes that nothing vouches for. */
#pragma once

#include "util/macros.h"

#include <string.h>

struct span {
    const unsigned char *bytes;
    size_t size;
};

/* At most `size` bytes from `offset` on. Empty if the offset lies outside. */
static inline struct span span_part(struct span span, uint64_t offset, uint64_t size)
{
    if (offset >= span.size)
        return (struct span){0};
    return (struct span){span.bytes + offset, MIN(size, span.size - offset)};
}

static inline struct span span_from(struct span span, uint64_t offset)
{
    return span_part(span, offset, UINT64_MAX);
}

MUST_CHECK static inline bool span_copy(struct span span, uint64_t offset, void *to, size_t size)
{
    if (offset >= span.size || size > span.size - offset)
        return false;
    memcpy(to, span.bytes + offset, size);
    return true;
}

/* Fills `*record` from a byte offset, which need not be aligned. */
#define span_read(span, offset, record) span_copy(span, offset, record, sizeof *(record))
/* Fills `*record` from an array of its type. */
#define span_item(span, index, record) span_read(span, (uint64_t)(index) * sizeof *(record), record)

/* The string at `offset`, or null unless it ends within the span and within `limit` bytes. */
static inline const char *span_text(struct span span, uint64_t offset, size_t limit)
{
    struct span rest = span_part(span, offset, limit);

    return rest.size && memchr(rest.bytes, 0, rest.size) ? (const char *)rest.bytes : NULL;
}
