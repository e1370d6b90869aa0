/* The bytes of an archive, which may still be arriving. Several threads may read one input. */
#pragma once

#include "os/file.h"

struct chunk {
    const uint8_t *bytes;
    size_t size;
};

struct input {
    /*
     * Waits for the bytes at `offset`, and gives up to `size` of them; none only at the end. They
     * lie in `buffer`, or in the input's own memory, where they last until the next read.
     */
    bool (*read)(void *context, uint64_t offset, void *buffer, size_t size, struct chunk *chunk,
                 struct error *err);
    /* Waits until the size is known. */
    bool (*size)(void *context, uint64_t *size, struct error *err);
    void *context;
};

/* An input over an open file. The handle must outlive it. */
struct input input_from_file(struct file *file);

/* Reads exactly `size` bytes; an input that ends sooner fails with ERROR_UNSAFE. */
MUST_CHECK bool input_read_exactly(const struct input *input, uint64_t offset, void *bytes,
                                   size_t size, struct error *err);
/* The error for an archive that cannot be decoded. Returns false. */
bool input_is_damaged(const char *reason, struct error *err);
