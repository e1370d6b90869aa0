#include "prefix/outdated.h"

#include "os/file.h"
#include "prefix/patch.h"
#include "util/path.h"

static bool lacks_a_patch(struct arena *arena, const struct generation *generation,
                          const char *path)
{
    struct strings notes = {0};

    if (!patch_applies(&generation->receipt, path))
        return false;

    const char *text = file_text(arena, path_join(arena, generation->folder, path), MIB);
    return text && !text_equal(text, patch_text(arena, &generation->receipt, path, text, &notes));
}

bool generation_is_outdated(const struct generation *generation)
{
    AUTO(arena) struct arena scratch = {0};

    if (!receipt_is_of_first_version(&generation->receipt))
        return false;
    return lacks_a_patch(&scratch, generation, "include/crt/math_functions.hpp") ||
           (generation->receipt.plan.release.major == 11 &&
            file_exists(path_join(&scratch, generation->folder, "lib64/libOpenCL.so.1")));
}
