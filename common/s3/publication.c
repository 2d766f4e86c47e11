#include "common/s3/publication.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "common/base/jdoc.h"
#include "common/base/random.h"
#include "common/scan/signed_url.h"
#include "common/store/facts.h"

/* The facts:
 *     lasting:ID    "published HOST/BUCKET"  {"key", "scope", "uploaded", "adopted"}
 *     lasting:NAME  FACT_OBJECT              the key, of which NAME is the last part
 *     lasting:NAME  FACT_ASSET               ID
 *     ID            FACT_ISSUED              {"url", "expires_at"} */
#define FACT_ASSET "asset"
#define FACT_ISSUED "issued-url"

struct fact_name {
    char text[OBJECT_KEY_SIZE + sizeof FACT_LASTING];
};

static struct fact_name lasting(struct span subject)
{
    struct fact_name name;
    snprintf(name.text, sizeof name.text, FACT_LASTING "%.*s", SPAN_ARGS(subject));
    return name;
}

static struct fact_name object_subject(const struct publication *publication)
{
    return lasting(span_after_last(span_of(publication->key.text), '/'));
}

static struct fact_name published_in(const struct bucket *bucket)
{
    struct fact_name name;
    snprintf(name.text, sizeof name.text, "published %s/%s", bucket->service.host, bucket->name);
    return name;
}

static int get_json(struct store *store, const char *subject, const char *key, json_t **value,
                    struct error *err)
{
    CLEANUP(buf_release) struct buf text = {0};
    TRY(store_fact_get(store, subject, key, &text, err));
    return jdoc_parse(buf_span(&text), "the record of a publication", value, err);
}

/* Takes the reference. */
static int set_json(struct store *store, const char *subject, const char *key, json_t *value,
                    struct error *err)
{
    CLEANUP(buf_release) struct buf text = {0};
    jdoc_dump(&text, value, JSON_COMPACT);
    json_decref(value);
    TRY(buf_check(&text, err));
    return store_fact_set(store, subject, key, buf_text(&text), err);
}

int publication_find(struct store *store, const struct bucket *bucket, const char *id,
                     struct publication *publication, struct error *err)
{
    json_auto_t *record = NULL;
    TRY(get_json(store, lasting(span_of(id)).text, published_in(bucket).text, &record, err));
    COPY_TEXT(publication->id, id);
    COPY_TEXT(publication->scope, json_string_value(json_object_get(record, "scope")));
    COPY_TEXT(publication->key.text, json_string_value(json_object_get(record, "key")));
    publication->uploaded = json_is_true(json_object_get(record, "uploaded"));
    publication->adopted = json_is_true(json_object_get(record, "adopted"));
    return 0;
}

int publication_find_object(struct store *store, const struct bucket *bucket, const char *url,
                            struct publication *publication, struct error *err)
{
    CLEANUP(buf_release) struct buf id = {0};
    struct fact_name subject = lasting(span_after_last(span_before_any(span_of(url), "?#"), '/'));
    TRY(store_fact_get(store, subject.text, FACT_ASSET, &id, err));
    TRY(publication_find(store, bucket, buf_text(&id), publication, err));
    return strcmp(object_subject(publication).text, subject.text) == 0 ? 0 : -ENOENT;
}

static int save(struct store *store, const struct bucket *bucket,
                const struct publication *publication, struct error *err)
{
    const char *key = publication->key.text;
    struct fact_name object = object_subject(publication);
    TRY(store_fact_set(store, object.text, FACT_OBJECT, key, err));
    TRY(store_fact_set(store, object.text, FACT_ASSET, publication->id, err));
    return set_json(store, lasting(span_of(publication->id)).text, published_in(bucket).text,
                    json_pack("{s:s, s:o, s:b, s:b}", "key", key, "scope",
                              jdoc_string(publication->scope), "uploaded", publication->uploaded,
                              "adopted", publication->adopted),
                    err);
}

/* Returns a descriptor that holds the lock. */
static int lock_records(struct store *store, struct error *err)
{
    struct path path;
    TRY(path_format(&path, err, "%s/publish.lock", store_config(store)->dir));
    int fd = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "cannot open %s", path.text);
    for (int64_t end = clock_steady() + STORE_WAIT_MS; clock_steady() < end; clock_sleep(5))
        if (flock(fd, LOCK_EX | LOCK_NB) == 0)
            return fd;
    close(fd);
    return error_set(err, -EBUSY, "another process holds %s; try again", path.text);
}

int publication_reserve(struct store *store, const struct bucket *bucket, const struct asset *asset,
                        struct publication *publication, struct error *err)
{
    CLEANUP(closep) int lock = lock_records(store, err);
    TRY(lock);
    int code = publication_find(store, bucket, asset->id, publication, err);
    if (code != -ENOENT)
        return code;
    *publication = (struct publication){0};
    COPY_TEXT(publication->id, asset->id);
    COPY_TEXT(publication->scope, asset->scope);
    publication->key = object_key_format("%s%s.%s", bucket->public_prefix, random_uuid().text,
                                         asset->media.extension);
    return save(store, bucket, publication, err);
}

