#include "cli/imaging/imaging.h"

#include <errno.h>
#include <sys/param.h>

#include "cli/imaging/canvas.h"
#include "cli/imaging/isolate.h"

struct conversion {
    struct source source;
    struct region region;
    const struct image_limits *limits;
};

void picture_release(struct picture *picture)
{
    buf_release(&picture->storage);
    *picture = (struct picture){0};
}

void picture_set_bytes(struct picture *picture, struct span bytes)
{
    CLEANUP(identifier_release) struct identifier identifier = {0};
    picture->bytes = bytes;
    media_identify(&identifier, bytes, NO_SPAN, &picture->media);
}

static int convert(const void *context, struct buf *out, struct error *err)
{
    const struct conversion *conversion = context;
    CLEANUP(canvas_freep) gdImagePtr canvas = NULL;
    TRY(canvas_decode(&conversion->source, conversion->region, &canvas, err));
    bool is_photograph = strcmp(conversion->source.mime, "image/jpeg") == 0;
    return canvas_encode(canvas, conversion->limits, is_photograph, out, err);
}

/* Fill in what part of the original the picture shows. */
static int frame_picture(const struct image_survey *survey, const struct region *wanted,
                         struct picture *picture, struct error *err)
{
    picture->region = canvas_upright_bounds(survey);
    uint32_t width = picture->full_width = picture->region.width;
    uint32_t height = picture->full_height = picture->region.height;
    if (!wanted)
        return 0;
    if (wanted->x >= width || wanted->y >= height || !wanted->width || !wanted->height)
        return error_set(err, -ERANGE,
                         "the region is empty or lies outside the image, which is %ux%u; choose "
                         "one within that",
                         width, height);
    picture->region = (struct region){wanted->x, wanted->y, MIN(wanted->width, width - wanted->x),
                                      MIN(wanted->height, height - wanted->y)};
    return 0;
}

static bool is_cropped(const struct picture *picture)
{
    return picture->region.width != picture->full_width ||
           picture->region.height != picture->full_height;
}

int image_fit(struct span bytes, const struct media *media, const struct image_limits *limits,
              const struct region *region, struct picture *picture, struct error *err)
{
    picture_release(picture);
    const struct source source = {bytes, media->mime, image_survey(bytes, media)};
    if (region)
        TRY(canvas_check_source(&source, err));
    TRY(frame_picture(&source.survey, region, picture, err));
    /* Models are given pixels without metadata, so they would see a turned photograph on its side.
     */
    if (!is_cropped(picture) && source.survey.orientation == 1 &&
        image_limits_check_still(limits, bytes, media, NULL) == 0) {
        picture->bytes = bytes;
        picture->media = *media;
        return 0;
    }

    TRY(canvas_check_source(&source, err));
    const struct conversion conversion = {source, picture->region, limits};
    TRY(isolate(convert, &conversion, &picture->storage, err));
    picture_set_bytes(picture, buf_span(&picture->storage));
    picture->changed = true;
    picture->first_frame = source.survey.animated;
    return 0;
}

int image_thumbnail(struct span bytes, const struct media *media, uint32_t side,
                    struct picture *picture, struct error *err)
{
    const struct image_limits limits = {IMAGE_TYPES_USUAL, side,
                                        4 * KB + (uint64_t)side * side / 3};
    struct image_survey survey = image_survey(bytes, media);
    struct region whole = canvas_upright_bounds(&survey);
    /* Scaled whole, a full-page screenshot or a panorama would be a thin smear. */
    struct region start = whole;
    if (whole.height > side && whole.height > whole.width)
        start.height = MAX(whole.width, side);
    else if (whole.height >= side / 2)
        start.width = MIN(whole.width, 2 * whole.height);
    bool crops = start.width != whole.width || start.height != whole.height;
    return image_fit(bytes, media, &limits, crops ? &start : NULL, picture, err);
}

void picture_explain(struct buf *out, const struct picture *picture)
{
    if (!picture->changed)
        return;
    const struct region *region = &picture->region;
    const struct media *media = &picture->media;
    bool scaled = media->width != region->width || media->height != region->height;
    if (is_cropped(picture))
        buf_printf(out, "Region x=%u y=%u width=%u height=%u of %ux%u", region->x, region->y,
                   region->width, region->height, picture->full_width, picture->full_height);
    else if (scaled)
        buf_printf(out, "The whole of %ux%u", picture->full_width, picture->full_height);
    if (scaled)
        buf_printf(out, ", scaled to %ux%u", media->width, media->height);
    if (scaled || is_cropped(picture))
        buf_add_text(out, picture->first_frame ? ". " : ".");
    if (picture->first_frame)
        buf_add_text(out, "This is the first frame of an animation.");
}
