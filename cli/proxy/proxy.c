#include "cli/proxy/proxy.h"

#include "cli/mcp/tool.h"
#include "cli/proxy/result.h"
#include "common/base/clock.h"
#include "common/engine/expand/expand.h"
#include "common/scan/scanner.h"
#include "common/scan/signed_url.h"
#include "common/store/hint.h"

enum {
    REQUESTS_MAX = 16384,
    TASKS_MAX = 1024,
    RECENT_MAX = 64
};

void proxy_init(struct proxy *proxy, const struct proxy_options *options, struct sink to_client,
                struct sink to_server)
{
    *proxy = (struct proxy){
        .options = *options,
        .to_server = to_server,
        .requests = {PTHREAD_MUTEX_INITIALIZER, .limit = REQUESTS_MAX},
        .tasks = {PTHREAD_MUTEX_INITIALIZER, .limit = TASKS_MAX},
        .recent = {PTHREAD_MUTEX_INITIALIZER, .limit = RECENT_MAX},
    };
    client_init(&proxy->client, options->config, to_client);
    catalog_init(&proxy->catalog);
}

void proxy_release(struct proxy *proxy)
{
    client_release(&proxy->client);
    catalog_release(&proxy->catalog);
    pending_list_release(&proxy->requests);
    pending_list_release(&proxy->tasks);
    pending_list_release(&proxy->recent);
}

/* Send our own answers to part of a batch, with commas between, as a batch of their own. */
static void send_batch_answers(struct proxy *proxy, struct buf *batch_answers)
{
    struct buf batch = {0};
    if (batch_answers->len)
        buf_printf(&batch, "[%s]", buf_text(batch_answers));
    sink_send(&proxy->client.out, &batch);
    buf_release(batch_answers);
}

/* For a request whose response will not come. */
static void forget(struct proxy *proxy, struct span id)
{
    CLEANUP(pending_release) struct pending pending = {0};
    pending_take(&proxy->requests, id, &pending);
    send_batch_answers(proxy, &pending.batch_answers);
}

/* Short of memory, this refuses the frame, since the text as it was must not pass. */
static void forward(struct frame *frame, struct splice *edits, const struct sink *sender,
                    const struct sink *receiver)
{
    CLEANUP(buf_release) struct buf edited = {0};
    if (splice_is_empty(edits))
        edited = buf_take(&frame->text);
    else
        splice_apply(edits, buf_span(&frame->text), &edited);
    bool is_whole = buf_check(&edited, &frame->fault) == 0;
    if (!is_whole)
        frame_refuse(frame, sender, receiver);
    buf_release(&frame->text); /* before the send, which may have to wait */
    if (is_whole)
        sink_relay(receiver, &edited);
}

/* ---- Client to server: references are expanded, and calls to our own tool go no further ---- */

/* One frame on its way. */
struct passage {
    struct proxy *proxy;
    bool is_batch;
    struct splice edits;
    struct buf answers;  /* to what was not forwarded, with commas between */
    struct span last_id; /* of the last request that was */
};

static int expand(struct passage *passage, struct span arguments, struct caller *caller,
                  struct error *err)
{
    /* What the hook left in arguments that it expanded is meant as text. */
    if (caller->expansions.count || !expand_is_needed(arguments))
        return 0;
    const struct config *config = passage->proxy->options.config;
    CLEANUP(store_freep) struct store *store = caller_store_new(config);
    if (!store)
        return error_memory(err);
    struct expand_options options = {
        .store = store,
        .scope = &caller->scope,
        .limit = caller_message_max(caller, config),
        .expansions = &caller->expansions,
    };
    return expand_arguments(&options, arguments, &passage->edits, err);
}

static int describe_call(struct proxy *proxy, struct span params, struct pending *call,
                         struct error *err)
{
    catalog_read_name(params, call->tool);
    hint_from_arguments(jspan_get(params, "arguments"), call->hint);
    return caller_init(&call->caller, &proxy->client, params, err);
}

