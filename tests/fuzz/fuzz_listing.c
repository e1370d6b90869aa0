/* The reader of folder listings: each label that it finds is a plain part of a file's name. */
#include "source/redist/manifest.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO(arena) struct arena arena = {0};
    struct strings labels =
        manifest_labels(&arena, arena_strndup(&arena, (const char *)bytes, size));

    vec_each (label, &labels)
        if (!package_name_is_plain(*label))
            abort();
    return 0;
}
