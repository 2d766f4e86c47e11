#include "common/engine/capture/labels.h"

#include "common/base/ascii.h"
#include "common/base/jspan.h"
#include "common/scan/binary.h"
#include "common/scan/escape.h"
#include "common/store/hint.h"

enum {
    REACH = 2048, /* on each side of the payload */
    LEVELS_MAX = 3,
    EXTENSION_MAX = 8,
};

#define QUOTES "\"'"

/* Members are compared in lower case, and without their punctuation. */
static const struct member {
    const char *name;
    bool is_prompt;
    bool may_be_outside; /* in an object that encloses the payload's own, as Gmail has it */
} members[] = {
    {"filename", false, true},     {"name", false, false},  {"path", false, false},
    {"filepath", false, false},    {"title", false, false}, {"prompt", true, true},
    {"revisedprompt", true, true},
};

static const struct member *find_member(struct span spelled)
{
    char name[16] = "";
    for (size_t i = 0, len = 0; i < spelled.len && len + 1 < sizeof name; i++)
        if (ascii_is_alnum(spelled.ptr[i]))
            name[len++] = ascii_lower(spelled.ptr[i]);
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (strcmp(name, members[i].name) == 0)
            return &members[i];
    return NULL;
}

/* The inside of the string that starts `text`, still escaped. Empty if no string does. */
static struct span leading_string(struct span text)
{
    if (!text.len || !ascii_is_one_of(*text.ptr, QUOTES))
        return NO_SPAN;
    size_t end = 1;
    while (end < text.len && text.ptr[end] != *text.ptr)
        end += text.ptr[end] == '\\' ? 2 : 1;
    return span_skip(span_head(text, end), 1);
}

/* "name" and "title" hold other things too, so only what has an extension counts. */
static bool is_file_name(struct span text)
{
    struct span extension = span_after_last(text, '.');
    bool has_letter = false;
    for (size_t i = 0; i < extension.len; i++) {
        if (!ascii_is_alnum(extension.ptr[i]))
            return false;
        has_letter |= !ascii_is_digit(extension.ptr[i]);
    }
    return has_letter && extension.len <= EXTENSION_MAX && extension.len + 1 < text.len;
}

/* `colon` is an offset in `text`, and `level` counts the objects between it and the payload. */
static void read_member(struct span text, size_t colon, int level, struct labels *labels)
{
    struct span key = escaped_trim_end(span_head(text, colon), QUOTES " ", 2);
    const struct member *member = find_member(escaped_last_word(key, "_-", 32));
    if (!member || (level && !member->may_be_outside))
        return;
    struct buf *label = member->is_prompt ? &labels->prompt : &labels->file_name;
    if (label->len)
        return;
    binary_unescape(label, leading_string(span_skip_any(span_skip(text, colon + 1), BLANKS)), 1);
    if (!member->is_prompt && !is_file_name(buf_span(label)))
        buf_truncate(label, 0);
}

/* Read the members of the object `level` steps out from the payload. `text` is on one side of the
 * payload, and objects that it does not lie in are passed over. */
static void read_object(struct span text, bool forwards, int level, struct labels *labels)
{
    int depth = level;
    for (size_t step = 0; step < text.len && depth >= 0; step++) {
        size_t at = forwards ? step : text.len - 1 - step;
        char c = text.ptr[at];
        if (c == '{' || c == '}')
            depth += (c == '{') == forwards ? 1 : -1;
        else if (c == ':' && !depth)
            read_member(text, at, level, labels);
    }
}

/* How many times the quote that ends `before` has been escaped, or -1 if no quote does. */
static int depth_of_quote(struct span before)
{
    if (!before.len || !ascii_is_one_of(span_end(before)[-1], QUOTES))
        return -1;
    int depth = 0;
    /* Each escaping doubles the backslashes, and adds one. */
    for (size_t count = 1; depth < 4 && count < before.len; count = 2 * count + 1, depth++)
        if (span_count(span_head(span_tail(before, count + 1), count), '\\') < count)
            break;
    return depth;
}

