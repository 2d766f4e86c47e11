#include <errno.h>
#include <math.h>
#include <sys/param.h>

#include "cli/imaging/canvas.h"

enum {
    LEGIBLE_SIDE_MIN = 32
};

enum encoding_use {
    UNLESS_PHOTOGRAPH,
    IF_TRANSPARENT,
    FLATTENED
};

/* Best first. From quality 90 up, libgd keeps a JPEG's colour at full resolution, which text needs.
 */
static const struct encoding {
    const char *mime;
    void *(*encode)(gdImagePtr canvas, int *size, int quality);
    int quality;
    enum encoding_use use;
} encodings[] = {
    {"image/png", gdImagePngPtrEx, 6, UNLESS_PHOTOGRAPH},
    {"image/webp", gdImageWebpPtrEx, 85, IF_TRANSPARENT},
    {"image/jpeg", gdImageJpegPtr, 90, FLATTENED},
    {"image/jpeg", gdImageJpegPtr, 75, FLATTENED},
};

static bool has_transparency(gdImagePtr canvas)
{
    for (int y = 0; y < gdImageSY(canvas); y++)
        for (int x = 0; x < gdImageSX(canvas); x++)
            if (gdTrueColorGetAlpha(canvas->tpixels[y][x]) != gdAlphaOpaque)
                return true;
    return false;
}

static void flatten(gdImagePtr canvas)
{
    for (int y = 0; y < gdImageSY(canvas); y++)
        for (int x = 0; x < gdImageSX(canvas); x++)
            canvas->tpixels[y][x] = gdAlphaBlend(gdTrueColor(255, 255, 255), canvas->tpixels[y][x]);
}

static uint32_t longest_side(gdImagePtr canvas)
{
    return (uint32_t)MAX(canvas->sx, canvas->sy);
}

/* A copy whose longest side is `side`. */
static gdImagePtr scale(gdImagePtr canvas, uint32_t side)
{
    double ratio = (double)side / longest_side(canvas);
    gdImagePtr copy = canvas_new((uint32_t)fmax(1, round(canvas->sx * ratio)),
                                 (uint32_t)fmax(1, round(canvas->sy * ratio)));
    if (copy && side == longest_side(canvas))
        gdImageCopy(copy, canvas, 0, 0, 0, 0, canvas->sx, canvas->sy);
    else if (copy)
        gdImageCopyResampled(copy, canvas, 0, 0, 0, 0, copy->sx, copy->sy, canvas->sx, canvas->sy);
    return copy;
}

/* Append the first encoding that is within the limit, if one is. Returns the smallest size reached,
 * or UINT64_MAX if no file could be made. */
static uint64_t try_encodings(gdImagePtr canvas, const struct image_limits *limits,
                              bool is_photograph, struct buf *out)
{
    bool transparent = has_transparency(canvas);
    bool lossy_only = is_photograph && types_include(limits->types, "image/jpeg");
    gdImageSaveAlpha(canvas, transparent);
    uint64_t smallest = UINT64_MAX;
    for (size_t i = 0; i < COUNT_OF(encodings) && smallest > limits->max_bytes; i++) {
        const struct encoding *encoding = &encodings[i];
        if (!types_include(limits->types, encoding->mime) ||
            (encoding->use == UNLESS_PHOTOGRAPH && lossy_only) ||
            (encoding->use == IF_TRANSPARENT && !transparent))
            continue;
        if (encoding->use == FLATTENED && transparent)
            flatten(canvas);
        int size = 0;
        void *file = encoding->encode(canvas, &size, encoding->quality);
        if (file && size > 0)
            smallest = MIN(smallest, (uint64_t)size);
        if (smallest <= limits->max_bytes)
            buf_add(out, (struct span){file, (size_t)size});
        gdFree(file);
    }
    return smallest;
}

int canvas_encode(gdImagePtr canvas, const struct image_limits *limits, bool is_photograph,
                  struct buf *out, struct error *err)
{
    uint32_t side = longest_side(canvas);
    if (limits->max_side && side > limits->max_side)
        side = limits->max_side;
    do {
        CLEANUP(canvas_freep) gdImagePtr scaled = scale(canvas, side);
        if (!scaled)
            return error_memory(err);
        uint64_t size = try_encodings(scaled, limits, is_photograph, out);
        if (size != UINT64_MAX && size <= limits->max_bytes)
            return buf_check(out, err);
        /* Bytes go roughly with area. Aim a little low, to need few rounds. */
        double ratio = 0.95 * sqrt((double)limits->max_bytes / (double)size);
        side = (uint32_t)(side * fmax(0.25, ratio));
    } while (side >= LEGIBLE_SIDE_MIN);
    return error_set(err, -EFBIG,
                     "it cannot be made to fit in %s and stay legible; raise the limit",
                     format_size(limits->max_bytes).text);
}
