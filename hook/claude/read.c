/* The shapes of the result of Claude Code's Read: text, a notebook, an image or a PDF. */
#include "hook/claude/claude.h"
#include "hook/shared/excerpt.h"

enum {
    HOST_FILE_SIZE_MAX = 256 * 1024, /* Read refuses a larger file */
    /* The host takes a reply of any size, so this stands in for its cap of 25,000 tokens. */
    CLEAN_CHARS_MAX = 80000,
    CELL_OUTPUT_MAX = 10000, /* the host leaves out a cell's outputs when they are longer */
};

/* A notebook holds a text as one string, or as a list of lines. */
static void add_lines(struct buf *out, struct span value)
{
    size_t start = out->len;
    add_json_strings(out, value, "");
    if (out->len > start && out->ptr[out->len - 1] != '\n')
        buf_add_char(out, '\n');
}

/* Put a cell's plots, as data URIs, and its text in the place of the host's `notice`. */
static void restore_outputs(struct span outputs, struct span notice, struct splice *edits)
{
    CLEANUP(buf_release) struct buf text = {0};
    CLEANUP(buf_release) struct buf plots = {0};
    for (struct jspan_iter output = jspan_iterate(outputs); jspan_next(&output);) {
        struct span data = jspan_get(output.value, "data");
        add_lines(&text, jspan_get(output.value, "text"));
        add_lines(&text, jspan_get(data, "text/plain"));
        add_lines(&text, jspan_get(output.value, "ename"));
        add_lines(&text, jspan_get(output.value, "evalue"));
        add_lines(&text, jspan_get(output.value, "traceback"));
        for (struct jspan_iter it = jspan_iterate(data); jspan_next(&it);) {
            struct span type = jspan_inner(it.key);
            if (!span_starts(type, "image/") || span_is(type, "image/svg+xml"))
                continue;
            buf_printf(&plots, "data:%.*s;base64,", SPAN_ARGS(type));
            add_lines(&plots, it.value);
        }
    }
    if (!plots.len || plots.failed || text.failed)
        return;
    struct buf *out = splice_replace(edits, notice);
    if (text.len > CELL_OUTPUT_MAX) {
        buf_add(out, notice);
        buf_add_text(out, "\\n");
    } else {
        jspan_escape(out, buf_span(&text));
    }
    jspan_escape(out, buf_span(&plots));
}

/* Append the response, with the plots that the client left out put back in. Append nothing if there
 * are none. */
static void restore_plots(struct call *call, struct buf *restored)
{
    static const char NOTICE[] = "Outputs are too large to include.";
    struct span response = call->event.response;
    CLEANUP(buf_release) struct buf notebook = {0};
    if (!call->config->capture || !span_has(response, NOTICE) ||
        !excerpt_read_file(call, &notebook))
        return;
    CLEANUP(splice_release) struct splice edits = {0};
    struct span file = jspan_get(response, "file");
    struct jspan_iter saved = jspan_iterate(jspan_get(jspan_whole(buf_span(&notebook)), "cells"));
    int64_t first = jspan_integer(jspan_get(jspan_get(file, "part"), "firstCell"), 1);
    while (first > 1 && jspan_next(&saved))
        first--;
    for (struct jspan_iter cell = jspan_iterate(jspan_get(file, "cells"));
         jspan_next(&cell) && jspan_next(&saved);) {
        struct jspan_iter output = jspan_iterate(jspan_get(cell.value, "outputs"));
        struct span text =
            jspan_next(&output) ? jspan_inner(jspan_get(output.value, "text")) : NO_SPAN;
        if (span_starts(text, NOTICE))
            restore_outputs(jspan_get(saved.value, "outputs"), text, &edits);
    }
    if (!splice_is_empty(&edits))
        splice_apply(&edits, response, restored);
}

