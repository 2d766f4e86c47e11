#include "hook/shared/excerpt.h"

#include <sys/param.h>

#include "common/base/limits.h"
#include "common/base/simd/simd.h"
#include "common/scan/scanner.h"
#include "hook/shared/record.h"

enum {
    REFERENCE_CHARS = 64,
    RANGES_SHOWN_MAX = 8,
    /* How much of each end of the lines is searched for a piece of a payload. */
    EDGE_CHARS = 512,
};

bool excerpt_read_file(struct call *call, struct buf *out)
{
    const char *path = call->event.path.text;
    CLEANUP(buf_release) struct buf raw = {0};
    if (!record_recall(call, path, &raw) &&
        file_read_regular(path, 0, EVENT_SIZE_MAX, &raw, NULL) < 0)
        return false;
    record_file(call, path, buf_span(&raw));
    struct span rest = span_skip_bom(buf_span(&raw));
    buf_reserve(out, rest.len);
    for (const char *end; (end = span_find(rest, SPAN("\r\n")));) {
        buf_add(out, span_between(rest.ptr, end));
        rest = span_from(rest, end + 1);
    }
    buf_add(out, rest);
    return !out->failed;
}

static struct span skip_lines(struct span text, size_t count)
{
    for (struct span line; count && span_next(&text, '\n', &line);)
        count--;
    return text;
}

/* Bytes that are not UTF-8 reach the hook changed, so only the ASCII is compared. */
static bool starts_alike(struct span text, struct span shown)
{
    for (size_t t = 0, s = 0;; t++, s++) {
        while (t < text.len && text.ptr[t] & 0x80)
            t++;
        while (s < shown.len && shown.ptr[s] & 0x80)
            s++;
        if (s == shown.len || t == text.len || text.ptr[t] != shown.ptr[s])
            return s == shown.len;
    }
}

static const char *line_start(struct span file, const char *at)
{
    return span_after_last(span_between(file.ptr, at), '\n').ptr;
}

static const char *line_end(struct span file, const char *at)
{
    const char *end = span_find(span_from(file, at), SPAN("\n"));
    return end ? end : span_end(file);
}

struct cover {
    const char *start;
    const char *end;
    size_t removed; /* characters that references will save */
    const char *last_payload_end;
};

/* Extend the lines that were asked for, so that they hold the whole of each payload that they
 * touch. Stop once the text would exceed `room` even with its payloads replaced. */
static struct cover cover_payloads(const struct config *config, struct span file, struct span asked,
                                   size_t room)
{
    struct cover cover = {.start = asked.ptr, .end = span_end(asked)};
    CLEANUP(scanner_release)
    struct scanner scanner = {
        .text = file, .size_max = (size_t)config->asset_max, .fields = config->fields};
    for (struct payload payload; scanner_next(&scanner, &payload);) {
        const char *end = span_end(payload.text);
        /* The host has shown a binary file as an image, or refused it. */
        if (end <= asked.ptr || payload.state == PAYLOAD_BINARY)
            continue;
        if (payload.text.ptr >= cover.end || payload.text.ptr > cover.start + cover.removed + room)
            break;
        if (payload.text.ptr < cover.start)
            cover.start = line_start(file, payload.text.ptr);
        if (end > cover.end)
            cover.end = line_end(file, end);
        cover.removed +=
            payload.text.len > REFERENCE_CHARS ? payload.text.len - REFERENCE_CHARS : 0;
        cover.last_payload_end = end;
    }
    return cover;
}

static bool is_large_only_by_payloads(const struct config *config, struct span file,
                                      struct span asked, size_t limit)
{
    struct cover cover = cover_payloads(config, file, asked, limit);
    return cover.removed && (size_t)(cover.end - cover.start) - cover.removed <= limit;
}

static bool read_lines(struct call *call, const struct read_request *request,
                       struct excerpt *excerpt)
{
    if (!excerpt_read_file(call, &excerpt->file))
        return false;
    struct span file = buf_span(&excerpt->file);
    struct span asked = skip_lines(file, request->first_line - 1);
    size_t lines = request->was_cut ? request->line_count : span_count(request->shown, '\n') + 1;
    if (lines)
        asked = span_between(asked.ptr, line_end(file, skip_lines(asked, lines - 1).ptr));
    if (!starts_alike(asked, request->shown) ||
        (request->refused_over &&
         !is_large_only_by_payloads(call->config, file, asked, request->refused_over)))
        return false;

