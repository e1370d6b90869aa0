/* The cause and the cure of each error that a build has printed. */
#include "doctor/compilers/observed.h"

#include "catalog/releases.h"
#include "doctor/compilers/host_compiler.h"
#include "doctor/compilers/missing_file.h"
#include "doctor/compilers/toolkit.h"
#include "doctor/install.h"
#include "doctor/system/system.h"
#include "os/system.h"

#include <stdlib.h>

/* Those that lead a build to an nvcc that is not there. */
static struct strings dead_variables(const struct snapshot *snapshot)
{
    static const char *const variables[] = {"CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT",
                                            "CUDACXX"};
    struct arena *arena = snapshot->arena;
    struct strings dead = {0};

    array_each (variable, variables) {
        const char *value = snapshot_variable(snapshot, *variable);

        if (value &&
            !program_find(arena, &snapshot->environment,
                          text_equal(*variable, "CUDACXX") ? value : toolkit_nvcc(arena, value)))
            strings_push(arena, &dead, *variable);
    }
    return dead;
}

static const struct toolkit *good_toolkit(const struct build_inquiry *inquiry, unsigned major)
{
    vec_each (toolkit, &inquiry->snapshot->toolkits)
        if ((!major || toolkit->release.major == major) && toolkit_fits(inquiry->snapshot, toolkit))
            return toolkit;
    return NULL;
}

static void offer_first_nvcc(const struct build_inquiry *inquiry, struct finding *finding)
{
    const struct snapshot *snapshot = inquiry->snapshot;
    unsigned major = inquiry_torch_release(inquiry).major;
    struct build_inquiry anew = *inquiry;

    if (snapshot->prefix && file_is_program(toolkit_nvcc(inquiry->arena, snapshot->prefix)) &&
        (!major || snapshot->receipt->plan.release.major == major))
        finding_offer(finding, STEP_ACTIVATE, snapshot->prefix);
    anew.toolkit = NULL;
    inquiry_offer_toolkit(&anew, finding, NULL);
}

static bool explain_no_nvcc(const struct build_inquiry *inquiry)
{
    const struct snapshot *snapshot = inquiry->snapshot;
    struct arena *arena = inquiry->arena;
    const char *path = inquiry->name && file_is_absolute(inquiry->name) ? inquiry->name : NULL;
    const struct toolkit *good = good_toolkit(inquiry, inquiry_torch_release(inquiry).major);
    const struct strings dead = dead_variables(snapshot);
    bool is_cached = path && text_equal(path, inquiry->build->cache.nvcc);
    bool by_home = !inquiry->build->by_cmake && !text_equal(inquiry->name, "nvcc");
    bool needs_home = by_home && !snapshot_variable(snapshot, "CUDA_HOME");
    bool needs_path = !by_home && !program_find(arena, &snapshot->environment, "nvcc");
    struct remedy *remedy = NULL;

    if ((path && file_is_program(path)) ||
        (!inquiry->was_seen && good && !dead.count && !is_cached && !needs_home && !needs_path))
        return false;

    struct finding *finding =
        report_add(inquiry->report, FAULT_NVCC_MISSING, "the build finds no nvcc");
    if (inquiry->name)
        finding_say(finding, path, "it looks for %s", path ? path : "one on PATH");
    if (is_cached)
        finding_say(finding, inquiry->build->cache.file, "%s names that",
                    inquiry->build->cache.file);
    vec_each (variable, &dead) {
        finding_say(finding, NULL, "%s is %s, where there is none", *variable,
                    snapshot_variable(snapshot, *variable));
        if (good)
            finding_offer_more(
                finding, &remedy,
                (struct step){STEP_SET, *variable,
                              text_equal(*variable, "CUDACXX") ? good->nvcc : good->root});
    }
    if (path && needs_home && !dead.count)
        finding_say(
            finding, NULL,
            "CUDA_HOME is unset; if a build file names that path itself, change it there too");
    if (!good) {
        offer_first_nvcc(inquiry, finding);
        return true;
    }
    finding_say(finding, good->nvcc, "there is %s", toolkit_text(arena, good));
    if (needs_home)
        finding_offer_more(finding, &remedy, (struct step){STEP_SET, "CUDA_HOME", good->root});
    if (needs_path)
        finding_offer_more(finding, &remedy,
                           (struct step){STEP_PREPEND, "PATH", path_parent(arena, good->nvcc)});
    if (is_cached)
        finding_offer_fresh(finding, &inquiry->build->cache);
    finding_advise(finding,
                   "name %s in the build's files or options, since it does not go by %s here",
                   good->nvcc, by_home ? "CUDA_HOME" : "PATH");
    return true;
}

static bool is_within(struct gpu_support support, struct release release)
{
    return release_compare_minor(release, support.first) >= 0 &&
           (!support.last.major || release_compare_minor(release, support.last) <= 0);
}

