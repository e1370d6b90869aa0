/* Looks after a store as a whole: its size, its soundness, and what can go. */
#pragma once

#include "cache/cache.h"
#include "util/map.h"

struct store_usage {
    size_t trees;
    uint64_t tree_bytes, other_bytes, kept_bytes;
};

struct store_usage store_measure(const struct store *store);

struct store_check {
    size_t read, unreadable; /* trees; those of other users may be closed to us */
    struct strings damaged;  /* a line on each */
};

/* Reads every file, and removes each damaged tree where it can. */
MUST_CHECK bool store_verify(struct arena *arena, const struct store *store,
                             struct store_check *check, struct error *err);

bool store_is_busy(struct arena *arena, const struct store *store);
/* Waits until no install is using the store, and keeps them out until it is cleaned up. */
MUST_CHECK bool store_lock_alone(struct arena *arena, struct store *store, struct error *err);
/*
 * Removes partial downloads, leftovers, and every tree whose name is not in the set `used`.
 * `denied` counts those of other users that we may not remove.
 */
MUST_CHECK bool store_clean(const struct store *store, const struct map *used, size_t *denied,
                            struct error *err);

/* Removes what killed runs left in staging, if no other process is using the store. */
void store_sweep(const struct store *store);
