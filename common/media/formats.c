/* The table of formats is at the end. Each function in it is called only once the signature has
 * matched. Those for images and containers, which other checks share, are in parsers.h. */
#include "common/base/ascii.h"
#include "common/base/cleanup.h"
#include "common/media/parsers.h"

#define SPACES " \t\r\n"

/* Lengths in bytes. */
enum {
    ID3_TRAILING_TAG = 128,
    FLAC_STREAM_INFO = 34,
    ZIP_END_RECORD = 22,
    WMF_HEADER = 18,
    EMF_HEADER = 88,
    WASM_HEADER = 8,
    PLIST_TRAILER = 32,
};

#define WASM_SECTION_ID_MAX 13

/* ---- MP3, AAC and FLAC ---- */

static bool id3_parses(struct span head)
{
    uint32_t version = byte_at(head, 3);
    uint32_t first_frame = byte_at(head, 10);
    return version >= 2 && version <= 4 && byte_at(head, 4) == 0 && !(byte_at(head, 5) & 0x0F) &&
           !(be32(head, 6) & 0x80808080) &&
           (first_frame == 0 || first_frame == 0xFF || ascii_is_upper((int)first_frame));
}

/* The length of the layer II or III frame that has this header, or 0. */
static size_t mpeg_frame_length(uint32_t header)
{
    static const uint16_t kilobits[3][16] = {
        {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},
        {0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384},
        {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},
    };
    static const uint32_t rates[4] = {44100, 48000, 32000};
    static const uint32_t rate_divisors[4] = {4, 0, 2, 1};
    uint32_t divisor = rate_divisors[header >> 19 & 3];
    uint32_t layer = 4 - (header >> 17 & 3);
    uint32_t rate = rates[header >> 10 & 3];
    if (header >> 21 != 0x7FF || !divisor || !rate || (layer != 2 && layer != 3))
        return 0;
    uint32_t bits = 1000U * kilobits[divisor > 1 ? 2 : layer == 2][header >> 12 & 15];
    uint32_t samples = divisor > 1 && layer == 3 ? 576 : 1152;
    return bits ? samples / 8 * bits / (rate / divisor) + (header >> 9 & 1) : 0;
}

/* Of the MP3 or AAC frame at `at`, if it is like the one at `first`; or 0. */
static size_t frame_length(struct span bytes, size_t first, size_t at)
{
    bool is_aac = (be32(bytes, first) & 0xFFF60000) == 0xFFF00000;
    if ((be32(bytes, at) ^ be32(bytes, first)) & (is_aac ? 0xFFFFFDC0 : 0xFFFE0C00))
        return 0;
    size_t length =
        is_aac ? be32(bytes, at + 3) >> 13 & 0x1FFF : mpeg_frame_length(be32(bytes, at));
    return length < 8 ? 0 : length;
}

/* One frame header is only a dozen fixed bits, so it takes three in step. */
static bool mpeg_audio_parses(struct span head)
{
    size_t at = 0;
    for (int frame = 0; frame < 3; frame++) {
        size_t length = frame_length(head, 0, at);
        if (!length)
            return false;
        at += length;
    }
    return true;
}

/* A stream may stop anywhere, so its end is never known to be missing. */
static size_t mpeg_audio_extent(struct span bytes)
{
    size_t first = 0;
    if (has_at(bytes, 0, "ID3")) {
        for (size_t i = 6; i < 10; i++)
            first = first << 7 | byte_at(bytes, i);
        first += 10;
    }
    size_t at = first;
    for (size_t length; (length = frame_length(bytes, first, at));)
        at += length;
    if (has_at(bytes, at, "TAG"))
        at += ID3_TRAILING_TAG;
    return at == bytes.len ? at : EXTENT_UNKNOWN;
}

static bool flac_parses(struct span head)
{
    return (be32(head, 4) & 0x7FFFFFFF) == FLAC_STREAM_INFO;
}

/* ---- PDF, ZIP and older Office files, and fonts ---- */

static bool pdf_parses(struct span head)
{
    return ascii_is_digit((int)byte_at(head, 5)) && has_at(head, 6, ".") &&
           ascii_is_digit((int)byte_at(head, 7));
}

