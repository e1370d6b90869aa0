#include "verify/build.h"

#include "catalog/releases.h"
#include "os/file.h"
#include "os/process.h"
#include "os/system.h"
#include "util/embed.h"
#include "util/path.h"

#include <string.h>

#define PROGRAM_FLAGS "-" RUNTIME_NAME " shared -ldl"

EMBED(kernel_source, "src/verify/kernel.cu");
EMBED(program_source, "src/verify/program.cu");

/* Seconds. Generous, for a cold network file system. */
enum {
    TIME_LIMIT = 300
};

enum {
    EXIT_GPU_BUSY = 75 /* program.cu's status for that: EX_TEMPFAIL in sysexits.h */
};

struct build_context {
    struct arena *arena;
    const struct verify_options *options;
    const char *scratch;
};

static const char *in_scratch(const struct build_context *build, const char *name)
{
    return path_join(build->arena, build->scratch, name);
}

/* The user's own flags must not decide whether the toolkit counts as working. */
static struct strings environment_for(const struct build_context *build)
{
    static const char *const dropped[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN",
                                          "CUDAFETCH_RUNPATH",  "INCLUDES",          "LIBRARIES"};
    struct strings environment = env_all(build->arena);

    array_each (name, dropped)
        environment = env_with(build->arena, &environment, *name, NULL);
    if (!env_get("PATH")) /* the host compiler looks for its assembler and linker there */
        environment = env_with(build->arena, &environment, "PATH", "/usr/bin:/bin");
    return env_with(build->arena, &environment, "TMPDIR", build->scratch);
}

static void add_targets(const struct build_context *build, const struct gpus *gpus,
                        struct gpus *targets)
{
    vec_each (gpu, gpus) {
        /* ZLUDA reports architectures that nvcc has never had, and takes only PTX. */
        unsigned sm = build->options->host->driver.zluda ? 75 : gpu->sm;
        unsigned target = table_native_target(sm, build->options->release);
        bool known = target == 0;

        vec_each (old, targets)
            known = known || old->sm == target;
        if (!known)
            vec_push(build->arena, targets, (struct gpu){.sm = target});
    }
}

/* Adds the flags for native code and for PTX. With no GPU to target, nvcc takes its default. */
static const char *gencode_flags(const struct build_context *build, struct strings *native,
                                 struct strings *ptx)
{
    struct arena *arena = build->arena;
    struct gpus targets = {0};
    struct strings names = {0};
    unsigned oldest = UINT32_MAX;

    add_targets(build, &build->options->host->gpus, &targets);
    add_targets(build, &build->options->other_gpus, &targets);
    if (targets.count == 0)
        return "nvcc's default architecture";
    vec_each (target, &targets) {
        strings_printf(arena, native, "-gencode=arch=compute_%u,code=sm_%u", target->sm,
                       target->sm);
        strings_printf(arena, &names, "sm_%u", target->sm);
        oldest = MIN(oldest, target->sm);
    }
    strings_printf(arena, native, "-gencode=arch=compute_%u,code=compute_%u", oldest, oldest);
    strings_printf(arena, ptx, "-arch=compute_%u", oldest);
    return strings_join(arena, &names, ", ");
}

static struct strings nvcc_command(const struct build_context *build, const char *source,
                                   const char *output, const char *flags)
{
    struct strings words = strings_split(build->arena, flags, " ");
    struct strings command = {0};

    strings_push(build->arena, &command,
                 path_join(build->arena, build->options->folder, "bin/nvcc"));
    strings_push(build->arena, &command, in_scratch(build, source));
    strings_push(build->arena, &command, "-o");
    strings_push(build->arena, &command, in_scratch(build, output));
    strings_push(build->arena, &command, "-Wno-deprecated-gpu-targets");
    strings_extend(build->arena, &command, &words);
    return command;
}

/* Waits for a child. If it fails, so does the check, with the start of what it printed. */
static struct process_result finish(const struct build_context *build, struct process *process,
                                    const char *name, struct check *check)
{
    enum {
        LINES_SHOWN = 12
    };
    struct process_result result = process_wait(build->arena, process, TIME_LIMIT);
    struct strings lines = strings_split(build->arena, result.output.text, "\n");

    lines.count = MIN(lines.count, (size_t)LINES_SHOWN);
    if (!process_succeeded(&result))
        *check = (struct check){
            OUTCOME_FAILED,
            arena_printf(build->arena, "%s %s%s%s", name, process_describe(build->arena, &result),
                         lines.count ? "\n" : "", strings_join(build->arena, &lines, "\n"))};
    return result;
}

/*
 * Runs the program, which multiplies if it is given a device. Its run path names the prefix, which
 * may not lead to this generation yet.
 */
static struct process_result run_program(const struct build_context *build, const char *device,
                                         struct check *check)
{
    struct arena *arena = build->arena;
    const struct driver *driver = &build->options->host->driver;
    struct strings environment = environment_for(build);
    struct strings inherited = strings_split(arena, env_get("LD_LIBRARY_PATH"), ":");
    struct strings folders = {0};
    struct strings command = {0};
    AUTO(process) struct process process = {0};
    struct error error;

