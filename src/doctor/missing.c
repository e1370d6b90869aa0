#include "doctor/missing.h"

#include "activate/edits.h"
#include "catalog/soname.h"
#include "os/file.h"
#include "os/system.h"
#include "util/path.h"

/* Where a name serves several majors, the other libraries of those that need it tell which. */
static uint32_t narrow(struct exam *exam, const struct survey *survey, uint32_t majors,
                       const struct object *requester)
{
    for (; requester; requester = requester->requester) {
        uint32_t common = majors & survey_majors_of(exam->arena, survey, requester);

        majors = common ? common : majors;
    }
    return majors;
}

static const char *find_spare(struct exam *exam, const struct survey *survey, const struct gap *gap)
{
    vec_each (path, &survey->spares) {
        if (!text_equal(path_name(*path), gap->name))
            continue;

        const struct elf *elf = loader_open(&exam->loader, *path)->elf;
        uint32_t majors = soname_majors_of(elf);
        if (elf->state == ELF_USABLE && (!elf->soname || text_starts(elf->soname, gap->name)) &&
            (!majors || !gap->majors || (majors & gap->majors)))
            return *path;
    }
    return NULL;
}

const char *gaps_add(struct exam *exam, const struct survey *survey,
                     const struct dependency *dependency)
{
    struct gaps *gaps = &exam->report.gaps;
    struct soname soname = soname_identify(dependency->name);
    uint32_t majors = narrow(exam, survey, soname.majors, dependency->requester);
    struct gap *gap = NULL;

    vec_each (old, gaps)
        if (text_equal(old->name, dependency->name) && (!majors || (old->majors & majors)))
            gap = old;
    if (!gap) {
        vec_push(exam->arena, gaps,
                 (struct gap){dependency->name, soname.component, soname.version, majors,
                              soname.published});
        gap = &gaps->items[gaps->count - 1];
        gap->spare = find_spare(exam, survey, gap);
    }
    gap->majors &= majors;
    strings_add(exam->arena, &gap->users, file_absolute(exam->arena, dependency->requester->path));
    return gap->spare;
}

static const char *users_text(struct arena *arena, const struct gap *gap)
{
    const char *first = exam_short_path(gap->users.items[0]);

    return gap->users.count > 1
               ? arena_printf(arena, "%s and %zu more", first, gap->users.count - 1)
               : first;
}

static const char *origin_text(struct arena *arena, const struct gap *gap)
{
    const char *component =
        gap->version ? arena_printf(arena, "%s %u", gap->component, gap->version) : gap->component;

    return arena_printf(arena, "%s, CUDA %s", component,
                        gap->majors ? majors_text(arena, gap->majors) : "version unknown");
}

/* A name such as libcupti.so.11.7 belongs to one minor release, which may still be published. */
static void fix_unpublished(struct exam *exam, struct finding *finding, const struct gap *gap)
{
    struct release release;

    if (release_parse(strstr(gap->name, ".so.") + strlen(".so."), &release) &&
        release_compare_minor(release, (struct release){11, 4}) >= 0)
        finding_fix(finding, "cudafetch install %s --only %s",
                    release_minor_text(exam->arena, release), gap->component);
    else
        finding_fix(finding, "rebuild or upgrade %s: NVIDIA publishes no archive with %s",
                    text_shell_word(exam->arena, gap->users.items[0]), gap->name);
}

static bool needs_only_activation(const struct exam *exam, const struct gaps *gaps)
{
    const char *active = env_get(ACTIVE_VARIABLE);

    if (!exam->prefix || (active && file_same(active, exam->prefix)))
        return false;
    vec_each (gap, gaps)
        if (!gap->spare || !path_below(gap->spare, exam->prefix))
            return false;
    return true;
}

static void report_kind(struct exam *exam, bool present)
{
    struct arena *arena = exam->arena;
    struct gaps gaps = {0};
    bool mendable = present;

    vec_each (gap, &exam->report.gaps)
        if ((gap->spare != NULL) == present)
            vec_push(arena, &gaps, *gap);
    if (!gaps.items)
        return;

    const char *subject = gaps.count == 1
                              ? arena_printf(arena, "%s is", gaps.items[0].name)
                              : arena_printf(arena, "%zu CUDA libraries are", gaps.count);
    struct finding *finding =
        present ? exam_find(exam, FAULT_LIBRARY_UNREACHABLE, "%s present but unreachable", subject)
                : exam_find(exam, FAULT_LIBRARY_MISSING, "%s missing", subject);

    vec_each (gap, &gaps) {
        finding_say(finding, gap->users.items[0], "%s (%s), needed by %s", gap->name,
                    origin_text(arena, gap), users_text(arena, gap));
        if (present)
            finding_say(finding, gap->spare, "  it lies at %s, where the loader does not look",
                        gap->spare);
        mendable |= gap->published;
    }
    exam_say_dead_entries(exam, finding);
    if (needs_only_activation(exam, &gaps))
        finding_fix(finding, ". %s",
                    text_shell_word(arena, path_join(arena, exam->prefix, "activate.sh")));
    else if (mendable)
        finding_fix(finding, "%s", exam->fix_command);
    else
        fix_unpublished(exam, finding, &gaps.items[0]);
}

void gaps_report(struct exam *exam)
{
    report_kind(exam, false);
    report_kind(exam, true);
}
