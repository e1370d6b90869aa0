#include "prefix/linking.h"

#include "activate/rules.h"
#include "binary/forwarder.h"
#include "catalog/folders.h"
#include "os/file.h"
#include "prefix/driver_api.h"
#include "prefix/patch.h"
#include "util/path.h"

#include <string.h>

#define STUB "lib64/stubs/libcuda.so"

static bool write_stub(struct writer *writer, const struct receipt *receipt, const char *path,
                       struct error *err)
{
    struct strings functions = driver_api_functions(writer->arena, &writer->tree);
    struct buffer stub = forwarder_build_stub(
        writer->arena, platform_machine(receipt->plan.platform), "libcuda.so.1", &functions);

    return writer_add_bytes(writer, path, false, stub.text, stub.length, err);
}

/* With no header to list its functions, a program links against the driver itself. */
static const char *linker_script(struct arena *arena)
{
    struct buffer script = buffer_new(arena);

    buffer_add(&script, "/* GNU ld script, written by cudafetch */\n");
    for (const struct driver_folder *row = driver_folders; row->variable || row->pattern; row++)
        if (row->pattern && !row->general && !strchr(row->pattern, '*'))
            buffer_printf(&script, "SEARCH_DIR(\"%s\")\n", row->pattern);
    buffer_add(&script, "INPUT(libcuda.so.1)\n");
    return script.text;
}

/* Triton wants the name libcuda.so.1, which must not be in stubs/: CMake puts that in run paths. */
static bool write_stubs(struct writer *writer, const struct receipt *receipt, struct error *err)
{
    if (!writer_find(writer, STUB) && writer_find(writer, "include/cuda.h") &&
        !write_stub(writer, receipt, STUB, err))
        return false;
    if (writer_find(writer, STUB)
            ? !writer_add_link(writer, LINK_FOLDER "/libcuda.so", STUB, err)
            : !write_stub(writer, receipt, LINK_FOLDER "/libcuda.so", err) ||
                  !writer_add_text(writer, STUB, linker_script(writer->arena), err))
        return false;
    return writer_add_link(writer, LINK_FOLDER "/libcuda.so.1", LINK_FOLDER "/libcuda.so", err);
}

/* NVIDIA's names hold the release, as in cudart-12.4. The bare name serves every release. */
static bool write_pkg_config(struct writer *writer, const struct receipt *receipt,
                             const char *library, struct error *err)
{
    struct arena *arena = writer->arena;
    const char *release = release_minor_text(arena, receipt->plan.release);
    const char *stem = path_name(library) + strlen("lib");
    const char *name = arena_strndup(arena, stem, strlen(stem) - strlen(".so"));
    const char *bare = arena_printf(arena, "lib64/pkgconfig/%s.pc", name);
    const char *path = arena_printf(arena, "lib64/pkgconfig/%s-%s.pc", name, release);
    const char *text =
        arena_printf(arena,
                     "Name: %s\nDescription: lib%s of CUDA %s\nVersion: %s\n"
                     "Libs: -L${libdir}%s -l%s\nCflags: -I${includedir}\n",
                     name, name, release, release, text_equal(library, STUB) ? "/stubs" : "", name);

    return (writer_find(writer, path) ||
            writer_add_text(writer, path, patch_pkg_config(arena, receipt->root, text), err)) &&
           (writer_find(writer, bare) || writer_add_link(writer, bare, path, err));
}

bool linking_write(struct writer *writer, const struct receipt *receipt, struct error *err)
{
    struct strings libraries = {0};

    if (!write_stubs(writer, receipt, err))
        return false;
    vec_each (entry, &writer->tree)
        if (text_equal(entry->path, STUB) ||
            (text_matches(entry->path, "lib64/lib*.so") && !text_matches(entry->path, "lib64/*/*")))
            strings_push(writer->arena, &libraries, entry->path);
    vec_each (library, &libraries)
        if (!write_pkg_config(writer, receipt, *library, err))
            return false;
    return true;
}
