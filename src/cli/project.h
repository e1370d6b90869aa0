/* What the commands share about the project around the current folder. */
#pragma once

#include "cli/cli.h"
#include "ops/status.h"

/* Adds to a refusal which file asked for the version, if one did. Returns false. */
bool cli_blame_project(const struct cli *cli, const struct session *session, struct error *err);
/* Opens the prefix that the command means, for use. It may be in one of the `tolerated` states. */
MUST_CHECK bool cli_open_prefix(const struct session *session, unsigned tolerated,
                                struct prefix *prefix, struct error *err);
/* The same, to remove it or roll it back. */
MUST_CHECK bool cli_open_prefix_to_change(const struct session *session, struct location *location,
                                          struct prefix *prefix, struct error *err);
/* Warns if a command has left a project's own prefix with something that its files do not say. */
void cli_warn_of_drift(const struct cli *cli, const struct session *session, const char *root);
