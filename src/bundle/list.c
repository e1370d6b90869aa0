#include "bundle/list.h"

enum {
    LIST_FORMAT = 1
};

const char *bundle_licence_folder(struct arena *arena, const struct product *product,
                                  const char *version)
{
    return arena_printf(arena, BUNDLE_LICENCES "/%s%s%s", product->name, version ? "-" : "",
                        version ? version : "");
}

const struct bundle_file *bundle_files_find(const struct bundle_files *files, const char *path)
{
    vec_each (file, files)
        if (library_name_equal(file->path, path))
            return file;
    return NULL;
}

json_t *bundle_file_to_json(const struct bundle_file *file)
{
    const struct bundled *library = file->library;
    json_t *record = json_object();

    json_put_text(record, "path", file->path);
    json_put_text(record, "sha256", file->digest.hex);
    json_put_size(record, "size", file->size);
    if (file->link)
        json_put_text(record, "link", file->link);
    if (file->is_preexisting)
        json_put(record, "preexisting", json_true());
    if (library) {
        json_put_text(record, "component", library->product->name);
        json_put_text(record, "version", library->provenance.version);
        json_put(record, "distributable",
                 library->permission == PERMISSION_UNKNOWN
                     ? json_null()
                     : json_boolean(library->permission == PERMISSION_LISTED));
    }
    return record;
}

/* The checksum is of the rest of the text, and shows whether the user has edited the list. */
static const char *sealed_text(struct arena *arena, json_t *document)
{
    json_object_del(document, "checksum");

    const char *text = json_format(arena, document);
    json_put_text(document, "checksum", digest_of(text, strlen(text)).hex);
    return json_format(arena, document);
}

/* The list may have come with a clone, so it counts only for the places that a bundle writes. */
static bool is_bundles_path(struct arena *arena, const char *path)
{
    return path && text_equal(path_normalize(arena, path), path) && !strchr(path, '\\') &&
           (text_equal(path_parent(arena, path), library_folders()->bundle)
                ? wants_can_supply(path_name(path))
                : text_starts(path, BUNDLE_LICENCES "/") && licence_is_named(path_name(path)));
}

static bool read_files(struct arena *arena, const json_t *records, struct bundle_files *files)
{
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        const char *digest = json_text_at(record, "sha256");
        struct bundle_file file = {
            json_copy_at(arena, record, "path"), .link = json_copy_at(arena, record, "link"),
            .version = json_copy_at(arena, record, "version"),
            .is_preexisting = json_is_true(json_object_get(record, "preexisting"))};

        if (!is_bundles_path(arena, file.path) || !digest || !digest_parse(digest, &file.digest) ||
            !json_size_at(record, "size", &file.size))
            return false;
        vec_push(arena, files, file);
    }
    return true;
}

bool bundle_list_read(struct arena *arena, const char *folder, struct bundle_files *files,
                      struct error *err)
{
    const char *path = path_join(arena, folder, BUNDLE_LIST);
    const enum file_type type = file_info_nofollow(path).type;
    AUTO(json) json_t *document = NULL;
    struct buffer text;

    *files = (struct bundle_files){0};
    if (type == FILE_ABSENT)
        return true;
    if (type == FILE_REGULAR && !file_read_regular(arena, path, 16 * MIB, &text, err))
        return false;
    if (type == FILE_REGULAR && json_parse(text.text, text.length, ERROR_USAGE, &document, err) &&
        text_equal(sealed_text(arena, document), text.text)) {
        if (!json_check_format(document, LIST_FORMAT, ERROR_USAGE, err))
            return error_wrap(err, "%s", path);
        if (read_files(arena, json_object_get(document, "files"), files))
            return true;
    }
    error_set(err, ERROR_USAGE, "will not overwrite %s\nit is not as cudafetch wrote it", path);
    return error_hint(err, IN_THE_WAY);
}

bool bundle_list_write(struct arena *arena, const char *folder, const struct bundle_files *files,
                       struct error *err)
{
    AUTO(json) json_t *document = json_object();
    const char *path = path_join(arena, folder, BUNDLE_LIST);
    json_t *records = json_array();

    vec_each (file, files)
        json_push(records, bundle_file_to_json(file));
    json_put_size(document, "format", LIST_FORMAT);
    json_put(document, "files", records);

    const char *text = sealed_text(arena, document);
    return text_equal(file_text(arena, path, 16 * MIB), text) || file_write_text(path, text, err);
}
