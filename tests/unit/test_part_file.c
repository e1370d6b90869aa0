#include "unit.h"

#include "fetch/part_file.h"
#include "os/folder.h"

#include <stdlib.h>
#include <string.h>

#define LARGE (33 * MIB)
#define PIECE (8 * MIB)

static struct arena arena;
static struct scratch folder;
static struct error err;

static const char *new_path(void)
{
    static int count;

    return arena_printf(&arena, "%s/%d.part", folder.path, count++);
}

/* Each word holds its own offset. */
static void write_range(struct part_file *part_file, unsigned writer, uint64_t start, uint64_t end)
{
    uint64_t words[12345];
    struct error error;

    for (size_t size; start < end; start += size) {
        size = (size_t)MIN(end - start, sizeof words);
        for (size_t i = 0; i < size / 8; i++)
            words[i] = start + i * 8;
        assert_true(part_file_write(part_file, writer, words, size, &error));
    }
}

static void write_piece(struct part_file *part_file, unsigned writer)
{
    uint64_t start;
    uint64_t end;

    assert_true(part_file_claim(part_file, writer, PIECE, &start, &end));
    write_range(part_file, writer, start, end);
}

static void write_tail(struct part_file *part_file, unsigned writer)
{
    uint64_t start;
    uint64_t end;

    assert_true(part_file_claim_tail(part_file, writer, &start, &end));
    write_range(part_file, writer, start, end);
    part_file_finish_tail(part_file, writer);
}

struct check {
    struct input input;
    uint64_t right; /* how many bytes from the start were as written */
};

static void read_all(void *context)
{
    struct check *check = context;
    uint64_t buffer[20000];
    struct error error;
    struct chunk chunk;

    while (check->input.read(check->input.context, check->right, buffer, sizeof buffer, &chunk,
                             &error) &&
           chunk.size)
        for (size_t at = 0; at < chunk.size; at += 8, check->right += 8)
            if (memcmp(chunk.bytes + at, &check->right, 8) != 0)
                return;
}

TEST(a_later_run_resumes_from_the_first_gap)
{
    const char *path = new_path();
    struct part_file part_file;
    uint64_t start;
    uint64_t end;

    assert_true(part_file_open(&part_file, path, LARGE, &err));
    assert_true(part_file_claim(&part_file, 0, PIECE, &start, &end));
    write_range(&part_file, 0, 0, MIB);
    write_piece(&part_file, 2);
    part_file_cleanup(&part_file);

    assert_true(part_file_open(&part_file, path, LARGE, &err));
    assert_true(part_file_claim(&part_file, 0, PIECE, &start, &end));
    assert_int_equal(start, MIB);
    part_file_cleanup(&part_file);
}

TEST(readers_get_every_byte_of_pieces_that_are_written_out_of_order)
{
    AUTO(part_file) struct part_file part_file = {0};
    struct thread threads[2];
    struct check checks[COUNT(threads)];
    uint64_t start;
    uint64_t end;

    assert_true(part_file_open(&part_file, new_path(), LARGE, &err));
    for (size_t i = 0; i < COUNT(threads); i++) {
        checks[i] = (struct check){part_file_input(&part_file)};
        thread_start(&threads[i], read_all, &checks[i]);
    }
    write_tail(&part_file, 1);
    assert_true(part_file_claim(&part_file, 0, PIECE, &start, &end));
    for (uint64_t from, to; part_file_claim(&part_file, 2, PIECE, &from, &to);)
        write_range(&part_file, 2, from, to);
    write_range(&part_file, 0, start, end);
    assert_false(part_file_claim(&part_file, 0, PIECE, &start, &end));
    part_file_complete(&part_file);
    for (size_t i = 0; i < COUNT(threads); i++) {
        thread_cleanup(&threads[i]);
        assert_int_equal(checks[i].right, LARGE);
    }
}

TEST(the_tail_can_be_read_before_the_middle_has_come)
{
    AUTO(part_file) struct part_file part_file = {0};
    uint64_t word;

    assert_true(part_file_open(&part_file, new_path(), LARGE, &err));
    write_tail(&part_file, 1);

    struct input input = part_file_input(&part_file);
    assert_true(input_read_exactly(&input, LARGE - sizeof word, &word, sizeof word, &err));
    assert_int_equal(word, LARGE - sizeof word);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_later_run_resumes_from_the_first_gap),
        cmocka_unit_test(readers_get_every_byte_of_pieces_that_are_written_out_of_order),
        cmocka_unit_test(the_tail_can_be_read_before_the_middle_has_come),
    };

    if (!scratch_create_runnable(&arena, &(struct strings){0}, &folder, &err))
        return EXIT_FAILURE;

    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    scratch_cleanup(&folder);
    return failures;
}
