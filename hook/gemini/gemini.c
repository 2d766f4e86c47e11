/* Gemini CLI's hook events and replies.
 *
 * Its AfterTool hook cannot edit a result. It can ask for a "tail call" to another tool, whose
 * result then takes the place of the first. So a cleaned result makes one more trip:
 *
 *   AfterTool of read_file   we capture, and ask for the relay tool with the cleaned content
 *   the relay tool           returns that content (`agent-media mcp --relay`)
 *   AfterTool of the relay   we add the legend, outside what the host marks as untrusted
 *
 * A hook can also "deny" a result, and give a text in its place, which the model gets as an error.
 * That suits a call that failed, and it is the way out where the relay cannot be reached. */
#include "common/engine/relay.h"
#include "hook/shared/adapter.h"

#define RELAY_CALL "mcp_" RELAY_SERVER_NAME "_" RELAY_TOOL_NAME
#define SUBAGENT_TOOL "invoke_agent"
#define COMPARED_SIZE 256 /* how much of a file's start is compared; the host cuts only later */

/* ---- From Gemini's parts to MCP content blocks ---- */

/* The host wraps the relay's text in these tags, so one pair is enough. */
static void add_text(struct buf *out, struct span string)
{
    static const char CLOSING[] = "\\n</untrusted_context>";
    struct span text = jspan_inner(string);
    struct span opening = text_before(span_head(text, KB), ">\\n");
    if (span_starts(opening, "<untrusted_context") && span_ends(text, CLOSING))
        text = span_skip(span_head(text, text.len - strlen(CLOSING)), opening.len + strlen(">\\n"));
    buf_add_text(out, "{\"type\":\"text\",\"text\":\"");
    buf_add(out, text);
    buf_add_text(out, "\"}");
}

static void add_part(struct buf *out, struct span part)
{
    struct span text = jspan_is_string(part) ? part : jspan_get(part, "text");
    struct span media = text.ptr ? NO_SPAN : jspan_get(part, "inlineData");
    struct span type = jspan_inner(jspan_get(media, "mimeType"));
    if (text.ptr) {
        add_text(out, text);
        return;
    }
    /* No block stands for any other part, such as fileData, so the model reads it as JSON. */
    if (!jspan_is_object(media)) {
        reply_add_text_block(out, part);
        return;
    }
    bool is_resource = !span_starts(type, "image/") && !span_starts(type, "audio/");
    if (is_resource)
        buf_add_text(out, "{\"type\":\"resource\",\"resource\":{\"uri\":\"data:,\",\"blob\":\"");
    else
        buf_printf(out, "{\"type\":\"%.5s\",\"data\":\"", type.ptr);
    buf_add(out, jspan_inner(jspan_get(media, "data")));
    buf_printf(out, "\",\"mimeType\":\"%.*s\"}%s", SPAN_ARGS(type), is_resource ? "}" : "");
}

/* `content` is a string, a part, or a list of those. */
static void add_blocks(struct buf *out, struct span content)
{
    buf_add_char(out, '[');
    if (!jspan_is_array(content))
        add_part(out, content);
    else
        for (struct jspan_iter part = jspan_iterate(content); jspan_next(&part);) {
            buf_add_text(out, out->len > 1 ? "," : "");
            add_part(out, part.value);
        }
    buf_add_char(out, ']');
}

/* ---- Events ---- */

/* The host takes "~" for an ordinary name, and drops a leading "@" unless a file has that name. If
 * the file is still not found, the host may decode the path as a URL, or search the workspace for
 * the file to edit. We do not copy those guesses. */
static void resolve_path(struct call *call)
{
    struct event *event = &call->event;
    struct span named = jspan_inner(event->named_path);
    struct path given;
    if (span_starts(named, "~/") && jspan_copy(event->named_path, given.text, sizeof given.text))
        path_format(&event->path, NULL, "%s/%s", event->cwd.text, given.text);
    if (event->role == TOOL_SHELL || !named.len || access(event->path.text, F_OK) == 0)
        return;
    if (*named.ptr == '@' && jspan_copy(event->named_path, given.text, sizeof given.text))
        path_format(&event->path, NULL, "%s/%s", event->cwd.text, given.text + 1);
    event->path_is_uncertain =
        access(event->path.text, F_OK) < 0 &&
        (span_has(named, "%") || (event->role == TOOL_EDIT && *named.ptr != '/'));
}

