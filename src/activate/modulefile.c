#include "activate/modulefile.h"

#include "util/embed.h"
#include "util/text.h"

#include <string.h>

EMBED(module_template, "src/activate/scripts/module.tcl");

static const char *tcl_word(struct arena *arena, const char *text)
{
    struct buffer word = buffer_new(arena);

    for (; *text; text++)
        buffer_printf(&word, "%s%c", strchr(" \"\\$[]{};", *text) ? "\\" : "", *text);
    return word.text;
}

const char *modulefile_text(struct arena *arena, const char *root, const struct rules *rules)
{
    const char *calls = rules_as_calls(arena, rules, RULES_UNCONDITIONAL, &(struct strings){0});

    return text_replace(arena, text_replace(arena, module_template, "@EDITS@\n", calls), "@ROOT@",
                        tcl_word(arena, root));
}
