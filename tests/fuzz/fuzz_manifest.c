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
    struct artifacts artifacts = {0};
    struct error err;

    if (!json_parse((const char *)bytes, size, ERROR_SOURCE, &document, &err) ||
        !manifest_read(&arena, document, &place, release, PLATFORM_X86_64, &artifacts, &err))
        return 0;
    vec_each (artifact, &artifacts) {
        artifact->release = release;

        AUTO(json) json_t *record = artifact_to_json(artifact);
        if (!artifact_from_json(&arena, record, ERROR_SOURCE, artifact, &err))
            abort();
    }
    return 0;
}
