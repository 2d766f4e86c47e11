#include "cli/s3/probe.h"

#include <errno.h>

#include "cli/net/fetch.h"
#include "common/base/random.h"

#define PROBE_TEXT "agent-media doctor was here\n"
#define PRIVACY_OBJECT "privacy-check.txt"
#define PRIVACY_TEXT "agent-media syncs only while strangers cannot read this\n"
#define PROBE_TIMEOUT (10 * SECOND_MS)

static int read_back(struct s3 *s3, const char *key, struct error *err)
{
    CLEANUP(buf_release) struct buf url = {0};
    bucket_share_url(&s3->bucket, key, &url);
    struct http_request request = {.url = buf_text(&url),
                                   .response_max = MB,
                                   .timeout = s3->timeout,
                                   .ca_file = s3->bucket.config->ca_file,
                                   .once = true};
    int code = http_send(&s3->http, &request, err);
    if (code < 0)
        return error_wrap(err, code, "uploads work, but their URLs do not");
    if (span_is(buf_span(&s3->http.body), PROBE_TEXT))
        return 0;
    return error_set(
        err, -EACCES, "uploads work, but their URLs do not serve them (HTTP %d); %s",
        s3->http.status,
        s3->bucket.presigns
            ? "allow the key to read objects under the prefix"
            : "allow anonymous reads under the prefix and check "
              "AGENT_MEDIA_S3_PUBLIC_BASE_URL, or set AGENT_MEDIA_S3_URL_MODE=presigned");
}

int probe_bucket(const struct config *config, struct buf *summary, struct error *err)
{
    CLEANUP(s3_release) struct s3 s3 = {0};
    const struct bucket *bucket = &s3.bucket;
    TRY(s3_init(&s3, config, err));
    if (s3.timeout > PROBE_TIMEOUT)
        s3.timeout = PROBE_TIMEOUT;
    struct object_key key =
        object_key_format("%sdoctor-%s.txt", bucket->public_prefix, random_uuid().text);
    TRY(s3_put(&s3, key.text, "text/plain", SPAN(PROBE_TEXT), err));
    int read = read_back(&s3, key.text, err);
    int deleted = s3_delete(&s3, key.text, read < 0 ? NULL : err);
    TRY(read);
    if (deleted < 0)
        return error_wrap(err, deleted, "publish works, but unpublish will not, and %s is left",
                          key.text);
    buf_printf(summary, "%s at %s (%s, region %s): wrote, read by a %s URL and deleted an object",
               bucket->name, bucket->service.host, bucket->provider->name, bucket->region,
               bucket->presigns ? "presigned" : "public");
    return 0;
}

int probe_privacy(struct s3 *s3, const char *prefix, const char *title, const char *remedy,
                  struct error *err)
{
    struct object_key key = object_key_format("%s" PRIVACY_OBJECT, prefix);
    if (s3_presence(s3, key.text) != OBJECT_PRESENT)
        TRY(s3_put(s3, key.text, "text/plain", SPAN(PRIVACY_TEXT), err));

    /* A CDN serves the bucket whether or not our URLs go through it. */
    const struct endpoint *roots[] = {&s3->bucket.root, &s3->bucket.cdn};
    for (size_t i = 0; i < COUNT_OF(roots) && *roots[i]->host; i++) {
        CLEANUP(buf_release) struct buf url = {0};
        CLEANUP(http_release) struct http stranger = {0};
        endpoint_object_url(roots[i], key.text, &url);
        int code = fetch_url(s3->bucket.config, buf_text(&url), &stranger, err);
        if (code == 0 && http_is_transient(stranger.status))
            code = error_set(err, -EAGAIN, "it answered HTTP %d; try again", stranger.status);
        if (code < 0)
            return error_wrap(err, code, "cannot learn whether %s keeps %s private", roots[i]->host,
                              title);
        if (span_has(buf_span(&stranger.body), PRIVACY_TEXT))
            return error_set(err, -EACCES, "anyone can read %s, as %s shows; %s", title,
                             buf_text(&url), remedy);
    }
    return 0;
}
