#include "common/scan/separator.h"

#include "common/base/ascii.h"
#include "common/scan/escape.h"

enum {
    LEAD_MAX = 256
};

/* Take one character from both texts if it is the same, or one number from both whatever its value.
 * Returns the character, '0' for a number, '?' for a character outside ASCII, and 0 if they
 * differ. */
static char take_alike(struct span *lead, struct span *line)
{
    struct escaped_char expected = escaped_char_at(*lead);
    struct escaped_char found = escaped_char_at(*line);
    if (ascii_is_digit(expected.c) && ascii_is_digit(found.c)) {
        escaped_skip(lead, "0123456789");
        escaped_skip(line, "0123456789");
        return '0';
    }
    bool same = span_equals(span_head(*lead, expected.len), span_head(*line, found.len));
    bool grep_marks = ascii_is_one_of(expected.c, ":-") && ascii_is_one_of(found.c, ":-");
    if (!found.len || (!same && !grep_marks) || ascii_is_one_of(found.c, "\"'\r\n"))
        return '\0';
    *lead = span_skip(*lead, expected.len);
    *line = span_skip(*line, found.len);
    return (char)(found.c ? found.c : '?');
}

/* Skip the margin: the longest prefix of `lead` that `*rest` repeats and that cannot be base64. */
static struct span skip_margin(struct span *rest, struct span lead)
{
    struct span margin = NO_SPAN;
    struct span line = *rest;
    struct span unmatched = lead;
    escaped_skip(&line, " \t");
    for (char c, previous = '\0';; previous = c) {
        escaped_skip(&unmatched, " \t");
        if (!(c = take_alike(&unmatched, &line)))
            return margin;
        bool is_symbol = ascii_is_alnum(c) || ascii_is_one_of(c, "+/-_");
        bool is_mark = (c == '-' && previous == '0') || (!previous && ascii_is_one_of(c, "+-"));
        if (escaped_skip(&line, " \t") || !is_symbol || is_mark) {
            margin = span_head(lead, lead.len - unmatched.len);
            *rest = line;
        }
    }
}

/* Skip blanks, and then a line end with the next line's margin. Returns how many blanks came
 * first. */
static size_t skip_line_end(struct span *rest, struct span lead, struct separator *separator)
{
    size_t blanks = escaped_skip(rest, " \t");
    struct span after = *rest;
    escaped_accept(&after, "\\"); /* a continued line */
    escaped_skip(&after, "\r");
    if (escaped_accept(&after, "\n")) {
        separator->line_ends++;
        separator->margin = skip_margin(&after, lead);
        escaped_skip(&after, " \t");
        *rest = after;
    }
    return blanks;
}

/* Skip from the end of one string to the start of the next, in a list or a concatenation. The two
 * quotes must be spelled alike, so that removing both leaves every level of JSON balanced. */
static bool skip_quotes(struct span *rest, struct span lead, struct separator *separator)
{
    struct span closing = span_head(*rest, escaped_char_at(*rest).len);
    *rest = span_skip(*rest, closing.len);
    escaped_skip(rest, " ");
    escaped_accept(rest, ",+");
    skip_line_end(rest, lead, separator);
    escaped_accept(rest, "+");
    escaped_skip(rest, " ");
    escaped_accept(rest, "b");
    if (!span_equals(span_head(*rest, closing.len), closing))
        return false;
    *rest = span_skip(*rest, closing.len);
    escaped_skip(rest, " \t");
    return true;
}

struct separator separator_read(struct span text, struct span lead)
{
    struct separator separator = {0};
    struct span rest = span_head(text, 2 * SEPARATOR_MAX);
    size_t blanks = skip_line_end(&rest, lead, &separator);
    separator.quoted = ascii_is_one_of(escaped_char_at(rest).c, "\"'");
    bool found = separator.quoted ? skip_quotes(&rest, lead, &separator)
                                  : separator.line_ends || blanks == 1;
    /* A very long separator is refused, since the window may have cut it inside an escape. */
    size_t len = (size_t)(rest.ptr - text.ptr);
    separator.text = span_head(text, found && len < SEPARATOR_MAX ? len : 0);
    return separator;
}

struct span separator_lead(struct span before)
{
    before = span_tail(before, LEAD_MAX);
    for (size_t start = before.len; start; start--) {
        struct span head = span_head(before, start);
        char last = head.ptr[start - 1];
        bool opens_value = last == '"' && (span_ends(head, "\":\"") || span_ends(head, "\": \""));
        if (last == '\n' || opens_value || (last == 'n' && span_ends(head, "\\n")))
            return span_skip(before, start);
    }
    return before;
}

bool separator_has_words(struct span gap)
{
    for (struct escaped_char next; (next = escaped_char_at(gap)).len;) {
        gap = span_skip(gap, next.len);
        if (next.c == '\x1B' && escaped_skip(&gap, "[;0123456789"))
            escaped_accept(&gap, "mK");
        else if (ascii_is_alnum(next.c) && !(next.c == 'b' && escaped_accept(&gap, "\"'")))
            return true;
    }
    return false;
}
