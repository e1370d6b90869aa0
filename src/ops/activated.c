#include "ops/activated.h"

#include "ops/facts.h"
#include "os/file.h"
#include "os/system.h"
#include "util/path.h"

#include <string.h>

/* What an empty environment gets behind the prefix's own programs, since nvcc needs a compiler. */
#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

static const char *record_name(struct arena *arena, size_t number)
{
    return arena_printf(arena, UNDO_VARIABLE "%zu", number);
}

/* Undoes the record of this number, after all that follow it. */
static void undo_from(struct arena *arena, size_t number, struct strings *environment)
{
    const char *record = env_lookup(environment, record_name(arena, number));
    struct edit edit;
    const char *old;

    if (!record || !*record)
        return;
    undo_from(arena, number + 1, environment);
    if (edit_parse_record(arena, record, &edit, &old))
        *environment =
            env_with(arena, environment, edit.variable,
                     edit_undo(arena, &edit, old, env_lookup(environment, edit.variable)));
    *environment = env_with(arena, environment, record_name(arena, number), NULL);
}

static void apply(struct arena *arena, struct activated *activated)
{
    struct activation *activation = &activated->activation;
    struct strings *after = &activated->after;

    vec_each (edit, &activation->edits) {
        const char *old = env_lookup(after, edit->variable);
        const char *value = edit_apply(arena, edit, old);
        const char *name = record_name(arena, activation->records.count + 1);
        const char *record = edit_record(arena, edit, old);

        activation->changes = env_with(arena, &activation->changes, edit->variable, value);
        activation->records = env_with(arena, &activation->records, name, record);
        *after = env_with(arena, after, edit->variable, value);
        *after = env_with(arena, after, name, record);
    }
}

/* A format that only assigns must still end the list, where an earlier one was longer. */
static void end_records(struct arena *arena, struct activation *activation)
{
    const char *next = record_name(arena, activation->records.count + 1);

    if (env_get(next))
        activation->records = env_with(arena, &activation->records, next, "");
}

static bool read_rules(struct arena *arena, const char *root, struct rules *rules,
                       struct error *err)
{
    const char *path = path_join(arena, root, RULES_FILE);
    struct buffer text;

    if (strpbrk(root, ":;") || text_has_control(root)) {
        error_set(err, ERROR_USAGE, "cannot activate %s\n%s", root,
                  "a search path cannot hold ':', ';' or a control character");
        return error_hint(err, "move the prefix to a path without it");
    }
    if (file_read(arena, path, MIB, &text, err) &&
        (rules_parse(arena, text.text, rules, err) || error_wrap(err, "cannot use %s", path)))
        return true;
    return error_hint(err, "cudafetch install --prefix %s\trepairs it",
                      text_shell_word(arena, root));
}

bool activated_read(struct arena *arena, const char *root, const char *program,
                    struct activated *activated, struct error *err)
{
    struct activation *activation = &activated->activation;
    struct rules *rules = &activation->rules;

    *activated = (struct activated){{root}, env_all(arena)};
    if (!read_rules(arena, root, rules, err))
        return false;
    if (file_same(rules->root, root)) /* it keeps the name that it was given */
        activation->root = rules->root;
    if (program && text_matches(path_name(program), JULIA_PROGRAMS))
        *rules = rules_driver_only(arena, rules);
    undo_from(arena, 1, &activated->after);
    if (!env_lookup(&activated->after, "PATH"))
        activated->after = env_with(arena, &activated->after, "PATH", DEFAULT_PATH);

    struct strings folders = rules_driver_folders(arena, rules);
    const char *own = env_get(DRIVER_VARIABLE);
    struct strings facts = facts_gather(arena, activation->root, program, &activated->after);
    const char *driver = facts_hidden_driver(arena, own, &folders, &activated->after);

    activation->edits = rules_select(arena, rules, activation->root, &facts);
    if (driver) /* in the place of the rule for it, which the user's own folder would not have */
        vec_push(arena, &activation->edits, (struct edit){EDIT_APPEND, "LD_LIBRARY_PATH", driver});
    apply(arena, activated);
    end_records(arena, activation);
    return true;
}

static bool has_entry(struct arena *arena, const struct activated *activated, const char *variable,
                      const char *path)
{
    struct strings entries = strings_split(arena, env_lookup(&activated->after, variable), ":");

    return strings_has(&entries, path_join(arena, activated->activation.root, path));
}

void activated_explain(struct arena *arena, const char *root, struct strings *notes)
{
    struct activated activated;
    struct strings installed = {0};
    struct error ignored;

    if (!activated_read(arena, root, NULL, &activated, &ignored))
        return;
    if (has_entry(arena, &activated, "PATH", TRITON_FOLDER))
        strings_push(arena, notes,
                     "Triton 2.1 looks for libcuda.so only in `ldconfig -p`, so activation puts a "
                     "wrapper on PATH that adds one line to that listing");
    vec_each (rule, &activated.activation.rules) {
        const char *group = text_after(rule->edit.value, "@/" GROUPS_FOLDER "/");

        if (group && !has_entry(arena, &activated, "LD_LIBRARY_PATH", rule->edit.value + 2))
            strings_push(arena, &installed, group);
    }
    strings_sort(&installed);
    if (installed.count && !has_entry(arena, &activated, "LD_LIBRARY_PATH", "lib64"))
        strings_printf(arena, notes,
                       "activation here keeps %s off LD_LIBRARY_PATH, so that the copies in "
                       "Python's packages or ZLUDA win; programs that you build find them by a run "
                       "path, for which CMake may need -DCMAKE_BUILD_RPATH=%s; --expose NAME "
                       "overrides Python's",
                       strings_join(arena, &installed, ", "),
                       text_shell_word(arena, path_join(arena, root, "lib64")));
}
