#include "cli/imaging/compare.h"

#include <inttypes.h>
#include <math.h>

#include "cli/imaging/changes.h"
#include "cli/imaging/isolate.h"
#include "common/base/jdoc.h"

#define LOSSY_TYPES "image/jpeg image/webp image/avif"

struct job {
    const struct compared_image *images;
    const struct image_limits *limits;
};

void comparison_release(struct comparison *comparison)
{
    buf_release(&comparison->images[BEFORE].bytes);
    buf_release(&comparison->images[AFTER].bytes);
    picture_release(&comparison->picture);
}

static int decode(const struct compared_image *image, gdImagePtr *canvas, struct error *err)
{
    struct span bytes = buf_span(&image->bytes);
    const struct source source = {bytes, image->media.mime, image_survey(bytes, &image->media)};
    int code = canvas_check_source(&source, err);
    if (code == 0)
        code = canvas_decode(&source, canvas_upright_bounds(&source.survey), canvas, err);
    return code < 0 ? error_wrap(err, code, "cannot compare %s", image->name) : 0;
}

/* Appends the `struct changes`, and then the picture if one is wanted. */
static int compare(const void *context, struct buf *out, struct error *err)
{
    const struct job *job = context;
    CLEANUP(canvas_freep) gdImagePtr before = NULL;
    CLEANUP(canvas_freep) gdImagePtr after = NULL;
    TRY(decode(&job->images[BEFORE], &before, err));
    TRY(decode(&job->images[AFTER], &after, err));
    const gdImagePtr canvases[SIDE_COUNT] = {before, after};
    bool is_lossy = types_include(LOSSY_TYPES, job->images[BEFORE].media.mime) ||
                    types_include(LOSSY_TYPES, job->images[AFTER].media.mime);
    struct changes changes = changes_find(canvases, is_lossy);
    BUF_PUSH(out, changes);
    if (!job->limits)
        return buf_check(out, err);
    CLEANUP(canvas_freep) gdImagePtr sheet = changes_draw(canvases, &changes);
    return sheet ? canvas_encode(sheet, job->limits, false, out, err) : error_memory(err);
}

int comparison_run(struct comparison *comparison, const struct image_limits *limits,
                   struct error *err)
{
    struct picture *picture = &comparison->picture;
    TRY(isolate(compare, &(struct job){comparison->images, limits}, &picture->storage, err));
    memcpy(&comparison->changes, picture->storage.ptr, sizeof(struct changes));
    if (limits)
        picture_set_bytes(picture, span_skip(buf_span(&picture->storage), sizeof(struct changes)));
    return 0;
}

/* Of the pixels that either image covers. */
static double changed_percent(const struct changes *changes)
{
    struct region a = changes->bounds[BEFORE];
    struct region b = changes->bounds[AFTER];
    double shared = fmin(a.width, b.width) * fmin(a.height, b.height);
    double covered = (double)a.width * a.height + (double)b.width * b.height - shared;
    return 100 * (double)changes->pixels / covered;
}

void comparison_summarise(struct buf *out, const struct comparison *comparison)
{
    const struct changes *changes = &comparison->changes;
    if (!changes->count) {
        buf_add_text(out, changes->has_noise
                              ? "No visible change: they differ only by faint noise, such as "
                                "compression leaves."
                              : "No change: the pixels are identical.");
        return;
    }
    double percent = changed_percent(changes);
    buf_printf(out, "They differ in %zu region%s: %" PRIu64 " pixel%s changed (%s%.2f%%).",
               changes->count, changes->count == 1 ? "" : "s", changes->pixels,
               changes->pixels == 1 ? "" : "s", percent < 0.01 ? "under " : "",
               fmax(percent, 0.01));
    struct region a = changes->bounds[BEFORE];
    struct region b = changes->bounds[AFTER];
    if (a.width != b.width || a.height != b.height)
        buf_printf(out,
                   " The sizes differ: %ux%u before, %ux%u after. They were aligned at the top "
                   "left without scaling, and what only one covers counts as changed.",
                   a.width, a.height, b.width, b.height);
}

static json_t *side_to_json(const struct comparison *comparison, enum side side)
{
    struct region bounds = comparison->changes.bounds[side];
    return json_pack("{so si si}", "name", jdoc_string(comparison->images[side].name), "width",
                     (int)bounds.width, "height", (int)bounds.height);
}

json_t *comparison_to_json(const struct comparison *comparison)
{
    const struct changes *changes = &comparison->changes;
    json_t *regions = json_array();
    for (const struct region *each = changes->regions; each < changes->regions + changes->count;
         each++)
        json_array_append_new(regions,
                              json_pack("{si si si si}", "x", (int)each->x, "y", (int)each->y,
                                        "width", (int)each->width, "height", (int)each->height));
    CLEANUP(buf_release) struct buf summary = {0};
    comparison_summarise(&summary, comparison);
    return json_pack("{sb ss sI sf so so so}", "different", changes->count > 0, "summary",
                     buf_text(&summary), "changed_pixels", (json_int_t)changes->pixels,
                     "changed_percent", changed_percent(changes), "regions", regions, "before",
                     side_to_json(comparison, BEFORE), "after", side_to_json(comparison, AFTER));
}
