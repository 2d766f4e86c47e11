/* The MCP server, for both eras of the protocol. It knows nothing of pipes. */
#pragma once

#include "cli/mcp/tool.h"
#include "cli/rpc/framer.h"

/* Start from `{0}`, and client_init() its client. */
struct server {
    struct client client;
    bool is_relay;             /* for Gemini CLI's hook; see hook/gemini/gemini.c */
    bool is_idle;              /* it lists no tools, since another server of ours does */
    struct tool_call *waiting; /* for a person's answer */
    int64_t questions_asked;
};

/* Waits for the calls that are still running. */
void server_release(struct server *server);

/* A framer's `receive`. */
void server_receive(void *context, struct frame *frame);
