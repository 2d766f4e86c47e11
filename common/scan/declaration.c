#include "common/scan/declaration.h"

#include "common/base/ascii.h"
#include "common/base/url.h"
#include "common/scan/escape.h"

enum {
    INDENT_MAX = 80,
    SIBLING_REACH = 1024,
    MAIL_HEADERS_REACH = 8192,
};

#define TYPE_MARKS "/.+-_"

/* Members with these names hold only media. Names are compared in lower case and without
 * punctuation, so b64_json and b64Json are the same. */
static const char *const media_names[] = {
    "b64json",  "imagebase64", "base64image",     "audiobase64",      "base64audio", "videobase64",
    "imageb64", "b64image",    "partialimageb64", "screenshotbase64", NULL,
};

/* Members with these names hold encoded bytes of any kind. contentBytes is Outlook's. */
static const char *const data_names[] = {
    "base64", "database64", "base64data", "contentbase64", "base64content", "contentbytes", NULL,
};

/* A media type in the same object describes a member whose name has one of these words in it. */
static const char *const content_words[] = {
    "data",    "content", "byte",       "base64",   "b64",    "blob",      "body",       "payload",
    "file",    "image",   "audio",      "video",    "buffer", "value",     "binary",     "encoded",
    "raw",     "chunk",   "attachment", "document", "media",  "thumbnail", "screenshot", "photo",
    "picture", "pcm",     "src",        "source",   "result", "output",    "delta",      NULL,
};

/* It does not describe a member whose name has one of these endings. */
static const char *const other_endings[] = {
    "token",  "cursor",    "signature", "secret",   "key",       "hash",
    "id",     "url",       "uri",       "path",     "embedding", "embeddings",
    "vector", "reference", "handle",    "checksum", "digest",    NULL,
};

static const char *const secret_words[] = {"token",    "cursor",     "key", "secret",
                                           "password", "credential", NULL};

struct name {
    char text[64];
};

static struct name fold_name(struct span text)
{
    struct name name = {""};
    for (size_t i = 0, len = 0; i < text.len && len + 1 < sizeof name.text; i++)
        if (ascii_is_alnum(text.ptr[i]))
            name.text[len++] = ascii_lower(text.ptr[i]);
    return name;
}

/* Copy the media type that starts `text`, without its escapes. */
static void read_type(struct span text, char type[MIME_SIZE])
{
    size_t len = 0;
    for (struct escaped_char next; len + 1 < MIME_SIZE; text = span_skip(text, next.len)) {
        next = escaped_char_at(text);
        if (!ascii_is_alnum(next.c) && !ascii_is_one_of(next.c, TYPE_MARKS "*"))
            break;
        type[len++] = next.c;
    }
    type[len] = '\0';
}

/* The last "data:" in `head`, and what follows it; or absent. */
static struct span find_scheme(struct span head)
{
    for (size_t len = strlen("data:,"); len <= head.len; len++) {
        struct span header = span_tail(head, len);
        if (span_starts_nocase(header, "data") && ascii_is_one_of(header.ptr[4], ":%"))
            return header;
    }
    return NO_SPAN;
}

/* `text` was found by searching backwards, so it is a header only if no string, tag or line ends
 * inside it. draw.io leaves ";base64" out, since a semicolon would end its style. */
static enum declared read_header(struct span text, char type[MIME_SIZE])
{
    CLEANUP(buf_release) struct buf plain = {0};
    struct data_header header;
    for (struct span rest = text; rest.len; rest = span_skip(rest, 1))
        if (ascii_is_one_of(*rest.ptr, "\"<>\n") || span_starts(rest, "\\n"))
            return DECLARED_NOT;
    escaped_decode(&plain, text);
    if (!data_header_read(buf_span(&plain), &header) || header.text.len < plain.len ||
        !(header.is_base64 || media_type_is_binary(header.type)))
        return DECLARED_NOT;
    read_type(header.type, type);
    return header.is_base64 ? DECLARED_MEDIA : DECLARED_DATA;
}

bool declaration_read_data_uri(struct span before, struct declaration *declaration)
{
    struct span head = span_tail(escaped_trim_end(before, BLANKS, INDENT_MAX), DATA_HEADER_MAX);
    bool says_base64 = span_ends_nocase(head, "base64,") || span_ends_nocase(head, "base64%2C");
    if (!says_base64 && !span_ends(before, ","))
        return false;
    struct span header = find_scheme(says_base64 ? head : span_tail(head, MIME_SIZE));
    if (header.ptr && (declaration->declared = read_header(header, declaration->type))) {
        declaration->header = span_between(header.ptr, span_end(before));
        return true;
    }
    /* A program may put the header together, as in `data:${type};base64,`. */
    if (!span_ends_nocase(head, ";base64,") && !span_ends_nocase(head, "%3Bbase64%2C"))
        return false;
    declaration->declared = DECLARED_MEDIA;
    return true;
}