int publication_confirm(struct store *store, const struct bucket *bucket,
                        struct publication *publication, struct error *err)
{
    CLEANUP(buf_release) struct buf url = {0};
    json_int_t expires_at = bucket_share_url(bucket, publication->key.text, &url);
    TRY(buf_check(&url, err));
    publication->uploaded = true;
    TRY(save(store, bucket, publication, err));
    return set_json(store, publication->id, FACT_ISSUED,
                    json_pack("{s:s, s:I}", "url", buf_text(&url), "expires_at", expires_at), err);
}

int publication_forget(struct store *store, const struct bucket *bucket,
                       const struct publication *publication, struct error *err)
{
    struct fact_name object = object_subject(publication);
    TRY(store_fact_set(store, publication->id, FACT_ISSUED, NULL, err));
    TRY(store_fact_set(store, lasting(span_of(publication->id)).text, published_in(bucket).text,
                       NULL, err));
    TRY(store_fact_set(store, object.text, FACT_ASSET, NULL, err));
    return store_fact_set(store, object.text, FACT_OBJECT, NULL, err);
}

static int issued_url(struct store *store, const char *id, struct buf *url, struct error *err)
{
    json_auto_t *issued = NULL;
    TRY(get_json(store, id, FACT_ISSUED, &issued, err));
    int64_t expires_at = json_integer_value(json_object_get(issued, "expires_at"));
    if (expires_at && expires_at <= clock_now())
        return error_set(
            err, -ESTALE,
            "the URL of %s expired at %s, and this process lacks the bucket's "
            "settings to sign another; call publish_media again, which uploads nothing",
            id, clock_format(expires_at).text);
    buf_add_text(url, json_string_value(json_object_get(issued, "url")));
    return buf_check(url, err);
}

/* Append the asset's URL: freshly signed, or, in a process that lacks the bucket's settings, the
 * one last issued. -ENOENT if it is not published, -ESTALE if that URL has expired, and -EAGAIN if
 * another machine may have withdrawn it and the bucket cannot be asked. */
static int published_url(struct store *store, const struct asset *asset, struct buf *url,
                         struct error *err)
{
    const struct store_remote *remote = store_remote(store);
    const char *id = asset->id;
    struct bucket bucket;
    struct publication publication;
    if (remote)
        TRY(remote->refresh_publication(store, asset, err));
    if (bucket_init(&bucket, store_config(store), NULL) < 0 ||
        publication_find(store, &bucket, id, &publication, NULL) < 0 || !publication.uploaded)
        return issued_url(store, id, url, err);
    if (publication.adopted && !remote)
        return error_set(err, -EAGAIN,
                         "another machine published %s, and may have withdrawn it; 'agent-media "
                         "url %s' asks the bucket, and prints the URL to pass",
                         id, id);
    bucket_share_url(&bucket, publication.key.text, url);
    return buf_check(url, err);
}

int64_t link_expired_at(struct span url)
{
    struct signed_url parsed;
    return signed_url_parse(url, &parsed) && parsed.expires_at <= clock_now() ? parsed.expires_at
                                                                              : 0;
}

static int suggest_other_forms(const struct asset *asset, const char *lack, struct error *err)
{
    return error_set(err, -ENODATA,
                     "%s has %s; ask the user whether to publish it with publish_media, or "
                     "pass " REFERENCE_PREFIX "%s/path, /base64 or /data-uri instead",
                     asset->id, lack, asset->id);
}

static int link_url(struct store *store, const struct asset *asset, struct buf *url,
                    struct error *err)
{
    CLEANUP(buf_release) struct buf link = {0};
    CLEANUP(buf_release) struct buf outlived = {0};
    TRY(store_link_url(store, asset, &link, err));
    if (asset_has_bytes(asset) && link_expired_at(buf_span(&link)) &&
        store_fact_get(store, asset->id, FACT_OUTLIVED_EXPIRY, &outlived, NULL) < 0)
        return suggest_other_forms(asset, "its bytes, but its URL has expired", err);
    buf_add(url, buf_span(&link));
    return buf_check(url, err);
}

int asset_url(struct store *store, const struct asset *asset, struct buf *url, struct error *err)
{
    int code = published_url(store, asset, url, err);
    if (asset->is_link && (code == -ENOENT || code == -ESTALE))
        return link_url(store, asset, url, err);
    if (code == -ENOENT)
        return suggest_other_forms(asset, "no URL", err);
    return code == -ESTALE ? -ENODATA : code;
}
