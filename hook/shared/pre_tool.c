/* Checks a tool's input before it runs. What is done depends only on the tool's role. */
#include <errno.h>

#include "common/base/limits.h"
#include "common/engine/call_record.h"
#include "common/hosts/project.h"
#include "hook/shared/copies.h"
#include "hook/shared/guards.h"
#include "hook/shared/notice.h"

/* Our own tools. Their `id_members` take an id in any form, so a reference there is not
 * expanded. */
static const struct own_tool {
    const char *name;
    const char *id_members[3];
    bool reads_file; /* it reads the file that its file_path argument names */
} own_tools[] = {
    {"inspect_media", {"asset_id"}, false},
    {"compare_media", {"before", "after"}, false},
    {"save_media", {"asset_id"}, false},
    {"publish_media", {"asset_id"}, true},
    {"add_media", {NULL}, true},
    {"list_media", {NULL}, false},
};

static const struct own_tool *find_own_tool(const struct call *call)
{
    for (size_t i = 0; i < COUNT_OF(own_tools); i++)
        if (call_is_own_tool(call, own_tools[i].name))
            return &own_tools[i];
    return NULL;
}

static void prepare_to_resolve(struct call *call)
{
    call_late_reply = call->adapter->late_denial;
    if (call->adapter->follow_fork)
        call->adapter->follow_fork(call);
    /* A relative path in the input is relative to where the host works. */
    if (*call->event.cwd.text && !call->options->dry_run)
        (void)!chdir(call->event.cwd.text);
}

/* NotebookEdit writes the text of one cell. So replace the notebook by the text of its cells,
 * starting with that cell, and compare the new text with that. */
static void keep_cell_sources(struct buf *notebook, struct span cell_id)
{
    struct buf sources = {0};
    struct span cells = jspan_get(jspan_whole(buf_span(notebook)), "cells");
    for (int pass = 0; pass < 2; pass++)
        for (struct jspan_iter cell = jspan_iterate(cells); jspan_next(&cell);)
            if ((cell_id.len && span_equals(jspan_get(cell.value, "id"), cell_id)) == (pass == 0)) {
                add_json_strings(&sources, jspan_get(cell.value, "source"), "");
                buf_add_text(&sources, "\n\n");
            }
    buf_release(notebook);
    *notebook = sources;
}

static int expand_write(struct call *call, struct expand_options options, struct splice *edits)
{
    const struct event *event = &call->event;
    /* This would make a stray file, and the model would believe that it had changed the asset. */
    struct reference named;
    if (copies_find_path(call, &named))
        return error_set(
            &call->err, -EROFS,
            "stored media cannot be changed. Run `agent-media save %s FILE` and edit "
            "that file. If a tool needs the result, `agent-media add FILE` prints its id",
            named.id);
    if (event->path_is_uncertain)
        return error_set(&call->err, -EINVAL,
                         "it cannot tell which file that path means. Give the absolute path");
    /* A file that does not exist yet, or cannot be read, has nothing to protect. */
    CLEANUP(buf_release) struct buf original = {0};
    int code = file_read_regular(event->path.text, 0, EVENT_SIZE_MAX, &original, &call->err);
    if (code == -EFBIG || code == -ENOMEM)
        return code;
    if (event->role == TOOL_CELL_EDIT)
        keep_cell_sources(&original, event->cell_id);
    TRY(buf_check(&original, &call->err));
    options.path = event->path.text;
    options.original = buf_span(&original);
    return expand_file_input(&options, event->input, BUF_ITEMS(&event->edits, struct text_edit),
                             BUF_COUNT(&event->edits, struct text_edit), edits, &call->err);
}

/* Only an address that is one /url reference is expanded. Data or a signed URL inside another
 * address would be sent to that site. */
static int expand_address(struct call *call, const struct expand_options *options,
                          struct splice *edits)
{
    struct span address = call->event.text;
    struct span rest = jspan_inner(address);
    for (struct reference reference; reference_next(&rest, &reference);) {
        if (reference.form == FORM_URL &&
            span_equals(reference.text, span_trim(jspan_inner(address))))
            return expand_json(options, address, edits, &call->err);
        if (reference.form != FORM_MENTION && !options->report->len)
            buf_add_text(options->report, "agent-media left the reference in this address as text: "
                                          "only a whole agent-media:ID/url is expanded");
    }
    return 0;
}

