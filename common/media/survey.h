/* What an image file's structure tells, without decoding it. Safe on any bytes. */
#pragma once

#include "common/base/buf.h"
#include "common/media/media.h"

struct image_survey {
    uint32_t width; /* as stored, before `orientation`; 0 when unknown */
    uint32_t height;
    unsigned orientation;           /* 1 (upright) to 8, as in EXIF */
    const char *orientation_byte;   /* where a turned TIFF has that number, or NULL */
    const char *zero_is_black_byte; /* where a TIFF of one bit a pixel says so, or NULL */
    struct span late_palette;       /* of a BMP of version 4 or 5 */
    bool has_alpha_channel, has_transparency;
    bool animated;
    bool is_apng;     /* animated, but a still image to any decoder that does not know that */
    uint32_t frame_x; /* where the first frame lies on the canvas */
    uint32_t frame_y;
    struct span frame; /* of an animated WebP: the first frame's chunks */
};

struct image_survey image_survey(struct span bytes, const struct media *media);

/* Append ", has transparency" and ", animated" where they apply. A PNG can have an alpha channel
 * and be opaque throughout, which only decoding all of it would show. So unless its first pixel is
 * transparent, it gets ", alpha channel". */
void appearance_describe(struct buf *out, struct span bytes, const struct media *media);

/* Would small text be lost in the copy that a model is shown, as in a full-page screenshot? */
bool appearance_needs_zoom(const struct media *media);
