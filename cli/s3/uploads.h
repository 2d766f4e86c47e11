/* Browsers that upload straight to the bucket, each into its scope's own folder. */
#pragma once

#include "common/store/store.h"

struct grant_options {
    const char *user; /* may be NULL */
    bool form;        /* a presigned POST, which also limits the size, in place of temporary keys */
    bool is_public;   /* otherwise it fails if a stranger could read the uploads */
};

/* Add to the object `grant` all that a browser needs to upload for an hour. */
int uploads_grant(const struct config *config, const struct scope *scope,
                  const struct grant_options *options, json_t *grant, struct error *err);

/* Delete an object from the scope's upload folder. One that is already gone is a success. */
int uploads_remove(const struct config *config, const struct scope *scope, const char *key,
                   struct error *err);

/* Download an object, if it lies in the scope's upload folder, is within the size limits and is
 * really media. The object stays. */
int uploads_read(struct store *store, const struct scope *scope, const char *key, struct buf *bytes,
                 struct error *err);
