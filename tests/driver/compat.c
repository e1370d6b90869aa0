/* Plays a forward-compatibility library, once a test has filled in the note of its copy. */
#include "driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OWNER "NVIDIA Corporation"

enum {
    TEXT_SIZE = 256
};

/* NVIDIA's layout. tests/support/sources/compat.py writes the JSON over the text. */
__attribute__((section(".note.cuda.fwd_compatibility"), aligned(4), used)) static const struct {
    uint32_t owner_size, text_size, type;
    char owner[20], text[TEXT_SIZE];
} note = {sizeof OWNER, TEXT_SIZE, 0, OWNER, "no compat library"};

/* What follows `key` in the note, or null. The compiler must not assume the text above. */
static const char *note_value(const char *key)
{
    const char *volatile text = note.text;
    const char *found = strstr(text, key);

    return found ? found + strlen(key) : NULL;
}

int compat_version(void)
{
    const char *value = note_value("\"CUDA version\":\"");
    char *end;

    if (!value)
        return 0;

    long major = strtol(value, &end, 10);
    return (int)(major * 1000 + strtol(end + 1, NULL, 10) * 10);
}

/* 0 if no kernel module is loaded. */
static long kernel_branch(void)
{
    FILE *file = fopen("/proc/driver/nvidia/version", "re");
    char line[256] = "";

    if (!file)
        return 0;

    const char *gap = fgets(line, sizeof line, file) ? strstr(line, "  ") : NULL;
    (void)fclose(file);
    return gap ? strtol(gap, NULL, 10) : 0;
}

static bool is_listed(long branch)
{
    const char *list = note_value("\"driver\":");

    for (char *end; list && (*list == '[' || *list == ','); list = end)
        if (strtol(list + 1, &end, 10) == branch)
            return true;
    return false;
}

int compat_check(const struct gpu *visible, int count)
{
    if (!compat_version())
        return SUCCESS;

    int failure = call_begin("compat");
    if (failure)
        return failure;
    if (!kernel_branch())
        return NO_DEVICE;
    if (!is_listed(kernel_branch()))
        return SYSTEM_DRIVER_MISMATCH;
    for (int i = 0; i < count; i++)
        if (strstr(visible[i].name, "GeForce"))
            return COMPAT_NOT_SUPPORTED_ON_DEVICE;
    return SUCCESS;
}
