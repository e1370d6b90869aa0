#include "doctor/compilers/missing_file.h"

#include "catalog/soname.h"
#include "doctor/compilers/toolkit.h"
#include "doctor/install.h"
#include "os/folder.h"
#include "os/system.h"

#define SYSTEM_LIBRARIES "/usr/local/lib /usr/lib64 /usr/lib/*-linux-gnu /usr/lib"

/* How a compiler or a linker finds one kind of file. */
struct file_search {
    enum fault fault;
    const char *summary, *component;
    const char *files;                       /* patterns, of which any will do */
    const char *variable, *flag, *system;    /* what adds a folder, and those that need no adding */
    const char *in_toolkit, *in_environment; /* patterns for the folders to add */
};

static const char *component_to_add(const char *component)
{
    return product_is(component, PRODUCT_FOR_NVCC) ? NULL : component;
}

static const char *folder_with(struct arena *arena, const struct strings *folders,
                               const char *files)
{
    struct strings names = strings_split(arena, files, " ");

    vec_each (folder, folders)
        vec_each (name, &names)
            if (file_exists(path_join(arena, *folder, *name)))
                return *folder;
    return NULL;
}

/* Where the file is, though the build did not look there. Another toolkit's would not match. */
static const char *folder_nearby(const struct build_inquiry *inquiry,
                                 const struct file_search *search)
{
    const struct snapshot *snapshot = inquiry->snapshot;
    struct arena *arena = inquiry->arena;
    const struct toolkit *toolkit = inquiry->toolkit;
    struct strings folders =
        folder_glob_each(arena, toolkit ? toolkit->root : NULL, search->in_toolkit);
    struct strings more =
        folder_glob_each(arena, snapshot->host->python.root, search->in_environment);

    if (toolkit && search->fault == FAULT_HEADERS_MISSING)
        strings_extend(arena, &folders, &toolkit->sdk_includes);
    if (product_is(search->component, PRODUCT_STANDALONE))
        strings_extend(arena, &folders, &more);
    return folder_with(arena, &folders, search->files);
}

/* Each such finding gets all the folders, or one line of advice would undo the other. */
static void offer_folder(const struct build_inquiry *inquiry, struct finding *finding,
                         const char *variable, const char *folder)
{
    struct strings folders = {0};

    finding_offer(finding, STEP_PREPEND, variable, folder);
    for (int pass = 0; pass < 2; pass++) {
        vec_each (other, &inquiry->report->findings) {
            struct step *step = (*other)->offers.count ? (*other)->offers.items[0]->items : NULL;

            if (!step || step->kind != STEP_PREPEND || !text_equal(step->name, variable))
                continue;

            struct strings own = env_folders(inquiry->arena, step->value);
            vec_each (each, &own)
                strings_add(inquiry->arena, &folders, *each);
            step->value = strings_join(inquiry->arena, &folders, env_list_separator);
        }
    }
}

/* Returns null if the file is in reach, and a note says where. */
static struct finding *report_search(const struct build_inquiry *inquiry,
                                     const struct file_search *search)
{
    struct arena *arena = inquiry->arena;
    struct strings searched =
        env_folders(arena, snapshot_variable(inquiry->snapshot, search->variable));
    struct strings usual =
        folder_glob_each(arena, "/", text_replace(arena, search->system, "/usr", "usr"));

    strings_extend(arena, &searched, &usual);

    const char *in_reach = folder_with(arena, &searched, search->files);
    const char *nearby = folder_nearby(inquiry, search);
    if (in_reach && !inquiry->was_seen) {
        remark_note(&inquiry->report->remarks, "%s is in %s, where compilers look", inquiry->name,
                    in_reach);
        return NULL;
    }

    struct finding *finding = report_add(inquiry->report, search->fault, "%s", search->summary);
    const char *folder = nearby ? nearby : in_reach;
    if (inquiry->toolkit)
        toolkit_say(finding, inquiry->toolkit);
    if (!folder) {
        finding_say(finding, NULL, "it is in the component %s", search->component);
        return finding;
    }
    finding_say(finding, folder, "it is in %s, where %s does not look", folder,
                inquiry->was_seen && inquiry->build->host_compiler && !inquiry->build->toolkit.nvcc
                    ? inquiry->build->host_compiler
                    : "the build");
    if (!file_is_among(folder, &searched))
        offer_folder(inquiry, finding, search->variable, folder);
    finding_advise(finding, "add %s%s to the build's flags", search->flag, folder);
    return finding;
}

