/* The shells: the scripts in a prefix, and edits as commands. */
#pragma once

#include "activate/rules.h"

struct shell {
    const char *name;     /* also the extension of its scripts */
    const char *programs; /* patterns for the names of the shells that it stands for */
    const char *source;   /* the command that reads a script */
    const char *loader;   /* the template of each script */
    /* Templates for commands, in which @N@ is a variable, @V@ a value and @U@ the undo record. */
    const char *source_if_there, *record, *record_value, *set, *unset, *prepend, *append;
};

extern const struct shell shells[3];

/* The shell for a program such as "/bin/tcsh" or "-zsh", or null. */
const struct shell *shell_for_program(const char *program);
/* One word, quoted only if it needs to be. For csh, only our scripts may hold a line break. */
const char *shell_word(struct arena *arena, const struct shell *shell, const char *text);
/* The inverse: the value of the word that begins the text. */
const char *shell_read_word(struct arena *arena, const char *text);

/* A command that sets and exports a variable, or unsets it if the value is null. */
const char *shell_assign(struct arena *arena, const struct shell *shell, const char *name,
                         const char *value);

/* A verb is one of those of engine/main.c. The path is relative to the prefix. */
const char *shell_script_path(struct arena *arena, const struct shell *shell, const char *verb);
const char *shell_script(struct arena *arena, const struct shell *shell, const struct rules *rules,
                         const char *verb);
/* A command that runs that script of a prefix, and one that does nothing once that is gone. */
const char *shell_source(struct arena *arena, const struct shell *shell, const char *root,
                         const char *verb);
const char *shell_source_if_there(struct arena *arena, const struct shell *shell, const char *root,
                                  const char *verb);
/* Commands that undo any earlier activation, then make and record these edits. */
const char *shell_commands(struct arena *arena, const struct shell *shell, const char *root,
                           const struct edits *edits);
