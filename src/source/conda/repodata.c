#include "source/conda/repodata.h"

#include "model/package.h"
#include "util/json.h"

#include <stdlib.h>
#include <string.h>

/* A record has about 1 kB, and conda-forge about 2,000 of CUDA and more of gcc. */
#define RECORD_LIMIT (64 * KIB)
#define KEPT_LIMIT (16 * MIB)

/* The document is an object of sections, and a section of packages is an object of records. */
enum {
    IN_DOCUMENT = 1,
    IN_SECTION = 2
};

/*
 * This runs for each of a million names, so it allocates nothing. It returns the version's start.
 */
static const char *match_name(struct repodata_reader *reader, const char **name)
{
    char *word = reader->word;
    char *build = text_find_last(word, reader->word_length, '-');
    char *version = build ? text_find_last(word, (size_t)(build - word), '-') : NULL;

    if (!version)
        return NULL;
    *version = '\0';
    *name = map_get(reader->names, word);
    *version = '-';
    return *name ? version + 1 : NULL;
}

static bool parse_file_name(struct repodata_reader *reader, struct conda_record *package_record)
{
    const char *version = match_name(reader, &package_record->name);
    const char *rest = version ? version_scan(version, &package_record->version) : NULL;

    return rest && *rest == '-' && text_matches(reader->word, "*.conda *.tar.bz2") &&
           package_name_is_plain(reader->word);
}

static bool count_kept(struct repodata_reader *reader, size_t size, struct error *err)
{
    reader->kept_bytes += size + sizeof(struct conda_record);
    return reader->kept_bytes <= KEPT_LIMIT ||
           error_set(err, ERROR_SOURCE, "its records of CUDA's packages pass the limit of %s",
                     text_size(reader->arena, KEPT_LIMIT));
}

static bool add_record(struct repodata_reader *reader, const json_t *record, struct error *err)
{
    struct arena *arena = reader->arena;
    const json_t *sha256 = json_object_get(record, "sha256");
    struct conda_record package_record = {arena_strdup(arena, reader->word)};
    size_t index;
    json_t *spec;

    parse_file_name(reader, &package_record);
    if (sha256 && !json_is_null(sha256) &&
        !(json_is_string(sha256) &&
          digest_parse(json_string_value(sha256), &package_record.sha256)))
        return error_set(err, ERROR_SOURCE, "%s has no valid \"sha256\"", package_record.file_name);
    if (!json_size_at(record, "size", &package_record.size))
        package_record.size = 0;
    if (!json_size_at(record, "build_number", &package_record.build_number))
        package_record.build_number = 0;
    package_record.disfavoured = json_string_length(json_object_get(record, "track_features")) > 0;
    json_array_foreach (json_object_get(record, "depends"), index, spec)
        if (json_is_string(spec) &&
            text_matches(json_string_value(spec),
                         "cuda* libcu* libn[pv]* arm-variant* __glibc* python* gcc_impl_* "
                         "*-devel_linux-* ld_impl_*"))
            strings_push(arena, &package_record.depends,
                         arena_strdup(arena, json_string_value(spec)));
    vec_push(arena, &reader->found, package_record);
    return true;
}

static bool end_record(struct repodata_reader *reader, struct error *err)
{
    AUTO(json) json_t *record = NULL;

    reader->recording = false;
    if (!count_kept(reader, reader->record.length, err) ||
        !json_parse(reader->record.text, reader->record.length, ERROR_SOURCE, &record, err))
        return false;
    if (reader->section == SECTION_PACKAGES)
        return add_record(reader, record, err);
    reader->found.base_url = json_copy_at(reader->arena, record, "base_url");
    return true;
}

static bool add_to_record(struct repodata_reader *reader, const char *from, const char *to,
                          struct error *err)
{
    if (reader->record.length + (size_t)(to - from) > RECORD_LIMIT)
        return error_set(err, ERROR_SOURCE, "a record is larger than the limit of %s",
                         text_size(reader->arena, RECORD_LIMIT));
    buffer_add_bytes(&reader->record, from, (size_t)(to - from));
    return true;
}

static bool end_word(struct repodata_reader *reader, struct error *err)
{
    struct conda_record package_record;

    if (reader->word_length == sizeof reader->word) /* longer than any file's name */
        reader->word_length = 0;
    reader->word[reader->word_length] = '\0';
    if (reader->section != SECTION_REMOVED || reader->depth != IN_SECTION ||
        !parse_file_name(reader, &package_record))
        return true;
    map_add(reader->arena, &reader->removed, arena_strdup(reader->arena, reader->word));
    return count_kept(reader, reader->word_length, err);
}

static bool wants_words(const struct repodata_reader *reader)
{
    return reader->depth <= IN_SECTION && !reader->recording;
}

