#include "doctor/checks.h"

#include "catalog/nvcc_quirks.h"
#include "detect/compiler.h"
#include "os/folder.h"
#include "prefix/prefix.h"
#include "solver/compiler.h"
#include "solver/constraints.h"
#include "util/path.h"

/* What no compile can do without, and the component of NVIDIA's that holds it. */
static const struct {
    const char *header, *component;
} essentials[] = {
    {"cuda_runtime.h", RUNTIME_NAME},
    {"crt/host_config.h", "crt"},
    {"thrust/version.h", "cccl"},
};

static void say_toolkit(struct finding *finding, const struct toolkit *toolkit)
{
    finding_say(finding, toolkit->nvcc, "%s, which %s selects",
                toolkit_text(finding->arena, toolkit), toolkit->through);
}

static bool is_ours(struct arena *arena, const struct toolkit *toolkit)
{
    return file_is_folder(prefix_scratch_folder(arena, toolkit->root));
}

/* The same release from cudafetch is complete, patched, and tied to a compiler that suits it. */
static void fix_by_installing(struct finding *finding, const struct toolkit *toolkit)
{
    if (is_ours(finding->arena, toolkit))
        finding_fix(finding, "cudafetch install --prefix %s",
                    text_shell_word(finding->arena, toolkit->root));
    else if (release_compare_minor(toolkit->release, OLDEST_INSTALLABLE) >= 0)
        finding_fix(finding, "cudafetch install %s",
                    release_minor_text(finding->arena, toolkit->release));
    else
        finding_fix(finding, "cudafetch install");
}

/* nvcc looks for its profile beside the name that it was called by. */
static bool check_link(struct doctor_context *context, const struct toolkit *toolkit)
{
    const char *real = file_resolve(context->arena, toolkit->nvcc);
    const char *bin = real ? path_parent(context->arena, real) : NULL;

    if (toolkit->profile || !bin || !file_exists(path_join(context->arena, bin, "nvcc.profile")))
        return true;

    struct finding *finding = context_find(
        context, FAULT_NVCC_LINK, "%s is a link, and will not find its headers", toolkit->nvcc);
    finding_say(finding, toolkit->nvcc, "it leads to %s", real);
    finding_fix(finding, "export PATH=%s:\"$PATH\"", text_shell_word(context->arena, bin));
    return false;
}

static void check_fit(struct doctor_context *context, const struct toolkit *toolkit)
{
    struct host host = *context->host;
    struct hosts hosts = {&host, 1};
    struct verdict verdict =
        constraints_check(context->arena, &hosts, &(struct request){0}, toolkit->release);
    bool minor = verdict.broken == RULE_DRIVER && toolkit->release.major == host.driver.cuda.major;

    if (verdict.broken != RULE_DRIVER && verdict.broken != RULE_GPU)
        return;

    struct finding *finding = context_find(
        context, minor ? FAULT_TOOLKIT_NEWER_MINOR : FAULT_TOOLKIT_UNSUITABLE, "CUDA %s %s",
        release_minor_text(context->arena, toolkit->release), verdict.what);
    say_toolkit(finding, toolkit);
    finding_say(finding, NULL, "%s", verdict.why);
    if (minor)
        finding_say(finding, NULL, "its native code will run, but its PTX will not load");
    finding_fix(finding, "cudafetch install");
}

static bool has_file(struct doctor_context *context, const struct strings *folders,
                     const char *name)
{
    vec_each (folder, folders)
        if (file_exists(path_join(context->arena, *folder, name)))
            return true;
    return false;
}

static struct strings lacks_of(struct doctor_context *context, const struct toolkit *toolkit)
{
    struct arena *arena = context->arena;

    struct strings lacks = {0};

    array_each (essential, essentials)
        if (!toolkit_header(arena, toolkit, essential->header))
            strings_printf(arena, &lacks, "%s, from the component %s", essential->header,
                           essential->component);
    /* cuda_fp16.h has included it since CUDA 12. */
    if (toolkit->release.major >= 12 && toolkit_header(arena, toolkit, "cuda_fp16.h") &&
        !toolkit_header(arena, toolkit, "nv/target"))
        strings_push(arena, &lacks, "nv/target, from the component cccl");
    if (!file_exists(path_join(arena, toolkit->root, "nvvm/bin/cicc")))
        strings_push(arena, &lacks, "nvvm/bin/cicc, from the component nvvm");

    if (!has_file(context, &toolkit->libraries, RUNTIME_LIBRARY))
        strings_push(arena, &lacks,
                     folder_glob(arena, toolkit->root, "lib/" RUNTIME_LIBRARY "*").count
                         ? "lib64/" RUNTIME_LIBRARY
                           ": the runtime is in lib, and builds look in lib64"
                         : "lib64/" RUNTIME_LIBRARY ", from the component " RUNTIME_NAME);
    return lacks;
}

static void check_complete(struct doctor_context *context, const struct toolkit *toolkit)
{
    struct strings lacks = lacks_of(context, toolkit);

    if (lacks.count == 0)
        return;

    struct finding *finding = context_find(context, FAULT_TOOLKIT_INCOMPLETE,
                                           "the toolkit in %s is incomplete", toolkit->root);
    say_toolkit(finding, toolkit);
    vec_each (lack, &lacks)
        finding_say(finding, NULL, "it lacks %s", *lack);
    fix_by_installing(finding, toolkit);
}

