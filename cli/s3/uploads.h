/* Objects that a browser has uploaded under a grant. */
#pragma once

#include "common/s3/bucket.h"
#include "common/store/store.h"

/* The cap that a form grant puts on each upload, and that uploads_read() puts on any. */
#define UPLOAD_SIZE_MAX (20 * MB)

/* The folder that a grant opens to `scope`. */
int uploads_folder(struct object_key *folder, const struct bucket *bucket, const char *scope,
                   struct error *err);

/* Fails if a stranger could read what people upload. This uses the network. */
int uploads_check_privacy(const struct config *config, struct error *err);

/* Delete an object from the scope's upload folder. One that is already gone is a success. */
int uploads_remove(const struct config *config, const struct scope *scope, const char *key,
                   struct error *err);

/* Download an object, if it lies in the scope's upload folder, is within the size limits and is
 * really media. The object stays. */
int uploads_read(struct store *store, const struct scope *scope, const char *key, struct buf *bytes,
                 struct error *err);
