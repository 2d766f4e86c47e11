/* What adapters have in common: reading an event by the names in a table, and writing a reply. */
#pragma once

#include "hook/shared/call.h"

/* ---- Reading ---- */

/* What a host calls the members of its events. Those that it lacks are "". */
struct event_members {
    const char *name, *session, *agent, *tool, *call_id, *transcript, *input, *response;
};

/* The names that Claude Code, Codex and Gemini CLI all use. */
extern const struct event_members common_event_members;

/* Take one event from `*rest`, and fill in all that `members` and the host's row can tell. The
 * adapter then describes a result. */
int event_read(struct call *call, struct span *rest, const struct event_members *members);

/* Take `named`, a JSON string, as the event's path. A relative one starts at the event's folder. */
void event_set_path(struct event *event, struct span named);

/* For a host that gives its calls no ids, make one that is the same before and after the call. */
void event_make_call_id(struct event *event);

static inline bool event_is(const struct event *event, const char *name)
{
    return strcmp(event->name, name) == 0;
}

/* An absent `text` is skipped. */
void event_add_part(struct event *event, struct span text, enum input_kind kind);

/* Record that the result is lines of the event's file, which the host may have cut. Each span is a
 * JSON number or absent, and `last` is used only if `count` is absent. */
void event_set_lines(struct call *call, struct span first, struct span count, struct span last);

/* The text after the first `mark`, before it, or between it and the next `closing`. Each is absent
 * if a mark is not there. */
struct span text_after(struct span text, const char *mark);
struct span text_before(struct span text, const char *mark);
struct span text_between(struct span text, const char *mark, const char *closing);

/* ---- Writing ---- */

static inline bool answer_changes_result(const struct answer *answer)
{
    return !splice_is_empty(&answer->result.edits) || answer->result.text.len;
}

static inline bool answer_is_empty(const struct answer *answer)
{
    return !answer->input.len && !answer->output.len && !answer->context.len && !answer->notice.len;
}

/* Append the cleaned text of the result's first part, which must be plain text. */
void answer_add_text(struct answer *answer, struct span part, struct buf *out);

/* Add a member to the object that `out` ends inside. Nothing is added if the value is empty. */
void reply_add_json(struct buf *out, const char *key, const struct buf *json);
void reply_add_text(struct buf *out, const char *key, const struct buf *text);

/* Add the decision with its reason, or else the text for the model, under the member names that
 * Claude Code uses. */
void reply_add_verdict(struct buf *out, const struct answer *answer);

/* Append a whole reply in Claude Code's layout, unless there is nothing to say. Returns 0. */
int reply_write_common(struct call *call, struct buf *out);

#define COMMON_LATE_DENIAL                                                                         \
    "{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",\"permissionDecision\":\"deny\","   \
    "\"permissionDecisionReason\":\"" LATE_REASON "\"}}\n"

/* Append an MCP text block, or a list of just that. */
void reply_add_text_block(struct buf *out, struct span text);
void reply_add_text_list(struct buf *out, struct span text);