/* The value of the last -ccbin in a variable, or null. */
static const char *ccbin_in(const struct doctor_context *context, const char *variable)
{
    struct strings words = strings_split(context->arena, context_variable(context, variable), " =");
    const char *value = NULL;

    for (size_t i = 0; i + 1 < words.count; i++)
        if (text_matches(words.items[i], "-ccbin --compiler-bindir"))
            value = words.items[i + 1];
    return value;
}

/* Null if the profile chooses one, which then is the toolkit's own business. */
static const char *host_compiler_of(const struct doctor_context *context,
                                    const struct toolkit *toolkit)
{
    const char *appended = ccbin_in(context, "NVCC_APPEND_FLAGS");
    const char *chosen = appended ? appended : ccbin_in(context, "NVCC_PREPEND_FLAGS");

    if (!chosen &&
        (toolkit->launcher || release_compare_minor(toolkit->release, FIRST_WITH_NVCC_CCBIN) >= 0))
        chosen = context_variable(context, "NVCC_CCBIN");
    if (!chosen && toolkit->launcher)
        return toolkit->ccbin;
    return chosen ? chosen : strstr(toolkit->profile, "compiler-bindir") ? NULL : "gcc";
}

static void check_compiler(struct doctor_context *context, const struct toolkit *toolkit)
{
    struct arena *arena = context->arena;
    const char *name = host_compiler_of(context, toolkit);
    const char *path = toolkit_header(arena, toolkit, "crt/host_config.h");
    const char *header = path ? file_text(arena, path, MIB) : NULL;
    struct compiler_limits limits = compiler_limits_parse(header ? header : "");
    struct compiler compiler;
    struct error err;
    bool found = name && compiler_inspect(arena, name, &compiler, &err);

    if (!name || (found && compiler_fits(&compiler, limits)))
        return;

    struct finding *finding = context_find(
        context, FAULT_HOST_COMPILER, "%s has no host compiler that it supports", toolkit->nvcc);
    say_toolkit(finding, toolkit);
    if (found)
        finding_say(finding, compiler.cxx, "it would use %s, and accepts up to gcc %u and clang %u",
                    compiler_text(arena, &compiler), limits.gcc, limits.clang);
    else
        finding_say(finding, NULL, "%s", err.message);
    fix_by_installing(finding, toolkit);
    if (is_ours(arena, toolkit) && text_equal(name, toolkit->ccbin))
        return; /* the install chose it, and chooses again */
    vec_each (other, &context->host->compilers) {
        if (other->family == COMPILER_GCC && compiler_fits(other, limits)) {
            finding_fix(finding, "export NVCC_APPEND_FLAGS=%s",
                        text_shell_word(arena, arena_printf(arena, "-ccbin=%s", other->cxx)));
            break;
        }
    }
}

static void check_glibc(struct doctor_context *context, const struct toolkit *toolkit)
{
    struct arena *arena = context->arena;
    const char *path = toolkit_header(arena, toolkit, MATH_HEADER);
    const char *header = path ? file_text(arena, path, 4 * MIB) : NULL;
    struct strings functions = glibc_clashes(arena, context->host->glibc, header ? header : "");

    if (functions.count == 0)
        return;

    struct finding *finding =
        context_find(context, FAULT_GLIBC, "%s cannot compile with glibc %s", toolkit->nvcc,
                     version_text(arena, context->host->glibc));
    say_toolkit(finding, toolkit);
    finding_say(finding, path, "%s declares %s unlike glibc, whichever gcc is used", path,
                strings_join(arena, &functions, ", "));
    fix_by_installing(finding, toolkit);
}

static void check_toolkit(struct doctor_context *context, const struct toolkit *toolkit)
{
    if (!toolkit->through) {
        context_note(context, "%s is installed, but neither PATH nor a variable selects it",
                     toolkit_text(context->arena, toolkit));
        return;
    }
    if (!check_link(context, toolkit))
        return;
    if (toolkit->release.major)
        check_fit(context, toolkit);
    if (!toolkit->profile) {
        context_note(context, "%s is a wrapper, so its headers and its host compiler are unknown",
                     toolkit->nvcc);
        return;
    }
    check_complete(context, toolkit);
    check_compiler(context, toolkit);
    check_glibc(context, toolkit);
}

static void check_root_variable(struct doctor_context *context, const char *variable,
                                const struct toolkits *all)
{
    struct arena *arena = context->arena;
    const char *root = context_variable(context, variable);
    const struct toolkit *first =
        all->count && text_equal(all->items[0].through, "PATH") ? all->items : NULL;
    const struct toolkit *named = root ? toolkits_at(arena, all, root) : NULL;
    struct finding *finding;

    if (root && !file_is_folder(root)) {
        finding = context_find(context, FAULT_CUDA_HOME, "%s names a folder that does not exist",
                               variable);
        finding_say(finding, root, "it is %s", root);
    } else if (named && first && named->release.major && first->release.major &&
               release_compare_minor(named->release, first->release) != 0) {
        finding = context_find(context, FAULT_CUDA_HOME, "%s and PATH select different releases",
                               variable);
        finding_say(finding, named->nvcc, "%s has %s", variable, toolkit_text(arena, named));
        finding_say(finding, first->nvcc, "PATH has %s", toolkit_text(arena, first));
    } else {
        return;
    }
    if (first)
        finding_fix(finding, "export %s=%s", variable, text_shell_word(arena, first->root));
    else
        finding_fix(finding, "unset %s", variable);
}

void check_toolkits(struct doctor_context *context, const struct toolkits *toolkits)
{
    vec_each (toolkit, toolkits)
        check_toolkit(context, toolkit);
    check_root_variable(context, "CUDA_HOME", toolkits);
    check_root_variable(context, "CUDA_PATH", toolkits);
}
