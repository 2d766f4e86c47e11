#include "common/media/survey.h"

#include <zlib.h>

#include "common/media/parsers.h"

enum {
    SHOWN_SIDE_MAX = 2000,   /* hosts and inspect_media scale the longer side down to this */
    LEGIBLE_SIDE_MIN = 1000, /* of the shorter side after that */
};

/* EXIF is laid out as a TIFF file is. */
static struct tiff_number find_orientation(struct span tiff)
{
    struct tiff_number found = {0};
    if (has_at(tiff, 0, "II*") || has_at(tiff, 0, "MM"))
        found = tiff_number(tiff, TIFF_ORIENTATION);
    return found.value >= 1 && found.value <= 8 ? found : (struct tiff_number){.value = 1};
}

static void survey_tiff(struct span bytes, struct image_survey *survey)
{
    if (!media_format_prove(bytes))
        return;
    struct tiff_number found = find_orientation(bytes);
    survey->orientation = found.value;
    if (found.value != 1)
        survey->orientation_byte = bytes.ptr + found.low_byte_at;
    struct tiff_number photometric = tiff_number(bytes, TIFF_PHOTOMETRIC);
    if (photometric.value == 1 && tiff_number(bytes, TIFF_BITS).value <= 1)
        survey->zero_is_black_byte = bytes.ptr + photometric.low_byte_at;
}

/* Some writers keep the label that a JPEG's segment has. */
static void survey_exif(struct span exif, struct image_survey *survey)
{
    survey->orientation = find_orientation(span_skip(exif, has_at(exif, 0, "Exif") ? 6 : 0)).value;
}

/* The first pixel has no neighbour to be predicted from, so every filter leaves it as it is. */
static bool png_starts_transparent(struct span compressed, size_t alpha_offset)
{
    unsigned char start[1 + 8]; /* the filter's number, and the largest pixel */
    z_stream stream = {.next_in = (unsigned char *)compressed.ptr,
                       .avail_in = (uInt)compressed.len,
                       .next_out = start,
                       .avail_out = (uInt)(1 + alpha_offset + 1)};
    if (inflateInit(&stream) != Z_OK)
        return false;
    inflate(&stream, Z_SYNC_FLUSH);
    inflateEnd(&stream);
    return !stream.avail_out && start[1 + alpha_offset] != 0xFF;
}

static void survey_png(struct span bytes, struct image_survey *survey)
{
    enum {
        GREY_AND_ALPHA = 4,
        COLOUR_AND_ALPHA = 6
    };
    uint32_t type = has_at(bytes, 12, "IHDR") ? byte_at(bytes, 25) : 0;
    size_t alpha_offset = (size_t)(type == COLOUR_AND_ALPHA ? 3 : 1) << (byte_at(bytes, 24) == 16);
    survey->has_alpha_channel = type == GREY_AND_ALPHA || type == COLOUR_AND_ALPHA;
    size_t pixel_chunks = 0;
    for (struct span rest = span_skip(bytes, 8); rest.len >= 12 && !has_at(rest, 4, "IEND");) {
        struct span body = span_head(span_skip(rest, 8), be32(rest, 0));
        if (has_at(rest, 4, "eXIf"))
            survey_exif(body, survey);
        survey->has_transparency |= has_at(rest, 4, "tRNS");
        survey->is_apng |= has_at(rest, 4, "acTL") && be32(body, 0) > 1;
        if (has_at(rest, 4, "IDAT") && !pixel_chunks++ && survey->has_alpha_channel)
            survey->has_transparency |= png_starts_transparent(body, alpha_offset);
        rest = span_skip(rest, 12 + body.len);
    }
}

static void survey_gif(struct span bytes, struct image_survey *survey)
{
    size_t frames = 0;
    for (size_t at = gif_first_block(bytes); at && frames < 2; at = gif_block_end(bytes, at)) {
        /* Later frames use a transparent colour for what has not changed. */
        if (has_at(bytes, at, "!\xF9") && !frames)
            survey->has_transparency = byte_at(bytes, at + 3) & 1;
        if (has_at(bytes, at, ",") && frames++ == 0) {
            survey->frame_x = le16(bytes, at + 1);
            survey->frame_y = le16(bytes, at + 3);
        }
    }
    survey->animated = frames > 1;
}

