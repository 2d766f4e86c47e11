#include "common/scan/signed_url.h"

#include "common/base/ascii.h"
#include "common/base/clock.h"
#include "common/base/url.h"
#include "common/media/media.h"
#include "common/scan/escape.h"

enum {
    PATH_REACH = 4096 /* how far before the question mark a URL may start */
};

/* A provider is recognised by two query parameters. The parameter `expires` holds a time, or a
 * number of seconds after the time in `signed_at`. */
static const struct provider {
    const char *name;
    const char *signature;
    const char *companion;
    const char *expires;
    const char *signed_at;
} providers[] = {
    {"S3", "X-Amz-Signature", "X-Amz-Credential", "X-Amz-Expires", "X-Amz-Date"}, /* and R2 */
    {"S3", "Signature", "AWSAccessKeyId", "Expires", NULL},
    {"GCS", "X-Goog-Signature", "X-Goog-Credential", "X-Goog-Expires", "X-Goog-Date"},
    {"GCS", "Signature", "GoogleAccessId", "Expires", NULL},
    {"Azure", "sig", "sv", "se", NULL},
    {"OSS", "x-oss-signature", "x-oss-credential", "x-oss-expires", "x-oss-date"},
    {"OSS", "Signature", "OSSAccessKeyId", "Expires", NULL},
    {"OSS", "x-oss-signature", "x-oss-access-key-id", "x-oss-expires", NULL},
    {"COS", "q-signature", "q-ak", "q-sign-time", NULL},
    {"TOS", "X-Tos-Signature", "X-Tos-Credential", "X-Tos-Expires", "X-Tos-Date"},
    {"CloudFront", "Signature", "Key-Pair-Id", "Expires", NULL},
    {"OBS", "Signature", "AccessKeyId", "Expires", NULL},
    {"Qiniu", "token", "e", "e", NULL},
};

/* A signature does not show which HTTP method it allows, but these parameters are typical of an
 * upload. An empty part matches any value. */
static const struct {
    const char *parameter;
    const char *part;
} upload_signs[] = {
    {"x-id", "Put"},
    {"x-id", "Upload"},
    {"uploadId", ""},
    {"upload_id", ""},
    {"Content-Type", ""},
    {"x-amz-acl", ""},
    {"x-obs-acl", ""},
    {"x-amz-sdk-checksum-algorithm", ""},
    {"X-Amz-SignedHeaders", "content-"},
    {"X-Amz-SignedHeaders", "x-amz-acl"},
    {"X-Goog-SignedHeaders", "content-"},
    {"X-Goog-SignedHeaders", "resumable"},
    {"X-Tos-SignedHeaders", "content-"},
    {"x-oss-additional-headers", "content-"},
    {"q-header-list", "content-"},
    {"sp", "w"},
    {"sp", "c"},
};

static const char *const name_parameters[] = {"response-content-disposition", "rscd", "filename"};
static const char *const type_parameters[] = {"response-content-type", "rsct"};

/* Many sites have a "token" parameter. Qiniu's is an access key, a colon, and a SHA-1 in base64. */
static bool is_signature(const struct provider *provider, struct span value)
{
    if (strcmp(provider->signature, "token") != 0)
        return value.len;
    char text[256];
    url_decode(value, text, sizeof text);
    return strchr(text, ':') && span_after_last(span_of(text), ':').len == 28;
}

static const struct provider *find_provider(struct span query)
{
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        if (is_signature(&providers[i], url_parameter(query, providers[i].signature)) &&
            url_parameter(query, providers[i].companion).len)
            return &providers[i];
    return NULL;
}

static bool is_upload(struct span query)
{
    for (size_t i = 0; i < COUNT_OF(upload_signs); i++) {
        struct span value = url_parameter(query, upload_signs[i].parameter);
        if (value.len && (!*upload_signs[i].part || span_find_nocase(value, upload_signs[i].part)))
            return true;
    }
    return false;
}

