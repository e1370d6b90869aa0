#include "extract/input.h"

#include <string.h>

static bool read_file(void *context, uint64_t offset, void *buffer, size_t size,
                      struct chunk *chunk, struct error *err)
{
    chunk->bytes = buffer;
    return file_read_at(*(const struct file *)context, offset, buffer, size, &chunk->size, err);
}

static bool size_of_file(void *context, uint64_t *size, struct error *err)
{
    struct file_info info = file_info_of(*(const struct file *)context);

    *size = info.size;
    return info.type == FILE_REGULAR || error_set(err, ERROR_SOURCE, "it is not a file");
}

struct input input_from_file(struct file *file)
{
    return (struct input){.read = read_file, .size = size_of_file, .context = file};
}

bool input_is_damaged(const char *reason, struct error *err)
{
    return error_set(err, ERROR_UNSAFE, "it cannot be unpacked: %s", reason);
}

bool input_read_exactly(const struct input *input, uint64_t offset, void *bytes, size_t size,
                        struct error *err)
{
    struct chunk chunk;

    for (size_t done = 0; done < size; done += chunk.size) {
        uint8_t *place = (uint8_t *)bytes + done;

        if (!input->read(input->context, offset + done, place, size - done, &chunk, err))
            return false;
        if (chunk.size == 0)
            return input_is_damaged("it is cut short", err);
        if (chunk.bytes != place)
            memcpy(place, chunk.bytes, chunk.size);
    }
    return true;
}
