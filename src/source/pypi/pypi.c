#include "source/pypi/pypi.h"

#include "source/pypi/index.h"
#include "util/path.h"

/* The toolkit's wheel is for every platform. */
static bool recognise(struct source *source, bool *yes, struct error *err)
{
    struct wheels toolkits;

    if (!pypi_project(source, TOOLKIT_PROJECT, PLATFORM_X86_64, &toolkits, err))
        return false;
    *yes = toolkits.count > 0 || pypi_is_folder(source);
    return true;
}

static struct release release_of_version(struct version version)
{
    return (struct release){version.parts[0], version.parts[1], version.parts[2]};
}

/* Without the toolkit's wheel, nvcc's version or else the runtime's tells the release. */
static void infer_releases(struct arena *arena, const struct wheels *wheels,
                           struct releases *releases)
{
    static const char *const tellers[] = {"cuda_nvcc", "cuda_cudart"};

    array_each (teller, tellers) {
        vec_each (wheel, wheels) {
            struct release release = source_release_of_nvcc(wheel->version);
            bool listed = false;

            vec_each (other, releases)
                listed = listed || release_compare_minor(*other, release) == 0;
            if (!listed && text_equal(wheel_part(arena, wheel->project), *teller))
                releases_add(arena, releases, release);
        }
    }
}

static bool list_releases(struct source *source, enum platform platform, struct releases *releases,
                          struct error *err)
{
    struct wheels wheels;

    if (!pypi_project(source, TOOLKIT_PROJECT, platform, &wheels, err))
        return false;
    vec_each (wheel, &wheels)
        if (!wheel->yanked)
            releases_add(source->arena, releases, release_of_version(wheel->version));
    if (pypi_is_folder(source)) {
        wheels = pypi_folder(source, platform);
        infer_releases(source->arena, &wheels, releases);
    }
    return true;
}

static bool add_package(struct source *source, const struct wheel *wheel, struct packages *packages,
                        struct error *err)
{
    struct arena *arena = source->arena;
    const struct package package = {PACKAGE_WHEEL,
                                    wheel->project,
                                    wheel_part(arena, wheel->project),
                                    version_text(arena, wheel->version),
                                    .url = wheel->url,
                                    .path = wheel->file_name,
                                    .sha256 = wheel->sha256,
                                    .size = wheel->size};

    return source_add_package(source, package, packages, err);
}

/*
 * Only the compiler's and the runtime's versions follow the release. A library's says nothing
 * (cuBLAS 13.2 belongs to CUDA 13.1), so without pins the folder must hold just one of it.
 */
static bool infer_pins(struct source *source, const struct catalog_query *query, struct pins *pins,
                       struct error *err)
{
    struct arena *arena = source->arena;
    struct wheels wheels = pypi_folder(source, query->platform);
    struct release release = query->release;

    vec_each (wheel, &wheels) {
        const char *part = wheel_part(arena, wheel->project);
        struct pin pin = {wheel->project, wheel->version};
        const struct pin *earlier = NULL;

        if (!part || component_is_standalone(part) ||
            !wheel_serves_major(wheel->project, release.major) || !catalog_query_wants(query, part))
            continue;
        if (text_matches(part, "cuda_nvcc cuda_cudart cuda_crt libnvvm cuda_nvrtc"))
            pin.version = (struct version){{release.major, release.minor}, 2};
        vec_each (other, pins)
            earlier = text_equal(other->project, pin.project) ? other : earlier;
        if (!earlier) {
            vec_push(arena, pins, pin);
        } else if (version_compare(earlier->version, pin.version) != 0) {
            error_set(err, ERROR_SOURCE, "cannot tell which of the %s wheels belongs to CUDA %s",
                      wheel->project, release_minor_text(arena, release));
            return error_hint(err, "pip download --no-deps cuda-toolkit==%s\tinto the same folder",
                              release_text(arena, release));
        }
    }
    return true;
}

