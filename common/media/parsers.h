/* Reading the structure of a file. A format's functions expect bytes that have its signature. */
#pragma once

#include "common/media/formats.h"

/* Reading past the end gives zeros, which every check is written to refuse. */
static inline uint32_t byte_at(struct span bytes, size_t at)
{
    return at < bytes.len ? (unsigned char)bytes.ptr[at] : 0;
}

static inline uint32_t be16(struct span bytes, size_t at)
{
    return byte_at(bytes, at) << 8 | byte_at(bytes, at + 1);
}

static inline uint32_t be32(struct span bytes, size_t at)
{
    return be16(bytes, at) << 16 | be16(bytes, at + 2);
}

static inline uint32_t le16(struct span bytes, size_t at)
{
    return byte_at(bytes, at + 1) << 8 | byte_at(bytes, at);
}

static inline uint32_t le32(struct span bytes, size_t at)
{
    return le16(bytes, at + 2) << 16 | le16(bytes, at);
}

static inline bool has_at(struct span bytes, size_t at, const char *text)
{
    return span_starts(span_skip(bytes, at), text);
}

/* Are the four bytes a chunk's name? */
static inline bool is_tag(struct span bytes, size_t at)
{
    for (size_t i = at; i < at + 4; i++)
        if (byte_at(bytes, i) < ' ' || byte_at(bytes, i) > '~')
            return false;
    return true;
}

/* The extent of a file whose header gives its length. */
static inline size_t extent_stated(struct span bytes, uint64_t length)
{
    return length > bytes.len ? EXTENT_BEYOND : (size_t)length;
}

/* images.c */
bool png_parses(struct span head);
size_t png_extent(struct span bytes);
struct dimensions png_dimensions(struct span bytes);
bool gif_parses(struct span head);
size_t gif_extent(struct span bytes);
struct dimensions gif_dimensions(struct span bytes);
bool webp_parses(struct span head);
struct dimensions webp_dimensions(struct span bytes);
bool bmp_parses(struct span head);
size_t bmp_extent(struct span bytes);
struct dimensions bmp_dimensions(struct span bytes);
bool tiff_parses(struct span head);
struct dimensions tiff_dimensions(struct span bytes);
bool icon_parses(struct span head);
size_t icon_extent(struct span bytes);

size_t gif_first_block(struct span bytes);
/* Where the frame or extension at `at` ends, or 0 if neither is there. */
size_t gif_block_end(struct span bytes, size_t at);

enum {
    TIFF_WIDTH = 256,
    TIFF_HEIGHT = 257,
    TIFF_BITS = 258,
    TIFF_PHOTOMETRIC = 262,
    TIFF_ORIENTATION = 274
};

/* A tag of the first directory. 0 when it is absent. */
struct tiff_number {
    uint32_t value;
    size_t low_byte_at;
};

struct tiff_number tiff_number(struct span bytes, uint32_t tag);

/* jpeg.c */
bool jpeg_parses(struct span head);
size_t jpeg_extent(struct span bytes);
struct dimensions jpeg_dimensions(struct span bytes);
/* The TIFF structure in its EXIF segment, or absent. */
struct span jpeg_exif(struct span bytes);

/* containers.c */
bool riff_parses(struct span head);
size_t riff_extent(struct span bytes);
bool aiff_parses(struct span head);
/* The body of the first box of this type, as much of it as is there; or absent. */
struct span boxes_find(struct span boxes, const char *type);
bool boxes_parse(struct span head);
size_t boxes_extent(struct span bytes);
struct dimensions boxes_dimensions(struct span bytes);
bool ogg_parses(struct span head);
size_t ogg_extent(struct span bytes);
bool ebml_parses(struct span head);
bool ebml_has_only_audio(struct span bytes);
bool boxes_have_only_audio(struct span bytes);
size_t ebml_extent(struct span bytes);
