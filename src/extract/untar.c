#include "extract/untar.h"

#include "extract/read_ahead.h"
#include "os/system.h"
#include "util/text.h"

#include <archive.h>
#include <archive_entry.h>

/* libarchive over a read ahead. It must not move while open. */
struct reader {
    struct read_ahead read_ahead;
    struct archive *archive;
    struct error *err;
    bool read_ahead_failed;
};

static void reader_cleanup(struct reader *reader)
{
    archive_read_free(reader->archive);
    read_ahead_cleanup(&reader->read_ahead);
}

static la_ssize_t on_read(struct archive *archive, void *context, const void **bytes)
{
    struct reader *reader = context;
    size_t size = 0;

    (void)archive;
    reader->read_ahead_failed = reader->read_ahead_failed ||
                                !read_ahead_next(&reader->read_ahead, bytes, &size, reader->err);
    return reader->read_ahead_failed ? ARCHIVE_FATAL : (la_ssize_t)size;
}

static bool damaged(const struct reader *reader)
{
    const char *reason = archive_error_string(reader->archive);

    return !reader->read_ahead_failed &&
           input_is_damaged(reason ? reason : "it is cut short", reader->err);
}

static bool reader_open(struct reader *reader, const struct byte_range *range, struct error *err)
{
    *reader = (struct reader){.archive = archive_read_new(), .err = err};
    if (!reader->archive)
        out_of_memory();
    read_ahead_open(&reader->read_ahead, range, UINT64_MAX);
    archive_read_support_format_tar(reader->archive);
    if (range->codec == CODEC_NONE) {
        archive_read_support_filter_gzip(reader->archive);
        archive_read_support_filter_bzip2(reader->archive);
    }
    return archive_read_open(reader->archive, reader, NULL, on_read, NULL) == ARCHIVE_OK ||
           damaged(reader);
}

/* `entry` is null at the end. A warning is about a name's encoding, and we take names as bytes. */
static bool reader_next(struct reader *reader, struct archive_entry **entry)
{
    int result = archive_read_next_header(reader->archive, entry);

    if (result == ARCHIVE_EOF)
        *entry = NULL;
    else if ((result != ARCHIVE_OK && result != ARCHIVE_WARN) || !archive_entry_pathname(*entry))
        return damaged(reader);
    return !reader->read_ahead_failed && interrupt_check(reader->err);
}

/* A sparse file's data comes with gaps. */
static bool write_zeros_until(struct output *output, uint64_t offset, struct error *err)
{
    static const char zeros[16 * KIB];

    while (output->entry.size < offset)
        if (!interrupt_check(err) ||
            !output_write(output, zeros, (size_t)MIN(offset - output->entry.size, sizeof zeros),
                          err))
            return false;
    return true;
}

static bool add_file(struct reader *reader, struct archive_entry *entry, const char *path,
                     struct writer *writer)
{
    AUTO(output) struct output output = {0};
    uint64_t total = (uint64_t)archive_entry_size(entry);
    struct error *err = reader->err;
    const void *bytes;
    size_t size;
    la_int64_t offset;
    int result;

    if (!writer_create(writer, path, archive_entry_perm(entry) & 0111, total, &output, err))
        return false;
    while ((result = archive_read_data_block(reader->archive, &bytes, &size, &offset)) ==
           ARCHIVE_OK)
        if (!write_zeros_until(&output, MIN((uint64_t)offset, total), err) ||
            !output_write(&output, bytes, size, err))
            return false;
    if (result != ARCHIVE_EOF)
        return damaged(reader);
    return write_zeros_until(&output, total, err) && writer_close(writer, &output, err);
}

static bool add_hard_link(struct arena *arena, const char *path, const char *name,
                          writer_filter *wanted, struct writer *writer, struct error *err)
{
    const char *original;

    if (!writer_check_name(arena, name, &original, err))
        return false;

    const struct tree_entry *entry = writer_find(writer, original);
    if (entry && !entry->target)
        return writer_adopt_file(writer, path, &writer->tree, entry, err);
    return !wanted(original) ||
           error_set(err, ERROR_UNSAFE, "the hard link %s leads to no file in the archive", path);
}

static bool add_entry(struct reader *reader, struct archive_entry *entry, writer_filter *wanted,
                      struct writer *writer)
{
    AUTO(arena) struct arena scratch = {0};
    struct error *err = reader->err;
    const char *path;

    if (!writer_check_name(&scratch, archive_entry_pathname(entry), &path, err))
        return false;
    /* What is skipped must still be decoded, so it counts too. */
    if (archive_entry_filetype(entry) == AE_IFDIR || !wanted(path))
        return writer_count_bytes(writer, (uint64_t)archive_entry_size(entry), err);
    if (archive_entry_hardlink(entry))
        return add_hard_link(&scratch, path, archive_entry_hardlink(entry), wanted, writer, err);
    if (archive_entry_filetype(entry) == AE_IFLNK)
        return writer_add_archived_link(writer, path, archive_entry_symlink(entry), err);
    if (archive_entry_filetype(entry) == AE_IFREG)
        return add_file(reader, entry, path, writer);
    return writer_refuse_special(path, err);
}

bool untar_all(const struct byte_range *range, writer_filter *wanted, struct writer *writer,
               struct error *err)
{
    AUTO(reader) struct reader reader = {0};
    struct archive_entry *entry;

    if (!reader_open(&reader, range, err))
        return false;
    for (uint64_t count = 1; reader_next(&reader, &entry); count++) {
        if (!entry)
            return true;
        if (!writer_check_count(count, err) || !add_entry(&reader, entry, wanted, writer))
            break;
    }
    return false;
}
