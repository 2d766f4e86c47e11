#include "common/scan/scanner.h"

#include "common/base/ascii.h"
#include "common/base/content.h"
#include "common/scan/cluster.h"
#include "common/scan/escape.h"
#include "common/scan/join.h"
#include "common/scan/line.h"
#include "common/scan/numbers.h"
#include "common/scan/quoted_printable.h"
#include "common/scan/separator.h"
#include "common/scan/signed_url.h"

enum {
    /* How far into a line we look for a payload, which may follow a path or the + of a diff. */
    PROBE_REACH = 128,
    NEXT_LINE_REACH = 256,
    /* The symbols that encode a signature, which must be on one line. */
    SIGNATURE_SYMBOLS = SIGNATURE_BYTES / 3 * 4,
    REFUSALS_MAX = 4,
    LINE_BREAK_MAX = 16, /* with the next line's indentation */
    UNDECODED_CHARS_MIN = 6 << 20,
};

void scanner_release(struct scanner *scanner)
{
    buf_release(&scanner->scratch);
}

/* The text from the end of the last payload to `at`. */
static struct span text_before(const struct scanner *scanner, const char *at)
{
    return span_between(scanner->text.ptr + scanner->last_end, at);
}

static struct span text_from(const struct scanner *scanner, const char *at)
{
    return span_from(scanner->text, at);
}

/* Move the memory of `bytes` to the scanner's scratch space. */
static void keep_bytes(struct scanner *scanner, struct buf *bytes)
{
    buf_release(&scanner->scratch);
    scanner->scratch = buf_take(bytes);
}

/* Move past a payload. */
static bool accept(struct scanner *scanner, const struct payload *payload, bool is_cut)
{
    scanner->last_end = (size_t)(span_end(payload->text) - scanner->text.ptr);
    scanner->at = scanner->at > scanner->last_end ? scanner->at : scanner->last_end;
    scanner->mark_at = scanner->mark_at > scanner->last_end ? scanner->mark_at : scanner->last_end;
    scanner->was_cut = is_cut;
    scanner->lines.count = 0;
    return true;
}

static bool is_known(const struct scanner *scanner, struct span signature)
{
    for (struct span rest = scanner->known_heads; rest.len; rest = span_skip(rest, SIGNATURE_BYTES))
        if (span_equals(span_head(rest, SIGNATURE_BYTES), signature))
            return true;
    return false;
}

/* ---- Judging one place where base64 may start ---- */

struct candidate {
    const char *start;
    const char *value; /* the start of the value that it is in */
    struct run (*read)(struct span text, const struct run_options *options, struct buf *scratch);
    char signature[SIGNATURE_BYTES];
    size_t signature_len;
    const struct media_format *format; /* if proven */
    bool is_double;                    /* it is proven to be base64 of a file's base64 */
    struct declaration declaration;
};

static struct span signature_of(const struct candidate *candidate)
{
    return (struct span){candidate->signature, candidate->signature_len};
}

static struct run read_head(struct scanner *scanner, const struct candidate *candidate, size_t size)
{
    struct run_options options = {.before = text_before(scanner, candidate->start),
                                  .symbols_max = size / 3 * 4,
                                  .size_max = size};
    return candidate->read(text_from(scanner, candidate->start), &options, &scanner->scratch);
}

/* Nearly every candidate is rejected by its first bytes, so plain base64 has a fast path here. */
static void read_signature(struct scanner *scanner, struct candidate *candidate)
{
    struct span symbols = span_head(text_from(scanner, candidate->start), SIGNATURE_SYMBOLS);
    candidate->signature_len = SIGNATURE_BYTES;
    if (simd->count(symbols, CLASS_STANDARD) == SIGNATURE_SYMBOLS) {
        simd->decode(symbols.ptr, SIGNATURE_BYTES / 3, (uint8_t *)candidate->signature);
        return;
    }
    struct span head = read_head(scanner, candidate, SIGNATURE_BYTES).bytes;
    candidate->signature_len = head.len;
    if (head.len)
        memcpy(candidate->signature, head.ptr, head.len);
}

