#include "doctor/checks.h"

#include "detect/driver_files.h"
#include "os/folder.h"
#include "os/system.h"
#include "util/path.h"

struct jupyter_kernel {
    const char *name, *path;
    json_t *specification;
};

/* In Jupyter's order: of two kernels with one name, the first counts. */
static struct strings data_folders(struct doctor_context *context)
{
    struct arena *arena = context->arena;
    struct strings folders = strings_split(arena, env_get("JUPYTER_PATH"), ":");
    const char *user = env_xdg_folder(arena, "XDG_DATA_HOME", ".local/share");

    if (context->python.root)
        strings_push(arena, &folders, path_join(arena, context->python.root, "share/jupyter"));
    if (env_get("JUPYTER_DATA_DIR"))
        strings_push(arena, &folders, env_get("JUPYTER_DATA_DIR"));
    else if (user)
        strings_push(arena, &folders, path_join(arena, user, "jupyter"));
    strings_push(arena, &folders, "/usr/local/share/jupyter");
    strings_push(arena, &folders, "/usr/share/jupyter");
    return folders;
}

/* LD_LIBRARY_PATH of a running server, which may be empty; null if none runs. */
static const char *server_library_path(struct doctor_context *context,
                                       const struct strings *folders)
{
    struct arena *arena = context->arena;

    vec_each (folder, folders) {
        struct strings records = folder_glob(arena, *folder, "runtime/??server-[0-9]*.json");

        vec_each (record, &records) {
            const char *id = strchr(path_name(*record), '-') + 1;
            const char *path = arena_printf(arena, "/proc/%.*s/environ", (int)strcspn(id, "."), id);
            struct strings variables = {0};
            struct buffer content;
            struct error ignored;

            if (!file_read(arena, path, 4 * MIB, &content, &ignored) || content.length == 0)
                continue;
            for (size_t at = 0; at < content.length; at += strlen(content.text + at) + 1)
                strings_push(arena, &variables, content.text + at);

            const char *value = env_lookup(&variables, "LD_LIBRARY_PATH");
            return value ? value : "";
        }
    }
    return NULL;
}

/* A kernel has its server's environment, with the "env" of its specification laid over it. */
static bool finds(struct doctor_context *context, const json_t *specification,
                  const char *inherited, const char *name)
{
    struct arena *arena = context->arena;
    const char *own = json_text_at(json_object_get(specification, "env"), "LD_LIBRARY_PATH");
    const char *value = text_replace(arena, own ? own : inherited, "${LD_LIBRARY_PATH}", inherited);
    struct strings environment =
        env_with(arena, &(struct strings){0}, "LD_LIBRARY_PATH",
                 text_replace(arena, value, "$LD_LIBRARY_PATH", inherited));
    struct loader loader = loader_new(arena, &environment);

    return loader_find(&loader, name, NULL);
}

static void check_kernel(struct doctor_context *context, const struct jupyter_kernel *kernel,
                         const char *server)
{
    const char *language = json_text_at(kernel->specification, "language");
    bool julia = language && text_starts(language, "julia");
    const char *name = julia ? "libcuda.so" : DRIVER_SONAME;
    const char *terminal = env_get("LD_LIBRARY_PATH") ? env_get("LD_LIBRARY_PATH") : "";
    /* IJulia's kernels are usually started by a desktop or a service, and not by this terminal. */
    const char *inherited = server ? server : julia ? "" : terminal;
    const struct object *here = loader_find(&context->loader, name, NULL);

    bool activates =
        json_object_get(json_object_get(kernel->specification, "metadata"), "cudafetch");

    if (activates || (!here && !julia) || finds(context, kernel->specification, inherited, name))
        return;

    struct finding *finding =
        context_find(context, FAULT_JUPYTER_KERNEL, "the Jupyter kernel %s does not find %s",
                     kernel->name, name);
    if (here)
        finding_say(finding, here->path, "this terminal finds %s, through %s", here->path,
                    loader_route_text(context->arena, here));
    finding_say(finding, kernel->path, "%s",
                server ? "neither the running server's LD_LIBRARY_PATH nor the kernel's has it"
                       : "a kernel has its server's environment and not this terminal's, and its "
                         "kernel.json does not make up for that");
    finding_fix(finding, "cudafetch jupyter %s", text_shell_word(context->arena, kernel->name));
    if (!context->prefix ||
        !file_exists(path_join(context->arena, context->prefix, "activate.sh"))) {
        finding_say(finding, NULL, "`%s` adds a copy that finds it, once there is a prefix",
                    finding->fix);
        finding_fix(finding, "%s", context->fix_command);
        context->report.needs_driver_name = true;
    }
}

static bool read_kernel(struct doctor_context *context, struct jupyter_kernel *kernel)
{
    const char *text = file_text(context->arena, kernel->path, MIB);
    struct error err;

    if (text && json_parse(text, strlen(text), ERROR_FAILED, &kernel->specification, &err))
        return true;
    context_note(context, "%s cannot be read, so what that kernel finds is unknown", kernel->path);
    return false;
}

void check_kernels(struct doctor_context *context)
{
    struct arena *arena = context->arena;
    struct strings folders = data_folders(context);
    const char *server = server_library_path(context, &folders);
    struct strings names = {0};
    struct strings paths = {0};

    if (!context->host->driver.path)
        return;
    vec_each (folder, &folders) {
        struct strings found = folder_glob(arena, *folder, "kernels/*/kernel.json");

        vec_each (path, &found)
            if (strings_add(arena, &names, path_name(path_parent(arena, *path))))
                strings_push(arena, &paths, *path);
    }
    for (size_t i = 0; i < paths.count; i++) {
        struct jupyter_kernel kernel = {names.items[i], paths.items[i]};

        /* A kernel that has an activated copy has been seen to. */
        if (!strings_has(&names, arena_printf(arena, "%s-cuda", kernel.name)) &&
            read_kernel(context, &kernel))
            check_kernel(context, &kernel, server);
        json_cleanup(&kernel.specification);
    }
}
