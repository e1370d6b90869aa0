/* Makes a folder hold a bundle's files, by the rule in cache/ownership.h. */
#pragma once

#include "bundle/list.h"

/*
 * Sorts the files, and gives them their digests. It fails before any change if another file is in
 * the way, or links one that would go. Of the last run's files, it deletes those that are unchanged
 * and no longer wanted.
 */
MUST_CHECK bool bundle_write(struct arena *arena, const char *folder, struct bundle_files *files,
                             bool dry_run, struct strings *notes, struct error *err);
