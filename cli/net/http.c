#include "cli/net/http.h"

#include <curl/curl.h>
#include <errno.h>
#include <pthread.h>

#include "cli/shared/libraries.h"
#include "cli/shared/output.h"
#include "common/base/clock.h"
#include "common/base/format.h"
#include "common/base/url.h"
#include "common/base/version.h"

#define CONNECT_TIMEOUT (10 * SECOND_MS)
#define STALL_TIMEOUT (20 * SECOND_MS)
#define FIRST_PAUSE 200
#define TRIES_MAX 4
#define RETRY_AFTER_MAX_SECONDS 30
#define ERROR_BODY_MAX (64 * KB)
#define HEADERS_MAX (256 * KB)

/* One try. */
struct transfer {
    struct http *http;
    const struct http_request *request;
    struct span host;
    struct curl_slist *headers;
    struct progress progress;
    bool too_large;
    curl_off_t moved;
    int64_t moved_at;
};

/* Any other failure is -EIO. The codes are those that http_is_transient() knows. */
static const struct failure {
    CURLcode curl;
    int code;
    const char *text;
} failures[] = {
    {CURLE_COULDNT_RESOLVE_HOST, -EHOSTUNREACH, "cannot find the host"},
    {CURLE_COULDNT_RESOLVE_PROXY, -EHOSTUNREACH, "cannot find the HTTP proxy for"},
    {CURLE_COULDNT_CONNECT, -ECONNREFUSED, "cannot connect to"},
    {CURLE_OPERATION_TIMEDOUT, -ETIMEDOUT, "timed out waiting for"},
    {CURLE_ABORTED_BY_CALLBACK, -ETIMEDOUT, "timed out waiting for"},
    {CURLE_SEND_ERROR, -ECONNRESET, "lost the connection to"},
    {CURLE_RECV_ERROR, -ECONNRESET, "lost the connection to"},
    {CURLE_GOT_NOTHING, -ECONNRESET, "lost the connection to"},
    {CURLE_PARTIAL_FILE, -ECONNRESET, "lost the connection to"},
    {CURLE_HTTP2, -ECONNRESET, "lost the connection to"},
    {CURLE_HTTP2_STREAM, -ECONNRESET, "lost the connection to"},
    {CURLE_SSL_CONNECT_ERROR, -ECONNRESET, "cannot start TLS with"},
};

bool http_is_transient(int outcome)
{
    /* 529 is how Anthropic's API says that it is overloaded. */
    static const int outcomes[] = {
        -EHOSTUNREACH, -ECONNREFUSED, -ECONNRESET, -ETIMEDOUT, 408, 429, 500, 502, 503, 504, 529,
    };
    for (size_t i = 0; i < COUNT_OF(outcomes); i++)
        if (outcomes[i] == outcome)
            return true;
    return false;
}

static void forget_answer(struct http *http)
{
    http->status = 0;
    http->retry_after = 0;
    buf_release(&http->body);
    buf_release(&http->headers);
    buf_release(&http->redirect);
}

void http_release(struct http *http)
{
    forget_answer(http);
    if (http->curl)
        curl_easy_cleanup(http->curl);
}

static void transfer_release(struct transfer *transfer)
{
    curl_easy_reset(transfer->http->curl); /* it must not keep pointers into this transfer */
    curl_slist_free_all(transfer->headers);
    progress_release(&transfer->progress);
}

struct span http_header(const struct http *http, const char *name)
{
    struct span rest = buf_span(&http->headers);
    for (struct span line, key; span_next(&rest, '\n', &line);)
        if (span_next(&line, ':', &key) && span_is_nocase(key, name))
            return span_trim(line);
    return NO_SPAN;
}

struct span http_url_host(const char *url)
{
    struct url_parts parts;
    return url_split(span_of(url), &parts) ? host_without_port(parts.host) : NO_SPAN;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *context)
{
    struct buf *headers = context;
    struct span line = {bytes, size * count};
    if (span_starts(line, "HTTP/"))
        buf_truncate(headers, 0); /* those of a "100 Continue", or of a proxy */
    buf_add(headers, line);
    return headers->len > HEADERS_MAX ? 0 : line.len;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct buf *body = &transfer->http->body;
    struct span chunk = {bytes, size * count};
    long status = 0;
    curl_off_t announced = -1;
    curl_easy_getinfo(transfer->http->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(transfer->http->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);

    size_t limit = status / 100 == 2 ? transfer->request->response_max : ERROR_BODY_MAX;
    transfer->too_large =
        chunk.len > limit - body->len || (announced > 0 && (uint64_t)announced > limit);
    buf_add(body, span_head(chunk, limit - body->len));
    return transfer->too_large || body->failed ? 0 : chunk.len;
}

/* libcurl calls this about once a second even when nothing moves. */
static int on_progress(void *context, curl_off_t to_receive, curl_off_t received,
                       curl_off_t to_send, curl_off_t sent)
{
    struct transfer *transfer = context;
    progress_update(&transfer->progress, (uint64_t)(to_send ? sent : received),
                    (uint64_t)(to_send ? to_send : to_receive));
    if (sent + received != transfer->moved) {
        transfer->moved = sent + received;
        transfer->moved_at = clock_steady();
    }
    return clock_steady() - transfer->moved_at > STALL_TIMEOUT;
}

static int list_headers(struct transfer *transfer, struct error *err)
{
    CLEANUP(buf_release) struct buf lines = {0};
    transfer->request->add_headers(transfer->request->context, &lines);
    TRY(buf_check(&lines, err));
    for (char *rest = lines.ptr, *line; (line = strsep(&rest, "\n")) && *line;) {
        struct curl_slist *longer = curl_slist_append(transfer->headers, line);
        if (!longer)
            return error_memory(err);
        transfer->headers = longer;
    }
    return 0;
}

static void set_request(const struct transfer *transfer)
{
    const struct http_request *request = transfer->request;
    const char *method = request->method ? request->method : "GET";
    CURL *curl = transfer->http->curl;
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L); /* a signature covers the path as written */
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "agent-media/" AGENT_MEDIA_VERSION);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)(strcmp(method, "HEAD") == 0));
    if (strcmp(method, "PUT") == 0 || strcmp(method, "POST") == 0) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.len);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.len ? request->body.ptr : "");
    }
    if (request->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, request->ca_file);
    /* Plain HTTP is accepted for loopback because it stays here, which a proxy would undo. */
    if (host_is_loopback(transfer->host))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
}

