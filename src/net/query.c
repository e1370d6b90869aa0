#include "net/query.h"

#include "net/url.h"

#include <string.h>

struct strings query_split(struct arena *arena, const char **url)
{
    const char *whole = arena_strndup(arena, *url, strcspn(*url, "#"));
    size_t length = strcspn(whole, "?");

    *url = arena_strndup(arena, whole, length);
    return strings_split(arena, text_after(whole + length, "?"), "&");
}

static bool has_name_of(const struct strings *parameters, const char *parameter)
{
    size_t length = strcspn(parameter, "=");

    vec_each (other, parameters)
        if (strcspn(*other, "=") == length && strncmp(*other, parameter, length) == 0)
            return true;
    return false;
}

const char *query_add(struct arena *arena, const char *url, const struct strings *parameters)
{
    const char *bare = url;
    const struct strings own = query_split(arena, &bare);
    struct strings all = {0};

    strings_extend(arena, &all, &own);
    vec_each (parameter, parameters)
        if (!has_name_of(&own, *parameter))
            strings_push(arena, &all, *parameter);
    return all.count == own.count
               ? url
               : arena_printf(arena, "%s?%s", bare, strings_join(arena, &all, "&"));
}

/* The length of the ampersand at `text`, as HTML or JSON may write it, or 0. */
static size_t ampersand_length(const char *text)
{
    static const char *const spellings[] = {"&amp;", "&#38;", "&#x26;", "\\u0026", "&"};

    array_each (spelling, spellings)
        if (text_starts(text, *spelling))
            return strlen(*spelling);
    return 0;
}

/* A server may percent-encode a parameter otherwise than the user did. */
static bool is_among(const char *text, size_t length, const struct strings *parameters)
{
    AUTO(arena) struct arena scratch = {0};
    const char *decoded = url_decode(&scratch, arena_strndup(&scratch, text, length));

    vec_each (parameter, parameters)
        if (text_equal(url_decode(&scratch, *parameter), decoded))
            return true;
    return false;
}

/* Copies the query that begins with the question mark at `at`, and returns what follows it. */
static const char *copy_query(struct buffer *out, const char *at, const struct strings *unwanted)
{
    bool first = true;

    for (size_t separator = strlen("?"); separator; separator = ampersand_length(at)) {
        const char *parameter = at + separator;
        size_t length = strcspn(parameter, "&#\\\"'<> \t\r\n");

        if (!is_among(parameter, length, unwanted)) {
            buffer_add_bytes(out, first ? "?" : at, first ? 1 : separator);
            buffer_add_bytes(out, parameter, length);
            first = false;
        }
        at = parameter + length;
    }
    return at;
}

const char *query_remove(struct arena *arena, const char *page, const struct strings *parameters)
{
    struct buffer out = buffer_new(arena);

    for (const char *mark; (mark = strchr(page, '?')); page = copy_query(&out, mark, parameters))
        buffer_add_bytes(&out, page, (size_t)(mark - page));
    buffer_add(&out, page);
    return out.text;
}