/* The GPUs here, as torch or CMake lists them. Null if there is none, or nvcc would refuse one. */
static const char *local_architectures(const struct build_inquiry *inquiry, bool dotted)
{
    struct strings names = {0};

    vec_each (gpu, &inquiry->snapshot->host->gpus) {
        if (!gpu->sm || !is_within(table_gpu_support(gpu->sm), inquiry->toolkit->release))
            return NULL;
        strings_add(
            inquiry->arena, &names,
            arena_printf(inquiry->arena, "%u%s%u", gpu->sm / 10, dotted ? "." : "", gpu->sm % 10));
    }
    return names.count ? strings_join(inquiry->arena, &names, ";") : NULL;
}

static bool lists_architecture(const struct build_inquiry *inquiry, const char *list)
{
    struct strings items = strings_split(
        inquiry->arena, list ? text_replace(inquiry->arena, list, ".", "") : NULL, "; +-");

    return strings_has(&items, inquiry->name);
}

static void offer_local_architectures(const struct build_inquiry *inquiry, struct finding *finding)
{
    static const char *const variables[] = {"TORCH_CUDA_ARCH_LIST", "CUDAARCHS"};
    const struct cmake_cache *cache = &inquiry->build->cache;
    struct arena *arena = inquiry->arena;

    if (lists_architecture(inquiry, cache->architectures)) {
        finding_say(finding, cache->file, "CMAKE_CUDA_ARCHITECTURES in %s names it", cache->file);
        if (local_architectures(inquiry, false))
            finding_command(finding, "cmake -DCMAKE_CUDA_ARCHITECTURES=%s %s",
                            process_word(arena, local_architectures(inquiry, false)),
                            process_word(arena, path_parent(arena, cache->file)));
        return;
    }
    array_each (variable, variables) {
        const char *local = local_architectures(inquiry, variable == variables);

        if (!lists_architecture(inquiry, snapshot_variable(inquiry->snapshot, *variable)))
            continue;
        finding_say(finding, NULL, "%s names it", *variable);
        if (local)
            finding_offer(finding, STEP_SET, *variable, local);
    }
}

static bool explain_architecture(const struct build_inquiry *inquiry)
{
    const struct toolkit *toolkit = inquiry->toolkit;
    struct arena *arena = inquiry->arena;
    char *suffix;
    struct gpu_support support = table_gpu_support((unsigned)strtoul(inquiry->name, &suffix, 10));
    struct releases known = table_releases(arena);
    struct release torch = inquiry_torch_release(inquiry), best = {0};
    const struct release first_suffixed =
        *suffix == 'f' ? FIRST_WITH_FAMILIES : FIRST_WITH_SPECIFIC;

    if (*suffix && release_compare_minor(support.first, first_suffixed) < 0)
        support.first = first_suffixed;
    if (!toolkit || !toolkit->release.major || is_within(support, toolkit->release))
        return false;
    /* Nothing lists it any more, so the advice has been taken. */
    if (!inquiry->was_seen && inquiry->snapshot->subject->focus)
        return true;

    struct finding *finding =
        report_add(inquiry->report, FAULT_TOOLKIT_UNSUITABLE, "nvcc %s cannot compile for sm_%s",
                   release_minor_text(arena, toolkit->release), inquiry->name);
    bool is_dropped = release_compare_minor(toolkit->release, support.first) >= 0;
    toolkit_say(finding, toolkit);
    finding_say(finding, NULL, "the %s release that can is %s", is_dropped ? "last" : "first",
                release_minor_text(arena, is_dropped ? support.last : support.first));
    offer_local_architectures(inquiry, finding);

    struct install_advice install = {.with = torch.major ? "torch-build" : NULL};
    vec_each (release, &known) {
        install.release = *release;
        if (is_within(support, *release) && (!torch.major || release->major == torch.major) &&
            !finding->offers.count && !install_refusal(inquiry->snapshot, install))
            best = *release;
    }
    install.release = best;
    if (best.major)
        finding_offer_step(finding, install_step(inquiry->snapshot, install));
    finding_advise(finding,
                   "take sm_%s out of the build's architectures: no release that has it suits %s",
                   inquiry->name, torch.major ? "this machine and torch" : "this machine");
    return true;
}

static bool explain_host_compiler(const struct build_inquiry *inquiry)
{
    const struct snapshot *snapshot = inquiry->snapshot;
    const struct observed_build *build = inquiry->build;
    const char *variable = build->by_cmake ? "CUDAHOSTCXX" : build->by_python ? "CC" : NULL;
    const struct target_build likely = {
        .commands = {build->by_cmake ? "CMake" : "torch", .ccbin_variable = variable}};

    if (inquiry->toolkit && build->host_compiler)
        return !check_observed_gcc(snapshot, inquiry->report, inquiry->toolkit,
                                   build->host_compiler, variable);
    return inquiry->toolkit && !snapshot->system->check_host_compiler(snapshot, inquiry->report,
                                                                      inquiry->toolkit, &likely);
}

