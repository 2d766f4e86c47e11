#include "cli/s3/uploads.h"

#include <errno.h>

#include "cli/s3/probe.h"
#include "cli/s3/sts.h"
#include "common/base/jdoc.h"
#include "common/base/url.h"

/* The cap that a form puts on each upload, and that uploads_read() puts on any. */
#define UPLOAD_SIZE_MAX (20 * MB)

static int open_folder(struct s3 *s3, const struct config *config, const struct scope *scope,
                       struct object_key *folder, struct error *err)
{
    TRY(s3_init(s3, config, err));
    *folder = scope_folder(s3->bucket.upload_prefix, scope->name);
    if (span_starts(span_of(s3->bucket.public_prefix), folder->text))
        return error_set(err, -EACCES,
                         "this scope's upload folder, %s, holds everyone's published objects; move "
                         "AGENT_MEDIA_S3_PREFIX out of AGENT_MEDIA_S3_UPLOAD_PREFIX",
                         folder->text);
    return 0;
}

/* The fields that the browser cannot change. */
static json_t *fixed_fields(const struct signer *signer, const char *user)
{
    CLEANUP(buf_release) struct buf credential = {0};
    CLEANUP(buf_release) struct buf escaped_user = {0};
    sigv4_credential(signer, &credential);
    url_escape(&escaped_user, span_of(user)); /* metadata comes back as a header */
    return json_pack("{s:s, s:s, s:s, s:s*, s:s*}", "x-amz-algorithm", SIGV4_ALGORITHM,
                     "x-amz-credential", credential.ptr, "x-amz-date", sigv4_date(signer).text,
                     "x-amz-security-token", signer->token, "x-amz-meta-user", escaped_user.ptr);
}

static int encode_policy(const struct bucket *bucket, const char *folder, json_t *fixed,
                         const char *expiration, struct buf *encoded, struct error *err)
{
    json_t *conditions = json_pack("[{s:s}, [s,s,s], [s,s,s], [s,i,I]]", "bucket", bucket->name,
                                   "starts-with", "$key", folder, "starts-with", "$Content-Type",
                                   "", "content-length-range", 1, (json_int_t)UPLOAD_SIZE_MAX);
    for (void *it = json_object_iter(fixed); it; it = json_object_iter_next(fixed, it))
        json_array_append_new(
            conditions, json_pack("{s:O}", json_object_iter_key(it), json_object_iter_value(it)));
    json_auto_t *policy =
        json_pack("{s:s, s:o}", "expiration", expiration, "conditions", conditions);
    CLEANUP(buf_release) struct buf text = {0};
    jdoc_dump(&text, policy, JSON_COMPACT);
    TRY(buf_check(&text, err));
    format_base64(encoded, buf_span(&text));
    return buf_check(encoded, err);
}

static int grant_form(const struct bucket *bucket, const char *folder, const char *user,
                      json_t *grant, struct error *err)
{
    if (bucket->provider->lacks_forms)
        return error_set(err, -ENOTSUP, "%s takes no form uploads; upload through your back end",
                         bucket->provider->name);
    CLEANUP(buf_release) struct buf policy = {0};
    CLEANUP(buf_release) struct buf signature = {0};
    struct signer signer = bucket_signer(bucket, "s3");
    struct time_text expiration = clock_format(signer.now + GRANT_SECONDS * SECOND_MS);
    json_auto_t *fields = fixed_fields(&signer, user);
    TRY(encode_policy(bucket, folder, fields, expiration.text, &policy, err));
    sigv4_signature(&signer, buf_span(&policy), &signature);
    json_t *more =
        json_pack("{s:s, s:s, s:s, s:s+}", "policy", policy.ptr, "x-amz-signature", signature.ptr,
                  "Content-Type", "application/octet-stream", "key", folder, "${filename}");
    if (json_object_update_new(fields, more) < 0)
        return error_memory(err);
    json_t *form = json_pack("{s:O, s:s, s:I}", "fields", fields, "expiration", expiration.text,
                             "maxBytes", (json_int_t)UPLOAD_SIZE_MAX);
    return json_object_update_new(grant, form) < 0 ? error_memory(err) : 0;
}

int uploads_grant(const struct config *config, const struct scope *scope,
                  const struct grant_options *options, json_t *grant, struct error *err)
{
    CLEANUP(s3_release) struct s3 s3 = {0};
    const struct bucket *bucket = &s3.bucket;
    struct object_key folder;
    TRY(open_folder(&s3, config, scope, &folder, err));
    TRY(options->form ? grant_form(bucket, folder.text, options->user, grant, err)
                      : sts_grant(&s3, folder.text, options->user, grant, err));
    /* The test object lies above every scope's folder, where no grant lets a browser replace it. */
    if (!options->is_public)
        TRY(probe_privacy(&s3, bucket->upload_prefix, "the upload folder",
                          "use a bucket that keeps AGENT_MEDIA_S3_UPLOAD_PREFIX private, or pass "
                          "--public to 'grant' if uploads are meant to be public",
                          err));
    json_t *target = json_pack("{s:s, s:s, s:s, s:s, s:s}", "bucket", bucket->name, "region",
                               bucket->region, "uploadDir", folder.text, "endpoint",
                               bucket->service.url, "url", bucket->root.url);
    return json_object_update_new(grant, target) < 0 ? error_memory(err) : 0;
}

/* As open_folder(), for an object that must lie in it. */
static int open_upload(struct s3 *s3, const struct config *config, const struct scope *scope,
                       const char *key, struct error *err)
{
    struct object_key folder;
    TRY(open_folder(s3, config, scope, &folder, err));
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
    TRY(open_upload(&s3, config, scope, key, err));
    int code = s3_delete(&s3, key, err);
    return code < 0 ? error_wrap(err, code, "cannot delete %s", key) : 0;
}

int uploads_read(struct store *store, const struct scope *scope, const char *key, struct buf *bytes,
                 struct error *err)
{
    CLEANUP(s3_release) struct s3 s3 = {0};
    TRY(open_upload(&s3, store_config(store), scope, key, err));
    uint64_t asset_max = (uint64_t)store_config(store)->asset_max;
    uint64_t limit = asset_max < UPLOAD_SIZE_MAX ? asset_max : UPLOAD_SIZE_MAX;
    int code = s3_get(&s3, key, (size_t)limit, bytes, err);
    if (code == -EFBIG)
        return error_set(err, code, "%s is larger than the limit of %s; upload a smaller file", key,
                         format_size(limit).text);
    if (code < 0)
        return error_wrap(err, code, "cannot read %s", key);

    struct media media;
    media_identify(store_identifier(store), buf_span(bytes), NO_SPAN, &media);
    if (!media.recognised)
        return error_set(err, -EILSEQ,
                         "%s is not media or a document, whatever its name and content type say",
                         key);
    return 0;
}