/* The text of a file that was read, without what the host added after it. */
static struct span text_of_file(const struct event *event)
{
    struct span text = buf_span(&event->held);
    struct span file = text_before(text, "\n\n--- Newly Discovered Project Context ---\n");
    return file.ptr ? file : text;
}

/* The host has cut long lines, so the file must be read again. */
static void describe_read(struct call *call, struct span string)
{
    struct event *event = &call->event;
    jspan_unescape(&event->held, string);
    struct span text = text_of_file(event);
    struct span lines = span_starts(text, "\nIMPORTANT: ")
                            ? text_after(text, "\n--- FILE CONTENT (truncated) ---\n")
                            : NO_SPAN;
    event_add_part(event, text, INPUT_TEXT);
    event_set_lines(call, jspan_get(event->input, "start_line"), NO_SPAN,
                    jspan_get(event->input, "end_line"));
    event->result.read.shown = span_head(lines.ptr ? lines : text, COMPARED_SIZE);
}

static struct span failure_of(const struct event *event)
{
    return jspan_get(jspan_get(event->response, "error"), "message");
}

static void describe_result(struct call *call)
{
    struct event *event = &call->event;
    struct span failure = failure_of(event);
    struct span content = failure.ptr ? failure : jspan_get(event->response, "llmContent");
    if (event->role == TOOL_READ && jspan_is_string(content)) {
        describe_read(call, content);
    } else if (content.ptr) {
        add_blocks(&event->held, content);
        event_add_part(event, buf_span(&event->held), INPUT_JSON);
    }
}

/* The host's tools read only the workspace, and the project's folder that has chats/ in it. */
static void set_copies_folder(struct event *event)
{
    struct span transcript = span_of(event->transcript.text);
    struct span below = span_after_last_word(transcript, "/chats/");
    if (below.ptr)
        path_format(&event->copies_folder, NULL, "%.*sagent-media",
                    SPAN_ARGS(span_between(transcript.ptr, below.ptr - strlen("chats/"))));
}

/* The host adds the files that a prompt names after what the person typed. */
static void describe_prompt(struct event *event)
{
    struct span prompt = jspan_inner(jspan_get(event->whole, "prompt"));
    struct span typed = text_before(prompt, "--- Content from referenced files ---");
    buf_printf(&event->held, "\"%.*s\"", SPAN_ARGS(typed.ptr ? typed : prompt));
    event->typed = buf_span(&event->held);
}

static int read_event(struct call *call, struct span *rest)
{
    struct event *event = &call->event;
    TRY(event_read(call, rest, &common_event_members));
    event_make_call_id(event);
    set_copies_folder(event);
    resolve_path(call);
    if (strcmp(event->tool, RELAY_CALL) == 0)
        event->stage = STAGE_NONE;
    else if (event_is(event, "BeforeAgent"))
        describe_prompt(event);
    else if (event->stage == STAGE_AFTER)
        describe_result(call);
    return buf_check(&event->held, &call->err);
}

/* ---- Replies ---- */

/* Make the answer's context the whole result: `opening`, the text of `blocks`, and then the legend.
 */
static void put_before_legend(struct call *call, const char *opening, struct span blocks)
{
    struct buf whole = {0};
    buf_add_text(&whole, opening);
    for (struct jspan_iter block = jspan_iterate(blocks); jspan_next(&block);) {
        jspan_unescape(&whole, jspan_get(block.value, "text"));
        buf_add_char(&whole, '\n');
    }
    buf_add(&whole, buf_span(&call->answer.context));
    buf_release(&call->answer.context);
    call->answer.context = whole;
}

static void deny_with(struct call *call, const char *opening, struct span blocks)
{
    put_before_legend(call, opening, blocks);
    call->answer.decision = DECISION_DENY;
}

static bool is_all_text(struct span blocks)
{
    for (struct jspan_iter block = jspan_iterate(blocks); jspan_next(&block);)
        if (!jspan_is(jspan_get(block.value, "type"), "text"))
            return false;
    return true;
}

