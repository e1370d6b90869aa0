#include "os/memory.h"

#include "util/macros.h"

#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * MIB)

void *memory_in_large_pages(size_t size)
{
    void *bytes = NULL;

    if (size < HUGE_PAGE)
        return malloc(size);
    if (posix_memalign(&bytes, HUGE_PAGE, size) != 0)
        return NULL;
    madvise(bytes, size - size % HUGE_PAGE, MADV_HUGEPAGE);
    return bytes;
}
