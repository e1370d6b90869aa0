#include "extract/writer.h"

#include "os/system.h"
#include "os/thread.h"
#include "util/path.h"

#include <string.h>

bool writer_open(struct writer *writer, struct arena *arena, const char *root, struct error *err)
{
    /* Files are dated a little back, so that even an edit made at once changes their time. */
    *writer = (struct writer){.arena = arena, .tree.root = root, .time = clock_date() - 2};
    return folder_create(root, err) && folder_open(root, &writer->root, err);
}

void writer_cleanup(struct writer *writer)
{
    folder_cleanup(&writer->root);
    folder_cleanup(&writer->folder);
}

bool writer_check_count(uint64_t entries, struct error *err)
{
    return entries <= TREE_MAX_ENTRIES ||
           error_set(err, ERROR_UNSAFE, "more entries than the limit of %d", TREE_MAX_ENTRIES);
}

bool writer_refuse_special(const char *path, struct error *err)
{
    return error_set(err, ERROR_UNSAFE, "%s is a device, a pipe or a socket", path);
}

bool writer_check_name(struct arena *arena, const char *name, const char **path, struct error *err)
{
    size_t depth = 0;

    if (text_has_control(name))
        return error_set(err, ERROR_UNSAFE, "a name holds a control character");
    if (strlen(name) > TREE_MAX_PATH)
        return error_set(err, ERROR_UNSAFE,
                         "the name %.60s... is longer than the limit of %d bytes", name,
                         TREE_MAX_PATH);
    if (*name == '/' || text_matches(name, ".. ../* */.. */../*"))
        return error_set(err, ERROR_UNSAFE, "the name %s leads outside the archive", name);
    *path = path_normalize(arena, name);
    if (file_name_fault(*path))
        return error_set(err, ERROR_UNSAFE, "the name %s %s", name, file_name_fault(*path));
    for (const char *c = *path; *c; c++)
        depth += *c == '/';
    return depth < TREE_MAX_DEPTH ||
           error_set(err, ERROR_UNSAFE, "%.60s... is nested deeper than the limit of %d", name,
                     TREE_MAX_DEPTH);
}

const struct tree_entry *writer_find(const struct writer *writer, const char *path)
{
    return map_get(&writer->entries, path);
}

/* A name that is taken, or that has a file or link for a folder, is the archive's fault. */
static bool blame_name(const char *path, struct error *err)
{
    if (err->os_cause == OS_CAUSE_NAME_TAKEN || err->os_cause == OS_CAUSE_WRONG_TYPE)
        return error_set(err, ERROR_UNSAFE, "%s collides with another entry, or lies behind a link",
                         path);
    return false;
}

/* Windows would take the two for one. */
static bool check_case(struct writer *writer, const char *path, struct error *err)
{
    const char *folded = file_names_ignore_case ? text_lower(writer->arena, path) : NULL;
    const char *other = folded ? map_get(&writer->spellings, folded) : NULL;

    if (folded && !other)
        map_put(writer->arena, &writer->spellings, folded, arena_strdup(writer->arena, path));
    return !other || text_equal(other, path) ||
           error_set(err, ERROR_UNSAFE, "the names %s and %s differ only in case", other, path);
}

static bool make_folder(struct writer *writer, const char *path, struct error *err)
{
    if (!*path || map_get(&writer->folders, path))
        return true;
    map_add(writer->arena, &writer->folders, path);
    return writer_check_count(writer->folders.count, err) && check_case(writer, path, err) &&
           make_folder(writer, path_parent(writer->arena, path), err) &&
           folder_create_in(writer->root, path, err);
}

static bool open_parent(struct folder root, const char *path, struct folder *parent,
                        struct error *err)
{
    AUTO(arena) struct arena scratch = {0};

    return folder_open_in(root, strchr(path, '/') ? path_parent(&scratch, path) : ".", parent, err);
}

/* Opens the folder that will hold `path` as `writer->folder`. No link exists yet to lead astray. */
static bool enter_parent(struct writer *writer, const char *path, struct error *err)
{
    const char *inside = writer->folder_path ? path_below(path, writer->folder_path) : NULL;

    if (!*path)
        return error_set(err, ERROR_UNSAFE, "an entry has no name");
    if (!check_case(writer, path, err))
        return false;
    if (inside && inside == path_name(path))
        return true;
    folder_cleanup(&writer->folder);
    writer->folder_path = NULL;

    const char *parent = path_parent(writer->arena, path);
    if (!make_folder(writer, parent, err) || !open_parent(writer->root, path, &writer->folder, err))
        return blame_name(path, err);
    writer->folder_path = parent;
    return true;
}

