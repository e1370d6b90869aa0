#include "doctor/scan.h"

#include "catalog/soname.h"
#include "os/folder.h"
#include "os/system.h"
#include "util/path.h"

enum {
    MAX_DEPTH = 32
};

struct walk {
    struct exam *exam;
    struct survey survey;
    struct map seen; /* the address of each file's record, as text */
};

static bool is_library_name(const char *name)
{
    return text_ends(name, ".so") || text_matches(name, "*.so.[0-9]*");
}

static void add_spare(struct walk *walk, const char *path)
{
    if (soname_identify(path_name(path)).component)
        strings_add(walk->exam->arena, &walk->survey.spares, path);
}

static void add_file(struct walk *walk, const char *path)
{
    struct arena *arena = walk->exam->arena;
    const struct object *object = loader_open(&walk->exam->loader, path);

    map_add(arena, &walk->survey.names, path_name(path));
    add_spare(walk, path);
    if (map_add(arena, &walk->seen, arena_printf(arena, "%p", (const void *)object->elf)))
        vec_push(arena, &walk->survey.files, object);
}

static void note_source(struct walk *walk, const char *path)
{
    struct arena *arena = walk->exam->arena;
    const char *setup =
        text_equal(path_name(path), "setup.py") ? file_text(arena, path, MIB) : NULL;

    if (survey_site_of(arena, path))
        return; /* installed packages carry sources that nobody is about to build */
    if (setup && strstr(setup, "CUDAExtension"))
        walk->survey.torch_build = arena_strdup(arena, path);
    else if (text_ends(path, ".cu") && !walk->survey.cuda_source)
        walk->survey.cuda_source = arena_strdup(arena, path);
}

/* Most of an environment is source and headers, and is passed over by name alone. */
static bool is_irrelevant(const char *name)
{
    const char *dot = strrchr(name, '.');

    return dot ? text_matches(dot, ".py .pyc .pyi .h .hpp .cuh .dist-info .git")
               : text_matches(name, "__pycache__ include stubs");
}

/* Links to folders are not followed: they lead in circles, or out of what was asked for. */
static void walk_folder(struct walk *walk, const char *folder, unsigned depth)
{
    AUTO(arena) struct arena scratch = {0};
    struct strings names = folder_names(&scratch, folder);

    vec_each (name, &names) {
        if (text_equal(*name, "setup.py") || text_ends(*name, ".cu"))
            note_source(walk, path_join(&scratch, folder, *name));
        if (is_irrelevant(*name))
            continue;

        const char *path = path_join(&scratch, folder, *name);
        struct file_info info = file_info_at(AT_FDCWD, path);
        bool program = info.type == FILE_REGULAR && (info.mode & 0111) && !strchr(*name, '.');

        if (info.type == FILE_FOLDER && depth < MAX_DEPTH)
            walk_folder(walk, path, depth + 1);
        else if (program || (is_library_name(*name) && file_info(path).type == FILE_REGULAR))
            add_file(walk, arena_strdup(walk->exam->arena, path));
    }
}

static void add_spares_in(struct walk *walk, const char *root, const char *folders)
{
    struct arena *arena = walk->exam->arena;
    struct strings patterns = strings_split(arena, root ? folders : NULL, " ");

    vec_each (pattern, &patterns) {
        struct strings paths = folder_glob(arena, root, path_join(arena, *pattern, "lib[cn]*.so*"));

        vec_each (path, &paths)
            add_spare(walk, *path);
    }
}

static void find_spares(struct walk *walk)
{
    const char *wheels = "nvidia/*/lib torch/lib";
    const char *toolkit = "lib64 lib extras/CUPTI/lib64";
    struct exam *exam = walk->exam;

    vec_each (target, &exam->targets)
        add_spares_in(walk, survey_site_of(exam->arena, *target), wheels);
    vec_each (site, &exam->python.sites)
        add_spares_in(walk, *site, wheels);
    add_spares_in(walk, exam->python.conda ? exam->python.root : NULL, "lib");
    add_spares_in(walk, exam->prefix, "lib64");
    add_spares_in(walk, env_get("CUDA_HOME"), toolkit);
    add_spares_in(walk, env_get("CUDA_PATH"), toolkit);
    add_spares_in(walk, "/",
                  "usr/local/cuda*/lib64 usr/local/cuda*/extras/CUPTI/lib64 opt/cuda/lib64");
}

/* The folder directly below site-packages that holds the path, or null. */
static const char *package_of(struct arena *arena, const char *path)
{
    const char *site = survey_site_of(arena, path);
    const char *rest = site ? path_below(path, site) : NULL;

    return rest ? path_join(arena, site, arena_strndup(arena, rest, strcspn(rest, "/"))) : NULL;
}

static void weigh_packages(struct arena *arena, struct survey *survey)
{
    vec_each (file, &survey->files) {
        uint32_t own = soname_majors_of((*file)->elf);
        const char *package = own ? package_of(arena, (*file)->path) : NULL;
        uint32_t *shared = package ? (uint32_t *)map_get(&survey->packages, package) : NULL;

        if (shared) {
            *shared &= own;
        } else if (package && !text_ends(package, "/nvidia")) {
            shared = arena_new(arena, uint32_t);
            *shared = own;
            map_put(arena, &survey->packages, package, shared);
        }
    }
}

uint32_t survey_majors_of(struct arena *arena, const struct survey *survey,
                          const struct object *file)
{
    uint32_t own = soname_majors_of(file->elf);
    const char *package = own ? package_of(arena, file->path) : NULL;
    const uint32_t *shared = package ? map_get(&survey->packages, package) : NULL;

    return shared && (own & *shared) ? own & *shared : own;
}

struct survey survey_take(struct exam *exam)
{
    struct walk walk = {exam};

    vec_each (path, exam->targets.count ? &exam->targets : &exam->python.sites) {
        if (file_is_folder(*path))
            walk_folder(&walk, *path, 0);
        else if (text_matches(path_name(*path), "setup.py *.cu"))
            note_source(&walk, *path);
        else
            add_file(&walk, *path);
    }
    find_spares(&walk);
    weigh_packages(exam->arena, &walk.survey);
    exam->report.files = walk.survey.files.count;
    return walk.survey;
}

const char *survey_site_of(struct arena *arena, const char *path)
{
    for (const char *folder = path; strstr(folder, "-packages");
         folder = path_parent(arena, folder))
        if (text_matches(path_name(folder), "site-packages dist-packages"))
            return folder;
    return NULL;
}