    size_t shown = request->shown.len;
    size_t room = MIN(
        request->was_cut ? MAX(request->chars_max, shown) : request->chars_max + shown, file.len);
    struct cover cover = cover_payloads(call->config, file, asked, room);
    if (!cover.last_payload_end && !request->refused_over)
        return false;
    if (!cover.last_payload_end)
        cover.last_payload_end = cover.start;
    excerpt->text = span_between(cover.start, cover.end);
    excerpt->is_complete = excerpt->text.len - cover.removed <= room;
    if (!excerpt->is_complete) {
        /* Cut at the end of a line if there is one after the last payload, and never inside a
         * payload. */
        const char *limit = MAX(cover.start + cover.removed + room, cover.last_payload_end);
        const char *last_line = line_start(file, limit);
        excerpt->text =
            span_between(cover.start, last_line > cover.last_payload_end ? last_line - 1 : limit);
    }
    excerpt->first_line = span_count(span_between(file.ptr, cover.start), '\n') + 1;
    return true;
}

/* Could the lines that were read begin or end inside wrapped base64? */
static bool may_split_payload(const struct read_request *request)
{
    struct span head = span_head(request->shown, EDGE_CHARS);
    struct span tail = span_tail(request->shown, EDGE_CHARS);
    return !request->is_whole_file &&
           (simd->find_run(head) < head.len || simd->find_run(tail) < tail.len);
}

bool excerpt_find(struct call *call, const struct read_request *request, struct excerpt *excerpt)
{
    if ((request->was_cut || may_split_payload(request)) && read_lines(call, request, excerpt))
        return true;
    buf_release(&excerpt->file);
    *excerpt = (struct excerpt){
        .text = request->shown, .first_line = request->first_line, .is_complete = true};
    return !request->was_cut;
}

static size_t count_lines(struct span text)
{
    return span_count(text, '\n') + !span_ends(text, "\n");
}

static void explain_joined_lines(struct call *call, const struct excerpt *excerpt,
                                 const struct capture_result *captured)
{
    CLEANUP(buf_release) struct buf ranges = {0};
    size_t count = 0;
    size_t line = excerpt->first_line;
    const char *counted = excerpt->text.ptr;
    for (size_t i = 0; i < captured->count; i++) {
        struct span payload = captured->findings[i].text;
        if (payload.ptr < counted || payload.ptr >= span_end(excerpt->text))
            continue;
        line += span_count(span_between(counted, payload.ptr), '\n');
        counted = payload.ptr;
        size_t more = span_count(payload, '\n');
        if (more && count++ < RANGES_SHOWN_MAX)
            buf_printf(&ranges, "%s%zu-%zu", count > 1 ? ", " : "", line, line + more);
    }
    if (count)
        call_say(call,
                 "Lines %s%s of the file are %scollapsed into one, so later line numbers here are "
                 "lower than the file's.",
                 buf_text(&ranges), count > RANGES_SHOWN_MAX ? " and others" : "",
                 count > 1 ? "each " : "");
}

/* Number the lines. The numbers inside a payload are dropped with it, so each line that is left
 * keeps the number that it has in the file. */
static void number_lines(const struct excerpt *excerpt, struct splice *edits)
{
    struct span rest = excerpt->text;
    size_t number = excerpt->first_line;
    for (struct span line; rest.len && span_next(&rest, '\n', &line);)
        buf_printf(splice_replace(edits, span_head(line, 0)), "%zu: ", number++);
}

void excerpt_explain(struct call *call, const struct excerpt *excerpt,
                     struct capture_result *captured)
{
    size_t last = excerpt->first_line + count_lines(excerpt->text) - 1;
    size_t total = count_lines(buf_span(&excerpt->file));
    if (call->host->numbers_lines)
        number_lines(excerpt, &captured->edits);
    else
        explain_joined_lines(call, excerpt, captured);
    if (!excerpt->is_complete)
        call_say(
            call,
            "This stops in line %zu of the file's %zu. Read on from there, or run `agent-media "
            "capture < FILE`.",
            last, total);
    else if (excerpt->file.len && (excerpt->first_line > 1 || last < total))
        call_say(call, "This is only lines %zu-%zu of the file's %zu.", excerpt->first_line, last,
                 total);
}
