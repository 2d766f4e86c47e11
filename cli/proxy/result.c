#include "cli/proxy/result.h"

#include <errno.h>

#include "cli/mcp/tool.h"
#include "cli/net/fetch.h"
#include "cli/s3/publish.h"
#include "common/engine/capture/capture.h"
#include "common/s3/publication.h"

/* For the rest of a message whose blocks are kept. */
#define ENVELOPE_ROOM (256 * KB)

/* The official TypeScript SDK, on which most clients are built, reads no larger message. */
#define SDK_MESSAGE_MAX (10 * MB)

struct outcome {
    const struct host_mcp *host;
    struct store *store;
    const struct pending *call;
    struct span value;
    bool is_error;   /* `value` is a JSON-RPC error, not a result */
    bool has_failed; /* that, or a result that is marked as an error */
    enum structured_use structured;
    size_t block_room; /* what kept blocks may still take up */
    size_t image_room; /* how many more images may be kept */
};

/* A host drops the connection over a message past its limit, so a block that large never stays. */
static enum block_action choose(void *context, const struct media_block *block,
                                struct buf *original)
{
    (void)original;
    struct outcome *outcome = context;
    bool is_image = block->kind == BLOCK_IMAGE;
    if (block->whole.len > outcome->block_room || (is_image && !outcome->image_room))
        return BLOCK_REPLACE;
    outcome->image_room -= is_image;
    outcome->block_room -= block->whole.len;
    return BLOCK_KEEP;
}

static size_t room_for_blocks(const struct proxy *proxy, const struct pending *call,
                              const struct request_limits *limits)
{
    const struct config *config = proxy->options.config;
    size_t limit = call->caller.host == &unknown_host && !config->message_limit
                       ? SDK_MESSAGE_MAX
                       : caller_message_max(&call->caller, config);
    if (limit > limits->request_bytes)
        limit = (size_t)limits->request_bytes;
    return proxy->options.keep_blocks && limit > ENVELOPE_ROOM ? limit - ENVELOPE_ROOM : 0;
}

/* The approval covers what the tool made, and not a private asset that it was given and echoes. A
 * hook may have expanded that reference before we saw the call, so the store is asked instead.
 * It knows a source only by name, so if the call was given media, the bytes must also be new. */
static int publish(void *context, struct asset *asset, struct buf *url, struct error *err)
{
    const struct outcome *outcome = context;
    const struct pending *call = outcome->call;
    if (store_first_came_from(outcome->store, asset->sha256, call->tool, call->given_media_at))
        return publish_captured(outcome->store, asset, url, err);
    if (!asset->is_link)
        (void)asset_url(outcome->store, asset, url, NULL); /* it may be published already */
    return 0;
}

static void fetch_links(struct store *store, struct capture_result *captured)
{
    struct buf *legend = &captured->legend;
    bool reported = false;
    for (size_t i = 0; i < captured->count; i++) {
        const struct finding *finding = &captured->findings[i];
        if (finding->kind != FOUND_LINK || finding->omitted || asset_has_bytes(&finding->asset))
            continue;
        struct asset asset = finding->asset;
        struct error err;
        int code = fetch_link_if_allowed(store, &asset, &err);
        if (code == 0)
            buf_printf(legend, "\n%s has been downloaded, and works in every form.", asset.id);
        else if (code != -EPERM && !reported)
            buf_printf(legend, "\n%s was not downloaded: %s.", asset.id, err.text);
        reported |= code < 0 && code != -EPERM;
    }
}

/* A host that drops text blocks would leave its model with neither a picture nor its reference. So
 * a resource repeats the texts that have taken the place of media blocks, and holds the legend. */
