/* The proxy's handling of messages. It knows nothing of pipes or processes.
 *
 * A message is relayed as the bytes that came in, with splices where something must change. Each
 * side's frames come from one thread, which may differ from the other side's. */
#pragma once

#include "cli/proxy/catalog.h"
#include "cli/proxy/pending.h"
#include "cli/rpc/framer.h"

struct proxy_options {
    const struct config *config;
    bool keep_blocks;
    bool publish;
};

struct proxy {
    struct proxy_options options;
    struct sink to_server;
    struct client client;
    struct catalog catalog;
    struct pending_list requests;
    struct pending_list tasks;
    struct pending_list recent; /* tool calls, for a result that comes late or names none */
};

void proxy_init(struct proxy *proxy, const struct proxy_options *options, struct sink to_client,
                struct sink to_server);

/* Waits for the work that is still running. */
void proxy_release(struct proxy *proxy);

/* Each is a framer's `receive`. */
void proxy_from_client(void *context, struct frame *frame);
void proxy_from_server(void *context, struct frame *frame);
