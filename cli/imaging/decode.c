#include <errno.h>
#include <inttypes.h>

#include "cli/imaging/canvas.h"
#include "common/media/formats.h"

enum {
    /* libpng's limit. Far beyond it, libgd's scaling runs out of float precision and never ends. */
    SIDE_MAX = 1000000,
    BMP_VERSION_3_PALETTE = 54,
};

/* HEIC is left out: libgd 2.3 ignores its rotation and the length of its rows. */
static const struct decoder {
    const char *mime;
    const char *file_name; /* by which libgd says whether it was built with the codec */
    gdImagePtr (*decode)(int size, void *data);
    bool lacks_variants; /* so a whole file that it cannot decode may well be good */
} decoders[] = {
    {"image/png", "a.png", gdImageCreateFromPngPtr, false},
    {"image/jpeg", "a.jpg", gdImageCreateFromJpegPtr, false},
    {"image/gif", "a.gif", gdImageCreateFromGifPtr, false},
    {"image/webp", "a.webp", gdImageCreateFromWebpPtr, false},
    {"image/bmp", "a.bmp", gdImageCreateFromBmpPtr, true},
    {"image/tiff", "a.tiff", gdImageCreateFromTiffPtr, true},
#if GD_MAJOR_VERSION * 10000 + GD_MINOR_VERSION * 100 + GD_RELEASE_VERSION >= 20302
    {"image/avif", "a.avif", gdImageCreateFromAvifPtr, true},
#endif
};

/* How a place in the upright picture becomes one in the stored picture, by EXIF orientation. */
static const struct turn {
    bool transpose, flip_x, flip_y;
} turns[9] = {
    [2] = {.flip_x = true},
    [3] = {.flip_x = true, .flip_y = true},
    [4] = {.flip_y = true},
    [5] = {.transpose = true},
    [6] = {.transpose = true, .flip_y = true},
    [7] = {.transpose = true, .flip_x = true, .flip_y = true},
    [8] = {.transpose = true, .flip_x = true},
};

static const struct decoder *find_decoder(const char *mime)
{
    for (size_t i = 0; i < COUNT_OF(decoders); i++)
        if (strcmp(decoders[i].mime, mime) == 0)
            return &decoders[i];
    return NULL;
}

static int refuse_type(const char *mime, struct error *err)
{
    return error_set(err, -ENOTSUP,
                     "it is %s, whose decoder is missing here; convert it to PNG or JPEG first",
                     mime);
}

static int refuse_content(const struct source *source, struct error *err)
{
    const struct media_format *format = media_format_match(source->bytes);
    if (find_decoder(source->mime)->lacks_variants &&
        media_format_extent(format, source->bytes) != EXTENT_BEYOND)
        return error_set(err, -ENOTSUP,
                         "libgd cannot decode it, and does not support every variant of %s; "
                         "convert it to PNG or JPEG first",
                         source->mime);
    return error_set(err, -EILSEQ,
                     "it is damaged, or a rare kind of %s; get it from its source again, or "
                     "convert it to PNG or JPEG",
                     source->mime);
}

int canvas_check_source(const struct source *source, struct error *err)
{
    if (!span_starts(span_of(source->mime), "image/"))
        return error_set(err, -ENOTSUP, "it is %s, not an image", source->mime);
    if (!find_decoder(source->mime))
        return refuse_type(source->mime, err);
    uint32_t width = source->survey.width;
    uint32_t height = source->survey.height;
    if (!width || !height)
        return refuse_content(source, err);
    if ((uint64_t)width * height > IMAGE_PIXELS_MAX || width > SIDE_MAX || height > SIDE_MAX ||
        source->bytes.len > INT32_MAX)
        return error_set(err, -EFBIG,
                         "it is %ux%u, too large to decode: the limit is %" PRIu64
                         " million pixels, and %d a side; scale it down with another tool",
                         width, height, IMAGE_PIXELS_MAX / 1000000, SIDE_MAX);
    return 0;
}

struct region canvas_upright_bounds(const struct image_survey *survey)
{
    if (turns[survey->orientation].transpose)
        return (struct region){0, 0, survey->height, survey->width};
    return (struct region){0, 0, survey->width, survey->height};
}

gdImagePtr canvas_new(uint32_t width, uint32_t height)
{
    gdImagePtr canvas = gdImageCreateTrueColor((int)width, (int)height);
    if (canvas)
        gdImageAlphaBlending(canvas, 0);
    return canvas;
}

/* The file in a form that libgd reads correctly. */
static void prepare(const struct source *source, struct buf *file)
{
    const struct image_survey *survey = &source->survey;
    /* It cannot open an animated WebP, but libwebp takes a frame's bare chunks. */
    buf_add(file, survey->frame.ptr ? survey->frame : source->bytes);
    /* It looks for a BMP's palette where version 3 has it, whatever the version. */
    if (survey->late_palette.len && !file->failed)
        memcpy(file->ptr + BMP_VERSION_3_PALETTE, survey->late_palette.ptr,
               survey->late_palette.len);
    /* Of a TIFF's orientations it applies some and ignores others, so it is shown none. */
    if (survey->orientation_byte && !file->failed)
        file->ptr[survey->orientation_byte - source->bytes.ptr] = 1;
    /* With one bit a pixel it is right only where zero is white. pixel_at() swaps them back. */
    if (survey->zero_is_black_byte && !file->failed)
        file->ptr[survey->zero_is_black_byte - source->bytes.ptr] = 0;
}

static int pixel_at(gdImagePtr frame, const struct image_survey *survey, uint32_t x, uint32_t y)
{
    const int clear = gdTrueColorAlpha(0, 0, 0, gdAlphaTransparent);
    const struct turn *turn = &turns[survey->orientation];
    uint32_t across = turn->transpose ? y : x;
    uint32_t down = turn->transpose ? x : y;
    across = (turn->flip_x ? survey->width - 1 - across : across) - survey->frame_x;
    down = (turn->flip_y ? survey->height - 1 - down : down) - survey->frame_y;
    if (across >= (uint32_t)gdImageSX(frame) || down >= (uint32_t)gdImageSY(frame))
        return clear;
    /* This resolves a palette's transparent colour, but not a true colour image's. */
    int pixel = gdImageGetTrueColorPixel(frame, (int)across, (int)down);
    if (survey->zero_is_black_byte)
        return pixel ^ gdTrueColor(255, 255, 255);
    return gdImageTrueColor(frame) && pixel == gdImageGetTransparent(frame) ? clear : pixel;
}

int canvas_decode(const struct source *source, struct region region, gdImagePtr *canvas,
                  struct error *err)
{
    const struct decoder *decoder = find_decoder(source->mime);
    if (!gdSupportsFileType(decoder->file_name, false))
        return refuse_type(source->mime, err);
    CLEANUP(buf_release) struct buf file = {0};
    prepare(source, &file);
    TRY(buf_check(&file, err));
    CLEANUP(canvas_freep) gdImagePtr frame = decoder->decode((int)file.len, file.ptr);
    buf_release(&file);
    if (!frame)
        return refuse_content(source, err);
    gdImagePtr upright = canvas_new(region.width, region.height);
    if (!upright)
        return error_memory(err);
    for (uint32_t y = 0; y < region.height; y++)
        for (uint32_t x = 0; x < region.width; x++)
            upright->tpixels[y][x] = pixel_at(frame, &source->survey, region.x + x, region.y + y);
    *canvas = upright;
    return 0;
}
