#include "extract/versions.h"

#include <archive.h>
#include <isa-l.h>
#include <lzma.h>
#include <zstd.h>

void extract_library_versions(struct arena *arena, struct strings *versions)
{
    strings_push(arena, versions, archive_version_string());
    strings_printf(arena, versions, "liblzma %s", lzma_version_string());
    strings_printf(arena, versions, "zstd %s", ZSTD_versionString());
    /* Not every ISA-L can be asked at run time. */
    strings_printf(arena, versions, "ISA-L %d.%d.%d", ISAL_MAJOR_VERSION, ISAL_MINOR_VERSION,
                   ISAL_PATCH_VERSION);
}
