#include "os/mapping.h"

#include "os/posix/posix.h"

#include <sys/mman.h>

bool mapping_open(struct mapping *mapping, const char *path, struct error *err)
{
    AUTO(file) struct file file = {0};

    if (!file_open_existing(path, &file, err))
        return false;

    struct file_info info = file_info_of(file);
    if (info.type != FILE_REGULAR)
        return error_set(err, ERROR_FAILED, "%s is not a regular file", path);

    void *bytes = info.size ? mmap(NULL, info.size, PROT_READ, MAP_PRIVATE, FD(file), 0) : NULL;
    if (bytes == MAP_FAILED)
        return error_errno(err, "cannot read %s", path);
    *mapping = (struct mapping){bytes, info.size};
    return true;
}

void mapping_cleanup(struct mapping *mapping)
{
    if (mapping->bytes)
        munmap((void *)mapping->bytes, mapping->size);
    *mapping = (struct mapping){0};
}
