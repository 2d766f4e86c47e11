/* JSON in place, splices and ids. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/base/jdoc.h"
#include "common/base/jspan.h"
#include "common/base/reference.h"
#include "common/base/splice.h"

static void assert_span(struct span span, const char *text)
{
    if (!span_is(span, text))
        fail_msg("'%.*s' is not '%s'", SPAN_ARGS(span), text);
}

static void values_keep_their_spelling(void **state)
{
    (void)state;
    struct span object = jspan_whole(
        SPAN(" {\"\\u0061\" : 1.10, \"b\":[ 18446744073709551615 ], \"c\":\"\\\\\"}\n"));
    assert_span(jspan_get(object, "a"), "1.10");
    assert_span(jspan_get(object, "b"), "[ 18446744073709551615 ]");
    assert_true(jspan_is(jspan_get(object, "c"), "\\"));
    assert_null(jspan_get(jspan_get(object, "missing"), "a").ptr);
}

static void a_lone_surrogate_survives_reading_and_writing(void **state)
{
    (void)state;
    CLEANUP(buf_release) struct buf plain = {0};
    CLEANUP(buf_release) struct buf quoted = {0};
    jspan_unescape(&plain, SPAN("\"\\ud83d \\ud83d\\ude00\\u0000\\n\""));
    jspan_quote(&quoted, buf_span(&plain));
    assert_span(buf_span(&quoted), "\"\\ud83d \xF0\x9F\x98\x80\\u0000\\n\"");
}

static void a_document_loses_only_what_is_not_unicode(void **state)
{
    (void)state;
    json_auto_t *string = jdoc_string("x\xED\xA0\x80 \xFF \xED\x95\x9C\".png");
    assert_string_equal(json_string_value(string), "x\uFFFD \uFFFD \uD55C\".png");
}

static int parse_nested(int depth)
{
    CLEANUP(buf_release) struct buf text = {0};
    for (int i = 0; i < 2 * depth; i++)
        buf_add_char(&text, i < depth ? '[' : ']');
    struct span rest = buf_span(&text);
    struct span value;
    return jspan_parse(&rest, &value, NULL, NULL);
}

static void nesting_stops_at_the_limit(void **state)
{
    (void)state;
    assert_int_equal(parse_nested(512), 0);
    assert_int_equal(parse_nested(513), -E2BIG);
}

static void edits_apply_in_any_order(void **state)
{
    (void)state;
    struct span text = SPAN("abcdef");
    CLEANUP(splice_release) struct splice edits = {0};
    CLEANUP(buf_release) struct buf out = {0};
    buf_add_text(splice_replace(&edits, (struct span){text.ptr + 4, 1}), "E");
    buf_add_text(splice_replace(&edits, (struct span){text.ptr + 2, 1}), "inside another");
    buf_add_text(splice_replace(&edits, (struct span){text.ptr + 1, 2}), "-");
    buf_add_text(splice_replace(&edits, (struct span){text.ptr + 1, 0}), "+");
    splice_apply(&edits, text, &out);
    assert_span(buf_span(&out), "a+-dEf");
}

static void stems_come_from_the_tool_or_file(void **state)
{
    (void)state;
    static const char *const stems[][2] = {
        {"mcp__playwright__browser_take_screenshot", "browser_take_screenshot"},
        {"mcp__a__generate_one_very_large_image", "one_very_large_image"},
        {"/home/a/My Logo (2).PNG", "my_logo_2"},
        {"\xE5\x9B\xBE.png", "media"},
        {"abcdefghijklmnopqrstuvwxyz", "abcdefghijklmnopqrstuvw"},
        {NULL, "media"},
    };
    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        char id[ID_SIZE];
        reference_new_id(stems[i][0], id);
        assert_span((struct span){id, strlen(id) - strlen("_12345678")}, stems[i][1]);
    }
}

static void an_id_is_read_from_any_form(void **state)
{
    (void)state;
    static const char *const good[] = {" a_1\n",
                                       "agent-media:a_1",
                                       "agent-media:a_1/data-uri",
                                       "a_1/path",
                                       "[private image {\"asset_id\":\"a_1\"}; ...]",
                                       "[private file {\\\"asset_id\\\": \\\"a_1",
                                       "[private image {&quot;asset_id&quot;:&quot;a_1&quot;}]"};
    static const char *const bad[] = {"",
                                      "agent-media:ID",
                                      "a_1/other",
                                      "../a_1",
                                      "a_1 b",
                                      "[private image asset_id a_1]",
                                      "[private image {asset_id: }]"};
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        char id[ID_SIZE];
        assert_int_equal(reference_read_id(good[i], id, NULL), 0);
        assert_string_equal(id, "a_1");
        assert_int_equal(reference_read_id(bad[i], id, NULL), -EINVAL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_keep_their_spelling),
        cmocka_unit_test(a_lone_surrogate_survives_reading_and_writing),
        cmocka_unit_test(a_document_loses_only_what_is_not_unicode),
        cmocka_unit_test(nesting_stops_at_the_limit),
        cmocka_unit_test(edits_apply_in_any_order),
        cmocka_unit_test(stems_come_from_the_tool_or_file),
        cmocka_unit_test(an_id_is_read_from_any_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
