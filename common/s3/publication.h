/* An asset's URL, and the store's record of what was published. The record outlasts the asset, so
 * that the object can always be deleted, and it is written before the upload, so that no object is
 * ever without one. */
#pragma once

#include "common/s3/bucket.h"
#include "common/store/store.h"

/* One asset in one bucket. */
struct publication {
    char id[ID_SIZE];
    char scope[SCOPE_SIZE];
    struct object_key key;
    bool uploaded; /* the bucket has confirmed it */
    bool adopted;  /* from another machine, which may withdraw it at any time */
};

/* -ENOENT when the asset has no record for this bucket. */
int publication_find(struct store *store, const struct bucket *bucket, const char *id,
                     struct publication *publication, struct error *err);

/* The same, from the object's URL or key. */
int publication_find_object(struct store *store, const struct bucket *bucket, const char *url,
                            struct publication *publication, struct error *err);

/* Find the record, or save a new one with a random key. Callers that race get the same one. */
int publication_reserve(struct store *store, const struct bucket *bucket, const struct asset *asset,
                        struct publication *publication, struct error *err);

/* Record that the bucket has the object. */
int publication_confirm(struct store *store, const struct bucket *bucket,
                        struct publication *publication, struct error *err);

int publication_forget(struct store *store, const struct bucket *bucket,
                       const struct publication *publication, struct error *err);

/* The fact that a link was still served after the time at which its URL seems to expire. */
#define FACT_OUTLIVED_EXPIRY "outlived-expiry"

/* Append what agent-media:ID/url stands for: the published URL, or else a link's own. This never
 * uploads. An asset with neither is -ENODATA, and the message names publish_media. So is an
 * expired link whose bytes are here, as it has better forms; one without them is still handed on,
 * for its server to judge. */
int asset_url(struct store *store, const struct asset *asset, struct buf *url, struct error *err);

/* When a link's URL says that it expired. 0 if it does not say, or that time has not come. */
int64_t link_expired_at(struct span url);
