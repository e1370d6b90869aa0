#include "bundle/requirements.h"

#include "catalog/releases.h"
#include "doctor/collect/device_code.h"
#include "doctor/collect/quirks.h"

/* The C library, and Windows' own. */
#define ALWAYS_THERE                                                                    \
    "libc.so.* libm.so.* libdl.so.* librt.so.* libpthread.so.* libutil.so.* ld-linux* " \
    "api-ms-* kernel32.dll user32.dll advapi32.dll shell32.dll ole32.dll ws2_32.dll"

/* Beyond every architecture, so that only PTX runs on it. */
enum {
    FUTURE_GPU = 10000
};

/* The targets of each set of files of which one that runs is enough. */
struct code_groups {
    VEC(struct targets *);
    struct map by_name;
};

static void raise_to(struct release *release, struct release least)
{
    if (release_compare_minor(least, *release) > 0)
        *release = (struct release){least.major, least.minor};
}

static struct targets add_code(const struct snapshot *snapshot, struct code_groups *groups,
                               const char *path)
{
    struct arena *arena = snapshot->arena;
    const struct targets targets = device_code_targets(snapshot, path, true);
    /* Two majors of one of NVIDIA's libraries are no alternatives here: both are needed. */
    const char *name =
        library_kind_of(path_name(path)) == LIBRARY_CUDA ? path : device_code_group(snapshot, path);
    struct targets *group = (struct targets *)map_get(&groups->by_name, name);

    if (!group && targets.count) {
        group = arena_new(arena, struct targets);
        map_put(arena, &groups->by_name, name, group);
        vec_push(arena, groups, group);
    }
    vec_each (target, &targets)
        vec_push(arena, group, *target);
    return targets;
}

static bool all_run_on(const struct code_groups *groups, unsigned sm)
{
    vec_each (group, groups) {
        bool runs = false;

        vec_each (target, *group)
            runs |= target_runs_on(*target, sm);
        if (!runs)
            return false;
    }
    return groups->count > 0;
}

struct requirements requirements_of(const struct snapshot *snapshot, const struct wants *wants,
                                    const struct bundle_selection *selection)
{
    struct arena *arena = snapshot->arena;
    struct requirements result = {0};
    struct code_groups groups = {0};

    vec_each (user, &wants->users) {
        const struct targets targets =
            add_code(snapshot, &groups, file_absolute(arena, (*user)->path));

        raise_to(&result.cuda, (struct release){soname_sole_major(object_majors(*user))});
        vec_each (target, &targets) {
            raise_to(&result.cuda, (struct release){target->cuda.major});
            if (target->is_ptx)
                raise_to(&result.for_ptx, target->cuda);
        }
    }
    vec_each (each, &selection->libraries) {
        const struct bundled *library = *each;

        raise_to(&result.cuda, (struct release){library->major});
        /* NVRTC writes the PTX of the release that its built-ins are named for. */
        if (text_equal(library->product->name, NVRTC_NAME))
            raise_to(&result.for_ptx, soname_identify(library->name).last);
        if (quirk_needs_own_kernels(library->name) || text_equal(library->product->id, BLAS_ID))
            add_code(snapshot, &groups, library->file->path);
        vec_each (name, &library->file->binary->needed)
            if (!wants_can_supply(*name) && library_kind_of(*name) != LIBRARY_DRIVER &&
                !library_name_matches(*name, ALWAYS_THERE))
                strings_add(arena, &result.system, *name);
    }
    strings_sort(&result.system);
    raise_to(&result.for_ptx, result.cuda);
    result.has_code = groups.count > 0;
    result.has_newer_gpus = all_run_on(&groups, FUTURE_GPU);
    for (unsigned sm = table_next_gpu(0); sm; sm = table_next_gpu(sm))
        if (all_run_on(&groups, sm))
            vec_push(arena, &result.gpus, sm);
    return result;
}
