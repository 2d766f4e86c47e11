/* The images are compared in squares of 16 pixels, on the grid that JPEG compresses by. JPEG keeps
 * the average colour of such a square almost exactly, and gets single pixels wrong only in
 * proportion to the contrast within it. So a square has changed when its average colour has moved
 * (a new background), or when a pixel's brightness or a patch's colour has moved by much of that
 * contrast (a new digit, a red dot turned green). The changed pixels of each square make a box, and
 * boxes that lie close become one. */
#include <math.h>
#include <sys/param.h>

#include "cli/imaging/changes.h"

enum {
    SQUARE = 16,
    PATCH = 4,      /* JPEG blurs colour, so that is compared in patches of this side */
    NEARBY = 24,    /* changes closer than this, such as the words of a line, are one region */
    MARGINS_MAX = 2 /* the regions that only one image covers: one at the right, one below */
};

/* Luma and chroma as JPEG defines them, of the pixel on white. All run over 255 levels. */
enum channel {
    LUMA,
    BLUE_CHROMA,
    RED_CHROMA,
    ALPHA,
    CHANNEL_COUNT
};

/* A difference is noise up to `flat`, plus these shares of the square's contrasts. */
struct allowance {
    float flat;
    float luma_share;
    float chroma_share;
};

struct tolerance {
    struct allowance luma;    /* of one pixel; also for its alpha */
    struct allowance chroma;  /* of a patch */
    struct allowance average; /* of the square, in any channel */
};

/* Lossless images still differ faintly by dithering and antialiasing. */
static const struct tolerance LOSSLESS = {{8, 0, 0}, {2, 0, 0}, {1.5F, 0, 0}};
/* Just above the errors in Chromium's JPEG screenshots of coloured text, down to quality 30. */
static const struct tolerance LOSSY = {{38, 0.4F, 0.2F}, {24, 0, 0.5F}, {7, 0, 0.15F}};

/* How one square differs. */
struct square {
    float distance[SQUARE][SQUARE]; /* of each pixel, in the channel where it is greatest */
    float largest[CHANNEL_COUNT];   /* difference of one pixel */
    float patch_average[SQUARE / PATCH][SQUARE / PATCH][CHANNEL_COUNT];
    float average[CHANNEL_COUNT];
    float lowest[SIDE_COUNT][CHANNEL_COUNT];
    float highest[SIDE_COUNT][CHANNEL_COUNT];
};

/* ---- Regions ---- */

static struct region enclose(struct region a, struct region b)
{
    uint32_t x = MIN(a.x, b.x);
    uint32_t y = MIN(a.y, b.y);
    return (struct region){x, y, MAX(a.x + a.width, b.x + b.width) - x,
                           MAX(a.y + a.height, b.y + b.height) - y};
}

/* The empty space between two boxes, across or down, whichever is greater. */
static int64_t gap(struct region a, struct region b)
{
    struct region both = enclose(a, b);
    int64_t across = (int64_t)both.width - a.width - b.width;
    int64_t down = (int64_t)both.height - a.height - b.height;
    return MAX(across, down);
}

static struct region take_region(struct changes *changes, size_t index)
{
    struct region taken = changes->regions[index];
    changes->regions[index] = changes->regions[--changes->count];
    return taken;
}

static void add_region(struct changes *changes, struct region box)
{
    for (size_t i = 0; i < changes->count;)
        if (gap(changes->regions[i], box) < NEARBY) {
            box = enclose(box, take_region(changes, i));
            i = 0; /* the larger box may reach those already passed */
        } else {
            i++;
        }
    changes->regions[changes->count++] = box;
}

static void merge_closest(struct changes *changes)
{
    const struct region *regions = changes->regions;
    size_t first = 0;
    size_t second = 1;
    for (size_t i = 0; i < changes->count; i++)
        for (size_t j = i + 1; j < changes->count; j++)
            if (gap(regions[i], regions[j]) < gap(regions[first], regions[second])) {
                first = i;
                second = j;
            }
    struct region box = take_region(changes, second);
    add_region(changes, enclose(box, take_region(changes, first)));
}

static int by_position(const void *left, const void *right)
{
    const struct region *a = left;
    const struct region *b = right;
    return a->y != b->y ? (int)a->y - (int)b->y : (int)a->x - (int)b->x;
}

/* ---- Squares ---- */

static void split_channels(int pixel, float channels[CHANNEL_COUNT])
{
    float clear = (float)gdTrueColorGetAlpha(pixel) / gdAlphaTransparent;
    float red = (float)gdTrueColorGetRed(pixel);
    float blue = (float)gdTrueColorGetBlue(pixel);
    float luma = 0.299F * red + 0.587F * (float)gdTrueColorGetGreen(pixel) + 0.114F * blue;
    channels[LUMA] = luma + (255 - luma) * clear;
    channels[BLUE_CHROMA] = 0.564F * (blue - luma) * (1 - clear);
    channels[RED_CHROMA] = 0.713F * (red - luma) * (1 - clear);
    channels[ALPHA] = 255 * clear;
}

static bool is_identical(const gdImagePtr canvases[SIDE_COUNT], struct region area)
{
    for (uint32_t y = area.y; y < area.y + area.height; y++)
        if (memcmp(&canvases[BEFORE]->tpixels[y][area.x], &canvases[AFTER]->tpixels[y][area.x],
                   area.width * sizeof(int)) != 0)
            return false;
    return true;
}

