/* HTTP and HTTPS through libcurl, with a limit on every size and wait. Safe from any thread.
 * Redirects are reported and never followed. Messages name the host and never the rest of the URL,
 * which may hold a signature. */
#pragma once

#include "common/base/buf.h"

/* A client, which keeps its connections open, and the last answer that it got. Start from `{0}`.
 * For one thread at a time. */
struct http {
    void *curl;
    int status;
    int64_t retry_after; /* in seconds */
    struct buf body;
    struct buf headers;
    struct buf redirect; /* the absolute URL, for a 3xx status */
};

void http_release(struct http *http);

struct http_request {
    const char *method; /* by default GET */
    const char *url;
    struct span body;
    size_t response_max; /* a longer body with a 2xx status is -EFBIG; any other is cut short */
    int64_t timeout;     /* in milliseconds, for all tries together; then -ETIMEDOUT */
    const char *ca_file; /* the setting; NULL for the system's certificates */
    bool once;           /* never try again */
    bool server_thinks;  /* so silence is no fault, and there is no progress to show */

    /* If set, appends "Name: value\n" for each header. It is called for each try, since a signature
     * grows old. */
    void (*add_headers)(const void *context, struct buf *lines);
    const void *context;

    /* If set, it judges an answer other than 2xx in place of http_is_transient(). */
    bool (*is_transient)(const struct http *answer);
};

/* Make a few tries, with growing pauses, while the request fails in a way that may pass. Returns 0
 * when the server answered, with any status. */
int http_send(struct http *http, const struct http_request *request, struct error *err);

/* Might the same request succeed in a moment? `outcome` is a status, or a failure of http_send().
 */
bool http_is_transient(int outcome);

static inline bool http_succeeded(const struct http *http)
{
    return http->status / 100 == 2;
}

/* The value of a header in the answer, or absent. */
struct span http_header(const struct http *http, const char *name);

/* The host of an http or https URL, with no port. Absent for any other URL. */
struct span http_url_host(const char *url);
