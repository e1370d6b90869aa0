#include "doctor/checks.h"

#include "detect/driver_files.h"
#include "doctor/contents.h"
#include "os/folder.h"
#include "os/process.h"
#include "os/system.h"
#include "util/path.h"

#define BARE_NAME "libcuda.so"

/* Files of that name that a user may have found, and that are not the driver. */
static void say_decoys(struct exam *exam, struct finding *finding)
{
    static const char *const folders[] = {"cuda*/lib64/stubs", "cuda*/compat"};
    struct objects reached = loader_candidates(&exam->loader, BARE_NAME, NULL);
    struct strings seen = {0};

    vec_each (object, &reached)
        if ((*object)->elf->state != ELF_USABLE)
            finding_say(finding, (*object)->path, "%s is %s", (*object)->path,
                        elf_state_text((*object)->elf->state));
    array_each (folder, folders) {
        struct strings paths =
            folder_glob(exam->arena, "/usr/local", path_join(exam->arena, *folder, BARE_NAME));

        vec_each (path, &paths) {
            const char *real = file_resolve(exam->arena, *path);

            if (real && strings_add(exam->arena, &seen, real))
                finding_say(finding, *path, "%s is %s, not the driver", *path,
                            strstr(*folder, "stubs") ? "a stub" : "a compat library");
        }
    }
}

static void explain(struct exam *exam, struct finding *finding)
{
    const char *driver = exam->host->driver.path;

    finding_say(finding, driver, "the driver is %s", driver);
    say_decoys(exam, finding);
    exam_say_dead_entries(exam, finding);
    finding_fix(finding, "%s", exam->fix_command);
    exam->report.needs_driver_name = true;
}

struct finding *report_driver_name(struct exam *exam, const char *user, const char *path)
{
    struct finding *finding = exam_find(exam, FAULT_DRIVER_NAME, "%s cannot find " BARE_NAME, user);

    strings_add(exam->arena, &finding->paths, path);
    explain(exam, finding);
    return finding;
}

/* For linking, a script that names the library does as well as the library. */
static bool any_holds(struct exam *exam, const struct strings *folders, const char *name)
{
    vec_each (folder, folders) {
        const char *path = path_join(exam->arena, *folder, name);
        enum elf_state state = loader_open(&exam->loader, path)->elf->state;

        if (state == ELF_USABLE || (state == ELF_NOT_ELF && contents_mention(path, "INPUT")))
            return true;
    }
    return false;
}

/* Whether `cc -lcuda` finds a library, given these folders as -L. */
static bool can_link(struct exam *exam, const struct strings *folders)
{
    struct strings listed = strings_split(exam->arena, env_get("LIBRARY_PATH"), ":");

    return any_holds(exam, folders, BARE_NAME) || any_holds(exam, &listed, BARE_NAME) ||
           any_holds(exam, &exam->loader.system_folders, BARE_NAME);
}

/* Where Triton looks has changed from version to version, and its source tells which this is. */
static struct strings triton_folders(struct exam *exam, const char *source)
{
    const char *chosen =
        strstr(source, "TRITON_LIBCUDA_PATH") ? env_get("TRITON_LIBCUDA_PATH") : NULL;
    struct strings folders = {0};

    if (chosen) {
        strings_push(exam->arena, &folders, chosen);
        return folders;
    }
    vec_each (entry, &exam->loader.cache)
        if (text_starts(entry->name, BARE_NAME))
            strings_add(exam->arena, &folders, path_parent(exam->arena, entry->path));
    return folders.count == 0 && strstr(source, "LD_LIBRARY_PATH") ? exam->loader.library_path
                                                                   : folders;
}

/* Triton 2.1 runs whichever ldconfig is on PATH, and activation puts one of ours there. */
static bool has_our_ldconfig(struct exam *exam, const char *source)
{
    const char *path =
        strstr(source, "[\"ldconfig\"") ? process_find(exam->arena, "ldconfig") : NULL;
    const char *script = path ? file_text(exam->arena, path, 64 * KIB) : NULL;

    return script && strstr(script, "cudafetch");
}

static void check_triton(struct exam *exam)
{
    const char *modern = exam_package_file(exam, "triton/backends/nvidia/driver.py");
    const char *path = modern ? modern : exam_package_file(exam, "triton/common/build.py");
    const char *source = path ? file_text(exam->arena, path, MIB) : NULL;

    if (!source || !strstr(source, "libcuda_dirs") || has_our_ldconfig(exam, source))
        return;

    struct strings folders = triton_folders(exam, source);
    bool links_soname =
        strstr(source, "= ['" DRIVER_SONAME "']") || strstr(source, "= [\"" DRIVER_SONAME "\"]");
    bool found = any_holds(exam, &folders, BARE_NAME) ||
                 (modern && any_holds(exam, &folders, DRIVER_SONAME));
    if (found && (links_soname || can_link(exam, &folders)))
        return;

    struct finding *finding = report_driver_name(exam, "Triton", path);
    finding_say(finding, NULL, "%s",
                found ? "Triton links with -lcuda, and only " DRIVER_SONAME " is there"
                      : "Triton asks `ldconfig -p` for the driver's folder, and none that it is "
                        "told has the file: it stops with \"libcuda.so cannot found!\"");
}

/* Steam and Wine bring the 32-bit library, whose package has the link that the 64-bit one lacks. */
static void check_32_bit(struct exam *exam)
{
    struct objects reached = loader_candidates(&exam->loader, BARE_NAME, NULL);

    if (can_link(exam, &(struct strings){0}) || loader_find(&exam->loader, BARE_NAME, NULL))
        return;
    vec_each (object, &reached) {
        if ((*object)->elf->state == ELF_32_BIT)
            explain(exam, exam_find(exam, FAULT_DRIVER_LINK,
                                    "the only " BARE_NAME " is 32-bit, so -lcuda does not link"));
    }
}

void check_driver_name(struct exam *exam)
{
    if (!exam->host->driver.path)
        return;
    check_triton(exam);
    check_32_bit(exam);
}
