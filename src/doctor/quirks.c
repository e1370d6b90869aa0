#include "doctor/quirks.h"

#include "catalog/soname.h"
#include "doctor/contents.h"
#include "doctor/scan.h"
#include "os/folder.h"
#include "util/path.h"

#define JAX_PLUGIN "*/jax_plugins/xla_cuda*/xla_cuda_plugin.so"

/* The libraries that cuDNN's small front library opens for every convolution. */
static const struct {
    const char *soname, *stems;
} cudnn_fronts[] = {
    {"libcudnn.so.8", "libcudnn_ops_infer.so libcudnn_cnn_infer.so"},
    {"libcudnn.so.9", "libcudnn_graph.so libcudnn_ops.so libcudnn_cnn.so"},
};

static const char *const optional_files[] = {
    "*/libbitsandbytes_cuda*",              /* one for each CUDA release, chosen by torch's */
    "*/libonnxruntime_providers_tensorrt*", /* tried before the CUDA provider */
    "*/libonnxruntime_providers_nv_tensorrt*",
    "*/cupy_backends/cuda/libs/cudnn.* */cupy_backends/cuda/libs/cutensor.*",
    "*/cupy_backends/cuda/libs/nccl.* */cupy_backends/cuda/libs/cusparselt.*",
    "*/cupyx/cudnn.* */cupyx/cutensor.*",
    "*/triton/_C/libproton.so", /* Triton's profiler */
};

bool quirk_is_optional(const char *path)
{
    array_each (patterns, optional_files)
        if (text_matches(path, *patterns))
            return true;
    return false;
}

static struct strings sites_for(struct doctor_context *context, const char *site)
{
    struct strings sites = {0};

    if (site)
        strings_push(context->arena, &sites, site);
    vec_each (other, &context->python.sites)
        strings_add(context->arena, &sites, *other);
    return sites;
}

static void load_path(struct load_map *map, const char *path, const struct object *program)
{
    struct object *object = loader_open(map->loader, path);

    object->requester = program;
    load_map_load(map, object);
}

/* Loads libraries from NVIDIA's wheels by their paths, as ctypes does. */
static void load_wheels(struct doctor_context *context, struct load_map *map,
                        const struct strings *sites, const struct strings *names,
                        const struct object *program)
{
    vec_each (name, names) {
        vec_each (site, sites) {
            struct strings paths = folder_glob(context->arena, *site,
                                               path_join(context->arena, "nvidia/*/lib", *name));

            if (paths.count) {
                load_path(map, paths.items[0], program);
                break;
            }
        }
    }
}

static bool lacks_cuda_library(struct doctor_context *context, const char *path,
                               const struct object *program)
{
    struct load_map trial = load_map_new(&context->loader);

    load_path(&trial, path, program);
    vec_each (dependency, &trial.dependencies)
        if (!dependency->provider && soname_identify(dependency->name).component)
            return true;
    return false;
}

/* `import torch` opens libtorch_global_deps.so; newer versions fall back on the wheels' paths. */
static void import_torch(struct doctor_context *context, struct load_map *map, const char *torch,
                         const struct strings *sites, const struct object *program)
{
    struct arena *arena = context->arena;
    const char *first = path_join(arena, torch, "lib/libtorch_global_deps.so");

    if (lacks_cuda_library(context, first, program)) {
        const char *source = file_text(arena, path_join(arena, torch, "__init__.py"), 4 * MIB);
        struct strings names = strings_split(
            arena,
            "libcublas.so.* libcudnn.so.* libnvrtc.so.* libcudart.so.* libcupti.so.* libcufft.so.* "
            "libcurand.so.* libnvJitLink.so.* libcusparse.so.* libcusolver.so.* libnccl.so.* "
            "libnvToolsExt.so.* libcufile.so.*",
            " ");

        if (source && strstr(source, "_preload_cuda_deps"))
            load_wheels(context, map, sites, &names, program);
    }
    load_path(map, first, program);
    load_path(map, path_join(arena, torch, "lib/libtorch_python.so"), program);
}

