#include "common/scan/run.h"

#include "common/base/ascii.h"
#include "common/scan/escape.h"
#include "common/scan/line.h"
#include "common/scan/separator.h"

enum {
    /* Wrapped lines are rarely this long, so the next line must pass continues_long_line(). */
    LONG_LINE = 256,
    WORD_MAX = 32,
    ENDING_CHECKS_MAX = 16, /* a limit, since each check reads the whole file */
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

static struct reader read_first_line(struct span text, const struct run_options *options,
                                     struct buf *scratch, size_t most)
{
    struct reader reader = {.options = options,
                            .alphabet = CLASS_ALNUM,
                            .decoder = {.out = scratch, .size_max = options->size_max},
                            .lines = 1};
    reader.last = line_read(text, &reader.alphabet, symbols_left(&reader, most));
    reader.rest = span_skip(text, reader.last.text.len);
    decoder_add(&reader.decoder, reader.last);
    return reader;
}

/* A quoted line must be followed by its closing quote, and must not be a member's name. */
static bool closes_value(struct span rest)
{
    for (int i = 0; i < 4; i++)
        escaped_accept(&rest, "=\r\n");
    if (!escaped_accept(&rest, "\"'"))
        return false;
    escaped_skip(&rest, BLANKS);
    return !escaped_accept(&rest, ":");
}

/* Most separators repeat the first one byte for byte, and so need no parsing. */
static bool repeats_separator(const struct reader *reader)
{
    struct span first = reader->separator.text;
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

/* If another line may follow, make `*next` the state after it, with that line not yet decoded. */
static bool peek(const struct reader *reader, struct reader *next)
{
    if (!symbols_left(reader, 1))
        return false;
    bool is_second = reader->lines == 1;
    struct separator separator = next_separator(reader);
    if (!separator.text.len || (separator.quoted && reader->last.symbols >= LONG_LINE) ||
        (!is_second && !separators_are_alike(&separator, &reader->separator)))
        return false;

    /* The first line may be narrower than the rest, since other text can come before the
     * payload. */
    size_t widest = is_second ? reader->last.symbols + LONG_LINE : reader->width;
    struct span text = span_skip(reader->rest, separator.text.len);
    *next = *reader;
    next->last = line_read(text, &next->alphabet, symbols_left(reader, widest + 1));
    next->rest = span_skip(text, next->last.text.len);
    if (next->lines++ == 1) {
        next->separator = separator;
        next->width = next->last.symbols;
    }
    return next->last.symbols && next->last.symbols <= widest &&
           (!separator.quoted || closes_value(next->rest));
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
                after = span_skip(after, separator.text.len);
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

/* The line that was just taken is the last. Is it the end of the payload, or an ordinary word that
 * follows the payload? */
static bool is_tail(const struct reader *before, const struct reader *reader)
{
    enum ending was = ending_of(before);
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
static bool continues_long_line(const struct reader *before, const struct reader *reader)
{
    enum ending was = ending_of(before);
    if (last_line_has_signature(before, reader))
        return false;
    if (was == ENDING_HERE) /* an audio file may end after any frame */
        return reader->last.symbols == before->last.symbols;
    if (was == ENDING_MISSING && ending_of(reader) != ENDING_MISSING)
        return true;
    return reader->last.symbols >= before->last.symbols ||
           (reader->last.symbols >= WORD_MAX && (was == ENDING_MISSING || is_padded(reader)));
}

static bool starts_with_plain_line(const struct reader *reader, struct span text)
{
    struct span gap = reader->separator.text;
    struct span line = span_head(span_skip(text, gap.len), reader->width + 1);
    return span_equals(span_head(text, gap.len), gap) &&
           simd->count(line, reader->alphabet) == reader->width;
}

/* The fast path for the middle of plainly wrapped base64, where all the lines are alike. Two kinds
 * are left to the slow path: the last full line, and a line that starts with a file's signature. */
static bool take_plain_lines(struct reader *reader)
{
    struct decoder *decoder = &reader->decoder;
    size_t width = reader->width;
    if (reader->separator.margin.len || reader->separator.quoted || width % 4 ||
        decoder->symbols % 4 || !starts_with_plain_line(reader, reader->rest))
        return false;
    size_t lines_before = reader->lines;
    size_t size = width / 4 * 3;
    for (; decoder_size(decoder) + size <= decoder->size_max; reader->lines++) {
        struct span line = {reader->rest.ptr + reader->separator.text.len, width};
        struct span rest = span_from(reader->rest, line.ptr + width);
        char *room = buf_reserve(decoder->out, size);
        if (!room || !starts_with_plain_line(reader, rest))
            break;
        simd->decode(line.ptr, width / 4, (uint8_t *)room);
        if (media_format_match((struct span){room, size}))
            break;
        buf_advance(decoder->out, size);
        decoder->symbols += width;
        reader->last.text = line;
        reader->rest = rest;
    }
    return reader->lines > lines_before;
}

static void read_more_lines(struct reader *reader)
{
    int checks = ENDING_CHECKS_MAX;
    struct reader next;
    for (bool more = peek(reader, &next); more;) {
        struct reader before = *reader;
        *reader = next;
        decoder_add(&reader->decoder, reader->last);
        more = reader->last.symbols == reader->width && reader->width >= WRAP_WIDTH_MIN &&
               peek(reader, &next);
        if (reader->options->symbols_max)
            continue;
        bool belongs = before.lines > 1 || before.last.symbols < LONG_LINE ||
                       continues_long_line(&before, reader);
        if (belongs && !more)
            belongs = is_tail(&before, reader);
        else if (belongs && checks && last_line_has_signature(&before, reader) && checks--)
            belongs = ending_of(&before) != ENDING_HERE;
        if (!belongs) {
            *reader = before;
            return;
        }
        if (more && take_plain_lines(reader))
            more = peek(reader, &next);
    }
}

/* Give back a word that touches the end of an unpadded file, as in "PAYLOAD/next". */
static void release_touching_word(struct reader *reader, struct span text)
{
    struct span bytes = decoder_bytes(&reader->decoder);
    size_t extent = bytes.len < SIGNATURE_BYTES
                        ? EXTENT_UNKNOWN
                        : media_format_extent(reader->options->format, bytes);
    if (extent == EXTENT_UNKNOWN || extent == EXTENT_BEYOND)
        return;
    size_t symbols = (extent * 4 + 2) / 3;
    size_t extra = reader->decoder.symbols - symbols;
    if (extra && extra < WORD_MAX && is_word(span_tail(reader->last.text, extra)))
        *reader = read_first_line(text, reader->options, reader->decoder.out, symbols);
}

struct run run_read(struct span text, const struct run_options *options, struct buf *scratch)
{
    struct reader reader = read_first_line(text, options, scratch, SIZE_MAX);
    read_more_lines(&reader);

    struct run run = {0};
    if (!is_padded(&reader) && !options->symbols_max) {
        run.ending = ending_of(&reader);
        if (run.ending == ENDING_UNKNOWN && reader.lines == 1)
            release_touching_word(&reader, text);
    }
    run.padding = read_padding(&reader, &reader.rest);
    run.text = span_between(text.ptr, reader.rest.ptr);
    run.gap = reader.separator.text;
    run.is_url_safe = reader.alphabet == CLASS_URL_SAFE;
    run.symbols = reader.decoder.symbols;
    run.size = decoder_size(&reader.decoder);
    run.bytes = decoder_bytes(&reader.decoder);
    return run;
}

bool run_is_cut_by(struct span text)
{
    static const char *const ellipses[] = {"...", "\xE2\x80\xA6", "\\u2026", "\\\\u2026", NULL};
    static const char *const words[] = {"truncat", "omitted", "elided", "snip"};
    text = span_head(text, 96);
    escaped_skip(&text, BLANKS);
    bool is_bracketed = escaped_accept(&text, "[(<") && !span_starts(text, "media omitted");
    for (size_t i = 0; is_bracketed && i < COUNT_OF(words); i++)
        if (span_find_nocase(span_head(text, 32), words[i]))
            return true;
    return span_matches_any(text, span_starts, ellipses);
}
