#include "common/media/request_limits.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "common/base/config.h"
#include "common/base/url.h"
#include "common/media/formats.h"
#include "common/media/integrity.h"
#include "common/media/pdf.h"
#include "common/media/survey.h"

/* The size of a file whose base64 takes `size` bytes. */
#define DECODED(size) ((size) / 4 * 3)

enum {
    LONG_CONTEXT_TOKENS = 1000000,
    PATCH_SIDE = 32
};

#define CLAUDE_LIMITS(image_bytes)                                                                 \
    .image_count = 100, .image = {IMAGE_TYPES_USUAL, 8000, image_bytes}, .many_images = 20,        \
    .many_images_side = 2000, .pdf_pages = 100

#define GEMINI_IMAGE_TYPES IMAGE_TYPES_EVERYWHERE " image/heic image/heif"

#define GEMINI_OTHER_TYPES                                                                         \
    "audio/wav audio/mp3 audio/mpeg audio/aiff audio/aac audio/ogg audio/flac audio/m4a "          \
    "audio/mp4 audio/opus audio/webm video/mp4 video/mpeg video/mpg video/mov video/quicktime "    \
    "video/avi video/x-flv video/webm video/wmv video/3gpp text/plain text/html text/css "         \
    "text/csv text/xml text/rtf text/markdown text/javascript application/json"

/* A figure that a row leaves out is one for which the provider states no limit. */
static const struct provider_row {
    const char *domain;          /* the end of the provider's own host names */
    uint32_t long_context_count; /* of images and of pages, if a model of 1M tokens takes more */
    struct request_limits limits;
} rows[] = {
    {"api.anthropic.com", 600, {"anthropic", 32 * MB, CLAUDE_LIMITS(DECODED(10 * MB))}},
    {"amazonaws.com",
     600,
     {"amazon-bedrock", 20 * MB, CLAUDE_LIMITS(DECODED(5 * MB)), .counts_pdfs_as_many = true,
      .pdf_count = 5}},
    {"googleapis.com",
     600,
     {"google-vertex-anthropic", 30 * MB, CLAUDE_LIMITS(DECODED(5 * MB)),
      .counts_pdfs_as_many = true}},
    {"api.openai.com",
     0,
     {"openai", 512 * MB, 1500, .image.types = IMAGE_TYPES_USUAL, .refuses_animation = true,
      .image_patches = 30000, .pdf_bytes = 50 * MB}},
    {"googleapis.com",
     0,
     {"google", 100 * MB, 3600, .image.types = GEMINI_IMAGE_TYPES, .pdf_pages = 1000,
      .pdf_bytes = 50 * MB, .other_types = GEMINI_OTHER_TYPES}},
    {"googleapis.com",
     0,
     {"google-vertex", 20 * MB, 3000, .image = {GEMINI_IMAGE_TYPES, 0, 7 * MB}, .pdf_pages = 1000,
      .pdf_bytes = 50 * MB, .other_types = GEMINI_OTHER_TYPES}},
};

/* Any of the providers above may stand behind it, so these figures are cautious. */
static const struct request_limits unknown = {
    .provider = "unknown",
    .request_bytes = 20 * MB,
    .image_count = 50,
    .image = {IMAGE_TYPES_USUAL, 8000, DECODED(5 * MB)},
    .many_images = 20,
    .many_images_side = 2000,
    .counts_pdfs_as_many = true,
    .pdf_pages = 100,
};

static const struct provider_row *row_named(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(rows); i++)
        if (strcmp(rows[i].limits.provider, name) == 0)
            return &rows[i];
    return NULL;
}

static bool is_own_address(const struct provider_row *row, const char *address)
{
    struct url_parts url;
    if (!address || !*address)
        return true;
    if (!url_split(span_of(address), &url))
        return false;
    struct span host = host_without_port(url.host);
    struct span before = span_head(host, host.len - MIN(host.len, strlen(row->domain)));
    return span_ends(host, row->domain) && (!before.len || span_ends(before, "."));
}

static struct request_limits limits_of_route(struct model_route route)
{
    const struct provider_row *row = row_named(route.provider);
    if (!row)
        return unknown;
    struct request_limits limits = row->limits;
    if (row->long_context_count && route.context_tokens >= LONG_CONTEXT_TOKENS)
        limits.image_count = limits.pdf_pages = row->long_context_count;
    /* A gateway does not change which files the model reads, but it may take fewer bytes. */
    if (!is_own_address(row, route.address)) {
        limits.request_bytes = unknown.request_bytes;
        limits.image_count = unknown.image_count;
        limits.image.max_bytes = unknown.image.max_bytes;
    }
    return limits;
}

