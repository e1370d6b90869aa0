#include "util/json.h"

#include "util/text.h"

#include <stdlib.h>
#include <string.h>

/*
 * jansson needs up to a few hundred bytes for each value, however short its text. NVIDIA's
 * manifests have about 1,000 values, and a wheel index's longest page about 20,000.
 */
enum {
    MAX_VALUES = 250000
};

void json_cleanup(json_t **value)
{
    json_decref(*value);
    *value = NULL;
}

/* Bounds the parser's stack and memory before it starts. */
static bool check_limits(const char *text, size_t length, enum error_kind kind, struct error *err)
{
    long depth = 0;
    size_t values = 0;
    bool quoted = false;

    for (size_t i = 0; i < length; i++) {
        char c = text[i];

        if (quoted) {
            i += c == '\\';
            quoted = c != '"';
            continue;
        }
        quoted = c == '"';
        depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        values += c == ',' || c == '[' || c == '{';
        if (depth > JSON_MAX_DEPTH)
            return error_set(err, kind, "nested deeper than the limit of %d", JSON_MAX_DEPTH);
        if (values > MAX_VALUES)
            return error_set(err, kind, "more values than the limit of %d", MAX_VALUES);
    }
    return true;
}

static bool is_utf16(const char *text, size_t length)
{
    return length >= 2 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0);
}

/* Characters beyond ASCII can only be inside strings, where JSON's escapes are UTF-16 already. */
static struct buffer from_utf16(struct arena *arena, const unsigned char *bytes, size_t length)
{
    struct buffer text = buffer_new(arena);
    size_t high = bytes[0] == 0xFF;

    for (size_t i = 2; i + 1 < length; i += 2) {
        unsigned unit = (unsigned)bytes[i + high] << 8 | bytes[i + 1 - high];

        buffer_printf(&text, unit > 0 && unit < 0x80 ? "%c" : "\\u%04x", unit);
    }
    return text;
}

bool json_parse(const char *text, size_t length, enum error_kind kind, json_t **object,
                struct error *err)
{
    json_error_t problem;

    if (length >= 3 && text_skip_bom(text) != text) {
        text += 3;
        length -= 3;
    }
    if (!check_limits(text, length, kind, err))
        return false;
    *object = json_loadb(text, length, JSON_REJECT_DUPLICATES, &problem);
    if (!*object)
        return error_set(err, kind, "not valid JSON (line %d: %s)", problem.line, problem.text);
    if (!json_is_object(*object)) {
        json_cleanup(object);
        return error_set(err, kind, "not a JSON object");
    }
    return true;
}

bool json_parse_user_file(const char *text, size_t length, json_t **object, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};

    if (!is_utf16(text, length))
        return json_parse(text, length, ERROR_USAGE, object, err);

    struct buffer narrow = from_utf16(&scratch, (const unsigned char *)text, length);
    return json_parse(narrow.text, narrow.length, ERROR_USAGE, object, err);
}

bool json_check_format(const json_t *object, int newest, enum error_kind kind, struct error *err)
{
    uint64_t format;

    if (!json_size_at(object, "format", &format) || format == 0)
        return error_set(err, kind, "it has no \"format\" number, so cudafetch did not write it");
    if (format > (uint64_t)newest) {
        error_set(err, kind, "it has format %llu, and this cudafetch reads up to format %d",
                  (unsigned long long)format, newest);
        return error_hint(err, "upgrade cudafetch");
    }
    return true;
}

const char *json_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

const char *json_copy_at(struct arena *arena, const json_t *object, const char *key)
{
    const char *text = json_text_at(object, key);

    return text ? arena_strdup(arena, text) : NULL;
}

struct strings json_strings_at(struct arena *arena, const json_t *object, const char *key)
{
    struct strings list = {0};
    size_t index;
    json_t *value;

    json_array_foreach (json_object_get(object, key), index, value)
        if (json_is_string(value))
            strings_push(arena, &list, arena_strdup(arena, json_string_value(value)));
    return list;
}

bool json_size_at(const json_t *object, const char *key, uint64_t *size)
{
    const json_t *value = json_object_get(object, key);

    if (json_is_string(value))
        return text_to_number(json_string_value(value), size) && *size <= INT64_MAX;
    if (!json_is_integer(value) || json_integer_value(value) < 0)
        return false;
    *size = (uint64_t)json_integer_value(value);
    return true;
}

json_t *json_text(const char *text)
{
    AUTO(arena) struct arena scratch = {0};

    return text ? json_string(text_valid_utf8(&scratch, text)) : json_null();
}

json_t *json_strings(const struct strings *list)
{
    json_t *array = json_array();

    vec_each (text, list)
        json_push(array, json_text(*text));
    return array;
}

void json_put(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new_nocheck(object, key, value) != 0)
        out_of_memory();
}

void json_push(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) != 0)
        out_of_memory();
}

void json_put_text(json_t *object, const char *key, const char *text)
{
    json_put(object, key, json_text(text));
}

void json_put_size(json_t *object, const char *key, uint64_t size)
{
    json_put(object, key, json_integer((json_int_t)size));
}

char *json_format(struct arena *arena, const json_t *value)
{
    char *dumped = json_dumps(value, JSON_INDENT(2) | JSON_ENCODE_ANY);

    if (!dumped)
        out_of_memory();

    char *text = arena_printf(arena, "%s\n", dumped);
    free(dumped);
    return text;
}
