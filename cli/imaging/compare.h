/* Find what changed between two images, and draw it. Sizes, regions and failures are as in
 * imaging.h, except that a message names the image that it is about. */
#pragma once

#include <jansson.h>
#include <limits.h>

#include "cli/imaging/imaging.h"

enum side {
    BEFORE,
    AFTER,
    SIDE_COUNT
};

enum {
    CHANGES_MAX = 20 /* more are merged, so that the regions always cover every change */
};

struct compared_image {
    char name[PATH_MAX];
    struct buf bytes;
    struct media media;
};

/* Images of different sizes are aligned at the top left, and what only one covers has changed. */
struct changes {
    struct region bounds[SIDE_COUNT];
    uint64_t pixels;
    bool has_noise; /* some pixels differ too faintly to count */
    size_t count;
    struct region regions[CHANGES_MAX]; /* from the top down */
};

/* Start from `{0}`, and set `images`, whose bytes it then owns. */
struct comparison {
    struct compared_image images[SIDE_COUNT];
    struct changes changes;
    struct picture picture;
};

void comparison_release(struct comparison *comparison);

/* Set `changes`, and draw `picture` within `limits` unless that is NULL. */
int comparison_run(struct comparison *comparison, const struct image_limits *limits,
                   struct error *err);

/* Append a few sentences on whether and how much the images differ. */
void comparison_summarise(struct buf *out, const struct comparison *comparison);

/* different, summary, changed_pixels, changed_percent, regions, and the name, width and height of
 * before and after. A new reference, or NULL. */
json_t *comparison_to_json(const struct comparison *comparison);
