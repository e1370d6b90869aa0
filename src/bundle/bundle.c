#include "bundle/bundle.h"

#include "bundle/licence.h"
#include "doctor/doctor.h"
#include "doctor/examine.h"
#include "doctor/system/system.h"
#include "ops/status.h"
#include "os/system.h"
#include "python/environment.h"
#include "verify/load.h"

static void use_python(struct session *session, const struct bundle *bundle)
{
    struct arena *arena = session->arena;
    const char *program =
        bundle->trace ? process_find(arena, bundle->trace->command.argv.items[0]) : NULL;
    const char *root = program ? python_around(arena, program) : NULL;

    vec_each (target, &bundle->targets)
        if (!root && site_of(arena, *target))
            root = python_env_holding(arena, *target);
    if (root)
        session_use_python(session, root);
}

/* The prefix that a file was built with, if its run path still names that. */
static const char *prefix_in_run_path(struct arena *arena, const struct strings *targets)
{
    vec_each (target, targets) {
        struct binary binary = binary_read(arena, *target);
        struct strings folders =
            strings_split(arena, binary.runpath ? binary.runpath : binary.rpath, ":");

        vec_each (folder, &folders) {
            struct prefix prefix;

            if (file_is_absolute(*folder) &&
                prefix_open(arena, path_parent(arena, *folder), &prefix, IGNORE_ERROR) &&
                prefix.current.folder)
                return prefix.root;
        }
    }
    return NULL;
}

/* A bundle needs no prefix. One that the user chose is activated, as `run` would have it. */
static bool use_prefix(struct session *session, struct subject *subject, bool is_traced,
                       struct error *err)
{
    const struct location location = locate(session, (struct wish){FOR_USE});
    const bool is_guess = !location.root || location.origin == ORIGIN_DATA;
    struct usage usage;

    subject->prefix = is_guess ? prefix_in_run_path(session->arena, &subject->targets) : NULL;
    if (subject->prefix || !location.root)
        return true;
    if (!usage_open(session, (struct wish){FOR_USE}, &usage, err) ||
        !usage_check(session, &usage, STATES(UNHOOKED), err))
        return false;
    subject->prefix = usage.prefix.root;
    return location.origin == ORIGIN_ACTIVATED ||
           (!is_traced && (is_guess || location.origin == ORIGIN_ENVIRONMENT)) ||
           subject_activate(subject, subject->prefix, err);
}

static bool run_command(struct arena *arena, struct bundle *bundle, struct subject *subject,
                        struct error *err)
{
    struct trace *trace = bundle->trace;

    trace->command.environment = subject->environment;
    if (!trace_run(arena, trace, err) || !interrupt_check(err))
        return false;
    if (trace->failed) {
        error_set(err, ERROR_FAILED, "the command %s, so it may not have loaded all that it needs",
                  process_describe(arena, &trace->command.result));
        if (!subject->prefix)
            error_offer_setting(err, SETTING_PREFIX, "runs it with that toolkit activated");
        return error_hint(err, "naming its files in place of the command\tthey are only read");
    }
    if (!trace->logs) {
        error_set(err, ERROR_FAILED,
                  "the loader kept no log: the command is static or setuid, or clears LD_DEBUG");
        return error_hint(err, "naming its files in place of the command\tthey are only read");
    }
    vec_each (gap, &trace->gaps)
        strings_printf(arena, &bundle->warnings, "the trace may lack libraries: %s", *gap);
    if (subject->session->local.driver.state != DRIVER_WORKING)
        strings_push(arena, &bundle->warnings,
                     "the trace may lack libraries: the command had no GPU to run on");
    subject->trace = trace;
    return true;
}

/* A program in the bundle's folder finds the last run's copies, which must not be this run's. */
static void hide_earlier(struct arena *arena, const struct bundle *bundle,
                         const struct bundle_files *earlier, struct subject *subject)
{
    vec_each (file, earlier) {
        const char *path = path_join(arena, bundle->folder, file->path);
        const char *real = file_resolve(arena, path);

        if (file->is_preexisting)
            continue;
        map_put(arena, &subject->assumed.sources, path, "");
        if (real && file_info_nofollow(path).type == FILE_REGULAR)
            map_put(arena, &subject->assumed.sources, real, "");
    }
}

static bool add_licences(struct arena *arena, struct bundle *bundle, struct bundled *library,
                         struct error *err)
{
    const char *folder =
        bundle_licence_folder(arena, library->product, library->provenance.version);
    const char *last = NULL;

