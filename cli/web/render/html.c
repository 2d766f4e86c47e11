#include "cli/web/render/html.h"

#include <strings.h>

#include "common/base/ascii.h"

#define SPACES " \t\r\n"

/* How a comment ends, and then each element whose content is not prose. */
static const char *const endings[HTML_ENDINGS] = {
    "-->", "</script", "</style", "</pre", "</code", "</textarea", "</title",
};

#define URL_ATTRIBUTES "src srcset href xlink:href poster data"
#define LABEL_ATTRIBUTES "alt title aria-label id class download"
#define LINK_ELEMENTS "a area"
/* A note inside one of these would be hidden, or be a part of the link. */
#define WRAPPER_ELEMENTS "a audio video picture object iframe svg"
#define VISIBLE_ELEMENTS WRAPPER_ELEMENTS " img embed input"

struct tag {
    struct span text;
    struct span name;
    struct span alt;
    bool has_download;
};

static bool is_same_name(struct span a, struct span b)
{
    return a.len == b.len && strncasecmp(a.ptr, b.ptr, a.len) == 0;
}

static bool is_listed(struct span name, const char *names)
{
    for (struct span rest = span_of(names), each; span_next(&rest, ' ', &each);)
        if (is_same_name(each, name))
            return true;
    return false;
}

/* Each is url(address), with or without quotes. */
static void add_css_files(struct buf *zones, struct span css)
{
    for (const char *found; (found = span_find_nocase(css, "url("));) {
        css = span_skip_any(span_from(css, found + strlen("url(")), " \"'");
        struct span address = span_before_any(css, "\"')");
        zone_add_local_file(zones, (struct zone){.text = address});
        css = span_skip(css, address.len);
    }
}

/* As in "a.png 1x, b.png 2x". An address may have commas inside it, as a data URI does. */
static void add_srcset_files(struct buf *zones, struct span list)
{
    for (struct span size; (list = span_skip_any(list, SPACES ",")).len;
         span_next(&list, ',', &size)) {
        struct span address = span_before_any(list, SPACES);
        address.len -= span_ends(address, ",");
        zone_add_local_file(zones, (struct zone){.text = address});
        list = span_skip(list, address.len);
    }
}

static void add_attribute(struct html_scanner *scanner, const struct tag *tag, struct span name,
                          struct span value)
{
    if (is_listed(name, LABEL_ATTRIBUTES))
        return;
    struct zone zone = {.kind = is_listed(name, URL_ATTRIBUTES) ? ZONE_URL : ZONE_DATA,
                        .text = value};
    const char *end = span_end(tag->text);
    if (is_listed(tag->name, VISIBLE_ELEMENTS))
        zone.element_end = end;
    if (is_listed(tag->name, LINK_ELEMENTS) && span_is_nocase(name, "href") && !tag->has_download)
        zone.download_at = span_end(tag->name);
    if (span_is_nocase(tag->name, "img") && span_is_nocase(name, "src")) {
        zone.role = ROLE_PICTURE;
        zone.opening = tag->text;
        zone.closing = (struct span){end, 0};
        zone.alt = tag->alt;
        zone.in_link = scanner->in_link;
    }
    bool is_list = span_is_nocase(name, "srcset");
    if (!is_list || span_has(value, REFERENCE_PREFIX))
        zone_add(scanner->zones, zone);
    if (is_list)
        add_srcset_files(scanner->zones, value);
    if (span_is_nocase(name, "style"))
        add_css_files(scanner->zones, value);
}

/* Take the next attribute from the inside of a tag. False at the tag's end. */
static bool next_attribute(struct span *rest, struct span *name, struct span *value)
{
    *rest = span_skip_any(*rest, SPACES "/");
    if (!rest->len || ascii_is_one_of(*rest->ptr, "<>"))
        return false;
    *name = span_head(*rest, 1 + span_before_any(span_skip(*rest, 1), SPACES "=/<>").len);
    *value = NO_SPAN;
    *rest = span_skip_any(span_skip(*rest, name->len), SPACES);
    if (!span_accept(rest, "="))
        return true;
    *rest = span_skip_any(*rest, SPACES);
    const char *quote = span_accept(rest, "\"") ? "\"" : span_accept(rest, "'") ? "'" : NULL;
    *value = span_before_any(*rest, quote ? quote : SPACES "<>");
    *rest = span_skip(*rest, value->len + (quote != NULL));
    return true;
}

/* `text` starts with "<". False where that is only a character, as in "a < b" and <agent-media:ID>.
 */