/* Readers look for the end only in the last kilobyte. */
static size_t pdf_extent(struct span bytes)
{
    struct span after = span_after_last_word(span_tail(bytes, 1024), "%%EOF");
    return after.ptr ? bytes.len - span_skip_any(after, SPACES).len : EXTENT_UNKNOWN;
}

static bool zip_parses(struct span head)
{
    uint32_t name_length = le16(head, 26);
    return byte_at(head, 4) <= 63 && byte_at(head, 5) < 20 && le16(head, 8) <= 99 && name_length &&
           name_length <= 1024 && byte_at(head, 30) >= ' ';
}

static size_t zip_extent(struct span bytes)
{
    struct span rest = span_tail(bytes, ZIP_END_RECORD + UINT16_MAX);
    for (const char *record; (record = span_find(rest, SPAN("PK\5\6")));) {
        size_t at = (size_t)(record - bytes.ptr);
        /* An archive stored inside this one has an end record too, with other offsets. */
        if ((uint64_t)le32(bytes, at + 12) + le32(bytes, at + 16) == at)
            return extent_stated(bytes, at + ZIP_END_RECORD + le16(bytes, at + 20));
        rest = span_from(rest, record + 4);
    }
    return EXTENT_UNKNOWN;
}

static bool compound_file_parses(struct span head)
{
    return le16(head, 28) == 0xFFFE && (le16(head, 30) == 9 || le16(head, 30) == 12);
}

static bool woff_parses(struct span head)
{
    bool known_flavour = be32(head, 4) == 0x10000 || has_at(head, 4, "OTTO") ||
                         has_at(head, 4, "true") || has_at(head, 4, "ttcf");
    return known_flavour && be16(head, 12) && be16(head, 14) == 0;
}

static size_t woff_extent(struct span bytes)
{
    return extent_stated(bytes, be32(bytes, 8));
}

static bool sfnt_parses(struct span head)
{
    uint32_t tables = be16(head, 4);
    return tables >= 3 && tables < 64 && is_tag(head, 12) && is_tag(head, 28) && is_tag(head, 44);
}

/* ---- SVG, and the Windows metafiles that RTF documents hold ---- */

/* What follows the first `closing` in `text`; or absent. */
static struct span skip_past(struct span text, const char *closing)
{
    const char *at = span_find(text, span_of(closing));
    return at ? span_from(text, at + strlen(closing)) : NO_SPAN;
}

/* From the first element of an XML text on: past its declaration, comments and document type. */
static struct span skip_prologue(struct span text)
{
    for (text = span_skip_bom(text);;) {
        text = span_trim(text);
        if (span_starts(text, "<!--"))
            text = skip_past(text, "-->");
        else if (span_starts(text, "<?") || span_starts(text, "<!"))
            text = skip_past(text, ">");
        else if (!span_accept(&text, "]>")) /* the end of the entities of a document type */
            return text;
    }
}

static bool svg_parses(struct span head)
{
    struct span root = skip_prologue(head);
    return span_starts(root, "<svg") && ascii_is_one_of((int)byte_at(root, 4), SPACES ">");
}

static size_t svg_extent(struct span bytes)
{
    struct span rest = skip_prologue(bytes);
    struct span after = skip_past(rest, ">");
    if (!after.ptr || after.ptr - rest.ptr < 2 || after.ptr[-2] != '/') /* not <svg ... /> */
        after = span_after_last_word(rest, "</svg>");
    return after.ptr ? bytes.len - span_skip_any(after, SPACES).len : EXTENT_BEYOND;
}

/* The first record has a length of three 16-bit words or more. */
static bool wmf_parses(struct span head)
{
    uint32_t version = le16(head, 4), record = le32(head, WMF_HEADER);
    return (version == 0x100 || version == 0x300) && record >= 3 && record < le32(head, 6);
}

static size_t wmf_extent(struct span bytes)
{
    return extent_stated(bytes, 2 * (uint64_t)le32(bytes, 6));
}

static bool emf_parses(struct span head)
{
    return le32(head, 4) >= EMF_HEADER && has_at(head, 40, " EMF");
}

static size_t emf_extent(struct span bytes)
{
    return extent_stated(bytes, le32(bytes, 48));
}

/* ---- WebAssembly, compressed streams, property lists, databases and mail ---- */

