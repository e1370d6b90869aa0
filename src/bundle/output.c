#include "bundle/output.h"

#include "binary/binary.h"
#include "cache/ownership.h"
#include "ops/trust.h"
#include "os/system.h"
#include "os/thread.h"

#define LOCK_NAME ".cudafetch-lock"

/* One file to hash, or to copy. */
struct file_job {
    const char *from, *to;
    struct file_sums sums;
    bool succeeded;
    struct error error;
};

struct file_jobs {
    VEC(struct file_job *);
};

struct destination {
    struct arena *arena;
    const char *folder;
    struct bundle_files *files;
    struct bundle_files earlier;
    struct map hashes; /* the job for each path */
    struct {
        VEC(const struct bundle_file *);
    } absent; /* the files that the folder does not have yet */
    struct strings stale;
};

static bool copy(const char *from, const char *to, struct error *err)
{
    AUTO(file) struct file source = {0};
    AUTO(file) struct file copied = {0};

    return file_open_existing(from, &source, err) && file_open_new(to, &copied, err) &&
           (((file_reflink(source, copied) || file_copy(source, copied, err)) &&
             file_close(&copied, err)) ||
            error_wrap(err, "cannot copy %s", from));
}

static void do_job(void *context, size_t index)
{
    struct file_job *job = ((const struct file_jobs *)context)->items[index];

    job->succeeded = job->to ? copy(job->from, job->to, &job->error)
                             : file_digest(job->from, &job->sums, &job->error);
}

static struct file_job *add_job(struct arena *arena, struct file_jobs *jobs, const char *from,
                                const char *to)
{
    struct file_job *job = arena_new(arena, struct file_job);

    job->from = from;
    job->to = to;
    job->sums.size = file_info(from).size;
    vec_push(arena, jobs, job);
    return job;
}

static int compare_jobs(const void *first, const void *second)
{
    uint64_t a = (*(struct file_job *const *)first)->sums.size;
    uint64_t b = (*(struct file_job *const *)second)->sums.size;

    return (a < b) - (a > b);
}

static bool run_jobs(struct file_jobs *jobs, struct error *err)
{
    vec_sort(jobs, compare_jobs);
    thread_spread(cpu_count(), jobs->count, do_job, jobs);
    vec_each (job, jobs)
        if (!(*job)->succeeded)
            return error_pass(err, &(*job)->error);
    return true;
}

static const char *place_of(const struct destination *output, const struct bundle_file *file)
{
    return path_join(output->arena, output->folder, file->path);
}

static void want_hash(struct destination *output, struct file_jobs *jobs, const char *path)
{
    if (!map_get(&output->hashes, path))
        map_put(output->arena, &output->hashes, path, add_job(output->arena, jobs, path, NULL));
}

static bool hash_all(struct destination *output, struct error *err)
{
    const struct bundle_files *lists[] = {output->files, &output->earlier};
    struct file_jobs jobs = {0};

    vec_each (file, output->files)
        want_hash(output, &jobs, file->source);
    array_each (list, lists)
        vec_each (file, *list)
            if (file_info_nofollow(place_of(output, file)).type == FILE_REGULAR)
                want_hash(output, &jobs, place_of(output, file));
    if (!run_jobs(&jobs, err))
        return false;
    vec_each (file, output->files) {
        const struct file_job *job = map_get(&output->hashes, file->source);

        file->digest = job->sums.digest;
        file->size = job->sums.size;
    }
    return true;
}

/* Whether the folder has just this file in its place. */
static bool is_there(const struct destination *output, const struct bundle_file *file)
{
    const char *place = place_of(output, file);
    const struct file_job *job = map_get(&output->hashes, place);

    return file->link ? text_equal(link_target(output->arena, place), file->link)
                      : job && file_info_nofollow(place).type == FILE_REGULAR &&
                            digest_equal(&job->sums.digest, &file->digest);
}

/* After a run that was cut short, the list has two entries for a path. */
static bool is_ours(const struct destination *output, const char *path)
{
    vec_each (file, &output->earlier)
        if (library_name_equal(file->path, path) && !file->is_preexisting && is_there(output, file))
            return true;
    return false;
}

static bool stays_inside(const struct destination *output, const struct bundle_file *file)
{
    struct arena *arena = output->arena;
    const char *top = trust_destination(arena, output->folder);
    const char *parent = trust_destination(arena, path_parent(arena, place_of(output, file)));

    return top && parent && path_below(parent, top);
}

static bool plan_files(struct destination *output, struct error *err)
{
    struct arena *arena = output->arena;
    struct strings obstacles = {0};

    vec_each (file, output->files) {
        const char *place = place_of(output, file);

        if (!stays_inside(output, file)) {
            error_set(err, ERROR_USAGE, "will not write to %s\na link on the way leads out of %s",
                      path_parent(arena, place), output->folder);
            return error_hint(err, IN_THE_WAY);
        }
        if (is_there(output, file))
            file->is_preexisting = !is_ours(output, file->path);
        else if (file_info_nofollow(place).type == FILE_ABSENT || is_ours(output, file->path))
            vec_push(arena, &output->absent, file);
        else
            strings_push(arena, &obstacles, place);
    }
    if (!obstacles.count)
        return true;
    error_set(err, ERROR_USAGE, "will not overwrite what cudafetch did not write, or has changed");
    vec_each (obstacle, &obstacles)
        error_append(err, "%s", *obstacle);
    return error_hint(err, IN_THE_WAY);
}

