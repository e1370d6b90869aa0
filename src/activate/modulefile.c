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
    struct rules fixed = {0};
    struct buffer lines = buffer_new(arena);

    vec_each (rule, rules)
        if (!rule->terms.count)
            vec_push(arena, &fixed, *rule);

    struct edits edits = rules_select(arena, &fixed, "$root", &(struct strings){0});
    vec_each (edit, &edits)
        buffer_printf(&lines, "edit %s %s %s\n", edit_action_name(edit->action), edit->variable,
                      edit->value);
    return text_replace(arena, text_replace(arena, module_template, "@EDITS@\n", lines.text),
                        "@ROOT@", tcl_word(arena, root));
}
