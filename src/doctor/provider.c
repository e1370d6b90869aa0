#include "doctor/provider.h"

#include "catalog/soname.h"
#include "doctor/checks.h"
#include "os/file.h"
#include "util/path.h"

static const char *shown(struct doctor_context *context, const struct object *object)
{
    return file_absolute(context->arena, object->path);
}

void provider_report_damage(struct doctor_context *context, const struct object *file)
{
    const char *path = shown(context, file);
    struct finding *finding = context_find(context, FAULT_FILE_DAMAGED, "%s is %s", path,
                                           elf_state_text(file->elf->state));

    if (file->route == ROUTE_PATH) {
        finding_say(finding, path, "the loader cannot use it, so what it needs is unknown");
        finding_fix(finding, "reinstall or rebuild %s", text_shell_word(context->arena, path));
    } else {
        context_say_winner(finding, file);
        finding_say(finding, NULL, "the loader stops at it, and tries no other copy");
        context_fix_winner(context, finding, file);
    }
}

static void say_user(struct finding *finding, const struct dependency *dependency)
{
    const char *user = file_absolute(finding->arena, dependency->requester->path);

    finding_say(finding, user, "%s needs it", context_short_path(user));
}

/*
 * The popular cure for a missing library, a link to another major, ends in errors that are worse.
 */
static bool check_soname(struct doctor_context *context, const struct dependency *dependency)
{
    const struct object *provider = dependency->provider;
    const char *soname = provider->elf->soname;

    if (!soname || text_starts(soname, dependency->name) || text_starts(dependency->name, soname))
        return true;

    struct finding *finding = context_find(
        context, FAULT_LIBRARY_SONAME, "the file called %s is really %s", dependency->name, soname);
    const char *path = shown(context, provider);

    say_user(finding, dependency);
    context_say_winner(finding, provider);
    finding_say(finding, NULL, "one version cannot stand in for another");
    finding_fix(finding, "%srm %s && %s",
                file_is_writable(path_parent(context->arena, path)) ? "" : "sudo ",
                text_shell_word(context->arena, path), context->fix_command);
    return false;
}

/* Another file of that name, which has all that the requester needs; or null. */
static const struct object *find_better(struct doctor_context *context,
                                        const struct file_scan *scan, struct symbol_cache *symbols,
                                        const struct dependency *dependency)
{
    struct objects rivals =
        loader_candidates(&context->loader, dependency->name, dependency->requester);

    vec_each (candidate, &scan->candidates)
        if (text_equal(path_name(*candidate), dependency->name))
            vec_push(context->arena, &rivals, loader_open(&context->loader, *candidate));
    vec_each (rival, &rivals) {
        struct dependency trial = {
            .requester = dependency->requester, .name = dependency->name, .provider = *rival};

        if ((*rival)->elf->state == ELF_USABLE &&
            !contents_missing_symbol(symbols, &trial, &(struct objects){0}))
            return *rival;
    }
    return NULL;
}

static bool check_symbols(struct doctor_context *context, const struct file_scan *scan,
                          struct symbol_cache *symbols, const struct load_map *map,
                          const struct dependency *dependency)
{
    const char *symbol = contents_missing_symbol(symbols, dependency, &map->objects);

    if (!symbol)
        return true;

    const struct object *provider = dependency->provider;
    const struct object *better = find_better(context, scan, symbols, dependency);
    const char *user = shown(context, dependency->requester);
    struct finding *finding =
        better ? context_find(context, FAULT_LIBRARY_SHADOWED,
                              "another %s hides the one that is needed", dependency->name)
               : context_find(context, FAULT_LIBRARY_TOO_OLD, "%s is too old", dependency->name);

    context_say_winner(finding, provider);
    finding_say(finding, user, "it lacks %s, which %s needs", symbol, context_short_path(user));
    if (better)
        finding_say(finding, shown(context, better), "%s has it, and should win",
                    shown(context, better));
    if (!better)
        finding_fix(finding, "upgrade the package that holds %s",
                    text_shell_word(context->arena, shown(context, provider)));
    else if (better->route == ROUTE_PATH && provider->route >= ROUTE_LIBRARY_PATH)
        finding_fix(
            finding, "%s",
            context_prepend_command(context, path_parent(context->arena, shown(context, better))));
    else
        context_fix_winner(context, finding, provider);
    return false;
}

/* Some sonames serve two majors: libcusolver.so.11 is in CUDA 11 and in CUDA 12. */
static void check_major(struct doctor_context *context, const struct file_scan *scan,
                        const struct dependency *dependency)
{
    unsigned wanted =
        soname_sole_major(scan_majors_of(context->arena, scan, dependency->requester));
    unsigned found = soname_sole_major(
        soname_majors_of(dependency->provider->elf->soname, &dependency->provider->elf->needed));

    if (!wanted || !found || wanted == found ||
        !(soname_identify(dependency->name).majors & MAJOR_BIT(wanted)))
        return;

    struct finding *finding = context_find(context, FAULT_LIBRARY_MAJOR,
                                           "%s is the build for CUDA %u, where CUDA %u's is needed",
                                           dependency->name, found, wanted);
    say_user(finding, dependency);
    context_say_winner(finding, dependency->provider);
    context_fix_winner(context, finding, dependency->provider);
}

void provider_check(struct doctor_context *context, const struct file_scan *scan,
                    struct symbol_cache *symbols, const struct load_map *map,
                    const struct dependency *dependency)
{
    const struct object *provider = dependency->provider;
    const char *driver = context->host->driver.path;

    if (provider->elf->state != ELF_USABLE) {
        provider_report_damage(context, provider);
        return;
    }
    /* ZLUDA's libraries go by the names of several majors at once. */
    if (context->host->driver.zluda &&
        file_same(path_parent(context->arena, provider->path), path_parent(context->arena, driver)))
        return;
    check_zluda_library(context, dependency->name, provider);
    if (check_soname(context, dependency) && check_symbols(context, scan, symbols, map, dependency))
        check_major(context, scan, dependency);
}
