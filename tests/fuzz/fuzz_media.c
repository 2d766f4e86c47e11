/* Media headers. A file's extent lies within the bytes, and its type is fit for a file name. */
#include "common/media/formats.h"
#include "common/media/integrity.h"
#include "common/media/media.h"
#include "common/media/pdf.h"
#include "common/media/survey.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct media_format *format = media_format_guess(INPUT);
    size_t extent = media_format_extent(format, INPUT);
    REQUIRE(extent == EXTENT_BEYOND || extent <= size);
    if (format && format->dimensions)
        format->dimensions(INPUT);

    struct error fault = {0};
    REQUIRE(integrity_check(INPUT, &fault) == 0 || *fault.text);
    pdf_page_count(INPUT);

    /* With libmagic marked as tried, the time goes to our own code. */
    struct identifier identifier = {.tried = true};
    struct media media;
    media_identify(&identifier, INPUT, span_tail(INPUT, 20), &media);
    const struct media_format *proven = media_format_prove(INPUT);
    REQUIRE(media.recognised == (proven && !proven->is_data));
    REQUIRE(strchr(media.mime, '/') && !strpbrk(media.mime, "\"\\ \n"));
    REQUIRE(*media.extension && !strpbrk(media.extension, "./"));

    struct buf remarks = {0};
    appearance_describe(&remarks, INPUT, &media);
    buf_release(&remarks);

    struct image_survey survey = image_survey(INPUT, &media);
    REQUIRE(survey.orientation >= 1 && survey.orientation <= 8);
    REQUIRE(!survey.orientation_byte || *survey.orientation_byte == (char)survey.orientation);
    return 0;
}
