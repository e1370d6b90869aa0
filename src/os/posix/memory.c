#include "os/memory.h"

#include <string.h>

const void *memory_find(const void *bytes, size_t size, const char *text)
{
    return size ? memmem(bytes, size, text, strlen(text)) : NULL;
}
