#include "common/scan/binary.h"

#include "common/base/ascii.h"
#include "common/base/jspan.h"

enum {
    BACKSLASHES_MAX = 64,
    /* The greatest distance from a signature to the first NUL, counting escapes. */
    SIGNATURE_REACH = 2048,
    /* The longest text inside a file, such as that between a PDF's start and its first stream. */
    TEXT_REACH = 64 * 1024,
    /* The longest gap between control characters. Compressed data has one in every 15 bytes. */
    CONTROL_GAP_MAX = 256,
    /* This many readable characters in a row are text. Chance gives that once in 100,000 times. */
    READABLE_MIN = 12,
    CONTROLS_MIN = 4,
    SKIPPED_MAX = 32, /* the most characters that a pattern's "." skips */
};

enum {
    END = -1,     /* of the text, or of the JSON string */
    LOST = 0xFFFD /* a byte that is not UTF-8, or what a decoder made of one */
};

/* In a pattern, "?" matches any character outside ASCII, "." skips a few characters, and "\1"
 * matches NUL. */
static const struct signature {
    const char *pattern;
    const char *mime;
} signatures[] = {
    {"?PNG\r\n\x1A", "image/png"},
    {"?PNG\n\x1A", "image/png"}, /* where line ends were converted */
    {"???.JFIF", "image/jpeg"},
    {"???.Exif", "image/jpeg"},
    {"????\1C", "image/jpeg"},
    {"GIF87a", "image/gif"},
    {"GIF89a", "image/gif"},
    {"RIFF.WEBP", "image/webp"},
    {"II*\1", "image/tiff"},
    {"MM\1*", "image/tiff"},
    {"\1\1\1.ftypavi", "image/avif"},
    {"\1\1\1.ftyphe", "image/heic"},
    {"\1\1\1.ftyp", "video/mp4"},
    {"\x1A\x45?.webm", "video/webm"},
    {"RIFF.WAVE", "audio/wav"},
    {"ID3\3\1", "audio/mpeg"},
    {"ID3\4\1", "audio/mpeg"},
    {"OggS\1", "audio/ogg"},
    {"fLaC\1", "audio/flac"},
    {"wOFF\1", "font/woff"},
    {"wOF2\1", "font/woff2"},
    {"%PDF-1", "application/pdf"},
    {"%PDF-2", "application/pdf"},
    {"PK\3\4", "application/zip"},
    {"\x1F?\b", "application/gzip"},
    {"?7zXZ\1", "application/x-xz"},
    {"BZh.1AY&SY", "application/x-bzip2"},
    {"\1asm", "application/wasm"},
    {"\x7F\x45LF", "application/x-executable"},
    {"bplist00", "application/x-bplist"},
    {"SQLite format 3\1", "application/vnd.sqlite3"},
};

#define NUL_IN_PATTERN '\1'

struct character {
    int code;
    size_t len;
};

static struct character read_utf8(struct span text)
{
    int lead = text.len ? (unsigned char)*text.ptr : END;
    if (lead < 0x80)
        return (struct character){lead, text.len > 0};
    size_t len = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    int code = lead & 0xFF >> (len + 1);
    for (size_t i = 1; i < len; i++) {
        if (lead < 0xC2 || i >= text.len || (text.ptr[i] & 0xC0) != 0x80)
            return (struct character){LOST, 1};
        code = code << 6 | (text.ptr[i] & 0x3F);
    }
    return (struct character){code, len};
}

/* Read one character at exactly this depth of JSON escaping. escaped_char_at() takes any depth,
 * which would misread the backslashes and quotes in the file itself. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by BINARY_DEPTH_MAX
static struct character read_character(struct span text, int depth)
{
    static const char letters[] = "nrtbf\"\\/", meanings[] = "\n\r\t\b\f\"\\/";
    struct character first = depth ? read_character(text, depth - 1) : read_utf8(text);
    if (!depth || (first.code >= ' ' && first.code != '"' && first.code != '\\'))
        return first;
    if (first.code != '\\')
        return (struct character){END, 0};
    struct character letter = read_character(span_skip(text, first.len), depth - 1);
    size_t len = first.len + letter.len;
    if (ascii_is_one_of(letter.code, letters))
        return (struct character){meanings[strchr(letters, letter.code) - letters], len};
    int code = letter.code == 'u' ? span_number(span_skip(text, len), 4, 16) : -1;
    if (code < 0)
        return (struct character){END, 0};
    bool is_escaped_byte = code >= 0xDC80 && code <= 0xDCFF; /* Python's surrogateescape */
    return (struct character){is_escaped_byte ? LOST : code, len + 4};
}

