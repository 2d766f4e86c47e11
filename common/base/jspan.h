/* JSON read in place, as spans of the original text.
 *
 * Tool results go through here and not through jansson, which is slow on large strings, refuses
 * lone surrogates and 64-bit unsigned integers, and respells numbers. A value is its exact text,
 * quotes and brackets included. Every function takes the absent span, so lookups can be chained. */
#pragma once

#include <stdint.h>

#include "common/base/buf.h"

enum {
    JSPAN_DEPTH_MAX = 512
};

/* A member to pick up from an object. `value` is left absent when there is none. */
struct jspan_field {
    const char *key;
    struct span *value;
};

/* Check the structure of the first value in `*rest`, after any BOM and white space, and move
 * `*rest` past it and the white space that follows. If it is an object, `fields` (NULL, or ended
 * by a NULL key) are filled in the same pass. Fails with -EINVAL, or -E2BIG when nested too deep;
 * the message has the offset. */
int jspan_parse(struct span *rest, struct span *value, const struct jspan_field *fields,
                struct error *err);

/* The value if `text` is exactly one JSON value, else absent. */
struct span jspan_whole(struct span text);

static inline bool jspan_is_object(struct span value)
{
    return value.len && value.ptr[0] == '{';
}

static inline bool jspan_is_array(struct span value)
{
    return value.len && value.ptr[0] == '[';
}

static inline bool jspan_is_string(struct span value)
{
    return value.len >= 2 && value.ptr[0] == '"';
}

/* A string's text between its quotes, still escaped. Absent for any other value. */
static inline struct span jspan_inner(struct span value)
{
    return jspan_is_string(value) ? (struct span){value.ptr + 1, value.len - 2} : NO_SPAN;
}

/* Walks an object or array: `for (struct jspan_iter it = jspan_iterate(v); jspan_next(&it);)`. */
struct jspan_iter {
    struct span key; /* with its quotes; absent in an array */
    struct span value;
    struct span rest;
    bool in_object;
};

struct jspan_iter jspan_iterate(struct span container);
bool jspan_next(struct jspan_iter *iter);

/* The member's value, or absent. */
struct span jspan_get(struct span object, const char *key);

/* Take the next string, key or value, at any depth, from the checked JSON in `*rest`. */
bool jspan_next_string(struct span *rest, struct span *string);

/* Is `value` a string that reads as `text`? */
bool jspan_is(struct span value, const char *text);

/* An integer's value, or `fallback` for anything else. */
int64_t jspan_integer(struct span value, int64_t fallback);

/* Append what a string says. A lone surrogate becomes three bytes, which jspan_escape() restores.
 */
void jspan_unescape(struct buf *out, struct span string);

/* A string as a C string. False, and "", if it is none, holds a NUL or does not fit. */
bool jspan_copy(struct span string, char *out, size_t size);

/* Append `text` escaped for the inside of a string, or as a whole string with its quotes. Bytes
 * that are not UTF-8 become U+FFFD. */
void jspan_escape(struct buf *out, struct span text);
void jspan_quote(struct buf *out, struct span text);

/* As jspan_escape(), but a surrogate becomes U+FFFD too, for readers that refuse a lone one. */
void jspan_escape_unicode(struct buf *out, struct span text);
