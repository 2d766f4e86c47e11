/* Expiry and eviction. Both walk an index, and never the whole store.
 *
 * Eviction takes the ordinary tier first, from the least recently used. Then it takes from the
 * largest scope, so that a busy one cannot flush the others. */
#pragma once

#include "common/store/facts.h"
#include "common/store/index.h"
#include "common/store/upkeep.h"

/* A fact about this records that the user was told of an overfull store. */
#define CAPACITY_SUBJECT FACT_LASTING "(capacity)"

/* row_drop() in a transaction of its own. */
int evict_asset(struct store *store, const char *id, const char *fate, struct error *err);

/* In a transaction of its own, drop up to `limit` expired assets and, if that was all of them,
 * evict up to `limit` blobs towards the capacity. Returns how many assets went. */
int evict_step(struct store *store, int limit, struct gc_report *report, struct error *err);

/* In the transaction of a write that added `added` bytes, make room, and drop a few assets that are
 * overdue. The blobs whose hashes are the keys of `spared` stay. When there is no room, the write
 * is refused with -ENOSPC if the user set the capacity or `is_named`. Returns how many blobs of the
 * trash the caller should then unlink. */
int evict_for_write(struct store *store, const json_t *spared, uint64_t added, bool is_named,
                    struct error *err);
