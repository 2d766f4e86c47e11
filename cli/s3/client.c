#include "cli/s3/client.h"

#include <errno.h>
#include <stdio.h>

#include "common/base/ascii.h"
#include "common/base/jspan.h"
#include "common/base/random.h"

#define ANSWER_MAX (256 * KB)
#define WORD_CHARS_MAX 64

/* ---- What S3 and STS mean when they say no ---- */

#define WRONG_REGION (-EXDEV)
#define TRANSIENT (-EAGAIN)

/* The first row that matches wins. A missing object is -ENOENT, and nothing else is. */
static const struct cause {
    const char *codes;   /* with spaces between */
    const char *mention; /* that the answer must also hold, as STS has one code for many causes */
    int result;
    const char *text;
} causes[] = {
#define CLOCK_SKEW "clock skew: this machine's clock is too far from the server's; set the time"
    {"RequestTimeTooSkewed RequestExpired InvalidTimeStamp.Expired", "", -ETIME, CLOCK_SKEW},
    {"SignatureDoesNotMatch", "Signature expired", -ETIME, CLOCK_SKEW},
    {"SignatureDoesNotMatch", "Signature not yet current", -ETIME, CLOCK_SKEW},
#define REGION "wrong region: check AGENT_MEDIA_S3_REGION and AGENT_MEDIA_S3_ENDPOINT"
    {"AuthorizationHeaderMalformed AuthorizationQueryParametersError PermanentRedirect "
     "TemporaryRedirect IllegalLocationConstraintException InvalidRegion InvalidRegionName "
     "IncorrectEndpoint IncorrectRegion",
     "", WRONG_REGION, REGION},
    {"SignatureDoesNotMatch", "valid region", WRONG_REGION, REGION},
    {"AccessDenied", "specified endpoint", WRONG_REGION, REGION},
    {"InvalidAccessKeyId InvalidAccessKeyId.NotFound InvalidAccessKeyId.Inactive "
     "InvalidClientTokenId Unauthorized",
     "", -EACCES, "wrong key: the access key is not known; check AGENT_MEDIA_S3_ACCESS_KEY_ID"},
    {"SignatureDoesNotMatch", "", -EACCES,
     "wrong key: the secret does not match the access key; check AGENT_MEDIA_S3_SECRET_ACCESS_KEY"},
    {"ExpiredToken InvalidToken InvalidTokenId SecurityTokenExpired InvalidSecurityToken", "",
     -EACCES, "the session token is wrong or has expired; renew AGENT_MEDIA_S3_SESSION_TOKEN"},
    {"NoSuchBucket InvalidBucketName", "", -ENXIO,
     "no such bucket: create it, or check AGENT_MEDIA_S3_BUCKET"},
    {"NoSuchKey", "", -ENOENT, "no such object"},
    {"SecondLevelDomainForbidden PathStyleDomainForbidden", "", -EINVAL,
     "the bucket must be in the host name; set AGENT_MEDIA_S3_VIRTUAL_HOSTED=true"},
    {"PublicEndpointForbidden", "", -EINVAL,
     "Aliyun does not serve newer accounts on its public endpoints in mainland China; bind a "
     "domain to the bucket and set AGENT_MEDIA_S3_CUSTOM_DOMAIN, or inside Aliyun use the "
     "-internal endpoint"},
    {"EntityNotExist.Role InvalidParameter.RoleArn", "", -EINVAL,
     "no such role: check AGENT_MEDIA_S3_ROLE_ARN"},
    {"AccessDenied AllAccessDisabled NoPermission", "", -EACCES,
     "access denied: check the access key, and that its policy allows this"},
    {"EntityTooLarge", "", -E2BIG, "the object is larger than the storage accepts"},
    {"QuotaExceeded XMinioStorageFull XMinioAdminBucketQuotaExceeded", "", -ENOSPC,
     "the storage is full; make room in it"},
    {"RequestTimeout SlowDown Throttling Throttling.User BadDigest XAmzContentSHA256Mismatch "
     "IncompleteBody OperationAborted",
     "", TRANSIENT, "the storage is busy or the transfer broke off; try again later"},
};

struct span s3_answer_element(const struct http *answer, const char *name)
{
    struct span xml = buf_span(&answer->body);
    char tag[WORD_CHARS_MAX];
    snprintf(tag, sizeof tag, "<%s>", name);
    const char *start = span_find(xml, span_of(tag));
    struct span rest = start ? span_between(start + strlen(tag), span_end(xml)) : NO_SPAN;
    const char *end = span_find(rest, SPAN("<"));
    return end ? span_trim(span_between(rest.ptr, end)) : NO_SPAN;
}

/* What a server says is shown to a model, so anything but one plain word is dropped. */
static struct span plain_word(struct span text)
{
    for (size_t i = 0; i < text.len; i++)
        if (i == WORD_CHARS_MAX ||
            !(ascii_is_alnum(text.ptr[i]) || ascii_is_one_of(text.ptr[i], ".-_")))
            return NO_SPAN;
    return text;
}

/* Aliyun's STS answers in JSON. */
static struct span code_of(const struct http *answer)
{
    struct span code = jspan_inner(jspan_get(jspan_whole(buf_span(&answer->body)), "Code"));
    return plain_word(code.len ? code : s3_answer_element(answer, "Code"));
}

