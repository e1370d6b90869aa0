#include "catalog/product.h"

#include "util/text.h"

/*
 * `needs` must be there; `takes` are added where the release has them. Both follow DT_NEEDED, the
 * libraries that each one opens at run time, and the headers that it includes.
 */
static const struct component {
    const char *name, *product, *needs, *takes, *aliases;
} components[] = {
    {"nvcc", "cuda_nvcc", "cudart", "cccl cuda_crt libnvvm cuda_culibos"},
    {"cudart", "cuda_cudart"},
    {"cccl", "cuda_cccl", .aliases = "thrust cub"},
    {"cublas", "libcublas", .aliases = "cublaslt libcublaslt"},
    {"cufft", "libcufft", .takes = "nvjitlink"},
    {"curand", "libcurand"},
    {"cusolver", "libcusolver", "cublas cusparse"},
    {"cusparse", "libcusparse", .takes = "nvjitlink"},
    {"nvrtc", "cuda_nvrtc"},
    {"nvjitlink", "libnvjitlink"},
    {"npp", "libnpp"},
    {"nvjpeg", "libnvjpeg"},
    {"cufile", "libcufile"},
    {"nvfatbin", "libnvfatbin"},
    {"cupti", "cuda_cupti"},
    {"nvtx", "cuda_nvtx"},
    {"cudnn", "cudnn", .takes = "cublas nvrtc"},
    {"nccl", "nccl"},
    {"torch-build", NULL, "nvcc cublas cusparse cusolver",
     "curand cufft nvrtc nvtx cuda_profiler_api", "torch_build"},
    {"runtime", NULL, "cudart", "cublas cufft curand cusolver cusparse nvrtc nvjitlink npp nvjpeg"},
    {"full", NULL, "nvcc", .aliases = "all"},
};

/*
 * What a component takes in some releases only. cuBLASLt opens NVRTC in CUDA 12.0 and 12.1, and
 * the `cublas` extra of NVIDIA's cuda-toolkit package first requires it in 13.0.3.
 */
static const struct {
    const char *name, *takes;
    struct release first, beyond; /* beyond: major 0 while it still does */
} release_takes[] = {
    {"cublas", "nvrtc", {12, 0, 0}, {12, 2, 0}},
    {"cublas", "nvrtc", {13, 0, 3}},
};

static struct strings takes_of(struct arena *arena, const struct component *component,
                               struct release release)
{
    struct strings takes = strings_split(arena, component->takes, " ");

    array_each (row, release_takes)
        if (text_equal(row->name, component->name) && release_compare(release, row->first) >= 0 &&
            (!row->beyond.major || release_compare(release, row->beyond) < 0))
            strings_push(arena, &takes, row->takes);
    return takes;
}

static const struct component *find(const char *name)
{
    array_each (component, components)
        if (text_equal(component->name, name))
            return component;
    return NULL;
}

const char *component_canonical(struct arena *arena, const char *name)
{
    const char *lower = text_lower(arena, name);

    array_each (component, components)
        if (text_equal(component->product, lower) ||
            (component->aliases && text_matches(lower, component->aliases)))
            return component->name;
    return lower;
}

struct strings component_names(struct arena *arena)
{
    struct strings names = {0};

    array_each (component, components)
        strings_push(arena, &names, component->name);
    return names;
}

const char *component_part(const char *name)
{
    const struct component *component = find(name);

    return component ? component->product : name;
}

bool component_is_standalone(const char *name)
{
    return text_matches(name, "cudnn nccl");
}

bool component_has_no_library(const char *name)
{
    return text_matches(name, "nvcc cccl cuda_crt cuda_culibos cuda_profiler_api");
}

const char *part_canonical(const char *name)
{
    return text_equal(name, "cccl") ? "cuda_cccl" : name; /* renamed in 13.3 */
}

bool part_is_system(const char *part)
{
    return text_matches(part, "nvidia_driver nvidia_fs cuda_compat* driver_assistant fabricmanager "
                              "imex libnvidia_nscq libnvsdm nvlsm mft* collectx*");
}

bool part_has_static_libraries(const char *part)
{
    return text_matches(part, "libcublas libcufft libcurand libcusolver libcusparse libnpp "
                              "libnvjpeg libnvjitlink cuda_nvrtc cudnn nccl");
}

static void collect_parts(struct arena *arena, const char *name, struct release release,
                          struct strings *parts)
{
    const struct component *component = find(name);

    if (component_part(name))
        strings_add(arena, parts, component_part(name));
    if (!component)
        return;

    struct strings others = strings_split(arena, component->needs, " ");
    struct strings takes = takes_of(arena, component, release);
    strings_extend(arena, &others, &takes);
    vec_each (other, &others)
        collect_parts(arena, *other, release, parts);
}

struct strings components_parts(struct arena *arena, const struct specs *specs,
                                struct release release)
{
    struct strings parts = {0};

    vec_each (spec, specs) {
        if (text_equal(spec->name, "full"))
            return (struct strings){0};
        collect_parts(arena, spec->name, release, &parts);
    }
    return parts;
}

struct selection {
    struct arena *arena;
    const struct catalog *catalog;
    unsigned other_major;
    struct packages *chosen;
};

static void choose(struct selection *selection, struct package package)
{
    package.other_major = selection->other_major;
    packages_add(selection->arena, selection->chosen, package);
}

static const char *select_named(struct selection *selection, const char *name)
{
    const struct component *component = find(name);
    const struct packages *offered = &selection->catalog->packages;
    const char *part = component_is_standalone(name) ? NULL : component_part(name);

    if (part && !packages_have_product(offered, part))
        return name;
    vec_each (package, offered)
        if (text_equal(name, "full") ? !part_is_system(package->product)
                                     : text_equal(package->product, part))
            choose(selection, *package);
    if (!component)
        return NULL;

    struct strings needs = strings_split(selection->arena, component->needs, " ");
    vec_each (need, &needs) {
        const char *missing = select_named(selection, *need);

        if (missing)
            return missing;
    }
    struct strings takes = takes_of(selection->arena, component, selection->catalog->release);
    vec_each (take, &takes)
        select_named(selection, *take);
    return NULL;
}

const char *component_select(struct arena *arena, const struct spec *spec,
                             const struct catalog *catalog, struct packages *chosen)
{
    return select_named(&(struct selection){arena, catalog, spec->other_major, chosen}, spec->name);
}

struct strings component_absent_members(struct arena *arena, const char *name,
                                        const struct catalog *catalog)
{
    const struct component *set = find(text_equal(name, "full") ? "runtime" : name);
    struct strings members = strings_split(arena, set && !set->product ? set->takes : NULL, " ");
    struct strings absent = {0};

    vec_each (member, &members)
        if (find(*member) && !text_equal(*member, "nvjitlink") && /* which came with CUDA 12 */
            !packages_have_product(&catalog->packages, component_part(*member)))
            strings_push(arena, &absent, *member);
    return absent;
}