static void record(struct writer *writer, struct tree_entry entry)
{
    struct tree_entry *kept = arena_new(writer->arena, struct tree_entry);

    *kept = entry;
    kept->path = arena_strdup(writer->arena, entry.path);
    vec_push(writer->arena, &writer->tree, *kept);
    map_put(writer->arena, &writer->entries, kept->path, kept);
}

bool writer_count_bytes(struct writer *writer, uint64_t size, struct error *err)
{
    if (size > TREE_MAX_BYTES - writer->bytes)
        return error_set(err, ERROR_UNSAFE, "it unpacks to more than the limit of %d GiB",
                         (int)(TREE_MAX_BYTES / GIB));
    writer->bytes += size;
    return true;
}

bool writer_create(struct writer *writer, const char *path, bool executable, uint64_t size,
                   struct output *output, struct error *err)
{
    executable &= file_has_execute_bits;
    *output = (struct output){.promised = size,
                              .entry = {path, .time = writer->time, .executable = executable}};
    if (!writer_count_bytes(writer, size, err) || !enter_parent(writer, path, err))
        return false;
    return file_open_new_in(writer->folder, path_name(path), tree_entry_mode(&output->entry),
                            &output->file, err) ||
           blame_name(path, err);
}

bool output_write(struct output *output, const void *bytes, size_t size, struct error *err)
{
    struct tree_entry *entry = &output->entry;

    if (size > output->promised - entry->size)
        return error_set(err, ERROR_UNSAFE, "%s is larger than the archive says", entry->path);
    if (!file_write_at(output->file, entry->size, bytes, size, err))
        return error_wrap(err, "%s", entry->path);
    entry->crc = tree_crc(entry->crc, bytes, size);
    entry->size += size;
    return true;
}

bool writer_close(struct writer *writer, struct output *output, struct error *err)
{
    file_set_mode(output->file, tree_entry_mode(&output->entry));
    if (!file_set_time(output->file, output->entry.time * NS_PER_SECOND, err) ||
        !file_close(&output->file, err))
        return error_wrap(err, "%s", output->entry.path);
    record(writer, output->entry);
    return true;
}

void output_cleanup(struct output *output)
{
    file_cleanup(&output->file);
}

bool writer_add_bytes(struct writer *writer, const char *path, bool executable, const void *bytes,
                      size_t size, struct error *err)
{
    AUTO(output) struct output output = {0};

    return writer_create(writer, path, executable, size, &output, err) &&
           output_write(&output, bytes, size, err) && writer_close(writer, &output, err);
}

bool writer_add_text(struct writer *writer, const char *path, const char *text, struct error *err)
{
    return writer_add_bytes(writer, path, false, text, strlen(text), err);
}

bool writer_add_link(struct writer *writer, const char *path, const char *target, struct error *err)
{
    if (!enter_parent(writer, path, err))
        return false;
    record(writer, (struct tree_entry){path, arena_strdup(writer->arena, target)});
    return true;
}

/* After a name, which may itself be a link, ".." need not lead where its text says. */
static bool is_plain_link(const char *text)
{
    if (!text || *text == '/' || text_has_control(text) || strlen(text) > TREE_MAX_PATH)
        return false;
    while (text_starts(text, "../") || text_starts(text, "./"))
        text = strchr(text, '/') + 1;
    return !text_matches(text, "*/.. */../*");
}

bool writer_add_archived_link(struct writer *writer, const char *path, const char *text,
                              struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    const char *rooted = writer->is_system_root && text ? text_after(text, "/") : NULL;
    const char *start = rooted ? "" : path_parent(&scratch, path);
    const char *way = rooted ? rooted : text;
    const char *target =
        is_plain_link(way) ? path_normalize(&scratch, path_join(&scratch, start, way)) : NULL;

    if (!target)
        return error_set(err, ERROR_UNSAFE, "the link %s leads outside the archive", path);
    return writer_add_link(writer, path, target, err);
}

/* Reflinks the file, or else copies it if `may_copy`. Leaves no file when it does neither. */
static bool duplicate(struct writer *writer, const char *path, struct folder from,
                      const struct tree_entry *entry, bool may_copy, struct error *err)
{
    AUTO(output) struct output output = {0};
    AUTO(file) struct file source = {0};

    if (!file_open_existing_in(from, entry->path, &source, err) ||
        !writer_create(writer, path, entry->executable, 0, &output, err))
        return false;
    writer->reflinks_fail = writer->reflinks_fail || !file_reflink(source, output.file);
    if (writer->reflinks_fail && !may_copy) {
        folder_discard(path_join(writer->arena, writer->tree.root, path));
        return true;
    }
    if (writer->reflinks_fail && !file_copy(source, output.file, err))
        return error_wrap(err, "%s", path);
    output.entry = *entry;
    output.entry.path = path;
    output.entry.borrowed = false;
    return writer_close(writer, &output, err);
}