static int64_t read_time(struct span value)
{
    char text[64];
    url_decode(value, text, sizeof text);
    if (strpbrk(text, "T-"))
        return clock_parse(text);
    const char *end_of_range = span_after_last(span_of(text), ';').ptr;
    long long seconds = strtoll(end_of_range, NULL, 10);
    return seconds > 0 && seconds < INT64_C(1) << 36 ? seconds * SECOND_MS : 0;
}

static int64_t read_expiry(const struct provider *provider, struct span query)
{
    int64_t expires = read_time(url_parameter(query, provider->expires));
    if (!provider->signed_at)
        return expires;
    int64_t signed_at = read_time(url_parameter(query, provider->signed_at));
    return signed_at && expires ? signed_at + expires : 0;
}

static const char *playable(const char *mime)
{
    return mime && strcmp(media_kind(mime), "file") != 0 ? mime : NULL;
}

/* Find the media type from a file name's extension. Image services may append a style to the name,
 * as in "a.png~small". */
static const char *type_of_name(struct span encoded)
{
    char name[256];
    url_decode(span_tail(encoded, sizeof name - 1), name, sizeof name);
    struct span plain = {name, strcspn(name, "~!@")};
    const char *mime = NULL;
    for (int pass = 0; pass < 2 && !mime; pass++, plain = span_of(name)) {
        struct span extension = span_after_last(plain, '.');
        if (extension.len < plain.len)
            mime = media_type_of_extension(span_head(extension, strcspn(extension.ptr, "\"';")));
    }
    return playable(mime);
}

/* The file name in a Content-Disposition value, still encoded. */
static struct span name_in_disposition(struct span value)
{
    static const char *const openers[] = {"%3D", "=", "%27%27", "%22"};
    for (size_t i = 0; i < COUNT_OF(openers); i++)
        for (const char *at; (at = span_find_nocase(value, openers[i])) &&
                             at + strlen(openers[i]) < span_end(value);)
            value = span_from(value, at + strlen(openers[i]));
    return span_ends(value, "%22") ? span_head(value, value.len - strlen("%22")) : value;
}

static void find_media(struct span query, struct signed_url *parsed)
{
    parsed->file_name = span_after_last(parsed->path, '/');
    parsed->mime = type_of_name(parsed->file_name);
    for (size_t i = 0; i < COUNT_OF(name_parameters) && !parsed->mime; i++) {
        struct span name = name_in_disposition(url_parameter(query, name_parameters[i]));
        if ((parsed->mime = type_of_name(name)))
            parsed->file_name = name;
    }
    for (size_t i = 0; i < COUNT_OF(type_parameters) && !parsed->mime; i++) {
        char type[MIME_SIZE];
        url_decode(url_parameter(query, type_parameters[i]), type, sizeof type);
        const char *extension = media_extension_of_type((struct span){type, strcspn(type, ";")});
        parsed->mime = playable(media_type_of_extension(span_of(extension)));
    }
}

bool signed_url_parse(struct span url, struct signed_url *parsed)
{
    struct url_parts parts;
    if (url.len < SIGNED_URL_CHARS_MIN || url.len > SIGNED_URL_CHARS_MAX || !url_split(url, &parts))
        return false;
    const struct provider *provider = find_provider(parts.query);
    if (!provider || is_upload(parts.query))
        return false;
    *parsed = (struct signed_url){.provider = provider->name,
                                  .host = parts.host,
                                  .path = parts.path,
                                  .expires_at = read_expiry(provider, parts.query)};
    find_media(parts.query, parsed);
    return parsed->mime;
}

static bool ends_url(char c)
{
    return (unsigned char)c <= ' ' || ascii_is_one_of(c, "\"'<>`|^{}[]\\\x7F");
}

/* The last "http" of the word that ends `before`, or NULL. */
static const char *find_start(struct span before)
{
    before = span_tail(before, PATH_REACH);
    for (size_t len = 1; len <= before.len; len++) {
        struct span word = span_tail(before, len);
        if (*word.ptr != '\\' && ends_url(*word.ptr))
            return NULL;
        if (*word.ptr == 'h' && (span_starts(word, "https:") || span_starts(word, "http:")))
            return word.ptr;
    }
    return NULL;
}

