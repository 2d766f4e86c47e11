#include "common/engine/capture/block_check.h"

#include <errno.h>

#include "common/base/ascii.h"
#include "common/base/content.h"
#include "common/base/limits.h"
#include "common/base/url.h"
#include "common/media/formats.h"
#include "common/scan/escape.h"

void block_check_release(struct block_check *check)
{
    buf_release(&check->bytes);
}

/* Decode base64 in its standard form: padded, on one line, and not URL-safe. False if it is not. */
static bool decode_standard(struct span base64, struct buf *bytes)
{
    struct content rest = content_of_base64(base64);
    if (rest.text.len != base64.len)
        return false;
    for (char *room = buf_reserve(bytes, base64.len / 4 * 3); room && rest.text.len;
         room = bytes->ptr + bytes->len)
        buf_advance(bytes, content_next(&rest, room).len);
    return true;
}

/* Undo what tools do to base64: a data URI's header, line breaks, the URL-safe alphabet and missing
 * padding. A last lone character is what a cut left, and holds no whole byte. */
static void standardise(struct span text, struct buf *out)
{
    text = span_trim(text);
    struct data_header header;
    if (data_header_read(text, &header))
        text = span_skip(text, header.text.len);
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (!ascii_is_space(c))
            buf_add_char(out, (char)(c == '-' ? '+' : c == '_' ? '/' : c));
    }
    while (span_ends(buf_span(out), "="))
        buf_truncate(out, out->len - 1);
    buf_truncate(out, out->len - (out->len % 4 == 1));
    buf_add(out, span_head(SPAN("=="), (4 - out->len % 4) % 4));
}

static bool decode(struct block_check *check, struct span data)
{
    if (decode_standard(data, &check->bytes))
        return true;
    CLEANUP(buf_release) struct buf unescaped = {0};
    CLEANUP(buf_release) struct buf standard = {0};
    escaped_decode(&unescaped, data);
    standardise(buf_span(&unescaped), &standard);
    check->bytes.failed |= unescaped.failed || standard.failed;
    check->is_misspelled = !span_equals(buf_span(&unescaped), buf_span(&standard)) ||
                           span_has(data, "%") || span_has(data, "&"); /* no escapes of JSON's */
    return decode_standard(buf_span(&standard), &check->bytes);
}

/* For bytes without a signature that we know. An SVG is an image, and an error page is not. */
static int check_unknown(const struct media_block *block, struct span bytes,
                         struct identifier *identifier, struct error *err)
{
    struct media media;
    media_identify(identifier, bytes, block->type, &media);
    if (strcmp(media_kind(media.mime), "image") == 0)
        return error_set(err, -ENOTSUP, "the model does not take its type");
    return error_set(err, -EILSEQ, "it is %s, not %s",
                     span_starts(span_of(media.mime), "text/") || !strcmp(media.extension, "json")
                         ? "text, perhaps an error page"
                         : "data of no known format",
                     block->kind == BLOCK_PDF ? "a PDF" : "an image");
}

static int check_file(const struct media_block *block, struct span bytes,
                      const struct request_limits *limits, struct identifier *identifier,
                      struct error *err)
{
    const struct media_format *format = media_format_match(bytes);
    if (bytes.len && !format)
        return check_unknown(block, bytes, identifier, err);
    struct media media = {0};
    if (format)
        media_of_format(format, bytes, &media);
    const struct image_limits image = request_limits_for_shape(limits, limits->image, &media);
    if (block->kind == BLOCK_IMAGE)
        return limits->refuses_animation ? image_limits_check_still(&image, bytes, &media, err)
                                         : image_limits_check(&image, bytes, &media, err);
    const struct image_limits any_pdf = {"application/pdf", 0, UINT64_MAX};
    TRY(image_limits_check(&any_pdf, bytes, &media, err));
    return request_limits_check_pdf(limits, bytes, err);
}

static int check_block(struct block_check *check, const struct media_block *block,
                       const struct request_limits *limits, struct identifier *identifier)
{
    struct error *err = &check->fault;
    uint64_t max_bytes = block->kind == BLOCK_PDF ? limits->pdf_bytes : limits->image.max_bytes;
    if (block->data.len / 2 > max_bytes) /* however much of it is escapes */
        return error_set(err, -EFBIG, "it is over the limit of %s", format_size(max_bytes).text);
    if (span_starts(block->data, REFERENCE_PREFIX) && block->data.len < PAYLOAD_CHARS_MIN)
        return error_set(err, -EILSEQ, "it has the reference %.*s in place of its data",
                         SPAN_ARGS(block->data));
    if (!decode(check, block->data))
        return error_set(err, -EILSEQ, "its data is not base64");
    TRY(check_file(block, buf_span(&check->bytes), limits, identifier, err));
    return block->lacks_type ? error_set(err, -ENOTSUP, "it came without a media type") : 0;
}

/* Audio, video or another file. Where we do not know which of these the provider takes, the block
 * is left to the host, which may save it or play it without sending it. */
static int check_other(const struct media_block *block, const struct request_limits *limits,
                       struct error *err)
{
    if (!limits->other_types)
        return 0;
    CLEANUP(buf_release) struct buf type = {0};
    escaped_decode(&type, span_head(block->type, MIME_SIZE));
    buf_truncate(&type, span_before_any(buf_span(&type), ";").len);
    if (!types_include(limits->other_types, buf_text(&type)))
        return error_set(err, -ENOTSUP, "the model does not take its type");
    if (block->data.len > limits->request_bytes)
        return error_set(err, -EFBIG, "it is over the limit of %s for a request",
                         format_size(limits->request_bytes).text);
    return 0;
}

void block_check_run(struct block_check *check, const struct media_block *block,
                     const struct request_limits *limits, struct store *store)
{
    int code = block->kind == BLOCK_OTHER
                   ? check_other(block, limits, &check->fault)
                   : check_block(check, block, limits, store_identifier(store));
    if (code != -EILSEQ && block->kind == BLOCK_IMAGE && store_config(store)->no_vision)
        code = error_set(&check->fault, -ENOTSUP, "the model cannot see images");
    if (code < 0)
        check->verdict = code == -EILSEQ ? VERDICT_BROKEN : VERDICT_UNSUITABLE;
    if (code < 0 || block->kind == BLOCK_OTHER)
        return;
    const char *mime = media_format_match(buf_span(&check->bytes))->mime;
    CLEANUP(buf_release) struct buf label = {0};
    escaped_decode(&label, block->type);
    check->type = !block->type.ptr || span_is(buf_span(&label), mime) ? NULL : mime;
    if (check->type)
        error_set(&check->fault, -EINVAL, "it is %s, and was labelled as another type", mime);
    else if (check->is_misspelled)
        error_set(&check->fault, -EINVAL, "its base64 was not in the standard form");
    check->verdict = check->type || check->is_misspelled ? VERDICT_REPAIRABLE : VERDICT_GOOD;
}
