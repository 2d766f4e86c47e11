/* Reads one character, however it is spelled: plainly, with backslashes at any depth of JSON inside
 * JSON, with percent signs, or as an HTML entity. */
#pragma once

#include "common/base/buf.h"

struct escaped_char {
    char c;     /* 0 for what is not ASCII, and at the end of the text */
    size_t len; /* 0 only at the end of the text */
};

struct escaped_char escaped_char_at(struct span text);

/* Take the leading character from `*rest` if it is one of `set`. */
bool escaped_accept(struct span *rest, const char *set);

/* Take all such characters, and return how many. */
size_t escaped_skip(struct span *rest, const char *set);

/* Append `text` with its ASCII characters spelled plainly. */
void escaped_decode(struct buf *out, struct span text);

/* The next two functions read backwards, and understand only backslash escapes. */

/* Remove up to `most` characters of `set` from the end of `text`. */
struct span escaped_trim_end(struct span text, const char *set, size_t most);

/* The letters, digits and characters of `extra` that end `text`, at most `most` of them. */
struct span escaped_last_word(struct span text, const char *extra, size_t most);

#define BLANKS " \t\r\n"
