/* What a client is and can do. In the stateless era of MCP (2026-07-28) each request says so; in
 * the earlier ones `initialize` does, once. */
#pragma once

#include "cli/rpc/workers.h"
#include "common/engine/expansions.h"
#include "common/hosts/host.h"
#include "common/store/store.h"

#define META_VERSION "io.modelcontextprotocol/protocolVersion"
#define META_CAPABILITIES "io.modelcontextprotocol/clientCapabilities"

/* The client that the server or the proxy is serving. */
struct client {
    const struct config *config;
    struct sink out;
    struct workers workers;

    /* The rest is for the thread that reads its messages. */
    const struct host *host; /* NULL before `initialize` */
    struct buf capabilities;
    char known_fork[SCOPE_SIZE]; /* the last one that was given its parent's assets */
};

void client_init(struct client *client, const struct config *config, struct sink out);

/* Waits for the work that is still running. */
void client_release(struct client *client);

/* Take note of the `params` of its `initialize` request. */
void client_greet(struct client *client, struct span params);

/* Who made one request. */
struct caller {
    const struct host *host;
    bool stateless;
    bool can_elicit;
    bool shows_widgets;
    bool seen_by_hook;
    struct scope scope;
    struct path worktree;         /* as in struct call_site */
    struct expansions expansions; /* what was expanded in it, by the hook or by us */
};

/* `*caller` needs releasing even after a failure, when it lacks only a scope. */
int caller_init(struct caller *caller, struct client *client, struct span params,
                struct error *err);
void caller_copy(struct caller *copy, const struct caller *caller);
void caller_release(struct caller *caller);

/* The largest message that the caller's host takes. */
size_t caller_message_max(const struct caller *caller, const struct config *config);

/* A store for one call. Opening it each time costs little, holds no memory while we are idle, and
 * follows a store that has been repaired or replaced. NULL when out of memory. */
struct store *caller_store_new(const struct config *config);
