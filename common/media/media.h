/* What some bytes are. */
#pragma once

#include <stdint.h>

#include "common/base/span.h"

enum {
    MIME_SIZE = 128,
    EXTENSION_SIZE = 16
};

struct media {
    char mime[MIME_SIZE];
    char extension[EXTENSION_SIZE]; /* no dot; "txt" or "bin" when the type has none */
    uint32_t width;                 /* 0 unless the image header gives it */
    uint32_t height;
    bool recognised; /* the bytes themselves are media or a document, whatever was declared */
};

/* libmagic, loaded on first use. Start from `{0}`. For one thread at a time. */
struct identifier {
    struct magic_set *magic;
    bool tried;
};

void identifier_release(struct identifier *identifier);

/* The type comes from the bytes. `declared`, which may be absent, counts only where they have no
 * signature. */
void media_identify(struct identifier *identifier, struct span bytes, struct span declared,
                    struct media *media);

/* The same without libmagic, for bytes that have the signature of `format`. */
struct media_format;
void media_of_format(const struct media_format *format, struct span bytes, struct media *media);

/* What Claude and OpenAI models take. Gemini takes no GIF. */
#define IMAGE_TYPES_USUAL "image/png image/jpeg image/webp image/gif"
#define IMAGE_TYPES_EVERYWHERE "image/png image/jpeg image/webp"

/* Is `mime` in `list`, which has spaces or commas between its types? */
bool types_include(const char *list, const char *mime);

/* "image", "audio", "video" or "file". */
const char *media_kind(const char *mime);

/* NULL when unknown. */
const char *media_type_of_extension(struct span extension);
const char *media_extension_of_type(struct span mime);

/* Is this a type whose content is text, such as JSON or SVG? A type can be neither. */
bool media_type_is_text(struct span mime);

/* Is this a type whose content is not text? */
bool media_type_is_binary(struct span mime);