/* As a reference, or as the bytes or the path that a hook has put in place of one. */
static bool is_given_media(const struct config *config, struct span arguments,
                           const struct caller *caller)
{
    CLEANUP(scanner_release)
    struct scanner scanner = {
        .text = arguments, .size_max = (size_t)config->asset_max, .fields = config->fields};
    return caller->expansions.count || (config->dir && span_has(arguments, config->dir)) ||
           scanner_next(&scanner, &(struct payload){0}) || scanner.scratch.failed;
}

/* These return whether the message goes on to the server. */
static bool pass_call(struct passage *passage, const struct rpc *request, struct pending *call)
{
    struct proxy *proxy = passage->proxy;
    struct span arguments = jspan_get(request->params, "arguments");
    catalog_read_name(request->params, call->tool);
    if (catalog_is_inspect(&proxy->catalog, call->tool, arguments)) {
        struct buf *reply = rpc_next_item(&passage->answers);
        struct tool_call *look = tool_call_new(&tool_inspect, &proxy->client, request, reply);
        if (look)
            tool_call_finish(look, !passage->is_batch, reply);
        return false;
    }
    enum listing listing = catalog_find(&proxy->catalog, call->tool);
    bool expands = listing != FOR_WIDGET && listing != OURS_ALREADY;
    struct error err;
    if (describe_call(proxy, request->params, call, &err) == 0 &&
        (!expands || expand(passage, arguments, &call->caller, &err) == 0)) {
        call->expects = EXPECT_TOOL_RESULT;
        if (proxy->options.publish &&
            is_given_media(proxy->options.config, arguments, &call->caller))
            call->given_media_at = clock_now();
        pending_add(&proxy->recent, request->id, call);
        return true;
    }
    error_wrap(&err, 0, "agent-media stopped this call");
    struct buf *reply = rpc_next_item(&passage->answers);
    /* A client that asked for a task takes nothing else as a result. */
    if (jspan_is_object(jspan_get(request->params, "task")))
        rpc_add_error(reply, request->id, RPC_INVALID_PARAMS, "%s", err.text);
    else
        tool_add_failure(reply, request->id, call->caller.stateless, err.text);
    return false;
}

/* A resource link in a result may have had its URI replaced, and must still lead somewhere. */
static bool pass_read(struct passage *passage, const struct rpc *request, struct pending *call)
{
    struct span uri = jspan_get(request->params, "uri");
    struct error err;
    if (!span_starts(jspan_inner(uri), REFERENCE_PREFIX) ||
        (describe_call(passage->proxy, request->params, call, &err) == 0 &&
         expand(passage, uri, &call->caller, &err) == 0))
        return true;
    rpc_add_error(rpc_next_item(&passage->answers), request->id, RPC_INVALID_PARAMS, "%s",
                  err.text);
    return false;
}

/* A task's result belongs to the call that started it, if we saw that. */
static void expect_task(struct proxy *proxy, const struct rpc *request, struct pending *pending)
{
    struct span task = jspan_get(request->params, "taskId");
    if (!task.len || !pending_copy(&proxy->tasks, task, pending))
        describe_call(proxy, request->params, pending, NULL);
    pending->expects = jspan_is(request->method, "tasks/result") ? EXPECT_TOOL_RESULT : EXPECT_TASK;
}

