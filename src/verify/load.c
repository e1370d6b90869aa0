#include "verify/load.h"

#include "catalog/soname.h"
#include "os/file.h"
#include "os/library.h"
#include "os/process.h"
#include "os/system.h"
#include "util/path.h"

#include <string.h>

/* Seconds. Generous, for a cold network file system. */
enum {
    TIME_LIMIT = 300
};

/* The child's report is one of these, and then a text. */
#define LOADED "loaded "
#define ABSENT "absent "
#define FAILED "failed "

#define DRIVER_LIBRARIES "libcuda.so* libnvidia-* libnvcuvid.* libnvcudla.* libnvdla_* libnvrm*"
/* CUDA's libraries that soname_identify does not know. */
#define OTHER_CUDA_LIBRARIES "libnvvm.* libnvperf_* libcufile_*"

/* What a machine may lack without any fault in the toolkit. The first match wins. */
static const struct optional {
    const char *needed_by, *needed, *owner;
} optionals[] = {
    {"*", DRIVER_LIBRARIES, "NVIDIA's driver"},
    {"*", "libibverbs.* librdmacm.* libmlx5.*", "the system's RDMA packages"},
    {"libcufile* libcuobj*", "libnuma.* liburcu* libmount.* libudev.*",
     "the system's packages for GPUDirect Storage"},
};

struct need {
    const char *name;
    const struct optional *optional;
};

struct loading {
    struct arena *arena;
    const struct verify_options *options;
    const char *cudart_version;
    struct strings seen;
    struct strings files; /* of the prefix, each after those that it needs; the library is last */
    struct {
        VEC(struct need);
    } needs;
    bool needs_driver;
    const char *missing; /* a CUDA library that is needed, and that the prefix lacks */
};

static const char *find_in_prefix(const struct loading *loading, const char *requester,
                                  const char *name)
{
    struct arena *arena = loading->arena;
    const char *folders[] = {path_parent(arena, requester),
                             path_join(arena, loading->options->folder, "lib64")};

    array_each (folder, folders)
        if (file_exists(path_join(arena, *folder, name)))
            return path_join(arena, *folder, name);
    return NULL;
}

static void add_outside_need(struct loading *loading, const char *requester, const char *name)
{
    if (soname_identify(name).component || text_matches(name, OTHER_CUDA_LIBRARIES))
        loading->missing = name;
    loading->needs_driver |= text_matches(name, DRIVER_LIBRARIES);
    array_each (optional, optionals) {
        if (text_matches(path_name(requester), optional->needed_by) &&
            text_matches(name, optional->needed)) {
            vec_push(loading->arena, &loading->needs, (struct need){name, optional});
            return;
        }
    }
}

static void add_file(struct loading *loading, const char *path)
{
    struct elf elf = elf_read(loading->arena, path);

    vec_each (name, &elf.needed) {
        if (!strings_add(loading->arena, &loading->seen, *name))
            continue;

        const char *own = find_in_prefix(loading, path, *name);
        if (own)
            add_file(loading, own);
        else
            add_outside_need(loading, path, *name);
    }
    strings_push(loading->arena, &loading->files, path);
}

/* The driver may lie where the loader does not look, and a broken one may hang as it loads. */
static bool open_need(const struct loading *loading, const char *name)
{
    const struct driver *driver = &loading->options->host->driver;
    struct error ignored;
    void *library;

    if (!text_matches(name, DRIVER_LIBRARIES))
        return library_open(name, &library, &ignored);
    if (loading->options->cannot_run ||
        (driver->state != DRIVER_WORKING && driver->state != DRIVER_IDLE))
        return false;
    return library_open(path_join(loading->arena, path_parent(loading->arena, driver->path), name),
                        &library, &ignored) ||
           library_open(name, &library, &ignored);
}

static size_t call(void *library, const char *name)
{
    void *address = name ? library_symbol(library, name) : NULL;
    size_t (*function)(void);

    memcpy(&function, &address, sizeof function);
    return function ? function() : 0;
}

/*
 * A loaded library answers to its soname, so loading the prefix's files first keeps the loader from
 * LD_LIBRARY_PATH and from the system's CUDA.
 */
static void in_child(void *context, int output)
{
    const struct loading *loading = context;
    void *library = NULL;
    struct error error;

    vec_each (need, &loading->needs) {
        if (!open_need(loading, need->name)) {
            process_send(output, ABSENT "needs %s, from %s", need->name, need->optional->owner);
            return;
        }
    }
    vec_each (path, &loading->files) {
        /* A driver of an older minor release lacks the newest functions, and that is allowed. */
        if (!(loading->needs_driver ? library_open : library_open_bound)(*path, &library, &error)) {
            process_send(output, FAILED "does not load: %s", error.message);
            return;
        }
    }
    process_send(output, LOADED "%zu", call(library, loading->cudart_version));
}

/*
 * conda-forge builds NCCL against a recent libstdc++, which programs in a conda environment get
 * from there. The child cannot do the same, since cudafetch may have loaded the system's already.
 */
static bool needs_condas_libstdcxx(struct arena *arena, const struct python *python,
                                   const char *failure)
{
    if (!python->conda)
        return false;

    struct elf libstdcxx = elf_read(arena, path_join(arena, python->root, "lib/libstdc++.so.6"));
    vec_each (version, &libstdcxx.versions)
        if (strstr(failure,
                   arena_printf(arena, "libstdc++.so.6: version `%s' not found", *version)))
            return true;
    return false;
}

static struct load conclude(struct arena *arena, const struct verify_options *options,
                            const struct process_result *result)
{
    const char *report = result->output.text;
    uint64_t version;

    if (text_starts(report, LOADED) && text_to_number(text_after(report, LOADED), &version))
        return (struct load){{OUTCOME_PASSED}, (unsigned)(version / 1000)};
    if (text_starts(report, ABSENT))
        return (struct load){{OUTCOME_SKIPPED, text_after(report, ABSENT)}};
    if (needs_condas_libstdcxx(arena, &options->host->python, report))
        return (struct load){{OUTCOME_SKIPPED, "needs the conda environment's libstdc++"}};
    if (text_starts(report, FAILED))
        return (struct load){{OUTCOME_FAILED, text_after(report, FAILED)}};
    return (struct load){{OUTCOME_FAILED, arena_printf(arena, "does not load: the process %s",
                                                       process_describe(arena, result))}};
}

bool load_library(struct arena *arena, const struct verify_options *options, const char *path,
                  const char *cudart_version, struct load *load, struct error *err)
{
    struct loading loading = {arena, options, cudart_version};
    AUTO(process) struct process child = {0};

    add_file(&loading, path);
    if (loading.missing) {
        *load =
            (struct load){{OUTCOME_FAILED, arena_printf(arena, "needs %s, which the prefix lacks",
                                                        loading.missing)}};
        return true;
    }
    if (!process_fork(&child, in_child, &loading, err))
        return false;

    struct process_result result = process_wait(arena, &child, TIME_LIMIT);
    *load = conclude(arena, options, &result);
    return interrupt_check(err);
}
