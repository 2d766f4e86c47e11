/* The shapes of Claude Code's hook events and replies. */
#include "hook/claude/claude.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/clock.h"
#include "common/hosts/conversation_files.h"
#include "hook/claude/budget.h"
#include "hook/claude/permissions.h"
#include "hook/claude/saved.h"

#define NOTICE_WAIT_MS (600 * SECOND_MS)

/* ---- Events ---- */

static int describe_command(struct call *call)
{
    struct event *event = &call->event;
    struct span output, errors, is_image, saved, rest = event->response;
    const struct jspan_field fields[] = {{"stdout", &output},
                                         {"stderr", &errors},
                                         {"isImage", &is_image},
                                         {"persistedOutputPath", &saved},
                                         {0}};
    TRY(jspan_parse(&rest, &event->response, fields, &call->err));
    struct path *path = &event->result.saved_path;
    /* Output that is one data URI reaches the model as an image. */
    if (span_is(is_image, "true") && jspan_is_string(output)) {
        event_add_part(event, event->response, INPUT_BLOCK);
    } else if (output.ptr && jspan_copy(saved, path->text, sizeof path->text)) {
        event_add_part(event, output, INPUT_TEXT);
        event_add_part(event, jspan_inner(errors).len ? errors : NO_SPAN, INPUT_TEXT);
    } else {
        event_add_part(event, event->response, INPUT_JSON);
    }
    return 0;
}

/* Only text that the model receives is scanned, and it receives nothing of the result of a Write or
 * an Edit. */
static int describe_result(struct call *call)
{
    struct event *event = &call->event;
    struct span part = NO_SPAN;
    switch (event->role) {
    case TOOL_SHELL:
        return describe_command(call);
    case TOOL_READ:
        return claude_describe_read(call);
    case TOOL_WRITE:
    case TOOL_EDIT:
        return 0;
    case TOOL_CELL_EDIT:
    case TOOL_FETCH:
        part = jspan_get(event->response, event->role == TOOL_FETCH ? "result" : "new_source");
        break;
    case TOOL_OTHER:
        event->result.saved_may_be_blocks =
            saved_parse_notice(jspan_inner(event->response), &event->result.saved_path) ==
            SAVED_BLOCKS;
        break;
    default:
        break;
    }
    event_add_part(event, part.ptr ? part : event->response, INPUT_JSON);
    return 0;
}

static int read_event(struct call *call, struct span *rest)
{
    struct event *event = &call->event;
    TRY(event_read(call, rest, &common_event_members));
    saved_set_copies_folder(event);
    event->edit_misses_references = !getenv("AGENT_MEDIA_MOD"); /* which the mod sets */
    /* With --setting-sources, the hook that we would defer to may not be loaded, though the mod is
     * making references. The mod guards a command itself, but leaves a write to this hook. */
    event->never_defers = event->stage == STAGE_BEFORE && event->role != TOOL_SHELL &&
                          event->role != TOOL_READ && expand_is_needed(event->input);
    return event->stage == STAGE_AFTER && event->response.ptr ? describe_result(call) : 0;
}

static enum block_action choose_block(struct call *call, const struct media_block *block,
                                      enum block_action action, struct buf *original)
{
    if (action == BLOCK_IGNORE) {
        /* What the model asked to see is never refused, and counting it never creates the store. */
        if (store_exists(call->store))
            budget_admit(call, block->data.len);
        return action;
    }
    saved_read_image(call, block->next, original);
    if (action == BLOCK_REPLACE)
        return action;
    claude_follow_fork(call);
    if (budget_admit(call, block->data.len))
        return action;
    if (!call->answer.context.len)
        call_say(call,
                 "This conversation has used its image budget of %s, so new images arrive as "
                 "references, to keep requests within the API's limit. You can still open one.",
                 format_size((uint64_t)call->config->image_budget).text);
    return BLOCK_REPLACE;
}

/* ---- Replies ---- */

