#include "common/media/media.h"

#include "common/base/ascii.h"
#include "common/media/magic_database.h"
#include "common/media/parsers.h"

#define UNKNOWN_TYPE "application/octet-stream"

enum {
    MAGIC_BYTES = 8192 /* reaches the entries that tell an Office file from a ZIP */
};

void identifier_release(struct identifier *identifier)
{
    if (identifier->magic)
        magic_close(identifier->magic);
    *identifier = (struct identifier){0};
}

static struct span ask_libmagic(struct identifier *identifier, struct span bytes)
{
    if (!identifier->tried) {
        identifier->magic = magic_open(MAGIC_MIME_TYPE | MAGIC_NO_CHECK_COMPRESS |
                                       MAGIC_NO_CHECK_ELF | MAGIC_NO_CHECK_TAR);
        if (identifier->magic && magic_database_load(identifier->magic) < 0)
            identifier_release(identifier);
        identifier->tried = true;
    }
    bytes = span_head(bytes, MAGIC_BYTES);
    const char *mime = identifier->magic && bytes.len
                           ? magic_buffer(identifier->magic, bytes.ptr, bytes.len)
                           : NULL;
    return span_of(mime ? mime : UNKNOWN_TYPE);
}

/* "type/subtype" without its parameters, or absent if it is anything else. */
static struct span clean_type(struct span declared)
{
    struct span type;
    span_next(&declared, ';', &type);
    type = span_trim(type);
    for (size_t i = 0; i < type.len; i++)
        if (!ascii_is_alnum(type.ptr[i]) && !ascii_is_one_of(type.ptr[i], "/.+-_"))
            return NO_SPAN;
    return span_count(type, '/') == 1 && type.len < MIME_SIZE ? type : NO_SPAN;
}

/* A type that would have proved itself, had the bytes been of it. */
static bool needs_signature(struct span type)
{
    static const char *const extensions[] = {"png",  "jpg", "gif", "webp", "bmp", "tiff", "avif",
                                             "heic", "pdf", "wav", "flac", "zip", NULL};
    return span_matches_any(span_of(media_extension_of_type(type)), span_is, extensions);
}

/* Of all that libmagic knows, short signatures match noise such as raw audio by chance. */
static bool is_credible(struct span found)
{
    return media_extension_of_type(found) && !span_starts(found, "audio/");
}

static bool is_text(struct span bytes)
{
    for (size_t i = 0; i < bytes.len && i < MAGIC_BYTES; i++)
        if ((unsigned char)bytes.ptr[i] < ' ' && !ascii_is_one_of(bytes.ptr[i], "\t\n\f\r\x1B"))
            return false;
    return bytes.len;
}

static struct span choose_type(const struct media_format *format, struct span bytes,
                               struct span found, struct span declared)
{
    if (format) {
        const char *extension = media_extension_of_type(found);
        bool is_finer = extension && media_type_is_binary(found);
        /* Of two names for a type, such as audio/x-wav and audio/wav, the usual one. */
        return span_of(is_finer ? media_type_of_extension(span_of(extension)) : format->mime);
    }
    bool has_signature = is_credible(found) && media_type_is_binary(found);
    if (!has_signature && declared.len && !needs_signature(declared) &&
        !span_is_nocase(declared, UNKNOWN_TYPE))
        return declared;
    if (is_credible(found) || span_is(found, "text/xml"))
        return found;
    /* libmagic guesses a language from a few words, and takes a README with an example for
     * JavaScript. It also has names outside text/ for INI files, subtitles and the like. */
    return media_type_is_text(found) || (!span_is(found, UNKNOWN_TYPE) && is_text(bytes))
               ? SPAN("text/plain")
               : SPAN(UNKNOWN_TYPE);
}

/* A container's signature and brand are the same with or without a picture. */
static struct span narrow_to_audio(struct span type, struct span bytes)
{
    if (span_is(type, "video/webm") && ebml_has_only_audio(bytes))
        return SPAN("audio/webm");
    return span_is(type, "video/mp4") && boxes_have_only_audio(bytes) ? SPAN("audio/mp4") : type;
}

static void describe(struct span type, const struct media_format *format, struct span bytes,
                     struct media *media)
{
    span_copy(type, media->mime, sizeof media->mime);
    for (char *c = media->mime; *c; c++)
        *c = ascii_lower(*c);
    const char *extension = media_extension_of_type(span_of(media->mime));
    bool is_any_text = media_type_is_text(span_of(media->mime));
    COPY_TEXT(media->extension, extension ? extension : is_any_text ? "txt" : "bin");

    struct dimensions size = {0};
    if (format && format->dimensions)
        size = format->dimensions(bytes);
    if (size.width && size.height) {
        media->width = size.width;
        media->height = size.height;
    }
}

void media_of_format(const struct media_format *format, struct span bytes, struct media *media)
{
    *media = (struct media){.recognised = true};
    describe(span_of(format->mime), format, bytes, media);
}

void media_identify(struct identifier *identifier, struct span bytes, struct span declared,
                    struct media *media)
{
    const struct media_format *format = media_format_prove(bytes);
    /* libmagic has no finer name for the commonest images, so it need not be loaded for them. */
    struct span found = format && types_include(IMAGE_TYPES_USUAL, format->mime)
                            ? span_of(format->mime)
                            : ask_libmagic(identifier, bytes);
    *media = (struct media){.recognised = (format && !format->is_data) ||
                                          span_is(found, "image/svg+xml") ||
                                          span_is(found, "image/jxl")};
    struct span type = choose_type(format, bytes, found, clean_type(declared));
    describe(narrow_to_audio(type, bytes), format, bytes, media);
}
