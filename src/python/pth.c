#include "python/pth.h"

#include "activate/hook_files.h"
#include "os/folder.h"
#include "os/process.h"
#include "python/scripts.h"
#include "util/path.h"

#include <string.h>

#define PTH_NAME "cudafetch-hook.pth"
/*
 * site.py runs a line that begins with "import", beside its variable `sitedir`. It compiles the
 * line at each start, so this is short. The link leads nowhere once the prefix is gone.
 */
#define PTH_LINE                                                               \
    "import os; os.path.exists(sitedir + '/" HOOK_MODULE "/__init__.py') and " \
    "__import__('" HOOK_MODULE "') # added by cudafetch"

enum {
    COMPILE_SECONDS = 20
};

static struct strings sites_of(struct arena *arena, const char *environment)
{
    return folder_glob(arena, environment, "lib/python3*/site-packages");
}

static const char *link_path(struct arena *arena, const char *site, const struct hook_file *file)
{
    return arena_printf(arena, "%s/" HOOK_MODULE "/%s", site, path_name(file->path));
}

/* The prefix that the site's link for this file leads into, or null if it is no link of ours. */
static const char *linked_root(struct arena *arena, const char *site, const struct hook_file *file)
{
    const char *link = link_path(arena, site, file);
    const char *target = link_target(arena, link);

    if (!target || !text_ends(target, file->path))
        return NULL;
    target = arena_strndup(arena, target, strlen(target) - strlen(file->path));
    return path_normalize(arena, path_join(arena, path_parent(arena, link), target));
}

/* Every line but ours stays, even one of ours that the user has changed. */
static bool update_pth(struct arena *arena, const char *site, bool wanted,
                       struct hook_change *change, struct error *err)
{
    const char *pth = path_join(arena, site, PTH_NAME);
    enum file_type type = file_info_nofollow(pth).type;
    struct buffer old = buffer_new(arena), text = buffer_new(arena);

    if (type != FILE_ABSENT && (type != FILE_REGULAR || !file_read(arena, pth, MIB, &old, err) ||
                                strlen(old.text) != old.length))
        return !wanted || error_set(err, ERROR_FAILED, "%s is not a text file of its own", pth);
    buffer_add(&text, wanted ? PTH_LINE "\n" : "");
    for (char *rest = arena_strdup(arena, old.text); rest;) {
        const char *line = text_next_field(&rest, '\n');

        if (!text_equal(text_trim(arena, line), PTH_LINE))
            buffer_printf(&text, "%s%s", line, rest ? "\n" : "");
    }
    if (text_equal(text.text, old.text))
        return true;
    if (!hook_change_allow(change, pth, err))
        return false;
    if (change->dry)
        return true;
    if (!(text.length ? file_write_text(pth, text.text, err) : folder_remove(pth, err)))
        return false;
    if (type == FILE_ABSENT)
        file_share(pth, 0044);
    return true;
}

/* Python makes it again from the source, so it is nobody's work. */
static void remove_bytecode(struct arena *arena, const char *site, const struct hook_file *file)
{
    const char *cache = path_join(arena, site, HOOK_MODULE "/__pycache__");
    const char *pattern = text_replace(arena, path_name(file->path), ".py", ".*.pyc");
    struct strings paths = folder_glob(arena, cache, pattern);
    struct error ignored;

    vec_each (path, &paths)
        if (file_info_nofollow(*path).type == FILE_REGULAR && !folder_remove(*path, &ignored))
            break; /* another user's Python wrote it */
    folder_remove_if_empty(cache);
}