/* Is `bytes` the base64 of a file? If so `*inner` is that base64, decoded into `scratch`. */
static bool read_inner_base64(const struct scanner *scanner, struct span bytes, struct buf *scratch,
                              struct run *inner)
{
    struct run_options options = {.symbols_max = PROOF_BYTES / 3 * 4, .size_max = bytes.len};
    if (simd->count(span_head(bytes, SIGNATURE_SYMBOLS), CLASS_STANDARD | CLASS_URL_SAFE) <
        SIGNATURE_SYMBOLS)
        return false;
    struct span head = run_read(bytes, &options, scratch).bytes;
    options.format = media_format_prove(head);
    if (!options.format && !is_known(scanner, span_head(head, SIGNATURE_BYTES)))
        return false;
    options.symbols_max = 0;
    *inner = run_read(bytes, &options, scratch);
    return true;
}

/* Check whether the candidate decodes to a known signature and a valid header. That reads far
 * ahead, so each format gets only a few failed tries in one stretch of text. Otherwise a text that
 * is full of signatures would have each line read a hundred times. */
static void prove(struct scanner *scanner, struct candidate *candidate)
{
    read_signature(scanner, candidate);
    struct span signature = signature_of(candidate);
    const struct media_format *format = media_format_guess(signature);
    if (!format)
        return;
    bool may_be_double = simd->count(signature, CLASS_STANDARD | CLASS_URL_SAFE) == SIGNATURE_BYTES;
    struct refusals *refusals =
        &scanner->refusals[may_be_double ? MEDIA_FORMATS_MAX : media_format_number(format)];
    if (candidate->start >= scanner->text.ptr + refusals->until)
        refusals->count = 0;
    if (refusals->count == REFUSALS_MAX)
        return;
    struct run head = read_head(scanner, candidate, may_be_double ? 2 * PROOF_BYTES : PROOF_BYTES);
    candidate->format = media_format_prove(head.bytes);
    CLEANUP(buf_release) struct buf inner = {0};
    candidate->is_double = !candidate->format && may_be_double &&
                           read_inner_base64(scanner, head.bytes, &inner, &(struct run){0});
    if (!candidate->format && !candidate->is_double && !refusals->count++)
        refusals->until = (size_t)(span_end(head.text) - scanner->text.ptr);
}

/* Any long word can be read as base64, but it then decodes to noise, with control characters. */
static bool is_text(struct span bytes)
{
    bool has_blank = false;
    for (size_t i = 0; i < bytes.len; i++) {
        if ((unsigned char)bytes.ptr[i] < ' ' && !ascii_is_one_of(bytes.ptr[i], "\t\n\f\r\x1B"))
            return false;
        has_blank |= ascii_is_space(bytes.ptr[i]);
    }
    return has_blank;
}

/* Reading the text further away is slow, so it is done only for a value that is long enough. */
static void read_context(struct scanner *scanner, struct candidate *candidate)
{
    const char *start = candidate->start;
    struct declaration *declaration = &candidate->declaration;
    if (scanner->symbols_max) { /* the caller only asks whether it may be a payload */
        declaration->declared = DECLARED_MEDIA;
        return;
    }
    if (start < scanner->measured_end) /* an earlier line of this run was not declared */
        return;
    struct run_options measure = {.before = text_before(scanner, start)};
    struct run run = run_read(text_from(scanner, start), &measure, &scanner->scratch);
    scanner->measured_end = run.symbols < PAYLOAD_CHARS_MIN ? NULL : span_end(run.text);
    if (run.symbols + run.padding >=
        (declaration->may_be_content ? PAYLOAD_CHARS_MIN : LONG_PAYLOAD_CHARS_MIN))
        declaration_read_context(span_between(scanner->text.ptr, start),
                                 text_from(scanner, span_end(run.text)), declaration);
    if (declaration->declared == DECLARED_TEXT)
        declaration->declared = is_text(read_head(scanner, candidate, PROOF_BYTES).bytes)
                                    ? DECLARED_DATA
                                    : DECLARED_NOT;
}

static bool is_media(const struct scanner *scanner, const struct candidate *candidate)
{
    return (candidate->format && !candidate->format->is_data) || scanner->is_declared ||
           candidate->declaration.declared == DECLARED_MEDIA ||
           is_known(scanner, signature_of(candidate));
}

