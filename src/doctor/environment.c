#include "doctor/environment.h"

#include "catalog/folders.h"
#include "detect/driver.h"
#include "doctor/scan.h"
#include "os/folder.h"
#include "os/machine.h"
#include "python/environment.h"
#include "util/path.h"

static const char *nearest_venv(struct arena *arena)
{
    for (const char *folder = file_absolute(arena, ".");; folder = path_parent(arena, folder)) {
        const char *venv = path_join(arena, folder, ".venv");

        if (python_is_venv(arena, venv))
            return venv;
        if (!strchr(folder, '/') || text_equal(folder, path_parent(arena, folder)))
            return NULL;
    }
}

static const char *environment_at(struct arena *arena, const char *folder)
{
    return python_is_venv(arena, folder)
               ? folder
               : python_around(arena, path_join(arena, folder, "python.exe"));
}

static const char *environment_of(struct arena *arena, const struct python *active,
                                  const char *target)
{
    const char *site = scan_site_of(arena, target);
    struct strings marks =
        folder_glob_each(arena, target, "*/pyvenv.cfg .*/pyvenv.cfg */conda-meta .*/conda-meta");

    if (site) /* a venv may have its base's packages too */
        return strings_has(&active->sites, site)
                   ? active->root
                   : environment_at(arena, path_parent(arena, path_parent(arena, site)));
    if (file_is_folder(target) && environment_at(arena, target))
        return target;
    return marks.count == 1 ? path_parent(arena, marks.items[0]) : NULL;
}

const char *environment_of_modules(const struct session *session,
                                   const struct doctor_request *request)
{
    const char *root = NULL;

    for (size_t i = 0; machine_is_windows && !root && i < request->targets.count; i++)
        root = environment_of(session->arena, &session->local.python, request->targets.items[i]);
    return root;
}

void environment_use_python(struct session *session, const char *root)
{
    const struct python *active = &session->local.python;

    if (!root && (!active->root || active->base))
        root = nearest_venv(session->arena);
    if (root)
        session_use_python(session, root);
}

void environment_use_driver(struct session *session, const struct doctor_request *request)
{
    struct arena *arena = session->arena;
    struct loader loader = doctor_loader(arena, request);
    struct objects drivers = loader_candidates(
        &loader, DRIVER_DLL, request->program ? loader_open(&loader, request->program) : NULL);
    struct host *host = &session->local;
    bool first = true;

    vec_each (driver, &drivers) {
        struct host trial = *host;

        if ((*driver)->binary->state != BINARY_USABLE)
            continue;
        if (!host->driver.path || !file_same(host->driver.path, (*driver)->path))
            driver_use_dll(arena, &trial, (*driver)->path, loader_route_text(arena, *driver));
        if (first || trial.driver.zluda)
            *host = trial;
        if (host->driver.state == DRIVER_WORKING)
            break;
        first = false;
    }
    session->hosts.items[0] = *host;
}