static bool explain_mixed_headers(const struct build_inquiry *inquiry)
{
    struct strings folders = {0};
    const struct toolkit *toolkit = inquiry->toolkit;

    if (!toolkit)
        return false;
    if (inquiry->build->headers.folder) {
        strings_push(inquiry->arena, &folders, inquiry->build->headers.folder);
    } else {
        folders = toolkit->includes;
    }
    vec_each (folder, &folders)
        if (check_headers_release(inquiry->report, toolkit, headers_read(inquiry->arena, *folder),
                                  true))
            return true;
    return false;
}

static bool explain_torch_major(const struct build_inquiry *inquiry)
{
    struct arena *arena = inquiry->arena;
    struct release wanted, installed = inquiry->snapshot->python.torch_cuda;
    struct build_commands commands =
        snapshot_commands(inquiry->snapshot, BUILD_TORCH, &inquiry->snapshot->environment);

    if (!commands.nvcc.count || !release_parse(inquiry->name, &wanted))
        return false;

    struct toolkit toolkit = toolkit_read(arena, &inquiry->snapshot->environment,
                                          commands.nvcc.items[0], commands.through);
    const struct toolkit *good = good_toolkit(inquiry, wanted.major);
    if (toolkit.release.major == wanted.major)
        return false;

    struct finding *finding = report_add(
        inquiry->report, FAULT_TORCH_BUILD,
        "the build's torch has CUDA %s, and refuses an nvcc of another major", inquiry->name);
    toolkit_say(finding, &toolkit);
    if (installed.major && installed.major != wanted.major) {
        finding_say(finding, NULL, "this environment's torch has CUDA %s, so the build has another",
                    release_minor_text(arena, installed));
        finding_advise(finding, "give pip or uv --no-build-isolation, to build with this torch");
    }
    if (good)
        finding_offer(finding, STEP_SET, "CUDA_HOME", good->root);
    finding_offer_install(finding, (struct install_advice){wanted, "torch-build"},
                          REACH_SAME_MAJOR);
    return true;
}

static const struct explanation {
    bool (*explain)(const struct build_inquiry *inquiry);
    const char *what;
} explanations[] = {
    [COMPLAINT_HEADER] = {explain_header},
    [COMPLAINT_HEADER_NAME] = {explain_header_name},
    [COMPLAINT_LIBRARY] = {explain_library},
    [COMPLAINT_ARCHITECTURE] = {explain_architecture, "an unsupported architecture"},
    [COMPLAINT_HOST_COMPILER] = {explain_host_compiler, "an unsupported host compiler"},
    [COMPLAINT_MIXED_HEADERS] = {explain_mixed_headers, "headers of another release"},
    [COMPLAINT_GLIBC] = {explain_broken_toolkit, "a clash with glibc's headers"},
    [COMPLAINT_NO_NVCC] = {explain_no_nvcc, "a missing nvcc"},
    [COMPLAINT_NO_TOOL] = {explain_broken_toolkit, "a missing part of nvcc"},
    [COMPLAINT_TORCH_MAJOR] = {explain_torch_major, "an nvcc that torch refuses"},
};

static const struct toolkit *toolkit_meant(const struct snapshot *snapshot,
                                           const struct observed_build *build)
{
    const struct toolkit *ran = toolkit_of_build(snapshot, build);

    if (ran)
        return ran;
    vec_each (toolkit, &snapshot->toolkits)
        if (build->cache.nvcc && file_same(toolkit->nvcc, build->cache.nvcc))
            return toolkit;
    return snapshot->toolkits.count ? snapshot->toolkits.items : NULL;
}

void check_build_errors(const struct snapshot *snapshot, struct report *report)
{
    vec_each (error, &snapshot->build_errors) {
        const struct explanation *explanation = &explanations[error->complaint.kind];
        const struct build_inquiry inquiry = {
            snapshot,       snapshot->arena,
            report,         error->complaint.name,
            &error->build,  toolkit_meant(snapshot, &error->build),
            error->was_seen};
        const struct report before = report_so_far(report);

        report->focus = explanation->what;
        if (!explanation->explain(&inquiry))
            remark_unchecked(&report->remarks, explanation->what,
                             "%s; the build may get other compilers or variables than these",
                             inquiry.toolkit
                                 ? arena_printf(snapshot->arena,
                                                "doctor sees no cause of it with %s",
                                                toolkit_text(snapshot->arena, inquiry.toolkit))
                                 : "no nvcc is selected here");
        if (error->build.by_cmake)
            report_cmake_remembers(report, &before);
    }
}