static bool read_tag(struct span text, struct tag *tag)
{
    struct span rest = span_skip(text, span_starts(text, "</") ? 2 : 1);
    *tag = (struct tag){.name = span_before_any(rest, SPACES "/<>:")};
    rest = span_skip(rest, tag->name.len);
    if (!tag->name.len || !ascii_is_lower(ascii_lower(*tag->name.ptr)) || span_starts(rest, ":"))
        return false;
    for (struct span name, value; next_attribute(&rest, &name, &value);) {
        tag->has_download |= span_is_nocase(name, "download");
        if (span_is_nocase(name, "alt"))
            tag->alt = value;
    }
    tag->text = span_head(text, text.len - rest.len + 1);
    return span_starts(rest, ">");
}

/* Remembers a search that failed, so that many openings take no longer than one. */
static const char *find_ending(struct html_scanner *scanner, struct span text, size_t which)
{
    const char *found = scanner->never_found[which] ? NULL : span_find_nocase(text, endings[which]);
    scanner->never_found[which] = !found;
    return found;
}

/* Move over the content of the element that has just opened, if that is not prose. */
static void skip_raw_content(struct html_scanner *scanner, struct span name)
{
    for (size_t i = 1; i < HTML_ENDINGS; i++) {
        bool is_raw = span_is_nocase(name, endings[i] + strlen("</"));
        const char *end = is_raw ? find_ending(scanner, scanner->rest, i) : NULL;
        if (!end)
            continue;
        struct span content = span_between(scanner->rest.ptr, end);
        if (is_listed(name, "script style"))
            zone_add(scanner->zones, (struct zone){.kind = ZONE_DATA, .text = content});
        if (span_is_nocase(name, "style"))
            add_css_files(scanner->zones, content);
        scanner->rest = span_from(scanner->rest, end);
    }
}

static void open_element(struct html_scanner *scanner, const struct tag *tag)
{
    scanner->in_link |= span_is_nocase(tag->name, "a");
    if (!scanner->wrapper.len && is_listed(tag->name, WRAPPER_ELEMENTS)) {
        scanner->wrapper = tag->name;
        scanner->wrapper_first_zone = BUF_COUNT(scanner->zones, struct zone);
    }
    struct span rest = span_from(tag->text, span_end(tag->name));
    for (struct span name, value; next_attribute(&rest, &name, &value);)
        add_attribute(scanner, tag, name, value);
    skip_raw_content(scanner, tag->name);
}

static void close_element(struct html_scanner *scanner, const struct tag *tag)
{
    scanner->in_link &= !span_is_nocase(tag->name, "a");
    if (!is_same_name(tag->name, scanner->wrapper))
        return;
    for (size_t i = scanner->wrapper_first_zone; i < BUF_COUNT(scanner->zones, struct zone); i++)
        BUF_ITEMS(scanner->zones, struct zone)[i].element_end = span_end(tag->text);
    scanner->wrapper = NO_SPAN;
}

/* What comes before `markup` is prose. Move over both. */
static void pass(struct html_scanner *scanner, struct span markup)
{
    zone_add(scanner->zones, (struct zone){.kind = ZONE_PROSE,
                                           .text = span_between(scanner->rest.ptr, markup.ptr),
                                           .in_link = scanner->in_link});
    scanner->rest = span_from(scanner->rest, span_end(markup));
}

static void scan_markup(struct html_scanner *scanner, struct span text)
{
    struct tag tag;
    const char *comment_end = span_starts(text, "<!--") ? find_ending(scanner, text, 0) : NULL;
    if (comment_end) {
        pass(scanner, span_between(text.ptr, comment_end + strlen("-->")));
    } else if (read_tag(text, &tag)) {
        pass(scanner, tag.text);
        if (span_starts(text, "</"))
            close_element(scanner, &tag);
        else
            open_element(scanner, &tag);
    }
}

void html_find_zones(struct html_scanner *scanner, struct span part)
{
    if (scanner->rest.ptr < part.ptr)
        scanner->rest = span_from(scanner->rest, part.ptr);
    for (const char *at = part.ptr; at < span_end(part); at++)
        if (*at == '<' && at >= scanner->rest.ptr)
            scan_markup(scanner, span_from(scanner->rest, at));
    if (scanner->rest.ptr < span_end(part))
        pass(scanner, span_tail(part, 0));
}

void html_escape(struct buf *out, struct span text)
{
    for (size_t i = 0; i < text.len; i++)
        if (ascii_is_one_of(text.ptr[i], "&<>\"[]`*~|\\\r\n"))
            buf_printf(out, "&#%d;", text.ptr[i]);
        else
            buf_add_char(out, text.ptr[i]);
}
