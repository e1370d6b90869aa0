/* The compiler decides whether a build works. The toolkit's files only explain why it does not. */
#include "doctor/checks/checks.h"

#include "doctor/compilers/host_compiler.h"
#include "doctor/compilers/observed.h"
#include "doctor/compilers/toolkit.h"
#include "doctor/install.h"
#include "doctor/system/system.h"
#include "model/dependencies.h"

static bool is_torch(const struct target_build *build)
{
    return build->tree.system == BUILD_TORCH;
}

static struct finding *report_torch(const struct snapshot *snapshot, struct report *report,
                                    const struct target_build *build)
{
    struct finding *finding =
        report_add(report, FAULT_TORCH_BUILD, "this torch extension cannot be built");

    if (snapshot->python.torch_cuda.major)
        finding_say(finding, build->tree.file, "%s builds it for torch %s, which has CUDA %s",
                    build->tree.file, version_text(snapshot->arena, snapshot->python.torch),
                    release_minor_text(snapshot->arena, snapshot->python.torch_cuda));
    return finding;
}

/* For --with: what the headers need, or only the absent ones if that list is given. May be null. */
static const char *components_for(struct arena *arena, const struct target_build *build,
                                  const struct strings *absent)
{
    struct specs base = {0};
    struct strings names = {0};

    if (is_torch(build))
        strings_push(arena, &names, "torch-build");
    if (is_torch(build) || !absent)
        vec_push(arena, &base, (struct spec){is_torch(build) ? "torch-build" : "nvcc"});

    struct strings brought = dependencies_of(arena, &base, build->toolkit.release, PLATFORM_X86_64);
    vec_each (header, &build->tree.headers) {
        const struct product *product = product_of_header(header->name);

        if (!header->optional && !strings_has(&brought, product->id) &&
            (!absent || strings_has(absent, header->name)))
            strings_add(arena, &names, product->name);
    }
    return names.count ? strings_join(arena, &names, ",") : NULL;
}

/* A toolkit of ours gets what it lacks. Any other is replaced by one with all that is included. */
static void offer_components(const struct target_build *build, struct finding *finding,
                             const struct strings *absent)
{
    const struct snapshot *snapshot = finding->snapshot;
    const struct toolkit *toolkit = &build->toolkit;
    struct release torch = is_torch(build) ? snapshot->python.torch_cuda : (struct release){0};
    bool suits = toolkit->nvcc && (!torch.major || toolkit->release.major == torch.major);
    struct install_advice install = {suits ? toolkit->release : torch,
                                     components_for(snapshot->arena, build, NULL)};

    if (suits && toolkit->ours)
        install = (struct install_advice){.with = components_for(snapshot->arena, build, absent),
                                          .prefix = toolkit->root};
    finding_offer_install(finding, install, torch.major ? REACH_SAME_MAJOR : REACH_ANY_RELEASE);
}

static void report_no_nvcc(const struct snapshot *snapshot, struct report *report,
                           const struct target_build *build)
{
    unsigned major = is_torch(build) ? snapshot->python.torch_cuda.major : 0;
    bool cmake = text_equal(build->commands.name, "CMake");
    struct finding *finding = major ? report_torch(snapshot, report, build)
                                    : report_add(report, FAULT_NVCC_MISSING, "there is no nvcc");

    if (is_torch(build))
        finding_say(finding, NULL, "torch finds no nvcc");
    if (!major)
        finding_say(finding, build->tree.file, "%s needs one", build->tree.file);
    if (text_equal(build->commands.through, "CUDACXX"))
        finding_say(finding, NULL, "CMake takes it from CUDACXX, and there is no %s",
                    snapshot_variable(snapshot, "CUDACXX"));
    vec_each (toolkit, &snapshot->toolkits) {
        if ((major && toolkit->release.major != major) || !toolkit_fits(snapshot, toolkit))
            continue;
        finding_say(finding, toolkit->nvcc, "%s is where %s does not look",
                    toolkit_text(snapshot->arena, toolkit), cmake ? "CMake" : "the build");
        finding_offer(finding, STEP_SET, cmake ? "CUDACXX" : "CUDA_HOME",
                      cmake ? toolkit->nvcc : toolkit->root);
        break;
    }
    offer_components(build, finding, &(struct strings){0});
}

