#include "catalog/soname.h"

#include "util/text.h"
#include "util/version.h"

#include <limits.h>
#include <stdio.h>

enum {
    FIRST_MAJOR = 11,
    LAST_MAJOR = 13
};

/*
 * What follows ".so." in CUDA 11, 12 and 13, after NVIDIA's cuda-pathfinder. A library's number
 * need not be the toolkit's: cuFFT 11 belongs to CUDA 12, and libnvrtc.so.11.2 to all of 11.2-11.8.
 */
static const struct row {
    const char *stems, *component;
    const char *endings[LAST_MAJOR - FIRST_MAJOR + 1];
} rows[] = {
    {"libcudart", "cudart", {"11.0", "12", "13"}},
    {"libcublas libcublasLt libnvblas", "cublas", {"11", "12", "13"}},
    {"libcufft libcufftw", "cufft", {"10", "11", "12"}},
    {"libcurand", "curand", {"10", "10", "10"}},
    {"libcusolver libcusolverMg", "cusolver", {"11", "11", "12"}},
    {"libcusparse", "cusparse", {"11", "12", "12"}},
    {"libnvrtc", "nvrtc", {"11.2", "12", "13"}},
    {"libnvrtc-builtins", "nvrtc", {"11.8"}},
    {"libnvJitLink", "nvjitlink", {NULL, "12", "13"}},
    {"libnvfatbin", "nvfatbin", {NULL, "12", "13"}},
    {"libcupti", "cupti", {"11.8", "12", "13"}},
    {"libnpp[cis] libnppi[a-z]*", "npp", {"11", "12", "13"}},
    {"libnvjpeg", "nvjpeg", {"11", "12", "13"}},
    {"libcufile", "cufile", {"0", "0", "0"}},
    {"libnvToolsExt", "nvtx", {"1", "1"}},
    {"libcudnn libcudnn_*", "cudnn", {"[89]", "[89]", "9"}},
    {"libnccl", "nccl", {"2", "2", "2"}},
};

/* A number that the table lacks: an older or newer CUDA, or one minor release of a known one. */
static void extrapolate(const struct row *row, struct version version, struct soname *soname)
{
    const char *last = row->endings[LAST_MAJOR - FIRST_MAJOR];
    struct version known = {{LAST_MAJOR}, 1};

    if (row->endings[1] && text_equal(row->endings[0], row->endings[1]))
        return; /* its number does not follow the toolkit's */
    if (soname->version || (last && !version_parse(last, &known)))
        return;

    unsigned major = version.parts[0] + LAST_MAJOR - known.parts[0];
    soname->majors = MAJOR_BIT(major);
    soname->published = major > LAST_MAJOR && version.count == 1;
}

static struct soname identify_in(const struct row *row, const char *ending)
{
    struct soname soname = {row->component};
    struct version version = {0};

    if (*ending && (*ending++ != '.' || !version_parse(ending, &version)))
        return (struct soname){0};
    if (text_equal(row->component, "cudnn"))
        soname.version = version.parts[0];
    for (unsigned major = FIRST_MAJOR; major <= LAST_MAJOR; major++) {
        const char *known = row->endings[major - FIRST_MAJOR];

        if (known && (!*ending || text_matches(ending, known)))
            soname.majors |= MAJOR_BIT(major);
    }
    soname.published = soname.majors != 0;
    if (!soname.published)
        extrapolate(row, version, &soname);
    return soname;
}

struct soname soname_identify(const char *name)
{
    const char *suffix = strstr(name, ".so");
    char stem[NAME_MAX + 1];

    if (!suffix || (!text_starts(name, "libcu") && !text_starts(name, "libn")))
        return (struct soname){0};
    snprintf(stem, sizeof stem, "%.*s", (int)(suffix - name), name);
    array_each (row, rows)
        if (text_matches(stem, row->stems))
            return identify_in(row, suffix + strlen(".so"));
    return (struct soname){0};
}

uint32_t soname_majors_of(const struct elf *elf)
{
    uint32_t majors = elf->soname ? soname_identify(elf->soname).majors : 0;

    vec_each (name, &elf->needed) {
        uint32_t possible = soname_identify(*name).majors;

        if (majors & possible)
            majors &= possible;
        else if (!majors)
            majors = possible;
    }
    return majors;
}

unsigned soname_sole_major(uint32_t majors)
{
    return __builtin_popcount(majors) == 1 ? (unsigned)__builtin_ctz(majors) : 0;
}
