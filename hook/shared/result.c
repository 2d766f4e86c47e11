#include "hook/shared/result.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/base/limits.h"
#include "common/engine/call_record.h"
#include "hook/shared/adapter.h"
#include "hook/shared/copies.h"
#include "hook/shared/excerpt.h"
#include "hook/shared/notice.h"
#include "hook/shared/record.h"
#include "hook/shared/shown.h"

#define CAPTURE_VARIABLE "AGENT_MEDIA_CAPTURE"

/* What the media is captured from: the result's parts, with the full text in place of the first. */
struct source {
    const struct tool_result *result;
    struct capture_input *parts;
    size_t count;
    enum {
        FROM_PARTS,
        FROM_SAVED_COPY,
        FROM_LINES
    } kind;
    struct excerpt full; /* for a saved copy, only `full.file` is set */
};

static void source_release(struct source *source)
{
    buf_release(&source->full.file);
}

/* ---- Finding the full text ---- */

bool result_read_saved(const struct call *call, const char *path, struct buf *bytes)
{
    if (*path && (!call->adapter->is_saved_file || call->adapter->is_saved_file(call, path)) &&
        file_read_regular(path, O_NOFOLLOW, EVENT_SIZE_MAX, bytes, NULL) == 0)
        return true;
    buf_release(bytes);
    return false;
}

static bool is_block_list(struct span value)
{
    for (struct jspan_iter it = jspan_iterate(value); jspan_next(&it);)
        if (!jspan_is_string(jspan_get(it.value, "type")))
            return false;
    return jspan_is_array(value);
}

static void find_full_text(struct call *call, struct source *source)
{
    const struct tool_result *result = source->result;
    const char *path = result->saved_path.text;
    struct buf *saved = &source->full.file;
    if (*path && (record_recall(call, path, saved) || result_read_saved(call, path, saved)) &&
        saved->len) {
        struct span text = buf_span(saved);
        struct span blocks = result->saved_may_be_blocks ? jspan_whole(text) : NO_SPAN;
        record_file(call, path, text);
        source->kind = FROM_SAVED_COPY;
        source->parts[0] = is_block_list(blocks) ? (struct capture_input){blocks, INPUT_JSON}
                                                 : (struct capture_input){text, INPUT_TEXT};
    } else if (result->read.first_line && excerpt_find(call, &result->read, &source->full)) {
        source->kind = FROM_LINES;
        source->parts[0] = (struct capture_input){source->full.text, INPUT_TEXT};
    }
}

/* ---- Capturing ---- */

/* The model can see an image, but not hear audio. What it asked to look at is not stored again. */
static enum block_action choose(void *context, const struct media_block *block,
                                struct buf *original)
{
    struct call *call = context;
    enum block_action action = BLOCK_KEEP;
    if (call->event.role == TOOL_READ || call_is_own_tool(call, "inspect_media") ||
        call_is_own_tool(call, "compare_media")) {
        action = BLOCK_IGNORE;
        shown_interrupt(call);
    } else if (span_starts(block->type, "audio") || call->options->capture_blocks) {
        action = BLOCK_REPLACE;
    }
    return call->adapter->choose_block ? call->adapter->choose_block(call, block, action, original)
                                       : action;
}

/* Learn what was expanded in this call's input, so that an echo of it gets its reference back. */
static void recall_expansions(struct call *call)
{
    struct call_site site;
    if (call->event.role != TOOL_READ &&
        call_record_read(call->config, call->event.call_id, &site, &call->expansions) &&
        !call->options->dry_run)
        call_record_remove(call->config, call->event.call_id);
}

/* In `AGENT_MEDIA_CAPTURE=off COMMAND`, the variable reaches only the command and never the hook,
 * so it is read from the command's text. */
static void read_capture_prefix(void *context, const struct shell_command *command)
{
    enum text_action *action = context;
    for (size_t i = 0, program = shell_program_index(command); i < program; i++) {
        struct shell_word word = shell_unquote(command->words[i]);
        const char *assignment = word.text;
        if (span_starts_nocase(span_of(assignment), "$env:")) /* PowerShell */
            assignment += strlen("$env:");
        struct config config = {0};
        if (span_starts(span_of(assignment), CAPTURE_VARIABLE "=") &&
            config_set(&config, CAPTURE_VARIABLE, assignment + strlen(CAPTURE_VARIABLE "="),
                       NULL) == 0)
            *action = config.capture ? TEXT_CAPTURE : TEXT_LEAVE;
    }
}

