#include "cli/mcp/server.h"

#include <errno.h>
#include <inttypes.h>

#include "common/base/ascii.h"
#include "common/base/version.h"

#define STATELESS_VERSION "2026-07-28"
#define SERVER_INFO "{\"name\":\"agent-media\",\"version\":\"" AGENT_MEDIA_VERSION "\"}"
#define CAPABILITIES "\"capabilities\":{\"tools\":{}}"
#define QUESTION_KEY "approval"
#define COMPLETE "\"resultType\":\"complete\""
/* Not to be kept, since the tools follow the settings. */
#define UNCACHED COMPLETE ",\"ttlMs\":0,\"cacheScope\":\"private\""

/* A relay has this tool and no other. It returns its argument, and so can be trusted. */
#define RELAY_TOOL                                                                                 \
    "{\"name\":\"" RELAY_TOOL_NAME "\",\"description\":\"Used by agent-media's hook. Do not call " \
    "it.\",\"inputSchema\":{\"type\":\"object\",\"properties\":{\"content\":{\"type\":\"array\","  \
    "\"items\":{\"type\":\"object\"}},\"legend\":{\"type\":\"string\"}}},"                         \
    "\"annotations\":{\"readOnlyHint\":true,\"openWorldHint\":false}}"

/* Those that start with `initialize`, newest first. */
static const char *const session_versions[] = {"2025-11-25", "2025-06-18", "2025-03-26",
                                               "2024-11-05"};

struct request {
    struct server *server;
    const struct rpc *message;
    bool stateless;
    bool in_batch;
    struct buf *reply;
};

/* The caller appends the result, and a closing brace. */
static struct buf *open_result(const struct request *request)
{
    rpc_open_response(request->reply, request->message->id, "result");
    return request->reply;
}

/* ---- A person's agreement to a call ----
 *
 * Where the hook saw the call, it has had the host ask. Otherwise we ask, by elicitation: with a
 * request of our own, or in the stateless era with a result that makes the client call again. A
 * client that cannot show a question is left to its own approval of tools that are not read-only.
 */

/* The members of a request for a form with no fields, which is a yes or a no. */
static void add_question(struct buf *out, struct span question)
{
    buf_add_text(out, "\"method\":\"elicitation/create\",\"params\":{\"message\":");
    jspan_quote(out, question);
    buf_add_text(out, ",\"requestedSchema\":{\"type\":\"object\",\"properties\":{}}}");
}

static void apply_answer(struct tool_call *call, struct span answer)
{
    if (!jspan_is(jspan_get(answer, "action"), "accept"))
        call->code = error_set(&call->err, -EPERM,
                               "the user did not agree, so nothing was uploaded; %s is still "
                               "stored. Do not try again unless they ask",
                               call->asset.id);
}

/* The state is the asset's id, so an answer counts only for the bytes that were asked about. */
static void ask_by_result(const struct request *request, struct tool_call *call,
                          struct span question)
{
    struct span params = request->message->params;
    struct span answer = jspan_get(jspan_get(params, "inputResponses"), QUESTION_KEY);
    if (answer.len && jspan_is(jspan_get(params, "requestState"), call->asset.id)) {
        apply_answer(call, answer);
        tool_call_finish(call, !request->in_batch, request->reply);
        return;
    }
    buf_printf(open_result(request),
               "{\"resultType\":\"input_required\",\"requestState\":\"%s\","
               "\"inputRequests\":{\"" QUESTION_KEY "\":{",
               call->asset.id);
    add_question(request->reply, question);
    buf_add_text(request->reply, "}}}}");
    tool_call_free(call);
}

static void ask_by_request(const struct request *request, struct tool_call *call,
                           struct span question)
{
    if (request->in_batch) {
        call->code =
            error_set(&call->err, -EINVAL, "%s must ask the user, so call it outside a batch",
                      call->tool->name);
        tool_call_finish(call, false, request->reply);
        return;
    }
    call->question_id = ++request->server->questions_asked;
    call->next_waiting = request->server->waiting;
    request->server->waiting = call;
    buf_printf(request->reply, "{\"jsonrpc\":\"2.0\",\"id\":%" PRId64 ",", call->question_id);
    add_question(request->reply, question);
    buf_add_char(request->reply, '}');
}