static bool wasm_parses(struct span head)
{
    bool is_module = le32(head, 4) == 1;
    bool is_component = le16(head, 6) == 1;
    return (is_module || is_component) && byte_at(head, WASM_HEADER) <= WASM_SECTION_ID_MAX;
}

/* A section is an id, a length in LEB128, and that many bytes. */
static size_t wasm_extent(struct span bytes)
{
    size_t at = WASM_HEADER;
    while (at < bytes.len && byte_at(bytes, at) <= WASM_SECTION_ID_MAX) {
        uint64_t length = 0;
        unsigned shift = 0;
        do
            length |= (uint64_t)(byte_at(bytes, ++at) & 0x7F) << shift;
        while (byte_at(bytes, at) & 0x80 && (shift += 7) < 35);
        if (at + 1 + length > bytes.len)
            return EXTENT_BEYOND;
        at += 1 + (size_t)length;
    }
    return at;
}

static bool gzip_parses(struct span head)
{
    uint32_t flags = byte_at(head, 3), effort = byte_at(head, 8), system = byte_at(head, 9);
    return flags < 0x20 && effort <= 4 && effort % 2 == 0 && (system <= 19 || system == 0xFF);
}

/* The length of a frame's header, from its descriptor (RFC 8878, 3.1.1.1). */
static size_t zstd_header(struct span frame)
{
    static const uint8_t dictionary_id[] = {0, 1, 2, 4}, content_size[] = {0, 2, 4, 8};
    uint32_t descriptor = byte_at(frame, 4);
    bool has_window = !(descriptor & 0x20);
    size_t size = content_size[descriptor >> 6];
    return 5U + has_window + dictionary_id[descriptor & 3] + (size ? size : !has_window);
}

static uint32_t zstd_block_header(struct span bytes, size_t at)
{
    return le32(bytes, at) & 0xFFFFFF;
}

static bool zstd_block_is_sound(uint32_t header)
{
    return (header >> 1 & 3) != 3 && header >> 3 <= 128 * 1024;
}

static bool zstd_parses(struct span head)
{
    return !(byte_at(head, 4) & 0x18) &&
           zstd_block_is_sound(zstd_block_header(head, zstd_header(head)));
}

static size_t zstd_extent(struct span bytes)
{
    size_t at = 0;
    while (has_at(bytes, at, "\x28\xB5\x2F\xFD")) {
        size_t checksum = byte_at(bytes, at + 4) & 4;
        at += zstd_header(span_skip(bytes, at));
        for (uint32_t header = 0; !(header & 1);) {
            if (at + 3 > bytes.len)
                return EXTENT_BEYOND;
            header = zstd_block_header(bytes, at);
            if (!zstd_block_is_sound(header))
                return EXTENT_UNKNOWN;
            bool is_one_byte_repeated = (header >> 1 & 3) == 1;
            at += 3 + (is_one_byte_repeated ? 1 : header >> 3);
        }
        at += checksum;
    }
    return extent_stated(bytes, at);
}

static bool xz_parses(struct span head)
{
    return be16(head, 6) < 16; /* the stream flags: only the kind of checksum is defined */
}

/* The footer ends with the header's flags again. */
static size_t xz_extent(struct span bytes)
{
    bool has_footer = span_ends(bytes, "YZ") && be16(bytes, bytes.len - 4) == be16(bytes, 6);
    return has_footer ? bytes.len : EXTENT_UNKNOWN;
}

static bool bzip2_parses(struct span head)
{
    return byte_at(head, 3) >= '1' && byte_at(head, 3) <= '9' && has_at(head, 4, "1AY&SY");
}

static bool plist_parses(struct span head)
{
    return ascii_is_digit((int)byte_at(head, 7));
}

/* The trailer says where the table of offsets is, which it follows. */
static size_t plist_extent(struct span bytes)
{
    struct span trailer = span_tail(bytes, PLIST_TRAILER);
    uint64_t table_size = (uint64_t)byte_at(trailer, 6) * be32(trailer, 12);
    return be32(trailer, 28) + table_size + PLIST_TRAILER == bytes.len ? bytes.len : EXTENT_UNKNOWN;
}

static uint64_t sqlite_page_size(struct span head)
{
    return be16(head, 16) == 1 ? 65536 : be16(head, 16);
}

