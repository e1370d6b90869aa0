
#include "doctor/collect/collect.h"

#include "builds/source_tree.h"
#include "doctor/system/system.h"
#include "os/folder.h"
#include "prefix/prefix.h"
#include "python/environment.h"
#include "python/packages.h"

enum {
    MAX_DEPTH = 32,
    PLUGIN_DEPTH = 4
};

struct walk {
    struct snapshot *snapshot;
    struct strings targets;
    struct scan scan;
    struct map seen; /* the address of each file's record, as text */
};

static void add_file(struct walk *walk, const char *path)
{
    struct arena *arena = walk->snapshot->arena;
    const struct object *object = loader_open(&walk->snapshot->loader, path);

    map_add(arena, &walk->scan.names, library_name_key(arena, path_name(path)));
    if (library_kind_of(path_name(path)) == LIBRARY_CUDA)
        strings_add(arena, &walk->scan.copies, path);
    if (object->binary->program)
        map_put(arena, &walk->scan.programs, path_parent(arena, path), object);
    if (map_add(arena, &walk->seen, arena_printf(arena, "%p", (const void *)object->binary)))
        vec_push(arena, &walk->scan.files, object);
}

/* Most of an environment is source and headers, and is passed over by name alone. */
static bool is_irrelevant(const struct walk *walk, const char *name)
{
    const char *dot = strrchr(name, '.');

    if (text_equal(name, PREFIX_PRIVATE)) /* without links, the prefix has those files too */
        return !file_has_links || walk->snapshot->subject->skips_toolkits;
    return dot ? text_matches(dot, ".py .pyc .pyi .h .hpp .cuh .dist-info .git")
               : text_matches(name, "__pycache__ include stubs");
}

/* In a folder that the user named, "solver-1.2" or "model.bin" may be one too. */
static bool is_program(const struct walk *walk, const char *path, unsigned mode)
{
    if (!file_has_execute_bits)
        return library_name_matches(path, "*.exe");
    return (mode & 0111) && (!strchr(path_name(path), '.') ||
                             (walk->snapshot->targets.count &&
                              loader_read(&walk->snapshot->loader, path)->state == BINARY_USABLE));
}

/*
 * A Windows program may open any DLL in or below its folder, as Ollama opens
 * lib/ollama/cuda_v12/ggml-cuda.dll. `others` is the folder above that has its own program.
 */
static void add_plugins(struct walk *walk, const char *folder, const char *others, unsigned depth)
{
    AUTO(arena) struct arena scratch = {0};
    struct snapshot *snapshot = walk->snapshot;
    struct strings names = folder_names(&scratch, folder);

    if (depth && (site_is_named(path_name(folder)) || python_is_environment(&scratch, folder)))
        return;
    if (depth && !others && folder_glob(&scratch, folder, "*.exe").count)
        others = arena_strdup(snapshot->arena, folder);
    vec_each (name, &names) {
        const char *path = path_join(&scratch, folder, *name);
        const struct object *dll =
            library_name_matches(*name, "*.dll")
                ? loader_open(&snapshot->loader, arena_strdup(snapshot->arena, path))
                : NULL;

        if (dll && object_uses_cuda(dll) && others)
            remark_unchecked(&snapshot->remarks, others,
                             "it has CUDA code and programs of its own; name it to judge it");
        else if (dll && object_uses_cuda(dll))
            add_file(walk, dll->path);
        else if (!dll && depth < PLUGIN_DEPTH && **name != '.' && !is_irrelevant(walk, *name) &&
                 file_info_nofollow(path).type == FILE_FOLDER)
            add_plugins(walk, path, others, depth + 1);
    }
}

/* Where only its own hook gives its modules their DLLs, the snapshot cannot speak for it. */
static bool leaves_out(struct walk *walk, const char *folder)
{
    struct snapshot *snapshot = walk->snapshot;

    if (!snapshot->system->modules_ignore_path || !python_is_environment(snapshot->arena, folder) ||
        (snapshot->python.root && file_same(folder, snapshot->python.root)))
        return false;
    remark_unchecked(&snapshot->remarks, arena_strdup(snapshot->arena, folder),
                     "it is a Python environment of its own; name it alone to judge it");
    return true;
}

/* Without links, a toolkit's files lie at the top of its prefix. */
static bool is_skipped_prefix(const struct walk *walk, const struct strings *names)
{
    return walk->snapshot->subject->skips_toolkits && !file_has_links &&
           strings_has(names, PREFIX_PRIVATE);
}

/* Links to folders are not followed: they lead in circles, or out of what was asked for. */
static void walk_folder(struct walk *walk, const char *folder, unsigned depth)
{
    AUTO(arena) struct arena scratch = {0};
    struct strings names = folder_names(&scratch, folder);

    if (depth && (leaves_out(walk, folder) || is_skipped_prefix(walk, &names)))
        return;
    if (site_is_named(path_name(folder)))
        strings_add(walk->snapshot->arena, &walk->scan.sites,
                    arena_strdup(walk->snapshot->arena, folder));
    vec_each (name, &names) {
        if (is_irrelevant(walk, *name))
            continue;

        const char *path = path_join(&scratch, folder, *name);
        struct file_info info = file_info_nofollow(path);
        bool program = info.type == FILE_REGULAR && is_program(walk, path, info.mode);

        if (info.type == FILE_FOLDER && depth < MAX_DEPTH)
            walk_folder(walk, path, depth + 1);
        else if (program || (library_name_is_shared(*name) && file_info(path).type == FILE_REGULAR))
            add_file(walk, arena_strdup(walk->snapshot->arena, path));
    }
}

