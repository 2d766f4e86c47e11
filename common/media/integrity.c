#include "common/media/integrity.h"

#include <errno.h>
#include <zlib.h>

#include "common/base/ascii.h"
#include "common/media/parsers.h"
#include "common/media/pdf.h"

static int cut_off(struct error *err)
{
    return error_set(err, -EILSEQ, "it is cut off before its end");
}

static int damaged(struct error *err, const char *how)
{
    return error_set(err, -EILSEQ, "it is damaged: %s", how);
}

static bool png_header_is_valid(struct span bytes)
{
    /* By colour type. Each allowed bit depth is a power of two, so it is its own mask. */
    static const uint32_t depths[] = {[0] = 31, [2] = 24, [3] = 15, [4] = 24, [6] = 24};
    uint32_t depth = byte_at(bytes, 24);
    uint32_t colour_type = byte_at(bytes, 25);
    return png_parses(bytes) && colour_type < COUNT_OF(depths) && !(depth & (depth - 1)) &&
           depth & depths[colour_type];
}

static int check_png(struct span bytes, struct error *err)
{
    enum {
        CHUNK_OVERHEAD = 12 /* its length, name and checksum */
    };
    bool has_pixels = false;
    bool has_bad_metadata = false;
    for (struct span rest = span_skip(bytes, 8); !has_at(rest, 4, "IEND");) {
        size_t length = be32(rest, 0);
        if (rest.len >= CHUNK_OVERHEAD && !is_tag(rest, 4))
            return damaged(err, "a chunk has no name");
        if (rest.len < CHUNK_OVERHEAD || length > rest.len - CHUNK_OVERHEAD)
            return cut_off(err);
        if (crc32_z(0, (const Bytef *)rest.ptr + 4, 4 + length) != be32(rest, 8 + length)) {
            if (ascii_is_upper(rest.ptr[4])) /* which marks the chunks that a decoder needs */
                return damaged(err, "a checksum is wrong");
            has_bad_metadata = true;
        }
        has_pixels |= has_at(rest, 4, "IDAT");
        rest = span_skip(rest, CHUNK_OVERHEAD + length);
    }
    if (has_at(bytes, 12, "CgBI"))
        return error_set(err, -ENOTSUP, "it is Apple's own variant of PNG");
    if (!png_header_is_valid(bytes))
        return damaged(err, "its header is invalid");
    if (!has_pixels)
        return damaged(err, "it has no pixels");
    return has_bad_metadata ? error_set(err, -ENOTSUP, "its metadata fails a checksum") : 0;
}

static int check_jpeg(struct span bytes, struct error *err)
{
    size_t extent = jpeg_extent(bytes);
    /* A wrong length in one segment leads us past the end marker, where a decoder may recover. */
    if (extent == EXTENT_BEYOND)
        return span_ends(bytes, "\xFF\xD9") ? 0 : cut_off(err);
    if (extent != EXTENT_UNKNOWN && !span_has(bytes, "\xFF\xDA")) /* the start of a scan */
        return damaged(err, "it has no pixels");
    return 0;
}

static int check_gif(struct span bytes, struct error *err)
{
    bool has_frame = false;
    size_t at = gif_first_block(bytes);
    for (size_t end; (end = gif_block_end(bytes, at)); at = end)
        has_frame |= has_at(bytes, at, ",");
    /* Some writers leave out the trailer, and the empty block before it. Decoders accept that. */
    if (at > bytes.len + 1 || (at >= bytes.len && !has_frame))
        return cut_off(err);
    return !has_frame && has_at(bytes, at, ";") ? damaged(err, "it has no pixels") : 0;
}

static int check_webp(struct span bytes, struct error *err)
{
    /* The last byte may be padding, which some writers count and do not write. */
    if ((uint64_t)le32(bytes, 4) + 8 > (uint64_t)bytes.len + bytes.len % 2)
        return cut_off(err);
    return webp_parses(bytes) ? 0 : damaged(err, "its header is invalid");
}

int integrity_check(struct span bytes, struct error *err)
{
    if (!bytes.len)
        return error_set(err, -EILSEQ, "it is empty");
    const struct media_format *format = media_format_match(bytes);
    struct span type = span_of(format ? format->mime : NULL);
    if (span_is(type, "image/png"))
        return check_png(bytes, err);
    if (span_is(type, "image/jpeg"))
        return check_jpeg(bytes, err);
    if (span_is(type, "image/gif"))
        return check_gif(bytes, err);
    if (span_is(type, "image/webp"))
        return check_webp(bytes, err);
    if (!span_is(type, "application/pdf"))
        return 0;
    if (pdf_is_cut_off(bytes))
        return cut_off(err);
    return pdf_is_encrypted(bytes) ? error_set(err, -EACCES, "it is an encrypted PDF") : 0;
}
