#include "common/scan/numbers.h"

#include "common/base/ascii.h"
#include "common/scan/escape.h"
#include "common/scan/separator.h"

enum {
    HEX_WIDTH_MAX = 256,    /* a longer line holds a whole file, and is not wrapped */
    ENDING_CHECKS_MAX = 16, /* a limit, since each check reads the whole file */
    INDENT_MAX = 128,
};

const char *hex_find_start(struct span before, struct span line)
{
    /* "\x" and the first two digits were read as one escaped character. So `line` includes them
     * only if that character happens to be one of base64's. */
    struct span escape = span_tail(before, strlen("\\x00"));
    if (span_starts(escape, "\\x") && span_number(span_skip(escape, 2), 2, 16) >= 0)
        return escape.ptr + 2;
    struct span rest = line;
    while (span_starts(rest, "\\\\"))
        rest = span_skip(rest, 1);
    return span_starts(rest, "\\x") || span_starts_nocase(rest, "0x") ? rest.ptr + 2 : line.ptr;
}

bool hex_decode(struct span text, size_t size, uint8_t *out)
{
    for (size_t i = 0; i < size && text.len >= 2 * size; i++) {
        int high = ascii_hex(text.ptr[2 * i]), low = ascii_hex(text.ptr[2 * i + 1]);
        if (high < 0 || low < 0)
            return false;
        out[i] = (uint8_t)(high << 4 | low);
    }
    return text.len >= 2 * size;
}

/* The digits that start `text`, if they are whole bytes and no part of a word. */
static struct span hex_line(struct span text)
{
    size_t count = 0;
    while (count < text.len && ascii_hex(text.ptr[count]) >= 0)
        count++;
    bool is_word = count < text.len && ascii_is_alnum(text.ptr[count]);
    return span_head(text, count % 2 || is_word ? 0 : count);
}

/* Does the file end before `line`, which is the last or may start another file? */
static bool is_past_end(struct span line, size_t width, const struct run_options *options,
                        const struct buf *bytes, int *checks)
{
    uint8_t head[SIGNATURE_BYTES];
    const struct media_format *format =
        hex_decode(line, sizeof head, head)
            ? media_format_match((struct span){(const char *)head, sizeof head})
            : NULL;
    bool has_signature = format && format->signature.len > 2 && (*checks)-- > 0;
    return (line.len < width || has_signature) &&
           media_format_extent(options->format, buf_span(bytes)) == bytes->len;
}

struct run hex_read(struct span text, const struct run_options *options, struct buf *scratch)
{
    struct run run = {.text = span_head(text, 0)};
    struct span margin = separator_lead(options->before);
    /* The width is that of the second line, since other text may precede the first. */
    size_t width = 0;
    int checks = ENDING_CHECKS_MAX;
    buf_truncate(scratch, 0);
    for (struct span line = hex_line(text); line.len;) {
        run.text = span_between(text.ptr, span_end(line));
        run.symbols += line.len;
        char *room =
            run.symbols / 2 <= options->size_max ? buf_reserve(scratch, line.len / 2) : NULL;
        if (room && hex_decode(line, line.len / 2, (uint8_t *)room))
            buf_advance(scratch, line.len / 2);

        struct span rest = span_from(text, span_end(line));
        struct separator separator = separator_read(rest, margin);
        if (line.len > HEX_WIDTH_MAX || line.len < width || !separator.line_ends ||
            separator.quoted)
            break;
        size_t previous = line.len;
        line = hex_line(span_skip(rest, separator.text.len));
        width = width ? width : line.len > previous ? line.len : previous;
        if (line.len > width || width > HEX_WIDTH_MAX ||
            is_past_end(line, width, options, scratch, &checks))
            break;
    }
    run.size = run.symbols / 2;
    run.bytes = run.size == scratch->len ? buf_span(scratch) : NO_SPAN;
    return run;
}

/* Take `word`, with any quotes and blanks around it, and the `sign` that follows. */
static bool accept_word(struct span *rest, const char *word, const char *sign)
{
    escaped_skip(rest, BLANKS);
    escaped_accept(rest, "\"'");
    if (!span_accept(rest, word))
        return false;
    escaped_accept(rest, "\"'");
    escaped_skip(rest, BLANKS);
    return escaped_accept(rest, sign);
}

/* Like accept_word(), but backwards from the end of `*before`. Here `sign` precedes `word`. */
static bool drop_word(struct span *before, const char *sign, const char *word)
{
    *before = escaped_trim_end(*before, BLANKS "\"':", INDENT_MAX);
    if (!span_ends(*before, word))
        return false;
    before->len -= strlen(word);
    *before = escaped_trim_end(*before, BLANKS "\"',", INDENT_MAX);
    return span_ends(*before, sign);
}

static bool is_in_list(char c)
{
    return ascii_is_digit(c) || ascii_is_one_of(c, ", \\nrt" BLANKS);
}

bool byte_array_find(struct span text, const char *mark, struct byte_array *array)
{
    struct span before = span_between(text.ptr, mark);
    struct span rest = span_from(text, mark);
    struct span after_word = span_skip(rest, strlen("Buffer"));
    array->quote = span_head(after_word, escaped_char_at(after_word).len);
    if (!span_ends(array->quote, "\"") && !span_ends(array->quote, "'"))
        return false;

    struct span type_first = before;
    const char *open, *close;
    if (drop_word(&type_first, "{", "type")) {
        if (!accept_word(&rest, "Buffer", ",") || !accept_word(&rest, "data", ":"))
            return false;
        escaped_skip(&rest, BLANKS);
        if (!span_starts(rest, "["))
            return false;
        before = type_first;
        for (open = rest.ptr, close = open + 1; close < span_end(text) && is_in_list(*close);)
            close++;
    } else {
        if (!drop_word(&before, "]", "type"))
            return false;
        for (close = open = span_end(before) - 1; open > text.ptr && is_in_list(open[-1]);)
            open--;
        before = span_between(text.ptr, open > text.ptr ? --open : open);
        if (!drop_word(&before, "{", "data"))
            return false;
    }
    if (*open != '[' || close == span_end(text) || *close != ']')
        return false;
    array->list = span_between(open, close + 1);
    array->object = span_end(before) - 1;
    return true;
}

struct run byte_array_read(const struct byte_array *array, size_t size_max, struct buf *scratch)
{
    struct run run = {.text = array->list, .symbols = array->list.len};
    buf_truncate(scratch, 0);
    for (struct span rest = span_skip(array->list, 1); rest.len; rest = span_skip(rest, 1)) {
        if (!ascii_is_digit(*rest.ptr))
            escaped_skip(&rest, BLANKS);
        int value = 0;
        size_t digits = 0;
        for (; digits < 3 && ascii_is_digit(rest.ptr[digits]); digits++)
            value = value * 10 + rest.ptr[digits] - '0';
        rest = span_skip(rest, digits);
        if (*rest.ptr != ',')
            escaped_skip(&rest, BLANKS);
        if (!digits || value > UINT8_MAX || (*rest.ptr != ',' && *rest.ptr != ']'))
            return (struct run){0};
        if (++run.size <= size_max)
            buf_add_char(scratch, (char)value);
    }
    run.bytes = run.size == scratch->len ? buf_span(scratch) : NO_SPAN;
    return run;
}