static void add_copies_in(struct walk *walk, const char *root, const char *folders)
{
    struct strings paths =
        library_files(walk->snapshot->arena,
                      root ? file_absolute(walk->snapshot->arena, root) : NULL, folders, NULL);

    strings_extend(walk->snapshot->arena, &walk->scan.copies, &paths);
}

static void find_copies(struct walk *walk)
{
    const struct library_folders *folders = library_folders();
    const char *wheels = arena_printf(walk->snapshot->arena, "%s torch/lib", folders->wheels);
    const struct snapshot *snapshot = walk->snapshot;

    vec_each (target, &walk->targets)
        add_copies_in(walk, site_of(snapshot->arena, *target), wheels);
    vec_each (site, &snapshot->python.sites)
        add_copies_in(walk, *site, wheels);
    add_copies_in(walk, snapshot->python.conda ? snapshot->python.root : NULL, folders->conda);
    add_copies_in(walk, snapshot->prefix, folders->prefix);
    add_copies_in(walk, snapshot_variable(snapshot, "CUDA_HOME"), folders->toolkit);
    add_copies_in(walk, snapshot_variable(snapshot, "CUDA_PATH"), folders->toolkit);

    struct strings sdk = toolkits_sdk_libraries(snapshot->arena, &snapshot->environment);
    vec_each (folder, &sdk)
        add_copies_in(walk, path_parent(snapshot->arena, *folder), path_name(*folder));

    const char *top =
        folders->installed_below ? snapshot_variable(snapshot, folders->installed_below) : "/";
    add_copies_in(walk, top, folders->installed);
    if (snapshot->system->modules_ignore_path)
        vec_each (folder, &snapshot->loader.library_path)
            add_copies_in(walk, *folder, ".");
}

static void weigh_packages(struct arena *arena, struct scan *scan)
{
    vec_each (file, &scan->files) {
        uint32_t own = object_majors(*file);
        const char *package = own ? site_package_of(arena, (*file)->path) : NULL;
        uint32_t *shared = package ? (uint32_t *)map_get(&scan->packages, package) : NULL;

        if (shared) {
            *shared &= own;
        } else if (package && !text_ends(package, "/nvidia")) {
            shared = arena_new(arena, uint32_t);
            *shared = own;
            map_put(arena, &scan->packages, package, shared);
        }
    }
}

static bool is_examined(const struct walk *walk, const struct consumer *consumer)
{
    vec_each (file, &walk->scan.files)
        if (consumer_has_file(consumer, (*file)->path))
            return true;
    return strings_has(&walk->scan.sites, consumer->site);
}

static void find_packages(struct walk *walk)
{
    struct arena *arena = walk->snapshot->arena;
    struct strings sites = {0};
    struct consumers all = {0};

    strings_extend(arena, &sites, &walk->scan.sites);
    vec_each (target, &walk->targets)
        if (site_of(arena, *target))
            strings_add(arena, &sites, site_of(arena, *target));
    vec_each (site, &sites)
        consumers_find(arena, *site, &all);
    vec_each (site, &walk->snapshot->python.sites)
        strings_add(arena, &sites, *site);
    vec_each (site, &sites)
        distributions_add(arena, *site, walk->snapshot->host->platform, &walk->scan.distributions);
    vec_each (consumer, &all)
        if (is_examined(walk, consumer))
            vec_push(arena, &walk->scan.consumers, *consumer);
}

/* One file of a consumer is enough for the scan to know it. */
static const char *loaded_file_of(const struct trace *trace, const struct consumer *consumer)
{
    vec_each (process, &trace->processes)
        vec_each (load, &(*process)->loads)
            if ((*load)->path && consumer_has_file(consumer, (*load)->path))
                return (*load)->path;
    return NULL;
}

void collect_scan(struct snapshot *snapshot)
{
    const struct trace *trace = snapshot->subject->trace;
    struct walk walk = {snapshot,
                        trace ? trace_requesters(snapshot->arena, trace) : snapshot->targets};

    vec_each (consumer, &snapshot->python.consumers)
        if (trace && loaded_file_of(trace, consumer))
            strings_add(snapshot->arena, &walk.targets, loaded_file_of(trace, consumer));
    vec_each (path, walk.targets.count ? &walk.targets : &snapshot->python.sites) {
        if (file_is_folder(*path))
            walk_folder(&walk, *path, 0);
        else if (!source_tree_has_file(path_name(*path)))
            add_file(&walk, *path);
    }
    if (snapshot->program && strings_has(&walk.targets, snapshot->program->path))
        add_plugins(&walk, path_parent(snapshot->arena, snapshot->program->path), NULL, 0);
    find_copies(&walk);
    find_packages(&walk);
    weigh_packages(snapshot->arena, &walk.scan);
    snapshot->scan = walk.scan;
}