/* `own` is NULL unless the tool is one of ours. */
static int expand_input(struct call *call, const struct own_tool *own)
{
    if (!expand_is_needed(call->event.input))
        return 0;
    CLEANUP(splice_release) struct splice edits = {0};
    CLEANUP(buf_release) struct buf report = {0};
    struct expand_options options = {.store = call->store,
                                     .scope = &call->scope,
                                     .id_members = own ? own->id_members : NULL,
                                     .expansions = &call->expansions,
                                     .report = &report};
    prepare_to_resolve(call);
    /* An edit that replaces every match is checked too, but needs no scope. */
    if (call_find_scope(call) < 0 && span_has(call->event.input, REFERENCE_PREFIX))
        return -EINVAL;
    if (call->event.role == TOOL_OTHER) {
        int64_t limit = call->config->message_limit;
        options.limit = limit ? (size_t)limit : (size_t)call->host->mcp.message_max;
        TRY(expand_arguments(&options, call->event.input, &edits, &call->err));
    } else {
        TRY(call->event.role == TOOL_FETCH ? expand_address(call, &options, &edits)
                                           : expand_write(call, options, &edits));
    }
    if (!splice_is_empty(&edits))
        splice_apply(&edits, call->event.input, &call->answer.input);
    TRY(buf_check(&call->answer.input, &call->err));
    if (report.len)
        call_say(call, "%s.", buf_text(&report));
    return 0;
}

static bool is_denied(const struct call *call)
{
    return call->answer.decision == DECISION_DENY;
}

static int check_other_tool(struct call *call)
{
    const struct own_tool *own = find_own_tool(call);
    struct path file;
    if (own)
        prepare_to_resolve(call);
    if (own && own->reads_file && call->adapter->check_read &&
        jspan_copy(jspan_get(call->event.input, "file_path"), file.text, sizeof file.text))
        call->adapter->check_read(call, file.text);
    TRY(expand_input(call, own));
    if (call_is_own_tool(call, "publish_media"))
        ask_about_publish_tool(call);
    return 0;
}

static int check_script(struct call *call)
{
    struct span text = call->event.script.text;
    if (!span_has(text, "agent-media") && !expand_is_needed(text))
        return 0;
    prepare_to_resolve(call);
    TRY(copies_put_in_script(call));
    TRY(guard_script(call));
    if (!is_denied(call))
        ask_about_script(call);
    return 0;
}

static int check_by_role(struct call *call)
{
    struct reference reference;
    switch (call->event.role) {
    case TOOL_OTHER:
        return check_other_tool(call);
    case TOOL_SHELL:
        return check_script(call);
    case TOOL_READ:
        if (!copies_find_path(call, &reference))
            return 0;
        prepare_to_resolve(call);
        return copies_open_for_read(call, reference.id);
    case TOOL_PATCH:
        guard_patch(call);
        return 0;
    case TOOL_WRITE:
    case TOOL_EDIT:
    case TOOL_CELL_EDIT:
    case TOOL_FETCH:
        return expand_input(call, NULL);
    default:
        return 0;
    }
}

/* Leave a record of this call for two readers. Our MCP server learns from it which conversation is
 * calling. The hook's run after the call learns what was expanded, since it sees only the expanded
 * input. A write or an edit needs no record, since its result does not repeat the input. */
static void leave_record(const struct call *call)
{
    enum tool_role role = call->event.role;
    if (call->expansions.count && role != TOOL_WRITE && role != TOOL_EDIT)
        call_record_enable(call->config);
    else if (role != TOOL_OTHER)
        return;
    struct call_site site = {0};
    COPY_TEXT(site.conversation, call->event.session);
    if (find_own_tool(call))
        project_find_worktree(call->event.cwd.text, &site.worktree);
    call_record_write(call->config, call->event.call_id, &site, &call->expansions);
}

void check_tool_input(struct call *call)
{
    if (check_by_role(call) < 0) {
        call_deny(call);
        call_say(call, "agent-media stopped this call: %s%s", call->err.text,
                 span_ends(span_of(call->err.text), "?") ? "" : ".");
    }
    if (is_denied(call) || call->options->dry_run)
        return;
    leave_record(call);
    notice_expanded(call);
}
