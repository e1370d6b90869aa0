/* Becoming another program, and knowing which one started this. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

/*
 * Replaces this process, so that signals and the exit status are the program's own. It is looked
 * up in the PATH of `environment`. If that fails, the result is a shell's status for it: 127 if
 * there is no such program, else 126.
 */
int exec_program(const struct strings *argv, const struct strings *environment, struct error *err);
/* The name of the parent process, or null. */
const char *exec_parent_name(struct arena *arena);
