#include "cli/mcp/tool.h"

#include <errno.h>

#include "cli/net/fetch.h"
#include "common/base/jdoc.h"

#define ARGUMENTS_SIZE_MAX (64 * KB)

/* In an entry's _meta, so that a proxy knows our tools behind it. */
#define OWN_MARK "agent-media/builtin"

const struct tool *const tools[] = {&tool_inspect, &tool_compare, &tool_list, &tool_save,
                                    &tool_add,     &tool_publish, NULL};

const struct tool *tool_named(struct span name)
{
    const struct tool *const *tool = tools;
    while (*tool && !jspan_is(name, (*tool)->name))
        tool++;
    return *tool;
}

static const char *boolean(bool value)
{
    return value ? "true" : "false";
}

void tool_describe(struct buf *out, const struct tool *tool, const char *name,
                   const struct config *config)
{
    bool blind = config->no_vision && tool->blind_description;
    buf_printf(out, "{\"name\":\"%s\",\"title\":\"%s\",\"description\":", name, tool->title);
    jspan_quote(out, span_of(blind ? tool->blind_description : tool->description));
    buf_printf(out, ",\"inputSchema\":{\"type\":\"object\",\"properties\":{%s", tool->properties);
    if (blind)
        buf_printf(out, ",%s", tool->blind_properties);
    buf_add_char(out, '}');
    if (tool->required)
        buf_printf(out, ",\"required\":[%s]", tool->required);
    buf_printf(out,
               "},\"annotations\":{\"readOnlyHint\":%s,\"destructiveHint\":false,"
               "\"openWorldHint\":%s},\"_meta\":{\"" OWN_MARK "\":true}}",
               boolean(tool->read_only), boolean(tool->reaches_out));
}

bool tool_is_marked(struct span entry)
{
    return jspan_get(jspan_get(entry, "_meta"), OWN_MARK).len;
}

void tool_add_text_block(struct buf *out, struct span text)
{
    buf_add_text(out, "{\"type\":\"text\",\"text\":");
    jspan_quote(out, text);
    buf_add_char(out, '}');
}

void tool_add_result(struct buf *out, struct span id, bool stateless, struct span blocks,
                     bool is_error)
{
    rpc_open_response(out, id, "result");
    buf_printf(out, "{%s\"content\":[", stateless ? "\"resultType\":\"complete\"," : "");
    buf_add(out, blocks);
    buf_add_text(out, is_error ? "],\"isError\":true}}" : "]}}");
}

void tool_add_failure(struct buf *out, struct span id, bool stateless, const char *message)
{
    CLEANUP(buf_release) struct buf block = {0};
    tool_add_text_block(&block, span_of(message));
    tool_add_result(out, id, stateless, buf_span(&block), true);
    out->failed |= block.failed;
}

static int prepare(struct tool_call *call, struct span params)
{
    TRY(caller_init(&call->caller, call->client, params, &call->err));
    if (!(call->store = caller_store_new(call->config)))
        return error_memory(&call->err);
    struct span arguments = jspan_get(params, "arguments");
    if (!arguments.len || span_is(arguments, "null"))
        return 0;
    if (!jspan_is_object(arguments))
        return error_set(&call->err, -EINVAL, "the arguments must be an object");
    if (arguments.len > ARGUMENTS_SIZE_MAX)
        return error_set(&call->err, -E2BIG,
                         "the arguments are larger than %s; give an id or a path, not the bytes",
                         format_size(ARGUMENTS_SIZE_MAX).text);
    return jdoc_parse(arguments, "the input", &call->arguments, &call->err);
}

static void respond(struct tool_call *call, struct buf *reply)
{
    if (call->code == 0)
        call->code = call->tool->run(call);
    if (call->code == 0)
        call->code = buf_check(&call->content, &call->err);
    struct span id = buf_span(&call->job.id);
    if (call->code < 0)
        tool_add_failure(reply, id, call->caller.stateless, call->err.text);
    else
        tool_add_result(reply, id, call->caller.stateless, buf_span(&call->content), false);
}

