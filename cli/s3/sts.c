#include "cli/s3/sts.h"

#include <errno.h>

#include "common/base/ascii.h"
#include "common/base/jdoc.h"
#include "common/base/url.h"

enum {
    SESSION_NAME_MIN = 2,
    SESSION_NAME_MAX = 64,
    ALIYUN_SESSION_NAME_MAX = 32,
    SESSION_HASH_CHARS = 8
};

/* Ours, and the name in STS's answer. */
static const struct credential_field {
    const char *name;
    const char *aws;
    const char *aliyun;
} credential_fields[] = {
    {"accessKeyId", "AccessKeyId", "AccessKeyId"},
    {"accessKeySecret", "SecretAccessKey", "AccessKeySecret"},
    {"securityToken", "SessionToken", "SecurityToken"},
    {"expiration", "Expiration", "Expiration"},
};

static int find_endpoint(const struct s3 *s3, struct endpoint *endpoint, struct error *err)
{
    const struct config *config = s3->bucket.config;
    const struct provider *provider = s3->bucket.provider;
    CLEANUP(buf_release) struct buf url = {0};
    if (config->s3.sts_endpoint)
        buf_add_text(&url, config->s3.sts_endpoint);
    else if (provider->sts == STS_NONE)
        return error_set(err, -ENOTSUP, "agent-media cannot get temporary keys from %s; %s",
                         provider->name,
                         provider->lacks_forms ? "upload through your back end" : "use --form");
    else if (provider->sts_at_endpoint)
        buf_add_text(&url, s3->bucket.service.url);
    else
        buf_printf(&url, "https://sts.%s%s", s3->bucket.region, provider->domain);
    if (!config->s3.role_arn && !provider->sts_at_endpoint)
        return error_set(err, -EINVAL,
                         "set AGENT_MEDIA_S3_ROLE_ARN to the role that uploads, or use --form");
    return endpoint_parse(endpoint, buf_text(&url), "STS_ENDPOINT", config->s3.allow_http, err);
}

/* A name that STS would refuse keeps what it can, and a hash to tell it from its neighbours. */
static void add_session_name(struct buf *name, const char *user, bool is_aliyun)
{
    size_t max = is_aliyun ? ALIYUN_SESSION_NAME_MAX : SESSION_NAME_MAX;
    bool changed = false;
    for (const char *at = user; *at; at++) {
        bool valid = ascii_is_alnum(*at) || ascii_is_one_of(*at, is_aliyun ? ".@-_" : ".@-_+=,");
        buf_add_char(name, (char)(valid ? *at : '_'));
        changed |= !valid;
    }
    if (!changed && name->len >= SESSION_NAME_MIN && name->len <= max)
        return;
    buf_truncate(name, span_head(buf_span(name), max - SESSION_HASH_CHARS - 1).len);
    buf_printf(name, "-%.*s", SESSION_HASH_CHARS, format_sha256(span_of(user)).text);
}

static json_t *make_policy(const char *bucket, const char *folder, struct span role, bool aliyun)
{
    /* China and GovCloud have partitions of their own, which the role names: arn:aws-cn:... */
    struct span rest = span_skip(role, strlen("arn:"));
    struct span partition = SPAN("aws");
    if (span_starts(role, "arn:aws"))
        span_next(&rest, ':', &partition);
    json_t *resource =
        aliyun ? json_sprintf("acs:oss:*:*:%s/%s*", bucket, folder)
               : json_sprintf("arn:%.*s:s3:::%s/%s*", SPAN_ARGS(partition), bucket, folder);
    return json_pack("{s:s, s:[{s:s, s:[s], s:[o]}]}", "Version", aliyun ? "1" : "2012-10-17",
                     "Statement", "Effect", "Allow", "Action",
                     aliyun ? "oss:PutObject" : "s3:PutObject", "Resource", resource);
}

/* In alphabetical order, as Aliyun signs them. */
static int list_parameters(const struct s3 *s3, const char *folder, const char *user,
                           bool is_aliyun, struct buf *out, struct error *err)
{
    struct span role = span_of(s3->bucket.config->s3.role_arn);
    CLEANUP(buf_release) struct buf policy_text = {0};
    CLEANUP(buf_release) struct buf name = {0};
    json_auto_t *policy = make_policy(s3->bucket.name, folder, role, is_aliyun);
    jdoc_dump(&policy_text, policy, JSON_COMPACT);
    /* With no policy, the keys would have all of the role's rights. */
    TRY(buf_check(&policy_text, err));
    add_session_name(&name, user ? user : "agent-media", is_aliyun);

    buf_printf(out, "%sDurationSeconds=%d", is_aliyun ? "" : "Action=AssumeRole&", GRANT_SECONDS);
    url_add_parameter(out, "Policy", buf_span(&policy_text));
    if (role.len)
        url_add_parameter(out, "RoleArn", role);
    url_add_parameter(out, "RoleSessionName", buf_span(&name));
    if (!is_aliyun)
        url_add_parameter(out, "Version", SPAN("2011-06-15"));
    return buf_check(out, err);
}

static int assume_role(struct s3 *s3, const char *endpoint, struct span parameters, bool is_aliyun,
                       struct error *err)
{
    struct signed_request request = {
        "POST", endpoint, parameters,
        .headers = {{"content-type", SPAN("application/x-www-form-urlencoded")}}};
    if (!is_aliyun)
        return s3_call(s3, SERVICE_STS, &request, err);
    CLEANUP(buf_release) struct buf url = {0};
    buf_printf(&url, "%s?%.*s", endpoint, SPAN_ARGS(parameters));
    request.url = buf_text(&url);
    request.body = NO_SPAN;
    request.headers[1] = (struct signed_header){"x-acs-action", SPAN("AssumeRole")};
    request.headers[2] = (struct signed_header){"x-acs-version", SPAN("2015-04-01")};
    return s3_call(s3, SERVICE_ALIYUN_STS, &request, err);
}

int sts_grant(struct s3 *s3, const char *folder, const char *user, json_t *grant, struct error *err)
{
    bool is_aliyun = s3->bucket.provider->sts == STS_ALIYUN ||
                     span_starts(span_of(s3->bucket.config->s3.role_arn), "acs:ram:");
    struct endpoint endpoint;
    CLEANUP(buf_release) struct buf parameters = {0};
    TRY(find_endpoint(s3, &endpoint, err));
    TRY(list_parameters(s3, folder, user, is_aliyun, &parameters, err));
    int code = assume_role(s3, endpoint.url, buf_span(&parameters), is_aliyun, err);
    if (code < 0)
        return error_wrap(err, code, "STS AssumeRole at %s", endpoint.host);

    json_auto_t *answer = is_aliyun ? json_loads(buf_text(&s3->http.body), 0, NULL) : NULL;
    const json_t *credentials = json_object_get(answer, "Credentials");
    for (size_t i = 0; i < COUNT_OF(credential_fields); i++) {
        const struct credential_field *field = &credential_fields[i];
        struct span value =
            answer ? span_of(json_string_value(json_object_get(credentials, field->aliyun)))
                   : s3_answer_element(&s3->http, field->aws);
        if (!value.len ||
            json_object_set_new(grant, field->name, json_stringn(value.ptr, value.len)) < 0)
            return error_set(err, -EPROTO,
                             "%s answered with no credentials; check AGENT_MEDIA_S3_STS_ENDPOINT",
                             endpoint.host);
    }
    return 0;
}
