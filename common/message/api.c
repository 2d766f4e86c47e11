#include "common/message/api.h"

#include <errno.h>

#include "common/base/jspan.h"
#include "common/media/request_limits.h"

#define TYPED_TEXT "{'type':'text','text':'$value'}"

/* OpenAI's Chat Completions. */
#define OPENAI_IMAGE "{'type':'image_url','image_url':{'url':'$value'}}"
#define OPENAI_AUDIO(format)                                                                       \
    "{'type':'input_audio','input_audio':{'format':'" format "','data':'$value'}}"
#define OPENAI_PDF "{'type':'file','file':{'filename':'document.pdf','file_data':'$value'}}"

static const struct shape openai_shapes[] = {
    {IMAGE_TYPES_USUAL, FORM_DATA_URI, OPENAI_IMAGE, OPENAI_IMAGE},
    {"audio/wav", FORM_BASE64, OPENAI_AUDIO("wav"), NULL},
    {"audio/mpeg", FORM_BASE64, OPENAI_AUDIO("mp3"), NULL},
    {"application/pdf", FORM_DATA_URI, OPENAI_PDF, NULL},
    {0},
};

/* Anthropic's Messages. */
#define ANTHROPIC_DATA(type)                                                                       \
    "{'type':'" type "','source':{'type':'base64','media_type':'$mime','data':'$value'}}"
#define ANTHROPIC_URL(type) "{'type':'" type "','source':{'type':'url','url':'$value'}}"

static const struct shape anthropic_shapes[] = {
    {IMAGE_TYPES_USUAL, FORM_BASE64, ANTHROPIC_DATA("image"), ANTHROPIC_URL("image")},
    {"application/pdf", FORM_BASE64, ANTHROPIC_DATA("document"), ANTHROPIC_URL("document")},
    {0},
};

/* Gemini's generateContent, which has its own names for two types. */
#define GEMINI_DATA(mime) "{'inlineData':{'mimeType':'" mime "','data':'$value'}}"
#define GEMINI_URL "{'fileData':{'mimeType':'$mime','fileUri':'$value'}}"

static const struct shape gemini_shapes[] = {
    {IMAGE_TYPES_EVERYWHERE " application/pdf video/mp4 video/webm video/quicktime video/3gpp",
     FORM_BASE64, GEMINI_DATA("$mime"), GEMINI_URL},
    {"image/heic image/heif audio/wav audio/mpeg audio/ogg audio/flac audio/aac audio/webm",
     FORM_BASE64, GEMINI_DATA("$mime"), NULL},
    {"audio/mp4", FORM_BASE64, GEMINI_DATA("audio/m4a"), NULL},
    {"audio/x-aiff", FORM_BASE64, GEMINI_DATA("audio/aiff"), NULL},
    {0},
};

static const struct api apis[] = {
    {"openai", "openai", "content", TYPED_TEXT, openai_shapes, .takes_plain_string = true,
     .takes_plain_http = true},
    {"anthropic", "anthropic", "content", TYPED_TEXT, anthropic_shapes, .takes_plain_string = true},
    {"gemini", "google", "parts", "{'text':'$value'}", gemini_shapes, .takes_plain_string = false},
};

const struct api *api_find(const char *name, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(apis); i++)
        if (!name || strcmp(apis[i].name, name) == 0)
            return &apis[i];
    error_set(err, -EINVAL, "%s is not a message format; use one of " API_NAMES, name);
    return NULL;
}

const struct shape *api_shape(const struct api *api, const char *mime)
{
    for (const struct shape *shape = api->shapes; shape->types; shape++)
        if (types_include(shape->types, mime))
            return shape;
    return NULL;
}

/* An API may refuse a request with half of a surrogate pair, so none is written. */
static void fill_in(struct buf *out, const char *pattern, const char *mime, struct span value)
{
    for (const char *at = pattern; *at; at++) {
        if (*at == '$') {
            jspan_escape_unicode(out, span_starts(span_of(at), "$mime") ? span_of(mime) : value);
            at = strchr(at, '\'');
        }
        buf_add_char(out, (char)(*at == '\'' ? '"' : *at));
    }
}

void api_add_part(struct buf *parts, const char *pattern, const char *mime, struct span value)
{
    buf_add_char(parts, ',');
    fill_in(parts, pattern, mime, value);
}

void api_add_data(struct buf *parts, const struct shape *shape, const char *mime, struct span bytes)
{
    CLEANUP(buf_release) struct buf data = {0};
    if (shape->form == FORM_DATA_URI)
        buf_printf(&data, "data:%s;base64,", mime);
    format_base64(&data, bytes);
    api_add_part(parts, shape->with_data, mime, buf_span(&data));
    parts->failed |= data.failed;
}

void api_add_message(struct buf *out, const struct api *api, struct span text,
                     const struct buf *parts)
{
    out->failed |= parts->failed;
    buf_printf(out, "{\"role\":\"user\",\"%s\":", api->parts_key);
    if (!parts->len && api->takes_plain_string) {
        fill_in(out, "'$value'}", NULL, text);
        return;
    }
    buf_add_char(out, '[');
    bool has_text = span_trim(text).len; /* Anthropic refuses a blank text part */
    if (has_text)
        fill_in(out, api->text_part, NULL, text);
    buf_add(out, span_skip(buf_span(parts), has_text ? 0 : strlen(",")));
    buf_add_text(out, "]}");
}
