#include "common/base/jspan.h"

#include <errno.h>

#include "common/base/ascii.h"
#include "common/base/simd/simd.h"

struct parser {
    const char *at;
    const char *end;
    bool too_deep;
};

static char peek(struct parser *parser)
{
    while (parser->at < parser->end && ascii_is_space(*parser->at))
        parser->at++;
    return (char)(parser->at < parser->end ? *parser->at : '\0');
}

static bool accept(struct parser *parser, char c)
{
    if (peek(parser) != c)
        return false;
    parser->at++;
    return true;
}

static bool skip_string(struct parser *parser)
{
    if (!accept(parser, '"'))
        return false;
    parser->at += simd->find_quote(span_between(parser->at, parser->end));
    return accept(parser, '"');
}

static bool skip_scalar(struct parser *parser)
{
    /* Python writes the last three, and a server that does should still be understood. */
    static const char *const words[] = {"true", "false", "null", "NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (span_starts(span_between(parser->at, parser->end), words[i])) {
            parser->at += strlen(words[i]);
            return true;
        }
    if (!ascii_is_one_of(peek(parser), "-0123456789"))
        return false;
    while (parser->at < parser->end && ascii_is_one_of(*parser->at, "0123456789+-.eE"))
        parser->at++;
    return ascii_is_digit(parser->at[-1]);
}

static bool read_key(struct parser *parser, struct span *key)
{
    peek(parser);
    const char *start = parser->at;
    if (!skip_string(parser))
        return false;
    *key = span_between(start, parser->at);
    return accept(parser, ':');
}

static bool read_value(struct parser *parser, int depth, const struct jspan_field *fields,
                       struct span *value);

// NOLINTNEXTLINE(misc-no-recursion): bounded by JSPAN_DEPTH_MAX
static bool skip_container(struct parser *parser, int depth, const struct jspan_field *fields)
{
    if (depth >= JSPAN_DEPTH_MAX) {
        parser->too_deep = true;
        return false;
    }
    char close = *parser->at++ == '{' ? '}' : ']';
    if (accept(parser, close))
        return true;
    do {
        struct span key = NO_SPAN;
        struct span value;
        if ((close == '}' && !read_key(parser, &key)) ||
            !read_value(parser, depth + 1, NULL, &value))
            return false;
        for (const struct jspan_field *field = fields; field && field->key; field++)
            if (jspan_is(key, field->key))
                *field->value = value;
    } while (accept(parser, ','));
    return accept(parser, close);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by JSPAN_DEPTH_MAX
static bool read_value(struct parser *parser, int depth, const struct jspan_field *fields,
                       struct span *value)
{
    char first = peek(parser);
    const char *start = parser->at;
    bool valid = first == '{' || first == '[' ? skip_container(parser, depth, fields)
                 : first == '"'               ? skip_string(parser)
                                              : skip_scalar(parser);
    *value = valid ? span_between(start, parser->at) : NO_SPAN;
    return valid;
}

int jspan_parse(struct span *rest, struct span *value, const struct jspan_field *fields,
                struct error *err)
{
    for (const struct jspan_field *field = fields; field && field->key; field++)
        *field->value = NO_SPAN;
    *value = NO_SPAN;
    struct span text = span_skip_bom(*rest);
    if (span_starts(text, "\xFF\xFE") || span_starts(text, "\xFE\xFF"))
        return error_set(err, -EINVAL, "the text is UTF-16; save it as UTF-8");
    if (!span_trim(text).len)
        return error_set(err, -EINVAL, "there is no JSON, only empty text");

    struct parser parser = {text.ptr, span_end(text), false};
    if (read_value(&parser, 0, fields, value)) {
        peek(&parser);
        *rest = span_between(parser.at, parser.end);
        return 0;
    }
    size_t offset = (size_t)(parser.at - rest->ptr);
    if (parser.too_deep)
        return error_set(err, -E2BIG, "the JSON nests deeper than %d levels at byte %zu",
                         JSPAN_DEPTH_MAX, offset);
    if (parser.at == parser.end)
        return error_set(err, -EINVAL, "the JSON is cut short at byte %zu", offset);
    return error_set(err, -EINVAL, "invalid JSON at byte %zu", offset);
}

struct span jspan_whole(struct span text)
{
    struct span value;
    return jspan_parse(&text, &value, NULL, NULL) == 0 && !text.len ? value : NO_SPAN;
}

struct jspan_iter jspan_iterate(struct span container)
{
    bool walkable = jspan_is_object(container) || jspan_is_array(container);
    return (struct jspan_iter){.rest = walkable ? span_skip(container, 1) : NO_SPAN,
                               .in_object = jspan_is_object(container)};
}

bool jspan_next(struct jspan_iter *iter)
{
    if (!iter->rest.len)
        return false;
    struct parser parser = {iter->rest.ptr, span_end(iter->rest), false};
    accept(&parser, ',');
    if ((iter->in_object && !read_key(&parser, &iter->key)) ||
        !read_value(&parser, 0, NULL, &iter->value))
        return false;
    iter->rest = span_between(parser.at, parser.end);
    return true;
}

struct span jspan_get(struct span object, const char *key)
{
    for (struct jspan_iter it = jspan_iterate(object); it.in_object && jspan_next(&it);)
        if (jspan_is(it.key, key))
            return it.value;
    return NO_SPAN;
}

bool jspan_next_string(struct span *rest, struct span *string)
{
    const char *open = rest->len ? memchr(rest->ptr, '"', rest->len) : NULL;
    struct parser parser = {open, span_end(*rest), false};
    if (!open || !skip_string(&parser))
        return false;
    *string = span_between(open, parser.at);
    *rest = span_between(parser.at, parser.end);
    return true;
}

int64_t jspan_integer(struct span value, int64_t fallback)
{
    char digits[24];
    char *end;
    if (!value.len || !span_copy(value, digits, sizeof digits))
        return fallback;
    errno = 0;
    int64_t number = strtoll(digits, &end, 10);
    return *end || errno ? fallback : number;
}