static bool sqlite_parses(struct span head)
{
    uint64_t page = sqlite_page_size(head);
    return has_at(head, 12, "t 3") && page >= 512 && (page & (page - 1)) == 0;
}

/* The count of pages is valid only if the two change counters agree. */
static size_t sqlite_extent(struct span bytes)
{
    return be32(bytes, 24) == be32(bytes, 92)
               ? extent_stated(bytes, sqlite_page_size(bytes) * be32(bytes, 28))
               : EXTENT_UNKNOWN;
}

/* Nothing but header fields up to the blank line, two of which only a mail has. */
static bool mail_parses(struct span head)
{
    static const char *const names[] = {"From",        "To",          "Subject",
                                        "Received",    "Message-ID",  "MIME-Version",
                                        "Return-Path", "Delivered-To"};
    unsigned seen = 0;
    struct span line;
    if (span_starts(head, "From ")) /* the first line of an mbox */
        span_next(&head, '\n', &line);
    /* The last line may be cut, so it is not judged. */
    while (span_next(&head, '\n', &line) && head.len && span_trim(line).len) {
        size_t len = 0;
        while (ascii_is_alnum((int)byte_at(line, len)) ||
               ascii_is_one_of((int)byte_at(line, len), "-_"))
            len++;
        if (!(len && has_at(line, len, ":")) && !ascii_is_one_of(*line.ptr, " \t"))
            return false;
        for (unsigned i = 0; i < COUNT_OF(names); i++)
            seen |= (unsigned)span_is_nocase(span_head(line, len), names[i]) << i;
    }
    return seen & (seen - 1);
}

/* ---- The table ---- */

/* A constant SPAN(), which a table needs. */
#define BYTES(literal)                                                                             \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }

#define MEDIA false
#define DATA true

static const struct media_format formats[] = {
    {"image/png", MEDIA, 0, BYTES("\x89PNG\r\n\x1A\n"), png_parses, png_extent, png_dimensions},
    {"image/jpeg", MEDIA, 0, BYTES("\xFF\xD8\xFF"), jpeg_parses, jpeg_extent, jpeg_dimensions},
    {"image/gif", MEDIA, 0, BYTES("GIF8"), gif_parses, gif_extent, gif_dimensions},
    {"image/webp", MEDIA, 8, BYTES("WEBP"), webp_parses, riff_extent, webp_dimensions},
    {"image/bmp", MEDIA, 0, BYTES("BM"), bmp_parses, bmp_extent, bmp_dimensions},
    {"image/tiff", MEDIA, 0, BYTES("II*\0"), tiff_parses, NULL, tiff_dimensions},
    {"image/tiff", MEDIA, 0, BYTES("MM\0*"), tiff_parses, NULL, tiff_dimensions},
    {"image/avif", MEDIA, 4, BYTES("ftypavi"), boxes_parse, boxes_extent, boxes_dimensions},
    {"image/heic", MEDIA, 4, BYTES("ftyphe"), boxes_parse, boxes_extent, boxes_dimensions},
    {"image/heif", MEDIA, 4, BYTES("ftypmif1"), boxes_parse, boxes_extent, boxes_dimensions},
    {"video/mp4", MEDIA, 4, BYTES("ftyp"), boxes_parse, boxes_extent, NULL},
    {"image/vnd.microsoft.icon", MEDIA, 0, BYTES("\0\0\1\0"), icon_parses, icon_extent, NULL},
    {"video/webm", MEDIA, 0, BYTES("\x1A\x45\xDF\xA3"), ebml_parses, ebml_extent, NULL},
    {"video/x-msvideo", MEDIA, 8, BYTES("AVI "), riff_parses, riff_extent, NULL},
    {"audio/wav", MEDIA, 8, BYTES("WAVE"), riff_parses, riff_extent, NULL},
    {"audio/x-aiff", MEDIA, 8, BYTES("AIF"), aiff_parses, NULL, NULL},
    {"audio/ogg", MEDIA, 0, BYTES("OggS"), ogg_parses, ogg_extent, NULL},
    {"audio/flac", MEDIA, 0, BYTES("fLaC"), flac_parses, NULL, NULL},
    {"audio/mpeg", MEDIA, 0, BYTES("ID3"), id3_parses, mpeg_audio_extent, NULL},
    {"audio/mpeg", MEDIA, 0, BYTES("\xFF"), mpeg_audio_parses, mpeg_audio_extent, NULL},
    {"application/pdf", MEDIA, 0, BYTES("%PDF-"), pdf_parses, pdf_extent, NULL},
    {"application/zip", MEDIA, 0, BYTES("PK\3\4"), zip_parses, zip_extent, NULL},
    {"application/x-ole-storage", MEDIA, 0, BYTES("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"),
     compound_file_parses, NULL, NULL},
    {"font/woff", MEDIA, 0, BYTES("wOFF"), woff_parses, woff_extent, NULL},
    {"font/woff2", MEDIA, 0, BYTES("wOF2"), woff_parses, woff_extent, NULL},
    {"font/ttf", MEDIA, 0, BYTES("\0\1\0\0"), sfnt_parses, NULL, NULL},
    {"font/otf", MEDIA, 0, BYTES("OTTO"), sfnt_parses, NULL, NULL},
    {"image/wmf", DATA, 0, BYTES("\1\0\x09\0"), wmf_parses, wmf_extent, NULL},
    {"image/emf", DATA, 0, BYTES("\1\0\0\0"), emf_parses, emf_extent, NULL},
    {"application/wasm", DATA, 0, BYTES("\0asm"), wasm_parses, wasm_extent, NULL},
    {"application/gzip", DATA, 0, BYTES("\x1F\x8B\x08"), gzip_parses, NULL, NULL},
    {"application/zstd", DATA, 0, BYTES("\x28\xB5\x2F\xFD"), zstd_parses, zstd_extent, NULL},
    {"application/x-xz", DATA, 0, BYTES("\xFD\x37zXZ\0"), xz_parses, xz_extent, NULL},
    {"application/x-bzip2", DATA, 0, BYTES("BZh"), bzip2_parses, NULL, NULL},
    {"application/x-bplist", DATA, 0, BYTES("bplist0"), plist_parses, plist_extent, NULL},
    {"application/vnd.sqlite3", DATA, 0, BYTES("SQLite forma"), sqlite_parses, sqlite_extent, NULL},
    /* Text, which has no signature. */
    {"image/svg+xml", DATA, 0, BYTES(""), svg_parses, svg_extent, NULL},
    {"message/rfc822", DATA, 0, BYTES(""), mail_parses, NULL, NULL},
};

