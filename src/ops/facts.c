#include "ops/facts.h"

#include "activate/rules.h"
#include "binary/ld_cache.h"
#include "detect/python.h"
#include "os/folder.h"
#include "os/process.h"
#include "os/system.h"
#include "util/path.h"

#include <string.h>

#define DRIVER_LIBRARY "libcuda.so.1"

struct fact_list {
    struct arena *arena;
    struct strings facts;
    bool has_xla, has_libdevice;
};

/* The patterns are separated by spaces. */
static struct strings find(struct arena *arena, const char *folder, const char *patterns)
{
    struct strings words = strings_split(arena, patterns, " ");
    struct strings found = {0};

    vec_each (pattern, &words) {
        struct strings paths = folder_glob(arena, folder, *pattern);

        vec_each (path, &paths)
            if (file_exists(*path))
                strings_push(arena, &found, *path);
    }
    return found;
}

static void learn(struct fact_list *fact_list, const char *fact, bool holds)
{
    if (holds)
        strings_add(fact_list->arena, &fact_list->facts, fact);
}

static void learn_files(struct fact_list *fact_list, const char *fact, const char *folder,
                        const char *patterns)
{
    struct strings paths = find(fact_list->arena, folder, patterns);

    vec_each (path, &paths)
        learn(fact_list, arena_printf(fact_list->arena, "%s%s", fact, path_name(*path)), true);
}

static void learn_packages(struct fact_list *fact_list, struct python python)
{
    struct arena *arena = fact_list->arena;

    if (python.conda)
        learn_files(fact_list, FACT_BRINGS, python.root, "lib/lib[cn][cpuv]*.so.*");
    vec_each (site, &python.sites) {
        learn_files(fact_list, FACT_BRINGS, *site, "nvidia/*/lib/lib*.so* torch/lib/lib[cn]*.so*");
        learn(fact_list, FACT_OLD_TRITON,
              find(arena, *site, "triton-2.1.*-info pytorch_triton-2.1.*-info").count);
        fact_list->has_xla |= find(arena, *site, "jax jaxlib tensorflow").count > 0;
        fact_list->has_libdevice |= find(arena, *site, "nvidia/*/nvvm/libdevice").count > 0;
    }
}

static bool is_environment(struct arena *arena, const char *folder)
{
    return find(arena, folder, "pyvenv.cfg conda-meta").count > 0;
}

static void learn_python(struct fact_list *fact_list, const char *root, const char *program)
{
    struct arena *arena = fact_list->arena;
    const char *found = program ? process_find(arena, program) : NULL;
    const char *around = path_parent(arena, path_parent(arena, root));
    const char *its_own = found ? path_parent(arena, path_parent(arena, found)) : NULL;
    const char *roots[] = {env_get("VIRTUAL_ENV"), env_get("CONDA_PREFIX"),
                           is_environment(arena, around) ? around : NULL, its_own};

    array_each (folder, roots) {
        if (!*folder || !file_is_folder(*folder))
            continue;
        learn_packages(fact_list, python_inspect(arena, *folder));
        learn(fact_list, FACT_PYTHON, *folder != its_own || is_environment(arena, its_own));
    }
    if (!strings_has(&fact_list->facts, FACT_PYTHON))
        learn_packages(fact_list, python_on_path(arena));
}

/* XLA takes a value that is no flag for the name of a file. */
static bool may_add_xla_flag(const char *flags)
{
    return !flags || (strchr("- ", *flags) && !strstr(flags, "xla_gpu_cuda_data_dir"));
}

static struct strings driver_folders_on_path(struct arena *arena, const struct strings *environment)
{
    struct strings folders = strings_split(arena, env_lookup(environment, "LD_LIBRARY_PATH"), ":");
    struct strings found = {0};

    vec_each (folder, &folders)
        if (file_exists(path_join(arena, *folder, DRIVER_LIBRARY)))
            strings_push(arena, &found, *folder);
    return found;
}

struct strings facts_gather(struct arena *arena, const char *root, const char *program,
                            const struct strings *environment)
{
    struct fact_list fact_list = {arena};
    struct strings drivers = driver_folders_on_path(arena, environment);
    const char *triton = env_lookup(environment, "TRITON_LIBCUDA_PATH");

    learn_python(&fact_list, root, program);
    vec_each (folder, &drivers)
        learn_files(&fact_list, FACT_REPLACES, *folder, "lib[cn][cu]*.so.*");
    learn(&fact_list, FACT_XLA,
          fact_list.has_xla && !fact_list.has_libdevice &&
              may_add_xla_flag(env_lookup(environment, "XLA_FLAGS")));
    learn(&fact_list, FACT_JULIA, process_find(arena, "julia") != NULL);
    learn(&fact_list, FACT_TRITON_SET, triton && *triton);
    learn(&fact_list, FACT_EXPOSED, file_is_folder(path_join(arena, root, EXPOSED_FOLDER)));
    learn(&fact_list, FACT_SPACE, strchr(root, ' ') != NULL);
    return fact_list.facts;
}

static bool loader_finds_driver(struct arena *arena, const struct strings *environment)
{
    struct loader_cache cache = loader_cache_read(arena);

    vec_each (entry, &cache)
        if (text_equal(entry->name, DRIVER_LIBRARY))
            return true;
    return driver_folders_on_path(arena, environment).count ||
           find(arena, "/usr",
                "lib/*-linux-gnu/" DRIVER_LIBRARY " lib64/" DRIVER_LIBRARY " lib/" DRIVER_LIBRARY)
               .count;
}

const char *facts_hidden_driver(struct arena *arena, const char *first,
                                const struct strings *folders, const struct strings *environment)
{
    struct strings candidates = {0};

    if (first && !strpbrk(first, ":;"))
        strings_push(arena, &candidates, first);
    strings_extend(arena, &candidates, folders);
    vec_each (folder, &candidates)
        if (file_exists(path_join(arena, *folder, DRIVER_LIBRARY)))
            return loader_finds_driver(arena, environment) ? NULL : *folder;
    return NULL;
}
