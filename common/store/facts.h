/* Small texts kept in the index about a subject. Facts about an asset id or a blob's hash go when
 * it does. Those about anything else go once they are older than the retention period. */
#pragma once

#include "common/store/store.h"

/* The fact that holds the object key of a published asset. Capture leaves a signed URL alone when
 * its path ends with such a key. */
#define FACT_OBJECT "object"

/* Facts about a subject that starts with this stay until they are deleted. */
#define FACT_LASTING "lasting:"

/* Followed by a folder of the bucket, this fact about the lasting subject NAME holds the id that
 * the name had when this machine last sent or fetched it. */
#define FACT_SHARED_IN "shared in "
#define FACT_OF_SHARED_NAME                                                                        \
    "subject = '" FACT_LASTING "' || ?1 AND value = ?2 AND key LIKE '" FACT_SHARED_IN "%'"

/* Append the value. -ENOENT when there is none. */
int store_fact_get(struct store *store, const char *subject, const char *key, struct buf *value,
                   struct error *err);

/* A NULL value deletes the fact. */
int store_fact_set(struct store *store, const char *subject, const char *key, const char *value,
                   struct error *err);

/* Add to a number, which starts at 0, atomically but not durably, and give the new `sum`. */
int store_fact_add(struct store *store, const char *subject, const char *key, int64_t amount,
                   int64_t *sum, struct error *err);

/* Does any subject have this fact? */
bool store_fact_exists(struct store *store, const char *key, struct span value);

/* Delete `key` for every subject that starts with `prefix`. */
int store_facts_clear(struct store *store, const char *prefix, const char *key, struct error *err);
