#include "cli/s3/uploads.h"

#include <errno.h>

#include "cli/s3/client.h"
#include "cli/s3/folder.h"
#include "cli/s3/probe.h"

int uploads_folder(struct object_key *folder, const struct bucket *bucket, const char *scope,
                   struct error *err)
{
    TRY(scope_folder(folder, bucket->upload_prefix, scope, err));
    if (span_starts(span_of(bucket->public_prefix), folder->text))
        return error_set(err, -EACCES,
                         "this scope's upload folder, %s, holds everyone's published objects; move "
                         "AGENT_MEDIA_S3_PREFIX out of AGENT_MEDIA_S3_UPLOAD_PREFIX",
                         folder->text);
    return 0;
}

int uploads_check_privacy(const struct config *config, struct error *err)
{
    CLEANUP(s3_release) struct s3 s3 = {0};
    TRY(s3_init(&s3, config, err));
    /* The test object lies above every scope's folder, where no grant lets a browser replace it. */
    struct private_folder folder = {
        s3.bucket.upload_prefix, "the upload folder",
        "use a bucket that keeps AGENT_MEDIA_S3_UPLOAD_PREFIX private, or pass --public to 'grant' "
        "if uploads are meant to be public"};
    return probe_privacy(&s3, config, &folder, err);
}

static int check_key(const struct bucket *bucket, const struct scope *scope, const char *key,
                     struct error *err)
{
    struct object_key folder;
    TRY(uploads_folder(&folder, bucket, scope->name, err));
    if (object_key_is_within(key, folder.text))
        return 0;
    return error_set(err, -EACCES,
                     "%s is not in this scope's upload folder, %s; give the object's whole "
                     "key, and the --scope of its grant",
                     key, folder.text);
}

int uploads_remove(const struct config *config, const struct scope *scope, const char *key,
                   struct error *err)
{
    CLEANUP(s3_release) struct s3 s3 = {0};
    TRY(s3_init(&s3, config, err));
    TRY(check_key(&s3.bucket, scope, key, err));
    int code = s3_delete(&s3, key, err);
    return code < 0 ? error_wrap(err, code, "cannot delete %s", key) : 0;
}

static int download(struct s3 *s3, const char *key, uint64_t limit, struct buf *bytes,
                    struct error *err)
{
    int code = s3_get(s3, key, (size_t)limit, bytes, err);
    if (code == -EFBIG)
        return error_set(err, code, "%s is larger than the limit of %s; upload a smaller file", key,
                         format_size(limit).text);
    return code < 0 ? error_wrap(err, code, "cannot read %s", key) : 0;
}

int uploads_read(struct store *store, const struct scope *scope, const char *key, struct buf *bytes,
                 struct error *err)
{
    CLEANUP(s3_release) struct s3 s3 = {0};
    TRY(s3_init(&s3, store_config(store), err));
    TRY(check_key(&s3.bucket, scope, key, err));

    uint64_t asset_max = (uint64_t)store_config(store)->asset_max;
    TRY(download(&s3, key, asset_max < UPLOAD_SIZE_MAX ? asset_max : UPLOAD_SIZE_MAX, bytes, err));
    struct media media;
    media_identify(store_identifier(store), buf_span(bytes), NO_SPAN, &media);
    if (!media.recognised)
        return error_set(err, -EILSEQ,
                         "%s is not media or a document, whatever its name and content type say",
                         key);
    return 0;
}
