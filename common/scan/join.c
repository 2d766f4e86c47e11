#include "common/scan/join.h"

#include "common/base/ascii.h"
#include "common/scan/escape.h"
#include "common/scan/line.h"
#include "common/scan/separator.h"

enum {
    PIECE_MAX = 65536,
    WORD_MIN = 3,
    /* A piece that repeats this many of the first piece's characters starts another file. */
    HEAD_CHARS = 8
};

struct joint {
    struct span gap;
    /* 1 if the gap starts with the plus sign that psql puts at the end of a continued line. */
    size_t mark;
};

struct pieces {
    struct decoder decoder;
    enum byte_class alphabet;
    size_t count;
    struct span rest;
};

/* Return the text from the start of `text` to the next piece, or absent. `glued` is the letters and
 * digits that touch the first piece, such as the end of a colour code. If they also touch the next
 * piece, they belong to the gap. */
static struct span find_gap(struct span text, struct span glued)
{
    for (struct span rest = text; rest.len && rest.ptr - text.ptr < SEPARATOR_MAX;) {
        struct line word = line_read_any(rest, WRAP_WIDTH_MIN);
        if (word.symbols == WRAP_WIDTH_MIN) {
            bool is_glued = span_equals(span_head(rest, glued.len), glued);
            return span_between(text.ptr, rest.ptr + (is_glued ? glued.len : 0));
        }
        rest = span_skip(rest, word.symbols ? word.text.len : escaped_char_at(rest).len);
    }
    return NO_SPAN;
}

static bool has_word(struct span gap)
{
    size_t letters = 0;
    for (struct escaped_char next; letters < WORD_MIN && (next = escaped_char_at(gap)).len;
         gap = span_skip(gap, next.len))
        letters = ascii_is_lower(ascii_lower(next.c)) || !next.c ? letters + 1 : 0;
    return letters == WORD_MIN;
}

/* Can the gaps be hidden behind a reference? Any JSON around the pieces must stay valid without
 * them. A gap that occurs only once may be a key or a warning, which the model should see. */
static bool can_go(struct span gap, size_t times)
{
    bool is_quoted = span_has(gap, "\"");
    if (times == 1 && (has_word(gap) || (is_quoted && span_has(gap, ":"))))
        return false;
    return !is_quoted || (span_count(gap, '{') == span_count(gap, '}') &&
                          span_count(gap, '[') == span_count(gap, ']'));
}

static bool goes_on(struct span rest, struct span gap, struct span head)
{
    struct span next = span_skip(rest, gap.len);
    return span_equals(span_head(rest, gap.len), gap) && line_read_any(next, 1).symbols &&
           !span_equals(span_head(next, head.len), head);
}

static struct pieces read_pieces(struct span text, struct joint joint, size_t symbols_max,
                                 struct decoder decoder)
{
    struct pieces pieces = {.decoder = decoder, .alphabet = CLASS_ALNUM, .rest = text};
    for (bool more = true; more; pieces.count++) {
        size_t left = symbols_max - pieces.decoder.symbols;
        struct line line = line_read(pieces.rest, &pieces.alphabet, left);
        if (!line.symbols)
            break;
        struct span gap_on = span_skip(pieces.rest, line.text.len - joint.mark);
        more = line.symbols < left + joint.mark &&
               goes_on(gap_on, joint.gap, span_head(text, HEAD_CHARS));
        if (more)
            line =
                (struct line){span_between(line.text.ptr, gap_on.ptr), line.symbols - joint.mark};
        decoder_add(&pieces.decoder, line);
        pieces.rest = span_skip(pieces.rest, line.text.len + (more ? joint.gap.len : 0));
    }
    return pieces;
}

/* Take all of the padding or none of it. The "=" of "=3D" is not padding, but the start of a
 * quoted-printable escape. */
static size_t read_padding(struct span *rest, size_t symbols)
{
    size_t wanted = (4 - symbols % 4) % 4;
    struct span after = *rest;
    for (size_t i = 0; i < wanted; i++)
        if (!escaped_accept(&after, "=") || span_starts(after, "3D"))
            return 0;
    *rest = after;
    return wanted;
}

static bool read_file(struct span text, struct joint joint, const struct run_options *options,
                      struct buf *scratch, struct run *run, const char **reached)
{
    struct decoder empty = {.out = scratch, .size_max = options->size_max};
    struct pieces pieces = read_pieces(text, joint, SIZE_MAX - 1, empty);
    *reached = pieces.rest.ptr > *reached ? pieces.rest.ptr : *reached;
    struct span bytes = decoder_bytes(&pieces.decoder);
    size_t extent = media_format_prove(bytes) ? media_format_extent(options->format, bytes) : 0;
    if (extent == EXTENT_UNKNOWN || extent > bytes.len)
        return false;
    size_t symbols = (extent * 4 + 2) / 3;
    if (symbols < pieces.decoder.symbols) /* the last piece was a word after the file */
        pieces = read_pieces(text, joint, symbols, empty);
    if (pieces.count < 2 || !can_go(joint.gap, pieces.count - 1) ||
        line_read_any(pieces.rest, 1).symbols > joint.mark)
        return false;
    *run = (struct run){.gap = joint.gap,
                        .is_url_safe = pieces.alphabet == CLASS_URL_SAFE,
                        .symbols = symbols,
                        .padding = read_padding(&pieces.rest, symbols),
                        .size = extent,
                        .bytes = decoder_bytes(&pieces.decoder),
                        .ending = ENDING_HERE};
    run->text = span_between(text.ptr, pieces.rest.ptr);
    return true;
}

bool join_could_improve(const struct run *run)
{
    struct span head = span_head(run->text, SEPARATOR_MAX);
    return (!run->padding && run->ending != ENDING_HERE) || span_has(head, "+\n") ||
           span_has(head, "+\\");
}

bool join_read(struct span text, const struct run_options *options, struct buf *scratch,
               struct run *run, const char **reached)
{
    struct line first = line_read_any(text, PIECE_MAX);
    struct span glued = escaped_last_word(options->before, "+/-_", WRAP_WIDTH_MIN);
    struct span gap = find_gap(span_skip(text, first.text.len), glued);
    *reached = span_end(first.text);
    if (first.symbols == PIECE_MAX || !gap.len)
        return false;
    struct joint marked = {{gap.ptr - 1, gap.len + 1}, 1};
    return (span_ends(first.text, "+") && !span_ends(first.text, "\\+") &&
            read_file(text, marked, options, scratch, run, reached)) ||
           read_file(text, (struct joint){gap, 0}, options, scratch, run, reached);
}