/* Goes on through a string, to just past its end or to the end of the bytes. */
static const char *read_string(struct repodata_reader *reader, const char *from, const char *end)
{
    const char *at = from;
    bool escaped = reader->escaped;

    for (; at < end && (escaped || *at != '"'); at++)
        escaped = !escaped && *at == '\\';
    reader->escaped = escaped;
    reader->quoted = at == end;
    if (wants_words(reader)) {
        size_t length = MIN((size_t)(at - from), sizeof reader->word - reader->word_length);

        memcpy(reader->word + reader->word_length, from, length);
        reader->word_length += length;
    }
    return at + !reader->quoted;
}

/* Returns whether a record that is wanted begins here. */
static bool descend(struct repodata_reader *reader, char bracket)
{
    const char *word = reader->word;
    struct conda_record package_record;

    reader->begun = true;
    if (++reader->depth == IN_SECTION) {
        reader->section = text_matches(word, "packages packages.conda") ? SECTION_PACKAGES
                          : text_equal(word, "removed")                 ? SECTION_REMOVED
                          : text_equal(word, "info")                    ? SECTION_INFO
                                                                        : SECTION_OTHER;
        return bracket == '{' && reader->section == SECTION_INFO;
    }
    return bracket == '{' && reader->depth == IN_SECTION + 1 &&
           reader->section == SECTION_PACKAGES && parse_file_name(reader, &package_record);
}

/* Returns whether a record that is wanted ends here. */
static bool ascend(struct repodata_reader *reader)
{
    reader->depth--;
    return reader->recording &&
           reader->depth == (reader->section == SECTION_INFO ? IN_DOCUMENT : IN_SECTION);
}

static bool fits_outside(const struct repodata_reader *reader, char c)
{
    return (c == '{' && !reader->begun) || (c && strchr(" \t\r\n\xEF\xBB\xBF", c)); /* or a BOM */
}

bool repodata_feed(struct repodata_reader *reader, const char *bytes, size_t size,
                   struct error *err)
{
    const char *end = bytes + size;
    const char *record = bytes;

    if (!reader->record.arena)
        reader->record = buffer_new(reader->arena);
    for (const char *at = bytes; at < end;) {
        if (reader->quoted) {
            at = read_string(reader, at, end);
            if (!reader->quoted && wants_words(reader) && !end_word(reader, err))
                return false;
            continue;
        }

        char c = *at++;
        if (reader->depth == 0 && !fits_outside(reader, c))
            return error_set(err, ERROR_SOURCE, "it is not a JSON object");
        if (c == '"') {
            reader->quoted = true;
            reader->word_length = wants_words(reader) ? 0 : reader->word_length;
        } else if ((c == '{' || c == '[') && descend(reader, c)) {
            reader->recording = true;
            reader->record.length = 0;
            record = at - 1;
        } else if ((c == '}' || c == ']') && ascend(reader) &&
                   !(add_to_record(reader, record, at, err) && end_record(reader, err))) {
            return false;
        }
    }
    return !reader->recording || add_to_record(reader, record, end, err);
}

bool repodata_finish(struct repodata_reader *reader, struct repodata *repodata, struct error *err)
{
    if (!reader->begun || reader->depth > 0)
        return error_set(err, ERROR_SOURCE, "it is cut short");
    *repodata = (struct repodata){.base_url = reader->found.base_url};
    vec_each (package_record, &reader->found)
        if (!map_get(&reader->removed, package_record->file_name))
            vec_push(reader->arena, repodata, *package_record);
    return true;
}

static void add_json(struct buffer *text, json_t *value)
{
    char *dumped = json_dumps(value, JSON_COMPACT);

    if (!dumped)
        out_of_memory();
    buffer_add(text, dumped);
    free(dumped);
    json_decref(value);
}

void repodata_format(const struct repodata *repodata, struct buffer *text)
{
    json_t *info = json_object();

    json_put_text(info, "base_url", repodata->base_url);
    buffer_add(text, "{\"info\":");
    add_json(text, info);
    buffer_add(text, ",\"packages\":{");
    vec_each (package_record, repodata) {
        json_t *record = json_object();

        json_put_size(record, "build_number", package_record->build_number);
        json_put_size(record, "size", package_record->size);
        json_put_text(record, "sha256",
                      *package_record->sha256.hex ? package_record->sha256.hex : NULL);
        json_put_text(record, "track_features", package_record->disfavoured ? "some" : NULL);
        json_put(record, "depends", json_strings(&package_record->depends));
        buffer_printf(text, "%s\n\"%s\":", package_record == repodata->items ? "" : ",",
                      package_record->file_name);
        add_json(text, record);
    }
    buffer_add(text, "}}\n");
}
