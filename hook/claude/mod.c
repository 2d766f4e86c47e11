/* The events of plugins/claude-code/mod.js, which reaches what the settings hook cannot:
 *
 *   capture  a failed result, a prompt, an attachment, a background task's notification or the
 *            output of the person's own command
 *   check    a write that holds a reference, before the client looks for an Edit's old text
 *   read     a Read that the client refused as too large
 *   attach   an image that the person attaches, by a route on which the mod cannot see its bytes
 *   typed    a prompt that the person typed, or an id that they picked in /media */
#include <stdio.h>

#include "common/base/limits.h"
#include "hook/claude/claude.h"
#include "hook/claude/narrow.h"
#include "hook/claude/saved.h"
#include "hook/plugin/plugin.h"
#include "hook/shared/result.h"

/* A notification names its tool in "<summary>MCP task ID (SERVER/TOOL) completed". Any other
 * message that is not a result has the name of its kind in place of a tool's. */
static void describe_texts(struct call *call)
{
    struct event *event = &call->event;
    const char *prefix = call->host->mcp.tool_prefix;
    struct span summary = text_between(event->response, "<summary>MCP task ", "</summary>");
    struct span name = text_between(summary, " (", ") ");
    struct span server = text_before(name, "/");
    if (server.len) {
        snprintf(event->tool, sizeof event->tool, "%s%.*s__%.*s", prefix, SPAN_ARGS(server),
                 SPAN_ARGS(text_after(name, "/")));
        event->role = TOOL_OTHER;
    } else if (event->role == TOOL_OTHER && !span_starts(span_of(event->tool), prefix)) {
        event->role = TOOL_PLAIN;
    }
    event_add_part(event, event->response, INPUT_JSON);
}

/* Escape the text as the client does, so that it cannot close the tags around it. */
static void add_inside_tags(struct buf *json, struct span text)
{
    CLEANUP(buf_release) struct buf escaped = {0};
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        buf_add(&escaped, c == '<'   ? SPAN("&lt;")
                          : c == '>' ? SPAN("&gt;")
                          : c == '&' ? SPAN("&amp;")
                                     : (struct span){text.ptr + i, 1});
    }
    jspan_escape(json, buf_span(&escaped));
    json->failed |= escaped.failed;
}

/* Put a background result that was saved to a file in the place of its notice. If it is too large
 * even without its media, the notice stays, and the legend has the references. */
static int inline_saved_result(struct call *call, struct span notice)
{
    struct capture_input part = {notice, INPUT_TEXT};
    struct tool_result saved = {.saved_may_be_blocks = true};
    if (saved_parse_notice(notice, &saved.saved_path) == SAVED_NOT)
        return 0;
    CLEANUP(new_result_release) struct new_result clean = {0};
    CLEANUP(buf_release) struct buf parts = {0};
    BUF_PUSH(&parts, part);
    saved.parts = parts;
    TRY(result_capture(call, &saved, &clean));
    if (clean.text.len && clean.text.len <= call->host->result.max)
        add_inside_tags(splice_replace(&call->answer.result.edits, notice), buf_span(&clean.text));
    return 0;
}

/* The preview that stands in for the long output of the person's own command, or absent. */
static struct span find_preview(const struct event *event)
{
    static const char CLOSING[] = "</persisted-output>";
    struct span rest = event->response;
    if (event->role != TOOL_SHELL || !span_accept(&rest, "[\"<bash-stdout>") ||
        !span_starts(rest, "<persisted-output>") || !span_has(rest, CLOSING))
        return NO_SPAN;
    return span_head(rest, text_before(rest, CLOSING).len + strlen(CLOSING));
}

/* The preview ends in the middle of a payload, so the saved file is read in its place. */
static bool describe_saved_output(struct call *call)
{
    struct event *event = &call->event;
    struct span preview = find_preview(event);
    struct span path = text_between(preview, "Full output saved to: ", "\\n");
    if (!path.len ||
        !span_copy(path, event->result.saved_path.text, sizeof event->result.saved_path.text))
        return false;
    event->result.text_max = call->host->shell.max;
    event_add_part(event, preview, INPUT_TEXT);
    struct span errors = text_after(span_from(event->response, span_end(preview)), "<bash-stderr>");
    if (!span_starts(errors, "</bash-stderr>"))
        event_add_part(event, errors, INPUT_TEXT);
    return true;
}

