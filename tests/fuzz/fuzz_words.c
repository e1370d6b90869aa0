/* The readers of short texts: what users type, URLs, netrc, host_config.h, and a tree's index. */
#include "fuzz.h"

#include "extract/tree.h"
#include "net/netrc.h"
#include "net/url.h"
#include "solver/compiler.h"
#include "solver/release.h"
#include "util/path.h"
#include "util/secret.h"

static void read_request(struct arena *arena, const char *text)
{
    struct releases known = table_releases(arena);
    struct request request = {0};
    struct host host = {0};
    struct plan plan = {0};
    struct error err;

    BEST_EFFORT(driver_parse(text, &host.driver, &err));
    BEST_EFFORT(specs_parse(arena, text, &request.with, &err));
    if (gpus_parse(arena, text, &host.gpus, &err) || selector_parse(text, &request.selector, &err))
        BEST_EFFORT(release_choose(
            &(struct release_choice){arena, &(struct hosts){&host, 1}, &request, &known}, &plan,
            &err));
}

static void read_url(struct arena *arena, const char *text)
{
    url_to_path(arena, text);
    url_display(arena, text);
    url_file_name(arena, text);
    url_resolve(arena, "https://example.com/a/", text);
    secret_hide_in_index(arena, text);
    netrc_parse(arena, text);
    if (*text == '/')
        fuzz_require(text_equal(url_to_path(arena, url_from_path(arena, text)), text));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO(arena) struct arena arena = {0};
    char *text = fuzz_text(&arena, bytes, size);
    const char *normal = path_normalize(&arena, text);
    struct tree tree = {0};
    struct error err;

    fuzz_require(!normal || text_equal(path_normalize(&arena, normal), normal));
    read_request(&arena, text);
    read_url(&arena, text);
    compiler_limits_parse(text);
    if (tree_parse(&arena, text, &tree, &err))
        vec_each (entry, &tree)
            fuzz_require(!text_matches(entry->path, "/* .. ../* */../*") &&
                         (!entry->target || *tree_link_text(&arena, entry) != '/'));
    return 0;
}