/* The user's setting if there is one, or else the provider's figure, and never over `ceiling`. */
static uint64_t choose(int64_t setting, uint64_t figure, uint64_t ceiling)
{
    uint64_t chosen = setting ? (uint64_t)setting : figure;
    return chosen && chosen < ceiling ? chosen : ceiling;
}

struct request_limits request_limits_for(const struct config *config, struct model_route route)
{
    if (config->provider.name)
        route = (struct model_route){config->provider.name, NULL, route.context_tokens};
    struct request_limits limits = limits_of_route(route);
    limits.request_bytes = choose(config->provider.request_max, limits.request_bytes, INT64_MAX);
    uint64_t file_max = DECODED(limits.request_bytes);
    limits.image.max_bytes =
        choose(DECODED(config->provider.image_max), limits.image.max_bytes, file_max);
    limits.pdf_bytes = choose(0, limits.pdf_bytes, file_max);
    limits.image_count = (uint32_t)choose(config->provider.images, limits.image_count, NO_LIMIT);
    limits.many_images = (uint32_t)choose(0, limits.many_images, NO_LIMIT);
    limits.pdf_count = (uint32_t)choose(0, limits.pdf_count, NO_LIMIT);
    limits.pdf_pages = (uint32_t)choose(config->provider.pdf_pages, limits.pdf_pages, NO_LIMIT);
    if (config->provider.image_types)
        limits.image.types = config->provider.image_types;
    return limits;
}

struct image_limits request_limits_per_image(const struct request_limits *limits, size_t count)
{
    struct image_limits image = limits->image;
    if (count > limits->many_images)
        image.max_side = limits->many_images_side;
    return image;
}

struct image_limits request_limits_for_shape(const struct request_limits *limits,
                                             struct image_limits image, const struct media *media)
{
    uint64_t longer = MAX(media->width, media->height), shorter = MIN(media->width, media->height);
    uint64_t side = longer;
    while (limits->image_patches && side &&
           howmany(side, PATCH_SIDE) * howmany(shorter * side, longer * PATCH_SIDE) >
               limits->image_patches)
        side -= 1 + side / 256;
    if (side < longer && (!image.max_side || side < image.max_side))
        image.max_side = (uint32_t)side;
    return image;
}

struct image_limits request_limits_for_look(struct request_limits limits)
{
    struct image_limits look = IMAGE_LIMITS_OF_MODELS;
    bool takes_png = types_include(limits.image.types, "image/png");
    if (takes_png != types_include(limits.image.types, "image/jpeg"))
        look.types = takes_png ? "image/png" : "image/jpeg";
    look.max_bytes = MIN(look.max_bytes, limits.image.max_bytes);
    return look;
}

static int check_size(struct span bytes, uint64_t max, struct error *err)
{
    if (bytes.len <= max)
        return 0;
    return error_set(err, -EFBIG, "it is %s, and the limit is %s", format_size(bytes.len).text,
                     format_size(max).text);
}

int image_limits_check(const struct image_limits *limits, struct span bytes,
                       const struct media *media, struct error *err)
{
    TRY(integrity_check(bytes, err));
    if (!types_include(limits->types, media->mime))
        return error_set(err, -ENOTSUP, "it is %s, and the types taken are %s", media->mime,
                         limits->types);
    if (!media_format_match(bytes))
        return error_set(err, -EILSEQ, "it is cut off or damaged");
    if (limits->max_side && (media->width > limits->max_side || media->height > limits->max_side))
        return error_set(err, -EFBIG, "it is %ux%u, and the limit is %u pixels a side",
                         media->width, media->height, limits->max_side);
    return check_size(bytes, limits->max_bytes, err);
}

int image_limits_check_still(const struct image_limits *limits, struct span bytes,
                             const struct media *media, struct error *err)
{
    TRY(image_limits_check(limits, bytes, media, err));
    if (image_survey(bytes, media).animated)
        return error_set(err, -ENOTSUP, "it is an animation, and only still images are taken");
    return 0;
}

int request_limits_check_pdf(const struct request_limits *limits, struct span pdf,
                             struct error *err)
{
    TRY(check_size(pdf, limits->pdf_bytes, err));
    uint64_t pages = limits->pdf_pages == NO_LIMIT ? 0 : pdf_page_count(pdf);
    if (pages > limits->pdf_pages)
        return error_set(err, -EFBIG, "it has %" PRIu64 " pages, and the limit is %" PRIu32, pages,
                         limits->pdf_pages);
    return 0;
}
