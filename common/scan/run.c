#include "common/scan/run.h"

#include "common/base/ascii.h"
#include "common/scan/escape.h"
#include "common/scan/line.h"
#include "common/scan/separator.h"

enum {
    LONG_LINE = 256, /* wrapped lines are rarely this long, so the next needs evidence */
    WORD_MAX = 32,
    ENDING_CHECKS_MAX = 16, /* each costs a walk of the whole file */
};

/* The state of reading. It is copied before a line is tried, and restored if that line does not
 * belong to the payload. */
struct reader {
    const struct run_options *options;
    struct span rest;
    enum byte_class alphabet;
    struct decoder decoder;
    struct line last;
    size_t lines;
    size_t width;
    struct separator separator; /* the first one, which all the others must resemble */
    const char *separator_at;
};

struct next_line {
    struct separator separator;
    struct line line;
    enum byte_class alphabet;
};

enum ending run_ending(const struct media_format *format, struct span bytes)
{
    if (bytes.len < SIGNATURE_BYTES)
        return ENDING_UNKNOWN;
    size_t extent = media_format_extent(format, bytes);
    return extent == EXTENT_BEYOND ? ENDING_MISSING
           : extent == bytes.len   ? ENDING_HERE
                                   : ENDING_UNKNOWN;
}

static enum ending ending_of(const struct reader *reader)
{
    enum ending ending = run_ending(reader->options->format, decoder_bytes(&reader->decoder));
    return ending == ENDING_HERE && reader->decoder.symbols % 4 == 1 ? ENDING_UNKNOWN : ending;
}

static size_t symbols_left(const struct reader *reader, size_t wanted)
{
    size_t budget = reader->options->symbols_max;
    size_t left = budget ? budget - reader->decoder.symbols : SIZE_MAX;
    return left < wanted ? left : wanted;
}

static void take(struct reader *reader, const struct next_line *next)
{
    if (reader->lines++ == 1) {
        reader->separator = next->separator;
        reader->separator_at = reader->rest.ptr;
        reader->width = next->line.symbols;
    }
    decoder_add(&reader->decoder, next->line);
    reader->last = next->line;
    reader->alphabet = next->alphabet;
    reader->rest = span_between(span_end(next->line.text), span_end(reader->rest));
}

static void put_back(struct reader *reader, const struct reader *earlier)
{
    *reader = *earlier;
    decoder_rewind(&reader->decoder, &earlier->decoder);
}

/* A quoted line must be followed by its closing quote, and must not be a member's name. */
static bool closes_value(struct span rest)
{
    for (int i = 0; i < 4; i++)
        escaped_accept(&rest, "=\r\n");
    if (!escaped_accept(&rest, "\"'"))
        return false;
    while (escaped_accept(&rest, BLANKS))
        ;
    return !escaped_accept(&rest, ":");
}

/* Most separators repeat the first one byte for byte, and so need no parsing. */
static bool repeats_separator(const struct reader *reader)
{
    struct span first = {reader->separator_at, reader->separator.len};
    return first.len && !reader->separator.margin.len && reader->rest.len > first.len &&
           span_equals(span_head(reader->rest, first.len), first) &&
           ascii_is_alnum(reader->rest.ptr[first.len]);
}

static struct separator next_separator(const struct reader *reader)
{
    if (repeats_separator(reader))
        return reader->separator;
    if (reader->lines > 1)
        return separator_read(reader->rest, reader->separator.margin);
    /* Every separator starts with one of these, and finding the margin is slow. */
    if (!ascii_is_one_of(escaped_char_at(reader->rest).c, BLANKS "\"'\\"))
        return (struct separator){0};
    /* Long lines with the same label and no known format are more likely separate values. */
    const struct run_options *options = reader->options;
    bool may_have_margin =
        reader->last.symbols < LONG_LINE || options->format || options->symbols_max;
    return separator_read(reader->rest,
                          may_have_margin ? separator_lead(options->before) : NO_SPAN);
}

static bool peek(const struct reader *reader, struct next_line *next)
{
    if (!symbols_left(reader, 1))
        return false;
    bool is_second = reader->lines == 1;
    bool is_long = reader->last.symbols >= LONG_LINE;
    next->separator = next_separator(reader);
    if (!next->separator.len || (next->separator.quoted && is_long) ||
        (!is_second && !separators_are_alike(&next->separator, &reader->separator)))
        return false;

    /* The first line may be narrower than the rest, since other text can come before the
     * payload. */
    size_t widest = is_second ? reader->last.symbols + LONG_LINE : reader->width;
    struct span text = span_skip(reader->rest, next->separator.len);
    next->alphabet = reader->alphabet;
    next->line = line_read(text, &next->alphabet, symbols_left(reader, widest + 1));
    return next->line.symbols && next->line.symbols <= widest &&
           (!next->separator.quoted || closes_value(span_skip(text, next->line.text.len)));
}