static struct cause cause_of(const struct http *answer)
{
    struct span code = code_of(answer);
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        for (struct span rest = span_of(causes[i].codes), each; span_next(&rest, ' ', &each);)
            if (span_equals(each, code) && span_has(buf_span(&answer->body), causes[i].mention))
                return causes[i];
    if (http_is_transient(answer->status))
        return (struct cause){.result = TRANSIENT,
                              .text = "the storage is busy or failing; try again later"};
    if (answer->status / 100 == 3)
        return (struct cause){.result = WRONG_REGION, .text = REGION};
    return (struct cause){.result = -EIO,
                          .text = "the request was refused; check that AGENT_MEDIA_S3_ENDPOINT is "
                                  "the address of the S3 API"};
}

static bool is_transient(const struct http *answer)
{
    return cause_of(answer).result == TRANSIENT;
}

/* Only the answer's code and region are repeated, since the rest may quote our credentials. */
static int explain_refusal(const struct bucket *bucket, const struct http *answer,
                           struct error *err)
{
    struct cause cause = cause_of(answer);
    struct span code = code_of(answer);
    struct span region = plain_word(http_header(answer, "x-amz-bucket-region"));
    if (!region.len)
        region = plain_word(s3_answer_element(answer, "Region"));

    CLEANUP(buf_release) struct buf regions = {0};
    if (cause.result == WRONG_REGION && region.len)
        buf_printf(&regions, "; it is in %.*s", SPAN_ARGS(region));
    if (cause.result == WRONG_REGION)
        buf_printf(&regions, "; the request was signed for %s", bucket->region);
    return error_set(err, cause.result, "%s (HTTP %d%s%.*s for the bucket %s%s)", cause.text,
                     answer->status, code.len ? " " : "", SPAN_ARGS(code), bucket->name,
                     buf_text(&regions));
}

/* ---- Requests ---- */

struct service_call {
    const struct bucket *bucket;
    enum service service;
    struct signed_request request;
    size_t object_max; /* for a GET */
};

int s3_init(struct s3 *s3, const struct config *config, struct error *err)
{
    s3->timeout = config->s3.timeout;
    return bucket_init(&s3->bucket, config, err);
}

void s3_release(struct s3 *s3)
{
    http_release(&s3->http);
}

static void sign(const void *context, struct buf *headers)
{
    const struct service_call *call = context;
    struct signer signer = bucket_signer(call->bucket, call->service == SERVICE_S3 ? "s3" : "sts");
    if (span_is(http_url_host(call->request.url), "sts.amazonaws.com"))
        signer.region = "us-east-1"; /* the global endpoint takes no other */
    if (call->service == SERVICE_ALIYUN_STS) {
        acs3_sign(&signer, &call->request, random_uuid().text, headers);
        buf_add_text(headers, "Accept: application/json\n");
    } else {
        sigv4_sign(&signer, &call->request, headers);
    }
}

static int perform(struct s3 *s3, struct service_call call, struct error *err)
{
    call.bucket = &s3->bucket;
    struct http_request request = {
        .method = call.request.method,
        .url = call.request.url,
        .body = call.request.body,
        .response_max = strcmp(call.request.method, "GET") == 0 ? call.object_max : ANSWER_MAX,
        .timeout = s3->timeout,
        .ca_file = s3->bucket.config->ca_file,
        .once = strcmp(call.request.method, "HEAD") == 0,
        .add_headers = sign,
        .context = &call,
        .is_transient = is_transient,
    };
    int code = http_send(&s3->http, &request, err);
    if (code == 0 && !http_succeeded(&s3->http))
        return explain_refusal(&s3->bucket, &s3->http, err);
    if (!http_is_transient(code))
        return code;
    return error_wrap(err, code,
                      "the storage is out of reach (check the network and AGENT_MEDIA_%s)",
                      code == -ETIMEDOUT ? "S3_TIMEOUT" : "S3_ENDPOINT");
}

int s3_call(struct s3 *s3, enum service service, const struct signed_request *request,
            struct error *err)
{
    return perform(s3, (struct service_call){.service = service, .request = *request}, err);
}

static int call_object(struct s3 *s3, const char *key, struct service_call call, struct error *err)
{
    CLEANUP(buf_release) struct buf url = {0};
    endpoint_object_url(&s3->bucket.root, key, &url);
    TRY(buf_check(&url, err));
    call.request.url = buf_text(&url);
    return perform(s3, call, err);
}

int s3_put(struct s3 *s3, const char *key, const char *type, struct span bytes, struct error *err)
{
    /* A declared type is a tool's text, and must not be able to start another header. */
    struct span first_word = {type, strcspn(type, " \t\r\n")};
    struct service_call call = {
        .request = {"PUT", .body = bytes, .headers = {{"content-type", first_word}}}};
    return call_object(s3, key, call, err);
}

int s3_get(struct s3 *s3, const char *key, size_t limit, struct buf *bytes, struct error *err)
{
    TRY(call_object(s3, key, (struct service_call){.request.method = "GET", .object_max = limit},
                    err));
    *bytes = buf_take(&s3->http.body);
    return 0;
}

int s3_delete(struct s3 *s3, const char *key, struct error *err)
{
    int code = call_object(s3, key, (struct service_call){.request.method = "DELETE"}, err);
    return code == -ENOENT ? 0 : code;
}

enum presence s3_presence(struct s3 *s3, const char *key)
{
    s3->http.status = 0;
    if (call_object(s3, key, (struct service_call){.request.method = "HEAD"}, NULL) == 0)
        return OBJECT_PRESENT;
    int status = s3->http.status;
    if (status == 404)
        return OBJECT_ABSENT;
    return status >= 300 && status < 500 ? OBJECT_REFUSED : OBJECT_UNKNOWN;
}
