#include "common/base/span.h"

#include "common/base/ascii.h"

bool span_is_nocase(struct span span, const char *text)
{
    for (size_t i = 0; i < span.len; i++)
        if (!text[i] || ascii_lower(span.ptr[i]) != ascii_lower(text[i]))
            return false;
    return !text[span.len];
}

bool span_starts_nocase(struct span span, const char *prefix)
{
    return span_is_nocase(span_head(span, strlen(prefix)), prefix);
}

bool span_ends_nocase(struct span span, const char *suffix)
{
    return span_is_nocase(span_tail(span, strlen(suffix)), suffix);
}

const char *span_find_nocase(struct span span, const char *needle)
{
    size_t len = strlen(needle);
    for (size_t i = 0; i + len <= span.len; i++)
        if (span_is_nocase((struct span){span.ptr + i, len}, needle))
            return span.ptr + i;
    return NULL;
}

const char *span_find(struct span span, struct span needle)
{
    if (!span.ptr || !needle.ptr)
        return NULL;
    return memmem(span.ptr, span.len, needle.ptr, needle.len);
}

bool span_matches_any(struct span span, bool (*test)(struct span, const char *),
                      const char *const *words)
{
    while (*words && !test(span, *words))
        words++;
    return *words;
}

size_t span_count(struct span span, char byte)
{
    size_t count = 0;
    for (const char *at; span.len && (at = memchr(span.ptr, byte, span.len)); count++)
        span = span_from(span, at + 1);
    return count;
}

bool span_next(struct span *rest, char separator, struct span *item)
{
    *item = *rest;
    if (!rest->len)
        return false;
    const char *at = memchr(rest->ptr, separator, rest->len);
    *item = at ? span_between(rest->ptr, at) : *rest;
    *rest = span_skip(*rest, item->len + 1);
    return true;
}

struct span span_after_last(struct span span, char separator)
{
    size_t start = span.len;
    while (start && span.ptr[start - 1] != separator)
        start--;
    return span_skip(span, start);
}

struct span span_after_last_word(struct span span, const char *word)
{
    struct span found = NO_SPAN;
    for (const char *at; (at = span_find(span, span_of(word)));)
        found = span = span_from(span, at + strlen(word));
    return found;
}

struct span span_trim(struct span span)
{
    while (span.len && ascii_is_space(span.ptr[0]))
        span = span_skip(span, 1);
    while (span.len && ascii_is_space(span.ptr[span.len - 1]))
        span.len--;
    return span;
}

struct span span_skip_bom(struct span span)
{
    return span_starts(span, "\xEF\xBB\xBF") ? span_skip(span, 3) : span;
}

bool span_copy(struct span span, char *out, size_t size)
{
    size_t len = span.len;
    if (len >= size)
        for (len = size - 1; len && (span.ptr[len] & 0xC0) == 0x80;)
            len--;
    if (len)
        memmove(out, span.ptr, len);
    out[len] = '\0';
    return len == span.len;
}

struct span span_before_any(struct span text, const char *characters)
{
    size_t len = 0;
    while (len < text.len && !ascii_is_one_of(text.ptr[len], characters))
        len++;
    return span_head(text, len);
}

struct span span_skip_any(struct span text, const char *characters)
{
    while (text.len && ascii_is_one_of(*text.ptr, characters))
        text = span_skip(text, 1);
    return text;
}

int span_number(struct span text, size_t count, int base)
{
    int value = 0;
    for (size_t i = 0; i < count; i++) {
        int digit = i < text.len ? ascii_hex(text.ptr[i]) : -1;
        if (digit < 0 || digit >= base)
            return -1;
        value = value * base + digit;
    }
    return count ? value : -1;
}
