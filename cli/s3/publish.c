#include "cli/s3/publish.h"

#include <errno.h>

#include "cli/s3/client.h"
#include "common/s3/publication.h"

int publish_check_settings(const struct config *config, struct error *err)
{
    struct bucket bucket;
    return bucket_init(&bucket, config, err);
}

/* Unless the bucket has it. */
static int upload(struct store *store, struct s3 *s3, const struct asset *asset,
                  struct publication *publication, struct error *err)
{
    TRY(s3_init(s3, store_config(store), err));
    /* A URL that another machine has withdrawn must not come back to life. */
    if (store_remote(store))
        TRY(store_remote(store)->refresh_publication(store, asset, err));
    /* A lifecycle rule may have deleted the object. Then the same key is filled again. */
    if (publication_find(store, &s3->bucket, asset->id, publication, NULL) == 0 &&
        publication->uploaded) {
        enum presence presence = s3_presence(s3, publication->key.text);
        if (presence == OBJECT_PRESENT || presence == OBJECT_UNKNOWN)
            return 0;
    }
    CLEANUP(buf_release) struct buf bytes = {0};
    TRY(store_read(store, asset, &bytes, err));
    TRY(publication_reserve(store, &s3->bucket, asset, publication, err));
    return s3_put(s3, publication->key.text, asset->media.mime, buf_span(&bytes), err);
}

int publish_asset(struct store *store, const struct asset *asset, struct buf *url,
                  int64_t *expires_at, struct error *err)
{
    CLEANUP(s3_release) struct s3 s3 = {0};
    struct publication publication;
    struct error cause = {""};
    int code = upload(store, &s3, asset, &publication, &cause);
    if (code == 0)
        code = publication_confirm(store, &s3.bucket, &publication, &cause);
    if (code < 0)
        return error_set(err, code,
                         "cannot publish: %s; the asset is kept as " REFERENCE_PREFIX
                         "%s, so do not regenerate it",
                         cause.text, asset->id);
    int64_t expiry = bucket_share_url(&s3.bucket, publication.key.text, url);
    if (expires_at)
        *expires_at = expiry;
    return buf_check(url, err);
}

int publish_captured(void *store, struct asset *asset, struct buf *url, struct error *err)
{
    return publish_asset(store, asset, url, NULL, err);
}

static int find_by_id(struct store *store, const struct scope *scope, const struct bucket *bucket,
                      const char *typed, struct publication *publication, struct error *err)
{
    struct asset asset;
    int code = store_find(store, scope, typed, &asset, err);
    if (code == 0) {
        code = publication_find(store, bucket, asset.id, publication, err);
        return code != -ENOENT ? code
                               : error_set(err, code, "%s is not published in the bucket %s",
                                           asset.id, bucket->name);
    }
    /* The asset has gone, or is out of sight, so its record says whose the object is. */
    char id[ID_SIZE];
    bool owned = reference_read_id(typed, id, NULL) == 0 &&
                 publication_find(store, bucket, id, publication, NULL) == 0 &&
                 (scope->is_person || strcmp(publication->scope, scope->name) == 0);
    return owned ? 0 : code;
}

int unpublish(struct store *store, const struct scope *scope, const char *typed, struct error *err)
{
    CLEANUP(s3_release) struct s3 s3 = {0};
    struct publication named;
    struct publication publication;
    TRY(s3_init(&s3, store_config(store), err));
    if (publication_find_object(store, &s3.bucket, typed, &named, NULL) == 0)
        typed = named.id;
    else if (span_has(span_of(typed), "://"))
        return error_set(err, -ENOENT, "this store has published no such URL in the bucket %s",
                         s3.bucket.name);
    TRY(find_by_id(store, scope, &s3.bucket, typed, &publication, err));
    int code = s3_delete(&s3, publication.key.text, err);
    if (code < 0)
        return error_wrap(err, code, "%s is still published", publication.id);
    return publication_forget(store, &s3.bucket, &publication, err);
}