/* Percent escapes are part of a URL, so they stay. Characters outside ASCII may be part of its
 * path, but in the query they are taken for the rest of the sentence. */
static struct escaped_char url_char(struct span rest, bool in_query)
{
    bool verbatim = rest.len && (*rest.ptr == '%' || (*rest.ptr & 0x80 && !in_query));
    return verbatim ? (struct escaped_char){*rest.ptr, 1} : escaped_char_at(rest);
}

/* Returns how much of `text` the URL takes, without the punctuation that follows it. */
static size_t read_url(struct span text, struct buf *url)
{
    size_t taken = 0;
    size_t url_len = 0;
    bool in_query = false;
    int brackets = 0;
    buf_truncate(url, 0);
    for (struct span rest = text;;) {
        struct escaped_char next = url_char(rest, in_query);
        brackets += (next.c == '(') - (next.c == ')');
        if (ends_url(next.c) || brackets < 0 || (in_query && span_starts(rest, ",http")))
            break;
        in_query |= next.c == '?';
        buf_add_char(url, next.c);
        rest = span_skip(rest, next.len);
        if (!ascii_is_one_of(next.c, ".,;:!?*")) {
            taken = text.len - rest.len;
            url_len = url->len;
        }
    }
    buf_truncate(url, url_len);
    return taken;
}

bool signed_url_may_hold(struct span text, const char *mark)
{
    struct span query = span_head(span_from(text, mark + 1), SIGNED_URL_CHARS_MIN);
    if (!query.len || !ascii_is_alnum(*query.ptr))
        return false;
    /* The word around the question mark must be long enough. */
    const char *space = memchr(query.ptr, ' ', query.len);
    size_t missing = space ? SIGNED_URL_CHARS_MIN - (size_t)(space - mark) : 0;
    return (size_t)(mark - text.ptr) >= missing && !memchr(mark - missing, ' ', missing);
}

/* Does `text` hold this label? "output_url" and "input_url" do not count as "put_url". */
static bool has_label(struct span text, const char *label)
{
    const char *at = span_find_nocase(text, label);
    if (!at)
        return false;
    struct span lead = span_between(text.ptr, at);
    return !span_ends_nocase(lead, "out") && !span_ends_nocase(lead, "in");
}

/* The words around a URL can say what its parameters do not: "upload_url", "method":"PUT". */
static bool is_called_upload(struct span before, struct span after)
{
    static const char *const labels[] = {"upload_url", "uploadurl", "upload url",
                                         "upload_uri", "uploaduri", "put_url",
                                         "puturl",     "upload to", NULL};
    static const char *const methods[] = {"\"PUT", "'PUT", " PUT ", ": PUT", NULL};
    struct span lead = span_after_last(span_tail(before, 48), '}');
    after = span_before_any(span_head(after, 48), "}");
    return span_matches_any(span_tail(before, 24), has_label, labels) ||
           span_matches_any(lead, span_has, methods) || span_matches_any(after, span_has, methods);
}

bool signed_url_next(struct span *rest, struct span *text, struct buf *url,
                     struct signed_url *parsed)
{
    const char *first = rest->ptr;
    for (const char *mark; (mark = span_find(*rest, SPAN("?")));) {
        const char *start =
            signed_url_may_hold(*rest, mark) ? find_start(span_between(rest->ptr, mark)) : NULL;
        *rest = span_from(*rest, mark + 1);
        if (!start)
            continue;
        *text = (struct span){start, read_url(span_between(start, span_end(*rest)), url)};
        if (span_end(*text) <= mark)
            continue;
        *rest = span_from(*rest, span_end(*text));
        if (!url->failed && signed_url_parse(buf_span(url), parsed) &&
            !is_called_upload(span_between(first, start), *rest))
            return true;
    }
    return false;
}