static bool read_pins(struct source *source, const struct catalog_query *query, struct pins *pins,
                      struct error *err)
{
    const struct wheel *toolkit = NULL;
    struct wheels wheels;
    const char *metadata;

    if (!pypi_project(source, TOOLKIT_PROJECT, query->platform, &wheels, err))
        return false;
    vec_each (wheel, &wheels)
        if (!wheel->yanked &&
            release_compare(release_of_version(wheel->version), query->release) == 0 &&
            (!toolkit || version_compare(wheel->version, toolkit->version) >= 0))
            toolkit = wheel;
    if (!toolkit)
        return !pypi_is_folder(source) || infer_pins(source, query, pins, err);
    if (!pypi_metadata(source, toolkit, &metadata, err))
        return false;
    *pins = pins_parse(source->arena, metadata);
    return true;
}

/* The oldest that the pin allows, which for a range is the one that came with the release. */
static const struct wheel *find_pinned(const struct wheels *wheels, const struct pin *pin)
{
    const struct wheel *best = NULL;

    vec_each (wheel, wheels)
        if (!wheel->yanked && pin_allows(pin, wheel->version) &&
            (!best || version_compare(wheel->version, best->version) < 0))
            best = wheel;
    return best;
}

/* A manifest lists all of a release, but a folder may lack a piece that nvcc cannot do without. */
static bool check_compiler_set(struct arena *arena, const struct packages *packages,
                               struct release release, struct error *err)
{
    static const char *const parts[] = {"cuda_crt", "libnvvm", "cuda_cccl"};

    array_each (part, parts) {
        if (!packages_have_product(packages, "cuda_nvcc") || packages_have_product(packages, *part))
            continue;
        error_set(err, ERROR_SOURCE, "the source has nvcc %s, but no wheel of %s to go with it",
                  release_minor_text(arena, release), *part);
        return error_hint(err, "pip download 'cuda-toolkit[nvcc,cudart,crt,nvvm,cccl,cublas]==%s'",
                          release_text(arena, release));
    }
    return true;
}

static bool read_catalog(struct source *source, const struct catalog_query *query,
                         struct packages *packages, struct error *err)
{
    struct pins pins = {0};

    if (!read_pins(source, query, &pins, err))
        return false;
    vec_each (pin, &pins) {
        const char *part = wheel_part(source->arena, pin->project);
        struct wheels wheels;

        /* Before CUDA 13 the wheel of that name holds ptxas, but no nvcc. */
        if (!part || !catalog_query_wants(query, part) ||
            (text_equal(part, "cuda_nvcc") && query->release.major < 13))
            continue;
        if (!pypi_project(source, pin->project, query->platform, &wheels, err))
            return false;

        const struct wheel *wheel = find_pinned(&wheels, pin);
        if (wheel && !add_package(source, wheel, packages, err))
            return false;
    }
    return check_compiler_set(source->arena, packages, query->release, err);
}

static bool find_standalone(struct source *source, const struct standalone_query *query,
                            struct packages *packages, struct error *err)
{
    const char *project =
        arena_printf(source->arena, "nvidia-%s-cu%u", query->product, query->release.major);
    const struct wheel *best = NULL;
    struct wheels wheels;

    if (!pypi_project(source, project, query->platform, &wheels, err))
        return false;
    vec_each (wheel, &wheels)
        if (!wheel->yanked && standalone_query_accepts(query, wheel->version) &&
            (!best || version_compare(wheel->version, best->version) > 0))
            best = wheel;
    return !best || add_package(source, best, packages, err);
}

static bool find(struct source *source, enum platform platform, const struct package *package,
                 const char **url, struct error *err)
{
    struct wheels wheels;

    if (!pypi_project(source, package->name, platform, &wheels, err))
        return false;
    vec_each (wheel, &wheels)
        if (text_equal(wheel->file_name, path_name(package->path)))
            *url = wheel->url;
    return true;
}

const struct source_kind pypi_kind = {"pip",        recognise,       list_releases,
                                      read_catalog, find_standalone, find};
