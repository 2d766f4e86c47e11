#include "common/s3/bucket.h"

#include <errno.h>
#include <stdio.h>

#include "common/base/ascii.h"
#include "common/base/url.h"

#define SETTING "AGENT_MEDIA_S3_"
#define URL_LIFETIME_MAX (7 * DAY_MS)
#define PLAIN_SCOPE_MAX 64

static bool holds_only(struct span text, const char *punctuation)
{
    for (size_t i = 0; i < text.len; i++)
        if (!ascii_is_alnum(text.ptr[i]) && !ascii_is_one_of(text.ptr[i], punctuation))
            return false;
    return true;
}

static bool endpoint_set(struct endpoint *endpoint, struct url_parts parts)
{
    if (span_ends(parts.host, parts.is_https ? ":443" : ":80"))
        parts.host = host_without_port(parts.host);
    while (span_ends(parts.path, "/"))
        parts.path.len--;
    bool valid = span_copy(parts.host, endpoint->host, HOST_SIZE) && !span_ends(parts.host, ":");
    for (char *at = endpoint->host; *at; at++)
        *at = ascii_lower(*at);
    int len = snprintf(endpoint->url, BASE_URL_SIZE, "%s://%s%.*s",
                       parts.is_https ? "https" : "http", endpoint->host, SPAN_ARGS(parts.path));
    return valid && len < BASE_URL_SIZE;
}

int endpoint_parse(struct endpoint *endpoint, const char *text, const char *setting,
                   bool allow_http, struct error *err)
{
    CLEANUP(buf_release) struct buf url = {0};
    struct url_parts parts;
    buf_printf(&url, "%s%s", strstr(text, "://") ? "" : "https://", text);
    if (!holds_only(span_of(text), "-._~:/%[]") || !url_split(buf_span(&url), &parts) ||
        !endpoint_set(endpoint, parts))
        return error_set(
            err, -EINVAL,
            SETTING "%s: expected a URL such as https://HOST, with no password, query or space",
            setting);
    if (!parts.is_https && !allow_http && !host_is_loopback(parts.host))
        return error_set(err, -EINVAL,
                         SETTING "%s: plain HTTP to %s could be read on the way; use https://, or "
                                 "set " SETTING "ALLOW_HTTP=true",
                         setting, endpoint->host);
    return 0;
}

void endpoint_object_url(const struct endpoint *root, const char *key, struct buf *url)
{
    buf_printf(url, "%s/", root->url);
    url_escape_path(url, span_of(key));
}

struct object_key object_key_format(const char *format, ...)
{
    struct object_key key;
    va_list args;
    va_start(args, format);
    vsnprintf(key.text, sizeof key.text, format, args);
    va_end(args);
    return key;
}

/* Servers and CDNs resolve ".", ".." and backslashes, which would lead into another folder. */
static bool is_plain_path(struct span path)
{
    for (size_t i = 0; i < path.len; i++)
        if ((unsigned char)path.ptr[i] < ' ' || path.ptr[i] == '\\')
            return false;
    for (struct span part; span_next(&path, '/', &part);)
        if (!part.len || span_is(part, ".") || span_is(part, ".."))
            return false;
    return true;
}

bool object_key_is_within(const char *key, const char *folder)
{
    struct span path = span_of(key);
    return path.len > strlen(folder) && span_starts(path, folder) && is_plain_path(path);
}

struct object_key scope_folder(const char *prefix, const char *scope)
{
    if (holds_only(span_of(scope), "-_") && strlen(scope) <= PLAIN_SCOPE_MAX)
        return object_key_format("%s%s/", prefix, scope);
    /* No plain name has a dot, so none can pose as another's hash. */
    return object_key_format("%ssha256.%s/", prefix, format_sha256(span_of(scope)).text);
}

