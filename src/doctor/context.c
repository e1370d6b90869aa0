#include "doctor/context.h"

#include "os/folder.h"
#include "os/system.h"
#include "util/path.h"

struct finding *exam_find(struct exam *exam, enum fault fault, const char *summary, ...)
{
    va_list arguments;

    va_start(arguments, summary);
    const char *text = arena_vprintf(exam->arena, summary, arguments);
    va_end(arguments);
    return report_add(exam->arena, &exam->report, fault, text);
}

void exam_note(struct exam *exam, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    strings_add(exam->arena, &exam->report.notes, arena_vprintf(exam->arena, format, arguments));
    va_end(arguments);
}

const char *exam_package_file(struct exam *exam, const char *pattern)
{
    vec_each (site, &exam->python.sites) {
        struct strings paths = folder_glob(exam->arena, *site, pattern);

        if (paths.count)
            return paths.items[0];
    }
    return NULL;
}

const char *exam_short_path(const char *path)
{
    const char *marker = strstr(path, "-packages/");

    return marker && !strstr(marker, "/../") ? marker + strlen("-packages/") : path;
}

void exam_say_winner(struct finding *finding, const struct object *winner)
{
    const char *path = file_absolute(finding->arena, winner->path);

    finding_say(finding, path, "%s wins, through %s", path,
                loader_route_text(finding->arena, winner));
}

void exam_say_dead_entries(struct exam *exam, struct finding *finding)
{
    struct strings dead = {0};

    vec_each (folder, &exam->loader.library_path)
        if (!strchr(*folder, '$') && !file_is_folder(*folder))
            strings_add(exam->arena, &dead, *folder);
    if (dead.count)
        finding_say(finding, NULL, "LD_LIBRARY_PATH names folders that do not exist: %s",
                    strings_join(exam->arena, &dead, ", "));
}

const char *exam_drop_command(struct exam *exam, const char *folder)
{
    struct strings entries = strings_split(exam->arena, env_get("LD_LIBRARY_PATH"), ":;");
    struct strings kept = {0};

    vec_each (entry, &entries)
        if (!file_same(*entry, folder))
            strings_add(exam->arena, &kept, *entry);
    if (kept.count == 0)
        return "unset LD_LIBRARY_PATH";
    return arena_printf(exam->arena, "export LD_LIBRARY_PATH=%s",
                        text_shell_word(exam->arena, strings_join(exam->arena, &kept, ":")));
}

const char *exam_prepend_command(struct exam *exam, const char *folder)
{
    return arena_printf(exam->arena, "export LD_LIBRARY_PATH=%s%s",
                        text_shell_word(exam->arena, folder),
                        env_get("LD_LIBRARY_PATH") ? ":\"$LD_LIBRARY_PATH\"" : "");
}

void exam_fix_winner(struct exam *exam, struct finding *finding, const struct object *winner)
{
    struct arena *arena = exam->arena;
    const char *path = file_absolute(arena, winner->path);
    const char *folder = path_parent(arena, path);
    const char *origin = winner->route == ROUTE_CACHE ? loader_cache_origin(arena, folder) : NULL;
    const char *word = text_shell_word(arena, path);
    /* A file that also lists the system's own folders must stay. */
    bool own_file = origin && text_matches(path_name(origin), "*cuda* *compat* *nvidia*");

    if (winner->route == ROUTE_LIBRARY_PATH)
        finding_fix(finding, "%s", exam_drop_command(exam, folder));
    else if (winner->route == ROUTE_PRELOAD)
        finding_fix(finding, "unset LD_PRELOAD");
    else if (own_file)
        finding_fix(finding, "sudo mv %s %s.off && sudo ldconfig", text_shell_word(arena, origin),
                    text_shell_word(arena, origin));
    else if (winner->route == ROUTE_CACHE || winner->route == ROUTE_SYSTEM)
        finding_fix(
            finding, "sudo mv %s /var/tmp/ && sudo ldconfig",
            text_shell_word(arena, file_resolve(arena, path) ? file_resolve(arena, path) : path));
    else
        finding_fix(finding, "mv %s %s.off", word, word);
}