static bool takes_more_text(const struct capture_input *part)
{
    return part->kind == INPUT_TEXT || jspan_is_string(part->text) || is_block_list(part->text);
}

/* The text is the tool's and not ours, so it goes in the result, and never beside the legend. */
static void add_decoded(const struct capture_input *part, struct capture_result *captured)
{
    struct span text = buf_span(&captured->decoded);
    if (part->kind != INPUT_TEXT && jspan_is_array(part->text)) {
        reply_add_text_block(splice_append_item(&captured->edits, part->text), text);
        return;
    }
    bool is_json = part->kind != INPUT_TEXT;
    struct span inside = is_json ? jspan_inner(part->text) : part->text;
    struct buf *out = splice_replace(&captured->edits, span_skip(inside, inside.len));
    (is_json ? jspan_escape : buf_add)(out, SPAN("\n\n"));
    (is_json ? jspan_escape : buf_add)(out, text);
}

static int capture(struct call *call, const struct source *source, struct capture_result *captured)
{
    const struct event *event = &call->event;
    const char *file = event->role == TOOL_READ && *event->path.text ? event->path.text : NULL;
    /* If the store fails, the host's saved copy can serve as the rescue file, but only if it holds
     * the whole result. */
    bool copy_holds_all = source->kind == FROM_SAVED_COPY && source->count == 1;
    /* Most results cannot show an image, and need not read which one was shown last. */
    bool may_show_image = call->adapter->reports_last_image
                              ? *event->last_image_call
                              : event->role == TOOL_OTHER || source->parts[0].kind == INPUT_BLOCK;
    struct sha256_text repeatable = {""};
    bool is_explained = may_show_image && shown_recall(call, &repeatable);
    enum text_action text_action = TEXT_AS_CONFIGURED;
    if (span_has(event->script.text, CAPTURE_VARIABLE))
        shell_walk(event->script, read_capture_prefix, &text_action);
    const char *notice = NULL;
    recall_expansions(call);
    TRY(call_find_scope(call));
    const struct request_limits limits = call_limits(call);
    const struct capture_options options = {
        .store = call->store,
        .scope = &call->scope,
        .source = event->tool,
        .host = call->host,
        .limits = &limits,
        .stem = file,
        .is_from_file = file,
        .arguments = event->input,
        .original = copy_holds_all ? source->result->saved_path.text : file,
        .last_shown = *repeatable.text ? repeatable.text : NULL,
        .notice = call->adapter->shows_notices ? &notice : NULL,
        .expansions = &call->expansions,
        .links = event->role == TOOL_OTHER,
        .text = text_action,
        .legend = {.subject = event->role == TOOL_READ    ? LEGEND_FILE
                              : event->role == TOOL_SHELL ? LEGEND_COMMAND
                                                          : LEGEND_RESULT,
                   .has_hook = true,
                   .edit_misses_references = event->edit_misses_references,
                   .is_explained = is_explained},
        .decodes_texts = event->role == TOOL_OTHER && takes_more_text(source->parts),
        .context = call,
        .choose = choose,
    };
    TRY(capture_run(&options, source->parts, source->count, captured, &call->err));
    shown_remember(call, captured);
    if (captured->decoded.len)
        add_decoded(source->parts, captured);
    if (event->role == TOOL_SHELL)
        copies_store_changed(call);
    if (captured->legend.len)
        call_say(call, "%s", buf_text(&captured->legend));
    notice_captured(call, captured);
    if (notice)
        call_notify(call, "%s", notice);
    return 0;
}

/* ---- The new text ---- */

/* Move `at` back to the start of its line, or in a long line to the start of a character. */
static const char *cut_point(struct span text, const char *at)
{
    struct span line = span_after_last(span_between(text.ptr, at), '\n');
    if (line.len < KB)
        return line.ptr;
    while (at > line.ptr && (*at & 0xC0) == 0x80)
        at--;
    return at;
}

/* Leave out the middle of `text` if it is longer than `max`. */
static void shorten(struct buf *text, size_t max, const char *saved_path)
{
    if (!max || text->len <= max || text->failed)
        return;
    CLEANUP(buf_release) struct buf held = buf_take(text);
    struct span whole = buf_span(&held);
    size_t half = max / 2 - KB;
    const char *head_end = cut_point(whole, whole.ptr + half);
    const char *tail = cut_point(whole, span_end(whole) - half);
    buf_add(text, span_between(whole.ptr, head_end));
    buf_printf(text, "\n[%td bytes are left out here. To read them: agent-media capture < %s]\n",
               tail - head_end, saved_path);
    buf_add(text, span_from(whole, tail));
}

