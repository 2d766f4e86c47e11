/* Media types and their file extensions. */
#include "common/base/cleanup.h"
#include "common/media/media.h"

#define OFFICE "application/vnd.openxmlformats-officedocument."
#define OPEN_DOCUMENT "application/vnd.oasis.opendocument."

/* The first row for a type gives its extension, and the first for an extension its type. */
static const struct {
    const char *mime;
    const char *extension;
} types[] = {
    {"image/png", "png"},
    {"image/jpeg", "jpg"},
    {"image/jpeg", "jpeg"},
    {"image/gif", "gif"},
    {"image/webp", "webp"},
    {"image/bmp", "bmp"},
    {"image/tiff", "tiff"},
    {"image/tiff", "tif"},
    {"image/avif", "avif"},
    {"image/heic", "heic"},
    {"image/heif", "heif"},
    {"image/jxl", "jxl"},
    {"image/svg+xml", "svg"},
    {"image/vnd.microsoft.icon", "ico"},
    {"image/x-icon", "ico"},
    {"image/wmf", "wmf"},
    {"image/emf", "emf"},
    {"audio/wav", "wav"},
    {"audio/x-wav", "wav"},
    {"audio/mpeg", "mp3"},
    {"audio/ogg", "ogg"},
    {"audio/ogg", "opus"},
    {"audio/flac", "flac"},
    {"audio/mp4", "m4a"},
    {"audio/x-m4a", "m4a"},
    {"audio/aac", "aac"},
    {"audio/x-hx-aac-adts", "aac"},
    {"audio/x-aiff", "aiff"},
    {"audio/pcm", "pcm"},
    {"audio/l16", "pcm"},
    {"video/mp4", "mp4"},
    {"video/x-m4v", "m4v"},
    {"video/quicktime", "mov"},
    {"video/webm", "webm"},
    {"audio/webm", "webm"},
    {"video/x-matroska", "mkv"},
    {"video/ogg", "ogv"},
    {"video/x-msvideo", "avi"},
    {"video/3gpp", "3gp"},
    {"font/woff", "woff"},
    {"font/woff2", "woff2"},
    {"font/ttf", "ttf"},
    {"font/otf", "otf"},
    {"model/gltf-binary", "glb"},
    {"application/pdf", "pdf"},
    {"application/zip", "zip"},
    {"application/gzip", "gz"},
    {"application/zstd", "zst"},
    {"application/x-xz", "xz"},
    {"application/x-bzip2", "bz2"},
    {"application/x-bplist", "plist"},
    {"application/vnd.sqlite3", "sqlite"},
    {"application/epub+zip", "epub"},
    {"application/wasm", "wasm"},
    {"application/msword", "doc"},
    {"application/vnd.ms-excel", "xls"},
    {"application/vnd.ms-powerpoint", "ppt"},
    {OFFICE "wordprocessingml.document", "docx"},
    {OFFICE "spreadsheetml.sheet", "xlsx"},
    {OFFICE "presentationml.presentation", "pptx"},
    {OPEN_DOCUMENT "text", "odt"},
    {OPEN_DOCUMENT "spreadsheet", "ods"},
    {OPEN_DOCUMENT "presentation", "odp"},
    {"application/json", "json"},
    {"message/rfc822", "eml"},
    {"text/plain", "txt"},
    {"text/html", "html"},
    {"text/css", "css"},
    {"text/csv", "csv"},
};

const char *media_type_of_extension(struct span extension)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (span_is_nocase(extension, types[i].extension))
            return types[i].mime;
    return NULL;
}

const char *media_extension_of_type(struct span mime)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (span_is_nocase(mime, types[i].mime))
            return types[i].extension;
    return NULL;
}

bool types_include(const char *list, const char *mime)
{
    struct span rest = span_of(list);
    for (struct span word; span_next(&rest, ' ', &word);)
        for (struct span type; span_next(&word, ',', &type);)
            if (type.len && span_is_nocase(type, mime))
                return true;
    return false;
}

const char *media_kind(const char *mime)
{
    static const char *const kinds[] = {"image", "audio", "video"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (span_starts(span_of(mime), kinds[i]) && mime[strlen(kinds[i])] == '/')
            return kinds[i];
    return "file";
}

bool media_type_is_text(struct span mime)
{
    return span_starts_nocase(mime, "text/") || span_starts_nocase(mime, "message/") ||
           span_ends_nocase(mime, "json") || span_ends_nocase(mime, "+xml") ||
           span_ends_nocase(mime, "/xml") || span_ends_nocase(mime, "/javascript") ||
           span_ends_nocase(mime, "yaml");
}

bool media_type_is_binary(struct span mime)
{
    static const char *const families[] = {"image/", "audio/", "video/", "font/", "model/", NULL};
    static const char *const unlisted[] = {"octet-stream", "x-zip",  "x-tar",
                                           "x-7z",         "x-gzip", NULL};
    if (!span_starts_nocase(mime, "application/"))
        return span_matches_any(mime, span_starts_nocase, families);
    return span_matches_any(span_skip(mime, strlen("application/")), span_starts_nocase,
                            unlisted) ||
           (!span_ends_nocase(mime, "json") && media_extension_of_type(mime));
}