/* Count the padding characters that follow, and move `*rest` past them. */
static size_t read_padding(const struct reader *reader, struct span *rest)
{
    size_t remainder = reader->decoder.symbols % 4;
    size_t wanted = reader->options->is_fragment ? 2 : remainder < 2 ? 0 : 4 - remainder;
    size_t count = 0;
    for (; count < wanted; count++) {
        struct span after = *rest;
        if (reader->lines > 1 && reader->last.symbols + count == reader->width) {
            struct separator separator = separator_read(after, reader->separator.margin);
            if (separators_are_alike(&separator, &reader->separator))
                after = span_skip(after, separator.len);
        }
        if (!escaped_accept(&after, "="))
            break;
        *rest = after;
    }
    return count;
}

/* Does padding follow? The "=" of "key=value" does not count. */
static bool is_padded(const struct reader *reader)
{
    struct span rest = reader->rest;
    return read_padding(reader, &rest) && !ascii_is_alnum(escaped_char_at(rest).c);
}

/* Base64 mixes capitals, small letters and digits, or repeats one letter where the bytes are all
 * the same. A word does neither. */
static bool is_word(struct span text)
{
    unsigned kinds = 0;
    if (text.len >= WORD_MAX)
        return false;
    for (size_t i = text.len && ascii_is_upper(text.ptr[0]); i < text.len; i++) {
        char c = text.ptr[i];
        if (i >= 2 && !ascii_is_digit(c) && c == text.ptr[i - 1] && c == text.ptr[i - 2])
            return false;
        kinds |= (unsigned)(ascii_is_lower(c) | ascii_is_upper(c) << 1 | ascii_is_digit(c) << 2);
    }
    return (kinds & (kinds - 1)) == 0;
}

static bool last_line_has_signature(const struct reader *before, const struct reader *reader)
{
    struct span line = span_skip(decoder_bytes(&reader->decoder), decoder_size(&before->decoder));
    const struct media_format *format = media_format_match(line);
    return format && format->signature.len > 2 && before->decoder.symbols % 4 == 0;
}

/* Would the file be complete without the last line? That line is removed, and then decoded
 * again. */
static enum ending ending_before(const struct reader *before, struct reader *reader)
{
    struct line last = reader->last;
    decoder_rewind(&reader->decoder, &before->decoder);
    enum ending ending = ending_of(reader);
    decoder_add(&reader->decoder, last);
    return ending;
}

/* The line that was just taken is the last. Is it the end of the payload, or an ordinary word that
 * follows the payload? */
static bool is_tail(const struct reader *before, struct reader *reader)
{
    enum ending was = ending_before(before, reader);
    enum ending is = ending_of(reader);
    if (was == ENDING_HERE || is == ENDING_HERE)
        return is == ENDING_HERE;
    bool is_full = reader->last.symbols == before->last.symbols;
    bool is_whole = reader->decoder.symbols % 4 == 0 || reader->alphabet == CLASS_URL_SAFE;
    if (is_full || is_padded(reader) || reader->separator.quoted || run_is_cut_by(reader->rest))
        return true;
    if (was == ENDING_UNKNOWN && !is_whole && !reader->options->is_fragment &&
        reader->last.symbols < WORD_MAX)
        return ascii_is_one_of(escaped_char_at(reader->rest).c, "\"')") &&
               !is_word(reader->last.text);
    return !is_word(reader->last.text) || ascii_is_one_of(escaped_char_at(reader->rest).c, ")");
}

/* May the line just taken follow a long first line? */
static bool continues_long_line(const struct reader *before, struct reader *reader)
{
    enum ending was = ending_before(before, reader);
    if (last_line_has_signature(before, reader))
        return false;
    if (was == ENDING_HERE) /* as audio does after every frame */
        return reader->last.symbols == before->last.symbols;
    if (was == ENDING_MISSING && ending_of(reader) != ENDING_MISSING)
        return true;
    return reader->last.symbols >= before->last.symbols ||
           (reader->last.symbols >= WORD_MAX && (was == ENDING_MISSING || is_padded(reader)));
}

/* The fast path for the middle of plainly wrapped base64, where all the lines are alike. */
struct stride {
    struct span gap; /* the bytes before each line */
    size_t width;
    enum byte_class alphabet;
};

static bool starts_with_line(const struct stride *stride, struct span text)
{
    struct span line = span_head(span_skip(text, stride->gap.len), stride->width + 1);
    return span_equals(span_head(text, stride->gap.len), stride->gap) &&
           simd->count(line, stride->alphabet) == stride->width;
}

/* Decode such lines from the start of `text`, and return how many. Two kinds are left to the slow
 * path: the last full line, and a line that starts with a file's signature. */