static bool builds_on_torch(const struct object *file)
{
    vec_each (name, &file->elf->needed)
        if (text_matches(*name, "libtorch*.so libc10*.so"))
            return true;
    return text_matches(file->path, "*-packages/torch/* */libbitsandbytes_*");
}

/* JAX's plug-in names its libraries in quotes, and takes each from a wheel or else by name. */
static struct strings opened_by_jax(struct doctor_context *context, const struct object *file)
{
    struct arena *arena = context->arena;
    struct strings names = {0};

    if (!text_matches(file->path, JAX_PLUGIN))
        return names;

    const char *source =
        file_text(arena, path_join(arena, path_parent(arena, file->path), "__init__.py"), MIB);
    struct strings words = strings_split(arena, source, "\"'");
    vec_each (word, &words) {
        const char *component = soname_identify(*word).component;

        if (component && !text_matches(component, "nccl cupti nvrtc nvshmem"))
            strings_add(arena, &names, *word);
    }
    return names;
}

static const struct object *python_of(struct doctor_context *context, const char *site)
{
    struct arena *arena = context->arena;
    const char *root = site ? path_join(arena, site, "../../..") : context->python.root;
    const struct object *program =
        root ? loader_open(&context->loader,
                           file_absolute(arena, path_join(arena, root, "bin/python3")))
             : NULL;

    return program && program->elf->state == ELF_USABLE ? program : NULL;
}

const struct object *quirk_prepare(struct doctor_context *context, struct load_map *map,
                                   const struct object *file)
{
    const char *site = scan_site_of(context->arena, file->path);
    bool torch = builds_on_torch(file);

    if (file->elf->program || (!site && !torch && !text_matches(file->path, "*.cpython-*.so")))
        return NULL;

    /* conda's Python has an RPATH, which serves every module that it imports. */
    const struct object *program = python_of(context, site);
    struct strings sites = sites_for(context, site);
    struct strings opened = opened_by_jax(context, file);

    if (program)
        load_map_load(map, program);
    load_wheels(context, map, &sites, &opened, program);
    for (size_t i = 0; torch && i < sites.count; i++) {
        const char *folder = path_join(context->arena, sites.items[i], "torch");

        if (file_is_folder(folder)) {
            import_torch(context, map, folder, &sites, program);
            break;
        }
    }
    return program;
}

struct strings quirk_opens(struct doctor_context *context, const struct object *file)
{
    struct arena *arena = context->arena;
    struct strings names = opened_by_jax(context, file);
    const char *soname = file->elf->soname ? file->elf->soname : "";

    /* libnvrtc.so.11.2 serves seven releases, and each opens the built-ins of its own. */
    if (text_starts(soname, "libnvrtc.so."))
        return strings_split(
            arena, contents_find_numbered(arena, file->path, "libnvrtc-builtins.so."), "");
    array_each (front, cudnn_fronts) {
        struct strings stems =
            strings_split(arena, text_equal(soname, front->soname) ? front->stems : NULL, " ");

        vec_each (stem, &stems)
            if (contents_mention(file->path, *stem))
                strings_printf(arena, &names, "%s%s", *stem, strrchr(soname, '.'));
    }
    if (context->host->wsl && text_equal(soname, "libcudnn_cnn_infer.so.8"))
        strings_push(arena, &names, "libcuda.so");
    return names;
}

bool quirk_always_opens_more(const struct object *file)
{
    return text_starts(path_name(file->path), "libnvrtc.so");
}

bool quirk_exports_unversioned(const char *soname, const char *symbol)
{
    return text_starts(symbol, "nccl") && text_starts(soname, "libnccl.");
}

const char *const quirk_torch_headers[] = {"cusparse.h", "cublas_v2.h", "cublasLt.h",
                                           "cusolverDn.h"};