static int take(struct span *rest, int depth)
{
    struct character next = read_character(*rest, depth);
    *rest = span_skip(*rest, next.len);
    return next.code;
}

static bool match_plain(struct span *rest, const char **pattern, int depth)
{
    for (; **pattern && **pattern != '.'; ++*pattern) {
        int code = take(rest, depth);
        if (**pattern == '?' ? code < 0x80 : code != (**pattern == NUL_IN_PATTERN ? 0 : **pattern))
            return false;
    }
    return true;
}

static bool matches(struct span text, const char *pattern, int depth)
{
    if (!match_plain(&text, &pattern, depth))
        return false;
    for (int skipped = 0; *pattern && skipped < SKIPPED_MAX; skipped++, take(&text, depth))
        if (match_plain(&(struct span){text.ptr, text.len}, &(const char *){pattern + 1}, depth))
            return true;
    return !*pattern;
}

static const struct signature *signature_at(struct span text, int depth)
{
    int code = read_character(text, depth).code;
    int first = code >= 0x80 ? '?' : code ? code : NUL_IN_PATTERN;
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (*signatures[i].pattern == first && matches(text, signatures[i].pattern, depth))
            return &signatures[i];
    return NULL;
}

/* Is this a control character that ordinary text never has? Terminals and manual pages use the
 * others, and lists of file names use single NULs. */
static bool is_control(int code, int previous)
{
    return (code >= 1 && code <= 6) || (code >= 0x10 && code <= 0x1A) || (!code && !previous);
}

struct stretch {
    const char *end; /* after its last control character or lost byte */
    size_t controls;
};

/* Read on until the text turns readable, or another file starts. */
static struct stretch read_stretch(struct span text, int depth)
{
    struct stretch stretch = {.end = text.ptr};
    size_t gap = 0;      /* characters since the last control */
    size_t readable = 0; /* in a row */
    bool on_last_line = true;
    for (int code, previous = END; gap < CONTROL_GAP_MAX; previous = code, gap++) {
        if ((previous == '\n' && stretch.controls && signature_at(text, depth)) ||
            (code = take(&text, depth)) == END)
            break;
        if (is_control(code, previous)) {
            stretch.controls++;
            gap = 0;
            on_last_line = true;
        }
        on_last_line &= code != '\n';
        bool is_garbled = code == LOST || (code < ' ' && !ascii_is_one_of(code, "\t\r\n\x1B"));
        if (is_garbled && on_last_line && (!gap || readable < READABLE_MIN))
            stretch.end = text.ptr;
        /* A file that was decoded as Latin-1 has 0x7F to 0xFF where others have U+FFFD. */
        readable = is_garbled || (code >= 0x7F && code <= 0xFF) ? 0 : readable + 1;
        if (readable >= READABLE_MIN && !on_last_line && gap >= readable)
            break;
    }
    return stretch;
}

/* Count the backslashes at the end of `text`, up to BACKSLASHES_MAX. */
static size_t count_backslashes(struct span text)
{
    size_t count = 0;
    while (count < BACKSLASHES_MAX && count < text.len && text.ptr[text.len - count - 1] == '\\')
        count++;
    return count;
}

/* Does `before` end outside every escape? A backslash is written as 2^depth of them. */
static bool ends_character(struct span before, int depth)
{
    size_t count = count_backslashes(before);
    return !depth || (count < BACKSLASHES_MAX && count % (1U << depth) == 0 &&
                      !span_has(span_tail(before, strlen("\\u000")), "\\u"));
}

/* Find the depth of JSON escaping from the backslashes that end `text`. An escape has 2^(depth - 1)
 * of them, and each backslash of the file itself adds twice as many. */
static int depth_of_escape(struct span text)
{
    size_t count = count_backslashes(text);
    int depth = 1;
    for (; count % 2 == 0 && depth <= BINARY_DEPTH_MAX; count /= 2)
        depth++;
    return depth;
}

/* A PDF is text with binary streams in it, and it ends with %%EOF. `before` is the text up to a NUL
 * in its first stream. The search for the end goes on from `*reached`, since an earlier one found
 * nothing before that. */
