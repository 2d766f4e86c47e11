/* The boxes of AVIF and MP4 files, whole and cut off. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/base/file.h"
#include "common/base/format.h"
#include "common/media/parsers.h"
#include "common/media/survey.h"

/* A copy with nothing after it, so that a sanitizer sees any read past its end. */
static char *exact_copy(struct span bytes)
{
    char *copy = malloc(bytes.len);
    assert_non_null(copy);
    return memcpy(copy, bytes.ptr, bytes.len);
}

static void a_box_is_found_with_either_size(void **state)
{
    (void)state;
    struct span boxes = SPAN("\0\0\0\1wide\0\0\0\0\0\0\0\023one"
                             "\0\0\0\013nexttwo");
    assert_true(span_is(boxes_find(boxes, "wide"), "one"));
    assert_true(span_is(boxes_find(boxes, "next"), "two"));
    assert_null(boxes_find(boxes, "none").ptr);
    assert_true(span_is(boxes_find(span_head(boxes, boxes.len - 1), "next"), "tw"));
}

static void a_wrong_size_ends_the_search(void **state)
{
    (void)state;
    const struct span wrong[] = {
        SPAN("\0\0\0\0skip\0\0\0\011next."),
        SPAN("\0\0\0\4\0\0\0\011next."),
        SPAN("\377\377\377\377skip\0\0\0\011next."),
        SPAN("\0\0\0\1skip\0\0\0\1\0\0\0\0\0\0\0\011next."),
        SPAN("\0\0\0\1skip\377\377\377\377\377\377\377\377\0\0\0\011next."),
    };
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_null(boxes_find(wrong[i], "next").ptr);
}

static void a_cut_off_avif_is_turned_once_it_says_so(void **state)
{
    (void)state;
    CLEANUP(buf_release) struct buf file = {0};
    assert_int_equal(file_read("tests/support/media/quarters.avif", MB, &file, NULL), 0);
    size_t turns_at = (size_t)(span_find(buf_span(&file), SPAN("irot")) - file.ptr) + 4;
    file.ptr[turns_at] = 2;
    for (size_t len = 1; len <= file.len; len++) {
        CLEANUP(freep) char *cut = exact_copy(span_head(buf_span(&file), len));
        struct image_survey survey =
            image_survey((struct span){cut, len}, &(struct media){.mime = "image/avif"});
        assert_int_equal(survey.orientation, len > turns_at ? 3 : 1);
        assert_false(survey.animated);
    }
}

static void a_cut_off_mp4_is_audio_once_it_says_so(void **state)
{
    (void)state;
    struct span file = SPAN("\0\0\0\020ftypmp42\0\0\0\0"
                            "\0\0\0\1mdat\0\0\0\0\0\0\0\040hdlr\0\0\0\0\0\0\0\0vide"
                            "\0\0\0\034moov\0\0\0\024hdlr\0\0\0\0\0\0\0\0soun");
    for (size_t len = 1; len <= file.len; len++) {
        CLEANUP(freep) char *cut = exact_copy(span_head(file, len));
        assert_int_equal(boxes_have_only_audio((struct span){cut, len}), len == file.len);
        assert_int_equal(boxes_extent((struct span){cut, len}) == len, len == file.len);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_is_found_with_either_size),
        cmocka_unit_test(a_wrong_size_ends_the_search),
        cmocka_unit_test(a_cut_off_avif_is_turned_once_it_says_so),
        cmocka_unit_test(a_cut_off_mp4_is_audio_once_it_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
