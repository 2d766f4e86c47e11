#include "cli/rpc/rpc.h"

#include <errno.h>

#include "cli/shared/output.h"

static void drop_null(struct span *member)
{
    if (span_is(*member, "null"))
        *member = NO_SPAN;
}

int rpc_parse(struct span text, struct rpc *message, struct error *err)
{
    const struct jspan_field fields[] = {
        {"id", &message->id},         {"method", &message->method}, {"params", &message->params},
        {"result", &message->result}, {"error", &message->error},   {0},
    };
    int code = jspan_parse(&text, &message->whole, fields, err);
    if (code == 0 && text.len)
        code =
            error_set(err, -EINVAL, "there is more text after the JSON; send one message a line");
    if (code < 0)
        *message = (struct rpc){0};
    /* Some peers write every member of one struct, with null for those that they do not use. */
    drop_null(&message->method);
    drop_null(&message->error);
    if (message->error.len)
        drop_null(&message->result);
    return code;
}

struct rpc rpc_of(struct span element)
{
    struct rpc message;
    rpc_parse(element, &message, NULL);
    return message;
}

struct rpc_iter rpc_iterate(const struct rpc *line)
{
    if (jspan_is_array(line->whole))
        return (struct rpc_iter){.batch = jspan_iterate(line->whole)};
    return (struct rpc_iter){.message = *line, .is_ready = true};
}

bool rpc_next(struct rpc_iter *iter)
{
    if (iter->is_ready)
        iter->is_ready = false;
    else if (jspan_next(&iter->batch))
        iter->message = rpc_of(iter->batch.value);
    else
        return false;
    return true;
}

static void add_normal_spelling(struct buf *key, struct span id)
{
    char number[64];
    if (jspan_is_string(id)) {
        buf_add_char(key, '"');
        jspan_unescape(key, id);
    } else if (span_copy(id, number, sizeof number) && strpbrk(number, ".eE")) {
        buf_printf(key, "%.17g", strtod(number, NULL));
    } else {
        buf_add(key, id);
    }
}

bool rpc_same_id(struct span a, struct span b)
{
    CLEANUP(buf_release) struct buf first = {0};
    CLEANUP(buf_release) struct buf second = {0};
    add_normal_spelling(&first, a);
    add_normal_spelling(&second, b);
    return first.len && span_equals(buf_span(&first), buf_span(&second));
}

struct buf *rpc_next_item(struct buf *list)
{
    if (list->len)
        buf_add_char(list, ',');
    return list;
}

void rpc_open_response(struct buf *out, struct span id, const char *member)
{
    buf_add_text(out, "{\"jsonrpc\":\"2.0\"");
    /* Unlike JSON-RPC, MCP has no null id: one that is not known is left out. */
    if (id.len) {
        buf_add_text(out, ",\"id\":");
        buf_add(out, id);
    }
    buf_printf(out, ",\"%s\":", member);
}

void rpc_add_error(struct buf *out, struct span id, enum rpc_code code, const char *format, ...)
{
    CLEANUP(buf_release) struct buf message = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);
    rpc_open_response(out, id, "error");
    buf_printf(out, "{\"code\":%d,\"message\":", code);
    jspan_quote(out, buf_span(&message));
    buf_add_text(out, "}}");
}

void sink_relay(const struct sink *sink, struct buf *line)
{
    if (line->failed)
        output_warning("a message was dropped because memory ran out");
    else if (line->len)
        sink->send(sink->context, line);
    buf_release(line);
}

void sink_send(const struct sink *sink, struct buf *message)
{
    if (message->len)
        buf_add_char(message, '\n');
    sink_relay(sink, message);
}