static size_t stride_decode(const struct stride *stride, struct span text, struct decoder *decoder)
{
    if (stride->width % 4 || decoder->symbols % 4 || !starts_with_line(stride, text))
        return 0;
    size_t step = stride->gap.len + stride->width;
    size_t size = stride->width / 4 * 3;
    size_t lines = 0;
    for (; decoder_size(decoder) + size <= decoder->size_max &&
           starts_with_line(stride, span_skip(text, step));
         text = span_skip(text, step), lines++) {
        char *room = buf_reserve(decoder->out, size);
        if (!room)
            break;
        simd->decode(text.ptr + stride->gap.len, stride->width / 4, (uint8_t *)room);
        if (media_format_match((struct span){room, size}))
            break;
        buf_advance(decoder->out, size);
        decoder->symbols += stride->width;
    }
    return lines;
}

static bool take_plain_lines(struct reader *reader)
{
    if (reader->separator.margin.len || reader->separator.quoted)
        return false;
    struct stride stride = {
        {reader->separator_at, reader->separator.len}, reader->width, reader->alphabet};
    size_t lines = stride_decode(&stride, reader->rest, &reader->decoder);
    if (!lines)
        return false;
    reader->lines += lines;
    reader->rest = span_skip(reader->rest, lines * (stride.gap.len + stride.width));
    reader->last.text = (struct span){reader->rest.ptr - stride.width, stride.width};
    return true;
}

static void read_more_lines(struct reader *reader)
{
    int checks = ENDING_CHECKS_MAX;
    struct next_line next;
    for (bool more = peek(reader, &next); more;) {
        struct reader before = *reader;
        take(reader, &next);
        more = reader->last.symbols == reader->width && reader->width >= WRAP_WIDTH_MIN &&
               peek(reader, &next);
        if (reader->options->symbols_max)
            continue;
        bool belongs = before.lines > 1 || before.last.symbols < LONG_LINE ||
                       continues_long_line(&before, reader);
        if (belongs && !more)
            belongs = is_tail(&before, reader);
        else if (belongs && checks && last_line_has_signature(&before, reader) && checks--)
            belongs = ending_before(&before, reader) != ENDING_HERE;
        if (!belongs) {
            put_back(reader, &before);
            return;
        }
        if (more && take_plain_lines(reader))
            more = peek(reader, &next);
    }
}

/* Give back a word that touches the end of an unpadded file, as in "PAYLOAD/next". */
static void release_touching_word(struct reader *reader, const struct reader *empty)
{
    struct span bytes = decoder_bytes(&reader->decoder);
    size_t extent = bytes.len < SIGNATURE_BYTES
                        ? EXTENT_UNKNOWN
                        : media_format_extent(reader->options->format, bytes);
    if (extent == EXTENT_UNKNOWN || extent == EXTENT_BEYOND)
        return;
    size_t symbols = (extent * 4 + 2) / 3;
    size_t extra = reader->decoder.symbols - symbols;
    if (!extra || extra >= WORD_MAX || !is_word(span_tail(reader->last.text, extra)))
        return;
    put_back(reader, empty);
    struct next_line first = {.alphabet = CLASS_ALNUM};
    first.line = line_read(reader->rest, &first.alphabet, symbols);
    take(reader, &first);
}

struct run run_read(struct span text, const struct run_options *options, struct buf *scratch)
{
    buf_truncate(scratch, 0);
    const struct reader empty = {.options = options,
                                 .rest = text,
                                 .decoder = {.out = scratch, .size_max = options->size_max}};
    struct reader reader = empty;
    struct next_line first = {.alphabet = CLASS_ALNUM};
    first.line = line_read(text, &first.alphabet, symbols_left(&reader, SIZE_MAX));
    take(&reader, &first);
    read_more_lines(&reader);

    struct run run = {0};
    if (!is_padded(&reader) && !options->symbols_max) {
        run.ending = ending_of(&reader);
        if (run.ending == ENDING_UNKNOWN && reader.lines == 1)
            release_touching_word(&reader, &empty);
    }
    run.padding = read_padding(&reader, &reader.rest);
    run.text = span_between(text.ptr, reader.rest.ptr);
    run.gap = (struct span){reader.separator_at, reader.separator.len};
    run.is_url_safe = reader.alphabet == CLASS_URL_SAFE;
    run.symbols = reader.decoder.symbols;
    run.size = decoder_size(&reader.decoder);
    run.bytes = decoder_bytes(&reader.decoder);
    return run;
}

bool run_is_cut_by(struct span text)
{
    static const char *const ellipses[] = {"...", "\xE2\x80\xA6", "\\u2026", "\\\\u2026"};
    static const char *const words[] = {"truncat", "omitted", "elided", "snip"};
    text = span_head(text, 96);
    while (escaped_accept(&text, BLANKS))
        ;
    bool is_bracketed = escaped_accept(&text, "[(<") && !span_starts(text, "media omitted");
    for (size_t i = 0; i < COUNT_OF(ellipses); i++)
        if (span_starts(text, ellipses[i]))
            return true;
    for (size_t i = 0; is_bracketed && i < COUNT_OF(words); i++)
        if (span_find_nocase(span_head(text, 32), words[i]))
            return true;
    return false;
}
