#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/base/ascii.h"
#include "tests/unit/simd_comparison.h"

/* simd.h, put as plainly as it can be and with none of the tables. */

static bool is_member(char c, enum byte_class members)
{
    return ascii_is_alnum(c) || ((members & CLASS_STANDARD) && ascii_is_one_of(c, "+/")) ||
           ((members & CLASS_URL_SAFE) && ascii_is_one_of(c, "-_")) ||
           ((members & CLASS_SPELLING) && ascii_is_one_of(c, "+/-_=\\%&#;"));
}

static size_t plain_count(struct span text, enum byte_class members)
{
    size_t count = 0;
    while (count < text.len && is_member(text.ptr[count], members))
        count++;
    return count;
}

static size_t plain_find_run(struct span text)
{
    for (size_t i = 0, run = 0; i < text.len; i++) {
        run = is_member(text.ptr[i], CLASS_SPELLING) ? run + 1 : 0;
        if (run == SIMD_RUN_MIN)
            return i + 1 - run;
    }
    return text.len;
}

static size_t plain_find_quote(struct span text)
{
    for (size_t i = 0; i < text.len; i += text.ptr[i] == '\\' ? 2 : 1)
        if (text.ptr[i] == '"')
            return i;
    return text.len;
}

static size_t plain_find_mark(struct span text)
{
    for (size_t i = 0; i < text.len; i++) {
        struct span mark = span_head(span_skip(text, i), SIMD_MARK_BYTES);
        if (!*mark.ptr || *mark.ptr == '?' ||
            (mark.len == SIMD_MARK_BYTES && span_starts(mark, "\"t") && span_ends(mark, "\"")) ||
            (mark.len == SIMD_MARK_BYTES && ((span_starts(mark, "\\u") && span_ends(mark, "0")) ||
                                             (span_starts(mark, "Bu") && span_ends(mark, "r")))))
            return i;
    }
    return text.len;
}

static void plain_decode(const char *in, size_t quads, uint8_t *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    memset(out, 0, 3 * quads);
    for (size_t bit = 0; bit < 24 * quads; bit++) {
        char c = in[bit / 6];
        ptrdiff_t value = strchr(digits, c == '-' ? '+' : c == '_' ? '/' : c) - digits;
        out[bit / 8] |= (uint8_t)((value >> (5 - bit % 6) & 1) << (7 - bit % 8));
    }
}

static const struct simd_path plain = {
    "the definition", plain_count, plain_find_run, plain_find_mark, plain_find_quote, plain_decode,
};

static void portable_path_meets_the_definition(void **state)
{
    (void)state;
    assert_int_equal(simd_compare(&simd_portable, &plain), 0);
}

static void the_vector_path_agrees_with_the_portable_one(void **state)
{
    (void)state;
    if (simd == &simd_portable)
        skip();
    assert_int_equal(simd_compare(simd, &simd_portable), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(portable_path_meets_the_definition),
        cmocka_unit_test(the_vector_path_agrees_with_the_portable_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