/* If the model cannot see images, an attached file is captured as an image block would be. An event
 * with no path is about an image that cannot be taken out of its prompt. */
static int describe_attachment(struct call *call)
{
    struct event *event = &call->event;
    if (!call->config->no_vision)
        return 0;
    event_set_path(event, jspan_get(event->whole, "path"));
    if (!*event->path.text) {
        call_notify(call, "agent-media held this prompt back, because the model cannot see its "
                          "image. Send it again when the model has finished.");
        return 0;
    }
    CLEANUP(buf_release) struct buf bytes = {0};
    /* The client gives its own message for a file that cannot be read. */
    if (file_read_regular(event->path.text, 0, EVENT_SIZE_MAX, &bytes, NULL) < 0)
        return 0;
    buf_add_text(&event->held, "[{\"type\":\"image\",\"data\":\"");
    format_base64(&event->held, buf_span(&bytes));
    buf_add_text(&event->held, "\"}]");
    TRY(buf_check(&event->held, &call->err));
    event->response = buf_span(&event->held);
    event_add_part(event, event->response, INPUT_JSON);
    return 0;
}

/* A mod can drop an image but cannot change it, so an image stays unless the model cannot take
 * it. */
static enum block_action choose_block(struct call *call, const struct media_block *block,
                                      enum block_action action, struct buf *original)
{
    (void)call, (void)block, (void)action, (void)original;
    return BLOCK_IGNORE;
}

static int write_texts(struct call *call)
{
    struct span texts = call->event.response;
    struct new_result *changed = &call->answer.result;
    if (changed->text.len)
        add_inside_tags(splice_replace(&changed->edits, find_preview(&call->event)),
                        buf_span(&changed->text));
    for (struct span rest = texts, result;
         (result = text_between(rest, "<result>\\n", "\\n</result>")).ptr;
         rest = span_from(texts, span_end(result)))
        TRY(inline_saved_result(call, result));
    if (answer_changes_result(&call->answer))
        splice_apply(&changed->edits, texts, &call->answer.output);
    if (call->event.role == TOOL_OTHER)
        saved_store_blobs(call, texts);
    return 0;
}

/* The settings hook runs next. It expands the new text and says so, so the mod gets only a denial,
 * the line for the person, and an Edit's old text or a narrower Edit. */
static void keep_only_edit(struct call *call)
{
    struct answer *answer = &call->answer;
    CLEANUP(buf_release) struct buf expanded = buf_take(&answer->input);
    if (answer->decision == DECISION_DENY)
        return;
    answer->decision = DECISION_NONE;
    buf_release(&answer->context);
    struct span old_text = jspan_get(buf_span(&expanded), "old_string");
    if (!old_text.ptr || call->event.role != TOOL_EDIT)
        return;
    if (narrow_edit(&call->event, buf_span(&expanded), &answer->input)) {
        buf_release(&answer->notice);
    } else {
        buf_add_text(&answer->input, "{\"old_string\":");
        buf_add(&answer->input, old_text);
        buf_add_char(&answer->input, '}');
    }
}

static int read_event(struct call *call, struct span *rest)
{
    struct event *event = &call->event;
    TRY(plugin_read_event(call, rest));
    saved_set_copies_folder(event);
    if (event_is(event, "attach"))
        return describe_attachment(call);
    if (event_is(event, "read"))
        claude_describe_refused_read(call);
    else if (event_is(event, "typed"))
        event->typed = event->response;
    else if (!describe_saved_output(call))
        describe_texts(call);
    return 0;
}

static int write_reply(struct call *call, struct buf *out)
{
    if (call->event.stage == STAGE_BEFORE)
        keep_only_edit(call);
    else if (!event_is(&call->event, "read"))
        TRY(write_texts(call));
    else if (answer_changes_result(&call->answer))
        claude_write_read(call);
    return plugin_write_reply(call, out);
}

const struct adapter claude_mod_adapter = {
    .host_name = "claude-code",
    .serves_plugin = true,
    .shows_notices = true,
    .read_event = read_event,
    .write_reply = write_reply,
    .late_denial = PLUGIN_LATE_DENIAL,
    .is_saved_file = saved_is_own_file,
    .choose_block = choose_block,
    .follow_fork = claude_follow_fork,
};
