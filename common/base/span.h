/* Bytes that belong to someone else. The zero span, with no pointer, means "absent". */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct span {
    const char *ptr;
    size_t len;
};

#define SPAN(literal) ((struct span){"" literal, sizeof(literal) - 1})
#define NO_SPAN ((struct span){NULL, 0})
/* The two arguments for "%.*s", which stops at a NUL: copy data with buf_add() instead. */
#define SPAN_ARGS(span) (int)(span).len, (span).ptr ? (span).ptr : ""

static inline struct span span_of(const char *text)
{
    return (struct span){text, text ? strlen(text) : 0};
}

static inline struct span span_between(const char *start, const char *end)
{
    return (struct span){start, (size_t)(end - start)};
}

static inline const char *span_end(struct span span)
{
    return span.len ? span.ptr + span.len : span.ptr;
}

/* The rest of `span` from `at`, which is inside it or at its end. */
static inline struct span span_from(struct span span, const char *at)
{
    return span_between(at, span_end(span));
}

/* At most the first `count` bytes. */
static inline struct span span_head(struct span span, size_t count)
{
    return (struct span){span.ptr, count < span.len ? count : span.len};
}

/* What follows the first `count` bytes. */
static inline struct span span_skip(struct span span, size_t count)
{
    if (count >= span.len)
        return (struct span){span_end(span), 0};
    return (struct span){span.ptr + count, span.len - count};
}

/* At most the last `count` bytes. */
static inline struct span span_tail(struct span span, size_t count)
{
    return count < span.len ? span_skip(span, span.len - count) : span;
}

static inline bool span_equals(struct span a, struct span b)
{
    if ((a.len && !a.ptr) || (b.len && !b.ptr))
        __builtin_unreachable(); /* a static analyser does not know that */
    return a.len == b.len && (!a.len || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool span_is(struct span span, const char *text)
{
    return span_equals(span, span_of(text));
}

static inline bool span_starts(struct span span, const char *prefix)
{
    return span_is(span_head(span, strlen(prefix)), prefix);
}

static inline bool span_ends(struct span span, const char *suffix)
{
    return span_is(span_tail(span, strlen(suffix)), suffix);
}

/* Take `prefix` from `*rest` if it starts with that. */
static inline bool span_accept(struct span *rest, const char *prefix)
{
    bool found = span_starts(*rest, prefix);
    if (found)
        *rest = span_skip(*rest, strlen(prefix));
    return found;
}

/* These ignore ASCII case. */
bool span_is_nocase(struct span span, const char *text);
bool span_starts_nocase(struct span span, const char *prefix);
bool span_ends_nocase(struct span span, const char *suffix);
const char *span_find_nocase(struct span span, const char *needle);

/* The first occurrence, or NULL. */
const char *span_find(struct span span, struct span needle);

static inline bool span_has(struct span span, const char *needle)
{
    return span_find(span, span_of(needle)) != NULL;
}

/* Does `test`, such as span_is() or span_ends(), hold for one of `words`, which end with NULL? */
bool span_matches_any(struct span span, bool (*test)(struct span, const char *),
                      const char *const *words);

size_t span_count(struct span span, char byte);

/* Take what precedes the next `separator` from `*rest`. False once nothing is left, and
 * `*item` is then empty. */
bool span_next(struct span *rest, char separator, struct span *item);

/* What follows the last `separator`, or the whole span. */
struct span span_after_last(struct span span, char separator);

/* What follows the last `word`, or absent. */
struct span span_after_last_word(struct span span, const char *word);

struct span span_trim(struct span span);
struct span span_skip_bom(struct span span);

/* Copy as a C string. Returns false when it had to be cut, which is never inside a character. */
bool span_copy(struct span span, char *out, size_t size);
#define COPY_TEXT(array, text) span_copy(span_of(text), array, sizeof(array))

/* The text up to the first of `characters`, or all of it. */
struct span span_before_any(struct span text, const char *characters);

/* What follows any of `characters` that start the text. */
struct span span_skip_any(struct span text, const char *characters);

/* The value of the first `count` digits, 1 to 7 of them, in base 10 or 16; or -1. */
int span_number(struct span text, size_t count, int base);
