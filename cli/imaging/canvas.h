/* Pixels in memory: always true colour, with an alpha channel. Only for use inside isolate(). */
#pragma once

#include <gd.h>

#include "cli/imaging/imaging.h"
#include "common/media/survey.h"

struct source {
    struct span bytes;
    const char *mime;
    struct image_survey survey;
};

static inline void canvas_freep(gdImagePtr *canvas)
{
    if (*canvas)
        gdImageDestroy(*canvas);
}

/* NULL when out of memory. Drawing replaces pixels, and does not blend. */
gdImagePtr canvas_new(uint32_t width, uint32_t height);

/* From the header alone: is there a decoder for it, and is its size within the limits? */
int canvas_check_source(const struct source *source, struct error *err);

/* The whole picture, after its EXIF orientation. */
struct region canvas_upright_bounds(const struct image_survey *survey);

/* `region`, which lies within the upright picture. */
int canvas_decode(const struct source *source, struct region region, gdImagePtr *canvas,
                  struct error *err);

/* Append the best file within `limits`, scaling down as needed. A photograph gains nothing from a
 * lossless format. */
int canvas_encode(gdImagePtr canvas, const struct image_limits *limits, bool is_photograph,
                  struct buf *out, struct error *err);