static void add_resource_block(struct buf *out, struct span legend, struct span content,
                               struct splice *edits)
{
    CLEANUP(buf_release) struct buf edited = {0};
    CLEANUP(buf_release) struct buf text = {0};
    splice_apply(edits, content, &edited);
    struct jspan_iter was = jspan_iterate(content);
    struct jspan_iter is = jspan_iterate(buf_span(&edited));
    while (jspan_next(&was) && jspan_next(&is))
        if (jspan_get(is.value, "text").len && !jspan_get(was.value, "text").len) {
            jspan_unescape(&text, jspan_get(is.value, "text"));
            buf_add_char(&text, '\n');
        }
    buf_add(&text, legend);
    out->failed |= text.failed || edited.failed;
    if (!text.len)
        return;
    buf_add_text(out, "{\"type\":\"resource\",\"resource\":{\"uri\":\"agent-media://legend\","
                      "\"mimeType\":\"text/plain\",\"text\":");
    jspan_quote(out, span_trim(buf_span(&text)));
    buf_add_text(out, "}}");
}

static void append_block(struct span result, struct span block, struct splice *edits)
{
    struct span content = jspan_get(result, "content");
    if (jspan_is_array(content))
        buf_add(splice_append_item(edits, content), block);
    else if (span_is(content, "null"))
        buf_printf(splice_replace(edits, content), "[%.*s]", SPAN_ARGS(block));
    else if (!content.len && jspan_is_object(result))
        buf_printf(splice_append_item(edits, result), "\"content\":[%.*s]", SPAN_ARGS(block));
}

static void explain_result(const struct outcome *outcome, struct capture_result *captured)
{
    struct span legend = buf_span(&captured->legend);
    struct splice *edits = &captured->edits;
    CLEANUP(buf_release) struct buf block = {0};
    if (captured->decoded.len) { /* and so there is a legend too */
        tool_add_text_block(&block, buf_span(&captured->decoded));
        buf_add_char(&block, ',');
    }
    if (outcome->structured == STRUCTURED_REPLACES_TEXT)
        add_resource_block(&block, legend, jspan_get(outcome->value, "content"), edits);
    else if (legend.len)
        tool_add_text_block(&block, legend);
    if (block.len && !block.failed)
        append_block(outcome->value, buf_span(&block), edits);
}

static void explain_error(struct span error, struct span legend, struct splice *edits)
{
    struct span message = jspan_inner(jspan_get(error, "message"));
    if (!message.ptr || !legend.len)
        return;
    struct buf *out = splice_replace(edits, span_skip(message, message.len));
    buf_add_text(out, "\\n\\n");
    jspan_escape(out, legend);
}

/* The characters of `value` that the host would give its model. A native image has none. */
static size_t characters_seen(const struct outcome *outcome, struct span value)
{
    const struct host_mcp *host = outcome->host;
    enum structured_use use = outcome->structured;
    size_t count = outcome->is_error ? jspan_inner(jspan_get(value, "message")).len : 0;
    if (use != STRUCTURED_UNUSED)
        count = jspan_get(value, "structuredContent").len;
    for (struct jspan_iter it = jspan_iterate(jspan_get(value, "content")); jspan_next(&it);) {
        if (use == STRUCTURED_UNUSED)
            count += jspan_inner(jspan_get(it.value, "text")).len;
        if (use != STRUCTURED_REPLACES_ALL)
            count += jspan_inner(jspan_get(jspan_get(it.value, "resource"), "text")).len;
    }
    if (outcome->has_failed)
        return count < host->error_max ? count : host->error_max;
    return output_received(host->text, count);
}

static void explain(const struct outcome *outcome, struct capture_result *captured)
{
    fetch_links(outcome->store, captured);
    if (outcome->is_error)
        explain_error(outcome->value, buf_span(&captured->legend), &captured->edits);
    else
        explain_result(outcome, captured);

    CLEANUP(buf_release) struct buf edited = {0};
    splice_apply(&captured->edits, outcome->value, &edited);
    if (outcome->structured != STRUCTURED_REPLACES_ALL)
        capture_count_blocks(captured);
    capture_record_savings(outcome->store, captured, characters_seen(outcome, outcome->value),
                           characters_seen(outcome, buf_span(&edited)));
}

