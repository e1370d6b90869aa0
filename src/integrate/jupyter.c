#include "integrate/jupyter.h"

#include "os/folder.h"
#include "os/system.h"
#include "util/path.h"

const char *jupyter_user_folder(struct arena *arena)
{
    const char *data = env_xdg_folder(arena, "XDG_DATA_HOME", ".local/share");

    if (env_get("JUPYTER_DATA_DIR"))
        return file_absolute(arena, path_join(arena, env_get("JUPYTER_DATA_DIR"), "kernels"));
    return data ? path_join(arena, data, "jupyter/kernels") : NULL;
}

/* In the order of jupyter_core's jupyter_path, which prefers an environment's to the user's. */
static struct strings search_path(struct arena *arena, const char *python)
{
    struct strings folders = strings_split(arena, env_get("JUPYTER_PATH"), ":");

    vec_each (folder, &folders)
        *folder = file_absolute(arena, path_join(arena, *folder, "kernels"));
    if (python)
        strings_push(arena, &folders, path_join(arena, python, "share/jupyter/kernels"));
    if (jupyter_user_folder(arena))
        strings_push(arena, &folders, jupyter_user_folder(arena));
    strings_push(arena, &folders, "/usr/local/share/jupyter/kernels");
    strings_push(arena, &folders, "/usr/share/jupyter/kernels");
    return folders;
}

struct strings jupyter_list(struct arena *arena, const char *python)
{
    struct strings folders = search_path(arena, python);
    struct strings names = {0};
    struct strings kernels = {0};

    vec_each (folder, &folders) {
        struct strings specs = folder_glob(arena, *folder, "*/" KERNEL_SPEC);

        vec_each (spec, &specs) {
            const char *kernel = path_parent(arena, *spec);

            if (strings_add(arena, &names, text_lower(arena, path_name(kernel))))
                strings_push(arena, &kernels, kernel);
        }
    }
    return kernels;
}

bool jupyter_read(struct arena *arena, const char *folder, json_t **spec, struct error *err)
{
    const char *path = path_join(arena, folder, KERNEL_SPEC);
    struct buffer text;

    return file_read(arena, path, MIB, &text, err) &&
           (json_parse(text.text, text.length, ERROR_FAILED, spec, err) ||
            error_wrap(err, "%s", path));
}

bool jupyter_is_whole(const char *folder)
{
    AUTO(arena) struct arena scratch = {0};
    AUTO(json) json_t *spec = NULL;
    struct error ignored;

    return jupyter_read(&scratch, folder, &spec, &ignored);
}

json_t *jupyter_note(const json_t *spec)
{
    return json_object_get(json_object_get(spec, "metadata"), "cudafetch");
}

const char *jupyter_owner(struct arena *arena, const char *folder)
{
    AUTO(json) json_t *spec = NULL;
    struct error ignored;

    return jupyter_read(arena, folder, &spec, &ignored)
               ? json_copy_at(arena, jupyter_note(spec), "prefix")
               : NULL;
}
