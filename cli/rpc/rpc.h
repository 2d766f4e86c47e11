/* JSON-RPC messages, read in place and written as text. */
#pragma once

#include "common/base/jspan.h"

enum rpc_code {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_INTERNAL_ERROR = -32603,
    RPC_UNSUPPORTED_VERSION = -32022,
};

/* A member that the message lacks is absent. In a batch, `whole` is an array and all are. */
struct rpc {
    struct span whole;
    struct span id;
    struct span method;
    struct span params;
    struct span result;
    struct span error;
};

/* `text` must be one JSON value. Fails as jspan_parse() does. */
int rpc_parse(struct span text, struct rpc *message, struct error *err);

/* An element of a batch that has been parsed. */
struct rpc rpc_of(struct span element);

/* Walks the messages of a line, which is one or a batch:
 * `for (struct rpc_iter it = rpc_iterate(line); rpc_next(&it);)`. */
struct rpc_iter {
    struct rpc message;
    struct jspan_iter batch;
    bool is_ready;
};

struct rpc_iter rpc_iterate(const struct rpc *line);
bool rpc_next(struct rpc_iter *iter);

static inline bool rpc_is_request(const struct rpc *message)
{
    return message->method.len && message->id.len;
}

static inline bool rpc_is_response(const struct rpc *message)
{
    return !message->method.len && (message->result.len || message->error.len);
}

/* Peers respell the ids that they echo. An absent id is the same as no other. */
bool rpc_same_id(struct span a, struct span b);

/* For a list with commas between its items and no brackets: the place to append the next item. */
struct buf *rpc_next_item(struct buf *list);

/* Append a response up to the value of `member`. The caller adds that, and a closing brace. */
void rpc_open_response(struct buf *out, struct span id, const char *member);

void rpc_add_error(struct buf *out, struct span id, enum rpc_code code, const char *format, ...)
    PRINTF(4, 5);

/* Where lines go. `send` may be called from any thread, and may take the buffer's memory. */
struct sink {
    void (*send)(void *context, struct buf *line);
    void *context;
};

/* Send `line` as it is, and leave it empty. */
void sink_relay(const struct sink *sink, struct buf *line);

/* The same with a line end added. An empty message is not sent. */
void sink_send(const struct sink *sink, struct buf *message);