    if (device && driver->zluda) /* it brings a cuBLASLt of its own */
        strings_push(arena, &folders, path_parent(arena, driver->path));
    strings_push(arena, &folders, path_join(arena, build->options->folder, "lib64"));
    if (device)
        strings_push(arena, &folders, path_parent(arena, driver->path));
    strings_extend(arena, &folders, &inherited);
    environment =
        env_with(arena, &environment, "LD_LIBRARY_PATH", strings_join(arena, &folders, ":"));

    strings_push(arena, &command, in_scratch(build, "program"));
    if (device)
        strings_push(arena, &command, device);
    if (process_start(&process, &command, &environment, &error))
        return finish(build, &process, "the program", check);
    *check = (struct check){OUTCOME_FAILED, arena_strdup(arena, error.message)};
    return (struct process_result){.end = PROCESS_EXITED, .status = 1, .output = buffer_new(arena)};
}

/* Looks in the program's report for a library, which must be this toolkit's own file. */
static void expect_library(const struct build_context *build, const char *report, const char *name,
                           struct strings *loaded, struct check *check)
{
    struct arena *arena = build->arena;
    struct strings lines = strings_split(arena, report, "\n");
    const char *ours = arena_printf(arena, "%s/lib64/lib%s.so", build->options->folder, name);
    const char *path = NULL;

    vec_each (line, &lines) {
        const char *version = text_after(*line, arena_printf(arena, "%s ", name));
        const char *end = version ? strchr(version, ' ') : NULL;

        if (end) {
            path = end + 1;
            strings_printf(arena, loaded, "%s %.*s", name, (int)(end - version), version);
        }
    }
    if (check->outcome == OUTCOME_PASSED && !(path && file_same(path, ours)))
        *check = (struct check){OUTCOME_FAILED,
                                arena_printf(arena, "the program loaded %s in place of %s",
                                             path ? path : "nothing", ours)};
}

static void check_libraries(const struct build_context *build, struct check *check)
{
    const char *report = run_program(build, NULL, check).output.text;
    struct strings loaded = {0};

    expect_library(build, report, RUNTIME_NAME, &loaded, check);
    if (build->options->has_cublas)
        expect_library(build, report, BLAS_LT_LIBRARY, &loaded, check);
    if (check->outcome == OUTCOME_PASSED)
        check->detail = arena_printf(build->arena, "%s, loaded from this prefix",
                                     strings_join(build->arena, &loaded, " and "));
}

bool build_all(struct arena *arena, const struct verify_options *options, const char *scratch,
               struct verification *result, struct error *err)
{
    const struct build_context build = {.arena = arena, .options = options, .scratch = scratch};
    struct strings environment = environment_for(&build);
    struct strings native =
        nvcc_command(&build, "kernel.cu", NATIVE_IMAGE, "-fatbin -Xfatbin -compress=false");
    struct strings ptx = nvcc_command(&build, "kernel.cu", PTX_IMAGE, "-ptx");
    struct strings program = nvcc_command(
        &build, "program.cu", "program",
        options->has_cublas ? PROGRAM_FLAGS " -DWITH_BLAS -l" BLAS_LT_LIBRARY : PROGRAM_FLAGS);
    const char *targets = gencode_flags(&build, &native, &ptx);
    AUTO(process) struct process native_build = {0};
    AUTO(process) struct process ptx_build = {0};
    AUTO(process) struct process program_build = {0};

    if (!file_create(in_scratch(&build, "kernel.cu"), kernel_source, err) ||
        !file_create(in_scratch(&build, "program.cu"), program_source, err))
        return false;
    if (!process_start(&program_build, &program, &environment, err) ||
        !process_start(&native_build, &native, &environment, err) ||
        !process_start(&ptx_build, &ptx, &environment, err)) {
        result->compile = (struct check){OUTCOME_FAILED, arena_strdup(arena, err->message)};
        return true;
    }

    result->compile =
        (struct check){OUTCOME_PASSED, arena_printf(arena, "native code and PTX for %s", targets)};
    finish(&build, &ptx_build, "nvcc", &result->compile);
    finish(&build, &native_build, "nvcc", &result->compile);
    if (result->compile.outcome == OUTCOME_PASSED) {
        result->link.outcome = OUTCOME_PASSED;
        finish(&build, &program_build, "nvcc", &result->link);
    }
    if (result->link.outcome == OUTCOME_PASSED && options->cannot_load)
        result->link = (struct check){OUTCOME_SKIPPED, options->cannot_load};
    if (result->link.outcome == OUTCOME_PASSED)
        check_libraries(&build, &result->link);
    return interrupt_check(err);
}

bool build_multiply(struct arena *arena, const struct verify_options *options, const char *scratch,
                    const struct strings *devices, struct check *check, struct error *err)
{
    vec_each (device, devices) {
        *check = (struct check){
            OUTCOME_PASSED, arena_printf(arena, "a matrix product is right on GPU %s", *device)};

        struct process_result result = run_program(
            &(struct build_context){.arena = arena, .options = options, .scratch = scratch},
            *device, check);
        if (result.end != PROCESS_EXITED || result.status != EXIT_GPU_BUSY)
            break;
        *check =
            (struct check){OUTCOME_SKIPPED, arena_printf(arena, "every GPU is busy: %s",
                                                         text_trim(arena, result.output.text))};
    }
    return interrupt_check(err);
}
