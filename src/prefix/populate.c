#include "prefix/populate.h"

#include "os/folder.h"
#include "os/system.h"
#include "prefix/activation.h"
#include "prefix/layout.h"
#include "prefix/nvcc.h"
#include "prefix/patch.h"
#include "util/path.h"

#include <string.h>

struct assembly {
    struct writer writer;
    const struct recipe *recipe;
    struct strings *notes;
    struct map places;      /* of the archives' files */
    struct adoptions files; /* of the archive in hand, to be placed together */
    struct tree links;      /* made once every file is in place, since they may cross archives */
};

static void assembly_cleanup(struct assembly *assembly)
{
    writer_cleanup(&assembly->writer);
}

static bool add_file(struct assembly *assembly, const struct tree *tree, int root,
                     const struct tree_entry *entry, const char *place, struct error *err)
{
    struct writer *writer = &assembly->writer;
    struct arena *arena = writer->arena;
    struct buffer content;

    if (!map_add(arena, &assembly->places, place))
        return true;
    if (text_equal(place, NVCC_PATH))
        return toolchain_add_nvcc(writer, assembly->recipe, root, entry, err);
    if (!amend_applies(assembly->recipe, place)) {
        vec_push(arena, &assembly->files, (struct adoption){place, entry});
        return true;
    }
    return file_read(arena, path_join(arena, tree->root, entry->path), 16 * MIB, &content, err) &&
           writer_add_text(
               writer, place,
               amend_text(arena, assembly->recipe, place, content.text, assembly->notes), err);
}

static void want_link(struct assembly *assembly, const char *path, const char *target)
{
    vec_push(assembly->writer.arena, &assembly->links, (struct tree_entry){path, target});
}

/* Wheels have no libcudart.so for the linker, and keep libnvvm apart from its usual folder. */
static void supply_wheel_links(struct assembly *assembly, const char *place)
{
    struct arena *arena = assembly->writer.arena;

    if (!layout_is_versioned_library(place))
        return;

    const char *plain = arena_strndup(arena, place, (size_t)(strstr(place, ".so.") - place) + 3);
    want_link(assembly, plain, place);
    if (text_equal(plain, "lib64/libnvvm.so")) {
        want_link(assembly, path_join(arena, "nvvm", plain), place);
        want_link(assembly, path_join(arena, "nvvm", place), place);
    }
}

static bool is_taken(const struct assembly *assembly, const char *place)
{
    vec_each (link, &assembly->links)
        if (text_equal(link->path, place))
            return true;
    return writer_find(&assembly->writer, place) != NULL;
}

static bool add_tree(struct assembly *assembly, const struct artifact *artifact,
                     const struct tree *tree, struct error *err)
{
    struct writer *writer = &assembly->writer;
    struct arena *arena = writer->arena;
    AUTO(fd) int root = -1;

    if (!file_open(AT_FDCWD, tree->root, O_RDONLY | O_DIRECTORY, 0, &root, err))
        return false;
    assembly->files.count = 0;
    vec_each (entry, tree) {
        const char *place = layout_place(arena, artifact, entry->path);

        if (place && artifact->companion && layout_is_versioned_library(place) &&
            is_taken(assembly, place))
            strings_printf(arena, assembly->notes,
                           "%s is not CUDA %u's build: the prefix has another of that name",
                           path_name(place), artifact->companion);
        if (!place || writer_find(writer, place))
            continue;
        if (entry->target) {
            const char *target = layout_place(arena, artifact, entry->target);

            if (target && !text_equal(target, place))
                want_link(assembly, place, target);
        } else if (!add_file(assembly, tree, root, entry, place, err)) {
            return false;
        }
        if (artifact->kind == ARTIFACT_WHEEL && !artifact->companion)
            supply_wheel_links(assembly, place);
    }
    return writer_adopt_all(writer, root, &assembly->files, err) && interrupt_check(err);
}

/* The first link of a name wins, as the first file did. One that leads nowhere is left out. */
static bool add_links(struct assembly *assembly, struct error *err)
{
    struct writer *writer = &assembly->writer;
    const char *root = writer->tree.root;

    for (size_t before = SIZE_MAX; before != writer->tree.count;) {
        before = writer->tree.count;
        vec_each (link, &assembly->links) {
            if (writer_find(writer, link->path) ||
                file_exists(path_join(writer->arena, root, link->path)))
                continue;
            if ((writer_find(writer, link->target) ||
                 file_is_folder(path_join(writer->arena, root, link->target))) &&
                !writer_add_link(writer, link->path, link->target, err))
                return false;
        }
    }
    return true;
}

static bool add_folders(struct assembly *assembly, struct error *err)
{
    static const char *const names[] = {"bin", "include", "lib64", "nvvm"};
    struct writer *writer = &assembly->writer;

    array_each (name, names)
        if (!folder_create(path_join(writer->arena, writer->tree.root, *name), err))
            return false;
    return writer_add_link(writer, "lib", "lib64", err);
}

bool assemble(struct arena *arena, const char *folder, const struct recipe *recipe,
              const struct digest *digest, const struct tree *trees, struct strings *notes,
              struct error *err)
{
    AUTO(assembly) struct assembly assembly = {.recipe = recipe, .notes = notes};
    const struct artifacts *artifacts = &recipe->plan.artifacts;

    if (!writer_open(&assembly.writer, arena, folder, err) || !add_folders(&assembly, err) ||
        !toolchain_write(&assembly.writer, recipe, err))
        return false;
    for (size_t i = 0; i < artifacts->count; i++)
        if (!add_tree(&assembly, &artifacts->items[i], &trees[i], err))
            return error_wrap(err, "cannot place %s", artifacts->items[i].name);
    return add_links(&assembly, err) && activation_write(&assembly.writer, recipe, err) &&
           writer_finish(&assembly.writer, err) &&
           generation_seal(&assembly.writer.tree, recipe, digest, err);
}

const char *assemble_find(struct arena *arena, const struct plan *plan, const struct tree *trees,
                          const char *path)
{
    for (size_t i = 0; i < plan->artifacts.count; i++)
        vec_each (entry, &trees[i])
            if (text_equal(path_name(entry->path), path_name(path)) &&
                text_equal(layout_place(arena, &plan->artifacts.items[i], entry->path), path))
                return path_join(arena, trees[i].root, entry->path);
    return NULL;
}
