#include "python/windows.h"

#include "activate/windows.h"
#include "os/folder.h"
#include "util/path.h"

#include <string.h>

/* In a line, @WAY@ leads from the file's own folder to the prefix, so no code page matters. */
#define WAY "@WAY@"
#define SCRIPT(verb) "\"%~dp0" WAY "\\" verb ".bat\""
#define BATCH(verb) "@if exist " SCRIPT(verb) " call " SCRIPT(verb) " & rem added by cudafetch"
#define POWERSHELL(verb)                                                                       \
    "\"$PSScriptRoot\\" WAY "\\" verb ".ps1\" | Where-Object { Test-Path -LiteralPath $_ } | " \
    "ForEach-Object { & $_ } # added by cudafetch"
#define PTH                                                                                    \
    "import os; p = os.path.join(sitedir, r'" WAY "', '" WINDOWS_HOOK "'); os.path.exists(p) " \
    "and exec(open(p, 'rb').read(), {'__file__': p}) # added by cudafetch"
/* No code may follow that. */
#define SIGNATURE "# SIG # Begin signature block"

/* Leaving comes first, because the environment then puts back the PATH that it saved. */
static const struct windows_hook {
    const char *file, *line;
    const char *made_if; /* the file is ours, and made where this folder is; else it must exist */
    const char
        *after; /* a pattern for the line that ours follows; "" for the top; null for the end */
} hooks[] = {
    {"Lib/site-packages/cudafetch-hook.pth", PTH, "Lib/site-packages"},
    {"Scripts/activate.bat", BATCH("activate")},
    {"Scripts/deactivate.bat", BATCH("deactivate"), .after = ""},
    {"Scripts/Activate.ps1", POWERSHELL("activate")},
    {"Scripts/Activate.ps1", POWERSHELL("deactivate"), .after = "function?global:deactivate*{*"},
    {"etc/conda/activate.d/cudafetch-prefix.bat", BATCH("activate"), "conda-meta"},
    {"etc/conda/activate.d/cudafetch-prefix.ps1", POWERSHELL("activate"), "conda-meta"},
    {"etc/conda/deactivate.d/cudafetch-prefix.bat", BATCH("deactivate"), "conda-meta"},
    {"etc/conda/deactivate.d/cudafetch-prefix.ps1", POWERSHELL("deactivate"), "conda-meta"},
};

static const char *way_to(struct arena *arena, const char *environment,
                          const struct windows_hook *hook, const char *root)
{
    const char *folder = path_parent(arena, path_join(arena, environment, hook->file));

    return path_relative(arena, folder, root);
}

static const char *line_for(struct arena *arena, const char *environment,
                            const struct windows_hook *hook, const char *root)
{
    return text_replace(arena, hook->line, WAY,
                        file_native(arena, way_to(arena, environment, hook, root)));
}

/* Whether it is this hook's line for some prefix, and as we wrote it. */
static bool is_ours(const struct windows_hook *hook, const char *line)
{
    const char *first = strstr(hook->line, WAY), *second = strstr(first + 1, WAY);

    return strncmp(line, hook->line, (size_t)(first - hook->line)) == 0 &&
           text_ends(line, (second ? second : first) + strlen(WAY));
}

/* The text with `ours` in the place of any earlier line of the hook; with none if that is null. */
static const char *with_line(struct arena *arena, const struct windows_hook *hook, const char *text,
                             const char *ours)
{
    struct buffer result = buffer_new(arena);
    bool due = text_equal(hook->after, "");

    buffer_add_bytes(&result, text, (size_t)(text_skip_bom(text) - text));
    for (text = text_skip_bom(text); *text;) {
        const size_t length = strcspn(text, "\n") + (strchr(text, '\n') != NULL);
        const char *line = text_trim(arena, arena_strndup(arena, text, length));

        if (ours &&
            (due || (!hook->after && (text_equal(line, SIGNATURE) || is_ours(hook, line))))) {
            buffer_printf(&result, "%s\r\n", ours);
            ours = NULL;
        }
        if (!is_ours(hook, line))
            buffer_add_bytes(&result, text, length);
        due = hook->after && *hook->after && text_matches(line, hook->after);
        text += length;
    }
    if (ours && !hook->after)
        buffer_printf(&result, "%s%s\r\n",
                      !result.length || text_ends(result.text, "\n") ? "" : "\r\n", ours);
    return result.text;
}

static bool update(struct arena *arena, const char *environment, const struct windows_hook *hook,
                   const char *ours, struct hook_change *change, struct error *err)
{
    const char *path = path_join(arena, environment, hook->file);
    struct buffer old = buffer_new(arena);

    if (file_exists(path) && !file_read(arena, path, MIB, &old, err))
        return false;
    if (strlen(old.text) != old.length)
        return error_set(err, ERROR_FAILED, "%s is not text", path);

    const char *text = with_line(arena, hook, old.text, ours);
    if (text_equal(text, old.text))
        return true;
    if (!hook_change_allow(change, path, err))
        return false;
    if (change->dry)
        return true;
    if (!*text && hook->made_if)
        return folder_remove(path, err);
    return folder_create(path_parent(arena, path), err) && file_write_text(path, text, err);
}

/* conda's own Scripts/activate.bat serves every environment. */
static bool applies(struct arena *arena, const char *environment, const struct windows_hook *hook)
{
    return hook->made_if ? file_is_folder(path_join(arena, environment, hook->made_if))
                         : file_exists(path_join(arena, environment, hook->file)) &&
                               file_exists(path_join(arena, environment, "pyvenv.cfg"));
}

bool windows_env_add(const char *environment, const char *root, struct hook_change *change,
                     struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    const char *inside = path_below(root, environment);
    bool whole = true; /* one shell's trouble should not cost the others their hooks */

    if (!inside || text_matches(text_replace(&scratch, inside, " ", "_"), "*[!A-Za-z0-9/._+-]*"))
        return error_set(err, ERROR_FAILED, "below %s, its path must be plain letters and digits",
                         environment);
    array_each (hook, hooks)
        if (applies(&scratch, environment, hook))
            whole &= update(&scratch, environment, hook,
                            line_for(&scratch, environment, hook, root), change, err);
    return whole;
}

static bool names(struct arena *arena, const char *environment, const struct windows_hook *hook,
                  const char *root)
{
    const char *text = file_text(arena, path_join(arena, environment, hook->file), MIB);

    if (root && !path_below(root, environment))
        return false;
    return text &&
           strstr(text, root ? line_for(arena, environment, hook, root) : "added by cudafetch");
}

bool windows_env_activates(const char *environment, const char *root)
{
    AUTO(arena) struct arena scratch = {0};

    array_each (hook, hooks)
        if (names(&scratch, environment, hook, root))
            return true;
    return false;
}

const char *windows_env_hooked_prefix(struct arena *arena, const char *environment)
{
    const char *path = path_join(arena, environment, hooks[0].file);
    struct strings lines = strings_split(arena, file_text(arena, path, MIB), "\r\n");

    vec_each (line, &lines) {
        if (!is_ours(hooks, *line))
            continue;

        const char *way = *line + (strstr(hooks[0].line, WAY) - hooks[0].line);
        return file_seen_from(arena, path_parent(arena, path),
                              arena_strndup(arena, way, strcspn(way, "'")));
    }
    return NULL;
}

bool windows_env_remove(const char *environment, const char *root, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    struct hook_change change = {0};

    array_each (hook, hooks)
        if (names(&scratch, environment, hook, root) &&
            !update(&scratch, environment, hook, NULL, &change, err))
            return false;
    return true;
}
