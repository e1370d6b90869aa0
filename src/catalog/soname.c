#include "catalog/soname.h"

#include "util/text.h"
#include "util/version.h"

#include <stdio.h>
#include <string.h>

/* A number that the table lacks: an older or newer CUDA, or one minor release of a known one. */
static void extrapolate(const struct sonames *row, struct version version, struct soname *soname)
{
    const char *last = row->endings[SONAME_LAST_MAJOR - SONAME_FIRST_MAJOR];
    struct version known = {{SONAME_LAST_MAJOR}, 1};

    if (row->endings[1] && text_equal(row->endings[0], row->endings[1]))
        return; /* its number does not follow the toolkit's */
    if (soname->version.count || (last && !version_parse(last, &known)))
        return;

    unsigned major = version.parts[0] + SONAME_LAST_MAJOR - known.parts[0];
    soname->majors = MAJOR_BIT(major);
    soname->published = major > SONAME_LAST_MAJOR && version.count == 1;
}

static struct soname identify_in(const struct product *product, const struct sonames *row,
                                 const char *ending)
{
    struct soname soname = {.component = product->name};
    struct version version = {0};

    if (*ending && (*ending++ != '.' || !version_parse(ending, &version)))
        return (struct soname){0};
    if (product->traits & PRODUCT_SIDE_BY_SIDE && version.count)
        soname.version = (struct version){{version.parts[0]}, 1};
    for (unsigned major = SONAME_FIRST_MAJOR; major <= SONAME_LAST_MAJOR; major++) {
        const char *known = row->endings[major - SONAME_FIRST_MAJOR];

        if (known && (!*ending || text_matches(ending, known)))
            soname.majors |= MAJOR_BIT(major);
    }
    soname.published = soname.majors != 0;
    if (!soname.published)
        extrapolate(row, version, &soname);
    return soname;
}

struct soname soname_identify(const char *name)
{
    const char *suffix = strstr(name, ".so");
    char stem[256]; /* holds any file name */

    if (!suffix || (!text_starts(name, "libcu") && !text_starts(name, "libn")))
        return (struct soname){0};
    snprintf(stem, sizeof stem, "%.*s", (int)(suffix - name), name);
    vec_each (product, &products)
        array_each (row, product->sonames)
            if (row->stems && text_matches(stem, row->stems))
                return identify_in(product, row, suffix + strlen(".so"));
    return (struct soname){0};
}

uint32_t soname_majors_of(const char *soname, const struct strings *needed)
{
    uint32_t majors = soname ? soname_identify(soname).majors : 0;

    vec_each (name, needed) {
        uint32_t possible = soname_identify(*name).majors;

        if (majors & possible)
            majors &= possible;
        else if (!majors)
            majors = possible;
    }
    return majors;
}

unsigned soname_sole_major(uint32_t majors)
{
    return __builtin_popcount(majors) == 1 ? (unsigned)__builtin_ctz(majors) : 0;
}

const char *majors_text(struct arena *arena, uint32_t majors)
{
    struct buffer text = buffer_new(arena);

    while (majors) {
        int major = __builtin_ctz(majors);

        majors &= majors - 1;
        buffer_printf(&text, "%s%d", !text.length ? "" : majors ? ", " : " or ", major);
    }
    return text.text;
}
