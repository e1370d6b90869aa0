#include "source/pypi/wheel.h"

#include "util/map.h"
#include "util/text.h"

#include <limits.h>
#include <string.h>

const char *wheel_normalize(struct arena *arena, const char *name)
{
    struct strings words = strings_split(arena, text_lower(arena, name), "-_.");

    return strings_join(arena, &words, "-");
}

bool wheel_parse_name(struct arena *arena, const char *file_name, struct wheel *wheel)
{
    if (!text_ends(file_name, ".whl") || !package_name_is_plain(file_name))
        return false;

    /* PROJECT-VERSION[-BUILD]-PYTHON-ABI-PLATFORMS.whl */
    struct strings fields =
        strings_split(arena, arena_strndup(arena, file_name, strlen(file_name) - 4), "-");
    if (fields.count < 5)
        return false;
    *wheel = (struct wheel){file_name, wheel_normalize(arena, fields.items[0]),
                            .platforms = fields.items[fields.count - 1]};

    const char *rest = version_scan(fields.items[1], &wheel->version);
    return rest && (!*rest || text_starts(rest, ".post"));
}

bool wheel_fits(const struct wheel *wheel, enum platform platform)
{
    return text_equal(wheel->platforms, "any") ||
           (text_matches(wheel->platforms, "manylinux* linux_* win_*") &&
            strstr(wheel->platforms, platform_wheel_tag(platform)));
}

/* PEP 600, and the three names from before it. A wheel with several tags claims each of them. */
struct version wheel_glibc(const struct wheel *wheel)
{
    static const struct {
        const char *tag;
        unsigned minor;
    } early[] = {{"manylinux1_", 5}, {"manylinux2010_", 12}, {"manylinux2014_", 17}};
    unsigned oldest = UINT_MAX;
    struct version named;

    array_each (row, early)
        if (strstr(wheel->platforms, row->tag))
            oldest = MIN(oldest, row->minor);
    for (const char *at = wheel->platforms; (at = strstr(at, "manylinux_2_")); at++)
        if (version_scan(at + strlen("manylinux_2_"), &named))
            oldest = MIN(oldest, named.parts[0]);
    return oldest == UINT_MAX ? (struct version){0} : (struct version){{2, oldest}, 2};
}

/* CUDA 11 and 12 have "-cu11" and "-cu12"; from 13 on only standalone products keep a suffix. */
enum {
    FIRST_WITHOUT_SUFFIX = 13
};

static const char *major_suffix(const char *project)
{
    const char *last = strrchr(project, '-');

    return last && text_matches(last, "-cu[0-9][0-9]") ? last : NULL;
}

/* A project with no row is named after its product: nvidia-cuda-nvcc, or nvidia-cufft for libcufft.
 */
const char *wheel_product(struct arena *arena, const char *project)
{
    const char *suffix = major_suffix(project);
    const char *stem = suffix ? arena_strndup(arena, project, (size_t)(suffix - project)) : project;
    const char *name = text_after(stem, "nvidia-");

    vec_each (product, &products)
        if (text_equal(product->wheel, stem))
            return product->id;
    if (!name)
        return NULL;
    name = text_replace(arena, name, "-", "_");
    return text_starts(name, "cuda_") ? name : arena_printf(arena, "lib%s", name);
}

const char *wheel_project(struct arena *arena, const struct product *product, unsigned major)
{
    const char *name = text_starts(product->id, "lib") ? product->id + strlen("lib") : product->id;
    const char *stem = product->wheel
                           ? product->wheel
                           : arena_printf(arena, "nvidia-%s", text_replace(arena, name, "_", "-"));

    return major >= FIRST_WITHOUT_SUFFIX && !(product->traits & PRODUCT_STANDALONE)
               ? stem
               : arena_printf(arena, "%s-cu%u", stem, major);
}

/* Before CUDA 13 the wheel of that name holds ptxas, but no nvcc. */
bool wheel_has_product(const char *id, unsigned major)
{
    return !text_equal(id, NVCC_ID) || major >= 13;
}

bool wheel_serves_major(const char *project, unsigned major)
{
    const char *suffix = major_suffix(project);
    uint64_t named;

    return suffix ? text_to_number(suffix + 3, &named) && named == major
                  : major >= FIRST_WITHOUT_SUFFIX;
}

static bool parse_pin(struct arena *arena, const char *requirement, struct pin *pin)
{
    size_t name_length = strcspn(requirement, " <>=~!;([");
    const char *rest = requirement + name_length;
    struct strings clauses =
        strings_split(arena, arena_strndup(arena, rest, strcspn(rest, ";")), ",()");

    *pin = (struct pin){wheel_normalize(arena, arena_strndup(arena, requirement, name_length))};
    vec_each (clause, &clauses) {
        const char *text = text_replace(arena, *clause, " ", "");

        if (text_matches(text, "==* >=*") && version_scan(text + 2, &pin->version))
            pin->or_later = *text == '>';
        else if (*text == '<')
            version_scan(text + 1, &pin->below);
    }
    return pin->version.count > 0;
}

struct pins pins_parse(struct arena *arena, const char *metadata)
{
    struct strings lines = strings_split(arena, metadata, "\r\n");
    struct pins pins = {0};
    struct map seen = {0};

    vec_each (line, &lines) {
        const char *requirement = text_after(*line, "Requires-Dist: ");
        struct pin pin;

        if (requirement && parse_pin(arena, requirement, &pin) &&
            map_add(arena, &seen, pin.project))
            vec_push(arena, &pins, pin);
    }
    return pins;
}

bool pin_allows(const struct pin *pin, struct version version)
{
    if (pin->below.count && version_compare(version, pin->below) >= 0)
        return false;
    return pin->or_later ? version_compare(version, pin->version) >= 0
                         : version_starts(version, pin->version);
}
