#include "prefix/patch.h"

#include "util/text.h"

#include <string.h>

#define MATH_HEADERS "include/crt/math_functions.h include/crt/math_functions.hpp"

/*
 * glibc declares these C23 functions as not throwing. Older CUDA headers declare and define them
 * with no exception specification. Every compiler rejects the declarations for device code, and
 * clang also rejects the host's own versions, which __func__ wraps.
 */
static const struct clash {
    unsigned glibc_minor;
    const char *functions; /* of a double; each has a twin for a float, whose name ends in f */
    const char *fixed_by;  /* a macro that only the headers with NVIDIA's own fix use */
} clashes[] = {
    {41, "sinpi cospi", "__NV_GLIBC_PROVIDES_IEC_60559_FUNCS"},
    {42, "rsqrt", "_NV_RSQRT_SPECIFIER"},
};

static const char *add_specification(struct arena *arena, const char *text, const char *name,
                                     const char *type)
{
    /* The host's versions are read after preprocessing, when glibc's __THROW is not defined. */
    static const struct {
        const char *qualifier, *parameter, *specification, *end;
    } forms[] = {
        {"", "x", "__THROW", ";"}, {"", "a", "throw()", ")"}, {"const ", "a", "throw()", ")"}};

    array_each (form, forms) {
        const char *declarator =
            arena_printf(arena, " %s(%s%s %s)", name, form->qualifier, type, form->parameter);

        text = text_replace(
            arena, text, arena_printf(arena, "%s%s", declarator, form->end),
            arena_printf(arena, "%s %s%s", declarator, form->specification, form->end));
    }
    return text;
}

static const char *patch_math_header(struct arena *arena, struct version glibc, const char *path,
                                     const char *text, struct strings *notes)
{
    const char *mended = text;

    array_each (clash, clashes) {
        struct strings names = strings_split(arena, clash->functions, " ");

        if (!version_at_least(glibc, 2, clash->glibc_minor) || strstr(text, clash->fixed_by))
            continue;
        vec_each (name, &names) {
            mended = add_specification(arena, mended, *name, "double");
            mended = add_specification(arena, mended, arena_printf(arena, "%sf", *name), "float");
        }
    }
    if (!text_equal(mended, text))
        strings_printf(arena, notes, "mended the declarations in %s that clash with glibc %s", path,
                       version_text(arena, glibc));
    return mended;
}

static const char *pkg_config_word(struct arena *arena, const char *text)
{
    struct buffer word = buffer_new(arena);

    for (; *text; text++)
        buffer_printf(&word, "%s%c", strchr(" #'", *text) ? "\\" : "", *text);
    return word.text;
}

const char *patch_pkg_config(struct arena *arena, const char *root, const char *text)
{
    struct strings lines = strings_split(arena, text, "\n");
    struct buffer result = buffer_new(arena);

    buffer_printf(&result,
                  "cudaroot=%s\nlibdir=${cudaroot}/lib64\nincludedir=${cudaroot}/include\n\n",
                  pkg_config_word(arena, root));
    vec_each (line, &lines)
        if (!text_matches(*line, "cudaroot=* libdir=* includedir=*"))
            buffer_printf(&result, "%s\n", *line);
    return result.text;
}

bool patch_applies(const struct receipt *receipt, const char *path)
{
    return text_matches(path, "lib64/pkgconfig/*.pc") ||
           (text_matches(path, MATH_HEADERS) &&
            version_at_least(receipt->glibc, 2, clashes[0].glibc_minor));
}

const char *patch_text(struct arena *arena, const struct receipt *receipt, const char *path,
                       const char *text, struct strings *notes)
{
    return text_matches(path, MATH_HEADERS)
               ? patch_math_header(arena, receipt->glibc, path, text, notes)
               : patch_pkg_config(arena, receipt->root, text);
}
