#include "python/scripts.h"

#include "activate/shells.h"
#include "os/folder.h"
#include "os/machine.h"
#include "python/windows.h"
#include "util/path.h"

#include <string.h>

/* Every line that we add ends so. */
#define MARK " # added by cudafetch"
#define CONDA_HOOK "cudafetch-prefix"
/* Our conda package brings hooks of its own, since not every client would let it remove ours. */
#define PACKAGED_HOOK "etc/conda/activate.d/cudafetch-toolkit.sh"

/*
 * In `first` and `last`, @ENTER@ and @LEAVE@ are commands, and @SCRIPT@ is the script for leaving.
 * Leaving comes first in `deactivate`, because that puts back the PATH that the environment saved.
 */
static const struct hook {
    const char *file, *shell;
    const char *last;
    const char *opening, *first; /* a pattern for a line, and a line to go after it */
} conda_hooks[] =
    {
        {"etc/conda/activate.d/" CONDA_HOOK ".sh", "sh", "@ENTER@"},
        {"etc/conda/activate.d/" CONDA_HOOK ".fish", "fish", "@ENTER@"},
        {"etc/conda/activate.d/" CONDA_HOOK ".csh", "csh", "@ENTER@"},
        {"etc/conda/deactivate.d/" CONDA_HOOK ".sh", "sh", "@LEAVE@"},
        {"etc/conda/deactivate.d/" CONDA_HOOK ".fish", "fish", "@LEAVE@"},
        {"etc/conda/deactivate.d/" CONDA_HOOK ".csh", "csh", "@LEAVE@"},
},
  venv_hooks[] = {
      {"bin/activate", "sh", "@ENTER@", "deactivate*()*{*", "    @LEAVE@"},
      {"bin/activate.fish", "fish", "@ENTER@", "function?deactivate*", "    @LEAVE@"},
      {"bin/activate.csh", "csh",
       "set _cudafetch_leave = @SCRIPT@; alias _cudafetch_venv \"`alias deactivate`\"; "
       "alias deactivate 'if (-f $_cudafetch_leave:q) source $_cudafetch_leave:q; "
       "unset _cudafetch_leave; _cudafetch_venv; unalias _cudafetch_venv'; @ENTER@"},
};

static bool is_conda(struct arena *arena, const char *folder)
{
    return file_is_folder(path_join(arena, folder, "conda-meta"));
}

bool hook_change_allow(struct hook_change *change, const char *path, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    const char *folder = path_parent(&scratch, path);

    while (!file_exists(folder))
        folder = path_parent(&scratch, folder);
    if (!file_check_writable(folder, err))
        return error_wrap(err, "cannot write %s", path);
    change->changed = true;
    return true;
}

const char *python_env_environment(struct arena *arena, const char *root)
{
    for (const char *folder = path_parent(arena, root); strlen(folder) > 1;
         folder = path_parent(arena, folder))
        if (is_conda(arena, folder) || file_exists(path_join(arena, folder, "pyvenv.cfg")))
            return folder;
    return NULL;
}

/* A path may hold an @ but no line break, so that marks the placeholders while they are filled. */
static const char *hook_line(struct arena *arena, const struct hook *hook, const char *line,
                             const char *root)
{
    const struct shell *shell = shell_for_program(hook->shell);
    const char *script = path_join(arena, root, shell_script_path(arena, shell, "leave"));

    line = text_replace(arena, line, "@", "\n");
    line =
        text_replace(arena, line, "\nENTER\n", shell_source_if_there(arena, shell, root, "enter"));
    line =
        text_replace(arena, line, "\nLEAVE\n", shell_source_if_there(arena, shell, root, "leave"));
    line = text_replace(arena, line, "\nSCRIPT\n", shell_word(arena, shell, script));
    return arena_printf(arena, "%s" MARK, line);
}

/* Whether the line is exactly what hook_line makes of `template`, for whichever prefix. */
static bool is_hook_line(struct arena *arena, const struct hook *hook, const char *template,
                         const char *line)
{
    if (!template || !text_ends(line, MARK))
        return false;

    const char *sample = hook_line(arena, hook, template, "/");
    size_t start = strcspn(sample, "/");
    if (strncmp(line, sample, start) != 0)
        return false;

    const char *script = shell_read_word(arena, line + start);
    return text_equal(
        line, hook_line(arena, hook, template, path_parent(arena, path_parent(arena, script))));
}

/* Unlike strings_split this keeps empty lines, so that joining gives the same text again. */
static struct strings split_lines(struct arena *arena, const char *text)
{
    struct strings lines = {0};

    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        strings_push(arena, &lines, arena_strndup(arena, text, (size_t)(end - text)));
    strings_push(arena, &lines, text);
    return lines;
}

/*
 * The text with our lines naming `root`, or with none of them if that is null. Every other line
 * stays, even one of ours that the user has changed. What follows our last line may depend on it.
 */
