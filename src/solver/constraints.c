#include "solver/constraints.h"

#include "catalog/releases.h"

struct trial {
    struct arena *arena;
    const struct host *host;
    const struct request *request;
    struct release release;
    const char *minor; /* the release as "12.4" */
    struct verdict *verdict;
};

const char *host_says(struct arena *arena, const struct host *host, const char *text)
{
    return host && host->name ? arena_printf(arena, "%s: %s", host->name, text) : text;
}

const char *driver_ceiling_text(struct arena *arena, const struct driver *driver)
{
    const char *name = driver->zluda ? "ZLUDA"
                       : driver->version.branch
                           ? arena_printf(arena, "driver %s", driver->version.text)
                           : "the driver";

    return arena_printf(arena, "%s supports up to CUDA %s", name,
                        release_minor_text(arena, driver->cuda));
}

PRINTF(4, 5)
static bool reject(struct trial *trial, enum rule rule, const char *what, const char *why, ...)
{
    va_list arguments;

    va_start(arguments, why);
    *trial->verdict = (struct verdict){
        rule, trial->host, what,
        host_says(trial->arena, trial->host, arena_vprintf(trial->arena, why, arguments))};
    va_end(arguments);
    return false;
}

PRINTF(2, 3) static bool warn(struct trial *trial, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    strings_add(
        trial->arena, &trial->verdict->warnings,
        host_says(trial->arena, trial->host, arena_vprintf(trial->arena, format, arguments)));
    va_end(arguments);
    return true;
}

static const char *driver_needed(const struct trial *trial)
{
    const char *version = table_driver_for(trial->release);

    if (trial->host->platform == PLATFORM_JETSON) /* its driver comes only with JetPack */
        return "a newer JetPack";
    return version ? arena_printf(trial->arena, "%s or later", version) : "a newer driver";
}

static bool check_driver(struct trial *trial)
{
    const struct driver *driver = &trial->host->driver;

    if (!driver->cuda.major || release_compare_minor(trial->release, driver->cuda) <= 0)
        return true;

    const char *ceiling = driver_ceiling_text(trial->arena, driver);
    if (trial->request->allow_newer_minor && trial->release.major == driver->cuda.major)
        return warn(trial, "%s: native code from CUDA %s will run, but its PTX will not load",
                    ceiling, trial->minor);

    return reject(trial, RULE_DRIVER, "is newer than this driver supports", "%s; CUDA %s needs %s",
                  ceiling, trial->minor, driver_needed(trial));
}

static bool check_platform(struct trial *trial)
{
    return table_has_platform(trial->release, trial->host->platform) ||
           reject(trial, RULE_PLATFORM, "has no build for this platform",
                  "NVIDIA published no archives of CUDA %s for %s", trial->minor,
                  platform_name(trial->host->platform));
}

static bool check_gpu(struct trial *trial, const struct gpu *gpu)
{
    struct arena *arena = trial->arena;
    struct gpu_support support = table_gpu_support(gpu->sm);
    unsigned target = table_native_target(gpu->sm, trial->release);
    const char *card = gpu->name ? arena_printf(arena, "%s (sm_%u)", gpu->name, gpu->sm)
                                 : arena_printf(arena, "sm_%u", gpu->sm);

    if (support.last.major && release_compare_minor(trial->release, support.last) > 0)
        return reject(trial, RULE_GPU, "cannot compile for this GPU",
                      "CUDA %s is the last release for %s", release_minor_text(arena, support.last),
                      card);
    if (release_compare_minor(trial->release, support.first) >= 0)
        return true;
    if (target)
        return warn(trial,
                    "CUDA %s predates %s, which will run sm_%u code; CUDA %s is the first "
                    "to compile for it",
                    trial->minor, card, target, release_minor_text(arena, support.first));
    /* Our kernel would run there as PTX, but cuBLAS and its kin need native code. */
    return reject(trial, RULE_GPU, "is too old for this GPU", "%s needs CUDA %s or later", card,
                  release_minor_text(arena, support.first));
}

static bool check_gpus(struct trial *trial)
{
    /*
     * ZLUDA compiles PTX for another maker's card, and makes up the architecture that it reports.
     */
    if (!trial->host->driver.zluda)
        vec_each (gpu, &trial->host->gpus)
            if (gpu->sm && !check_gpu(trial, gpu))
                return false;
    return true;
}

static bool check_glibc(struct trial *trial)
{
    struct version found = trial->host->glibc;
    struct version needed = table_glibc_for(trial->release);

    return !found.count || version_compare(found, needed) >= 0 ||
           reject(trial, RULE_GLIBC, "needs a newer glibc",
                  "glibc is %s; CUDA %s needs %s or later", version_text(trial->arena, found),
                  trial->minor, version_text(trial->arena, needed));
}

struct verdict verdict_of(struct arena *arena, const struct hosts *hosts,
                          const struct request *request, struct release release)
{
    struct verdict verdict = {0};
    struct trial trial = {arena,   NULL, request, release, release_minor_text(arena, release),
                          &verdict};

    if (release_compare(release, OLDEST_INSTALLABLE) < 0) {
        reject(&trial, RULE_UNPUBLISHED, "cannot be installed",
               "NVIDIA published no compiler archive before CUDA %s: older releases come only as "
               "whole installers",
               release_text(arena, OLDEST_INSTALLABLE));
        return verdict;
    }
    if (table_is_outgrown(release))
        warn(&trial,
             "CUDA %s is newer than this cudafetch: which GPUs it dropped and which glibc "
             "it needs are unknown",
             trial.minor);
    vec_each (host, hosts) {
        trial.host = host;
        if (!check_driver(&trial) || !check_platform(&trial) || !check_gpus(&trial) ||
            !check_glibc(&trial))
            break;
    }
    return verdict;
}
