#include "util/secret.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MASK "***"
#define WORD_ENDS "\"'<> \t\r\n"
/* Query parameters that hold a secret, where others hold a version or a platform. */
#define SECRET_NAMES "*token* *key* *sig* *secret* *pass* *auth* *cred*"

enum {
    SHORTEST_SECRET = 8,
    SHORTEST_UNNAMED_SECRET = 16 /* in a place that more often holds a plain word */
};

static struct arena memory;
static struct strings known; /* unescaped */

/* Reads one byte that is escaped as in a URL, HTML or JSON. Returns what follows, or null. */
static const char *read_escape(const char *at, char *byte)
{
    static const struct {
        const char *start, *end;
        int base;
        size_t digits; /* 0 for any number */
    } numbered[] = {{"%", "", 16, 2}, {"\\u", "", 16, 4}, {"&#x", ";", 16}, {"&#", ";", 10}};
    static const struct {
        const char *text;
        char byte;
    } named[] = {{"&amp;", '&'}, {"\\/", '/'}};

    if (*at != '%' && *at != '\\' && *at != '&')
        return NULL;
    array_each (escape, named) {
        if (text_starts(at, escape->text)) {
            *byte = escape->byte;
            return at + strlen(escape->text);
        }
    }
    array_each (escape, numbered) {
        const char *number = text_after(at, escape->start);
        char digits[5] = "";
        size_t count = 0;

        for (; number && count < (escape->digits ? escape->digits : sizeof digits - 1) &&
               isxdigit((unsigned char)number[count]);
             count++)
            digits[count] = number[count];
        if (count && count >= escape->digits && text_starts(number + count, escape->end)) {
            *byte = (char)strtol(digits, NULL, escape->base);
            return number + count + strlen(escape->end);
        }
    }
    return NULL;
}

static const char *unescape(struct arena *arena, const char *text)
{
    struct buffer plain = buffer_new(arena);

    while (*text) {
        char byte = *text;
        const char *next = read_escape(text, &byte);

        buffer_add_bytes(&plain, &byte, 1);
        text = next ? next : text + 1;
    }
    return plain.text;
}

/* What follows the value at `at`, any of whose bytes may be escaped; or null. */
static const char *after_value(const char *at, const char *value)
{
    for (; at && *value; value++) {
        char byte = 0;
        const char *next = read_escape(at, &byte);

        at = next && byte == *value ? next : *at == *value ? at + 1 : NULL;
    }
    return at;
}

static const char *hide_values(struct arena *arena, const char *text)
{
    struct buffer shown = buffer_new(arena);
    const char *copied = text;

    for (const char *at = text; known.count && *at;) {
        const char *end = at;

        vec_each (value, &known) {
            const char *after = after_value(at, *value);

            end = after && after > end ? after : end;
        }
        if (end == at) {
            at++;
            continue;
        }
        buffer_add_bytes(&shown, copied, (size_t)(at - copied));
        buffer_add(&shown, MASK);
        copied = at = end;
    }
    buffer_add(&shown, copied);
    return shown.text;
}

/* An address, taken apart by hand, because those that do not parse end up in messages. */
struct address {
    const char *bare, *login, *query; /* the last two may be null */
    struct strings tokens;
};

/* The @ that ends the login. Where no valid host follows, the password may have a raw / or #. */
static const char *find_login_end(struct arena *arena, const char *authority)
{
    size_t length = strcspn(authority, "/?#");
    const char *at = text_find_last(authority, length, '@');
    const char *start = at ? at + 1 : authority;
    const char *host = arena_strndup(arena, start, length - (size_t)(start - authority));
    const char *port = *host == '[' ? strchr(host, ']') : host;
    bool is_valid = port && !strchr(host, ' ') && !text_matches(port, "*:*[!0-9]* *:");

    return is_valid ? at : strrchr(authority, '@');
}

static struct address take_apart(struct arena *arena, const char *url)
{
    const char *slashes = strstr(url, "//");
    bool has_slashes =
        slashes && slashes < url + strcspn(url, "?#") && (slashes == url || slashes[-1] == ':');
    const char *rest = has_slashes ? slashes + strlen("//") : url;
    const char *login_end = find_login_end(arena, rest);
    struct buffer bare = buffer_new(arena);
    struct address address = {0};