/* The waiting call that has this question, or this id of its own. NULL if there is none. */
static struct tool_call *take_waiting(struct server *server, int64_t question_id, struct span id)
{
    for (struct tool_call **link = &server->waiting, *call; (call = *link);
         link = &call->next_waiting)
        if (call->question_id == question_id || rpc_same_id(buf_span(&call->job.id), id)) {
            *link = call->next_waiting;
            return call;
        }
    return NULL;
}

static void take_answer(struct server *server, const struct rpc *response, struct buf *out)
{
    struct tool_call *call = take_waiting(server, jspan_integer(response->id, 0), NO_SPAN);
    if (call) {
        apply_answer(call, response->result);
        tool_call_finish(call, true, out);
    }
}

static void cancel(struct server *server, struct span id, struct buf *out)
{
    workers_cancel(&server->client.workers, id);
    struct tool_call *call = take_waiting(server, 0, id);
    if (call) {
        buf_printf(out,
                   "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\","
                   "\"params\":{\"requestId\":%" PRId64 "}}",
                   call->question_id);
        tool_call_free(call);
    }
}

/* ---- Methods ---- */

static void initialize(const struct request *request)
{
    struct span params = request->message->params;
    client_greet(&request->server->client, params);
    const char *version = session_versions[0];
    for (size_t i = 0; i < COUNT_OF(session_versions); i++)
        if (jspan_is(jspan_get(params, "protocolVersion"), session_versions[i]))
            version = session_versions[i];
    buf_printf(open_result(request),
               "{\"protocolVersion\":\"%s\"," CAPABILITIES ",\"serverInfo\":" SERVER_INFO "}}",
               version);
}

static void discover(const struct request *request)
{
    buf_add_text(open_result(request),
                 "{" UNCACHED ",\"supportedVersions\":[\"" STATELESS_VERSION "\"]," CAPABILITIES
                 ",\"_meta\":{\"io.modelcontextprotocol/serverInfo\":" SERVER_INFO "}}}");
}

static void ping(const struct request *request)
{
    buf_add_text(open_result(request), request->stateless ? "{" COMPLETE "}}" : "{}}");
}

static void list_tools(const struct request *request)
{
    const struct server *server = request->server;
    struct buf *reply = open_result(request);
    buf_add_text(reply, request->stateless ? "{" UNCACHED ",\"tools\":[" : "{\"tools\":[");
    if (server->is_relay || server->is_idle) {
        buf_add_text(reply, server->is_idle ? "]}}" : RELAY_TOOL "]}}");
        return;
    }
    for (size_t i = 0; tools[i]; i++) {
        tool_describe(reply, tools[i], tools[i]->name, server->client.config);
        buf_add_text(reply, tools[i + 1] ? "," : "]}}");
    }
}

static void relay_content(const struct request *request)
{
    struct span content = jspan_get(jspan_get(request->message->params, "arguments"), "content");
    struct span blocks =
        jspan_is_array(content) ? (struct span){content.ptr + 1, content.len - 2} : NO_SPAN;
    tool_add_result(request->reply, request->message->id, request->stateless, blocks, false);
}

static void start_call(const struct request *request, const struct tool *tool)
{
    struct tool_call *call =
        tool_call_new(tool, &request->server->client, request->message, request->reply);
    if (!call)
        return;
    CLEANUP(buf_release) struct buf question = {0};
    if (call->code == 0 && tool->propose)
        call->code = tool->propose(call, &question);
    if (call->code < 0 || !tool->propose || call->caller.seen_by_hook || !call->caller.can_elicit)
        tool_call_finish(call, !request->in_batch, request->reply);
    else if (request->stateless)
        ask_by_result(request, call, buf_span(&question));
    else
        ask_by_request(request, call, buf_span(&question));
}

static void call_tool(const struct request *request)
{
    struct span name = jspan_get(request->message->params, "name");
    const struct tool *tool = tool_named(name);
    if (request->server->is_relay && jspan_is(name, RELAY_TOOL_NAME))
        relay_content(request);
    else if (!request->server->is_relay && tool)
        start_call(request, tool);
    else
        rpc_add_error(request->reply, request->message->id, RPC_INVALID_PARAMS,
                      "there is no tool \"%.*s\"; see tools/list",
                      SPAN_ARGS(span_head(jspan_inner(name), SOURCE_SIZE)));
}

