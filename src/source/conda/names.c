#include "source/conda/names.h"

#include "catalog/product.h"
#include "util/text.h"

#define NVCC_SET NVCC_CONDA_RECORD " cuda-nvcc-dev_@ "

/*
 * "@" is the platform. The other packages that these depend on hold only links and activation
 * scripts, or are compilers and system libraries. A part's first row that a release has reached
 * counts.
 */
static const struct row {
    const char *product, *packages;
    struct release since;
} rows[] = {
    {"cuda_nvcc", NVCC_SET "cuda-crt-tools", {13, 0}},
    {"cuda_nvcc", NVCC_SET "cuda-crt-tools cuda-crt-dev_@ cuda-nvvm-tools cuda-nvvm-impl", {12, 2}},
    {"cuda_nvcc", NVCC_SET "cuda-nvcc-impl"},
    {"cuda_crt", "cuda-crt-dev_@", {13, 0}},
    {"libnvvm", "cuda-nvvm-tools cuda-nvvm-impl", {13, 0}},
    {"libnvptxcompiler", "libnvptxcompiler-dev_@"},
    {"cuda_culibos", "cuda-culibos-static"},
    {"cuda_cudart", "cuda-cudart_@ cuda-cudart-dev_@ cuda-cudart-static_@ cuda-driver-dev_@"},
    {"cuda_cccl", "cuda-cccl_@"},
    {"cuda_cuobjdump", "cuda-cuobjdump"},
    {"cuda_cupti", "cuda-cupti cuda-cupti-dev"},
    {"cuda_cuxxfilt", "cuda-cuxxfilt"},
    {"cuda_nvdisasm", "cuda-nvdisasm"},
    {"cuda_nvml_dev", "cuda-nvml-dev"},
    {"cuda_nvprune", "cuda-nvprune"},
    {"cuda_nvrtc", "cuda-nvrtc cuda-nvrtc-dev"},
    {"cuda_nvtx", "cuda-nvtx cuda-nvtx-dev"},
    {"cuda_profiler_api", "cuda-profiler-api"},
    {"cuda_sanitizer_api", "cuda-sanitizer-api"},
    {"libcublas", "libcublas libcublas-dev"},
    {"libcufft", "libcufft libcufft-dev"},
    {"libcufile", "libcufile libcufile-dev"},
    {"libcurand", "libcurand libcurand-dev"},
    {"libcusolver", "libcusolver libcusolver-dev"},
    {"libcusparse", "libcusparse libcusparse-dev"},
    {"libnpp", "libnpp libnpp-dev"},
    {"libnvfatbin", "libnvfatbin libnvfatbin-dev"},
    {"libnvjitlink", "libnvjitlink libnvjitlink-dev"},
    {"libnvjpeg", "libnvjpeg libnvjpeg-dev"},
    /* Since 9.10 the package cudnn is empty, and depends on these two. */
    {"cudnn", "libcudnn libcudnn-dev"},
    {"cudnn", "cudnn"},
    {"nccl", "nccl"},
};

static struct conda_split split_of_row(struct arena *arena, const struct row *row,
                                       enum platform platform)
{
    const char *packages = text_replace(arena, row->packages, "@", platform_conda_subdir(platform));

    return (struct conda_split){row->product, strings_split(arena, packages, " ")};
}

struct conda_splits conda_splits_of(struct arena *arena, struct release release,
                                    enum platform platform)
{
    struct conda_splits splits = {0};
    struct strings parts = {0};

    array_each (row, rows)
        if (release_compare(release, row->since) >= 0 &&
            (strings_add(arena, &parts, row->product) || component_is_standalone(row->product)))
            vec_push(arena, &splits, split_of_row(arena, row, platform));
    return splits;
}

const char *split_static_conda_record(struct arena *arena, const struct conda_split *split)
{
    return arena_printf(arena, "%s-static", split->packages.items[0]);
}

struct strings conda_names(struct arena *arena)
{
    struct strings names = strings_split(arena, BUNDLE " " METAPACKAGES, " ");

    for (enum platform platform = PLATFORM_X86_64; platform <= PLATFORM_PPC64LE; platform++) {
        array_each (row, rows) {
            struct conda_split split = split_of_row(arena, row, platform);

            vec_each (name, &split.packages)
                strings_add(arena, &names, *name);
            strings_add(arena, &names, split_static_conda_record(arena, &split));
        }
    }
    return names;
}