static bool is_data(const struct candidate *candidate)
{
    return candidate->format || candidate->is_double ||
           candidate->declaration.declared == DECLARED_DATA;
}

/* Data that is not media is left in the text if it is short, or may be a credential. */
static bool is_worth_taking(const struct scanner *scanner, const char *value, size_t symbols)
{
    return (symbols >= LONG_PAYLOAD_CHARS_MIN ||
            (scanner->symbols_max && symbols >= PAYLOAD_CHARS_MIN)) &&
           !declaration_is_secret(text_before(scanner, value));
}

/* If `run` is only the first piece of a file, extend it over all the pieces and return true. */
static bool join_pieces(struct scanner *scanner, struct candidate *candidate, struct run *run)
{
    const char *start = candidate->start;
    struct run_options options = {.before = text_before(scanner, start),
                                  .format = candidate->format
                                                ? candidate->format
                                                : media_format_match(signature_of(candidate)),
                                  .size_max = scanner->size_max};
    if (!options.format || !options.format->extent || start < scanner->joined_end ||
        (scanner->symbols_max && run->symbols >= PAYLOAD_CHARS_MIN) || !join_could_improve(run))
        return false;
    CLEANUP(buf_release) struct buf bytes = {0};
    struct run joined;
    if (!join_read(text_from(scanner, start), &options, &bytes, &joined, &scanner->joined_end) ||
        joined.text.len < run->text.len)
        return false;
    keep_bytes(scanner, &bytes);
    candidate->format = options.format;
    *run = joined;
    return true;
}

/* Padding shows that the encoder finished. So a padded run is whole, even if the file that it
 * encodes was already cut short. */
static enum payload_state state_of(const struct run *run, bool is_cut)
{
    if (!run->bytes.ptr)
        return PAYLOAD_TOO_LARGE;
    bool is_short = run->ending == ENDING_MISSING || is_cut;
    return run->symbols % 4 == 1 || (!run->padding && is_short) ? PAYLOAD_BROKEN : PAYLOAD_WHOLE;
}

/* Is this only the start of a file, as `head` prints it? A PDF or ZIP file does not say how long it
 * is, so this goes by a short run that lacks both padding and the format's end marker. */
static bool is_peek(const struct scanner *scanner, const struct candidate *candidate,
                    const struct run *run)
{
    return !scanner->is_declared && !run->padding && run->symbols < LONG_PAYLOAD_CHARS_MIN &&
           candidate->format && candidate->format->extent &&
           candidate->format->extent(run->bytes) == EXTENT_UNKNOWN;
}

/* If the payload decodes to nothing but the base64 of a file, decode it again and take that
 * file. */
static void decode_again(struct scanner *scanner, const struct run *outer, struct payload *payload)
{
    CLEANUP(buf_release) struct buf bytes = {0};
    struct run inner;
    if (payload->state != PAYLOAD_WHOLE ||
        !read_inner_base64(scanner, payload->bytes, &bytes, &inner))
        return;
    if (state_of(&inner, false) != PAYLOAD_WHOLE) {
        payload->state = outer->padding ? PAYLOAD_WHOLE : PAYLOAD_BROKEN;
    } else if (!span_trim(span_skip(payload->bytes, inner.text.len)).len) {
        keep_bytes(scanner, &bytes);
        payload->form = FORM_DOUBLE_BASE64;
        payload->bytes = inner.bytes;
        payload->size = inner.size;
    }
}

/* A file that is not decoded is known to be whole only by its padding, or by the end marker of a
 * PNG or JPEG. */
static bool is_plainly_whole(struct content content)
{
    char room[2 * SIGNATURE_BYTES];
    struct content end = {span_tail(content.text, SIGNATURE_SYMBOLS), true};
    struct span bytes = content_next(&end, room);
    return span_ends(content.text, "=") || span_ends(bytes, "IEND\xAE\x42\x60\x82") ||
           (span_ends(bytes, "\xFF\xD9") && span_starts(content.text, "/9j/"));
}

