#include "hook/shared/call.h"

#include <fcntl.h>

#include "common/engine/capture/legend.h"
#include "common/store/upkeep.h"
#include "hook/shared/guards.h"
#include "hook/shared/result.h"
#include "hook/shared/shown.h"

enum {
    CHORES_NICENESS = 19
};

_Atomic(const char *) call_late_reply;

/* Start the store's upkeep. Whatever can take long is left to a process in the background. */
static void start_chores(struct store *store)
{
    CLEANUP(closep) int lock = store_tidy(store);
    if (lock < 0 || fork() != 0)
        return;
    /* A host waits until the hook's output is closed, and may then end its process group. */
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    setsid();
    (void)!nice(CHORES_NICENESS);
    store_do_chores(store);
    _exit(EXIT_SUCCESS);
}

/* An asset of this project whose id the person types becomes usable in that conversation. An id in
 * a tool's result, an attached file or a subagent's task does not, since anyone could put it there.
 */
static void grant_typed_ids(struct call *call)
{
    /* Unescape the text first, or the "n" of "\nshot_1b2c3d4e" would be read as part of the id. */
    CLEANUP(buf_release) struct buf text = {0};
    add_json_strings(&text, call->event.typed, "\n");
    int count = call_find_scope(call);
    if (count == 0)
        count = store_grant_mentioned(call->store, &call->scope, buf_span(&text), &call->err);
    if (count < 0)
        call_notify(call, "agent-media could not look up the ids in your prompt: %s.",
                    call->err.text);
    if (count > 0)
        call_say(call, "The user's message names stored media by its id.\n%s",
                 legend_look_advice(call->host, call->config, "image/png", "ID").text);
}

int call_answer(struct call *call, struct buf *reply)
{
    struct event *event = &call->event;
    struct answer *answer = &call->answer;
    if (event->stage == STAGE_BEFORE)
        check_tool_input(call);
    if (event->stage == STAGE_AFTER)
        TRY(result_capture(call, &event->result, &answer->result));
    if (event->stage == STAGE_AFTER && event->typed.len && !call->options->dry_run)
        grant_typed_ids(call);
    if (event->stage == STAGE_START && event->history_is_new)
        shown_forget(call);
    if (event->stage == STAGE_START && !call->options->dry_run)
        start_chores(call->store);
    TRY(buf_check(&answer->input, &call->err));
    TRY(buf_check(&answer->context, &call->err));
    TRY(call->adapter->write_reply(call, reply));
    return buf_check(reply, &call->err);
}

void new_result_release(struct new_result *result)
{
    splice_release(&result->edits);
    buf_release(&result->text);
}

void call_release(struct call *call)
{
    struct buf *buffers[] = {
        &call->event.edits,    &call->event.result.parts, &call->event.script_text,
        &call->event.held,     &call->answer.input,       &call->answer.output,
        &call->answer.context, &call->answer.notice,      &call->recorded_files};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buf_release(buffers[i]);
    new_result_release(&call->answer.result);
    expansions_release(&call->expansions);
}

int call_find_scope(struct call *call)
{
    const struct event *event = &call->event;
    const char *conversation = event->session;
    /* Take the conversation from the environment, as our MCP server and commands do on this host,
     * so that all three use the same scope. */
    if (call->host->shares_project_scope)
        host_of_environment(&conversation);
    TRY(scope_of_call(&call->scope, call->config, conversation,
                      *event->cwd.text ? event->cwd.text : ".", &call->err));
    COPY_TEXT(call->scope.conversation, event->session);
    call->scope.transcript = event->transcript;
    call->scope.host = call->host;
    return 0;
}

int call_find_asset(struct call *call, const char *id, struct asset *asset)
{
    TRY(call_find_scope(call));
    return store_find(call->store, &call->scope, id, asset, &call->err);
}

struct request_limits call_limits(const struct call *call)
{
    const struct event_model *model = &call->event.model;
    if (!*model->provider)
        return host_request_limits(call->host, call->config);
    return request_limits_for(
        call->config, (struct model_route){model->provider, model->address, model->context_tokens});
}

PRINTF(2, 0) static void add_line(struct buf *lines, const char *format, va_list args)
{
    if (lines->len)
        buf_add_char(lines, '\n');
    buf_vprintf(lines, format, args);
}

void call_say(struct call *call, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_line(&call->answer.context, format, args);
    va_end(args);
}

void call_notify(struct call *call, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_line(&call->answer.notice, format, args);
    va_end(args);
}

void call_deny(struct call *call)
{
    buf_release(&call->answer.input);
    buf_release(&call->answer.context);
    call->answer.decision = DECISION_DENY;
}

bool call_is_own_tool(const struct call *call, const char *name)
{
    /* The proxy adds this prefix if the wrapped server has a tool of the same name. */
    static const char ON_CLASH[] = "agent_media_";
    struct span server = span_of(call->event.tool);
    if (call->event.role != TOOL_OTHER || !span_ends(server, name))
        return false;
    server.len -= strlen(name);
    if (span_ends(server, ON_CLASH) && server.len > strlen(ON_CLASH))
        server.len -= strlen(ON_CLASH);
    return span_ends(server, call->host->mcp.tool_separator);
}

void add_json_strings(struct buf *out, struct span json, const char *ending)
{
    for (struct span string; jspan_next_string(&json, &string);) {
        jspan_unescape(out, string);
        buf_add_text(out, ending);
    }
}
