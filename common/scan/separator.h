/* Reads the separator between two lines of wrapped base64. It is a line end with any indentation or
 * margin, a single space, or the end of one quoted string and the start of the next. A margin is a
 * prefix that every line repeats, such as "> " in quoted mail. */
#pragma once

#include "common/base/span.h"

enum {
    SEPARATOR_MAX = 128 /* every separator is shorter than this */
};

struct separator {
    struct span text; /* empty when there is none */
    int line_ends;
    bool quoted;
    struct span margin; /* the part of `lead` that the next line repeats */
};

/* `lead` is what precedes a payload on its first line. Later lines may repeat the start of it with
 * other numbers, as in diffs, quoted mail, logs, and the output of `grep -n` and `cat -n`. */
struct separator separator_read(struct span text, struct span lead);

/* The `lead` of a payload that follows `before`. */
struct span separator_lead(struct span before);

/* Does the text between two lines or pieces hold a name or a number? Escapes, a terminal's colour
 * codes and the b of Python's b"..." do not count. */
bool separator_has_words(struct span gap);

static inline bool separators_are_alike(const struct separator *a, const struct separator *b)
{
    return a->line_ends == b->line_ends && a->quoted == b->quoted && a->margin.len == b->margin.len;
}
