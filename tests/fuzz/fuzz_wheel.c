/* The readers of wheels' names and of the pins in their metadata. */
#include "source/pypi/wheel.h"
#include "util/text.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO(arena) struct arena arena = {0};
    const char *text = arena_strndup(&arena, (const char *)bytes, size);
    struct pins pins = pins_parse(&arena, text);
    struct wheel wheel;

    if (wheel_parse_name(&arena, text, &wheel) && wheel_fits(&wheel, PLATFORM_X86_64) &&
        wheel_serves_major(wheel.project, 13)) {
        const char *part = wheel_product(&arena, wheel.project);

        if (part && !package_name_is_plain(part))
            abort();
    }
    vec_each (pin, &pins) {
        wheel_product(&arena, pin->project);
        if (!pin->below.count && !pin_allows(pin, pin->version))
            abort();
    }
    return 0;
}
