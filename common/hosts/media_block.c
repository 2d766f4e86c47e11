#include "common/hosts/media_block.h"

#include "common/base/format.h"
#include "common/base/reference.h"
#include "common/base/splice.h"
#include "common/base/url.h"

enum shape {
    SHAPE_NONE,
    SHAPE_CONTENT,   /* an MCP or Anthropic content block */
    SHAPE_FILE,      /* Claude Code's image or PDF from Read or an @-mention */
    SHAPE_CELL,      /* Claude Code's output of a notebook's cell */
    SHAPE_SHELL,     /* Claude Code's command whose output is one data URI */
    SHAPE_OPENAI,    /* an image in OpenAI's Responses API, or in Codex's record of a prompt */
    SHAPE_GENERATED, /* an image that an OpenAI model made, or Codex's two records of one */
    SHAPE_GEMINI,
};

/* ---- Reading ---- */

/* The members that any shape has, read in one pass, since an object can be many megabytes. */
struct members {
    struct span type, data, blob, mime_type, media_type, source, resource, uri;
    struct span file, base64, image, image_data, is_image, output, image_url, result, inline_data;
};

static struct members members_of(struct span object)
{
    struct members m = {0};
    const struct jspan_field fields[] = {
        {"type", &m.type},
        {"data", &m.data},
        {"blob", &m.blob},
        {"mimeType", &m.mime_type},
        {"media_type", &m.media_type},
        {"source", &m.source},
        {"resource", &m.resource},
        {"uri", &m.uri},
        {"file", &m.file},
        {"base64", &m.base64},
        {"image", &m.image},
        {"image_data", &m.image_data},
        {"isImage", &m.is_image},
        {"stdout", &m.output},
        {"image_url", &m.image_url},
        {"result", &m.result},
        {"inlineData", &m.inline_data},
        {0},
    };
    struct span whole;
    if (jspan_is_object(object))
        jspan_parse(&object, &whole, fields, NULL);
    return m;
}

static enum block_kind kind_of_type(struct span type)
{
    return span_starts_nocase(jspan_inner(type), "image") ? BLOCK_IMAGE
           : jspan_is(type, "application/pdf")            ? BLOCK_PDF
                                                          : BLOCK_OTHER;
}

/* `data` and `type` are JSON values. */
static bool fill(struct media_block *block, enum block_kind kind, struct span data,
                 struct span type)
{
    block->kind = kind;
    block->data = jspan_inner(data);
    block->type = jspan_inner(type);
    return jspan_is_string(data);
}

/* An image in a string that may be "data:TYPE;base64,DATA". */
static bool fill_from_uri(struct media_block *block, struct span string)
{
    struct span uri = jspan_inner(string);
    struct data_header header;
    if (!data_header_read(uri, &header) || !header.is_base64)
        return false;
    block->kind = BLOCK_IMAGE;
    block->type = header.type;
    block->data = span_skip(uri, header.text.len);
    return true;
}

static bool read_content(const struct members *outer, struct media_block *block)
{
    if (jspan_is(outer->type, "resource")) {
        struct members resource = members_of(outer->resource);
        block->uri = jspan_inner(resource.uri);
        return fill(block, kind_of_type(resource.mime_type), resource.blob, resource.mime_type);
    }
    enum block_kind kind = jspan_is(outer->type, "image")      ? BLOCK_IMAGE
                           : jspan_is(outer->type, "document") ? BLOCK_PDF
                                                               : BLOCK_OTHER;
    if (kind == BLOCK_OTHER && !jspan_is(outer->type, "audio"))
        return false;
    struct members inner = outer->source.ptr ? members_of(outer->source) : *outer;
    if (outer->source.ptr && !jspan_is(inner.type, "base64"))
        return false;
    struct span type = inner.mime_type.ptr ? inner.mime_type : inner.media_type;
    block->uri = jspan_inner(inner.uri);
    block->lacks_type = !jspan_is_string(type);
    return fill(block, kind, inner.data, type);
}

/* A reference in place of the URL is what an earlier release's scrub left. */
static bool read_openai(const struct members *outer, struct media_block *block)
{
    struct span url = jspan_inner(outer->image_url);
    if (span_starts(url, REFERENCE_PREFIX) || span_starts(url, OMISSION_PREFIX))
        return fill(block, BLOCK_IMAGE, outer->image_url, NO_SPAN);
    return fill_from_uri(block, outer->image_url);
}

static enum shape read_shape(struct span value, struct media_block *block)
{
    struct members outer = members_of(value);
    *block = (struct media_block){.whole = value};
    if (read_content(&outer, block))
        return SHAPE_CONTENT;
    *block = (struct media_block){.whole = value};
    bool is_image = jspan_is(outer.type, "image");
    if (is_image || jspan_is(outer.type, "pdf")) {
        struct members file = members_of(outer.file);
        if (fill(block, is_image ? BLOCK_IMAGE : BLOCK_PDF, file.base64, file.type))
            return SHAPE_FILE;
    }
    struct members image = members_of(outer.image);
    if (fill(block, BLOCK_IMAGE, image.image_data, image.media_type))
        return SHAPE_CELL;
    if (span_is(outer.is_image, "true") && fill_from_uri(block, outer.output))
        return SHAPE_SHELL;
    if ((is_image || jspan_is(outer.type, "input_image")) && read_openai(&outer, block))
        return SHAPE_OPENAI;
    if ((span_starts(jspan_inner(outer.type), "image_generation_") ||
         jspan_is(outer.type, "ImageGeneration")) &&
        fill(block, BLOCK_IMAGE, outer.result, NO_SPAN) && block->data.len)
        return SHAPE_GENERATED;
    struct members part = members_of(outer.inline_data);
    block->lacks_type = !jspan_is_string(part.mime_type);
    return fill(block, kind_of_type(part.mime_type), part.data, part.mime_type) ? SHAPE_GEMINI
                                                                                : SHAPE_NONE;
}

