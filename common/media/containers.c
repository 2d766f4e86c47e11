/* RIFF, AIFF, ISO boxes (MP4, AVIF, HEIC), Ogg and EBML (WebM). */
#include "common/media/parsers.h"

bool riff_parses(struct span head)
{
    return (has_at(head, 0, "RIFF") || has_at(head, 0, "RF64")) && is_tag(head, 12);
}

size_t riff_extent(struct span bytes)
{
    /* A writer that streams cannot know the length, and puts down none or a huge one. */
    uint32_t length = le32(bytes, 4);
    return length <= 36 || length >= 0x3FFF0000 ? EXTENT_UNKNOWN : extent_stated(bytes, length + 8);
}

bool aiff_parses(struct span head)
{
    return has_at(head, 0, "FORM") && is_tag(head, 12);
}

bool boxes_parse(struct span head)
{
    uint32_t size = be32(head, 0);
    return size >= 16 && size <= 512 && is_tag(head, 8) && is_tag(head, size + 4);
}

/* A size of 1 means that the real one follows the type, in 64 bits. */
static uint64_t box_size(struct span bytes, size_t at)
{
    uint32_t size = be32(bytes, at);
    return size == 1 ? (uint64_t)be32(bytes, at + 8) << 32 | be32(bytes, at + 12) : size;
}

struct span boxes_find(struct span boxes, const char *type)
{
    for (uint64_t size; (size = box_size(boxes, 0)) >= 8;) {
        struct span box = size < boxes.len ? span_head(boxes, (size_t)size) : boxes;
        if (has_at(box, 4, type))
            return span_skip(box, be32(box, 0) == 1 ? 16 : 8);
        boxes = span_skip(boxes, box.len);
    }
    return NO_SPAN;
}

size_t boxes_extent(struct span bytes)
{
    size_t at = 0;
    bool has_data = false;
    bool has_index = false;
    while (at + 8 <= bytes.len && is_tag(bytes, at + 4)) {
        uint64_t size = box_size(bytes, at);
        if (size < 8) /* zero: to the end of the file */
            return EXTENT_UNKNOWN;
        if (size > bytes.len - at)
            return EXTENT_BEYOND;
        has_data |= has_at(bytes, at + 4, "mdat");
        has_index |= has_at(bytes, at + 4, "moov") || has_at(bytes, at + 4, "meta");
        at += (size_t)size;
    }
    return has_data && has_index ? at : EXTENT_UNKNOWN;
}

/* Thumbnails and tiles have a size too; the picture's is the largest. */
struct dimensions boxes_dimensions(struct span bytes)
{
    struct dimensions largest = {0};
    struct span rest = span_head(bytes, 64 * 1024);
    for (const char *box; (box = span_find(rest, SPAN("\0\0\0\x14ispe")));) {
        rest = span_from(rest, box + 8);
        struct dimensions size = {be32(rest, 4), be32(rest, 8)};
        if ((uint64_t)size.width * size.height > (uint64_t)largest.width * largest.height)
            largest = size;
    }
    return largest;
}

enum {
    OGG_HEADER = 27,
    OGG_FIRST_PAGE = 2,
    OGG_LAST_PAGE = 4
};

bool ogg_parses(struct span head)
{
    return byte_at(head, 4) == 0 && byte_at(head, 5) & OGG_FIRST_PAGE && byte_at(head, 5) < 8 &&
           le32(head, 18) == 0 && byte_at(head, OGG_HEADER - 1);
}

size_t ogg_extent(struct span bytes)
{
    size_t at = 0;
    uint32_t flags = 0;
    while (has_at(bytes, at, "OggS")) {
        size_t table = at + OGG_HEADER;
        size_t segments = byte_at(bytes, table - 1);
        flags = byte_at(bytes, at + 5);
        at = table + segments;
        for (size_t i = 0; i < segments; i++)
            at += byte_at(bytes, table + i);
    }
    return at > bytes.len || flags & OGG_LAST_PAGE ? extent_stated(bytes, at) : EXTENT_UNKNOWN;
}

/* Read a size at `*at`, whose first byte says how long it is. UINT64_MAX when it is not known. */
static uint64_t ebml_size(struct span bytes, size_t *at)
{
    uint64_t value = byte_at(bytes, (*at)++);
    if (!value)
        return UINT64_MAX;
    uint64_t length_bit = 0x80;
    for (; value < length_bit; length_bit <<= 7)
        value = value << 8 | byte_at(bytes, (*at)++);
    value -= length_bit;
    return value == length_bit - 1 ? UINT64_MAX : value;
}

bool ebml_parses(struct span head)
{
    head = span_head(head, 64);
    return span_has(head, "\x42\x82") && (span_has(head, "webm") || span_has(head, "matroska"));
}

size_t ebml_extent(struct span bytes)
{
    size_t at = 4;
    uint64_t header = ebml_size(bytes, &at);
    if (header > bytes.len || !has_at(bytes, at + (size_t)header, "\x18\x53\x80\x67"))
        return EXTENT_UNKNOWN;
    at += (size_t)header + 4;
    uint64_t segment = ebml_size(bytes, &at);
    return segment == UINT64_MAX ? EXTENT_UNKNOWN : extent_stated(bytes, at + segment);
}

static bool has_codec(struct span tracks, const char *kind)
{
    /* A CodecID element is 0x86, its length in one byte, and a name such as A_OPUS or V_VP9. */
    for (const char *at; (at = span_find(span_skip(tracks, 2), span_of(kind)));) {
        if (at[-2] == '\x86')
            return true;
        tracks = span_from(tracks, at);
    }
    return false;
}

bool ebml_has_only_audio(struct span bytes)
{
    struct span head = span_head(bytes, 64 * 1024);
    const char *first_cluster = span_find(head, SPAN("\x1F\x43\xB6\x75"));
    head = first_cluster ? span_between(head.ptr, first_cluster) : head;
    return has_codec(head, "A_") && !has_codec(head, "V_");
}

bool boxes_have_only_audio(struct span bytes)
{
    struct span movie = boxes_find(bytes, "moov");
    /* Each track's handler box names its kind, after a version and an unused field. */
    return span_find(movie, SPAN("hdlr\0\0\0\0\0\0\0\0soun")) &&
           !span_find(movie, SPAN("hdlr\0\0\0\0\0\0\0\0vide"));
}