enum {
    SVG_ROW = COUNT_OF(formats) - 2,
    MAIL_ROW,
};

_Static_assert(COUNT_OF(formats) <= MEDIA_FORMATS_MAX, "raise MEDIA_FORMATS_MAX");

size_t media_format_number(const struct media_format *format)
{
    return (size_t)(format - formats);
}

const struct media_format *media_format_match(struct span head)
{
    if (head.len < SIGNATURE_BYTES)
        return NULL;
        /* This runs for every line of wrapped base64. Unrolled, the table becomes constants. */
#pragma GCC unroll 64
    for (size_t i = 0; i < SVG_ROW; i++) {
        const struct media_format *format = &formats[i];
        const char *at = head.ptr + format->signature_at;
        if (*at == *format->signature.ptr &&
            memcmp(at, format->signature.ptr, format->signature.len) == 0)
            return format;
    }
    return NULL;
}

const struct media_format *media_format_guess(struct span head)
{
    const struct media_format *format = media_format_match(head);
    if (format || head.len < SIGNATURE_BYTES)
        return format;
    struct span text = span_skip_bom(span_head(head, SIGNATURE_BYTES));
    for (size_t i = 0; i < text.len; i++)
        if ((text.ptr[i] < ' ' || text.ptr[i] > '~') && !ascii_is_space(text.ptr[i]))
            return NULL;
    return ascii_is_alnum(*text.ptr) ? &formats[MAIL_ROW] : &formats[SVG_ROW];
}

const struct media_format *media_format_prove(struct span head)
{
    const struct media_format *format = media_format_guess(head);
    return format && format->parses(span_head(head, PROOF_BYTES)) ? format : NULL;
}

size_t media_format_extent(const struct media_format *format, struct span bytes)
{
    return format && format->extent ? format->extent(bytes) : EXTENT_UNKNOWN;
}