static bool pass(struct passage *passage, const struct rpc *message)
{
    struct proxy *proxy = passage->proxy;
    struct span method = message->method;
    if (!rpc_is_request(message)) {
        if (jspan_is(method, "notifications/cancelled")) {
            workers_cancel(&proxy->client.workers, jspan_get(message->params, "requestId"));
            forget(proxy, jspan_get(message->params, "requestId"));
        }
        return true;
    }
    CLEANUP(pending_release) struct pending pending = {0};
    if ((jspan_is(method, "tools/call") && !pass_call(passage, message, &pending)) ||
        (jspan_is(method, "resources/read") && !pass_read(passage, message, &pending)))
        return false;
    if (jspan_is(method, "initialize")) {
        client_greet(&proxy->client, message->params);
    } else if (jspan_is(method, "tools/list")) {
        caller_init(&pending.caller, &proxy->client, message->params, NULL); /* for its host */
        pending.expects = EXPECT_TOOLS;
    } else if (jspan_is(method, "tasks/list")) {
        pending.expects = EXPECT_TASK_LIST;
    } else if (jspan_is(method, "tasks/get") || jspan_is(method, "tasks/result") ||
               jspan_is(method, "tasks/cancel")) {
        expect_task(proxy, message, &pending);
    }
    if (!pending_add(&proxy->requests, message->id, &pending)) {
        rpc_add_error(rpc_next_item(&passage->answers), message->id, RPC_INTERNAL_ERROR,
                      "out of memory");
        return false;
    }
    passage->last_id = message->id;
    return true;
}

static bool stays_here(void *passage, const struct jspan_iter *element)
{
    struct rpc message = rpc_of(element->value);
    return !pass(passage, &message);
}

/* A batch has one response, so our answers wait for the server's and join them. */
static bool pass_batch(struct passage *passage, struct span batch)
{
    struct proxy *proxy = passage->proxy;
    size_t forwarded = splice_prune(&passage->edits, batch, stays_here, passage);
    if (!passage->answers.len)
        return true;
    if (!pending_hold(&proxy->requests, passage->last_id, &passage->answers))
        send_batch_answers(proxy, &passage->answers);
    return forwarded;
}

void proxy_from_client(void *context, struct frame *frame)
{
    struct proxy *proxy = context;
    if (frame->kind == FRAME_REFUSED) {
        frame_refuse(frame, &proxy->client.out, &proxy->to_server);
        return;
    }
    const struct rpc *message = &frame->message;
    struct passage passage = {.proxy = proxy, .is_batch = jspan_is_array(message->whole)};
    if (passage.is_batch ? pass_batch(&passage, message->whole) : pass(&passage, message))
        forward(frame, &passage.edits, &proxy->client.out, &proxy->to_server);
    sink_send(&proxy->client.out, &passage.answers);
    splice_release(&passage.edits);
}

/* ---- Server to client: tool results are captured, and the tool list is edited ---- */

static bool may_be_a_tools(const struct rpc *response)
{
    return response->error.len || jspan_get(response->result, "content").len ||
           jspan_get(response->result, "structuredContent").len ||
           jspan_get(response->result, "result").len;
}

static void edit_task(struct proxy *proxy, const struct pending *call, struct span task,
                      struct splice *edits)
{
    proxy_capture_result(proxy, call, jspan_get(task, "result"), jspan_get(task, "error"), edits);
    /* Clients report this as the error of a task that failed. */
    proxy_capture_result(proxy, call, jspan_get(task, "statusMessage"), NO_SPAN, edits);
}

/* For a task that comes with no request of its own to say whose it is. */
static void edit_any_task(struct proxy *proxy, struct span task, struct splice *edits)
{
    CLEANUP(pending_release) struct pending call = {.tool = "task"};
    if (!pending_copy(&proxy->tasks, jspan_get(task, "taskId"), &call) &&
        !pending_copy(&proxy->recent, NO_SPAN, &call))
        caller_init(&call.caller, &(struct client){.config = proxy->options.config}, NO_SPAN, NULL);
    edit_task(proxy, &call, task, edits);
}

static void edit_tool_response(struct proxy *proxy, const struct pending *call,
                               const struct rpc *response, struct splice *edits)
{
    struct span type = jspan_get(response->result, "resultType");
    struct span task =
        jspan_is(type, "task") ? response->result : jspan_get(response->result, "task");
    struct span task_id = jspan_get(task, "taskId");
    if (task_id.len)
        pending_add(&proxy->tasks, task_id, call);
    if (jspan_is(type, "task"))
        edit_task(proxy, call, task, edits);
    else if (!jspan_is(type, "input_required"))
        proxy_capture_result(proxy, call, response->result, response->error, edits);
}

