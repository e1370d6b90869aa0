/*
 * Whom to trust. A cloned repository can carry a whole prefix, and links that lead anywhere. So the
 * proof that a prefix is the user's own is kept outside it, in the user's data folder.
 */
#pragma once

#include "ops/session.h"
#include "prefix/prefix.h"

/* Whether this user's own cudafetch installed what the prefix holds. It must hold a toolkit. */
bool trust_is_own(const struct session *session, const struct prefix *prefix);
/* Whether its files have changed since, in a place that a `git pull` can reach. */
bool trust_is_altered(const struct prefix *prefix);
/* Records that this user installed it. Where that cannot be written, the prefix stays a stranger's.
 */
void trust_record(const struct prefix *prefix);
/* The fingerprint that was last recorded for that place, or null. */
const char *trust_recorded(struct arena *arena, const char *root);
void trust_forget(const struct prefix *prefix);

/* Where a write to the path would land, through its links; null if one of them leads nowhere. */
const char *trust_destination(struct arena *arena, const char *path);
/* Whether that is below the folder. */
bool trust_stays_in(struct arena *arena, const char *path, const char *folder);
