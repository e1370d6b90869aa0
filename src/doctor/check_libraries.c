#include "doctor/checks.h"

#include "catalog/releases.h"
#include "catalog/soname.h"
#include "detect/driver_files.h"
#include "doctor/missing.h"
#include "doctor/provider.h"
#include "doctor/quirks.h"
#include "os/folder.h"
#include "solver/constraints.h"
#include "util/path.h"

struct scan {
    struct exam *exam;
    const struct survey *survey;
    struct contents contents;
    struct map met;    /* the files, and the pairs of files, that have been dealt with */
    struct map opened; /* for each file, the names that it opens at run time */
};

/* One file, and all that loading it would bring in. */
struct trial {
    struct scan *scan;
    struct link link;
    const struct object *root;
    bool named; /* the user named this very file, so all its needs count, and not only CUDA's */
    bool stray; /* a CUDA library that nothing was seen to use, so nobody may miss what it needs */
    struct objects spares;
};

static bool is_new(struct scan *scan, const struct elf *first, const struct elf *second)
{
    struct arena *arena = scan->exam->arena;

    return map_add(arena, &scan->met,
                   arena_printf(arena, "%p %p", (const void *)first, (const void *)second));
}

static bool is_cuda_library(const struct object *object)
{
    return soname_identify(object->elf->soname ? object->elf->soname : path_name(object->path))
        .component;
}

static const struct strings *opened_by(struct scan *scan, const struct object *object)
{
    struct arena *arena = scan->exam->arena;
    const struct strings *known = map_get(&scan->opened, object->path);

    if (known)
        return known;

    struct strings *names = arena_new(arena, struct strings);
    *names = framework_opens(scan->exam, object);
    map_put(arena, &scan->opened, object->path, names);
    return names;
}

static bool descends_from(const struct object *object, const struct object *ancestor)
{
    while (object && object != ancestor)
        object = object->requester;
    return object;
}

/* Goes on as if a library that is out of reach were in it, to find what that needs in turn. */
static void fill_gap(struct trial *trial, const struct dependency *dependency)
{
    struct exam *exam = trial->scan->exam;
    const char *path = gaps_add(exam, trial->scan->survey, dependency);

    if (path) {
        struct object *spare = loader_open(&exam->loader, path);

        spare->requester = dependency->requester;
        vec_push(exam->arena, &trial->spares, link_load(&trial->link, spare));
    }
    if (path && text_starts(dependency->name, "libcudnn.so.")) {
        /* It opens more of its parts than every program needs, as it comes to them. */
        const char *pattern = text_replace(exam->arena, dependency->name, "libcudnn", "libcudnn_*");
        struct strings parts = folder_glob(exam->arena, path_parent(exam->arena, path), pattern);

        vec_each (part, &parts)
            strings_add(exam->arena, &exam->report.links, *part);
    }
}

/* A link changes a library's $ORIGIN, so those that it found beside itself need links as well. */
static void plan_links(struct trial *trial)
{
    struct exam *exam = trial->scan->exam;

    vec_each (spare, &trial->spares)
        vec_each (object, &trial->link.objects)
            if (descends_from(*object, *spare) && (*object == *spare || (*object)->owner) &&
                is_cuda_library(*object))
                strings_add(exam->arena, &exam->report.links,
                            file_absolute(exam->arena, (*object)->path));
}

static void report_other(struct trial *trial, const struct dependency *dependency)
{
    struct exam *exam = trial->scan->exam;
    const char *user = file_absolute(exam->arena, dependency->requester->path);
    const char *version = link_missing_version(dependency);

    if (dependency->provider && dependency->provider->elf->state != ELF_USABLE) {
        provider_report_damage(exam, dependency->provider);
    } else if (!dependency->provider || version) {
        struct finding *finding = exam_find(
            exam, FAULT_DEPENDENCY_MISSING, "%s %s", dependency->name,
            version ? arena_printf(exam->arena, "lacks version %s", version) : "is missing");

        finding_say(finding, user, "%s needs it; it is not part of the CUDA toolkit",
                    exam_short_path(user));
        if (version)
            exam_say_winner(finding, dependency->provider);
        finding_fix(finding, "%s the package that has %s", version ? "upgrade" : "install",
                    dependency->name);
    }
}

/* Python's modules lean on what others have loaded, so their other needs prove nothing. */
static bool matters(const struct trial *trial, const struct dependency *dependency)
{
    struct exam *exam = trial->scan->exam;

    if (text_equal(dependency->name, DRIVER_SONAME))
        return false; /* check_driver knows more */
    return trial->named || is_cuda_library(dependency->requester) ||
           (soname_majors_of(trial->root->elf) && !survey_site_of(exam->arena, trial->root->path) &&
            !map_get(&trial->scan->survey->names, dependency->name));
}

static void check_dependency(struct trial *trial, struct dependency dependency)
{
    struct scan *scan = trial->scan;
    struct exam *exam = scan->exam;
    const char *user = dependency.requester->path;
    bool cuda = soname_identify(dependency.name).component;

    if (cuda && dependency.provider) {
        if (is_new(scan, dependency.requester->elf, dependency.provider->elf))
            provider_check(exam, scan->survey, &scan->contents, &trial->link, &dependency);
    } else if (trial->stray) {
        return;
    } else if (cuda) {
        fill_gap(trial, &dependency);
    } else if (text_equal(dependency.name, "libcuda.so")) {
        if (!dependency.provider && exam->host->driver.path)
            report_driver_name(exam, exam_short_path(user), user);
    } else if (matters(trial, &dependency)) {
        report_other(trial, &dependency);
    }
}