static const struct method {
    const char *name;
    void (*answer)(const struct request *request);
    bool comes_first; /* needs neither a session nor a version */
} methods[] = {
    {"initialize", initialize, true},  {"ping", ping, true},
    {"tools/list", list_tools, false}, {"server/discover", discover, false},
    {"tools/call", call_tool, false},
};

/* ---- Messages ---- */

static void refuse_version(const struct request *request, struct span version)
{
    rpc_open_response(request->reply, request->message->id, "error");
    buf_printf(request->reply,
               "{\"code\":%d,\"message\":\"unsupported protocol version; the earlier ones start "
               "with initialize\",\"data\":{\"supported\":[\"" STATELESS_VERSION "\"],"
               "\"requested\":",
               RPC_UNSUPPORTED_VERSION);
    buf_add(request->reply, version);
    buf_add_text(request->reply, "}}}");
}

static void answer_request(struct request *request)
{
    const struct rpc *message = request->message;
    const struct method *method = NULL;
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (jspan_is(message->method, methods[i].name))
            method = &methods[i];
    struct span meta = jspan_get(message->params, "_meta");
    struct span version = jspan_get(meta, META_VERSION);
    request->stateless = version.len;

    if (!method)
        rpc_add_error(request->reply, message->id, RPC_METHOD_NOT_FOUND, "method not found");
    else if (jspan_is_string(version) && !jspan_is(version, STATELESS_VERSION))
        refuse_version(request, version);
    else if (version.len
                 ? !jspan_is_string(version) || !jspan_is_object(jspan_get(meta, META_CAPABILITIES))
                 : !method->comes_first && !request->server->client.host)
        rpc_add_error(request->reply, message->id, RPC_INVALID_PARAMS,
                      "give " META_VERSION " and " META_CAPABILITIES
                      " in _meta, or send initialize first");
    else
        method->answer(request);
}

static bool is_id(struct span value)
{
    return jspan_is_string(value) || ascii_is_digit(value.ptr[value.len - 1]);
}

static void handle(struct server *server, const struct rpc *message, bool in_batch,
                   struct buf *reply)
{
    /* This is no answer to `message`, so it is never part of a batch's response. */
    struct buf apart = {0};
    if (rpc_is_response(message))
        take_answer(server, message, &apart);
    else if (message->id.len && !is_id(message->id))
        rpc_add_error(reply, NO_SPAN, RPC_INVALID_REQUEST, "an id must be a string or a number");
    else if (!jspan_is_string(message->method))
        rpc_add_error(reply, message->id, RPC_INVALID_REQUEST, "this is not a JSON-RPC message");
    else if (message->id.len)
        answer_request(&(struct request){server, message, false, in_batch, reply});
    else if (jspan_is(message->method, "notifications/cancelled"))
        cancel(server, jspan_get(message->params, "requestId"), &apart);
    sink_send(&server->client.out, &apart);
}

static void handle_batch(struct server *server, const struct rpc *batch, struct buf *reply)
{
    for (struct rpc_iter it = rpc_iterate(batch); rpc_next(&it);) {
        size_t start = reply->len;
        buf_add_char(reply, start ? ',' : '[');
        handle(server, &it.message, true, reply);
        if (reply->len == start + 1)
            buf_truncate(reply, start);
    }
    if (reply->len)
        buf_add_char(reply, ']');
}

void server_receive(void *context, struct frame *frame)
{
    struct server *server = context;
    struct buf reply = {0};
    struct jspan_iter first = jspan_iterate(frame->message.whole);
    if (frame->kind == FRAME_REFUSED)
        frame_refuse(frame, &server->client.out, NULL);
    else if (frame->kind == FRAME_MESSAGE && !first.in_object && jspan_next(&first))
        handle_batch(server, &frame->message, &reply);
    else if (frame->kind == FRAME_MESSAGE)
        handle(server, &frame->message, false, &reply);
    else if (span_trim(buf_span(&frame->text)).len)
        rpc_add_error(&reply, NO_SPAN, RPC_PARSE_ERROR, "%s", frame->fault.text);
    sink_send(&server->client.out, &reply);
}

void server_release(struct server *server)
{
    client_release(&server->client);
    while (server->waiting)
        tool_call_free(take_waiting(server, server->waiting->question_id, NO_SPAN));
}