    buffer_add_bytes(&bare, url, (size_t)(rest - url));
    if (login_end) {
        /* That @ may also lie in a query, so the secret may be on either side of it. */
        bool is_unclear = memchr(rest, '?', (size_t)(login_end - rest));

        address.login = is_unclear ? "" : arena_strndup(arena, rest, (size_t)(login_end - rest));
        rest = is_unclear ? "..." : login_end + 1;
    }
    if (rest[strcspn(rest, "?#")] == '?')
        address.query = strchr(rest, '?') + 1;
    for (rest = arena_strndup(arena, rest, strcspn(rest, "?#")); *rest;) {
        const char *token = after_value(rest, "/t/");
        size_t length = token ? strcspn(token, "/") : 0;

        if (length)
            strings_push(arena, &address.tokens, arena_strndup(arena, token, length));
        else
            buffer_add_bytes(&bare, rest, 1);
        rest = length ? token + length : rest + 1;
    }
    address.bare = bare.text;
    return address;
}

void secret_add(const char *value)
{
    if (strlen(value) >= SHORTEST_SECRET && !strings_has(&known, value))
        strings_push(&memory, &known, arena_strdup(&memory, value));
}

/* NAME:VALUE or NAME=VALUE. Some servers take a token in place of the name. */
static void add_pair(struct arena *arena, const char *pair, char separator, const char *names)
{
    char *value = arena_strdup(arena, pair);
    const char *name = text_next_field(&value, separator);

    if (!value || strlen(name) >= SHORTEST_UNNAMED_SECRET)
        secret_add(unescape(arena, name));
    if (value &&
        (strlen(value) >= SHORTEST_UNNAMED_SECRET || text_matches(text_lower(arena, name), names)))
        secret_add(unescape(arena, value));
}

void secret_add_from_url(const char *url)
{
    AUTO(arena) struct arena scratch = {0};
    struct address address = take_apart(&scratch, url);
    struct strings parameters = strings_split(&scratch, address.query, "&#");

    if (address.login)
        add_pair(&scratch, address.login, ':', "*");
    vec_each (token, &address.tokens)
        secret_add(unescape(&scratch, *token));
    vec_each (parameter, &parameters)
        add_pair(&scratch, *parameter, '=', SECRET_NAMES);
}

const char *secret_hide_in_url(struct arena *arena, const char *url)
{
    return take_apart(arena, hide_values(arena, url)).bare;
}

/* What must stay after a link: a fragment, which holds the digest, or the \ of JSON's \". */
static const char *tail_of(const char *link)
{
    const char *mark = strrchr(link, '#');

    return mark && text_matches(mark, "#sha* #md5=*") ? mark
                                                      : link + strlen(link) - text_ends(link, "\\");
}

static void add_word(struct buffer *shown, const char *word, size_t length, const char *links)
{
    AUTO(arena) struct arena scratch = {0};
    bool may_be_link = memchr(word, '/', length) || memchr(word, '?', length);
    const char *link =
        may_be_link ? text_replace(&scratch, arena_strndup(&scratch, word, length), "\\/", "/")
                    : NULL;

    if (link && text_matches(link, links)) {
        const char *tail = tail_of(link);
        struct address address =
            take_apart(&scratch, arena_strndup(&scratch, link, (size_t)(tail - link)));

        if (address.login || address.query || address.tokens.count) {
            buffer_printf(shown, "%s%s", address.bare, tail);
            return;
        }
    }
    buffer_add_bytes(shown, word, length);
}

/* `links` are the patterns of the words that are addresses. */
static const char *hide_in_words(struct arena *arena, const char *text, const char *links)
{
    struct buffer shown = buffer_new(arena);

    for (text = hide_values(arena, text); *text;) {
        size_t word = strcspn(text, WORD_ENDS);
        size_t gap = strspn(text + word, WORD_ENDS);

        add_word(&shown, text, word, links);
        buffer_add_bytes(&shown, text + word, gap);
        text += word + gap;
    }
    return shown.text;
}

const char *secret_hide_in_message(struct arena *arena, const char *text)
{
    return hide_in_words(arena, text, "*http://* *https://*");
}

const char *secret_hide_in_index(struct arena *arena, const char *text)
{
    return hide_in_words(arena, text, "*//* /* ../* *=/* *=../* *[?]?*");
}
