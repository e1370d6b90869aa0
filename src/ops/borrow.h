/*
 * Takes libraries from the wheels that a Python environment has, in the place of their archives.
 * The plan still names the archives, so they serve a lock file, a mirror, and a repair once a wheel
 * is gone. A wheel's files go straight into the prefix: nothing of them is ever in the cache.
 */
#pragma once

#include "extract/tree.h"
#include "ops/session.h"
#include "prefix/receipt.h"

/*
 * Fills in the receipt's loans, by names and versions alone. `installed` has what the prefix
 * is to keep. With `adding`, the prefix borrows nothing that it did not borrow before.
 */
void borrow_choose(const struct session *session, const struct receipt *installed, bool adding,
                   struct receipt *receipt);

/* A text that changes with what the environment could lend. It is empty if that is nothing. */
const char *borrow_stamp(struct arena *arena, const char *environment);

/* Gives each loan its tree. One whose wheel is gone or fails its RECORD leaves the receipt. */
MUST_CHECK bool borrow_open(const struct session *session, struct receipt *receipt,
                            struct error *err);

/* The receipt without the products that it borrows: what is left to fetch. */
struct receipt borrow_remainder(struct arena *arena, const struct receipt *receipt);
/* A tree for each package of `receipt_contents`. `fetched` has those of the remainder. */
struct tree *borrow_merge(struct arena *arena, const struct receipt *receipt,
                          const struct tree *fetched);