static const char *with_hook(struct arena *arena, const struct hook *hook, const char *text,
                             const char *root)
{
    struct strings lines = split_lines(arena, text);
    bool ends_in_break = !*text || text_ends(text, "\n");
    const char *last = root ? hook_line(arena, hook, hook->last, root) : NULL;
    struct strings result = {0};

    lines.count -= ends_in_break;
    vec_each (line, &lines) {
        if (is_hook_line(arena, hook, hook->last, *line)) {
            if (last)
                strings_push(arena, &result, last);
            last = NULL;
        } else if (!is_hook_line(arena, hook, hook->first, *line)) {
            strings_push(arena, &result, *line);
        }
        if (root && hook->opening && text_matches(*line, hook->opening))
            strings_push(arena, &result, hook_line(arena, hook, hook->first, root));
    }
    if (last)
        strings_push(arena, &result, last);
    if (ends_in_break)
        strings_push(arena, &result, "");
    return strings_join(arena, &result, "\n");
}

static bool rewrite(struct arena *arena, const char *path, const char *text, struct error *err)
{
    /* A link may lead to a file that other environments share. */
    if (file_info_nofollow(path).type == FILE_LINK)
        return error_set(err, ERROR_FAILED, "%s is a link", path);
    return folder_create(path_parent(arena, path), err) && file_write_text(path, text, err);
}

static bool read_text(struct arena *arena, const char *path, struct buffer *text, struct error *err)
{
    return file_read(arena, path, MIB, text, err) &&
           (strlen(text->text) == text->length ||
            error_set(err, ERROR_FAILED, "%s is not text", path));
}

static bool add_hook(const char *environment, const struct hook *hook, bool may_create,
                     const char *root, struct hook_change *change, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    const char *path = path_join(&scratch, environment, hook->file);
    struct buffer old = buffer_new(&scratch);
    bool is_new = !file_exists(path);

    if (is_new ? !may_create : !read_text(&scratch, path, &old, err))
        return is_new;

    const char *text = with_hook(&scratch, hook, old.text, root);
    if (text_equal(text, old.text))
        return true;
    if (file_info_nofollow(path).type == FILE_LINK)
        return error_set(err, ERROR_FAILED, "%s is a link", path);
    if (!hook_change_allow(change, path, err))
        return false;
    if (change->dry)
        return true;
    if (!rewrite(&scratch, path, text, err))
        return false;
    if (is_new) /* conda fails on a hook that its user cannot read */
        file_share_below(environment, hook->file);
    return true;
}

static bool wants_conda_hooks(struct arena *arena, const char *environment)
{
    return is_conda(arena, environment) &&
           !file_exists(path_join(arena, environment, PACKAGED_HOOK));
}

bool python_env_add(const char *environment, const char *root, struct hook_change *change,
                    struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    bool whole = true; /* one shell's trouble should not cost the others their hooks */

    if (machine_is_windows)
        return windows_env_add(environment, root, change, err);

    array_each (hook, conda_hooks)
        if (wants_conda_hooks(&scratch, environment))
            whole &= add_hook(environment, hook, true, root, change, err);
    array_each (hook, venv_hooks)
        if (!is_conda(&scratch, environment))
            whole &= add_hook(environment, hook, false, root, change, err);
    return whole;
}

bool python_env_activates(const char *environment, const char *root)
{
    AUTO(arena) struct arena scratch = {0};
    const struct hook *hook = is_conda(&scratch, environment) ? conda_hooks : venv_hooks;
    const char *text = file_text(&scratch, path_join(&scratch, environment, hook->file), MIB);

    if (machine_is_windows)
        return windows_env_activates(environment, root);
    return text && strstr(text, root ? hook_line(&scratch, hook, hook->last, root) : MARK);
}

static bool remove_hook(const char *environment, const struct hook *hook, const char *root,
                        struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    const char *path = path_join(&scratch, environment, hook->file);
    struct buffer old;

    if (file_info(path).type != FILE_REGULAR || !read_text(&scratch, path, &old, err) ||
        !(strstr(old.text, hook_line(&scratch, hook, hook->last, root)) ||
          (hook->first && strstr(old.text, hook_line(&scratch, hook, hook->first, root)))))
        return true;
    scratch_sweep(path_parent(&scratch, path), 0);

    const char *text = with_hook(&scratch, hook, old.text, NULL);
    return *text || !strstr(hook->file, CONDA_HOOK) ? rewrite(&scratch, path, text, err)
                                                    : folder_remove(path, err);
}

bool python_env_remove(const char *environment, const char *root, struct error *err)
{
    if (machine_is_windows)
        return windows_env_remove(environment, root, err);
    array_each (hook, conda_hooks)
        if (!remove_hook(environment, hook, root, err))
            return false;
    array_each (hook, venv_hooks)
        if (!remove_hook(environment, hook, root, err))
            return false;
    return true;
}

struct strings python_env_missing_folders(struct arena *arena, const char *environment)
{
    static const char *const folders[] = {"etc/conda/activate.d", "etc/conda/deactivate.d",
                                          "etc/conda", "etc"};
    struct strings missing = {0};

    array_each (folder, folders)
        if (wants_conda_hooks(arena, environment) &&
            !file_exists(path_join(arena, environment, *folder)))
            strings_push(arena, &missing, *folder);
    return missing;
}