static void ask_for_relay(struct call *call, struct span blocks)
{
    struct buf *request = &call->answer.output;
    buf_add_text(request, "{\"name\":\"" RELAY_CALL "\",\"args\":{\"content\":");
    /* The host saves and shortens a long result only if it is one text, with nothing added. */
    if (blocks.len > call->host->mcp.text.max && is_all_text(blocks) &&
        call->event.role != TOOL_READ) {
        put_before_legend(call, "", blocks);
        reply_add_text_list(request, buf_span(&call->answer.context));
    } else {
        buf_add(request, blocks);
        buf_add_text(request, ",\"legend\":");
        jspan_quote(request, buf_span(&call->answer.context));
    }
    buf_add_text(request, "}}");
    buf_release(&call->answer.context);
}

static void add_new_blocks(struct call *call, struct buf *blocks)
{
    const struct event *event = &call->event;
    if (!event->result.read.first_line) {
        splice_apply(&call->answer.result.edits, buf_span(&event->held), blocks);
        return;
    }
    CLEANUP(buf_release) struct buf text = {0};
    answer_add_text(&call->answer, text_of_file(event), &text);
    buf_add(&text, span_skip(buf_span(&event->held), text_of_file(event).len));
    reply_add_text_list(blocks, buf_span(&text));
    blocks->failed |= text.failed;
}

/* For a result with images, which a denial would hide. */
static void let_original_pass(struct answer *answer)
{
    buf_release(&answer->context);
    buf_release(&answer->notice);
}

/* Make the answer's output a request for the relay, or turn the answer into a denial. */
static int replace_result(struct call *call)
{
    CLEANUP(buf_release) struct buf clean = {0};
    add_new_blocks(call, &clean);
    TRY(buf_check(&clean, &call->err));
    struct span blocks = buf_span(&clean);
    if (failure_of(&call->event).ptr)
        deny_with(call, "The call failed: ", blocks);
    else if (blocks.len < call->host->mcp.message_max - KB &&
             (call->options->dry_run || relay_is_reachable(call->config, call->event.session)))
        ask_for_relay(call, blocks);
    else if (is_all_text(blocks))
        deny_with(call, "Not an error: the call succeeded, and agent-media shortened its result.\n",
                  blocks);
    else
        let_original_pass(&call->answer);
    return 0;
}

/* A subagent that fails or is cancelled never reports back, but none outlives the person's turn. */
static void follow_subagents(const struct call *call)
{
    const struct event *event = &call->event;
    if (event->stage == STAGE_START || event_is(event, "BeforeAgent"))
        relay_forget_subagents(call->config, event->session);
    else if (strcmp(event->tool, SUBAGENT_TOOL) == 0)
        relay_count_subagent(call->config, event->session, event->stage == STAGE_BEFORE);
}

static int write_reply(struct call *call, struct buf *out)
{
    const struct event *event = &call->event;
    struct answer *answer = &call->answer;
    if (!call->options->dry_run)
        follow_subagents(call);
    /* The model can call the relay too, but cannot make that a tail call. */
    if (strcmp(event->tool, RELAY_CALL) == 0 && event_is(event, "AfterTool") &&
        jspan_get(event->whole, "original_request_name").ptr)
        jspan_unescape(&answer->context, jspan_get(event->input, "legend"));
    if (answer_changes_result(answer))
        TRY(replace_result(call));
    /* Before a tool, the only text that the host takes is the reason for a denial. */
    if (event->stage == STAGE_BEFORE && !answer->decision)
        buf_release(&answer->context);
    if (answer_is_empty(answer))
        return 0;

    buf_add_text(out, answer->decision ? "{\"decision\":\"deny\"" : "{");
    if (answer->decision)
        reply_add_text(out, "reason", &answer->context);
    buf_printf(out, "%s\"hookSpecificOutput\":{\"hookEventName\":\"%s\"",
               answer->decision ? "," : "", event->name);
    reply_add_json(out, "tool_input", &answer->input);
    reply_add_json(out, "tailToolCallRequest", &answer->output);
    if (!answer->decision)
        reply_add_text(out, "additionalContext", &answer->context);
    buf_add_char(out, '}');
    reply_add_text(out, "systemMessage", &answer->notice);
    buf_add_text(out, "}\n");
    return 0;
}

const struct adapter gemini_adapter = {
    .host_name = "gemini",
    .shows_notices = true,
    .read_event = read_event,
    .write_reply = write_reply,
    .late_denial = "{\"decision\":\"deny\",\"reason\":\"" LATE_REASON "\"}\n",
};
