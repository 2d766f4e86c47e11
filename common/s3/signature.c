#include "common/s3/signature.h"

#include <inttypes.h>
#include <nettle/hmac.h>

#include "common/base/digest.h"
#include "common/base/url.h"

#define ACS3_ALGORITHM "ACS3-HMAC-SHA256"
#define SCOPE_END "aws4_request"

enum {
    DAY_CHARS = 8
};

struct mac {
    char bytes[SHA256_DIGEST_SIZE];
};

static struct mac hmac(struct span key, struct span text)
{
    struct hmac_sha256_ctx context;
    struct mac mac;
    hmac_sha256_set_key(&context, key.len, (const uint8_t *)key.ptr);
    hmac_sha256_update(&context, text.len, (const uint8_t *)text.ptr);
    FINISH_SHA256(hmac_sha256_digest, &context, (uint8_t *)mac.bytes);
    return mac;
}

static int compare_headers(const void *a, const void *b)
{
    return strcmp(((const struct signed_header *)a)->name, ((const struct signed_header *)b)->name);
}

/* Append the request's headers and the signature's `own` to `lines`, and their names, as in
 * "host;x-amz-date", to `names`. Returns the hash of all that a signature covers. */
static struct sha256_text hash_request(const struct signed_request *request,
                                       const struct signed_header own[SIGNED_HEADERS_MAX],
                                       const char *body_hash, struct buf *lines, struct buf *names)
{
    struct url_parts url = {0};
    url_split(span_of(request->url), &url);
    struct span path = url.path.len ? url.path : SPAN("/");
    struct signed_header all[1 + 2 * SIGNED_HEADERS_MAX] = {{"host", url.host}};
    size_t count = 1;
    for (size_t i = 0; i < SIGNED_HEADERS_MAX; i++) {
        if (own && own[i].value.len)
            all[count++] = own[i];
        if (request->headers[i].value.len)
            all[count++] = request->headers[i];
    }
    qsort(all, count, sizeof *all, compare_headers);
    size_t start = lines->len;
    for (size_t i = 0; i < count; i++) {
        buf_printf(names, "%s%s", i ? ";" : "", all[i].name);
        buf_printf(lines, "%s:%.*s\n", all[i].name, SPAN_ARGS(all[i].value));
    }
    CLEANUP(buf_release) struct buf text = {0};
    buf_printf(&text, "%s\n%.*s\n%.*s\n%s\n%s\n%s", request->method, SPAN_ARGS(path),
               SPAN_ARGS(url.query), buf_text(lines) + start, buf_text(names), body_hash);
    return format_sha256(buf_span(&text));
}

struct time_text sigv4_date(const struct signer *signer)
{
    struct time_text date = clock_format(signer->now);
    char *out = date.text;
    for (const char *in = date.text; *in; in++)
        if (*in != '-' && *in != ':')
            *out++ = *in;
    *out = '\0';
    return date;
}

static void add_scope(const struct signer *signer, struct buf *out)
{
    buf_printf(out, "%.*s/%s/%s/" SCOPE_END, DAY_CHARS, sigv4_date(signer).text, signer->region,
               signer->service);
}

void sigv4_credential(const struct signer *signer, struct buf *out)
{
    buf_printf(out, "%s/", signer->key_id);
    add_scope(signer, out);
}

void sigv4_signature(const struct signer *signer, struct span text, struct buf *out)
{
    CLEANUP(buf_release) struct buf secret = {0};
    buf_printf(&secret, "AWS4%s", signer->secret);
    struct time_text date = sigv4_date(signer);
    struct mac mac = hmac(buf_span(&secret), (struct span){date.text, DAY_CHARS});
    struct span steps[] = {span_of(signer->region), span_of(signer->service), SPAN(SCOPE_END),
                           text};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        mac = hmac((struct span){mac.bytes, sizeof mac.bytes}, steps[i]);
    format_hex(out, (struct span){mac.bytes, sizeof mac.bytes});
}

static void sign_hash(const struct signer *signer, struct sha256_text hash, struct buf *out)
{
    CLEANUP(buf_release) struct buf text = {0};
    buf_printf(&text, SIGV4_ALGORITHM "\n%s\n", sigv4_date(signer).text);
    add_scope(signer, &text);
    buf_printf(&text, "\n%s", hash.text);
    sigv4_signature(signer, buf_span(&text), out);
}

void sigv4_sign(const struct signer *signer, const struct signed_request *request, struct buf *out)
{
    struct time_text date = sigv4_date(signer);
    struct sha256_text body = format_sha256(request->body);
    struct signed_header own[SIGNED_HEADERS_MAX] = {
        {"x-amz-content-sha256", span_of(body.text)},
        {"x-amz-date", span_of(date.text)},
        {"x-amz-security-token", span_of(signer->token)},
    };
    CLEANUP(buf_release) struct buf names = {0};
    struct sha256_text hash = hash_request(request, own, body.text, out, &names);

    buf_add_text(out, "Authorization: " SIGV4_ALGORITHM " Credential=");
    sigv4_credential(signer, out);
    buf_printf(out, ", SignedHeaders=%s, Signature=", buf_text(&names));
    sign_hash(signer, hash, out);
    buf_add_char(out, '\n');
}

void sigv4_presign(const struct signer *signer, int64_t lifetime, struct buf *url, size_t start)
{
    CLEANUP(buf_release) struct buf credential = {0};
    sigv4_credential(signer, &credential);
    buf_add_text(url, "?X-Amz-Algorithm=" SIGV4_ALGORITHM);
    url_add_parameter(url, "X-Amz-Credential", buf_span(&credential));
    buf_printf(url, "&X-Amz-Date=%s&X-Amz-Expires=%" PRId64, sigv4_date(signer).text,
               lifetime / SECOND_MS);
    if (signer->token)
        url_add_parameter(url, "X-Amz-Security-Token", span_of(signer->token));
    buf_add_text(url, "&X-Amz-SignedHeaders=host");

    CLEANUP(buf_release) struct buf lines = {0};
    CLEANUP(buf_release) struct buf names = {0};
    struct signed_request request = {.method = "GET", .url = buf_text(url) + start};
    struct sha256_text hash = hash_request(&request, NULL, "UNSIGNED-PAYLOAD", &lines, &names);
    buf_add_text(url, "&X-Amz-Signature=");
    sign_hash(signer, hash, url);
}

void acs3_sign(const struct signer *signer, const struct signed_request *request, const char *nonce,
               struct buf *out)
{
    struct time_text date = clock_format(signer->now);
    struct sha256_text body = format_sha256(request->body);
    struct signed_header own[SIGNED_HEADERS_MAX] = {
        {"x-acs-content-sha256", span_of(body.text)},
        {"x-acs-date", span_of(date.text)},
        {"x-acs-security-token", span_of(signer->token)},
        {"x-acs-signature-nonce", span_of(nonce)},
    };
    CLEANUP(buf_release) struct buf names = {0};
    CLEANUP(buf_release) struct buf text = {0};
    struct sha256_text hash = hash_request(request, own, body.text, out, &names);
    buf_printf(&text, ACS3_ALGORITHM "\n%s", hash.text);

    buf_printf(out, "Authorization: " ACS3_ALGORITHM " Credential=%s,SignedHeaders=%s,Signature=",
               signer->key_id, buf_text(&names));
    struct mac mac = hmac(span_of(signer->secret), buf_span(&text));
    format_hex(out, (struct span){mac.bytes, sizeof mac.bytes});
    buf_add_char(out, '\n');
}