static void plan_stale(struct destination *output, bool dry_run, struct strings *notes)
{
    struct arena *arena = output->arena;

    vec_each (file, &output->earlier) {
        const char *place = place_of(output, file);

        if (bundle_files_find(output->files, file->path) || file->is_preexisting ||
            file_info_nofollow(place).type == FILE_ABSENT || !stays_inside(output, file))
            continue;
        if (!is_ours(output, file->path))
            strings_add(
                arena, notes,
                arena_printf(arena, "kept %s, which is no longer needed but has changed", place));
        else if (strings_add(arena, &output->stale, place) && !dry_run)
            strings_printf(arena, notes, "removed %s, which is no longer needed", place);
    }
}

static const char *stale_need_of(const struct destination *output, const char *path)
{
    AUTO(arena) struct arena scratch = {0};
    struct binary binary = binary_read(&scratch, path);

    strings_extend(&scratch, &binary.needed, &binary.delayed);
    vec_each (name, &binary.needed)
        vec_each (stale, &output->stale)
            if (library_name_equal(path_name(*stale), *name))
                return *stale;
    return NULL;
}

/* The last run may have been for another program, which still lies in the folder. */
static bool check_stale_unused(const struct destination *output, struct error *err)
{
    if (!output->stale.count)
        return true;

    const struct strings files = folder_walk(output->arena, output->folder).files;
    vec_each (file, &files) {
        const char *path = path_join(output->arena, output->folder, *file);
        const char *stale = text_matches(*file, ".* */.*") || is_ours(output, *file)
                                ? NULL
                                : stale_need_of(output, path);

        if (!stale)
            continue;
        error_set(err, ERROR_USAGE,
                  "will not remove %s\n%s needs it, and this bundle replaces the last one", stale,
                  path);
        error_hint(err, "naming that file too, or another folder");
        return error_hint(err, "deleting the library yourself");
    }
    return true;
}

static const char *staged(const struct destination *output, const char *stage, size_t index)
{
    return arena_printf(output->arena, "%s/%zu", stage, index);
}

static bool fill_stage(const struct destination *output, const char *stage, struct error *err)
{
    struct file_jobs jobs = {0};

    for (size_t i = 0; i < output->absent.count; i++) {
        const struct bundle_file *file = output->absent.items[i];

        if (!file->link)
            add_job(output->arena, &jobs, file->source, staged(output, stage, i));
        else if (!link_create(staged(output, stage, i), file->link, err))
            return false;
    }
    if (!run_jobs(&jobs, err))
        return false;
    vec_each (file, &output->absent)
        if (!folder_create(path_parent(output->arena, place_of(output, *file)), err))
            return false;
    return true;
}

/* Meanwhile the list has the files of both runs, so that a kill leaves none unaccounted for. */
static bool publish(const struct destination *output, const char *stage, struct error *err)
{
    struct arena *arena = output->arena;
    struct bundle_files both = {0};

    vec_each (file, &output->earlier)
        vec_push(arena, &both, *file);
    vec_each (file, &output->absent)
        vec_push(arena, &both, **file);
    if (output->absent.count && !bundle_list_write(arena, output->folder, &both, err))
        return false;
    for (size_t i = 0; i < output->absent.count; i++)
        if (!file_publish(staged(output, stage, i), place_of(output, output->absent.items[i]), err))
            return false;
    vec_each (path, &output->stale) {
        if (!folder_remove(*path, err))
            return false;
        if (licence_is_named(path_name(*path)) && folder_remove_if_empty(path_parent(arena, *path)))
            folder_remove_if_empty(path_join(arena, output->folder, BUNDLE_LICENCES));
    }
    return folder_create(path_join(arena, output->folder, library_folders()->bundle), err) &&
           bundle_list_write(arena, output->folder, output->files, err);
}

static bool update(struct destination *output, bool dry_run, struct strings *notes,
                   struct error *err)
{
    AUTO(scratch) struct scratch stage = {0};
    struct strings done = {0};

    if (!bundle_list_read(output->arena, output->folder, &output->earlier, err) ||
        !hash_all(output, err) || !plan_files(output, err))
        return false;
    plan_stale(output, dry_run, &done);
    if (!check_stale_unused(output, err))
        return false;
    if (!dry_run && (!scratch_create(output->arena, output->folder, &stage, err) ||
                     !fill_stage(output, stage.path, err) || !publish(output, stage.path, err)))
        return false;
    strings_extend(output->arena, notes, &done);
    return true;
}

static int compare_files(const void *first, const void *second)
{
    return strcmp(((const struct bundle_file *)first)->path,
                  ((const struct bundle_file *)second)->path);
}

bool bundle_write(struct arena *arena, const char *folder, struct bundle_files *files, bool dry_run,
                  struct strings *notes, struct error *err)
{
    const char *lock_path = path_join(arena, folder, LOCK_NAME);
    struct destination output = {arena, folder, files};
    AUTO(lock) struct lock lock = {0};

    vec_sort(files, compare_files);
    if (!dry_run && (!folder_create(folder, err) || !lock_wait(&lock, lock_path, false, err)))
        return false;
    if (lock_is_held(&lock))
        scratch_sweep(folder, 0);

    bool done = update(&output, dry_run, notes, err);
    if (!dry_run)
        BEST_EFFORT(ownership_remove_record(lock_path, false, IGNORE_ERROR));
    return done;
}