/* The name that `before` ends with, up to its colon or equals sign. */
static struct span name_before(struct span before)
{
    return escaped_last_word(escaped_trim_end(before, "\"' ", 4), TYPE_MARKS, MIME_SIZE);
}

/* Find the name of the value that follows `before`, in JSON, YAML, XML or source code. */
static struct span name_of_value(struct span before)
{
    before = escaped_trim_end(before, BLANKS "\"'[|", INDENT_MAX);
    if (span_ends(before, "=b") || span_ends(before, " b")) /* Python's bytes */
        before = escaped_trim_end(before, "b ", 2);
    struct span assigned = escaped_trim_end(before, ":=>", 2);
    return assigned.len < before.len ? name_before(assigned) : NO_SPAN;
}

static bool is_media_name(struct span name, const char *fields)
{
    for (struct span rest = span_of(fields), field; span_next(&rest, ',', &field);)
        if (span_is(name, fold_name(field).text))
            return true;
    return span_matches_any(name, span_is, media_names);
}

/* A word ends at punctuation or a capital letter, so "apikey" and "privateKeyData" are secret, and
 * "keyframe" is not. */
static bool is_secret_name(struct span name)
{
    for (size_t end = 1; end <= name.len; end++) {
        if (end < name.len && ascii_is_lower(name.ptr[end]))
            continue;
        struct span word = span_head(name, end);
        word.len -= span_ends_nocase(word, "s");
        if (span_matches_any(word, span_ends_nocase, secret_words))
            return true;
    }
    return false;
}

bool declaration_is_secret(struct span before)
{
    return is_secret_name(name_of_value(before));
}

/* Is `word` the end of a sentence, and not a name, as in "here it is in base64: ..."? */
static bool ends_sentence(struct span before, struct span word)
{
    struct span lead = span_between(before.ptr, word.ptr);
    return span_ends(lead, " ") && escaped_last_word(span_head(lead, lead.len - 1), "", 1).len;
}

static bool ends_with_blank_line(struct span before)
{
    struct span line = escaped_trim_end(escaped_trim_end(before, "\n", 1), "\r", 1);
    return line.len < before.len && escaped_trim_end(line, "\n", 1).len < line.len;
}

void declaration_read(struct span before, const char *fields, struct declaration *declaration)
{
    *declaration = (struct declaration){0};
    if (declaration_read_data_uri(before, declaration))
        return;
    struct span spelled = name_of_value(before);
    struct name folded = fold_name(spelled);
    struct span name = span_of(folded.text);
    declaration->is_secret = is_secret_name(spelled);
    declaration->has_context = name.len ? !declaration->is_secret : ends_with_blank_line(before);
    if (!name.len)
        return;
    read_type(spelled, declaration->type);
    if (media_type_is_binary(span_of(declaration->type))) { /* as in a notebook's outputs */
        declaration->declared = DECLARED_MEDIA;
        return;
    }
    declaration->type[0] = '\0';
    declaration->may_be_content = span_matches_any(name, span_has, content_words) &&
                                  !span_matches_any(name, span_ends, other_endings);
    declaration->has_context |= declaration->may_be_content;
    if (is_media_name(name, fields))
        declaration->declared = DECLARED_MEDIA;
    else if (span_matches_any(name, span_is, data_names) && !ends_sentence(before, spelled))
        declaration->declared = DECLARED_DATA;
}

static void declare(struct declaration *declaration, enum declared declared)
{
    if (declared > declaration->declared)
        declaration->declared = declared;
}

/* A member with such a name and value says that another member of its object holds base64. */
static const struct {
    const char *ending;
    const char *value; /* NULL for any */
} encodings[] = {
    {"encoding", "base64"},    /* GitHub's contents API, HAR */
    {"encoding", "base64url"}, /* Gmail */
    {"base64encoded", "true"}, /* Chrome's DevTools, AWS Lambda */
    {"dtype", NULL},           /* Plotly, Bokeh 2 */
    {"type", "bytes"},         /* Bokeh 3 */
};

