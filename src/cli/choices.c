#include "cli/choices.h"

#include "activate/formats.h"
#include "catalog/product.h"
#include "catalog/releases.h"
#include "util/text.h"

#include <string.h>

static const char *spaced(struct arena *arena, struct strings words)
{
    return strings_join(arena, &words, " ");
}

static struct strings installable_minors(struct arena *arena)
{
    struct releases releases = table_releases(arena);
    struct strings minors = {0};

    vec_each (release, &releases)
        strings_add(arena, &minors, release_minor_text(arena, *release));
    return minors;
}

struct choices choices_of_value(struct arena *arena, const char *usage)
{
    static const struct {
        const char *usages;
        enum choice_kind kind;
        struct strings (*words)(struct arena *arena);
    } rows[] = {
        {"FILE PATH", CHOOSE_FILE},
        {"DIR SOURCE", CHOOSE_FOLDER},
        {"COMMAND", CHOOSE_PROGRAM},
        {"VERSION", CHOOSE_WORD, installable_minors},
        {"FORMAT", CHOOSE_WORD, format_names},
        {"PLATFORM", CHOOSE_WORD, platform_redist_names},
        {"LIST NAME", CHOOSE_WORDS, component_names},
    };

    array_each (row, rows)
        if (text_matches(usage, row->usages))
            return (struct choices){row->kind, row->words ? spaced(arena, row->words(arena)) : ""};
    return strchr(usage, '|') ? (struct choices){CHOOSE_WORD, text_replace(arena, usage, "|", " ")}
                              : (struct choices){CHOOSE_NOTHING, ""};
}

struct choices choices_of_operands(struct arena *arena, const char *usage)
{
    /* A version in front of other operands is seldom typed. */
    const char *rest = text_after(usage, "[VERSION] ");
    struct strings words = strings_split(arena, rest ? rest : usage, " [].-");

    return choices_of_value(arena, words.count ? words.items[0] : "");
}

const char *choices_kind_name(struct choices choices)
{
    static const char *const names[] = {
        [CHOOSE_NOTHING] = "nothing", [CHOOSE_FILE] = "file", [CHOOSE_FOLDER] = "directory",
        [CHOOSE_PROGRAM] = "command", [CHOOSE_WORD] = "word", [CHOOSE_WORDS] = "words",
    };

    return names[choices.kind];
}
