#include "common/scan/escape.h"

#include "common/base/ascii.h"
#include "common/base/simd/simd.h"

enum {
    BACKSLASHES_MAX = 64, /* even, so that a longer row of them is read in whole pairs */
    NESTING_MAX = 4,      /* levels of escaping, as in %2525 and &amp;amp; */
};

static struct escaped_char char_of(int code, size_t len)
{
    return (struct escaped_char){(char)(code < 0x80 ? code : 0), len};
}

static struct escaped_char read_backslashes(struct span text)
{
    static const char letters[] = "nrtbf/\"'=+-_", meanings[] = "\n\r\t\b\f/\"'=+-_";
    size_t count = 1;
    while (count < text.len && count < BACKSLASHES_MAX && text.ptr[count] == '\\')
        count++;
    if (count == text.len)
        return (struct escaped_char){'\\', count};
    char letter = text.ptr[count];
    size_t digits = letter == 'u' ? 4 : letter == 'x' ? 2 : 0;
    int code = span_number(span_skip(text, count + 1), digits, 16);
    if (code >= 0)
        return char_of(code, count + 1 + digits);
    if (!ascii_is_one_of(letter, letters))
        return (struct escaped_char){'\\', count};
    return (struct escaped_char){meanings[strchr(letters, letter) - letters], count + 1};
}

/* `next` is the percent sign. No encoder escapes a letter or digit this way, so "100%41" is left as
 * it is. */
static struct escaped_char read_percent(struct span text, struct escaped_char next)
{
    for (int depth = 0; depth < NESTING_MAX && next.c == '%'; depth++) {
        int code = span_number(span_skip(text, next.len), 2, 16);
        if (code < 0 || ascii_is_alnum(code))
            break;
        next = char_of(code, next.len + 2);
    }
    return next;
}

/* Read the entity whose text after the ampersand starts `body`. The length is 0 if there is
 * none. */
static struct escaped_char read_entity_body(struct span body)
{
    static const struct {
        const char *name;
        char c;
    } names[] = {{"amp;", '&'},    {"plus;", '+'}, {"sol;", '/'},
                 {"equals;", '='}, {"quot;", '"'}, {"apos;", '\''}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (span_starts(body, names[i].name))
            return (struct escaped_char){names[i].c, strlen(names[i].name)};
    const char *end = span_find(span_head(body, strlen("#x0000;")), SPAN(";"));
    if (!end || !span_starts(body, "#"))
        return (struct escaped_char){0};
    bool hex = span_starts_nocase(body, "#x");
    struct span digits = span_between(body.ptr + 1 + hex, end);
    int code = span_number(digits, digits.len, hex ? 16 : 10);
    return code < 0 ? (struct escaped_char){0} : char_of(code, (size_t)(end + 1 - body.ptr));
}

static struct escaped_char read_entity(struct span text, struct escaped_char next)
{
    for (int depth = 0; depth < NESTING_MAX && next.c == '&'; depth++) {
        struct escaped_char body = read_entity_body(span_skip(text, next.len));
        if (!body.len)
            break;
        next = (struct escaped_char){body.c, next.len + body.len};
    }
    return next;
}

struct escaped_char escaped_char_at(struct span text)
{
    if (!text.len)
        return (struct escaped_char){0};
    struct escaped_char next =
        *text.ptr == '\\' ? read_backslashes(text) : char_of((unsigned char)*text.ptr, 1);
    if (next.c == '%')
        return read_percent(text, next);
    return next.c == '&' ? read_entity(text, next) : next;
}

bool escaped_accept(struct span *rest, const char *set)
{
    struct escaped_char next = escaped_char_at(*rest);
    if (!ascii_is_one_of(next.c, set))
        return false;
    *rest = span_skip(*rest, next.len);
    return true;
}

size_t escaped_skip(struct span *rest, const char *set)
{
    size_t count = 0;
    while (escaped_accept(rest, set))
        count++;
    return count;
}

void escaped_decode(struct buf *out, struct span text)
{
    buf_reserve(out, text.len);
    while (text.len) {
        size_t plain = simd->count(text, CLASS_STANDARD);
        buf_add(out, span_head(text, plain));
        text = span_skip(text, plain);
        struct escaped_char next = escaped_char_at(text);
        buf_add(out, next.c ? (struct span){&next.c, 1} : span_head(text, next.len));
        text = span_skip(text, next.len);
    }
}

static struct escaped_char last_char(struct span text)
{
    if (!text.len)
        return (struct escaped_char){0};
    /* Try the longest escape first, since its digits would also pass for plain characters. */
    static const size_t lengths[] = {sizeof "\\u0000" - 1, sizeof "\\n" - 1};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        size_t len = lengths[i];
        if (len > text.len || text.ptr[text.len - len] != '\\')
            continue;
        struct escaped_char next = read_backslashes(span_tail(text, len));
        if (next.len != len)
            continue;
        while (next.len < text.len && next.len < BACKSLASHES_MAX &&
               text.ptr[text.len - next.len - 1] == '\\')
            next.len++;
        return next;
    }
    return char_of((unsigned char)text.ptr[text.len - 1], 1);
}

struct span escaped_trim_end(struct span text, const char *set, size_t most)
{
    for (struct escaped_char next; most && ascii_is_one_of((next = last_char(text)).c, set); most--)
        text.len -= next.len;
    return text;
}

struct span escaped_last_word(struct span text, const char *extra, size_t most)
{
    struct span before = text;
    for (; most; most--) {
        struct escaped_char next = last_char(before);
        if (!ascii_is_alnum(next.c) && !ascii_is_one_of(next.c, extra))
            break;
        before.len -= next.len;
    }
    return span_skip(text, before.len);
}
