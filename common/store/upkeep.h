/* Looking after the store as a whole. */
#pragma once

#include "common/store/store.h"

struct store_usage {
    uint64_t assets;
    uint64_t bytes;        /* of the blobs */
    uint64_t pinned_bytes; /* of those that can never be evicted */
    uint64_t disk_free;
};

int store_usage(struct store *store, struct store_usage *usage, struct error *err);

struct gc_report {
    uint64_t expired;
    uint64_t evicted;
    uint64_t bytes_freed;
    struct error unsearched; /* why some host's files could not be searched, or "" */
};

/* Search the hosts' files for what conversations still need, expire, evict down to the capacity,
 * and delete old working files. It waits for any store_do_chores() that is running. */
int store_gc(struct store *store, struct gc_report *report, struct error *err);

/* For the start of a conversation: delete a few old working files. If longer chores are due and
 * nobody is doing them, it returns a descriptor that holds their lock, and otherwise a negative
 * number. The caller should then fork, and let the child do them. */
int store_tidy(struct store *store);
void store_do_chores(struct store *store);

/* The caller sets the first three, and leaves the counts zero. */
struct inspection {
    bool repair;
    void (*on_problem)(void *context, const char *problem, bool repaired); /* may be NULL */
    void *context;
    uint64_t blobs_checked;
    uint64_t problems;
    uint64_t repaired;
};

/* Check the index, and each blob against its hash. Returns 0 when the check ran, whatever it
 * found. With `repair`: a damaged index is set aside and rebuilt from what can be read of it,
 * blobs that it does not know become assets of the scope "recovered", damaged blobs are moved to
 * kept/, and assets with no good blob are dropped. No blob is deleted. */
int store_verify(struct store *store, struct inspection *inspection, struct error *err);

/* Only the part of a repair that deals with files in blobs/ that the index does not know. */
int store_adopt_orphans(struct store *store, struct error *err);