/* Whether the toolkit has the component, by the first of its headers. */
static bool has_component(const struct build_inquiry *inquiry, const char *component)
{
    const char *headers = product_find(component)->headers;

    if (!headers)
        return false;
    vec_each (folder, &inquiry->toolkit->includes)
        if (folder_find(inquiry->arena, *folder,
                        arena_strndup(inquiry->arena, headers, strcspn(headers, " "))))
            return true;
    return false;
}

static void advise_other_release(const struct build_inquiry *inquiry, struct finding *finding)
{
    finding_say(finding, NULL, "the toolkit has that component, and CUDA %s's has no such file",
                release_minor_text(inquiry->arena, inquiry->toolkit->release));
    finding_advise(finding, "build with the release that the project asks for, or take a version "
                            "of the project that supports this one");
}

bool explain_header(const struct build_inquiry *inquiry)
{
    const char *component = product_of_header(inquiry->name)->name;
    const struct file_search search = {
        FAULT_HEADERS_MISSING,
        arena_printf(inquiry->arena, "the compiler does not find %s", inquiry->name),
        component,
        inquiry->name,
        "CPATH",
        "-I",
        SYSTEM_INCLUDES,
        "include include/cccl targets/*/include targets/*/include/cccl",
        "include lib/python*/site-packages/nvidia/*/include"};

    if (product_is(component, PRODUCT_FOR_NVCC) && inquiry->toolkit &&
        (inquiry->build->toolkit.nvcc || !folder_nearby(inquiry, &search)) &&
        explain_broken_toolkit(inquiry))
        return true;

    struct finding *finding = report_search(inquiry, &search);
    if (!finding || finding->offers.count)
        return true;
    if (inquiry->toolkit && has_component(inquiry, component))
        advise_other_release(inquiry, finding);
    else
        inquiry_offer_toolkit(inquiry, finding, component_to_add(component));
    return true;
}

bool explain_header_name(const struct build_inquiry *inquiry)
{
    const char *path =
        inquiry->toolkit ? toolkit_header(inquiry->arena, inquiry->toolkit, inquiry->name) : NULL;

    if (!path)
        return explain_header(inquiry);
    remark_note(&inquiry->report->remarks,
                "%s finds %s; another compiler needs its folder in CPATH",
                toolkit_text(inquiry->arena, inquiry->toolkit), path);
    return true;
}

bool explain_library(const struct build_inquiry *inquiry)
{
    struct arena *arena = inquiry->arena;
    const struct toolkit *toolkit = inquiry->toolkit;
    const char *name = inquiry->name, *component = complaint_component(arena, name);
    const char *shared = *name == ':' ? name + 1 : arena_printf(arena, "lib%s.so", name);
    struct release last = soname_identify(shared).last;
    const struct file_search search = {
        FAULT_LINK_LIBRARY,
        arena_printf(arena, "the linker does not find -l%s", name),
        component,
        arena_printf(arena, "%s lib%s.a", shared, name),
        "LIBRARY_PATH",
        "-L",
        SYSTEM_LIBRARIES,
        "lib64 lib targets/*/lib lib64/stubs lib/stubs targets/*/lib/stubs "
        "../../math_libs/lib64",
        "lib lib/python*/site-packages/nvidia/*/lib"};
    struct build_inquiry named = *inquiry;

    named.name = arena_printf(arena, "the library for -l%s", name);

    struct finding *finding = report_search(&named, &search);
    if (!finding || finding->offers.count)
        return true;
    if (toolkit && last.major && release_compare_minor(toolkit->release, last) > 0) {
        finding_say(finding, NULL, "the last release that has it is %s",
                    release_minor_text(arena, last));
        finding_offer_install(finding, (struct install_advice){last, component}, REACH_SAME_MAJOR);
    } else if (strstr(name, "_static") && component_to_add(component)) {
        inquiry_offer_toolkit(inquiry, finding, component);
        vec_each (offer, &finding->offers)
            if ((*offer)->items[0].kind == STEP_CUDAFETCH &&
                (*offer)->items[0].advice->action == ACTION_INSTALL) {
                struct advice advice = *(*offer)->items[0].advice;

                advice.set = SETTING_STATIC;
                (*offer)->items[0] = step_cudafetch(inquiry->snapshot, advice);
            }
    } else {
        inquiry_offer_toolkit(inquiry, finding, component_to_add(component));
    }
    return true;
}
