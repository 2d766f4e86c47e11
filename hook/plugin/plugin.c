#include "hook/plugin/plugin.h"

#include <errno.h>

#include "hook/plugin/request.h"

static const struct event_members members = {
    .name = "event",
    .session = "session",
    .agent = "agent",
    .tool = "tool",
    .call_id = "call_id",
    .transcript = "transcript",
    .input = "input",
    .response = "result",
};

static const struct {
    const char *name;
    enum stage stage;
} events[] = {
    {"start", STAGE_START},  {"check", STAGE_BEFORE}, {"capture", STAGE_AFTER},
    {"request", STAGE_NONE}, {"read", STAGE_AFTER},   {"attach", STAGE_AFTER},
    {"typed", STAGE_AFTER},
};

int plugin_read_event(struct call *call, struct span *rest)
{
    TRY(event_read(call, rest, &members));
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (event_is(&call->event, events[i].name)) {
            call->event.stage = events[i].stage;
            return 0;
        }
    return error_set(&call->err, -EINVAL,
                     "the plugin's event \"%s\" is unknown; update agent-media", call->event.name);
}

/* With a full copy, the result is a list of blocks, and the first is the text that was cut. */
static void describe_result(struct call *call, struct span saved, struct span read)
{
    struct event *event = &call->event;
    struct tool_result *result = &event->result;
    if (!jspan_is_array(event->response) || (!saved.ptr && !read.ptr)) {
        event_add_part(event, event->response, INPUT_JSON);
        return;
    }
    for (struct jspan_iter block = jspan_iterate(event->response); jspan_next(&block);)
        event_add_part(event, block.value, INPUT_JSON);
    result->text_max = (event->role == TOOL_SHELL ? call->host->shell : call->host->result).max;
    if (jspan_copy(saved, result->saved_path.text, sizeof result->saved_path.text))
        return;
    event_set_path(event, jspan_get(read, "path"));
    event_set_lines(call, jspan_get(read, "first_line"), jspan_get(read, "line_count"), NO_SPAN);
}

static void describe_model(struct call *call, struct span given)
{
    struct event_model *model = &call->event.model;
    jspan_copy(jspan_get(given, "name"), model->name, sizeof model->name);
    jspan_copy(jspan_get(given, "provider"), model->provider, sizeof model->provider);
    jspan_copy(jspan_get(given, "address"), model->address, sizeof model->address);
    model->context_tokens = (uint64_t)jspan_integer(jspan_get(given, "context_tokens"), 0);
    model->image_bytes_max = (uint64_t)jspan_integer(jspan_get(given, "image_bytes_max"), 0);
    call->config->no_vision |= span_is(jspan_get(given, "sees_images"), "false");
}

static int read_event(struct call *call, struct span *rest)
{
    struct event *event = &call->event;
    TRY(plugin_read_event(call, rest));
    struct span path, copies, saved, read, model, last_image, whole = event->whole;
    const struct jspan_field fields[] = {{"path", &path},
                                         {"copies_folder", &copies},
                                         {"saved_path", &saved},
                                         {"read", &read},
                                         {"model", &model},
                                         {"last_image_call", &last_image},
                                         {0}};
    TRY(jspan_parse(&whole, &event->whole, fields, &call->err));
    event_set_path(event, path);
    describe_model(call, model);
    jspan_copy(last_image, event->last_image_call, sizeof event->last_image_call);
    if (span_starts(copies, "\"/"))
        jspan_copy(copies, event->copies_folder.text, sizeof event->copies_folder.text);
    if (strcmp(event->tool, "prompt") == 0)
        event->role = TOOL_PROMPT;
    if (event->role == TOOL_PROMPT && !*event->agent)
        event->typed = event->response;
    describe_result(call, saved, read);
    return 0;
}

int plugin_write_reply(struct call *call, struct buf *out)
{
    const struct answer *answer = &call->answer;
    if (answer_is_empty(answer))
        return 0;
    buf_add_char(out, '{');
    if (answer->decision)
        buf_printf(out, "\"decision\":\"%s\"", answer->decision == DECISION_ASK ? "ask" : "deny");
    reply_add_json(out, "input", &answer->input);
    reply_add_json(out, "result", &answer->output);
    reply_add_text(out, "context", &answer->context);
    reply_add_text(out, "notice", &answer->notice);
    buf_add_text(out, "}\n");
    return 0;
}

static int write_reply(struct call *call, struct buf *out)
{
    struct new_result *changed = &call->answer.result;
    struct jspan_iter first = jspan_iterate(call->event.response);
    if (event_is(&call->event, "request"))
        TRY(request_fit(call));
    if (changed->text.len && jspan_next(&first))
        reply_add_text_block(splice_replace(&changed->edits, first.value),
                             buf_span(&changed->text));
    if (answer_changes_result(&call->answer))
        splice_apply(&changed->edits, call->event.response, &call->answer.output);
    return plugin_write_reply(call, out);
}

const struct adapter plugin_adapter = {
    .serves_plugin = true,
    .shows_notices = true,
    .reports_last_image = true,
    .read_event = read_event,
    .write_reply = write_reply,
    .late_denial = PLUGIN_LATE_DENIAL,
};
