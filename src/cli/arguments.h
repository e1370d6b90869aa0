/* The command line, read against the tables of commands and options. */
#pragma once

#include "cli/command.h"
#include "util/vec.h"

struct arguments {
    const struct command *command;
    struct strings values[OPTION_COUNT]; /* each time an option was given; "" for a flag */
    const char *variables[OPTION_COUNT]; /* the value of each option's variable, or null */
    struct strings operands;
    struct strings trailing; /* the command to run, which is not in `operands` */
};

/* Reads on past an error, so that --json is known whatever else is wrong. */
MUST_CHECK bool arguments_parse(struct arena *arena, char *const *words,
                                struct arguments *arguments, struct error *err);

/* The option's last value, else its variable's, else null. */
const char *arguments_value(const struct arguments *arguments, enum option_id id);
bool arguments_flag(const struct arguments *arguments, enum option_id id);
