#include "ops/locate.h"

#include "activate/edits.h"
#include "ops/project.h"
#include "os/system.h"
#include "python/environment.h"
#include "python/scripts.h"
#include "util/map.h"
#include "util/path.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

const char *locate_activated(void)
{
    return env_get(ACTIVE_VARIABLE);
}

/* conda's base environment is always active, so nobody means it. */
const char *locate_in_environment(const struct session *session)
{
    const struct python *python = &session->local.python;

    return python->root && !python->base ? prefix_usual_root(session->arena, python->root) : NULL;
}

/* A shell that starts in one environment and activates another keeps the first one's variables. */
const char *locate_activated_here(const struct session *session)
{
    const char *activated = locate_activated();
    const char *around =
        activated
            ? python_env_environment(session->arena, file_from_native(session->arena, activated))
            : NULL;

    return around && locate_in_environment(session) &&
                   !file_same(around, session->local.python.root)
               ? NULL
               : activated;
}

/* Outside the project, so that it needs no line in .gitignore and no right to write there. */
const char *locate_in_project(const struct session *session)
{
    struct arena *arena = session->arena;
    const struct project *project = project_in_effect(session);
    const char *venv = project_venv(arena, project);

    if (venv || !project)
        return venv ? prefix_usual_root(arena, venv) : NULL;

    const char *data = env_own_folder(arena, OWN_DATA);
    const char *real = file_resolve(arena, project->root);
    const char *root = real ? real : project->root;
    char *name = arena_strndup(arena, path_name(root), MIN(strlen(path_name(root)), 32));

    for (char *c = name; *c; c++)
        if (!strchr("._-", *c) && (!isalnum((unsigned char)*c) || *c & 0x80))
            *c = '_';
    return data ? arena_printf(arena, "%s/projects/%s-%016" PRIx64, data, name, map_hash(root))
                : path_join(arena, root, ".cudafetch");
}

/* Another version than the project's must not take the place of its toolkit. */
static bool is_of_project_set_aside(const struct session *session)
{
    const struct project *project = &session->settings.project;
    const char *venv = project->root ? project_venv(session->arena, project) : NULL;

    return venv && file_same(venv, session->local.python.root);
}

const char *locate_fixed(const struct session *session, const struct request *request)
{
    const char *activated = locate_activated();
    bool adding = request->with.count || session->settings.request.expose.count;

    if (session->settings.prefix)
        return session->settings.prefix;
    if (project_in_effect(session))
        return locate_in_project(session);
    if (locate_in_environment(session) && !is_of_project_set_aside(session))
        return locate_in_environment(session);
    return adding && !request->selector.typed && activated && file_is_folder(activated) ? activated
                                                                                        : NULL;
}

bool locate_for_release(struct arena *arena, struct release release, const char **root,
                        struct error *err)
{
    const char *data = env_own_folder(arena, OWN_DATA);

    if (!data) {
        error_set(err, ERROR_USAGE, "there is no home folder to install in");
        return error_hint(err, "--prefix DIR");
    }
    *root = arena_printf(arena, "%s/cuda-%s", data, release_minor_text(arena, release));
    return true;
}

static bool open_matching(struct arena *arena, const char *root, const struct selector *selector,
                          struct prefix *prefix)
{
    struct error ignored;

    return root && prefix_open(arena, root, prefix, &ignored) && prefix->current.folder &&
           selector_matches(selector, prefix->current.receipt.plan.release);
}

struct prefixes locate_all(const struct session *session)
{
    struct arena *arena = session->arena;
    const char *likely[] = {session->settings.prefix, locate_activated(),
                            locate_in_environment(session), locate_in_project(session)};
    const char *data = env_own_folder(arena, OWN_DATA);
    struct strings defaults = data ? folder_glob(arena, data, "cuda-*") : (struct strings){0};
    struct strings of_projects =
        data ? folder_glob(arena, data, "projects/*") : (struct strings){0};
    struct strings remembered = cache_prefixes(arena, &session->cache);
    struct strings roots = {0};
    struct prefixes found = {0};
    struct map seen = {0};

