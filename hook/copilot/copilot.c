/* Copilot CLI's hook events and replies. Its hooks see a result's text, but never its images. */
#include "common/hosts/registered.h"
#include "common/store/folder.h"
#include "hook/shared/adapter.h"
#include "hook/shared/guards.h"

/* Expanded arguments stay in the history, and are sent again with every request. */
#define EXPANSION_MAX (8 * KB)

/* ---- Events ---- */

/* Any tool can print the notice, so the file must be one that Copilot CLI saves results in. */
static bool is_saved_file(const struct call *call, const char *path)
{
    (void)call;
    const char *tmp = getenv("TMPDIR");
    struct path own, named;
    return span_has(span_after_last(span_of(path), '/'), "-copilot-tool-output-") &&
           realpath(tmp && *tmp ? tmp : "/tmp", own.text) &&
           realpath(path_parent(path).text, named.text) && strcmp(own.text, named.text) == 0;
}

static void find_saved_copy(struct span text, struct path *path)
{
    struct span line;
    span_next(&text, '\n', &line);
    if (span_starts(line, "Output too large to read at once ("))
        span_copy(span_after_last_word(line, "). Saved to: "), path->text, sizeof path->text);
}

static void describe_result(struct call *call)
{
    struct event *event = &call->event;
    struct span text = buf_span(&event->held);
    if (event->role == TOOL_READ) {
        struct jspan_iter bound = jspan_iterate(jspan_get(event->input, "view_range"));
        struct span first = jspan_next(&bound) ? bound.value : NO_SPAN;
        event_set_lines(call, first, NO_SPAN, jspan_next(&bound) ? bound.value : NO_SPAN);
    } else if (event->role != TOOL_PROMPT) {
        find_saved_copy(text, &event->result.saved_path);
        event->result.text_max = call->host->result.max;
    }
    event_add_part(event, text, INPUT_TEXT);
}

/* An event has no name, so we tell its kind from its members. */
static int read_event(struct call *call, struct span *rest)
{
    static const struct event_members members = {
        .name = "",
        .session = "sessionId",
        .agent = "agentId",
        .tool = "toolName",
        .call_id = "",
        .transcript = "",
        .input = "toolArgs",
        .response = "toolResult",
    };
    struct event *event = &call->event;
    TRY(event_read(call, rest, &members));
    event_make_call_id(event);
    struct span prompt = *event->tool ? NO_SPAN : jspan_get(event->whole, "transformedPrompt");
    if (prompt.ptr) {
        event->role = TOOL_PROMPT;
        COPY_TEXT(event->tool, "prompt");
    }
    event->stage = prompt.ptr || event->response.ptr      ? STAGE_AFTER
                   : !*event->tool                        ? STAGE_START
                   : jspan_get(event->whole, "error").ptr ? STAGE_NONE
                                                          : STAGE_BEFORE;
    static const char *const names[] = {"postToolUseFailure", "sessionStart", "preToolUse",
                                        "postToolUse"};
    COPY_TEXT(event->name, prompt.ptr ? "userPromptTransformed" : names[event->stage]);
    struct path folder;
    if (host_path(call->host, &call->host->conversations, NULL, &folder, NULL) == 0)
        path_format(&event->transcript, NULL, "%s/%s/events.jsonl", folder.text, event->session);
    /* A subagent's task is a prompt too, but a model wrote it. */
    if (prompt.ptr && !*event->agent)
        event->typed = jspan_get(event->whole, "prompt");
    /* The host's tools read the temporary folder without asking the person. */
    if (event->stage == STAGE_BEFORE && span_has(event->input, REFERENCE_PREFIX))
        for (int i = 0; i < SPARE_DIRS && store_spare_dir(i, &event->copies_folder, NULL) < 0; i++)
            *event->copies_folder.text = '\0';

    jspan_unescape(&event->held,
                   prompt.ptr ? prompt : jspan_get(event->response, "textResultForLlm"));
    describe_result(call);
    return buf_check(&event->held, &call->err);
}

/* ---- Replies ---- */

static void limit_expansion(struct call *call)
{
    bool is_other = call->event.role == TOOL_OTHER;
    /* Leave a wrapped server's arguments to our proxy, whose expansion stays out of the history. */
    if (call->answer.input.len && is_other &&
        registered_tool_is_proxied(call->host, call->event.cwd.text, call->event.tool))
        buf_release(&call->answer.input);
    if (call->answer.input.len <= call->event.input.len + EXPANSION_MAX)
        return;
    call_deny(call);
    buf_release(&call->answer.notice);
    call_say(call,
             "agent-media stopped this call, because Copilot CLI would keep the expanded data in "
             "the conversation. %s",
             is_other
                 ? "Pass the /path or /url form if the tool takes one. Otherwise ask the user to "
                   "run `agent-media install copilot --wrap SERVER`."
                 : WAY_TO_WRITE);
}

static void add_new_text(struct call *call, struct buf *out)
{
    struct answer *answer = &call->answer;
    struct span old_text = buf_span(&call->event.held);
    CLEANUP(buf_release) struct buf text = {0};
    answer_add_text(answer, old_text, &text);
    if (call->event.role == TOOL_PROMPT) {
        buf_printf(&text, "\n\n%s", buf_text(&answer->context));
        buf_release(&answer->context);
        reply_add_text(out, "modifiedTransformedPrompt", &text);
        return;
    }
    /* A command's last line says how it ended, and the saved copy lacks it. */
    struct span status = span_after_last(old_text, '\n');
    if (answer->result.text.len && *call->event.result.saved_path.text &&
        span_starts(status, "<") && span_ends(status, ">"))
        buf_add(&text, status);
    buf_add_text(out, "\"modifiedResult\":{\"resultType\":\"success\"");
    reply_add_text(out, "textResultForLlm", &text);
    buf_add_char(out, '}');
}

/* The host shows each "progress" line to the person, and takes the rest as the reply. */
static void add_notices(struct span notices, struct buf *out)
{
    for (struct span line; notices.len && span_next(&notices, '\n', &line);) {
        buf_add_text(out, "{\"type\":\"progress\",\"message\":");
        jspan_quote(out, line);
        buf_add_text(out, "}\n");
    }
}

static int write_reply(struct call *call, struct buf *out)
{
    const struct answer *answer = &call->answer;
    limit_expansion(call);
    add_notices(buf_span(&answer->notice), out);
    if (!answer->input.len && !answer_changes_result(answer) && !answer->context.len)
        return 0;
    buf_add_char(out, '{');
    if (answer_changes_result(answer) || call->event.role == TOOL_PROMPT)
        add_new_text(call, out);
    reply_add_json(out, "modifiedArgs", &answer->input);
    reply_add_verdict(out, answer);
    buf_add_text(out, "}\n");
    return 0;
}

const struct adapter copilot_adapter = {
    .host_name = "copilot",
    .shows_notices = true,
    .read_event = read_event,
    .is_saved_file = is_saved_file,
    .write_reply = write_reply,
    .late_denial =
        "{\"permissionDecision\":\"deny\",\"permissionDecisionReason\":\"" LATE_REASON "\"}\n",
};