/* Collects in `batch_answers` our answers that waited for this response. */
static void edit_response(struct proxy *proxy, const struct rpc *response, struct splice *edits,
                          struct buf *batch_answers)
{
    CLEANUP(pending_release) struct pending pending = {0};
    /* A response to no request that we know of follows a cancellation, or spells its id another
     * way, or has none. It may still be a tool's, and the client may still accept it. */
    if (!pending_take(&proxy->requests, response->id, &pending) &&
        !pending_copy(&proxy->recent, response->id, &pending) && may_be_a_tools(response))
        pending_copy(&proxy->recent, NO_SPAN, &pending);

    struct span result = response->result;
    if (pending.expects == EXPECT_TOOLS)
        catalog_edit_page(&proxy->catalog, proxy->options.config, pending.caller.host, result,
                          edits);
    else if (pending.expects == EXPECT_TASK && result.len)
        edit_task(proxy, &pending, result, edits);
    else if (pending.expects == EXPECT_TASK_LIST)
        for (struct jspan_iter it = jspan_iterate(jspan_get(result, "tasks")); jspan_next(&it);)
            edit_any_task(proxy, it.value, edits);
    else if (pending.expects != EXPECT_OTHER)
        edit_tool_response(proxy, &pending, response, edits);
    if (pending.batch_answers.len)
        buf_add(rpc_next_item(batch_answers), buf_span(&pending.batch_answers));
}

static void forward_to_client(struct proxy *proxy, struct frame *frame)
{
    CLEANUP(splice_release) struct splice edits = {0};
    CLEANUP(buf_release) struct buf batch_answers = {0};
    for (struct rpc_iter it = rpc_iterate(&frame->message); rpc_next(&it);) {
        if (rpc_is_response(&it.message))
            edit_response(proxy, &it.message, &edits, &batch_answers);
        else if (jspan_is(it.message.method, "notifications/tasks") ||
                 jspan_is(it.message.method, "notifications/tasks/status"))
            edit_any_task(proxy, it.message.params, &edits);
    }
    if (batch_answers.len && jspan_is_array(frame->message.whole))
        buf_add(splice_append_item(&edits, frame->message.whole), buf_span(&batch_answers));
    else
        send_batch_answers(proxy, &batch_answers);
    forward(frame, &edits, &proxy->to_server, &proxy->client.out);
}

struct frame_job {
    struct job job;
    struct proxy *proxy;
    struct frame frame;
};

static void run_frame_job(struct job *job)
{
    struct frame_job *work = (struct frame_job *)job;
    forward_to_client(work->proxy, &work->frame);
}

/* An upload or a download must not hold up the messages behind it. */
static bool may_use_network(const struct proxy *proxy, const struct frame *frame)
{
    const struct rpc *message = &frame->message;
    bool is_allowed = proxy->options.publish ||
                      (proxy->options.config->fetch_hosts && span_has(message->whole, "http"));
    return is_allowed && frame->text.len >= SIGNED_URL_CHARS_MIN && rpc_is_response(message) &&
           may_be_a_tools(message);
}

void proxy_from_server(void *context, struct frame *frame)
{
    struct proxy *proxy = context;
    struct frame_job *work = NULL;
    if (frame->kind == FRAME_REFUSED) {
        frame_refuse(frame, &proxy->to_server, &proxy->client.out);
        for (struct rpc_iter it = rpc_iterate(&frame->message); rpc_next(&it);)
            if (rpc_is_response(&it.message))
                forget(proxy, it.message.id);
    } else if (may_use_network(proxy, frame) && (work = malloc(sizeof *work))) {
        *work = (struct frame_job){{.run = run_frame_job}, proxy, *frame};
        frame->text = (struct buf){0};
        workers_add(&proxy->client.workers, &work->job);
    } else {
        forward_to_client(proxy, frame);
    }
}