static int read_name(char *out, size_t size, struct span value, const char *setting,
                     struct error *err)
{
    if (!value.len)
        return error_set(err, -EINVAL, "set " SETTING "%s, which the endpoint does not give",
                         setting);
    if (!holds_only(value, "-._") || !span_copy(value, out, size))
        return error_set(err, -EINVAL,
                         SETTING
                         "%s must be a bare name of up to %zu letters, digits, dots and dashes",
                         setting, size - 1);
    return 0;
}

static int check_credential(const char *value, const char *setting, struct error *err)
{
    if (!value)
        return error_set(err, -EINVAL, "a bucket is set, so " SETTING "%s must be too", setting);
    for (; *value; value++)
        if ((unsigned char)*value < ' ')
            return error_set(err, -EINVAL, SETTING "%s must be one line of text", setting);
    return 0;
}

/* Consoles show the endpoint with the bucket in it, in the host or as the path. */
static void remove_bucket(struct bucket *bucket)
{
    struct endpoint given = bucket->service;
    struct url_parts parts = {0};
    url_split(span_of(given.url), &parts);
    if (span_is(span_skip(parts.path, 1), bucket->name))
        parts.path = NO_SPAN;
    struct span rest = parts.host;
    struct span label;
    if (bucket->provider->service && span_next(&rest, '.', &label) &&
        span_is(label, bucket->name) && provider_of(host_without_port(rest)) == bucket->provider)
        parts.host = rest;
    endpoint_set(&bucket->service, parts);
}

static int read_location(struct bucket *bucket, const struct config *config, struct error *err)
{
    struct endpoint *service = &bucket->service;
    if (!config->s3.endpoint)
        return error_set(err, -EINVAL, "a bucket is set, so " SETTING "ENDPOINT must be too");
    TRY(endpoint_parse(service, config->s3.endpoint, "ENDPOINT", config->s3.allow_http, err));
    bucket->provider = provider_of(host_without_port(span_of(service->host)));
    remove_bucket(bucket);

    struct span region = span_of(config->s3.region);
    if (!region.len)
        region = provider_region(bucket->provider, host_without_port(span_of(service->host)));
    return read_name(bucket->region, REGION_SIZE, region, "REGION", err);
}

static int find_root(struct bucket *bucket, const struct config *config, struct error *err)
{
    if (config->s3.custom_domain)
        return endpoint_parse(&bucket->root, config->s3.custom_domain, "CUSTOM_DOMAIN",
                              config->s3.allow_http, err);
    /* A wildcard certificate covers one label, so a name with a dot has to go in the path. */
    bool in_host = config->s3.virtual_hosted
                       ? strcmp(config->s3.virtual_hosted, "true") == 0
                       : bucket->provider->virtual_hosted && !strchr(bucket->name, '.');
    CLEANUP(buf_release) struct buf url = {0};
    const char *service = bucket->service.url;
    const char *host = strstr(service, "://") + strlen("://");
    if (in_host)
        buf_printf(&url, "%.*s%s.%s", (int)(host - service), service, bucket->name, host);
    else
        buf_printf(&url, "%s/%s", service, bucket->name);
    return endpoint_parse(&bucket->root, buf_text(&url), "ENDPOINT", true, err);
}

static int read_prefix(char out[PREFIX_SIZE], const char *value, const char *setting,
                       struct error *err)
{
    struct span path = span_skip_any(span_of(value), "/");
    while (span_ends(path, "/"))
        path.len--;
    /* In an access policy, these three would be wildcards and variables. */
    if (!is_plain_path(path) || !span_copy(path, out, PREFIX_SIZE - 1) || strpbrk(out, "*?$"))
        return error_set(err, -EINVAL,
                         SETTING "%s must be a folder such as media/, of under %d bytes, with no "
                                 "\"..\", \"//\", \\, *, ? or $",
                         setting, PREFIX_SIZE - 1);
    if (path.len)
        memcpy(out + path.len, "/", sizeof "/");
    return 0;
}