static void check_driver_age(struct trial *trial)
{
    struct exam *exam = trial->scan->exam;
    const struct driver *driver = &exam->host->driver;
    uint32_t majors = soname_majors_of(trial->root->elf);
    struct release oldest = {majors ? (unsigned)__builtin_ctz(majors) : 0};

    if (trial->stray || !driver->cuda.major || oldest.major <= driver->cuda.major)
        return;

    const char *path = trial->root->path;
    const char *needed = table_driver_for(oldest);
    struct finding *finding =
        exam_find(exam, FAULT_DRIVER_TOO_OLD,
                  "the driver is too old for programs built with CUDA %u", oldest.major);
    finding_say(finding, path, "%s is one", exam_short_path(path));
    finding_say(finding, driver->path, "%s", driver_ceiling_text(exam->arena, driver));
    finding_fix(finding, "install a build of it for CUDA %u, or a driver from %s on",
                driver->cuda.major, needed ? needed : "that release");
}

/* Both lists grow on the way, as run-time opens and spare copies bring in more. */
static void follow(struct trial *trial)
{
    struct link *link = &trial->link;
    size_t opened = 0;
    size_t checked = 0;

    while (opened < link->objects.count || checked < link->dependencies.count) {
        if (checked < link->dependencies.count) {
            check_dependency(trial, link->dependencies.items[checked++]);
            continue;
        }

        const struct object *object = link->objects.items[opened++];
        const struct strings *names = opened_by(trial->scan, object);

        is_new(trial->scan, object->elf, NULL);
        vec_each (name, names)
            check_dependency(trial,
                             (struct dependency){object, *name, link_open(link, *name, object)});
    }
}

static void record_resolutions(struct trial *trial)
{
    struct exam *exam = trial->scan->exam;
    struct map seen = {0};

    vec_each (dependency, &trial->link.dependencies) {
        const struct object *provider = dependency->provider;
        struct resolution resolution = {trial->root->path, dependency->name};

        if (provider) {
            resolution.path = file_absolute(exam->arena, provider->path);
            resolution.route = loader_route_text(exam->arena, provider);
        }
        if (map_add(exam->arena, &seen, provider ? resolution.path : resolution.name))
            vec_push(exam->arena, &exam->report.resolutions, resolution);
    }
}

static void check_file(struct scan *scan, const struct object *file)
{
    struct exam *exam = scan->exam;
    struct object *root = loader_open(&exam->loader, file->path);
    struct trial trial = {scan, link_new(&exam->loader), root,
                          .named = strings_has(&exam->targets, file->path)};

    /* Whoever opens NVRTC needs its other half, so that one is followed up even by itself. */
    trial.stray =
        !trial.named && is_cuda_library(file) && !text_starts(path_name(file->path), "libnvrtc.so");
    root->requester = framework_prepare(exam, &trial.link, file);
    link_load(&trial.link, root);
    if (trial.named)
        record_resolutions(&trial);
    follow(&trial);
    plan_links(&trial);
    check_driver_age(&trial);
}

static void check_unusable(struct exam *exam, const struct object *file)
{
    const char *name = path_name(file->path);
    enum elf_state state = file->elf->state;
    bool library = text_matches(name, "*.so *.so.*");

    if (strings_has(&exam->targets, file->path)) {
        if (library || state != ELF_NOT_ELF)
            provider_report_damage(exam, file);
        else
            exam_note(exam, "%s is not an ELF file, so what it loads is unknown", file->path);
    } else if (state == ELF_DAMAGED || (state == ELF_EMPTY && library)) {
        if (exam->targets.count || strstr(name, "cuda") || soname_identify(name).component)
            provider_report_damage(exam, file);
    }
}

/* A plug-in that cannot load is no fault, but its absence may be what the user came about. */
static void note_optional(struct exam *exam, const struct object *file)
{
    struct strings absent = {0};

    if (!strstr(file->path, "tensorrt"))
        return;
    vec_each (name, &file->elf->needed)
        if (!soname_identify(*name).component && !loader_find(&exam->loader, *name, file))
            strings_push(exam->arena, &absent, *name);
    if (absent.count)
        exam_note(exam, "the optional %s also needs TensorRT, which is not part of CUDA: %s",
                  exam_short_path(file->path), strings_join(exam->arena, &absent, ", "));
}

void check_libraries(struct exam *exam, const struct survey *survey)
{
    struct scan scan = {exam, survey, {exam->arena}};
    struct map needed = {0};

    vec_each (file, &survey->files)
        vec_each (name, &(*file)->elf->needed)
            map_add(exam->arena, &needed, *name);
    /* A library that others need is judged as they would load it; by itself only if none does. */
    for (int round = 0; round < 2; round++) {
        vec_each (file, &survey->files) {
            const struct elf *elf = (*file)->elf;
            bool named = strings_has(&exam->targets, (*file)->path);
            bool inner = is_cuda_library(*file) || map_get(&needed, path_name((*file)->path)) ||
                         (elf->soname && map_get(&needed, elf->soname));

            if (inner != (round == 1))
                continue;
            if (elf->state != ELF_USABLE)
                check_unusable(exam, *file);
            else if (!named && framework_is_optional((*file)->path))
                note_optional(exam, *file);
            else if (is_new(&scan, elf, NULL) || named)
                check_file(&scan, *file);
        }
    }
    contents_cleanup(&scan.contents);
    gaps_report(exam);
}
