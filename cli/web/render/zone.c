#include "cli/web/render/zone.h"

#include "common/base/ascii.h"
#include "common/scan/declaration.h"

enum {
    BLOCK_TEXT_MAX = 512
};

static bool read_block_text(struct span text, struct occurrence *found)
{
    const char *end = span_find(text, SPAN("]"));
    if (!end)
        return false;
    *found = (struct occurrence){.text = span_between(text.ptr, end + 1), .use = USE_SHOWN};
    return reference_read_block(found->text, found->id).len;
}

/* Widen `*text` over the header of a data URI that comes just before it. */
static bool take_in_header(struct span before, struct span *text)
{
    struct declaration declaration = {0};
    if (!declaration_read_data_uri(before, &declaration) || !declaration.header.ptr)
        return false;
    *text = span_between(declaration.header.ptr, span_end(*text));
    return true;
}

static bool opens_css_url(struct span before)
{
    while (before.len && ascii_is_one_of(before.ptr[before.len - 1], " \"'"))
        before.len--;
    return span_ends_nocase(before, "url(");
}

/* False for a reference that stays text: a mere mention in a script. */
static bool read_reference(const struct zone *zone, const struct reference *reference,
                           struct occurrence *found)
{
    struct span before = span_between(zone->text.ptr, reference->text.ptr);
    *found = (struct occurrence){.text = reference->text,
                                 .use = zone->kind == ZONE_PROSE ? USE_SHOWN : USE_URL};
    COPY_TEXT(found->id, reference->id);
    if (take_in_header(before, &found->text) || zone->kind == ZONE_URL)
        return true;
    if (zone->kind == ZONE_PROSE) {
        if (span_ends(before, "<") &&
            span_starts(span_from(zone->text, span_end(found->text)), ">"))
            found->text = (struct span){found->text.ptr - 1, found->text.len + 2};
        return true;
    }
    if (opens_css_url(before))
        return true;
    if (reference->form == FORM_BASE64 || reference->form == FORM_BASE64URL)
        found->use = USE_BASE64;
    return reference->form != FORM_MENTION;
}

static bool read_occurrence(const struct zone *zone, struct span text, struct occurrence *found)
{
    if (span_starts(text, BLOCK_TEXT_PREFIX))
        return zone->kind == ZONE_PROSE && read_block_text(text, found);
    const char *start = text.ptr;
    struct reference reference;
    return span_starts(text, REFERENCE_PREFIX) && reference_next(&text, &reference) &&
           reference.text.ptr == start && read_reference(zone, &reference, found);
}

/* The path in `address`, with any query but no fragment. Empty for a URL on the web. */
static struct span local_path(struct span address)
{
    address = span_trim(address);
    if (span_starts(address, "<") && span_ends(address, ">"))
        address = (struct span){address.ptr + 1, address.len - 2};
    bool has_scheme = span_starts(span_skip(address, span_before_any(address, ":/?#").len), ":");
    if ((has_scheme && !span_starts(address, "file:///")) || span_starts(address, "//"))
        return NO_SPAN;
    return span_starts(address, "?") ? NO_SPAN : span_before_any(address, "#");
}

void zone_add(struct buf *zones, struct zone zone)
{
    if (span_has(zone.text, REFERENCE_PREFIX) ||
        (zone.kind == ZONE_PROSE && span_has(zone.text, "asset_id")))
        BUF_PUSH(zones, zone);
    else if (zone.kind == ZONE_URL && !zone.is_footnote)
        zone_add_local_file(zones, zone);
}

void zone_add_local_file(struct buf *zones, struct zone zone)
{
    zone.kind = ZONE_LOCAL_FILE;
    zone.text = local_path(zone.text);
    if (zone.text.len && !span_has(zone.text, REFERENCE_PREFIX))
        BUF_PUSH(zones, zone);
}

bool zone_next(const struct zone *zone, struct span *rest, struct occurrence *found)
{
    for (; rest->len; *rest = span_skip(*rest, 1))
        if (read_occurrence(zone, span_head(*rest, BLOCK_TEXT_MAX), found)) {
            *rest = span_from(*rest, span_end(found->text));
            return true;
        }
    return false;
}
