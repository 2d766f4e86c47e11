#include "hook/claude/narrow.h"

#include "common/base/limits.h"

enum {
    CONTEXT_LINES_MAX = 3 /* on each side, to make the old text unique */
};

/* How many bytes to cut from the start and the end of both texts, which agree there. */
struct cut {
    size_t head, tail;
};

static bool occurs_once(struct span file, struct span text)
{
    const char *first = text.len ? span_find(file, text) : NULL;
    return first && !span_find(span_from(file, first + 1), text);
}

static size_t line_start(struct span text, size_t at)
{
    return at - span_after_last(span_head(text, at), '\n').len;
}

static size_t next_line_start(struct span text, size_t at)
{
    const char *end = span_find(span_skip(text, at), SPAN("\n"));
    return end ? (size_t)(end + 1 - text.ptr) : text.len;
}

/* The whole lines at each end that the edit leaves as they are. */
static struct cut unchanged_lines(struct span old_text, struct span new_text)
{
    size_t shorter = old_text.len < new_text.len ? old_text.len : new_text.len;
    struct cut cut = {0};
    while (cut.head < shorter && old_text.ptr[cut.head] == new_text.ptr[cut.head])
        cut.head++;
    cut.head = line_start(old_text, cut.head);
    while (cut.head + cut.tail < shorter &&
           old_text.ptr[old_text.len - 1 - cut.tail] == new_text.ptr[new_text.len - 1 - cut.tail])
        cut.tail++;
    size_t end = old_text.len - cut.tail;
    if (line_start(old_text, end) != end)
        cut.tail = old_text.len - next_line_start(old_text, end);
    return cut;
}

static struct span apply(struct cut cut, const struct buf *text)
{
    return span_skip(span_head(buf_span(text), text->len - cut.tail), cut.head);
}

/* Can `part` be the old or the new text of the narrower Edit? It must occur in what the model
 * itself wrote, which shows that it holds no payload. It must not be empty, which means something
 * else to the client, or hold a reference, which would be expanded again. */
static bool is_plain_part(struct span part, struct span written)
{
    CLEANUP(buf_release) struct buf text = {0};
    jspan_unescape(&text, written);
    return part.len && span_find(buf_span(&text), part) && !expand_is_needed(part);
}

bool narrow_edit(const struct event *event, struct span expanded, struct buf *out)
{
    CLEANUP(buf_release) struct buf full_old = {0};
    CLEANUP(buf_release) struct buf full_new = {0};
    CLEANUP(buf_release) struct buf file = {0};
    jspan_unescape(&full_old, jspan_get(expanded, "old_string"));
    jspan_unescape(&full_new, jspan_get(expanded, "new_string"));
    struct span whole = buf_span(&full_old);
    /* The client converts CRLF before it looks for the old text, so in such a file it could find
     * other matches than we do. */
    if (span_is(jspan_get(expanded, "replace_all"), "true") || full_old.failed || full_new.failed ||
        file_read_regular(event->path.text, 0, EVENT_SIZE_MAX, &file, NULL) < 0 ||
        span_has(buf_span(&file), "\r") || !occurs_once(buf_span(&file), whole))
        return false;
    struct cut most = unchanged_lines(whole, buf_span(&full_new));
    for (int above = 0; above <= CONTEXT_LINES_MAX; above++) {
        struct cut cut = most;
        for (int below = 0; below <= CONTEXT_LINES_MAX; below++) {
            struct span old_text = apply(cut, &full_old);
            struct span new_text = apply(cut, &full_new);
            if (is_plain_part(old_text, jspan_get(event->input, "old_string")) &&
                is_plain_part(new_text, jspan_get(event->input, "new_string")) &&
                occurs_once(buf_span(&file), old_text)) {
                buf_add_text(out, "{\"old_string\":");
                jspan_quote(out, old_text);
                buf_add_text(out, ",\"new_string\":");
                jspan_quote(out, new_text);
                buf_add_char(out, '}');
                return true;
            }
            cut.tail = whole.len - next_line_start(whole, whole.len - cut.tail);
        }
        most.head = most.head ? line_start(whole, most.head - 1) : 0;
    }
    return false;
}
