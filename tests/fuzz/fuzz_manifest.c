/* The reader of NVIDIA's manifests: every archive that it accepts can be locked and read back. */
#include "model/lock.h"
#include "source/redist/manifest.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO(arena) struct arena arena = {0};
    AUTO(json) json_t *document = NULL;
    const struct manifest_place place = {"https://example.com/cuda/redist/redistrib_12.4.1.json",
                                         "cuda/redist"};
    const struct release release = {12, 4, 1};
    struct packages packages = {0};
    struct error err;

    if (!json_parse((const char *)bytes, size, ERROR_SOURCE, &document, &err) ||
        !manifest_read(&arena, document, &place, release, PLATFORM_X86_64, &packages, &err))
        return 0;
    vec_each (package, &packages) {
        package->release = release;

        AUTO(json) json_t *record = package_to_json(package);
        if (!package_from_json(&arena, record, ERROR_SOURCE, package, &err))
            abort();
    }
    return 0;
}