/* Take a large file on one line without decoding it, so that it needs no memory of its own. */
static bool take_undecoded(struct scanner *scanner, const struct candidate *candidate,
                           struct payload *payload)
{
    struct span rest = text_from(scanner, candidate->start);
    if (!scanner->may_leave_undecoded || scanner->symbols_max || rest.len < UNDECODED_CHARS_MIN ||
        !candidate->format || candidate->format->is_data || candidate->read != run_read)
        return false;
    struct content content = content_of_base64(rest);
    if (content.text.len < UNDECODED_CHARS_MIN || content_size(content) > scanner->size_max ||
        !is_plainly_whole(content))
        return false;
    struct span header = candidate->declaration.header;
    *payload = (struct payload){
        .form = FORM_BASE64,
        .text = span_between(header.ptr ? header.ptr : rest.ptr, span_end(content.text)),
        .base64 = content.text,
        .size = content_size(content),
        .is_undecoded = true};
    COPY_TEXT(payload->declared_type, candidate->declaration.type);
    return accept(scanner, payload, false);
}

static bool read_payload(struct scanner *scanner, struct candidate *candidate,
                         struct payload *payload)
{
    const char *start = candidate->start;
    const struct declaration *declaration = &candidate->declaration;
    const char *text_start = declaration->header.ptr ? declaration->header.ptr : start;
    /* A header on the payload's own line must not be taken for a margin that later lines repeat. */
    bool is_beside_header = span_ends(declaration->header, ",");
    struct run_options options = {.before =
                                      text_before(scanner, is_beside_header ? text_start : start),
                                  .format = candidate->format,
                                  .symbols_max = scanner->symbols_max,
                                  .size_max = scanner->size_max};
    struct run run = {.text = {start, 0}};
    if (is_media(scanner, candidate) || is_data(candidate))
        run = candidate->read(text_from(scanner, start), &options, &scanner->scratch);
    bool is_joined = candidate->read == run_read && join_pieces(scanner, candidate, &run);
    struct span rest = text_from(scanner, span_end(run.text));
    bool is_cut = !run.padding && run.ending != ENDING_HERE && run_is_cut_by(rest);
    struct span reach = span_head(rest, CUT_REMARK_MAX + PAYLOAD_CHARS_MIN);
    bool resumes = is_cut && candidate->format && simd->find_run(reach) < reach.len;
    size_t symbols = resumes ? SIZE_MAX : run.symbols + run.padding;
    if (symbols < PAYLOAD_CHARS_MIN)
        return false;
    /* In a file, words between the pieces may be code that the model needs to see and edit. The
     * prefix of a log's lines has words too, but it is only a margin. */
    bool hides_code = scanner->is_file && separator_has_words(run.gap) &&
                      (is_joined || span_has(run.gap, "\"") || span_has(run.gap, "'"));
    if (hides_code ||
        (!is_media(scanner, candidate) &&
         (declaration->is_secret || !is_worth_taking(scanner, candidate->value, symbols)))) {
        scanner->refused_end = rest.ptr;
        return false;
    }
    *payload = (struct payload){
        .state = state_of(&run, is_cut || is_peek(scanner, candidate, &run)),
        .form = run.is_url_safe ? FORM_BASE64URL : FORM_BASE64,
        .text = span_between(text_start, rest.ptr),
        .base64 = run.text,
        .gap = run.gap,
        .size = run.size,
        .bytes = run.bytes,
    };
    COPY_TEXT(payload->declared_type, declaration->type);
    if (!candidate->format)
        decode_again(scanner, &run, payload);
    return accept(scanner, payload, is_cut);
}

/* If base64 at `start` is a payload, read it. It is in the value that starts at `value`, and only
 * the start of a value can be declared. */
static bool try_base64(struct scanner *scanner, const char *value, const char *start,
                       struct payload *payload)
{
    if (start < scanner->refused_end)
        return false;
    struct candidate candidate = {.start = start, .value = value, .read = run_read};
    prove(scanner, &candidate);
    if (start == value)
        declaration_read(text_before(scanner, start), scanner->fields, &candidate.declaration);
    if (!candidate.format && candidate.declaration.declared && ascii_is_one_of(*start, "+-")) {
        struct candidate after_diff_mark = candidate;
        after_diff_mark.start++;
        prove(scanner, &after_diff_mark);
        if (after_diff_mark.format)
            candidate = after_diff_mark;
    }
    if (candidate.declaration.has_context && !is_media(scanner, &candidate))
        read_context(scanner, &candidate);
    return (is_media(scanner, &candidate) || is_data(&candidate) ||
            media_format_match(signature_of(&candidate))) &&
           (take_undecoded(scanner, &candidate, payload) ||
            read_payload(scanner, &candidate, payload));
}