static void survey_bmp(struct span bytes, struct image_survey *survey)
{
    enum {
        VERSION_4_SIZE = 108
    };
    size_t header_size = le32(bytes, 14);
    if (header_size >= VERSION_4_SIZE && le16(bytes, 28) <= 8)
        survey->late_palette = span_skip(span_head(bytes, le32(bytes, 10)), 14 + header_size);
}

static void survey_webp(struct span bytes, struct image_survey *survey)
{
    survey->has_transparency = (has_at(bytes, 12, "VP8X") && byte_at(bytes, 20) & 0x10) ||
                               (has_at(bytes, 12, "VP8L") && byte_at(bytes, 24) & 0x10);
    for (struct span rest = span_skip(bytes, 12); rest.len >= 8;) {
        struct span body = span_head(span_skip(rest, 8), le32(rest, 4));
        if (has_at(rest, 0, "EXIF"))
            survey_exif(body, survey);
        if (has_at(rest, 0, "ANMF") && !survey->animated) {
            survey->animated = true;
            survey->frame_x = 2 * (le32(body, 0) & 0xFFFFFF);
            survey->frame_y = 2 * (le32(body, 3) & 0xFFFFFF);
            survey->frame = span_skip(body, 16);
        }
        rest = span_skip(rest, 8 + body.len + body.len % 2);
    }
}

static void survey_avif(struct span bytes, struct image_survey *survey)
{
    /* By quarter turns to the left, and then by mirror: none, top to bottom, left to right. */
    static const unsigned char orientations[4][3] = {{1, 4, 2}, {8, 5, 7}, {3, 2, 4}, {6, 7, 5}};

    struct span meta = span_skip(boxes_find(bytes, "meta"), 4);
    struct span properties = boxes_find(boxes_find(meta, "iprp"), "ipco");
    struct span mirror = boxes_find(properties, "imir");
    uint32_t turns = byte_at(boxes_find(properties, "irot"), 0) % 4;
    survey->orientation = orientations[turns][mirror.len ? 1 + (mirror.ptr[0] & 1) : 0];
    survey->animated = boxes_find(bytes, "moov").len > 0;
    survey->has_alpha_channel = span_has(span_head(bytes, PROOF_BYTES), "auxiliary:alpha");
}

struct image_survey image_survey(struct span bytes, const struct media *media)
{
    struct image_survey survey = {.width = media->width, .height = media->height, .orientation = 1};
    struct span type = span_of(media->mime);
    if (span_is(type, "image/png"))
        survey_png(bytes, &survey);
    else if (span_is(type, "image/jpeg"))
        survey_exif(jpeg_exif(bytes), &survey);
    else if (span_is(type, "image/gif"))
        survey_gif(bytes, &survey);
    else if (span_is(type, "image/webp"))
        survey_webp(bytes, &survey);
    else if (span_is(type, "image/tiff"))
        survey_tiff(bytes, &survey);
    else if (span_is(type, "image/avif"))
        survey_avif(bytes, &survey);
    else if (span_is(type, "image/bmp"))
        survey_bmp(bytes, &survey);
    return survey;
}

void appearance_describe(struct buf *out, struct span bytes, const struct media *media)
{
    struct image_survey survey = image_survey(bytes, media);
    if (survey.has_transparency || survey.has_alpha_channel)
        buf_add_text(out, survey.has_transparency ? ", has transparency" : ", alpha channel");
    if (survey.animated || survey.is_apng)
        buf_add_text(out, ", animated");
}

bool appearance_needs_zoom(const struct media *media)
{
    uint64_t longer = media->width > media->height ? media->width : media->height;
    uint64_t shorter = media->width > media->height ? media->height : media->width;
    return longer > SHOWN_SIDE_MAX && shorter * SHOWN_SIDE_MAX < longer * LEGIBLE_SIDE_MIN;
}
