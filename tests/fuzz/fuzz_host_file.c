/* The reader of host files: what it accepts, it writes and reads again unchanged. */
#include "fuzz.h"

#include "detect/host_json.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO(arena) struct arena arena = {0};
    const char *text = fuzz_text(&arena, bytes, size);
    struct host host;
    struct error err;

    if (!host_parse(&arena, text, size, &host, &err))
        return 0;

    AUTO(json) json_t *first = host_to_json(&host);
    text = json_format(&arena, first);
    fuzz_require(host_parse(&arena, text, strlen(text), &host, &err));

    AUTO(json) json_t *second = host_to_json(&host);
    fuzz_require(json_equal(first, second));
    return 0;
}
