#include "unit.h"

#include "os/thread.h"
#include "util/json.h"
#include "util/map.h"
#include "util/path.h"
#include "util/sha256.h"
#include "util/text.h"
#include "util/version.h"

#include <fnmatch.h>
#include <string.h>

static struct arena arena;

static struct version version(const char *text)
{
    struct version parsed = {0};

    assert_true(version_parse(text, &parsed));
    return parsed;
}

TEST(an_arena_zeroes_memory_that_was_used_before)
{
    static const size_t sizes[] = {0, 16 * KIB, 1, 16 * KIB - 1, 16 * KIB + 1, 300};
    static const char zeros[32 * KIB];

    for (int round = 0; round < 3; round++) {
        AUTO(arena) struct arena scratch = {0};

        array_each (size, sizes) {
            void *bytes = arena_alloc(&scratch, *size, 1);

            assert_memory_equal(bytes, zeros, *size);
            memset(bytes, 'x', *size);
        }
    }
}

static void visit(void *context, size_t index)
{
    ((unsigned *)context)[index]++;
}

TEST(shared_work_is_done_exactly_once)
{
    static const size_t counts[] = {0, 1, 128, 129, 10007};

    array_each (count, counts) {
        unsigned *visits = arena_alloc(&arena, *count + 1, sizeof *visits);

        thread_share(*count, visit, visits);
        for (size_t i = 0; i <= *count; i++)
            assert_int_equal(visits[i], i < *count);
    }
}

TEST(versions_compare_by_number)
{
    struct version unused;

    assert_true(version_compare(version("570.124.06"), version("570.26")) > 0);
    assert_true(version_compare(version("12.10"), version("12.9.9")) > 0);
    assert_int_equal(version("545.23.08").parts[2], 8);
    assert_false(version_starts(version("12.10"), version("12.1")));
    assert_false(version_parse("12.", &unused));
    assert_false(version_parse("99999999999", &unused));
}

TEST(paths_normalize_without_the_disk)
{
    assert_string_equal(path_normalize(&arena, "/a//b/./../c/"), "/a/c");
    assert_string_equal(path_normalize(&arena, "/.."), "/");
    assert_string_equal(path_normalize(&arena, "a/.."), "");
    assert_null(path_normalize(&arena, "a/../../b"));
    assert_null(path_below("/usr/lib64", "/usr/lib"));
    assert_string_equal(path_relative(&arena, "nvvm/lib64", "lib64/x.so"), "../../lib64/x.so");
    assert_string_equal(path_relative(&arena, "lib", "lib"), ".");
}

TEST(a_shell_word_stays_one_word)
{
    assert_string_equal(text_shell_word(&arena, "/opt/cuda-12.4"), "/opt/cuda-12.4");
    assert_string_equal(text_shell_word(&arena, "it's $(x)"), "'it'\\''s $(x)'");
    assert_string_equal(text_shell_word(&arena, ""), "''");
}

/* Writes the word that has this number, among all words of these pieces. */
static const char *nth_word(struct arena *scratch, const struct strings *pieces, size_t number)
{
    struct buffer word = buffer_new(scratch);

    for (; number > 0; number = (number - 1) / pieces->count)
        buffer_add(&word, pieces->items[(number - 1) % pieces->count]);
    return word.text;
}

TEST(patterns_match_as_in_the_c_library)
{
    struct strings elements = strings_split(&arena, "a / * ? [a-c] [!a/-]", " ");
    struct strings letters = strings_split(&arena, "a b / - \xE9", " ");

    for (size_t i = 1; i < 1555; i++) { /* up to four of each */
        AUTO(arena) struct arena scratch = {0};
        const char *pattern = nth_word(&scratch, &elements, i);

        for (size_t j = 0; j < 781; j += 1 + j / 156) {
            const char *text = nth_word(&scratch, &letters, j);

            if (text_matches(text, pattern) != (fnmatch(pattern, text, 0) == 0))
                fail_msg("%s against %s", text, pattern);
        }
    }
    assert_true(text_matches("a[", "[b a[ c]"));
    assert_false(text_matches("a b", "a b"));
}

TEST(sizes_read_as_people_write_them)
{
    assert_string_equal(text_size(&arena, 999), "999 B");
    assert_string_equal(text_size(&arena, 999600), "1.0 MB");
    assert_string_equal(text_size(&arena, 468000000), "468 MB");
}

TEST(only_a_near_miss_is_suggested)
{
    struct strings words = strings_split(&arena, "install list verify", " ");

    assert_string_equal(text_nearest("isntall", &words), "install");
    assert_null(text_nearest("frobnicate", &words));
}

TEST(a_map_keeps_every_key_as_it_grows)
{
    struct map map = {0};

    for (int i = 0; i < 1000; i++)
        assert_true(map_add(&arena, &map, arena_printf(&arena, "%d", i)));
    for (int i = 0; i < 1000; i++)
        assert_false(map_add(&arena, &map, arena_printf(&arena, "%d", i)));
    assert_null(map_get(&map, "1000"));
}

TEST(sha256_gives_the_published_answer)
{
    struct digest digest = digest_of("abc", 3); /* FIPS 180-2, appendix B.1 */

    assert_string_equal(digest.hex,
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(json_reads_what_windows_saves)
{
    static const char utf8[] = "\xEF\xBB\xBF{\"a\":\r\n\"\xC3\xA9\"}\r\n";
    static const char utf16[] = "\xFF\xFE{\0\"\0a\0\"\0:\0\"\0\xE9\0\"\0}";
    AUTO(json) json_t *first = NULL;
    AUTO(json) json_t *second = NULL;
    struct error err;

    assert_true(json_parse(utf8, strlen(utf8), ERROR_USAGE, &first, &err));
    assert_false(json_parse(utf16, sizeof utf16, ERROR_SOURCE, &second, &err));
    assert_true(json_parse_user_file(utf16, sizeof utf16, &second, &err));
    assert_string_equal(json_text_at(first, "a"), "\xC3\xA9");
    assert_true(json_equal(first, second));
}

TEST(json_output_survives_bytes_that_are_not_text)
{
    AUTO(json) json_t *value = json_text("a\xFF\xED\xA0\x80");

    assert_string_equal(json_string_value(value), "a\uFFFD\uFFFD\uFFFD\uFFFD");
}

TEST(an_error_may_quote_the_one_that_it_replaces)
{
    struct error err;

    assert_false(error_set(&err, ERROR_SOURCE, "cut"));
    assert_false(error_wrap(&err, "fetching %s", "x"));
    assert_false(error_set(&err, ERROR_VERIFY, "damaged: %s", err.message));
    assert_string_equal(err.message, "damaged: fetching x: cut");
    assert_int_equal(error_exit_status(err.kind), 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_arena_zeroes_memory_that_was_used_before),
        cmocka_unit_test(shared_work_is_done_exactly_once),
        cmocka_unit_test(versions_compare_by_number),
        cmocka_unit_test(paths_normalize_without_the_disk),
        cmocka_unit_test(a_shell_word_stays_one_word),
        cmocka_unit_test(patterns_match_as_in_the_c_library),
        cmocka_unit_test(sizes_read_as_people_write_them),
        cmocka_unit_test(only_a_near_miss_is_suggested),
        cmocka_unit_test(a_map_keeps_every_key_as_it_grows),
        cmocka_unit_test(sha256_gives_the_published_answer),
        cmocka_unit_test(json_reads_what_windows_saves),
        cmocka_unit_test(json_output_survives_bytes_that_are_not_text),
        cmocka_unit_test(an_error_may_quote_the_one_that_it_replaces),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
