#include "common/scan/line.h"

#include "common/base/ascii.h"
#include "common/scan/escape.h"

static bool admit(enum byte_class *alphabet, char c)
{
    if (*alphabet == CLASS_ALNUM && ascii_is_one_of(c, "+/-_"))
        *alphabet = c == '+' || c == '/' ? CLASS_STANDARD : CLASS_URL_SAFE;
    return simd_classes[(uint8_t)c] & *alphabet;
}

struct line line_read(struct span text, enum byte_class *alphabet, size_t most)
{
    struct span rest = text;
    size_t symbols = 0;
    for (;; symbols++) {
        size_t plain = simd->count(span_head(rest, most - symbols), *alphabet);
        symbols += plain;
        rest = span_skip(rest, plain);
        struct escaped_char next = escaped_char_at(rest);
        if (symbols == most || !admit(alphabet, next.c))
            return (struct line){span_head(text, text.len - rest.len), symbols};
        rest = span_skip(rest, next.len);
    }
}

struct line line_read_any(struct span text, size_t most)
{
    enum byte_class both = CLASS_STANDARD | CLASS_URL_SAFE;
    return line_read(text, &both, most);
}

static void decode(struct buf *out, const char *symbols, size_t quads)
{
    char *room = quads ? buf_reserve(out, quads * 3) : NULL;
    if (room) {
        simd->decode(symbols, quads, (uint8_t *)room);
        buf_advance(out, quads * 3);
    }
}

static void add_plain(struct decoder *decoder, struct span symbols)
{
    size_t held = decoder->symbols % 4;
    decoder->symbols += symbols.len;
    if (held) {
        struct span filler = span_head(symbols, 4 - held);
        memcpy(decoder->carry + held, filler.ptr, filler.len);
        if (held + filler.len < 4)
            return;
        decode(decoder->out, decoder->carry, 1);
        symbols = span_skip(symbols, filler.len);
    }
    decode(decoder->out, symbols.ptr, symbols.len / 4);
    memcpy(decoder->carry, span_tail(symbols, symbols.len % 4).ptr, symbols.len % 4);
}

void decoder_add(struct decoder *decoder, struct line line)
{
    struct decoder counted = {.symbols = decoder->symbols + line.symbols};
    if (!line.symbols || decoder_size(&counted) > decoder->size_max) {
        decoder->symbols = counted.symbols;
        return;
    }
    buf_truncate(decoder->out, decoder->symbols / 4 * 3);
    bool is_plain = line.symbols == line.text.len;
    for (struct span rest = line.text; rest.len;) {
        size_t plain = is_plain ? rest.len : simd->count(rest, CLASS_STANDARD);
        struct escaped_char next = escaped_char_at(span_skip(rest, plain));
        add_plain(decoder, span_head(rest, plain));
        if (next.len)
            add_plain(decoder, (struct span){&next.c, 1});
        rest = span_skip(rest, plain + next.len);
    }
    /* An unfinished group of four symbols is decoded now, and again when the next line finishes
     * it. */
    size_t held = decoder->symbols % 4;
    memset(decoder->carry + held, 'A', 4 - held);
    decode(decoder->out, decoder->carry, held > 0);
}

struct span decoder_bytes(const struct decoder *decoder)
{
    size_t size = decoder_size(decoder);
    bool is_there = size <= decoder->size_max && !decoder->out->failed;
    return is_there ? span_head(buf_span(decoder->out), size) : NO_SPAN;
}
