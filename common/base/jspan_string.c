/* The escapes inside JSON strings. */
#include "common/base/jspan.h"

#include "common/base/ascii.h"

static const char ESCAPED[] = "\b\f\n\r\t\"\\";
static const char ESCAPE_LETTERS[] = "bfnrt\"\\";

/* The code unit of a leading \uXXXX, or -1. */
static int32_t read_unit(struct span text)
{
    return span_accept(&text, "\\u") ? span_number(text, 4, 16) : -1;
}

/* Returns the length of the escape that starts `text`. */
static size_t unescape_one(struct buf *out, struct span text)
{
    int32_t unit = read_unit(text);
    if (unit < 0) {
        if (text.len < 2)
            return 1;
        char c = text.ptr[1];
        if (ascii_is_one_of(c, ESCAPE_LETTERS))
            c = ESCAPED[strchr(ESCAPE_LETTERS, c) - ESCAPE_LETTERS];
        buf_add_char(out, c);
        return 2;
    }
    int32_t low = read_unit(span_skip(text, 6));
    bool pair = (unit & 0xFC00) == 0xD800 && (low & 0xFC00) == 0xDC00;
    buf_add_utf8(out, pair ? 0x10000 + ((unit & 0x3FF) << 10) + (low & 0x3FF) : unit);
    return pair ? 12 : 6;
}

void jspan_unescape(struct buf *out, struct span string)
{
    struct span rest = jspan_inner(string);
    buf_reserve(out, rest.len);
    for (const char *escape; rest.len && (escape = memchr(rest.ptr, '\\', rest.len));) {
        buf_add(out, span_between(rest.ptr, escape));
        rest = span_from(rest, escape);
        rest = span_skip(rest, unescape_one(out, rest));
    }
    buf_add(out, rest);
}

/* An escape is at most six times as long as what it says. */
static bool may_fit(struct span string, size_t len)
{
    return jspan_is_string(string) && jspan_inner(string).len / 6 <= len;
}

bool jspan_is(struct span value, const char *text)
{
    if (!may_fit(value, strlen(text)))
        return false;
    if (!memchr(value.ptr, '\\', value.len))
        return span_is(jspan_inner(value), text);
    CLEANUP(buf_release) struct buf plain = {0};
    jspan_unescape(&plain, value);
    return span_is(buf_span(&plain), text);
}

bool jspan_copy(struct span string, char *out, size_t size)
{
    CLEANUP(buf_release) struct buf plain = {0};
    out[0] = '\0';
    if (!may_fit(string, size))
        return false;
    jspan_unescape(&plain, string);
    return !plain.failed && plain.len < size && strlen(buf_text(&plain)) == plain.len &&
           span_copy(buf_span(&plain), out, size);
}

/* The length of the multi-byte character that starts `text`, surrogates allowed, or 0. */
static size_t read_character(struct span text, int32_t *code)
{
    static const int32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)text.ptr[0];
    size_t len = lead >= 0xF8 ? 0 : lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC0 ? 2 : 0;
    if (!len || len > text.len)
        return 0;
    *code = lead & (0x7F >> len);
    for (size_t i = 1; i < len; i++) {
        if ((text.ptr[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (text.ptr[i] & 0x3F);
    }
    return *code >= smallest[len] && *code <= 0x10FFFF ? len : 0;
}

/* Returns how much of `text` it took. */
static size_t escape_one(struct buf *out, struct span text, bool keeps_surrogates)
{
    int32_t code = (unsigned char)text.ptr[0];
    size_t len = code < 0x80 ? 1 : read_character(text, &code);
    bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    if (!len || (is_surrogate && !keeps_surrogates))
        buf_add_text(out, "\xEF\xBF\xBD");
    else if (ascii_is_one_of(code, ESCAPED))
        buf_add(out,
                (struct span){(char[]){'\\', ESCAPE_LETTERS[strchr(ESCAPED, code) - ESCAPED]}, 2});
    else if (code < 0x20 || is_surrogate)
        buf_printf(out, "\\u%04x", (unsigned)code);
    else
        buf_add(out, span_head(text, len));
    return len ? len : 1;
}

static bool is_plain(char c)
{
    return (unsigned char)c >= 0x20 && (unsigned char)c < 0x80 && c != '"' && c != '\\';
}

static void escape_all(struct buf *out, struct span text, bool keeps_surrogates)
{
    buf_reserve(out, text.len);
    while (text.len) {
        size_t plain = 0;
        while (plain < text.len && is_plain(text.ptr[plain]))
            plain++;
        buf_add(out, span_head(text, plain));
        text = span_skip(text, plain);
        if (text.len)
            text = span_skip(text, escape_one(out, text, keeps_surrogates));
    }
}

void jspan_escape(struct buf *out, struct span text)
{
    escape_all(out, text, true);
}

void jspan_escape_unicode(struct buf *out, struct span text)
{
    escape_all(out, text, false);
}

void jspan_quote(struct buf *out, struct span text)
{
    buf_add_char(out, '"');
    jspan_escape(out, text);
    buf_add_char(out, '"');
}