static void describe_notebook(struct call *call)
{
    struct event *event = &call->event;
    restore_plots(call, &event->held);
    if (event->held.len && !event->held.failed)
        event->response = buf_span(&event->held);
    struct span cells = jspan_get(jspan_get(event->response, "file"), "cells");
    for (struct jspan_iter cell = jspan_iterate(cells); jspan_next(&cell);) {
        event_add_part(event, jspan_get(cell.value, "source"), INPUT_TEXT);
        struct span outputs = jspan_get(cell.value, "outputs");
        for (struct jspan_iter output = jspan_iterate(outputs); jspan_next(&output);) {
            event_add_part(event, jspan_get(output.value, "text"), INPUT_TEXT);
            if (jspan_get(output.value, "image").ptr)
                event_add_part(event, output.value, INPUT_BLOCK);
        }
    }
}

static void describe_text(struct call *call, struct span file)
{
    struct event *event = &call->event;
    struct read_request *read = &event->result.read;
    jspan_unescape(&event->held, jspan_get(file, "content"));
    event_add_part(event, buf_span(&event->held), INPUT_TEXT);
    event_set_lines(call, jspan_get(file, "startLine"), jspan_get(event->input, "limit"), NO_SPAN);
    read->shown = buf_span(&event->held);
    read->chars_max = CLEAN_CHARS_MAX;
    read->was_cut = span_is(jspan_get(file, "truncatedByTokenCap"), "true");
    read->is_whole_file = jspan_integer(jspan_get(file, "numLines"), 0) >=
                          jspan_integer(jspan_get(file, "totalLines"), 0);
}

int claude_describe_read(struct call *call)
{
    struct event *event = &call->event;
    struct span type = jspan_get(event->response, "type");
    struct span file = jspan_get(event->response, "file");
    event_set_path(event, jspan_get(file, "filePath"));
    if (jspan_is(type, "text"))
        describe_text(call, file);
    else if (jspan_is(type, "notebook"))
        describe_notebook(call);
    else if (jspan_is(type, "image") || jspan_is(type, "pdf"))
        event_add_part(event, event->response, INPUT_BLOCK);
    return buf_check(&event->held, &call->err);
}

void claude_describe_refused_read(struct call *call)
{
    struct event *event = &call->event;
    struct read_request *read = &event->result.read;
    event_set_lines(call, jspan_get(event->input, "offset"), jspan_get(event->input, "limit"),
                    NO_SPAN);
    read->chars_max = CLEAN_CHARS_MAX;
    read->refused_over = HOST_FILE_SIZE_MAX;
    /* In a notebook, the offset and the limit count cells, and not lines. */
    bool is_range = read->first_line > 1 || read->line_count;
    if (call->config->capture && !(is_range && span_ends(span_of(event->path.text), ".ipynb")))
        event_add_part(event, SPAN(""), INPUT_TEXT);
}

void claude_write_read(struct call *call)
{
    const struct event *event = &call->event;
    const struct read_request *read = &event->result.read;
    const struct new_result *result = &call->answer.result;
    struct buf *out = &call->answer.output;
    CLEANUP(buf_release) struct buf text = {0};
    answer_add_text(&call->answer, buf_span(&event->held), &text);
    if (read->refused_over && text.len > HOST_FILE_SIZE_MAX) {
        buf_release(&call->answer.context); /* the media could not be taken out */
        return;
    }
    bool was_cut = read->was_cut && !read->refused_over;
    if (was_cut && result->is_complete)
        call_say(call,
                 "This is all that you asked for, whatever the truncation notice says. Edit "
                 "works now; %s.",
                 span_is(jspan_get(event->input, "allow_large"), "true")
                     ? "Write will be refused"
                     : "before a Write, Read it again with allow_large");
    struct span file = jspan_get(event->response, "file");
    buf_add_text(out, "{\"type\":\"text\",\"file\":{\"filePath\":");
    jspan_quote(out, span_of(event->path.text));
    reply_add_text(out, "content", &text);
    buf_printf(
        out, ",\"startLine\":%zu,\"numLines\":%zu,\"totalLines\":%lld",
        result->first_line ? result->first_line : read->first_line,
        span_count(buf_span(&text), '\n') + 1,
        (long long)jspan_integer(jspan_get(file, "totalLines"), (int64_t)result->file_lines));
    buf_add_text(out, was_cut && !result->is_complete ? ",\"truncatedByTokenCap\":true}}" : "}}");
}
