#include "source/pypi/simple.h"

#include "net/url.h"
#include "util/json.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n\f"

/* What both forms say of a file. */
struct simple_link {
    const char *href, *sha256;
    uint64_t size;
    bool yanked, has_metadata;
};

static void add_link(struct arena *arena, const char *base, const struct simple_link *link,
                     struct wheels *wheels)
{
    struct wheel wheel;

    if (!link->href || text_has_control(link->href) ||
        !wheel_parse_name(arena, url_file_name(arena, link->href), &wheel))
        return;
    wheel.url = url_resolve(arena, base, link->href);
    wheel.size = link->size;
    wheel.yanked = link->yanked;
    wheel.has_metadata = link->has_metadata;
    if (!link->sha256 || !digest_parse(link->sha256, &wheel.sha256))
        wheel.sha256 = (struct digest){0};
    if (wheel.url)
        vec_push(arena, wheels, wheel);
}

/* These members are false or absent; or else true, a reason, or a table of digests. */
static bool is_set(const json_t *file, const char *key)
{
    const json_t *value = json_object_get(file, key);

    return value && !json_is_false(value) && !json_is_null(value);
}

static bool parse_json(struct arena *arena, const char *url, const char *text, size_t length,
                       struct wheels *wheels, struct error *err)
{
    AUTO(json) json_t *page = NULL;
    size_t index;
    json_t *file;

    if (!json_parse(text, length, ERROR_SOURCE, &page, err))
        return false;

    const char *api = json_text_at(json_object_get(page, "meta"), "api-version");
    if (api && !text_starts(api, "1."))
        return error_set(err, ERROR_SOURCE, "its \"api-version\" is not 1.x");
    if (!json_is_array(json_object_get(page, "files")))
        return error_set(err, ERROR_SOURCE, "it has no \"files\"");
    json_array_foreach (json_object_get(page, "files"), index, file) {
        struct simple_link link = {
            json_text_at(file, "url"), json_text_at(json_object_get(file, "hashes"), "sha256"),
            .yanked = is_set(file, "yanked"),
            .has_metadata = is_set(file, "core-metadata") || is_set(file, "dist-info-metadata")};

        if (!json_size_at(file, "size", &link.size))
            link.size = 0;
        add_link(arena, url, &link, wheels);
    }
    return true;
}

/* Of HTML's references, a URL can need only &amp; and those of ASCII characters by number. */
static const char *unescape(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_strndup(arena, text, length);
    char *out = copy;

    for (char *in = copy; *in; in++) {
        char *end = in;
        bool hex = text_starts(in, "&#x") || text_starts(in, "&#X");
        long code = text_starts(in, "&#") ? strtol(in + 2 + hex, &end, hex ? 16 : 10) : 0;

        if (code > 0 && code < 0x80 && *end == ';') {
            *out++ = (char)code;
            in = end;
        } else {
            bool ampersand = text_starts(in, "&amp;");

            *out++ = *in;
            in += ampersand ? strlen("amp;") : 0;
        }
    }
    *out = '\0';
    return copy;
}

/* Reads NAME, NAME=VALUE, NAME="VALUE" or NAME='VALUE', and returns what follows. */
static const char *read_attribute(struct arena *arena, const char *at, const char **name,
                                  const char **value)
{
    size_t length = 1 + strcspn(at + 1, SPACES "=>");

    *name = text_lower(arena, arena_strndup(arena, at, length));
    *value = "";
    at += length + strspn(at + length, SPACES);
    if (*at != '=')
        return at;
    at += 1 + strspn(at + 1, SPACES);

    bool quoted = *at == '"' || *at == '\'';
    length = quoted ? strcspn(at + 1, (char[]){*at, 0}) : strcspn(at, SPACES ">");
    *value = unescape(arena, at + quoted, length);
    at += quoted + length;
    return at + (quoted && *at);
}

static const char *read_tag(struct arena *arena, const char *at, struct simple_link *link)
{
    while (*(at += strspn(at, SPACES)) && *at != '>') {
        const char *name;
        const char *value;

        at = read_attribute(arena, at, &name, &value);
        if (text_equal(name, "href")) {
            link->href = value;
            link->sha256 = text_after(value + strcspn(value, "#"), "#sha256=");
        }
        link->yanked |= text_equal(name, "data-yanked");
        link->has_metadata |= text_matches(name, "data-core-metadata data-dist-info-metadata") &&
                              !text_equal(value, "false");
    }
    return at;
}

static bool opens_tag(const char *at, const char *name)
{
    for (; *name; name++, at++)
        if (tolower((unsigned char)*at) != *name)
            return false;
    return *at && strchr(SPACES, *at);
}

static void parse_html(struct arena *arena, const char *url, const char *at, struct wheels *wheels)
{
    const char *base = url;

    while (at && (at = strchr(at, '<'))) {
        AUTO(arena) struct arena scratch = {0};
        struct simple_link link = {0};

        if (text_starts(at, "<!--")) {
            at = strstr(at, "-->");
        } else if (opens_tag(at, "<a")) {
            at = read_tag(&scratch, at + strlen("<a"), &link);
            add_link(arena, base, &link, wheels);
        } else if (base == url && opens_tag(at, "<base")) {
            at = read_tag(&scratch, at + strlen("<base"), &link);

            const char *given = link.href ? url_resolve(arena, url, link.href) : NULL;
            base = given ? given : url;
        } else {
            at++;
        }
    }
}

bool simple_parse(struct arena *arena, const char *url, const char *text, size_t length,
                  struct wheels *wheels, struct error *err)
{
    const char *start = text_skip_bom(text);

    if (start[strspn(start, SPACES)] == '{')
        return parse_json(arena, url, text, length, wheels, err);
    parse_html(arena, url, text, wheels);
    return true;
}
