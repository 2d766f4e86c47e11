/* What a model's provider takes in one request. An API refuses a whole request that passes any of
 * these limits. docs/limits.md gives the source of each figure. */
#pragma once

#include "common/base/format.h"
#include "common/media/media.h"

struct config;

/* Who serves the model, as far as the host tells us. Any member may be NULL or 0. */
struct model_route {
    const char *provider;    /* the host's id for it, such as "anthropic" or "amazon-bedrock" */
    const char *address;     /* the base URL, if the host has one */
    uint64_t context_tokens; /* the model's context window */
};

struct image_limits {
    const char *types; /* media types, with spaces between */
    uint32_t max_side; /* in pixels; 0 for any */
    uint64_t max_bytes;
};

#define NO_LIMIT UINT32_MAX

struct request_limits {
    const char *provider;   /* the name of the row that these came from */
    uint64_t request_bytes; /* of the whole body, in which media is base64 */
    uint32_t image_count;
    struct image_limits image; /* for each image; its bytes are counted decoded */
    bool refuses_animation;
    uint32_t image_patches;    /* the most squares of 32 pixels that may cover an image, or 0 */
    uint32_t many_images;      /* once a request has more images than this, */
    uint32_t many_images_side; /* this is the limit on each side of every one */
    bool counts_pdfs_as_many;  /* each PDF counts towards `many_images` too */
    uint32_t pdf_count;
    uint32_t pdf_pages;      /* in a request, and so also in one PDF */
    uint64_t pdf_bytes;      /* likewise; counted decoded */
    const char *other_types; /* besides images and PDFs; NULL if we do not know them */
};

/* The limits for `route`, with the user's settings applied. An unknown provider gets cautious
 * ones, and so does a known provider at an address that is not its own, which is a gateway.
 * The result may point into `config`. */
struct request_limits request_limits_for(const struct config *config, struct model_route route);

/* The limits on each image, in a request that has `count` of them. */
struct image_limits request_limits_per_image(const struct request_limits *limits, size_t count);

/* `image`, with its limit on a side lowered so that a picture of this shape is within
 * `image_patches`. */
struct image_limits request_limits_for_shape(const struct request_limits *limits,
                                             struct image_limits image, const struct media *media);

/* For a picture that we make for a model: PNG or JPEG, which every server decodes, and small
 * enough to stay valid however many images the conversation comes to hold. */
struct image_limits request_limits_for_look(struct request_limits limits);

/* The same for a model that we know nothing about. */
#define IMAGE_LIMITS_OF_MODELS ((struct image_limits){"image/png image/jpeg", 2000, 5 * MB / 4 * 3})

/* Can the image be sent as it is? An API refuses a whole request over one that cannot.
 * If not: -EILSEQ when it is broken, or -ENOTSUP or -EFBIG when a converted or smaller copy would
 * do. The message does not name the image. */
int image_limits_check(const struct image_limits *limits, struct span bytes,
                       const struct media *media, struct error *err);

/* The same, and -ENOTSUP for an animation, which some APIs refuse. */
int image_limits_check_still(const struct image_limits *limits, struct span bytes,
                             const struct media *media, struct error *err);

/* Checks a PDF's size and its number of pages. Fails with -EFBIG and a message that does not name
 * the file. */
int request_limits_check_pdf(const struct request_limits *limits, struct span pdf,
                             struct error *err);