    vec_each (source, &library->provenance.licences) {
        const char *path = path_join(arena, folder, path_name(*source));
        struct buffer text;

        if (!file_read_regular(arena, *source, LICENCE_SIZE_LIMIT, &text, err))
            return false;

        enum permission permission = licence_permission(text.text, library->name);
        if (!last || permission > library->permission) {
            library->permission = permission;
            last = path;
        }
        if (!bundle_files_find(&bundle->files, path))
            vec_push(arena, &bundle->files, (struct bundle_file){path, *source});
    }
    if (!last)
        strings_add(arena, &bundle->warnings,
                    arena_printf(arena, "found no licence for %s; add it yourself",
                                 library->provenance.is_packaged
                                     ? product_title(library->product)
                                     : arena_printf(arena, "the libraries from %s",
                                                    path_parent(arena, library->file->path))));
    else if (library->permission < PERMISSION_LISTED)
        strings_printf(arena, &bundle->warnings, "%s does not list %s as distributable", last,
                       library->name);
    return true;
}

/* A second name is a link, so that the loader takes both for one library. */
static bool list_files(struct arena *arena, struct bundle *bundle, struct error *err)
{
    const char *folder = library_folders()->bundle;

    vec_each (each, &bundle->selection.libraries) {
        struct bundled *library = *each;

        vec_each (name, &library->names) {
            bool is_link = file_has_links && !text_equal(*name, library->name);

            vec_push(arena, &bundle->files,
                     (struct bundle_file){path_join(arena, folder, *name), library->file->path,
                                          is_link ? library->name : NULL, library});
        }
        if (!add_licences(arena, bundle, library, err))
            return false;
    }
    return true;
}

static bool load_copies(struct session *session, struct bundle *bundle, struct error *err)
{
    struct arena *arena = session->arena;
    const char *folder = path_join(arena, bundle->folder, library_folders()->bundle);
    const struct verify_options options = {folder, .packages = &(struct packages){0},
                                           .host = &session->local};
    struct strings bound = {0}, skipped = {0};

    vec_each (library, &bundle->selection.libraries) {
        const char *name = (*library)->name, *path = path_join(arena, folder, name);
        struct load load;

        if (file_is_among(path, &bound))
            continue;
        if (!load_library(arena, &options, path, NULL, &load, err))
            return false;
        strings_extend(arena, &bound, &load.bound);
        if (load.check.outcome == OUTCOME_SKIPPED)
            strings_printf(arena, &skipped, "%s %s", name, load.check.detail);
        if (load.check.outcome == OUTCOME_FAILED) {
            bundle->loads = load.check;
            error_set(err, ERROR_VERIFY, "%s %s\nit is a copy of %s", path, load.check.detail,
                      (*library)->file->path);
            return error_offer(err, ACTION_DIAGNOSE, .operands = strings_of(arena, path));
        }
    }
    bundle->loads = (struct check){
        skipped.count < bundle->selection.libraries.count ? OUTCOME_PASSED : OUTCOME_SKIPPED,
        skipped.count ? strings_join(arena, &skipped, "; ") : NULL};
    return true;
}

bool bundle_run(struct session *session, struct bundle *bundle, struct error *err)
{
    struct arena *arena = session->arena;
    struct subject subject = {session,
                              doctor_system(),
                              bundle->targets,
                              bundle->names,
                              .environment = env_all(arena),
                              .skips_toolkits = true};
    struct bundle_files earlier = {0};

    if (!bundle_list_read(arena, bundle->folder, &earlier, err))
        return false;
    if (subject.system->complete_subject)
        subject.system->complete_subject(session, &subject);
    use_python(session, bundle);
    hide_earlier(arena, bundle, &earlier, &subject);
    if (!use_prefix(session, &subject, bundle->trace != NULL, err) ||
        (bundle->trace && !run_command(arena, bundle, &subject, err)))
        return false;

    struct snapshot *snapshot = examine_needs(&subject);
    struct wants wants;
    if (!wants_of(snapshot, &wants, &bundle->warnings, err) ||
        !selection_make(session, snapshot, &wants, &bundle->selection, &bundle->warnings, err) ||
        !list_files(arena, bundle, err) ||
        !bundle_write(arena, bundle->folder, &bundle->files, session->settings.dry_run,
                      &bundle->notes, err))
        return false;
    bundle->requirements = requirements_of(snapshot, &wants, &bundle->selection);
    return session->settings.dry_run || load_copies(session, bundle, err);
}
