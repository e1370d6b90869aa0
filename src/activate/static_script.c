#include "activate/static_script.h"

#include "util/embed.h"
#include "util/text.h"

EMBED(script_template, "src/activate/scripts/static.sh");

const char *static_script_text(struct arena *arena, const struct rules *rules)
{
    struct strings outside = {0}, in_python = {0};

    strings_push(arena, &outside, FACT_TRITON_SET); /* the script tests that itself */
    strings_extend(arena, &in_python, &outside);
    strings_push(arena, &in_python, FACT_PYTHON);
    vec_each (rule, rules)
        vec_each (term, &rule->terms)
            if (text_starts(*term + 1, FACT_BRINGS))
                strings_add(arena, &in_python, *term + 1);

    const struct {
        const char *placeholder;
        enum rules_kind kind;
        const struct strings *facts;
    } blocks[] = {
        {"    @DRIVER@\n", RULES_DRIVER, &outside},
        {"    @UNCONDITIONAL@\n", RULES_UNCONDITIONAL, &outside},
        {"    @IN_PYTHON@\n", RULES_CONDITIONAL, &in_python},
        {"    @OUTSIDE_PYTHON@\n", RULES_CONDITIONAL, &outside},
    };
    const char *script = script_template;

    array_each (block, blocks)
        script = text_replace(arena, script, block->placeholder,
                              rules_as_calls(arena, rules, block->kind, block->facts));
    return text_replace(arena, script, "@ROOT@", text_shell_word(arena, rules->root));
}
