/* Whatever a page holds, its zones lie within it, and so does every place that render would edit.
 */
#include "cli/web/render/html.h"
#include "cli/web/render/markdown.h"
#include "tests/fuzz/fuzz.h"

static void check_zones(const struct buf *zones, struct span page)
{
    for (size_t i = 0; i < BUF_COUNT(zones, struct zone); i++) {
        const struct zone *zone = &BUF_ITEMS(zones, struct zone)[i];
        REQUIRE(is_within(zone->text, page));
        REQUIRE(!zone->element_end || is_within((struct span){zone->element_end, 0}, page));
        REQUIRE(!zone->opening.len ||
                (is_within(zone->opening, page) && is_within(zone->closing, page) &&
                 span_end(zone->opening) <= zone->closing.ptr));
        struct occurrence found;
        for (struct span rest = zone->text; zone_next(zone, &rest, &found);)
            REQUIRE(is_within(found.text, zone->text));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(buf_release) struct buf zones = {0};
    html_find_zones(&(struct html_scanner){.rest = INPUT, .zones = &zones}, INPUT);
    REQUIRE(markdown_find_zones(INPUT, &zones, NULL) == 0);
    check_zones(&zones, INPUT);
    return 0;
}