static bool try_quoted_printable(struct scanner *scanner, struct line line, struct payload *payload)
{
    struct candidate candidate = {.read = quoted_printable_read};
    candidate.start = candidate.value = quoted_printable_find(
        span_skip(scanner->text, scanner->last_end), line.text, &candidate.declaration);
    if (!candidate.start)
        return false;
    prove(scanner, &candidate);
    return read_payload(scanner, &candidate, payload);
}

/* Read the rest of a payload, after a tool's remark that it cut out the middle. */
static bool try_resuming(struct scanner *scanner, const char *start, struct payload *payload)
{
    struct span remark = escaped_trim_end(text_before(scanner, start), BLANKS, CUT_REMARK_MAX);
    struct span end = span_tail(remark, 1);
    bool is_closed = (end.len && ascii_is_one_of(*end.ptr, ".])>")) ||
                     span_ends(remark, "\xE2\x80\xA6") || span_ends(remark, "\\u2026");
    if (remark.len > CUT_REMARK_MAX || !is_closed)
        return false;
    struct run_options options = {.is_fragment = true};
    struct run run = run_read(text_from(scanner, start), &options, &scanner->scratch);
    *payload = (struct payload){.state = PAYLOAD_RESUMED,
                                .form = FORM_BASE64,
                                .text = run.text,
                                .base64 = run.text,
                                .size = run.size};
    return accept(scanner, payload, run_is_cut_by(text_from(scanner, span_end(run.text))));
}

/* ---- Spellings other than base64 ---- */

/* Bytes that are written as numbers are never declared, so they count only if they are a whole file
 * of a known format. If the file is too large, only its start has been decoded and is checked. */
static bool accept_numbers(struct scanner *scanner, const struct run *run, const char *value,
                           struct payload *payload)
{
    struct span bytes = run->bytes.ptr ? run->bytes : buf_span(&scanner->scratch);
    if (!is_known(scanner, span_head(bytes, SIGNATURE_BYTES))) {
        const struct media_format *format = media_format_prove(bytes);
        size_t extent =
            format && format->extent && run->bytes.ptr ? format->extent(bytes) : bytes.len;
        if (!format || extent == EXTENT_UNKNOWN || extent == EXTENT_BEYOND ||
            !is_worth_taking(scanner, value, run->symbols) ||
            (!format->extent && run_is_cut_by(text_from(scanner, span_end(run->text)))))
            return false;
    }
    payload->state = run->bytes.ptr ? PAYLOAD_WHOLE : PAYLOAD_TOO_LARGE;
    payload->text = payload->base64 = run->text;
    payload->size = run->size;
    payload->bytes = run->bytes;
    return run->symbols >= PAYLOAD_CHARS_MIN && accept(scanner, payload, false);
}

static bool try_hex(struct scanner *scanner, struct line line, struct payload *payload)
{
    const char *start = hex_find_start(text_before(scanner, line.text.ptr), line.text);
    char head[SIGNATURE_BYTES];
    struct span signature = {head, sizeof head};
    if (start < scanner->hex_end ||
        !hex_decode(text_from(scanner, start), sizeof head, (uint8_t *)head) ||
        !(media_format_guess(signature) || is_known(scanner, signature)))
        return false;
    struct run_options options = {.before = text_before(scanner, start),
                                  .format = media_format_guess(signature),
                                  .size_max = scanner->size_max};
    struct run run = hex_read(text_from(scanner, start), &options, &scanner->scratch);
    scanner->hex_end = span_end(run.text);
    struct span before_prefix = escaped_trim_end(options.before, "xX", 1);
    while (before_prefix.len < options.before.len && before_prefix.len &&
           ascii_is_one_of(span_end(before_prefix)[-1], "0\\"))
        before_prefix.len--;
    *payload = (struct payload){.form = FORM_HEX};
    return accept_numbers(scanner, &run, span_end(before_prefix), payload);
}

