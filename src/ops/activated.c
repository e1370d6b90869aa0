#include "ops/activated.h"

#include "activate/quirks.h"
#include "engine/engine.h"
#include "os/system.h"
#include "prefix/activation.h"
#include "util/path.h"
#include "util/text.h"

static bool has_entry(struct arena *arena, const struct activation *activation,
                      const char *variable, const char *path)
{
    struct strings entries =
        strings_split(arena, env_lookup(&activation->environment, variable), ":");

    return strings_has(&entries, path_join(arena, activation->root, path));
}

static void explain_hidden(struct arena *arena, const struct activation *activation,
                           struct strings *notes)
{
    struct strings hidden = {0};

    vec_each (rule, &activation->rules) {
        const char *group = text_after(rule->edit.value, "@/" GROUPS_FOLDER "/");

        if (group && !has_entry(arena, activation, "LD_LIBRARY_PATH", rule->edit.value + 2))
            strings_push(arena, &hidden, group);
    }
    strings_sort(&hidden);
    if (hidden.count && !has_entry(arena, activation, "LD_LIBRARY_PATH", "lib64"))
        strings_printf(arena, notes,
                       "activation here keeps %s off LD_LIBRARY_PATH, so that the copies in "
                       "Python's packages or ZLUDA win; programs that you build find them by a run "
                       "path, for which CMake may need -DCMAKE_BUILD_RPATH=%s; --expose NAME "
                       "overrides Python's",
                       strings_join(arena, &hidden, ", "),
                       text_shell_word(arena, path_join(arena, activation->root, "lib64")));
}

void activated_explain(struct arena *arena, const char *root, struct strings *notes)
{
    struct activation activation;
    struct error ignored;

    if (activation_is_static(arena, root)) {
        strings_push(arena, notes,
                     "the prefix is for another kind of processor, so its scripts cannot look for "
                     "the driver or at Python's packages; repeat the install on that machine to "
                     "change that");
        return;
    }
    if (!engine_activate(arena, root, NULL, &activation, &ignored))
        return;
    array_each (quirk, quirks)
        if (quirk->wrapper.folder && has_entry(arena, &activation, "PATH", quirk->wrapper.folder))
            strings_printf(arena, notes, "%s; " QUIRKS_VARIABLE "=%s turns that off", quirk->reason,
                           quirk->name);
    explain_hidden(arena, &activation, notes);
}
