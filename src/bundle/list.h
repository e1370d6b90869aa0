/* A bundle's list of its files. It is also the record of what a later run may replace or delete. */
#pragma once

#include "bundle/selection.h"

#define BUNDLE_LIST "cudafetch-bundle.json"
#define BUNDLE_LICENCES "licenses"
#define IN_THE_WAY "another folder, or moving that out of the way"

struct bundle_file {
    const char *path;              /* below the bundle's folder */
    const char *source;            /* null in a list that was read */
    const char *link;              /* the name beside it that it leads to; null for a file */
    const struct bundled *library; /* null for a licence, and in a list that was read */
    const char *version;           /* of a library, in a list that was read; or null */
    struct digest digest;          /* of a link, that of its file */
    uint64_t size;
    bool is_preexisting; /* the user had put the same file there, and it stays theirs */
};

struct bundle_files {
    VEC(struct bundle_file);
};

/* Below the bundle's folder. The version may be null. */
const char *bundle_licence_folder(struct arena *arena, const struct product *product,
                                  const char *version);
const struct bundle_file *bundle_files_find(const struct bundle_files *files, const char *path);
/* It names no folder of this machine, and no time. */
json_t *bundle_file_to_json(const struct bundle_file *file);

/* A folder without a list has no files. Fails if the list is not as it was written. */
MUST_CHECK bool bundle_list_read(struct arena *arena, const char *folder,
                                 struct bundle_files *files, struct error *err);
MUST_CHECK bool bundle_list_write(struct arena *arena, const char *folder,
                                  const struct bundle_files *files, struct error *err);
