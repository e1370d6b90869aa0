/* Any bytes as an archive. Whatever they are, nothing may be written or lead outside the tree. */
#include "fuzz.h"

#include "extract/extract.h"
#include "os/folder.h"
#include "util/path.h"

#include <string.h>

struct memory {
    const uint8_t *bytes;
    size_t size;
};

static bool read_memory(void *context, uint64_t offset, void *buffer, size_t size,
                        struct chunk *chunk, struct error *err)
{
    const struct memory *memory = context;

    (void)err;
    *chunk = (struct chunk){buffer};
    if (offset < memory->size)
        *chunk = (struct chunk){memory->bytes + offset, (size_t)MIN(size, memory->size - offset)};
    return true;
}

static bool size_of_memory(void *context, uint64_t *size, struct error *err)
{
    (void)err;
    *size = ((const struct memory *)context)->size;
    return true;
}

static bool wanted(const char *path)
{
    return !text_ends(path, ".a");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO(arena) struct arena arena = {0};
    AUTO(scratch) struct scratch scratch = {0};
    AUTO(writer) struct writer writer = {0};
    const struct input input = {read_memory, size_of_memory, &(struct memory){bytes, size}};
    struct strings places = strings_split(&arena, "/dev/shm", " ");
    struct error err;

    fuzz_require(scratch_create_runnable(&arena, &places, &scratch, &err));

    const char *root = path_join(&arena, file_resolve(&arena, scratch.path), "tree");
    fuzz_require(writer_open(&writer, &arena, root, &err));
    writer.bytes = TREE_MAX_BYTES - 8 * MIB; /* or a sparse file would fill the disk */
    if (extract_archive(&input, 2, wanted, &writer, &err)) {
        fuzz_require(tree_check(&writer.tree, TREE_CHECK_CONTENT, &err));
        vec_each (entry, &writer.tree) {
            const char *real = file_resolve(&arena, path_join(&arena, root, entry->path));

            fuzz_require(!real || path_below(real, root));
        }
    }
    fuzz_require(folder_names(&arena, scratch.path).count == 1);
    return 0;
}