    array_each (root, likely)
        if (*root)
            strings_push(arena, &roots, *root);
    strings_sort(&remembered);
    strings_extend(arena, &roots, &defaults);
    strings_extend(arena, &roots, &of_projects);
    strings_extend(arena, &roots, &remembered);
    vec_each (root, &roots) {
        struct file_info info = file_info(*root);
        struct prefix prefix;

        if (map_add(arena, &seen,
                    arena_printf(arena, "%" PRIu64 " %" PRIu64, info.device, info.inode)) &&
            open_matching(arena, *root, &(struct selector){0}, &prefix))
            vec_push(arena, &found, prefix);
    }
    return found;
}

static bool no_toolkit(const struct selector *selector, const char *root, struct error *err)
{
    error_set(err, ERROR_USAGE, "there is no toolkit from cudafetch in %s", root);
    error_offer(err, "list", .without = "prefix", .remark = "the prefixes that have one");
    return error_offer(err, "install", selector->typed, .prefix = root);
}

static bool open_named(const struct session *session, struct prefix *prefix, struct error *err)
{
    struct arena *arena = session->arena;
    const struct selector *selector = &session->settings.request.selector;

    if (!prefix_open(arena, locate_fixed(session, &session->settings.request), prefix, err))
        return false;
    if (!prefix->current.folder)
        return no_toolkit(selector, prefix->root, err);
    if (selector_matches(selector, prefix->current.receipt.plan.release))
        return true;
    error_set(err, ERROR_USAGE, "%s holds CUDA %s, not %s", prefix->root,
              release_text(arena, prefix->current.receipt.plan.release), selector->typed);
    return error_hint(err, "either the version or --prefix, not both");
}

static bool ask_which(struct arena *arena, const struct prefixes *all, size_t matching,
                      const struct selector *selector, struct error *err)
{
    if (matching)
        error_set(err, ERROR_USAGE, "there are several prefixes to choose from");
    else
        error_set(err, ERROR_USAGE, "no CUDA %s is installed",
                  selector->typed ? selector->typed : "toolkit");
    vec_each (prefix, all)
        error_detail(err, "%-8s %s", release_text(arena, prefix->current.receipt.plan.release),
                     prefix->root);
    if (!matching)
        error_offer(err, "install", selector->typed, .remark = "installs it");
    return error_hint(err, "%s--prefix DIR", matching && !selector->typed ? "a version, or " : "");
}

/* What a command that names a version can mean by it. */
enum meaning {
    ANY_PREFIX,
    WITH_NVCC,
    WITH_TOOLKIT /* more than the libraries that `doctor --fix` adds */
};

static bool means(const struct prefix *prefix, enum meaning meaning)
{
    const struct plan *plan = &prefix->current.receipt.plan;

    return meaning == WITH_NVCC ? plan_has_product(plan, NVCC_ID)
                                : meaning == ANY_PREFIX || plan_has_toolkit(plan);
}

/* These are known without a search, whose cost grows with the number of prefixes. */
static bool open_nearest(const struct session *session, const struct selector *selector,
                         enum meaning meaning, struct prefix *prefix)
{
    const struct release named = {selector->parts.parts[0], selector->parts.parts[1]};
    const char *roots[] = {locate_activated_here(session), locate_in_environment(session), NULL};
    struct prefix candidate;
    struct error ignored;

    if (selector->parts.count >= 2)
        BEST_EFFORT(locate_for_release(session->arena, named, &roots[2], &ignored));
    array_each (root, roots) {
        if (open_matching(session->arena, *root, selector, &candidate) &&
            means(&candidate, meaning)) {
            *prefix = candidate;
            return true;
        }
    }
    return false;
}

/* A project's prefix is meant only from inside it. Without nvcc, so is an environment's. */
static struct prefixes matching_among(struct arena *arena, const struct prefixes *all,
                                      const struct selector *selector, enum meaning meaning)
{
    struct prefixes matching = {0};

    vec_each (prefix, all)
        if (selector_matches(selector, prefix->current.receipt.plan.release) &&
            means(prefix, meaning) && !prefix->current.receipt.project &&
            (meaning != WITH_TOOLKIT || !python_env_environment(arena, prefix->root)))
            vec_push(arena, &matching, *prefix);
    return matching;
}