/* Read the member whose colon or equals sign is at offset `at` of `text`. */
static void read_sibling(struct span text, size_t at, struct declaration *declaration)
{
    struct name folded = fold_name(name_before(span_head(text, at)));
    struct span name = span_of(folded.text);
    struct span rest = span_skip(text, at + 1);
    escaped_skip(&rest, " \"'");
    if (span_ends(name, "transferencoding")) /* it describes a mail's body, and not its headers */
        return;
    char value[MIME_SIZE];
    read_type(rest, value);
    for (size_t i = 0; i < COUNT_OF(encodings); i++)
        if (encodings[i].value ? span_ends(name, encodings[i].ending) &&
                                     span_is_nocase(span_of(value), encodings[i].value)
                               : span_is(name, encodings[i].ending))
            declare(declaration, DECLARED_DATA);

    if (!span_ends(name, "type") && !span_is(name, "mime"))
        return;
    /* The "type":"image" of a content block declares media, although it names no format. */
    bool is_binary = media_type_is_binary(span_of(value));
    bool is_media = is_binary || strcmp(value, "image") == 0 || strcmp(value, "audio") == 0;
    if (declaration->may_be_content && (is_media || strchr(value, '/')))
        declare(declaration, is_media ? DECLARED_MEDIA : DECLARED_TEXT);
    if (strchr(value, '/') && !media_type_is_binary(span_of(declaration->type)) &&
        (is_binary || !declaration->type[0]))
        COPY_TEXT(declaration->type, value);
}

/* Walk `text` away from the value, forwards or backwards, to the end of the object. */
static void read_siblings(struct span text, bool forwards, struct declaration *declaration)
{
    int depth = 0;
    for (size_t step = 0; step < text.len && depth >= 0; step++) {
        size_t at = forwards ? step : text.len - 1 - step;
        char c = text.ptr[at];
        bool opens_object = c == '{' && !forwards && !depth;
        /* Gmail has {"mimeType":...,"headers":[...],"body":{"data":...}}. The type is one level up,
         * and may be out of reach behind the headers. */
        if (opens_object && declaration->may_be_content &&
            span_is(name_of_value(span_head(text, at)), "body"))
            declare(declaration, DECLARED_TEXT);
        else if (c == '{' || c == '}')
            depth += (c == '{') == forwards ? 1 : -1;
        else if (depth == 0 && (c == ':' || c == '='))
            read_sibling(text, at, declaration);
    }
}

/* Read the headers of a mail's part. `before` has no escapes, and ends with the blank line after
 * them. */
static void read_mail_headers(struct span before, struct declaration *declaration)
{
    struct span rest = span_trim(before);
    for (struct span line; span_trim(line = span_after_last(rest, '\n')).len;) {
        rest.len -= line.len + (line.len < rest.len);
        struct span field;
        span_next(&line, ':', &field);
        if (span_ends_nocase(field, "Content-Type"))
            read_type(span_trim(line), declaration->type);
        if (span_ends_nocase(field, "Content-Transfer-Encoding") &&
            span_is_nocase(span_trim(line), "base64"))
            declare(declaration, DECLARED_DATA);
    }
}

/* Recognise a property list's <data>, or the <value> of a binary resource in a .resx file. `before`
 * has no escapes, and no blanks at its end. */
static void read_element(struct span before, struct declaration *declaration)
{
    struct span name = NO_SPAN;
    if (span_ends(before, "<data>")) {
        struct span lead = span_trim(span_head(before, before.len - strlen("<data>")));
        struct span key = span_ends(lead, "</key>") ? span_after_last_word(lead, "<key>") : NO_SPAN;
        if (key.ptr)
            span_next(&key, '<', &name);
        else if (!span_ends(lead, "<array>") && !span_ends(lead, "</data>"))
            return;
    } else {
        struct span tag =
            span_ends(before, "<value>") ? span_after_last_word(before, "<data name=\"") : NO_SPAN;
        if (!span_has(tag, ".base64\"") && !span_has(tag, "System.Byte[]"))
            return;
        span_next(&tag, '"', &name);
        declaration->type[0] = '\0'; /* its "mimetype" names the encoding */
    }
    declaration->is_secret = is_secret_name(name);
    declare(declaration, DECLARED_DATA);
}

void declaration_read_context(struct span before, struct span after,
                              struct declaration *declaration)
{
    CLEANUP(buf_release) struct buf plain = {0};
    if (ends_with_blank_line(before)) {
        escaped_decode(&plain, span_tail(before, MAIL_HEADERS_REACH));
        read_mail_headers(buf_span(&plain), declaration);
        buf_truncate(&plain, 0);
    }
    if (!name_of_value(before).len)
        return;
    read_siblings(span_tail(before, SIBLING_REACH), false, declaration);
    read_siblings(span_head(after, SIBLING_REACH), true, declaration);
    escaped_decode(&plain, span_tail(before, SIBLING_REACH));
    read_element(span_trim(buf_span(&plain)), declaration);
}
