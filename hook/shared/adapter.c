#include "hook/shared/adapter.h"

#include <errno.h>
#include <stdio.h>

#include "common/base/format.h"
#include "hook/shared/record.h"

/* ---- Reading ---- */

const struct event_members common_event_members = {
    .name = "hook_event_name",
    .session = "session_id",
    .agent = "agent_id",
    .tool = "tool_name",
    .call_id = "tool_use_id",
    .transcript = "transcript_path",
    .input = "tool_input",
    .response = "tool_response",
};

static struct span member_of(struct span object, const char *name)
{
    return name ? jspan_get(object, name) : NO_SPAN;
}

static void add_edit(struct event *event, const struct host_tool *tool, struct span object)
{
    struct text_edit edit = {
        .old_text = tool->role == TOOL_EDIT ? member_of(object, tool->old_member) : NO_SPAN,
        .new_text = member_of(object, tool->text_member),
        .replaces_all = span_is(member_of(object, tool->all_member), "true"),
    };
    if (jspan_is_string(edit.new_text))
        BUF_PUSH(&event->edits, edit);
}

static int read_input(struct call *call)
{
    struct event *event = &call->event;
    const struct host_tool *tool = host_tool_named(call->host, event->tool);
    event->role = tool->role;
    event->text = member_of(event->input, tool->text_member);
    event->named_path = member_of(event->input, tool->path_member);
    if (!event->named_path.ptr)
        event->named_path = member_of(event->input, tool->later_path_member);
    event_set_path(event, event->named_path);
    if (tool->role == TOOL_SHELL) {
        jspan_unescape(&event->script_text, event->text);
        event->script = (struct script){buf_span(&event->script_text),
                                        span_is_nocase(span_of(event->tool), "powershell")};
    }
    if (tool->role == TOOL_CELL_EDIT)
        event->cell_id = member_of(event->input, tool->old_member);
    if (tool->role == TOOL_WRITE || tool->role == TOOL_EDIT || tool->role == TOOL_CELL_EDIT)
        add_edit(event, tool, event->input);
    struct span list = member_of(event->input, tool->list_member);
    for (struct jspan_iter edit = jspan_iterate(list); jspan_next(&edit);)
        add_edit(event, tool, edit.value);
    TRY(buf_check(&event->edits, &call->err));
    return buf_check(&event->script_text, &call->err);
}

/* The host's row in host_table.c lists the events that `install` registers, and what each is
 * for. */
static enum stage stage_of(const struct call *call)
{
    static const enum stage stages[] = {[HOOK_CHECKS_INPUT] = STAGE_BEFORE,
                                        [HOOK_REPLACES_RESULT] = STAGE_AFTER,
                                        [HOOK_STARTS_SESSION] = STAGE_START,
                                        [HOOK_SEES_PROMPT] = STAGE_AFTER};
    for (const struct hook_event *row = call->host->hooks.events; row->name; row++)
        if (event_is(&call->event, row->name))
            return stages[row->role];
    return STAGE_NONE;
}

int event_read(struct call *call, struct span *rest, const struct event_members *members)
{
    struct event *event = &call->event;
    struct span name, session, agent, tool, call_id, source, transcript, cwd;
    const struct jspan_field fields[] = {
        {members->name, &name},
        {members->session, &session},
        {members->agent, &agent},
        {members->tool, &tool},
        {members->call_id, &call_id},
        {members->transcript, &transcript},
        {members->input, &event->input},
        {members->response, &event->response},
        {"source", &source},
        {"cwd", &cwd},
        {RECORDED_FILES, &event->recorded_files},
        {0},
    };
    TRY(jspan_parse(rest, &event->whole, fields, &call->err));
    jspan_copy(session, event->session, sizeof event->session);
    jspan_copy(agent, event->agent, sizeof event->agent);
    jspan_copy(tool, event->tool, sizeof event->tool);
    jspan_copy(call_id, event->call_id, sizeof event->call_id);
    event->history_is_new = jspan_is(source, "compact") || jspan_is(source, "clear");
    jspan_copy(transcript, event->transcript.text, sizeof event->transcript.text);
    jspan_copy(cwd, event->cwd.text, sizeof event->cwd.text);
    jspan_copy(name, event->name, sizeof event->name);
    event->stage = stage_of(call);
    if (!*(*members->name ? event->name : event->session))
        return error_set(&call->err, -EINVAL, "the JSON is not a hook event: it has no %s",
                         *members->name ? members->name : members->session);
    return read_input(call);
}