static void set_watchers(struct transfer *transfer, int64_t timeout)
{
    CURL *curl = transfer->http->curl;
    /* To libcurl, 0 is no limit at all, and more than INT_MAX is an error. */
    timeout = timeout < 1 ? 1 : timeout > INT32_MAX ? INT32_MAX : timeout;
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)timeout);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer->http->headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, (long)transfer->request->server_thinks);
}

static int explain(const struct transfer *transfer, CURLcode result, struct error *err)
{
    char host[256];
    span_copy(transfer->host, host, sizeof host);
    if (transfer->too_large)
        return error_set(err, -EFBIG, "%s sends more than the limit of %s", host,
                         format_size(transfer->request->response_max).text);
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return error_set(
            err, -EPROTO,
            "cannot trust the TLS certificate of %s, which has expired, is for another "
            "host or has an unknown issuer; name a private CA in AGENT_MEDIA_CA_FILE",
            host);
    if (result == CURLE_SSL_CACERT_BADFILE)
        return error_set(
            err, -EINVAL, "cannot read certificates from %s; set AGENT_MEDIA_CA_FILE to a PEM file",
            transfer->request->ca_file ? transfer->request->ca_file : "the system's bundle");
    for (size_t i = 0; i < COUNT_OF(failures); i++)
        if (failures[i].curl == result)
            return error_set(err, failures[i].code, "%s %s", failures[i].text, host);
    return error_set(err, -EIO, "the request to %s failed: %s", host, curl_easy_strerror(result));
}

static int try_once(struct http *http, const struct http_request *request, int64_t timeout,
                    struct error *err)
{
    CLEANUP(transfer_release)
    struct transfer transfer = {http, request, http_url_host(request->url),
                                .progress.label = request->body.len ? "uploading" : "downloading",
                                .moved_at = clock_steady()};
    forget_answer(http);
    if (!transfer.host.len)
        return error_set(err, -EINVAL, "the address is not a valid http or https URL");
    if (request->add_headers)
        TRY(list_headers(&transfer, err));
    set_request(&transfer);
    set_watchers(&transfer, timeout);

    long status = 0;
    curl_off_t retry_after = 0;
    char *redirect = NULL;
    CURLcode result = curl_easy_perform(http->curl);
    curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(http->curl, CURLINFO_REDIRECT_URL, &redirect);
    curl_easy_getinfo(http->curl, CURLINFO_RETRY_AFTER, &retry_after);
    http->status = (int)status;
    http->retry_after = retry_after > 0 ? retry_after : 0;
    buf_add(&http->redirect, span_of(redirect));
    TRY(buf_check(&http->body, err));
    /* A server that refuses an upload may hang up on the rest, but it has said why. */
    return result == CURLE_OK || status >= 300 ? 0 : explain(&transfer, result, err);
}

static bool may_pass(const struct http *http, const struct http_request *request, int code)
{
    if (code == 0 && !http_succeeded(http) && request->is_transient)
        return request->is_transient(http);
    return http_is_transient(code < 0 ? code : http->status);
}

/* Pause, for as long as any Retry-After asks. False, at once, if that would take too long. */
static bool pause_after(const struct http *http, int tries, int64_t deadline)
{
    if (http->retry_after > RETRY_AFTER_MAX_SECONDS)
        return false;
    int64_t pause = (int64_t)FIRST_PAUSE << (tries - 1);
    pause += clock_steady() % (pause / 2); /* machines that failed together return apart */
    if (http->retry_after * SECOND_MS > pause)
        pause = http->retry_after * SECOND_MS;
    if (clock_steady() + pause >= deadline)
        return false;
    clock_sleep(pause);
    return true;
}

static void start_libcurl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

int http_send(struct http *http, const struct http_request *request, struct error *err)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    TRY(libcurl_load(err));
    pthread_once(&started, start_libcurl);
    if (!http->curl && !(http->curl = curl_easy_init()))
        return error_memory(err);

    int64_t deadline = clock_steady() + request->timeout;
    for (int tries = 1;; tries++) {
        /* When a reused connection is lost, libcurl sends the request again without telling us. */
        curl_easy_setopt(http->curl, CURLOPT_FRESH_CONNECT, (long)(tries > 1));
        int code = try_once(http, request, deadline - clock_steady(), err);
        if (request->once || tries == TRIES_MAX || !may_pass(http, request, code) ||
            !pause_after(http, tries, deadline))
            return code;
    }
}
