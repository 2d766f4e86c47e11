/* Downloading the bytes of a link, so that its reference outlives the URL. */
#pragma once

#include "cli/net/http.h"
#include "common/store/store.h"

/* GET `url` within the limits of a download, following redirects. Returns 0 when a server answered,
 * with any status. */
int fetch_url(const struct config *config, const char *url, struct http *http, struct error *err);

/* Give the link its bytes, and update `*asset`. One that has them is a success. Size, time and
 * redirects are limited, and what is not media is refused. */
int fetch_link(struct store *store, struct asset *asset, struct error *err);

/* The same for the proxy, which nobody asked: the URL and each redirect must be on a host of
 * AGENT_MEDIA_FETCH_HOSTS. A link on any other host is -EPERM, and no connection is made. */
int fetch_link_if_allowed(struct store *store, struct asset *asset, struct error *err);

/* `list` has commas between its entries: "cdn.example.com", or "*.example.com" for all below. */
bool fetch_host_is_listed(const char *list, struct span host);
