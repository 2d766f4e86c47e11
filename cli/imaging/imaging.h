/* Convert, scale and crop images, with libgd. Safe on any bytes and from any thread.
 *
 * Sizes and regions are those of the picture as it is shown, after its EXIF orientation. Of an
 * animation, the first frame is used. Transparency is kept, unless only a JPEG is small enough;
 * then it becomes white.
 *
 * Failures: -ENOTSUP (not an image, or a format that cannot be decoded), -EFBIG (too many pixels,
 * or nothing legible is small enough), -EILSEQ (damaged), -ERANGE (a region outside the picture).
 * Messages do not name the image, so the caller does, with error_wrap(). */
#pragma once

#include "common/media/request_limits.h"

/* Read from the header, and checked before anything is decoded. */
#define IMAGE_PIXELS_MAX UINT64_C(100000000)

/* In pixels from the top left. What lies beyond the picture's edges is left out. */
struct region {
    uint32_t x;
    uint32_t y;
    uint32_t width;
    uint32_t height;
};

/* Start from `{0}`. */
struct picture {
    struct span bytes; /* the caller's own, unless `changed` */
    struct media media;
    bool changed;
    /* The rest is set only when `changed`. */
    uint32_t full_width; /* of the whole original */
    uint32_t full_height;
    struct region region; /* the part of it that this shows */
    bool first_frame;     /* the original is an animation */
    struct buf storage;
};

void picture_release(struct picture *picture);

/* Set `bytes`, and `media` from them. */
void picture_set_bytes(struct picture *picture, struct span bytes);

/* Bring `bytes`, which `media` describes, within `limits`, after cropping to `region` unless that
 * is NULL. An image that is upright and fits is not decoded, and none is ever enlarged. */
int image_fit(struct span bytes, const struct media *media, const struct image_limits *limits,
              const struct region *region, struct picture *picture, struct error *err);

/* A still image for a web page, at most `side` pixels each way, and of few bytes. Of a tall
 * image it shows the top, and of a very wide one the left. */
int image_thumbnail(struct span bytes, const struct media *media, uint32_t side,
                    struct picture *picture, struct error *err);

/* Append what the viewer should know, or nothing if it sees the whole original at full size:
 * "Region x=0 y=900 width=1280 height=4000 of 1280x9000, scaled to 640x2000." */
void picture_explain(struct buf *out, const struct picture *picture);