/* The link is relative, so that the environment can be moved or copied. */
static bool add_link(struct arena *arena, const char *site, const struct hook_file *file,
                     const char *root, struct hook_change *change, struct error *err)
{
    const char *link = link_path(arena, site, file);
    const char *folder = path_parent(arena, link);
    const char *target = path_relative(arena, folder, path_join(arena, root, file->path));

    if (text_equal(link_target(arena, link), target))
        return true;
    if (file_info_nofollow(link).type != FILE_ABSENT && !linked_root(arena, site, file))
        return error_set(err, ERROR_FAILED, "%s is not the link that cudafetch made; move it away",
                         link);
    if (!hook_change_allow(change, link, err))
        return false;
    if (change->dry)
        return true;
    remove_bytecode(arena, site, file);
    if (!folder_create(folder, err) || !link_replace(link, target, err))
        return false;
    file_share(folder, 0055);
    return true;
}

/*
 * As pip does, since compiling at each start would cost more than all the rest, and many a Python
 * may not write bytecode. The hook works without it, so a failure is no error.
 */
static void write_bytecode(struct arena *arena, const char *environment, const char *site,
                           const char *root)
{
    const char *python = path_join(arena, environment, "bin/python");
    const char *cache = path_join(arena, site, HOOK_MODULE "/__pycache__");
    const char *current = path_join(arena, root, PREFIX_PRIVATE "/" PREFIX_CURRENT);
    struct strings compiled = folder_glob(arena, cache, "*.pyc");
    struct strings command = strings_split(arena, "python -I -S -B -m py_compile", " ");
    bool fresh = compiled.count >= COUNT(hook_files);
    AUTO(process) struct process process = {0};
    struct error ignored;

    vec_each (path, &compiled)
        fresh &= file_info(*path).time_ns >= file_info_nofollow(current).time_ns;
    if (fresh || file_is_another_users(environment)) /* root must not run what a user may change */
        return;
    command.items[0] = python;
    array_each (file, hook_files)
        strings_push(arena, &command, link_path(arena, site, file));
    if (process_start(&process, &command, NULL, &ignored))
        process_wait(arena, &process, COMPILE_SECONDS);
}

bool python_pth_add(const char *environment, const char *root, struct hook_change *change,
                    struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    struct strings sites = sites_of(&scratch, environment);

    vec_each (site, &sites) {
        array_each (file, hook_files)
            if (!add_link(&scratch, *site, file, root, change, err))
                return false;
        if (!update_pth(&scratch, *site, true, change, err))
            return false;
        if (!change->dry)
            write_bytecode(&scratch, environment, *site, root);
    }
    return true;
}

/* Links that lead nowhere go too: they are this prefix's, from before it moved. */
static bool remove_from(struct arena *arena, const char *site, const char *root, struct error *err)
{
    const char *linked = linked_root(arena, site, hook_files);
    struct hook_change change = {0};

    if (linked && file_exists(linked) && !file_same(linked, root))
        return true;
    if (!update_pth(arena, site, false, &change, err))
        return false;
    array_each (file, hook_files) {
        remove_bytecode(arena, site, file);
        if (linked_root(arena, site, file) && !folder_remove(link_path(arena, site, file), err))
            return false;
    }
    folder_remove_if_empty(path_join(arena, site, HOOK_MODULE));
    return true;
}

bool python_pth_remove(const char *environment, const char *root, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    struct strings sites = sites_of(&scratch, environment);

    vec_each (site, &sites)
        if (!remove_from(&scratch, *site, root, err))
            return false;
    return true;
}

const char *python_pth_prefix(struct arena *arena, const char *environment)
{
    struct strings sites = sites_of(arena, environment);

    vec_each (site, &sites) {
        const char *text = file_text(arena, path_join(arena, *site, PTH_NAME), MIB);
        struct strings lines = strings_split(arena, text, "\r\n");

        if (strings_has(&lines, PTH_LINE) && file_exists(link_path(arena, *site, hook_files)))
            return linked_root(arena, *site, hook_files);
    }
    return NULL;
}

bool python_pth_lacks_code(const struct prefix *prefix)
{
    const char *environment = python_env_environment(prefix->arena, prefix->root);

    return environment && sites_of(prefix->arena, environment).count &&
           !file_exists(path_join(prefix->arena, prefix->current.folder, HOOK_START));
}