static bool try_byte_array(struct scanner *scanner, const char *mark, struct payload *payload)
{
    struct byte_array array;
    if (!byte_array_find(span_skip(scanner->text, scanner->last_end), mark, &array))
        return false;
    struct run run = byte_array_read(&array, scanner->size_max, &scanner->scratch);
    *payload = (struct payload){.form = FORM_BYTE_ARRAY, .quote = array.quote};
    return run.size && accept_numbers(scanner, &run, array.object, payload);
}

static bool try_binary(struct scanner *scanner, const char *nul, struct payload *payload)
{
    struct binary_piece piece;
    if (!binary_read(&scanner->binary, span_skip(scanner->text, scanner->last_end), nul, &piece))
        return false;
    *payload = (struct payload){.state = piece.mime ? PAYLOAD_BINARY : PAYLOAD_RESUMED,
                                .form = FORM_MENTION,
                                .text = piece.text,
                                .base64 = piece.text,
                                .depth = scanner->binary.depth};
    COPY_TEXT(payload->declared_type, piece.mime);
    return accept(scanner, payload, false);
}

static bool try_mark(struct scanner *scanner, struct span mark, struct payload *payload)
{
    struct span member = span_head(mark, strlen("\"type\": \"text\""));
    if (*mark.ptr == '?')
        scanner->saw_long_query |= signed_url_may_hold(scanner->text, mark.ptr);
    else if (span_starts(member, "\"type\""))
        scanner->saw_block_type |= !span_has(member, "\"text\"");
    else if (span_starts(mark, "Buffer"))
        return try_byte_array(scanner, mark.ptr, payload);
    else if (!*mark.ptr || span_starts(mark, "\\u0000"))
        return try_binary(scanner, mark.ptr, payload);
    return false;
}

/* Try each mark that starts before the next run. A mark is a short text that simd->find_mark()
 * looks for: a NUL, the word Buffer, a member "type", or a question mark. */
static bool try_marks(struct scanner *scanner, struct payload *payload)
{
    size_t limit = scanner->at;
    while (scanner->mark_at < limit && !scanner->is_declared) {
        struct span window = span_head(scanner->text, limit + SIMD_MARK_BYTES - 1);
        size_t at = scanner->mark_at + simd->find_mark(span_skip(window, scanner->mark_at));
        scanner->mark_at = at < limit ? at : limit;
        if (at >= limit)
            break;
        if (try_mark(scanner, span_skip(scanner->text, at), payload))
            return true;
        scanner->mark_at++;
    }
    return false;
}

/* ---- Choosing the places to try ---- */

/* A wrapped payload may start with a few symbols at the end of the previous line, too few to count
 * as a run. Return where they start, or NULL. */
static const char *find_lead_in(const struct scanner *scanner, struct line line)
{
    struct span text = text_before(scanner, line.text.ptr);
    struct span trimmed = escaped_trim_end(text, BLANKS, PROBE_REACH);
    if (trimmed.len == text.len)
        return NULL;
    struct span word = escaped_last_word(trimmed, "+/-_", WRAP_WIDTH_MIN);
    if (!word.len || line_read_any(word, WRAP_WIDTH_MIN).symbols == WRAP_WIDTH_MIN)
        return NULL;
    /* After a backslash, the word's first letter may be part of an escape. */
    return word.ptr > text.ptr && word.ptr[-1] == '\\' ? NULL : word.ptr;
}

static bool could_grow(const struct scanner *scanner, struct line line)
{
    struct span reach = span_head(text_from(scanner, span_end(line.text)), NEXT_LINE_REACH);
    return ascii_is_one_of(escaped_char_at(reach).c, BLANKS "\"'`\\<$=\x1B")
               ? simd->find_run(reach) < reach.len
               : run_is_cut_by(reach);
}

