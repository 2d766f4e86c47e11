#include "common/engine/expand/place.h"

#include "common/base/ascii.h"
#include "common/scan/declaration.h"
#include "common/scan/escape.h"
#include "common/scan/separator.h"

enum {
    /* How far back from a place we look. The limit keeps the time linear on long lines. */
    REACH = 1024,
    TOKEN_BYTE = 0xF8, /* this byte and those above it never occur in UTF-8 */
    TOKEN_DIGITS = 24,
};

void place_add_token(struct buf *view, const char *sha256, enum reference_form form)
{
    buf_add_char(view, (char)(TOKEN_BYTE | form));
    for (size_t i = 0; i < TOKEN_DIGITS && sha256[i]; i++)
        buf_add_char(view, (char)(TOKEN_BYTE | sha256[i]));
}

struct place place_read(struct span view, struct span token, struct place previous)
{
    struct place place = {.before = span_between(view.ptr, token.ptr),
                          .after = span_from(view, span_end(token)),
                          .is_in_fence = previous.is_in_fence};
    struct declaration declaration = {0};
    declaration_read_data_uri(place.before, &declaration);
    place.header = declaration.header;
    place.before.len -= place.header.len;
    struct span rest = span_skip(place.before, previous.before.len);
    for (const char *fence; (fence = span_find(rest, SPAN("```")));) {
        rest = span_from(rest, fence + strlen("```"));
        place.is_in_fence = !place.is_in_fence;
    }
    return place;
}

struct span place_line(const struct place *place)
{
    return span_skip_bom(span_after_last(span_tail(place->before, REACH), '\n'));
}

static bool is_token_byte(char c)
{
    return (unsigned char)c >= TOKEN_BYTE;
}

static bool is_letter(char c)
{
    return ascii_is_alnum(c) || (unsigned char)c >= 0x80 || c == '_';
}

/* Return the end of `text`: its last punctuation and the name before that. If those have fewer than
 * `least` characters that are not blank, more is included. */
static struct span last_word_on(struct span text, size_t least)
{
    size_t start = text.len;
    bool has_name = false;
    bool has_all = false;
    for (size_t count = 0; start && !is_token_byte(text.ptr[start - 1]); start--) {
        char c = text.ptr[start - 1];
        has_all |= has_name && !is_letter(c) && c != '.' && c != '-';
        if (has_all && count >= least)
            break;
        has_name |= is_letter(c);
        count += !ascii_is_space(c);
    }
    return span_skip(text, start);
}

struct span place_lead(const struct place *place)
{
    return last_word_on(place_line(place), 0);
}

static struct span trail_of(const struct place *place, size_t most)
{
    struct span text = span_head(place->after, most);
    size_t len = 0;
    while (len < text.len && text.ptr[len] != '\n' && !is_token_byte(text.ptr[len]))
        len++;
    return span_head(text, len);
}

static struct span indent_of(struct span line)
{
    return span_head(line, line.len - span_skip_any(line, " \t").len);
}

/* The punctuation that starts the line, such as the mark of a comment. */
static struct span margin_of(const struct place *place)
{
    struct span line = span_skip_any(place_line(place), " \t");
    size_t len = 0;
    while (len < line.len && !is_letter(line.ptr[len]))
        len++;
    return span_head(line, len);
}

static bool differ_only_in_blanks(struct span a, struct span b)
{
    for (;; a = span_skip(a, 1), b = span_skip(b, 1)) {
        a = span_trim(a);
        b = span_trim(b);
        if (!a.len || !b.len || *a.ptr != *b.ptr)
            return !a.len && !b.len;
    }
}

static bool gap_has(struct span gap, const char *characters)
{
    for (; gap.len; gap = span_skip(gap, escaped_char_at(gap).len))
        if (ascii_is_one_of(escaped_char_at(gap).c, characters))
            return true;
    return false;
}

bool spelling_suits(const struct spelling *spelling, const struct place *to)
{
    const struct place *from = &spelling->place;
    /* When there are words between the pieces, the same words stand around the whole payload, so
     * all of them count as touching it. Joined strings depend on their brackets, which may open on
     * an earlier line. */
    size_t repeated = separator_has_words(spelling->gap) ? spelling->gap.len : 0;
    bool is_joined = repeated || gap_has(spelling->gap, "\"'`");
    size_t reach = repeated + (is_joined ? 2 : 1);
    struct span was = is_joined ? span_tail(from->before, REACH) : place_line(from);
    struct span is = is_joined ? span_tail(to->before, REACH) : place_line(to);
    return differ_only_in_blanks(last_word_on(was, repeated), last_word_on(is, repeated)) &&
           differ_only_in_blanks(trail_of(from, reach), trail_of(to, reach)) &&
           (!span_has(spelling->text, "\n") || span_equals(margin_of(from), margin_of(to)));
}

bool spelling_move(struct buf *out, const struct spelling *spelling, const struct place *to)
{
    struct span first_line = place_line(&spelling->place);
    struct span old = indent_of(first_line);
    struct span new = indent_of(place_line(to));
    struct span later = indent_of(span_after_last(spelling->text, '\n'));
    /* If the later lines did not follow the first line's indentation, they need not move with
     * it. */
    if (span_equals(old, new) || later.len < old.len || !span_has(spelling->text, "\n")) {
        buf_add(out, spelling->text);
        return true;
    }
    /* If the later lines were not indented, we cannot tell whether new blanks would become part of
     * the value. */
    if (!later.len && first_line.len && !gap_has(spelling->gap, "\"'`"))
        return false;
    struct span rest = spelling->text;
    for (struct span line; span_next(&rest, '\n', &line);) {
        if (line.ptr != spelling->text.ptr) {
            buf_add_char(out, '\n');
            if (span_trim(line).len && span_equals(span_head(line, old.len), old)) {
                buf_add(out, new);
                line = span_skip(line, old.len);
            }
        }
        buf_add(out, line);
    }
    return true;
}

bool spelling_is_only_layout(const struct spelling *spelling)
{
    return !span_has(spelling->text, "%") && !separator_has_words(spelling->gap) &&
           !gap_has(spelling->gap, ",;=(");
}
