#include "doctor/toolkit.h"

#include "doctor/contents.h"
#include "os/folder.h"
#include "os/process.h"
#include "os/system.h"
#include "prefix/generation.h"
#include "util/path.h"

#define BANNER "Cuda compilation tools, release "

static struct strings existing(struct arena *arena, const char *root, const char *patterns)
{
    struct strings list = strings_split(arena, patterns, " ");
    struct strings folders = {0};

    vec_each (pattern, &list) {
        struct strings found = folder_glob(arena, root, *pattern);

        strings_extend(arena, &folders, &found);
    }
    return folders;
}

const char *toolkit_header(struct arena *arena, const struct toolkit *toolkit, const char *name)
{
    vec_each (folder, &toolkit->includes)
        if (file_exists(path_join(arena, *folder, name)))
            return path_join(arena, *folder, name);
    return NULL;
}

static const char *behind_launcher(struct arena *arena, const char *nvcc)
{
    const char *real = file_resolve(arena, nvcc);

    return arena_printf(arena, "%s.bin", real ? real : nvcc);
}

static const char *ccbin_of(struct arena *arena, const char *launcher)
{
    const char *folder = path_parent(arena, path_parent(arena, behind_launcher(arena, launcher)));
    struct generation generation;
    struct error ignored;

    return generation_read(arena, folder, &generation, &ignored) && generation.folder &&
                   generation.receipt.plan.compiler
               ? generation.receipt.plan.compiler->cxx
               : NULL;
}

/* A wrapper script has no banner, and then the runtime's header tells. */
static struct release release_of(struct arena *arena, const struct toolkit *toolkit)
{
    const char *program = toolkit->launcher ? behind_launcher(arena, toolkit->nvcc) : toolkit->nvcc;
    const char *banner = contents_find_numbered(arena, program, BANNER);
    const char *header = toolkit_header(arena, toolkit, "cuda.h");
    struct release release = {0};
    uint64_t number;

    if (banner && release_parse(banner + strlen(BANNER), &release))
        return release;

    const char *line =
        header ? contents_find_numbered(arena, header, "define CUDA_VERSION ") : NULL;
    if (line && text_to_number(strrchr(line, ' ') + 1, &number))
        release = (struct release){(unsigned)(number / 1000), (unsigned)(number % 1000 / 10)};
    return release;
}

static void add_listed(struct arena *arena, struct strings *folders, const char *variable)
{
    struct strings listed = strings_split(arena, env_get(variable), ":");

    strings_extend(arena, folders, &listed);
}

static void add(struct arena *arena, struct toolkits *toolkits, const char *nvcc,
                const char *through)
{
    if (!nvcc || !file_is_program(nvcc))
        return;
    vec_each (known, toolkits)
        if (file_same(known->nvcc, nvcc))
            return;

    struct toolkit toolkit = {file_absolute(arena, nvcc), .through = through};
    const char *bin = path_parent(arena, toolkit.nvcc);

    if (file_exists(behind_launcher(arena, nvcc))) {
        toolkit.launcher = true;
        toolkit.ccbin = ccbin_of(arena, nvcc);
        if (!file_exists(path_join(arena, bin, "nvcc.profile"))) /* it follows a link to itself */
            bin = path_parent(arena, behind_launcher(arena, nvcc));
    }
    toolkit.root = path_parent(arena, bin);
    toolkit.profile = file_text(arena, path_join(arena, bin, "nvcc.profile"), MIB);
    toolkit.includes = existing(arena, toolkit.root,
                                "include include/cccl targets/*/include targets/*/include/cccl");
    toolkit.libraries = existing(arena, toolkit.root, "lib64 targets/*/lib");
    toolkit.release = release_of(arena, &toolkit);
    /* Nix, Spack and module systems keep a toolkit's parts apart, and join them by variables. */
    add_listed(arena, &toolkit.includes, "CPATH");
    add_listed(arena, &toolkit.includes, "CPLUS_INCLUDE_PATH");
    add_listed(arena, &toolkit.libraries, "LIBRARY_PATH");
    vec_push(arena, toolkits, toolkit);
}

struct toolkits toolkits_find(struct arena *arena)
{
    static const char *const roots[] = {"CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"};
    struct strings folders = strings_split(arena, env_get("PATH"), ":");
    struct toolkits toolkits = {0};

    add(arena, &toolkits, process_find(arena, "nvcc"), "PATH");
    if (env_get("CUDACXX"))
        add(arena, &toolkits, process_find(arena, env_get("CUDACXX")), "CUDACXX");
    array_each (root, roots)
        if (env_get(*root))
            add(arena, &toolkits, path_join(arena, env_get(*root), "bin/nvcc"), *root);
    vec_each (folder, &folders)
        add(arena, &toolkits, path_join(arena, *folder, "nvcc"), NULL);
    add(arena, &toolkits, "/usr/local/cuda/bin/nvcc", NULL);
    return toolkits;
}

const struct toolkit *toolkits_at(struct arena *arena, const struct toolkits *toolkits,
                                  const char *root)
{
    vec_each (toolkit, toolkits)
        if (file_same(toolkit->nvcc, path_join(arena, root, "bin/nvcc")))
            return toolkit;
    return NULL;
}

const char *toolkit_text(struct arena *arena, const struct toolkit *toolkit)
{
    return arena_printf(arena, "nvcc %s (%s)",
                        toolkit->release.major ? release_minor_text(arena, toolkit->release)
                                               : "of an unknown release",
                        toolkit->nvcc);
}
