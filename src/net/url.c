#include "net/url.h"

#include "os/file.h"
#include "util/path.h"
#include "util/secret.h"

#include <curl/curl.h>
#include <string.h>

static void parsed_cleanup(CURLU **parsed)
{
    curl_url_cleanup(*parsed);
}

static CURLU *parse(const char *url)
{
    CURLU *parsed = curl_url();

    if (parsed && curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK)
        return parsed;
    curl_url_cleanup(parsed);
    return NULL;
}

/* Moves a string of libcurl's into the arena. */
static const char *adopt(struct arena *arena, char *text)
{
    if (!text)
        out_of_memory();

    const char *copy = arena_strdup(arena, text);
    curl_free(text);
    return copy;
}

static const char *part_of(struct arena *arena, CURLU *parsed, CURLUPart part, unsigned flags)
{
    char *text;

    return parsed && curl_url_get(parsed, part, &text, flags) == CURLUE_OK ? adopt(arena, text)
                                                                           : NULL;
}

static bool drop_login(CURLU *parsed)
{
    return curl_url_set(parsed, CURLUPART_USER, NULL, 0) == CURLUE_OK &&
           curl_url_set(parsed, CURLUPART_PASSWORD, NULL, 0) == CURLUE_OK;
}

static const char *encode(struct arena *arena, const char *path)
{
    return text_replace(arena, adopt(arena, curl_easy_escape(NULL, path, 0)), "%2F", "/");
}

const char *url_decode(struct arena *arena, const char *text)
{
    return adopt(arena, curl_easy_unescape(NULL, text, 0, NULL));
}

bool url_is_remote(const char *url)
{
    return text_starts(url, "http://") || text_starts(url, "https://");
}

const char *url_from_path(struct arena *arena, const char *path)
{
    return arena_printf(arena, "file://%s%s", *path == '/' ? "" : "/", encode(arena, path));
}

const char *url_to_path(struct arena *arena, const char *url)
{
    const char *rest = text_after(url, "file://");

    if (rest && text_starts(rest, "localhost/"))
        rest = strchr(rest, '/');
    if (!rest || *rest != '/')
        return NULL;

    const char *path = url_decode(arena, rest);
    return !file_is_absolute(path) && file_is_absolute(path + 1) ? path + 1 : path; /* /C:/ */
}

const char *url_display(struct arena *arena, const char *url)
{
    const char *path = url_to_path(arena, url);

    return path ? path : secret_hide_in_url(arena, url);
}

const char *url_resolve(struct arena *arena, const char *base, const char *link)
{
    AUTO(parsed) CURLU *parsed = parse(base);
    const char *target = arena_strndup(arena, link, strcspn(link, "#"));

    if (!parsed ||
        (*target &&
         curl_url_set(parsed, CURLUPART_URL, text_replace(arena, target, " ", "%20"), 0)) ||
        !drop_login(parsed))
        return NULL;
    return part_of(arena, parsed, CURLUPART_URL, 0);
}

const char *url_join(struct arena *arena, const char *base, const char *path)
{
    return url_resolve(arena, base, encode(arena, path));
}

const char *url_file_name(struct arena *arena, const char *url)
{
    return url_decode(arena, path_name(arena_strndup(arena, url, strcspn(url, "?#"))));
}

bool url_is_below(struct arena *arena, const char *url, const char *folder)
{
    const char *rest = text_after(url, folder);

    /* Servers differ in what they decode, and in what they take for a separator. */
    return rest && !text_matches(url_decode(arena, rest), "..* *[/\\]..* *%2[eE]*");
}

const char *url_host(struct arena *arena, const char *url)
{
    AUTO(parsed) CURLU *parsed = parse(url);
    const char *host = part_of(arena, parsed, CURLUPART_HOST, 0);

    return host && *host == '[' ? arena_strndup(arena, host + 1, strcspn(host + 1, "]")) : host;
}

const char *url_origin(struct arena *arena, const char *url)
{
    AUTO(parsed) CURLU *parsed = parse(url);
    const char *scheme = part_of(arena, parsed, CURLUPART_SCHEME, 0);
    const char *host = part_of(arena, parsed, CURLUPART_HOST, 0);
    const char *port = part_of(arena, parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT);

    return scheme && host && port
               ? text_lower(arena, arena_printf(arena, "%s://%s:%s", scheme, host, port))
               : NULL;
}

bool url_split_login(struct arena *arena, const char **url, const char **user,
                     const char **password)
{
    AUTO(parsed) CURLU *parsed = parse(*url);

    *user = part_of(arena, parsed, CURLUPART_USER, CURLU_URLDECODE);
    *password = part_of(arena, parsed, CURLUPART_PASSWORD, CURLU_URLDECODE);
    if (!parsed || !drop_login(parsed))
        return false;

    const char *bare = part_of(arena, parsed, CURLUPART_URL, 0);
    if (bare)
        *url = bare;
    return bare != NULL;
}