static bool read_pdf(struct span before, struct span text, int depth, const char **reached,
                     struct binary_piece *piece)
{
    struct span head = span_after_last_word(span_tail(before, TEXT_REACH), "%PDF-");
    struct span stream = span_after_last_word(head, "stream");
    if (!stream.ptr || span_ends(span_between(head.ptr, stream.ptr), "endstream"))
        return false;
    head.ptr -= strlen("%PDF-");
    if (!ends_character(span_between(text.ptr, head.ptr), depth))
        return false;
    const char *end = head.ptr;
    struct span rest = span_from(text, *reached > head.ptr ? *reached : head.ptr);
    for (int code = 0; code != END && rest.ptr - end < TEXT_REACH; code = take(&rest, depth)) {
        *reached = rest.ptr;
        if (is_control(code, END))
            end = rest.ptr;
        if (rest.ptr > span_end(before) && span_starts(rest, "%%EOF")) {
            end = rest.ptr + strlen("%%EOF");
            break;
        }
    }
    *piece = (struct binary_piece){span_between(head.ptr, end), "application/pdf"};
    return end > span_end(before);
}

static bool read_first_piece(struct span before, struct span text, int depth,
                             struct binary_piece *piece)
{
    const char *nul = span_end(before);
    for (const char *at = span_tail(before, SIGNATURE_REACH).ptr; at <= nul; at++) {
        struct span rest = span_from(text, at);
        const struct signature *signature = signature_at(rest, depth);
        if (!signature || !ends_character(span_between(text.ptr, at), depth))
            continue;
        struct stretch stretch = read_stretch(rest, depth);
        *piece = (struct binary_piece){span_between(at, stretch.end), signature->mime};
        if (stretch.end > nul && stretch.controls >= CONTROLS_MIN)
            return true;
        at = stretch.end > at ? stretch.end - 1 : at;
    }
    return false;
}

/* Read another piece of the previous file, which may come after some readable text. */
static bool read_next_piece(struct binary_reader *reader, struct span text, const char *nul,
                            struct binary_piece *piece)
{
    bool follows_directly = reader->resumes >= text.ptr; /* no other payload came between */
    struct span rest = follows_directly ? span_from(text, reader->resumes) : text;
    while (rest.ptr <= nul) {
        struct span from = rest;
        int code = take(&rest, reader->depth);
        if (code == END || from.ptr - text.ptr > TEXT_REACH || signature_at(from, reader->depth)) {
            reader->resumes = NULL;
            return false;
        }
        if (!is_control(code, read_character(rest, reader->depth).code))
            continue;
        struct stretch stretch = read_stretch(from, reader->depth);
        *piece = (struct binary_piece){span_between(from.ptr, stretch.end),
                                       follows_directly ? NULL : reader->mime};
        if (stretch.controls >= CONTROLS_MIN)
            return true;
        rest = stretch.end > rest.ptr ? span_from(text, stretch.end) : rest;
    }
    reader->resumes = follows_directly ? rest.ptr : NULL;
    return false;
}

bool binary_read(struct binary_reader *reader, struct span text, const char *nul,
                 struct binary_piece *piece)
{
    int depth = *nul ? depth_of_escape(span_between(text.ptr, nul + 1)) : 0;
    if (depth > BINARY_DEPTH_MAX || nul < reader->searched)
        return false;
    nul -= depth ? (1 << (depth - 1)) - 1 : 0;
    struct span before =
        span_between(reader->searched > text.ptr ? reader->searched : text.ptr, nul);
    if (nul < before.ptr)
        return false;
    if (!reader->resumes || !read_next_piece(reader, text, nul, piece)) {
        if (!read_pdf(before, text, depth, &reader->pdf_reached[depth], piece) &&
            !read_first_piece(before, text, depth, piece)) {
            /* A file of an unknown format may have thousands of NULs in a row, so skip them all. */
            struct span rest = span_from(text, nul);
            take(&rest, depth);
            reader->searched =
                read_character(rest, depth).code ? rest.ptr : read_stretch(rest, depth).end;
            return false;
        }
        reader->depth = depth;
        reader->mime = piece->mime;
    }
    reader->resumes = span_end(piece->text);
    return true;
}

void binary_unescape(struct buf *out, struct span text, int depth)
{
    CLEANUP(buf_release) struct buf quoted = {0};
    size_t start = out->len;
    buf_add(out, text);
    for (; depth && !out->failed && !quoted.failed; depth--) {
        buf_truncate(&quoted, 0);
        buf_add_char(&quoted, '"');
        buf_add(&quoted, span_skip(buf_span(out), start));
        buf_add_char(&quoted, '"');
        buf_truncate(out, start);
        jspan_unescape(out, buf_span(&quoted));
    }
    out->failed |= quoted.failed;
}