struct linking {
    struct folder from, to;
    const struct adoption *adoptions;
    size_t count;
    bool *linked; /* for each of them */
};

static bool are_siblings(const char *a, const char *b)
{
    const size_t length = (size_t)(path_name(a) - a);

    return path_name(b) == b + strnlen(b, length) && strncmp(a, b, length) == 0;
}

/* Whether the file has the same two folders as the one before it. */
static bool continues_run(const struct linking *linking, size_t index)
{
    const struct adoption *adoption = &linking->adoptions[index];

    return index && index < linking->count && are_siblings(adoption[-1].path, adoption->path) &&
           are_siblings(adoption[-1].entry->path, adoption->entry->path);
}

/* One thread links a whole run, since the kernel locks the folder for each link. */
static void link_run(void *context, size_t index)
{
    const struct linking *linking = context;
    const struct adoption *adoptions = linking->adoptions;
    AUTO(folder) struct folder from = {0};
    AUTO(folder) struct folder to = {0};

    if (continues_run(linking, index) ||
        !open_parent(linking->from, adoptions[index].entry->path, &from, IGNORE_ERROR) ||
        !open_parent(linking->to, adoptions[index].path, &to, IGNORE_ERROR))
        return;
    do {
        linking->linked[index] = file_hard_link_in(from, path_name(adoptions[index].entry->path),
                                                   to, path_name(adoptions[index].path));
    } while (continues_run(linking, ++index));
}

static bool link_or_copy(struct writer *writer, struct folder from,
                         const struct adoption *adoptions, size_t count, struct error *err)
{
    struct linking linking = {.from = from,
                              .to = writer->root,
                              .adoptions = adoptions,
                              .count = count,
                              .linked = arena_alloc(writer->arena, count, sizeof(bool))};

    for (size_t i = 0; i < count; i++)
        if (!enter_parent(writer, adoptions[i].path, err))
            return false;
    thread_share(count, link_run, &linking);
    for (size_t i = 0; i < count; i++) {
        struct tree_entry entry = *adoptions[i].entry;

        entry.path = adoptions[i].path;
        if (linking.linked[i])
            record(writer, entry);
        else if (!duplicate(writer, entry.path, from, adoptions[i].entry, true, err))
            return false;
    }
    return true;
}

bool writer_adopt_files(struct writer *writer, const struct tree *from,
                        const struct adoptions *adoptions, struct error *err)
{
    AUTO(folder) struct folder root = {0};

    if (!folder_open(from->root, &root, err))
        return false;
    for (size_t i = 0; i < adoptions->count; i++) {
        const struct adoption *next = &adoptions->items[i];

        if (!writer->reflinks_fail && !duplicate(writer, next->path, root, next->entry, false, err))
            return false;
        if (writer->reflinks_fail)
            return link_or_copy(writer, root, next, adoptions->count - i, err);
    }
    return true;
}

bool writer_adopt_file(struct writer *writer, const char *path, const struct tree *from,
                       const struct tree_entry *entry, struct error *err)
{
    return writer_adopt_files(writer, from, &(struct adoptions){&(struct adoption){path, entry}, 1},
                              err);
}

const struct tree_entry *writer_follow(const struct writer *writer, const struct tree_entry *entry)
{
    for (int hops = 0; entry && entry->target; hops++)
        entry = hops < TREE_MAX_DEPTH ? writer_find(writer, entry->target) : NULL;
    return entry;
}

/* A link to a file becomes a second name for it. Any other is left out. */
static bool replace_links(struct writer *writer, struct error *err)
{
    const struct tree all = writer->tree;
    struct adoptions files = {0};

    writer->tree = (struct tree){all.root};
    vec_each (entry, &all) {
        if (!entry->target)
            vec_push(writer->arena, &writer->tree, *entry);
        else if (writer_follow(writer, entry))
            vec_push(writer->arena, &files,
                     (struct adoption){entry->path, writer_follow(writer, entry)});
    }
    return writer_adopt_files(writer, &all, &files, err);
}

bool writer_finish(struct writer *writer, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};

    if (!file_has_links && !replace_links(writer, err))
        return false;

    tree_sort(&writer->tree); /* threads finish their files in any order */

    /*
     * Every level above a link is a real folder, and its text has ".." only at the start. So it
     * resolves inside the tree, whatever other links it passes through.
     */
    vec_each (entry, &writer->tree)
        if (entry->target &&
            !link_create_in(writer->root, entry->path, tree_link_text(&scratch, entry), err))
            return blame_name(entry->path, err);
    return true;
}