static void write_full_text(struct call *call, const struct source *source,
                            struct capture_result *captured, struct new_result *out)
{
    if (source->kind == FROM_LINES) {
        excerpt_explain(call, &source->full, captured);
        out->first_line = source->full.first_line;
        out->file_lines = span_count(buf_span(&source->full.file), '\n') + 1;
        out->is_complete = source->full.is_complete;
    }
    splice_apply(&captured->edits, source->parts[0].text, &out->text);
    out->text_is_blocks = source->parts[0].kind == INPUT_JSON;
    if (source->kind == FROM_SAVED_COPY)
        shorten(&out->text, source->result->text_max, source->result->saved_path.text);
}

/* ---- Statistics ---- */

static size_t length_of(const struct source *source)
{
    size_t length = 0;
    for (size_t i = 0; i < source->count; i++)
        length += source->parts[i].text.len;
    return length;
}

/* Record the saving. `before` is the number of characters that the model would get without us. */
static void record_savings(const struct call *call, const struct source *source, size_t before,
                           struct capture_result *captured)
{
    size_t after = length_of(source) + captured->decoded.len;
    for (size_t i = 0; i < captured->count; i++) {
        const struct finding *finding = &captured->findings[i];
        /* The model gets a block as a picture, and not as characters. */
        bool is_block = finding->kind == FOUND_NATIVE || finding->kind == FOUND_BLOCK ||
                        finding->kind == FOUND_UNCHANGED;
        before -= is_block && finding->text.len <= before ? finding->text.len : 0;
        after += (is_block ? 0 : finding->replacement_len) - finding->text.len;
    }
    struct output_limit limit = call->event.role == TOOL_SHELL  ? call->host->shell
                                : call->event.role == TOOL_READ ? (struct output_limit){0}
                                                                : call->host->result;
    before = *source->result->saved_path.text && limit.max && before > limit.preview
                 ? limit.preview
                 : output_received(limit, before);
    capture_count_blocks(captured);
    capture_record_savings(call->store, captured, before,
                           output_received(limit, after) + call->answer.context.len);
}

static void print_table(const struct call *call, const struct source *source,
                        const struct capture_result *captured)
{
    static const char *const names[] = {"result", "saved result", "file"};
    struct span text = source->parts[0].text;
    fprintf(stderr, "%s %s:\n  %-24s %-24s %9s %12s\n", call->event.name, call->event.tool, "WHERE",
            "TYPE", "SIZE", "CHARS SAVED");
    for (size_t i = 0; i < captured->count; i++) {
        const struct finding *finding = &captured->findings[i];
        char place[64] = "result";
        if (finding->text.ptr >= text.ptr && finding->text.ptr < span_end(text))
            snprintf(place, sizeof place, "%s +%td", names[source->kind],
                     finding->text.ptr - text.ptr);
        const char *type = finding->omitted              ? "(omitted)"
                           : finding->kind == FOUND_REST ? "(rest of it)"
                                                         : finding->asset.media.mime;
        fprintf(stderr, "  %-24s %-24s %9s %12td\n", place, type,
                finding->asset.size ? format_size(finding->asset.size).text : "-",
                (ptrdiff_t)finding->text.len - (ptrdiff_t)finding->replacement_len);
    }
}

int result_capture(struct call *call, struct tool_result *result, struct new_result *out)
{
    CLEANUP(source_release)
    struct source source = {.result = result,
                            .parts = BUF_ITEMS(&result->parts, struct capture_input),
                            .count = BUF_COUNT(&result->parts, struct capture_input)};
    CLEANUP(capture_result_release) struct capture_result captured = {0};
    TRY(buf_check(&result->parts, &call->err));
    if (!source.count)
        return 0;
    size_t before = length_of(&source);
    find_full_text(call, &source);
    TRY(capture(call, &source, &captured));
    /* A file that the host refused is shown even if its payloads lie beyond these lines. */
    if (source.kind != FROM_PARTS &&
        (!splice_is_empty(&captured.edits) || result->read.refused_over))
        write_full_text(call, &source, &captured, out);
    record_savings(call, &source, before, &captured);
    if (call->options->dry_run && captured.count)
        print_table(call, &source, &captured);
    out->edits = splice_take(&captured.edits);
    return buf_check(&out->text, &call->err);
}