static bool open_only(const struct session *session, const struct selector *selector,
                      enum meaning meaning, struct prefix *prefix, struct error *err)
{
    struct prefixes all = locate_all(session);
    struct prefixes matching = matching_among(session->arena, &all, selector, meaning);

    if (matching.count == 0 && meaning == WITH_NVCC)
        matching = matching_among(session->arena, &all, selector, WITH_TOOLKIT);
    if (matching.count != 1)
        return ask_which(session->arena, &all, matching.count, selector, err);
    *prefix = matching.items[0];
    return true;
}

static bool open_meant(const struct session *session, bool to_use, struct prefix *prefix,
                       struct error *err)
{
    struct selector selector = session->settings.request.selector;
    const char *usual = session->settings.project.version;
    struct selector preferred;
    struct error ignored;

    if (session->settings.prefix || project_in_effect(session))
        return open_named(session, prefix, err);
    if (to_use && selector.typed)
        return open_nearest(session, &selector, WITH_NVCC, prefix) ||
               open_nearest(session, &selector, WITH_TOOLKIT, prefix) ||
               open_only(session, &selector, WITH_NVCC, prefix, err);
    if (open_nearest(session, &selector, ANY_PREFIX, prefix))
        return true;
    /* The version in the user's settings chooses among several. */
    return (to_use && usual && selector_parse(usual, &preferred, &ignored) &&
            (open_nearest(session, &preferred, WITH_TOOLKIT, prefix) ||
             open_only(session, &preferred, WITH_NVCC, prefix, &ignored))) ||
           open_only(session, &selector, ANY_PREFIX, prefix, err);
}

bool locate_open_installed(const struct session *session, struct prefix *prefix, struct error *err)
{
    return open_meant(session, true, prefix, err);
}

bool locate_open_of_program(const struct session *session, const char *program,
                            struct prefix *prefix)
{
    struct arena *arena = session->arena;
    const char *environment =
        strchr(file_from_native(arena, program), '/') ? python_around(arena, program) : NULL;
    const struct selector *selector = &session->settings.request.selector;

    return environment &&
           open_matching(arena, prefix_usual_root(arena, environment), selector, prefix) &&
           means(prefix, selector->typed ? WITH_TOOLKIT : ANY_PREFIX);
}

/* Whoever removes or rolls back has no use for a new install, which is always offered last. */
static bool withdraw_install(struct error *err)
{
    if (err->advice_count && text_equal(err->advice[err->advice_count - 1].command, "install"))
        err->advice_count--;
    return false;
}

bool locate_open_to_change(const struct session *session, struct prefix *prefix, struct error *err)
{
    const struct selector *selector = &session->settings.request.selector;
    const char *typed = selector->typed;

    if (session->settings.prefix || project_in_effect(session) || !locate_in_environment(session))
        return open_meant(session, false, prefix, err) || withdraw_install(err);
    if (open_nearest(session, selector, ANY_PREFIX, prefix))
        return true;
    if (!open_only(session, selector, ANY_PREFIX, prefix, err))
        return withdraw_install(err);
    error_set(err, ERROR_USAGE, "the active environment has no CUDA %s", typed ? typed : "toolkit");
    return error_offer(err, .prefix = prefix->root,
                       .remark = "the one that is installed elsewhere");
}

bool locate_open_to_copy(const struct session *session, bool release_is_named,
                         struct prefix *prefix, struct error *err)
{
    if (!prefix_open(session->arena, session->settings.prefix, prefix, err))
        return false;
    if (!prefix->current.folder && release_is_named)
        session_say(session, TONE_WARNING, "there is no toolkit in %s to take components from",
                    prefix->root);
    return prefix->current.folder || release_is_named ||
           no_toolkit(&session->settings.request.selector, prefix->root, err);
}
