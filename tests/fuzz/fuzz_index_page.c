/* The reader of a wheel index's pages: each wheel has a plain name and a printable address. */
#include "source/pypi/simple.h"
#include "util/text.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO(arena) struct arena arena = {0};
    const char *text = arena_strndup(&arena, (const char *)bytes, size);
    struct wheels wheels = {0};
    struct error err;

    if (!simple_parse(&arena, "https://example.com/simple/nvidia-cublas/", text, size, &wheels,
                      &err))
        return 0;
    vec_each (wheel, &wheels)
        if (!package_name_is_plain(wheel->file_name) || text_has_control(wheel->url))
            abort();
    return 0;
}