bool media_block_read(struct span value, struct media_block *block)
{
    return read_shape(value, block) != SHAPE_NONE;
}

bool media_block_read_content(struct span value, struct media_block *block)
{
    struct members outer = members_of(value);
    *block = (struct media_block){.whole = value};
    return read_content(&outer, block);
}

/* ---- Writing ---- */

static bool is_listed(void *names, const struct jspan_iter *member)
{
    return span_matches_any(member->key, jspan_is, names);
}

/* Append `object` without the members in `names`, which ends with NULL, and with `added`. */
static void write_changed(struct buf *out, struct span object, const char **names,
                          const struct buf *added)
{
    CLEANUP(splice_release) struct splice edits = {0};
    size_t others = splice_prune(&edits, object, is_listed, (void *)names);
    struct buf *end = splice_replace(&edits, span_head(span_tail(object, 1), 0));
    buf_add_text(end, others ? "," : "");
    buf_add(end, buf_span(added));
    splice_apply(&edits, object, out);
    out->failed |= added->failed;
}

/* Append the member `name`: what it holds in `object`, a string or a list of them, and `text`. */
static void add_extended_text(struct buf *out, struct span object, const char *name,
                              struct span text)
{
    buf_printf(out, "\"%s\":\"", name);
    size_t start = out->len;
    struct span old_text = jspan_get(object, name);
    for (struct span string; jspan_next_string(&old_text, &string);)
        buf_add(out, jspan_inner(string));
    buf_add_text(out, out->len > start ? "\\n" : "");
    jspan_escape(out, text);
    buf_add_char(out, '"');
}

static void write_between(struct buf *out, const char *opening, struct span text,
                          const char *closing)
{
    buf_add_text(out, opening);
    jspan_quote(out, text);
    buf_add_text(out, closing);
}

/* The text block keeps what a host or the API reads from either kind of block. */
static void write_content(struct buf *out, struct span whole, struct span text)
{
    const char *kept[] = {"annotations", "cache_control", "_meta", NULL};
    write_between(out, "{\"type\":\"text\",\"text\":", text, "");
    for (struct jspan_iter it = jspan_iterate(whole); jspan_next(&it);)
        if (is_listed((void *)kept, &it)) {
            buf_add_char(out, ',');
            buf_add(out, span_between(it.key.ptr, span_end(it.value)));
        }
    buf_add_char(out, '}');
}

/* Short output, such as that of `head -c 100`, is what the model asked to read, so it stays. The
 * persisted fields go, because they would send the model to the saved file. */
static void write_shell(struct buf *out, struct span whole, struct span text)
{
    struct span output = jspan_get(whole, "stdout");
    CLEANUP(buf_release) struct buf members = {0};
    buf_add_text(&members, "\"isImage\":false,\"stdout\":");
    if (output.len < KB)
        buf_add(&members, output);
    else
        jspan_quote(&members, text);
    const char *names[] = {"stdout", "isImage", "persistedOutputPath", "persistedOutputSize", NULL};
    write_changed(out, whole, names, &members);
}

void media_block_write_text(struct buf *out, struct span whole, struct span text)
{
    CLEANUP(buf_release) struct buf added = {0};
    switch (read_shape(whole, &(struct media_block){0})) {
    case SHAPE_NONE:
    case SHAPE_CONTENT:
        write_content(out, whole, text);
        break;
    case SHAPE_FILE:
        write_between(out, "{\"type\":\"text\",\"file\":{\"filePath\":\"\",\"content\":", text,
                      ",\"numLines\":1,\"startLine\":1,\"totalLines\":1}}");
        break;
    case SHAPE_CELL:
        add_extended_text(&added, whole, "text", text);
        write_changed(out, whole, (const char *[]){"text", "image", NULL}, &added);
        break;
    case SHAPE_SHELL:
        write_shell(out, whole, text);
        break;
    case SHAPE_OPENAI: /* Codex's record has "image" and "text" for the API's "input_" types. */
        buf_printf(out, "{\"type\":\"%s\",",
                   jspan_is(jspan_get(whole, "type"), "image") ? "text" : "input_text");
        write_between(out, "\"text\":", text, "}");
        break;
    case SHAPE_GENERATED: /* It stays, empty, as Codex sends it to a model without vision. */
        buf_add_text(&added, "\"result\":\"\",");
        add_extended_text(&added, whole, "revised_prompt", text);
        write_changed(out, whole, (const char *[]){"result", "revised_prompt", NULL}, &added);
        break;
    case SHAPE_GEMINI:
        write_between(out, "{\"text\":", text, "}");
    }
}
