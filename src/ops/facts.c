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

struct survey {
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

static void learn(struct survey *survey, const char *fact, bool holds)
{
    if (holds)
        strings_add(survey->arena, &survey->facts, fact);
}

static void learn_files(struct survey *survey, const char *fact, const char *folder,
                        const char *patterns)
{
    struct strings paths = find(survey->arena, folder, patterns);

    vec_each (path, &paths)
        learn(survey, arena_printf(survey->arena, "%s%s", fact, path_name(*path)), true);
}

static void learn_packages(struct survey *survey, struct python python)
{
    struct arena *arena = survey->arena;

    if (python.conda)
        learn_files(survey, FACT_BRINGS, python.root, "lib/lib[cn][cpuv]*.so.*");
    vec_each (site, &python.sites) {
        learn_files(survey, FACT_BRINGS, *site, "nvidia/*/lib/lib*.so* torch/lib/lib[cn]*.so*");
        learn(survey, FACT_OLD_TRITON,
              find(arena, *site, "triton-2.1.*-info pytorch_triton-2.1.*-info").count);
        survey->has_xla |= find(arena, *site, "jax jaxlib tensorflow").count > 0;
        survey->has_libdevice |= find(arena, *site, "nvidia/*/nvvm/libdevice").count > 0;
    }
}

static bool is_environment(struct arena *arena, const char *folder)
{
    return find(arena, folder, "pyvenv.cfg conda-meta").count > 0;
}

static void learn_python(struct survey *survey, const char *root, const char *program)
{
    struct arena *arena = survey->arena;
    const char *found = program ? process_find(arena, program) : NULL;
    const char *around = path_parent(arena, path_parent(arena, root));
    const char *its_own = found ? path_parent(arena, path_parent(arena, found)) : NULL;
    const char *roots[] = {env_get("VIRTUAL_ENV"), env_get("CONDA_PREFIX"),
                           is_environment(arena, around) ? around : NULL, its_own};

    array_each (folder, roots) {
        if (!*folder || !file_is_folder(*folder))
            continue;
        learn_packages(survey, python_inspect(arena, *folder));
        learn(survey, FACT_PYTHON, *folder != its_own || is_environment(arena, its_own));
    }
    if (!strings_has(&survey->facts, FACT_PYTHON))
        learn_packages(survey, python_on_path(arena));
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
    struct survey survey = {arena};
    struct strings drivers = driver_folders_on_path(arena, environment);
    const char *triton = env_lookup(environment, "TRITON_LIBCUDA_PATH");

    learn_python(&survey, root, program);
    vec_each (folder, &drivers)
        learn_files(&survey, FACT_REPLACES, *folder, "lib[cn][cu]*.so.*");
    learn(&survey, FACT_XLA,
          survey.has_xla && !survey.has_libdevice &&
              may_add_xla_flag(env_lookup(environment, "XLA_FLAGS")));
    learn(&survey, FACT_JULIA, process_find(arena, "julia") != NULL);
    learn(&survey, FACT_TRITON_SET, triton && *triton);
    learn(&survey, FACT_MENDED, file_is_folder(path_join(arena, root, EXPOSED_FOLDER)));
    learn(&survey, FACT_SPACE, strchr(root, ' ') != NULL);
    return survey.facts;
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