void event_set_path(struct event *event, struct span named)
{
    struct path given;
    if (!jspan_copy(named, given.text, sizeof given.text))
        return;
    bool is_in_home = span_starts(span_of(given.text), "~/") && getenv("HOME");
    const char *base = is_in_home ? getenv("HOME") : *given.text == '/' ? "" : event->cwd.text;
    path_format(&event->path, NULL, "%s%s%s", base, *base ? "/" : "",
                given.text + (is_in_home ? 2 : 0));
}

void event_make_call_id(struct event *event)
{
    char both[sizeof event->session + sizeof event->tool];
    snprintf(both, sizeof both, "%s %s", event->session, event->tool);
    COPY_TEXT(event->call_id, format_sha256(span_of(both)).text);
}

void event_add_part(struct event *event, struct span text, enum input_kind kind)
{
    struct capture_input part = {text, kind};
    if (text.ptr)
        BUF_PUSH(&event->result.parts, part);
}

static size_t positive(struct span number, size_t fallback)
{
    int64_t value = jspan_integer(number, 0);
    return value > 0 ? (size_t)value : fallback;
}

void event_set_lines(struct call *call, struct span first, struct span count, struct span last)
{
    size_t first_line = positive(first, 1);
    size_t last_line = positive(last, 0);
    call->event.result.read = (struct read_request){
        .first_line = first_line,
        .line_count = positive(count, last_line >= first_line ? last_line - first_line + 1 : 0),
        .chars_max = call->host->result.max,
        .was_cut = true,
    };
}

struct span text_after(struct span text, const char *mark)
{
    const char *found = span_find(text, span_of(mark));
    return found ? span_from(text, found + strlen(mark)) : NO_SPAN;
}

struct span text_before(struct span text, const char *mark)
{
    const char *found = span_find(text, span_of(mark));
    return found ? span_between(text.ptr, found) : NO_SPAN;
}

struct span text_between(struct span text, const char *mark, const char *closing)
{
    return text_before(text_after(text, mark), closing);
}

/* ---- Writing ---- */

void answer_add_text(struct answer *answer, struct span part, struct buf *out)
{
    if (answer->result.text.len)
        buf_add(out, buf_span(&answer->result.text));
    else
        splice_apply(&answer->result.edits, part, out);
}

static bool add_key(struct buf *out, const char *key, const struct buf *value)
{
    out->failed |= value->failed;
    if (value->len)
        buf_printf(out, "%s\"%s\":", span_ends(buf_span(out), "{") ? "" : ",", key);
    return value->len;
}

void reply_add_json(struct buf *out, const char *key, const struct buf *json)
{
    if (add_key(out, key, json))
        buf_add(out, buf_span(json));
}

void reply_add_text(struct buf *out, const char *key, const struct buf *text)
{
    if (add_key(out, key, text))
        jspan_quote(out, buf_span(text));
}

void reply_add_verdict(struct buf *out, const struct answer *answer)
{
    reply_add_text(out, answer->decision ? "permissionDecisionReason" : "additionalContext",
                   &answer->context);
    if (answer->decision)
        buf_printf(out, ",\"permissionDecision\":\"%s\"",
                   answer->decision == DECISION_ASK ? "ask" : "deny");
}

int reply_write_common(struct call *call, struct buf *out)
{
    const struct answer *answer = &call->answer;
    if (answer_is_empty(answer))
        return 0;
    buf_add_text(out, "{\"hookSpecificOutput\":{\"hookEventName\":");
    jspan_quote(out, span_of(call->event.name));
    reply_add_json(out, "updatedInput", &answer->input);
    reply_add_json(out, "updatedToolOutput", &answer->output);
    reply_add_verdict(out, answer);
    buf_add_char(out, '}');
    reply_add_text(out, "systemMessage", &answer->notice);
    buf_add_text(out, "}\n");
    return 0;
}

void reply_add_text_block(struct buf *out, struct span text)
{
    buf_add_text(out, "{\"type\":\"text\",\"text\":");
    jspan_quote(out, text);
    buf_add_char(out, '}');
}

void reply_add_text_list(struct buf *out, struct span text)
{
    buf_add_char(out, '[');
    reply_add_text_block(out, text);
    buf_add_char(out, ']');
}