static bool is_media_block(struct span value)
{
    return jspan_get(value, "data").len || jspan_get(jspan_get(value, "resource"), "blob").len;
}

/* List the parts of a result that a model may see: not `_meta`, nor the member named `hidden`. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by JSPAN_DEPTH_MAX
static void list_inputs(struct span value, const char *hidden, bool is_block, struct buf *inputs)
{
    bool is_container = jspan_is_object(value) || jspan_is_array(value);
    if (!is_container || (is_block && is_media_block(value)) ||
        (!hidden && !span_has(value, "\"_meta\""))) {
        struct capture_input whole = {value, INPUT_JSON};
        BUF_PUSH(inputs, whole);
        return;
    }
    for (struct jspan_iter it = jspan_iterate(value); jspan_next(&it);) {
        if (jspan_is(it.key, "_meta") || (hidden && jspan_is(it.key, hidden)))
            continue;
        if (!it.in_object || jspan_is(it.key, "content") || jspan_is(it.key, "resource")) {
            list_inputs(it.value, NULL, !it.in_object, inputs);
            continue;
        }
        /* With its name, which may declare what it holds. */
        struct capture_input member = {span_between(it.key.ptr, span_end(it.value)), INPUT_TEXT};
        BUF_PUSH(inputs, member);
    }
}

void proxy_capture_result(struct proxy *proxy, const struct pending *call, struct span result,
                          struct span error, struct splice *edits)
{
    enum listing listing = catalog_find(&proxy->catalog, call->tool);
    bool is_error = error.len && !jspan_is_object(result);
    struct span value = is_error ? error : result;
    if (listing == FOR_WIDGET || !value.len)
        return;
    CLEANUP(store_freep) struct store *store = caller_store_new(proxy->options.config);
    struct request_limits limits = host_request_limits(call->caller.host, proxy->options.config);
    struct outcome outcome = {
        .host = &call->caller.host->mcp,
        .store = store,
        .call = call,
        .value = value,
        .is_error = is_error,
        .has_failed = is_error || span_is(jspan_get(value, "isError"), "true"),
        .block_room = room_for_blocks(proxy, call, &limits),
        .image_room = limits.image_count,
    };
    struct span structured = jspan_get(value, "structuredContent");
    if (structured.len && !span_is(structured, "null") && !outcome.has_failed)
        outcome.structured = outcome.host->structured;
    struct capture_options options = {
        .store = store,
        .scope = &call->caller.scope,
        .source = call->tool,
        .hint = call->hint,
        .host = call->caller.host,
        .expansions = &call->caller.expansions,
        .links = listing != OURS_ALREADY,
        .blocks = BLOCK_IGNORE,
        .legend = {LEGEND_RESULT, catalog_inspect_name(&proxy->catalog),
                   .has_hook = call->caller.seen_by_hook},
        .decodes_texts = !is_error && outcome.structured == STRUCTURED_UNUSED,
        .context = &outcome,
        .choose = listing == OURS_ALREADY ? NULL : choose,
        .publish = proxy->options.publish ? publish : NULL,
    };
    CLEANUP(capture_result_release) struct capture_result captured = {.edits = splice_take(edits)};
    CLEANUP(buf_release) struct buf inputs = {0};
    bool has_widget = listing == FOR_MODEL_AND_WIDGET && call->caller.shows_widgets;
    list_inputs(outcome.value, has_widget ? "structuredContent" : NULL, false, &inputs);
    if (inputs.failed ||
        capture_run(&options, BUF_ITEMS(&inputs, struct capture_input),
                    BUF_COUNT(&inputs, struct capture_input), &captured, NULL) < 0) {
        captured.edits.edits.failed = true;
    } else if (captured.count) {
        explain(&outcome, &captured);
    }
    *edits = splice_take(&captured.edits);
}
