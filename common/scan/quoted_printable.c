#include "common/scan/quoted_printable.h"

#include "common/scan/escape.h"
#include "common/scan/line.h"

enum {
    WIDTH_MAX = 80, /* the standard says 76, and some mailers write a little more */
    HEADER_REACH = 256,
};

static bool skip_soft_break(struct span *rest)
{
    struct span after = *rest;
    if (!escaped_accept(&after, "="))
        return false;
    escaped_accept(&after, "\r");
    if (!escaped_accept(&after, "\n"))
        return false;
    *rest = after;
    return true;
}

static struct span trim_soft_break(struct span text)
{
    struct span line = escaped_trim_end(text, "\r\n", 2);
    struct span joined = escaped_trim_end(line, "=", 1);
    return line.len < text.len && joined.len < line.len ? joined : text;
}

const char *quoted_printable_find(struct span text, struct span line,
                                  struct declaration *declaration)
{
    struct span after = span_from(text, span_end(line));
    if (!skip_soft_break(&after))
        return NULL;
    /* The line before may hold the first few symbols, too few to have been noticed. */
    struct span before = span_between(text.ptr, line.ptr);
    struct span joined = trim_soft_break(before);
    struct span lead_in = escaped_last_word(joined, "+/", WRAP_WIDTH_MIN);
    if (joined.len < before.len && lead_in.len)
        before = span_between(text.ptr, lead_in.ptr);

    char header[HEADER_REACH];
    const char *origins[HEADER_REACH];
    size_t at = HEADER_REACH;
    for (struct span rest = before; at && (rest = trim_soft_break(rest)).len; rest.len--) {
        origins[--at] = span_end(rest) - 1;
        header[at] = *origins[at];
    }
    if (line_read_any(line, WIDTH_MAX).symbols == WIDTH_MAX ||
        !declaration_read_data_uri((struct span){header + at, HEADER_REACH - at}, declaration) ||
        !declaration->header.ptr)
        return NULL;
    declaration->header = span_between(origins[declaration->header.ptr - header], span_end(before));
    return span_end(before);
}

struct run quoted_printable_read(struct span text, const struct run_options *options,
                                 struct buf *scratch)
{
    struct decoder decoder = {.out = scratch, .size_max = options->size_max};
    enum byte_class alphabet = CLASS_ALNUM;
    struct run run = {.text = span_head(text, 0)};
    struct span rest = text;
    do {
        size_t left = options->symbols_max ? options->symbols_max - decoder.symbols : SIZE_MAX;
        struct line line = line_read(rest, &alphabet, left);
        if (!line.symbols)
            break;
        if (decoder.symbols && !run.gap.len)
            run.gap = span_between(span_end(run.text), rest.ptr);
        decoder_add(&decoder, line);
        rest = span_skip(rest, line.text.len);
        run.text = span_between(text.ptr, rest.ptr);
    } while (skip_soft_break(&rest));

    for (; (decoder.symbols + run.padding) % 4 >= 2; run.padding++) {
        skip_soft_break(&rest);
        if (!escaped_accept(&rest, "=") || !span_accept(&rest, "3D"))
            break;
        run.text = span_between(text.ptr, rest.ptr);
    }
    run.is_url_safe = alphabet == CLASS_URL_SAFE;
    run.symbols = decoder.symbols;
    run.size = decoder_size(&decoder);
    run.bytes = decoder_bytes(&decoder);
    run.ending = run_ending(options->format, run.bytes);
    return run;
}
