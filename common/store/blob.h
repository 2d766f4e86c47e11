/* The files in blobs/. */
#pragma once

#include "common/base/content.h"
#include "common/store/index.h"

/* -EBADMSG unless the two make a blob's name, so a damaged row never leads out of the folder. */
int blob_path(const struct store *store, const char *sha256, const char *extension,
              struct path *path, struct error *err);

int blob_check_size(const struct config *config, uint64_t size, struct error *err);

/* The blobs of one commit. Start from `{store, 0}`, and keep a shared lock until the commit. */
struct staging {
    struct store *store;
    size_t count; /* of those that blob_sync() has yet to make durable */
};

/* Fill in the asset's hash, size, media and blob_extension, and see that its file holds `content`.
 * Returns 1 if the store lacked it, and so 0 for a file that was there with no row. A read-only
 * store writes nothing, and takes no base64. */
int blob_stage(struct staging *staging, struct content content, struct span declared_type,
               struct asset *asset, struct error *err);
int blob_sync(const struct staging *staging, struct error *err);

/* In the transaction, before its asset is written: count a staged blob, or settle on the file that
 * the index already has for these bytes. Returns 1 if it had one. */
int blob_claim(struct store *store, struct asset *asset, struct error *err);

/* A blob is deleted in two steps. The transaction that drops its last asset lists it in the table
 * `trash`, and whoever next gets the exclusive lock unlinks it. So a crash between the two leaks
 * nothing, and a writer that has just found the file never loses it.
 *
 * Unlink up to `limit` blobs, if the lock can be had within `timeout` milliseconds. */
int trash_empty(struct store *store, int64_t limit, int64_t timeout, struct error *err);
