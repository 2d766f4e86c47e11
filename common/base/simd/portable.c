/* The path for any processor. The vector path also leaves its last, partial block to it. */
#include "common/base/simd/simd.h"

/* `entry(byte, value)` for runs of consecutive bytes and values. */
#define TWO(entry, c, n) entry(c, n), entry((c) + 1, (n) + 1)
#define FOUR(entry, c, n) TWO(entry, c, n), TWO(entry, (c) + 2, (n) + 2)
#define TEN(entry, c, n)                                                                           \
    TWO(entry, c, n), FOUR(entry, (c) + 2, (n) + 2), FOUR(entry, (c) + 6, (n) + 6)
#define LETTERS(entry, c, n)                                                                       \
    TEN(entry, c, n), TEN(entry, (c) + 10, (n) + 10), FOUR(entry, (c) + 20, (n) + 20),             \
        TWO(entry, (c) + 24, (n) + 24)
#define ALPHANUMERICS(entry) LETTERS(entry, 'A', 0), LETTERS(entry, 'a', 26), TEN(entry, '0', 52)

#define IN_EVERY_CLASS(c, n) [c] = (CLASS_ALNUM | CLASS_STANDARD | CLASS_URL_SAFE | CLASS_SPELLING)
#define WITH_VALUE(c, n) [c] = (n)

const uint8_t simd_classes[256] = {
    ALPHANUMERICS(IN_EVERY_CLASS),
    ['+'] = CLASS_STANDARD | CLASS_SPELLING,
    ['/'] = CLASS_STANDARD | CLASS_SPELLING,
    ['-'] = CLASS_URL_SAFE | CLASS_SPELLING,
    ['_'] = CLASS_URL_SAFE | CLASS_SPELLING,
    ['='] = CLASS_SPELLING,
    ['\\'] = CLASS_SPELLING,
    ['%'] = CLASS_SPELLING,
    ['&'] = CLASS_SPELLING,
    ['#'] = CLASS_SPELLING,
    [';'] = CLASS_SPELLING,
};

const uint8_t simd_values[256] = {
    ALPHANUMERICS(WITH_VALUE), ['+'] = 62, ['-'] = 62, ['/'] = 63, ['_'] = 63,
};

static size_t count(struct span text, enum byte_class members)
{
    size_t at = 0;
    while (at < text.len && (simd_classes[(uint8_t)text.ptr[at]] & members))
        at++;
    return at;
}

/* Each window is read from its end. A run can only start after the last byte that is no member,
 * so most of ordinary text is never looked at. */
static size_t find_run(struct span text)
{
    for (size_t start = 0; text.len - start >= SIMD_RUN_MIN;) {
        size_t at = start + SIMD_RUN_MIN;
        while (at > start && (simd_classes[(uint8_t)text.ptr[at - 1]] & CLASS_SPELLING))
            at--;
        if (at == start)
            return start;
        start = at;
    }
    return text.len;
}

static size_t find_mark(struct span text)
{
    for (size_t at = 0; at < text.len; at++) {
        const char *mark = text.ptr + at;
        if (!*mark || *mark == '?')
            return at;
        if (text.len - at >= SIMD_MARK_BYTES &&
            (mark[1] == 'u' ? (*mark == '\\' && mark[5] == '0') || (*mark == 'B' && mark[5] == 'r')
                            : mark[1] == 't' && *mark == '"' && mark[5] == '"'))
            return at;
    }
    return text.len;
}

static size_t find_quote(struct span text)
{
    for (size_t from = 0; from < text.len;) {
        const char *quote = memchr(text.ptr + from, '"', text.len - from);
        if (!quote)
            break;
        size_t at = (size_t)(quote - text.ptr);
        size_t backslashes = 0;
        while (backslashes < at && text.ptr[at - 1 - backslashes] == '\\')
            backslashes++;
        if (backslashes % 2 == 0)
            return at;
        from = at + 1;
    }
    return text.len;
}

static uint32_t value_of(char c)
{
    return simd_values[(uint8_t)c];
}

static void decode(const char *in, size_t quads, uint8_t *out)
{
    for (; quads; quads--, in += 4, out += 3) {
        uint32_t bits =
            value_of(in[0]) << 18 | value_of(in[1]) << 12 | value_of(in[2]) << 6 | value_of(in[3]);
        out[0] = (uint8_t)(bits >> 16);
        out[1] = (uint8_t)(bits >> 8);
        out[2] = (uint8_t)bits;
    }
}

const struct simd_path simd_portable = {
    .name = "portable",
    .count = count,
    .find_run = find_run,
    .find_mark = find_mark,
    .find_quote = find_quote,
    .decode = decode,
};