/* If these members stayed in the result, the client would tell the model to read the saved file. */
static bool names_saved_output(void *context, const struct jspan_iter *member)
{
    (void)context;
    return span_starts(member->key, "\"persistedOutput");
}

/* The client had moved this result to a file. Put its cleaned text back, in the shape that the tool
 * itself returns. */
static void restore_saved(struct call *call)
{
    struct span response = call->event.response;
    struct new_result *result = &call->answer.result;
    struct span text = buf_span(&result->text);
    if (call->event.role == TOOL_SHELL) {
        jspan_quote(splice_replace(&result->edits, jspan_get(response, "stdout")), text);
        splice_prune(&result->edits, response, names_saved_output, NULL);
        return;
    }
    struct path path;
    struct buf *out = splice_replace(&result->edits, response);
    if (result->text_is_blocks)
        buf_add(out, text);
    else if (saved_parse_notice(jspan_inner(response), &path) == SAVED_TEXT)
        reply_add_text_list(out, text);
    else
        jspan_quote(out, text);
}

static void write_result(struct call *call)
{
    if (call->event.result.read.first_line) {
        claude_write_read(call);
        return;
    }
    if (call->answer.result.text.len)
        restore_saved(call);
    splice_apply(&call->answer.result.edits, call->event.response, &call->answer.output);
}

/* The mod deletes each notice's file once it has drawn it. It does not see every result, so some
 * files are left over. */
static void remove_unread_notices(const char *folder)
{
    CLEANUP(closedirp) DIR *dir = opendir(folder);
    struct stat status;
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (span_ends(span_of(entry->d_name), NOTICE_FILE_SUFFIX) &&
            fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            status.st_mtime * SECOND_MS < clock_now() - NOTICE_WAIT_MS)
            unlinkat(dirfd(dir), entry->d_name, 0);
}

/* The file goes in the conversation's folder, which the client deletes with the conversation. */
static bool leave_notice_file(const struct event *event, struct span notice)
{
    struct path folder, file;
    if (!saved_find_folder(event, &folder) || strchr(event->call_id, '/') ||
        path_format(&file, NULL, "%s/%s" NOTICE_FILE_SUFFIX, folder.text, event->call_id) < 0)
        return false;
    remove_unread_notices(folder.text);
    return file_make_dirs(folder.text, 0700, NULL) == 0 &&
           file_write(file.text, notice, FILE_REPLACE | FILE_UNSYNCED, NULL) == 0;
}

/* The mod draws a shorter line than a systemMessage would be, with a link in it. It learns what is
 * expanded from its own check, and reads the line for a result from a file (notices.js). */
static void hand_notice_to_mod(struct call *call)
{
    const struct event *event = &call->event;
    struct buf *notice = &call->answer.notice;
    if (!notice->len || !getenv("AGENT_MEDIA_MOD_DRAWS"))
        return;
    bool is_captured = answer_changes_result(&call->answer) || call->answer.context.len;
    if (event->stage == STAGE_BEFORE ? call->expansions.count > 0
                                     : is_captured && leave_notice_file(event, buf_span(notice)))
        buf_release(notice);
}

static int write_reply(struct call *call, struct buf *out)
{
    const struct event *event = &call->event;
    if (event->history_is_new && !call->options->dry_run)
        budget_reset(call);
    if (event->stage == STAGE_BEFORE && !call->answer.decision)
        permissions_check_look(call);
    if (answer_changes_result(&call->answer))
        write_result(call);
    if (event->stage == STAGE_AFTER && event->role == TOOL_OTHER)
        saved_store_blobs(call, event->response);
    hand_notice_to_mod(call);
    return reply_write_common(call, out);
}

const struct adapter claude_adapter = {
    .host_name = "claude-code",
    .shows_notices = true,
    .reports_compaction = true,
    .read_event = read_event,
    .write_reply = write_reply,
    .late_denial = COMMON_LATE_DENIAL,
    .is_saved_file = saved_is_own_file,
    .choose_block = choose_block,
    .follow_fork = claude_follow_fork,
    .check_read = permissions_check_read,
};
