#include "os/posix/posix.h"

void fd_cleanup(int *fd)
{
    file_cleanup(&(struct file){HANDLE(*fd)});
    *fd = -1;
}

struct file_info file_info_at(int at, const char *path)
{
    return file_info_in((struct folder){HANDLE(at)}, path);
}

bool file_open(int at, const char *path, int flags, unsigned mode, int *fd, struct error *err)
{
    struct file file;
    bool opened = posix_open(at, path, flags, mode, &file.handle, err);

    *fd = FD(file);
    return opened;
}

bool fd_read_at(int fd, uint64_t offset, void *bytes, size_t size, size_t *got, struct error *err)
{
    return file_read_at((struct file){HANDLE(fd)}, offset, bytes, size, got, err);
}