static void read_members(struct span before, struct span after, int depth, struct labels *labels)
{
    CLEANUP(buf_release) struct buf plain_before = {0};
    CLEANUP(buf_release) struct buf plain_after = {0};
    binary_unescape(&plain_before, before, depth);
    binary_unescape(&plain_after, after, depth);
    /* Without braces, as in YAML, the members of the next record would pass for this one's. */
    if (!span_ends(escaped_trim_end(buf_span(&plain_before), BLANKS QUOTES, 8), ":") ||
        (!span_has(before, "{") && !span_has(after, "}")))
        return;
    for (int level = 0; level < LEVELS_MAX; level++) {
        read_object(buf_span(&plain_before), false, level, labels);
        read_object(buf_span(&plain_after), true, level, labels);
    }
}

/* The part of a mail has `filename="a.pdf"` or `name=a.pdf` among its headers. */
static void read_mail_headers(struct span before, struct labels *labels)
{
    CLEANUP(buf_release) struct buf plain = {0};
    escaped_decode(&plain, before);
    struct span headers = span_after_last_word(buf_span(&plain), "\n--");
    struct span value = span_after_last_word(headers, "name=");
    struct span name =
        span_starts(value, "\"") ? leading_string(value) : span_before_any(value, ";\r\n");
    if (span_find_nocase(headers, "Content-Transfer-Encoding") && is_file_name(name))
        buf_add(&labels->file_name, name);
}

void labels_read(struct span document, struct span payload, struct labels *labels)
{
    struct span before = span_tail(span_between(document.ptr, payload.ptr), REACH);
    struct span after = span_head(span_from(document, span_end(payload)), REACH);
    int depth = depth_of_quote(before);
    if (depth >= 0)
        read_members(before, after, depth, labels);
    else if (escaped_trim_end(before, "\r\n", 2).len < before.len)
        read_mail_headers(before, labels);
}

void labels_release(struct labels *labels)
{
    buf_release(&labels->file_name);
    buf_release(&labels->prompt);
}

/* A command may hold a password anywhere, so a value counts only if a quote marks where it ends:
 * "prompt": "a fox", --prompt 'a fox' or -F "prompt=a fox". */
static struct span find_prompt(struct span command)
{
    for (const char *word; (word = span_find(command, SPAN("prompt")));) {
        bool follows_quote = word > command.ptr && ascii_is_one_of(word[-1], QUOTES);
        bool is_flag = span_ends(span_between(command.ptr, word), "--");
        command = span_from(command, word + strlen("prompt"));
        struct span rest = follows_quote ? span_skip_any(command, "\\" QUOTES) : command;
        struct span value = span_skip_any(rest, " :=\\");
        struct span separator = span_between(rest.ptr, value.ptr);
        if (!is_flag && !span_has(separator, ":") && !span_has(separator, "="))
            continue;
        if (value.len && ascii_is_one_of(*value.ptr, QUOTES))
            return span_before_any(span_skip(value, 1), *value.ptr == '"' ? "\"\\" : "'");
        if (follows_quote && span_starts(command, "="))
            return span_before_any(value, QUOTES "&");
    }
    return NO_SPAN;
}

void labels_of_call(struct span arguments, const char *otherwise, char hint[HINT_SIZE])
{
    CLEANUP(buf_release) struct buf command = {0};
    CLEANUP(buf_release) struct buf words = {0};
    jspan_unescape(&command, jspan_get(arguments, "command"));
    hint_from_arguments(arguments, hint);
    buf_printf(&words, "%.*s ", SPAN_ARGS(span_head(find_prompt(buf_span(&command)), HINT_SIZE)));
    buf_add(&words, span_of(*hint ? hint : otherwise));
    span_copy(buf_span(&words), hint, HINT_SIZE);
}
