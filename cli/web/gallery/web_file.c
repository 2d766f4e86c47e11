#include "cli/web/gallery/web_file.h"

#include "common/base/ascii.h"

#define BROWSER_IMAGE_TYPES                                                                        \
    IMAGE_TYPES_USUAL " image/avif image/bmp image/x-icon image/vnd.microsoft.icon"

static bool is_image(const struct media *media)
{
    return strcmp(media_kind(media->mime), "image") == 0;
}

static bool is_known_binary(const struct media *media)
{
    struct span mime = span_of(media->mime);
    return media_type_is_binary(mime) && media_extension_of_type(mime);
}

bool web_type_is_ready(const struct media *media)
{
    return is_image(media) ? types_include(BROWSER_IMAGE_TYPES, media->mime)
                           : is_known_binary(media);
}

/* An attribute of `tag`, as far as it holds only numbers and units. Absent if there is none. */
static struct span read_measure(struct span tag, const char *name)
{
    for (const char *at; (at = span_find(tag, span_of(name)));) {
        tag = span_from(tag, at + strlen(name));
        if (!ascii_is_space(at[-1]) || !(span_starts(tag, "=\"") || span_starts(tag, "='")))
            continue;
        struct span value = span_skip(tag, 2);
        size_t len = 0;
        while (len < value.len &&
               (ascii_is_alnum(value.ptr[len]) || ascii_is_one_of(value.ptr[len], " ,.%+-")))
            len++;
        return span_head(value, len);
    }
    return NO_SPAN;
}

static void add_attribute(struct buf *out, const char *name, struct span value)
{
    if (value.len)
        buf_printf(out, " %s=\"%.*s\"", name, SPAN_ARGS(value));
}

static struct span take_number(struct span *list)
{
    struct span number = span_before_any(*list, " ,");
    *list = span_skip_any(span_skip(*list, number.len), " ,");
    return number;
}

/* Browsers run no script and load nothing for an SVG that is used as an image. So rather than
 * trust a filter to find every script, the original becomes the one image inside a new SVG. */
static void wrap_svg(struct span svg, struct buf *out)
{
    const char *start = span_find(svg, SPAN("<svg"));
    struct span tag = start ? span_before_any(span_from(svg, start), ">") : NO_SPAN;

    buf_add_text(out, "<svg xmlns=\"http://www.w3.org/2000/svg\"");
    struct span view = span_trim(read_measure(tag, "viewBox"));
    add_attribute(out, "width", read_measure(tag, "width"));
    add_attribute(out, "height", read_measure(tag, "height"));
    add_attribute(out, "viewBox", view);
    buf_add_text(out, "><image");
    add_attribute(out, "x", take_number(&view));
    add_attribute(out, "y", take_number(&view));
    buf_add_text(out, " width=\"100%\" height=\"100%\" href=\"data:image/svg+xml;base64,");
    format_base64(out, svg);
    buf_add_text(out, "\"/></svg>\n");
}

static void make_inert(struct media *media)
{
    if (is_known_binary(media))
        return;
    bool binary = media_type_is_binary(span_of(media->mime));
    COPY_TEXT(media->mime, binary ? "application/octet-stream" : "text/plain");
    COPY_TEXT(media->extension, binary ? "bin" : "txt");
}

int web_file_make(struct span bytes, const struct media *media, struct picture *file,
                  struct error *err)
{
    const struct image_limits limits = {IMAGE_TYPES_USUAL, 0, 32 * MB};
    if (strcmp(media->mime, "image/svg+xml") == 0) {
        *file = (struct picture){.media = *media, .changed = true};
        wrap_svg(bytes, &file->storage);
        file->bytes = buf_span(&file->storage);
        return buf_check(&file->storage, err);
    }
    if (is_image(media) && !web_type_is_ready(media) &&
        image_fit(bytes, media, &limits, NULL, file, NULL) == 0)
        return 0;
    picture_release(file);
    *file = (struct picture){.bytes = bytes, .media = *media};
    make_inert(&file->media);
    return 0;
}

bool web_name_is_media(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && media_type_is_binary(span_of(media_type_of_extension(span_of(dot + 1))));
}

const char *web_asset_name(const struct asset *asset)
{
    return *asset->file_name ? asset->file_name : *asset->name ? asset->name : asset->id;
}

static bool extension_fits(struct span name, const struct media *media)
{
    static const char *const inert_text[] = {"csv", "tsv", "json", NULL};
    struct span extension = span_after_last(name, '.');
    if (extension.len == name.len)
        return false;
    if (strcmp(media->mime, "text/plain") == 0 &&
        span_matches_any(extension, span_is_nocase, inert_text))
        return true;
    return span_is_nocase(extension, media->extension) ||
           span_is(span_of(media_type_of_extension(extension)), media->mime);
}

struct web_name web_file_name(const char *wanted, const struct media *media)
{
    struct web_name name;
    span_copy(span_of(wanted), name.text, sizeof name.text - EXTENSION_SIZE);
    for (char *at = name.text; *at; at++)
        if ((unsigned char)*at < ' ' || ascii_is_one_of(*at, "/\\:*?\"<>|"))
            *at = '_';
    if (*name.text == '.')
        *name.text = '_';
    size_t len = strlen(name.text);
    if (!extension_fits(span_of(name.text), media))
        snprintf(name.text + len, sizeof name.text - len, ".%s", media->extension);
    return name;
}