static int keep_private_apart(const struct bucket *bucket, const char *other, const char *setting,
                              struct error *err)
{
    if (span_starts_nocase(span_of(bucket->private_prefix), other) ||
        span_starts_nocase(span_of(other), bucket->private_prefix))
        return error_set(err, -EINVAL,
                         SETTING "PRIVATE_PREFIX (/%s) and " SETTING "%s (/%s) overlap, so others "
                                 "could reach private assets; neither may lie under the other",
                         bucket->private_prefix, setting, other);
    return 0;
}

static int read_prefixes(struct bucket *bucket, const struct config *config, struct error *err)
{
    TRY(read_prefix(bucket->public_prefix, config->s3.prefix, "PREFIX", err));
    TRY(read_prefix(bucket->upload_prefix, config->s3.upload_prefix, "UPLOAD_PREFIX", err));
    if (!config->s3.private_prefix)
        return 0;
    TRY(read_prefix(bucket->private_prefix, config->s3.private_prefix, "PRIVATE_PREFIX", err));
    TRY(keep_private_apart(bucket, bucket->public_prefix, "PREFIX", err));
    return keep_private_apart(bucket, bucket->upload_prefix, "UPLOAD_PREFIX", err);
}

static int read_url_mode(struct bucket *bucket, const struct config *config, struct error *err)
{
    struct span mode = span_of(config->s3.url_mode);
    const char *base = config->s3.public_base_url;
    bucket->presigns = mode.len ? span_is_nocase(mode, "presigned") : !base;
    if (mode.len && !bucket->presigns && !span_is_nocase(mode, "public"))
        return error_set(err, -EINVAL, SETTING "URL_MODE must be public or presigned");

    bucket->url_lifetime = config->s3.url_ttl / SECOND_MS * SECOND_MS;
    if (bucket->presigns && (!bucket->url_lifetime || bucket->url_lifetime > URL_LIFETIME_MAX))
        return error_set(err, -EINVAL, SETTING "URL_TTL must be from 1 to 604800 seconds (7 days)");

    return base ? endpoint_parse(&bucket->cdn, base, "PUBLIC_BASE_URL", config->s3.allow_http, err)
                : 0;
}

int bucket_init(struct bucket *bucket, const struct config *config, struct error *err)
{
    *bucket = (struct bucket){.config = config};
    if (!config->s3.bucket)
        return error_set(err, -ENOTSUP,
                         "no bucket is set, so nothing leaves this machine; set " SETTING
                         "BUCKET, " SETTING "ENDPOINT, " SETTING "ACCESS_KEY_ID and " SETTING
                         "SECRET_ACCESS_KEY");
    TRY(read_name(bucket->name, BUCKET_NAME_SIZE, span_of(config->s3.bucket), "BUCKET", err));
    TRY(read_location(bucket, config, err));
    TRY(find_root(bucket, config, err));
    TRY(check_credential(config->s3.access_key_id, "ACCESS_KEY_ID", err));
    TRY(check_credential(config->s3.secret_access_key, "SECRET_ACCESS_KEY", err));
    if (config->s3.session_token)
        TRY(check_credential(config->s3.session_token, "SESSION_TOKEN", err));
    TRY(read_prefixes(bucket, config, err));
    return read_url_mode(bucket, config, err);
}

struct signer bucket_signer(const struct bucket *bucket, const char *service)
{
    const struct config *config = bucket->config;
    return (struct signer){config->s3.access_key_id,
                           config->s3.secret_access_key,
                           config->s3.session_token,
                           bucket->region,
                           service,
                           clock_now()};
}

int64_t bucket_share_url(const struct bucket *bucket, const char *key, struct buf *url)
{
    if (!bucket->presigns) {
        endpoint_object_url(*bucket->cdn.host ? &bucket->cdn : &bucket->root, key, url);
        return 0;
    }
    size_t start = url->len;
    struct signer signer = bucket_signer(bucket, "s3");
    endpoint_object_url(&bucket->root, key, url);
    sigv4_presign(&signer, bucket->url_lifetime, url, start);
    return signer.now / SECOND_MS * SECOND_MS + bucket->url_lifetime;
}
