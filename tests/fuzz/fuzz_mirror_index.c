/* The reader of a mirror's index: no archive that it accepts lies outside the mirror. */
#include "source/mirror.h"

#include <stdlib.h>

#define ROOT "https://example.com/mirror/"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO(arena) struct arena arena = {0};
    AUTO(json) json_t *document = NULL;
    struct mirror mirror;
    struct error err;

    if (!json_parse((const char *)bytes, size, ERROR_SOURCE, &document, &err) ||
        !mirror_from_json(&arena, document, ROOT, &mirror, &err))
        return 0;
    vec_each (entry, &mirror)
        if (!text_starts(entry->package.archive.url, ROOT))
            abort();
    return 0;
}
