#include "common/engine/expand/placeholder.h"

#include <limits.h>

#include "common/base/splice.h"
#include "common/hosts/media_block.h"

enum {
    KEY_SIZE = 64,
    NOTE_MAX = 2 * PATH_MAX,
    BLOCK_REACH = 1024, /* the greatest distance from a block's opening brace to its text */
};

static bool read_note(struct span text, struct placeholder *note)
{
    static const char *const examples[] = {"REASON]", "...]", "\xE2\x80\xA6]", "\\u2026]", NULL};
    struct span reason = text;
    if (!span_accept(&reason, OMISSION_PREFIX) || span_matches_any(reason, span_starts, examples))
        return false;
    text = span_head(text, NOTE_MAX);
    note->id[0] = '\0';
    return span_next(&text, ']', &note->text);
}

bool placeholder_next(struct span *rest, struct placeholder *placeholder)
{
    for (const char *start; rest->len && (start = memchr(rest->ptr, '[', rest->len));) {
        struct span text = span_from(*rest, start);
        *rest = span_skip(text, 1);
        if (read_note(text, placeholder) ||
            (placeholder->text = reference_read_block(text, placeholder->id)).len)
            return true;
    }
    return false;
}

struct span placeholder_block(struct span text, const struct placeholder *placeholder)
{
    const char *start = placeholder->text.ptr;
    for (struct span before = span_tail(span_between(text.ptr, start), BLOCK_REACH); before.len;
         before.len--) {
        struct span rest = span_head(span_from(text, span_end(before) - 1), NOTE_MAX);
        struct span block;
        if (*rest.ptr == '{' && jspan_parse(&rest, &block, NULL, NULL) == 0 &&
            span_end(block) > start)
            return jspan_inner(jspan_get(block, "text")).ptr == start ? block : NO_SPAN;
    }
    return NO_SPAN;
}

/* A text block as capture wrote it, and as the model has written it back. */
struct versions {
    struct span written, returned;
};

static bool was_removed(void *context, const struct jspan_iter *member)
{
    const struct versions *block = context;
    char key[KEY_SIZE];
    return jspan_copy(member->key, key, sizeof key) && strcmp(key, "type") != 0 &&
           jspan_get(block->written, key).ptr && !jspan_get(block->returned, key).ptr;
}

void placeholder_restore(struct buf *out, struct span media, struct span text_block)
{
    CLEANUP(buf_release) struct buf written = {0};
    CLEANUP(splice_release) struct splice edits = {0};
    media_block_write_text(&written, media, SPAN(""));
    splice_prune(&edits, media, was_removed, &(struct versions){buf_span(&written), text_block});
    for (struct jspan_iter it = jspan_iterate(text_block); jspan_next(&it);) {
        char key[KEY_SIZE];
        if (jspan_is(it.key, "type") || jspan_is(it.key, "text"))
            continue;
        struct span old = jspan_copy(it.key, key, sizeof key) ? jspan_get(media, key) : NO_SPAN;
        if (old.ptr)
            buf_add(splice_replace(&edits, old), it.value);
        else
            buf_add(splice_append_item(&edits, media), span_from(it.value, it.key.ptr));
    }
    splice_apply(&edits, media, out);
}
