#include "cli/net/fetch.h"

#include <errno.h>

#include "common/base/clock.h"
#include "common/media/formats.h"
#include "common/s3/publication.h"
#include "common/store/facts.h"

enum {
    REDIRECTS_MAX = 5
};

bool fetch_host_is_listed(const char *list, struct span host)
{
    struct span rest = span_of(list);
    for (struct span entry; span_next(&rest, ',', &entry);) {
        entry = span_trim(entry);
        bool subdomains = span_starts(entry, "*.");
        char name[256];
        if (span_copy(span_skip(entry, subdomains), name, sizeof name) && *name &&
            (subdomains ? span_ends_nocase(host, name) : span_is_nocase(host, name)))
            return true;
    }
    return false;
}

/* Each redirect replaces `url`. */
static int follow(const struct config *config, struct buf *url, bool listed_hosts_only,
                  struct http *http, struct error *err)
{
    int64_t deadline = clock_steady() + config->fetch_timeout;
    for (int redirects = 0; redirects <= REDIRECTS_MAX; redirects++) {
        struct http_request request = {
            .url = buf_text(url),
            .response_max = (size_t)config->asset_max,
            .timeout = deadline - clock_steady(),
            .ca_file = config->ca_file,
        };
        /* With no host, http_send() refuses the URL itself. */
        struct span host = http_url_host(request.url);
        int code = listed_hosts_only && host.len && !fetch_host_is_listed(config->fetch_hosts, host)
                       ? error_set(err, redirects ? -EACCES : -EPERM,
                                   "%.*s is not in AGENT_MEDIA_FETCH_HOSTS", SPAN_ARGS(host))
                       : http_send(http, &request, err);
        if (code < 0)
            return redirects ? error_wrap(err, code, "after a redirect") : code;
        if (!http->redirect.len)
            return 0;
        if (span_starts_nocase(buf_span(url), "https:") &&
            span_starts_nocase(buf_span(&http->redirect), "http:"))
            return error_set(err, -EACCES, "it redirects from HTTPS to plain HTTP");
        buf_release(url);
        *url = buf_take(&http->redirect);
    }
    return error_set(err, -ELOOP, "it redirects more than %d times", REDIRECTS_MAX);
}

int fetch_url(const struct config *config, const char *url, struct http *http, struct error *err)
{
    CLEANUP(buf_release) struct buf current = {0};
    buf_add_text(&current, url);
    return follow(config, &current, false, http, err);
}

/* A link is given its bytes once, so a sign-in page or half a file must not take their place. */
static int check_answer(struct store *store, const struct http *http, struct span host,
                        int64_t expired_at, struct error *err)
{
    if (http->status != 200 && expired_at)
        return error_set(
            err, -ESTALE,
            "its URL expired at %s (%.*s answered HTTP %d); ask its source for a new one",
            clock_format(expired_at).text, SPAN_ARGS(host), http->status);
    if (http->status != 200)
        return error_set(err, -EIO, "%.*s answered HTTP %d", SPAN_ARGS(host), http->status);

    struct span body = buf_span(&http->body);
    struct media media;
    media_identify(store_identifier(store), body, NO_SPAN, &media);
    /* Media with no signature, such as raw audio, is of no known type and holds NULs. */
    bool may_be_raw = strcmp(media.mime, "application/octet-stream") == 0 && span_count(body, '\0');
    if (!media.recognised && !may_be_raw && strcmp(media_kind(media.mime), "file") == 0)
        return error_set(err, -EILSEQ, "%.*s sent %s that is not media", SPAN_ARGS(host),
                         format_size(body.len).text);
    /* With no stated length, a lost connection looks like the end. */
    if (!http_header(http, "Content-Length").len &&
        media_format_extent(media_format_prove(body), body) == EXTENT_BEYOND)
        return error_set(err, -ECONNRESET, "%.*s broke off after %s; try again", SPAN_ARGS(host),
                         format_size(body.len).text);
    return 0;
}

static int download(struct store *store, struct asset *asset, bool listed_hosts_only,
                    struct error *err)
{
    if (asset_has_bytes(asset))
        return 0;
    CLEANUP(buf_release) struct buf url = {0};
    CLEANUP(http_release) struct http http = {0};
    TRY(store_link_url(store, asset, &url, err));
    int64_t expired_at = link_expired_at(buf_span(&url));
    int code = follow(store_config(store), &url, listed_hosts_only, &http, err);
    if (code == -EFBIG || code == -ETIMEDOUT)
        return error_wrap(err, code, "it passes AGENT_MEDIA_%s",
                          code == -EFBIG ? "MAX_MB" : "FETCH_TIMEOUT, or has stalled");
    TRY(code);
    TRY(check_answer(store, &http, http_url_host(buf_text(&url)), expired_at, err));
    TRY(store_attach(store, asset, buf_span(&http.body), err));
    if (expired_at)
        store_fact_set(store, asset->id, FACT_OUTLIVED_EXPIRY, "true", NULL);
    return 0;
}

int fetch_link(struct store *store, struct asset *asset, struct error *err)
{
    int code = download(store, asset, false, err);
    return code < 0 ? error_wrap(err, code, "cannot fetch %s", asset->id) : 0;
}

int fetch_link_if_allowed(struct store *store, struct asset *asset, struct error *err)
{
    int code = download(store, asset, true, err);
    return code < 0 ? error_wrap(err, code, "cannot fetch %s", asset->id) : 0;
}