/* The toolkit may have the headers where this build does not look: conda's, and the HPC SDK's. */
static void offer_search_path(const struct target_build *build, struct finding *finding,
                              const struct strings *absent)
{
    struct arena *arena = finding->snapshot->arena;
    struct toolkit wider = build->toolkit;
    struct strings includes = {0};
    struct remedy *remedy = NULL;

    wider.includes = (struct strings){0};
    strings_extend(arena, &wider.includes, &build->toolkit.includes);
    strings_extend(arena, &wider.includes, &build->toolkit.sdk_includes);
    vec_each (name, absent) {
        const char *path = toolkit_header(arena, &wider, *name);

        if (!path)
            return;
        strings_add(arena, &includes, arena_strndup(arena, path, strlen(path) - strlen(*name) - 1));
    }
    vec_each (folder, &includes) {
        const char *lib64 = path_join(arena, path_parent(arena, *folder), "lib64");
        const char *lib =
            file_is_folder(lib64) ? lib64 : path_join(arena, path_parent(arena, *folder), "lib");

        finding_say(finding, *folder, "the toolkit has its headers in %s", *folder);
        finding_offer_more(finding, &remedy, (struct step){STEP_PREPEND, "CPATH", *folder});
        if (file_is_folder(lib))
            finding_offer_more(finding, &remedy, (struct step){STEP_PREPEND, "LIBRARY_PATH", lib});
    }
}

/* Returns whether the build surely needs one of them. */
static bool report_headers(const struct snapshot *snapshot, struct report *report,
                           const struct target_build *build, const struct build_probe *probe)
{
    struct includes needed = {0};
    struct strings names = {0};
    bool of_torch = false;

    vec_each (header, &build->tree.headers) {
        if (!strings_has(&probe->absent, header->name))
            continue;
        if (header->optional) {
            remark_unchecked(&report->remarks, header->name,
                             "the compiler does not find it, and the build may or may not come "
                             "to its #include in %s; it is in the component %s",
                             header->file, product_of_header(header->name)->name);
            continue;
        }
        vec_push(snapshot->arena, &needed, *header);
        strings_push(snapshot->arena, &names, header->name);
        of_torch |= !header->file;
    }
    if (needed.count == 0)
        return false;

    struct finding *finding = of_torch ? report_torch(snapshot, report, build)
                                       : report_add(report, FAULT_HEADERS_MISSING,
                                                    "the compiler does not find %zu CUDA header%s",
                                                    needed.count, needed.count == 1 ? "" : "s");
    toolkit_say(finding, &build->toolkit);
    if (probe->nvcc_finds_all || probe->stray_headers.major)
        finding_say(finding, NULL, "of the toolkit's folders, torch gives %s only %s/include",
                    path_name(build->commands.cxx.items[0]), build->toolkit.root);
    if (probe->stray_headers.major)
        finding_say(finding, NULL,
                    "%s finds the headers of CUDA %s elsewhere, and would take those",
                    path_name(build->commands.cxx.items[0]),
                    release_minor_text(snapshot->arena, probe->stray_headers));
    vec_each (header, &needed)
        finding_say(finding, header->file, "%s, from the component %s, which %s includes",
                    header->name, product_of_header(header->name)->name,
                    header->file ? header->file : "torch");
    offer_search_path(build, finding, &names);
    offer_components(build, finding, &names);
    return true;
}

/* Such as a system toolkit's, through /usr/local/include. */
static void list_stray_headers(const struct snapshot *snapshot, struct report *report,
                               const struct target_build *build, const struct build_probe *probe)
{
    vec_each (header, &build->tree.headers) {
        const struct product *product = product_of_header(header->name);

        if (!build->toolkit.ours || product_is(product->id, PRODUCT_STANDALONE) ||
            strings_has(&probe->absent, header->name) ||
            toolkit_header(snapshot->arena, &build->toolkit, header->name))
            continue;

        const struct step add =
            install_step(snapshot, (struct install_advice){.with = product->name,
                                                           .prefix = build->toolkit.root});
        remark_unchecked(&report->remarks, header->name,
                         "the compiler finds it outside the prefix, so it may be another "
                         "release's; `%s` adds the prefix's own",
                         step_text(snapshot, &add));
    }
}

static void report_failure(const struct snapshot *snapshot, struct report *report,
                           const struct target_build *build, const struct build_probe *probe)
{
    if (!check_link(snapshot, report, &build->toolkit) ||
        !snapshot->system->check_host_compiler(snapshot, report, &build->toolkit, build))
        return;

    const char *variable = build->bad_variable;
    if (!variable && !check_toolkit_files(snapshot, report, &build->toolkit))
        return;

    struct finding *finding =
        report_add(report, FAULT_BUILD, "a small CUDA program cannot be built as %s would build it",
                   build->tree.system == BUILD_NVCC ? "a plain nvcc" : build->commands.name);
    toolkit_say(finding, &build->toolkit);
    finding_say(finding, NULL, "%s", probe->failure);
    vec_each (line, &probe->errors)
        finding_say(finding, NULL, "%s", *line);
    if (variable) {
        finding_say(finding, NULL, "it is built once %s is unset", variable);
        finding_offer(finding, STEP_SET, variable);
    }
    offer_components(build, finding, &(struct strings){0});
}