static void measure_pixel(const gdImagePtr canvases[SIDE_COUNT], uint32_t x, uint32_t y,
                          struct square *square)
{
    float channels[SIDE_COUNT][CHANNEL_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++) {
        split_channels(canvases[side]->tpixels[y][x], channels[side]);
        for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
            float value = channels[side][channel];
            float *lowest = &square->lowest[side][channel];
            float *highest = &square->highest[side][channel];
            bool is_first = x % SQUARE == 0 && y % SQUARE == 0;
            *lowest = is_first || value < *lowest ? value : *lowest;
            *highest = is_first || value > *highest ? value : *highest;
        }
    }
    float *distance = &square->distance[y % SQUARE][x % SQUARE];
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        float step = channels[AFTER][channel] - channels[BEFORE][channel];
        /* Where the image's edge cuts a square short, the rest counts as unchanged. */
        square->average[channel] += step / (SQUARE * SQUARE);
        square->patch_average[y % SQUARE / PATCH][x % SQUARE / PATCH][channel] +=
            step / (PATCH * PATCH);
        square->largest[channel] = fmaxf(square->largest[channel], fabsf(step));
        *distance = fmaxf(*distance, fabsf(step));
    }
}

/* The channel's range within the square, in the image where it is greater. */
static float contrast_of(const struct square *square, enum channel channel)
{
    return fmaxf(square->highest[BEFORE][channel] - square->lowest[BEFORE][channel],
                 square->highest[AFTER][channel] - square->lowest[AFTER][channel]);
}

static bool exceeds(float difference, struct allowance allowance, const struct square *square)
{
    float chroma = fmaxf(contrast_of(square, BLUE_CHROMA), contrast_of(square, RED_CHROMA));
    return fabsf(difference) > allowance.flat + allowance.luma_share * contrast_of(square, LUMA) +
                                   allowance.chroma_share * chroma;
}

static bool has_changed(const struct square *square, enum channel channel,
                        const struct tolerance *tolerance)
{
    if (exceeds(square->average[channel], tolerance->average, square))
        return true;
    if (channel == LUMA || channel == ALPHA)
        return exceeds(square->largest[channel], tolerance->luma, square);
    for (int y = 0; y < SQUARE / PATCH; y++)
        for (int x = 0; x < SQUARE / PATCH; x++)
            if (exceeds(square->patch_average[y][x][channel], tolerance->chroma, square))
                return true;
    return false;
}

/* The distance above which a pixel of the square counts as changed. Infinite for mere noise. */
static float threshold_of(const struct square *square, const struct tolerance *tolerance)
{
    float threshold = INFINITY;
    for (enum channel channel = LUMA; channel < CHANNEL_COUNT; channel++)
        if (has_changed(square, channel, tolerance))
            threshold = fminf(threshold, fminf(tolerance->luma.flat, square->largest[channel] / 2));
    return threshold;
}

static void compare_square(const gdImagePtr canvases[SIDE_COUNT], struct region area,
                           const struct tolerance *tolerance, struct changes *changes)
{
    struct square square = {0};
    for (uint32_t y = area.y; y < area.y + area.height; y++)
        for (uint32_t x = area.x; x < area.x + area.width; x++)
            measure_pixel(canvases, x, y, &square);
    float threshold = threshold_of(&square, tolerance);

    struct region box = {0};
    for (uint32_t y = 0; y < area.height; y++)
        for (uint32_t x = 0; x < area.width; x++) {
            if (square.distance[y][x] <= threshold) {
                changes->has_noise |= square.distance[y][x] > 0;
                continue;
            }
            struct region pixel = {area.x + x, area.y + y, 1, 1};
            box = box.width ? enclose(box, pixel) : pixel;
            changes->pixels++;
        }
    if (box.width)
        add_region(changes, box);
    if (changes->count > CHANGES_MAX - MARGINS_MAX)
        merge_closest(changes);
}

/* Never merged, since the box around an L of two margins would be the whole image. */
static void add_margin(struct changes *changes, struct region margin)
{
    if (!margin.width || !margin.height)
        return;
    changes->regions[changes->count++] = margin;
    changes->pixels += (uint64_t)margin.width * margin.height;
}

struct changes changes_find(const gdImagePtr canvases[SIDE_COUNT], bool is_lossy)
{
    struct region a = {0, 0, (uint32_t)canvases[BEFORE]->sx, (uint32_t)canvases[BEFORE]->sy};
    struct region b = {0, 0, (uint32_t)canvases[AFTER]->sx, (uint32_t)canvases[AFTER]->sy};
    struct changes changes = {.bounds = {a, b}};
    uint32_t width = MIN(a.width, b.width);
    uint32_t height = MIN(a.height, b.height);
    for (uint32_t y = 0; y < height; y += SQUARE)
        for (uint32_t x = 0; x < width; x += SQUARE) {
            struct region area = {x, y, MIN(SQUARE, width - x), MIN(SQUARE, height - y)};
            if (!is_identical(canvases, area))
                compare_square(canvases, area, is_lossy ? &LOSSY : &LOSSLESS, &changes);
        }
    struct region wider = a.width > b.width ? a : b;
    struct region taller = a.height > b.height ? a : b;
    add_margin(&changes, (struct region){width, 0, wider.width - width, height});
    add_margin(&changes, (struct region){0, height, taller.width, taller.height - height});
    qsort(changes.regions, changes.count, sizeof *changes.regions, by_position);
    return changes;
}