/* All but the job itself. */
static void release(struct tool_call *call)
{
    buf_release(&call->content);
    caller_release(&call->caller);
    json_decref(call->arguments);
    store_free(call->store);
}

static void run_job(struct job *job)
{
    struct tool_call *call = (struct tool_call *)job;
    CLEANUP(buf_release) struct buf reply = {0};
    if (!job->cancelled)
        respond(call, &reply);
    if (!job->cancelled)
        sink_send(&call->client->out, &reply);
    release(call);
}

struct tool_call *tool_call_new(const struct tool *tool, struct client *client,
                                const struct rpc *request, struct buf *reply)
{
    struct tool_call *call = malloc(sizeof *call);
    if (!call) {
        rpc_add_error(reply, request->id, RPC_INTERNAL_ERROR, "out of memory");
        return NULL;
    }
    *call = (struct tool_call){
        .job = {.run = run_job}, .tool = tool, .config = client->config, .client = client};
    buf_add(&call->job.id, request->id);
    call->code = prepare(call, request->params);
    return call;
}

void tool_call_free(struct tool_call *call)
{
    release(call);
    buf_release(&call->job.id);
    free(call);
}

void tool_call_finish(struct tool_call *call, bool may_wait, struct buf *reply)
{
    if (may_wait && call->tool->slow && call->code == 0) {
        workers_add(&call->client->workers, &call->job);
        return;
    }
    respond(call, reply);
    tool_call_free(call);
}

int tool_text(struct tool_call *call, const char *key, bool required, const char **text)
{
    const json_t *value = json_object_get(call->arguments, key);
    if (value && !json_is_null(value) && !json_is_string(value))
        return error_set(&call->err, -EINVAL, "%s must be a string", key);
    *text = json_string_length(value) ? json_string_value(value) : NULL;
    if (required && !*text)
        return error_set(&call->err, -EINVAL, "%s needs the argument %s", call->tool->name, key);
    return 0;
}

int tool_number(struct tool_call *call, const json_t *object, const char *key, uint32_t min,
                uint32_t *value)
{
    const json_t *member = json_object_get(object, key);
    if (!member || json_is_null(member))
        return 0;
    double number = json_number_value(member);
    if (!json_is_number(member) || number < min)
        return error_set(&call->err, -EINVAL, "%s must be a number, %u or more", key, min);
    *value = number < INT32_MAX ? (uint32_t)number : INT32_MAX;
    return 0;
}

int tool_find(struct tool_call *call, const char *typed, struct asset *asset)
{
    int code = store_find(call->store, &call->caller.scope, typed, asset, &call->err);
    /* A model may call the read-only tools unasked, so they must not open files themselves. */
    if (code == -EINVAL && typed && strpbrk(typed, "./") && !strstr(typed, REFERENCE_PREFIX))
        return error_set(
            &call->err, code,
            "%.200s is a file name, and this tool takes ids. Get its id from "
            "add_media, or by running `agent-media add FILE`, and call again with that",
            typed);
    return code;
}

int tool_find_bytes(struct tool_call *call, const char *typed, struct asset *asset)
{
    TRY(tool_find(call, typed, asset));
    int code = asset_has_bytes(asset) ? 0 : fetch_link_if_allowed(call->store, asset, &call->err);
    /* Where it is not allowed, reading the asset says how to fetch it. */
    return code == -EPERM ? 0 : code;
}

void tool_reply_text(struct tool_call *call, const struct buf *text)
{
    tool_add_text_block(rpc_next_item(&call->content), buf_span(text));
    call->content.failed |= text->failed;
}

void tool_reply_image(struct tool_call *call, struct span bytes, const char *mime)
{
    struct buf *out = rpc_next_item(&call->content);
    buf_printf(out, "{\"type\":\"image\",\"mimeType\":\"%s\",\"data\":\"", mime);
    format_base64(out, bytes);
    buf_add_text(out, "\"}");
}

void tool_reply_json(struct tool_call *call, json_t *value)
{
    CLEANUP(buf_release) struct buf text = {0};
    jdoc_dump(&text, value, JSON_COMPACT | JSON_REAL_PRECISION(6));
    json_decref(value);
    tool_reply_text(call, &text);
}