/* A payload can stand right against the end of a terminal's colour code, or against a word. */
static bool try_after_prefix(struct scanner *scanner, struct line line, struct payload *payload)
{
    struct span head = span_head(line.text, WRAP_WIDTH_MIN);
    struct span lead = text_before(scanner, head.ptr);
    size_t at = 0;
    if (span_ends(lead, "[") || span_ends(lead, ";")) {
        while (at < 3 && ascii_is_digit(head.ptr[at]))
            at++;
        if (ascii_is_one_of(head.ptr[at], "mK") &&
            try_base64(scanner, line.text.ptr, head.ptr + at + 1, payload))
            return true;
    }
    for (at = 0; line.symbols == PAYLOAD_CHARS_MIN && at < head.len; at++) {
        char c = head.ptr[at];
        if (!(at ? ascii_is_lower(c) || ascii_is_one_of(c, "64") : ascii_is_alnum(c)))
            return false;
        if (try_base64(scanner, line.text.ptr, head.ptr + at + 1, payload))
            return true;
    }
    return false;
}

static bool try_line(struct scanner *scanner, struct line line, struct payload *payload)
{
    if (line.symbols < PAYLOAD_CHARS_MIN - 2 * WRAP_WIDTH_MIN && !scanner->was_cut &&
        !could_grow(scanner, line))
        return false;
    if (!scanner->is_declared &&
        (try_hex(scanner, line, payload) || try_quoted_printable(scanner, line, payload)))
        return true;
    const char *lead_in = find_lead_in(scanner, line);
    if ((lead_in && try_base64(scanner, lead_in, lead_in, payload)) ||
        try_base64(scanner, line.text.ptr, line.text.ptr, payload))
        return true;
    if (scanner->was_cut && ((lead_in && try_resuming(scanner, lead_in, payload)) ||
                             try_resuming(scanner, line.text.ptr, payload)))
        return true;
    scanner->was_cut = false;
    if (try_after_prefix(scanner, line, payload))
        return true;
    for (struct span rest = span_head(line.text, PROBE_REACH); rest.len;) {
        rest = span_skip(rest, simd->count(rest, CLASS_ALNUM));
        struct span next = text_from(scanner, rest.ptr);
        if (!escaped_accept(&next, "+/-_") || span_end(line.text) - next.ptr < SIGNATURE_SYMBOLS)
            return false;
        if (try_base64(scanner, line.text.ptr, next.ptr, payload))
            return true;
        rest = span_skip(rest, (size_t)(next.ptr - rest.ptr));
    }
    return false;
}

/* Is `line` in the middle of wrapped base64 whose start was not a payload? A file that starts there
 * is only part of something else, such as an archive. */
static bool is_inside_wrapping(struct scanner *scanner, struct line line)
{
    struct span gap =
        scanner->lines.count ? span_between(scanner->lines.end, line.text.ptr) : NO_SPAN;
    bool is_alike = line.symbols == scanner->lines.width && line.symbols < PAYLOAD_CHARS_MIN &&
                    gap.len <= LINE_BREAK_MAX && !span_has(gap, "=");
    scanner->lines.count = is_alike ? scanner->lines.count + 1 : 1;
    scanner->lines.width = line.symbols;
    scanner->lines.end = span_end(line.text);
    return scanner->lines.count > 2;
}

/* Move to the next stretch of bytes that could be base64, unless the scanner is already in one. */
static void find_run(struct scanner *scanner)
{
    if (scanner->at < scanner->run_end)
        return;
    struct span rest = span_skip(scanner->text, scanner->at);
    scanner->at += scanner->was_cut ? simd->find_run(rest) : cluster_find(rest);
    scanner->run_end = scanner->at + SIMD_RUN_MIN;
}

bool scanner_next(struct scanner *scanner, struct payload *payload)
{
    while (!scanner->scratch.failed) {
        find_run(scanner);
        if (try_marks(scanner, payload))
            return !scanner->scratch.failed;
        struct span rest = span_skip(scanner->text, scanner->at);
        if (!rest.len)
            break;
        /* The start of a line is enough to judge it, so a payload is read in full only once. */
        struct line line = line_read_any(rest, PAYLOAD_CHARS_MIN);
        if (line.symbols >= WRAP_WIDTH_MIN && !is_inside_wrapping(scanner, line) &&
            try_line(scanner, line, payload))
            return !scanner->scratch.failed;
        if (line.symbols == PAYLOAD_CHARS_MIN)
            line = line_read_any(rest, SIZE_MAX);
        scanner->at += line.text.len + escaped_char_at(span_skip(rest, line.text.len)).len;
    }
    return false;
}
