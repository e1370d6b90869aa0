/* The links at the top of a prefix, such as bin -> .cudafetch/current/bin. */
#pragma once

#include "prefix/prefix.h"

bool links_is_ours(const struct prefix *prefix, const char *name);
/* Whether they are those of the current generation. */
bool links_are_whole(const struct prefix *prefix);

/*
 * Adds those that the generation in `folder` needs. A user's file that has replaced one is moved to
 * kept/. One that has a name which is new to the prefix stays, and this fails with ERROR_USAGE.
 */
MUST_CHECK bool links_add(const struct prefix *prefix, const char *folder, struct strings *notes,
                          struct error *err);
void links_remove_dead(const struct prefix *prefix);

/* The error for a user's file at the top of the prefix. Returns false. */
bool links_refuse(const struct prefix *prefix, const char *name, struct error *err);
