#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/base/format.h"

static void a_buffer_keeps_its_content_at_every_size(void **state)
{
    (void)state;
    CLEANUP(buf_release) struct buf numbers = {0};
    for (uint64_t number = 0; numbers.len < 9 * MB; number++)
        BUF_PUSH(&numbers, number);
    assert_int_equal(buf_check(&numbers, NULL), 0);
    for (size_t i = 0; i < BUF_COUNT(&numbers, uint64_t); i++)
        assert_int_equal(BUF_ITEMS(&numbers, uint64_t)[i], i);
    assert_int_equal(numbers.ptr[numbers.len], '\0');
}

/* By default AddressSanitizer ends a program that asks for too much. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((visibility("default"))) const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1";
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void a_buffer_that_cannot_grow_keeps_its_content(void **state)
{
    (void)state;
    for (size_t size = 1; size <= MB; size *= KB) {
        CLEANUP(buf_release) struct buf buf = {0};
        assert_non_null(buf_reserve(&buf, size));
        buf_add_text(&buf, "kept");
        assert_null(buf_reserve(&buf, SIZE_MAX / 4));
        assert_true(buf.failed);
        assert_string_equal(buf_text(&buf), "kept");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_keeps_its_content_at_every_size),
        cmocka_unit_test(a_buffer_that_cannot_grow_keeps_its_content),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