/* With no answer from the compiler, the files are all that there is to go by. */
static void judge_by_files(const struct snapshot *snapshot, struct report *report,
                           const struct target_build *build, const char *why)
{
    struct build_probe guess = {0};

    remark_unchecked(&report->remarks, build->tree.file, "no test program was built: %s", why);
    if (!check_link(snapshot, report, &build->toolkit) || !build->toolkit.profile)
        return;
    snapshot->system->check_host_compiler(snapshot, report, &build->toolkit, build);
    check_toolkit_files(snapshot, report, &build->toolkit);
    vec_each (header, &build->tree.headers)
        if (!toolkit_header(snapshot->arena, &build->toolkit, header->name))
            strings_push(snapshot->arena, &guess.absent, header->name);
    report_headers(snapshot, report, build, &guess);
}

static bool check_torch_major(const struct snapshot *snapshot, struct report *report,
                              const struct target_build *build)
{
    const char *refusal = torch_refusal(snapshot, &build->toolkit);

    if (!snapshot->python.torch_cuda.major)
        remark_unchecked(&report->remarks, "torch",
                         "this environment has no torch for CUDA, so the release that %s needs "
                         "is unknown",
                         build->tree.file);
    if (!refusal)
        return true;

    struct finding *finding = report_torch(snapshot, report, build);
    finding_say(finding, build->toolkit.nvcc, "%s", refusal);
    offer_components(build, finding, &(struct strings){0});
    return false;
}

static void note_success(const struct snapshot *snapshot, struct report *report,
                         const struct target_build *build)
{
    remark_note(&report->remarks, "%s compiled and linked a test program, as for %s",
                toolkit_text(snapshot->arena, &build->toolkit), build->tree.file);
    remark_note(&report->remarks, "that tried the compilers, the runtime and the CUDA headers that "
                                  "the sources name, and not the project's own code, flags or "
                                  "libraries; to judge those, have doctor trace its build");
    if (is_torch(build) && !snapshot->host->gpus.count &&
        !snapshot_variable(snapshot, "TORCH_CUDA_ARCH_LIST"))
        remark_note(&report->remarks,
                    "torch sees no GPU to build for, so set TORCH_CUDA_ARCH_LIST, as to 8.0, "
                    "unless the project names its own architectures");
}

/* A folder that is configured needs no nvcc on PATH. */
static bool is_configured(struct report *report, const struct target_build *build)
{
    vec_each (cache, &build->caches) {
        if (cache->nvcc && file_is_program(cache->nvcc)) {
            remark_unchecked(
                &report->remarks, cache->file,
                "it names %s, which was not tried, and nothing selects an nvcc for a new build",
                cache->nvcc);
            return true;
        }
    }
    return false;
}

static void check_build(const struct snapshot *snapshot, struct report *report,
                        const struct target_build *build)
{
    const struct build_probe *probe = &build->probe;

    if (build->tree.own_choice) {
        remark_unchecked(&report->remarks, build->tree.file, "the project sets %s itself",
                         build->tree.own_choice);
        return;
    }
    if (!build->toolkit.nvcc) {
        if (is_torch(build) || !is_configured(report, build))
            report_no_nvcc(snapshot, report, build);
        return;
    }
    if (is_torch(build) && !check_torch_major(snapshot, report, build))
        return;
    check_fit(snapshot, report, &build->toolkit);
    if (probe->unknown) {
        judge_by_files(snapshot, report, build, probe->unknown);
        return;
    }
    if (check_headers_release(report, &build->toolkit, probe->headers, probe->failure))
        return;
    if (!probe->failure)
        list_stray_headers(snapshot, report, build, probe);

    bool lacks_headers = report_headers(snapshot, report, build, probe);
    if (probe->failure && !(lacks_headers && strings_has(&probe->absent, RUNTIME_HEADER)))
        report_failure(snapshot, report, build, probe);
    else if ((!is_torch(build) || check_torch_cxx(snapshot, report, build)) && !lacks_headers)
        note_success(snapshot, report, build);
}

void check_builds(const struct snapshot *snapshot, struct report *report)
{
    vec_each (build, &snapshot->builds) {
        /* No toolkit helps a torch that has no code for the GPU. */
        if (is_torch(build) &&
            report_has(report, FAULT_GPU_UNSUPPORTED, FAULT_GPU_UNSUPPORTED, NULL))
            continue;
        report->focus = build->target;
        check_root_variables(snapshot, report);

        const struct report before = report_so_far(report);
        check_build(snapshot, report, build);
        if (build->caches.count || text_equal(build->commands.name, "CMake"))
            report_cmake_remembers(report, &before);
        vec_each (cache, &build->caches)
            check_cmake_cache(report, &build->toolkit, cache);
    }
}
