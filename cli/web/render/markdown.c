/* md4c decides what is prose, code, HTML or a link. It reports text as pointers into the page, but
 * not where the markup between lies, and every other byte of a page has to stay. So the reader
 * follows it through the page: after a link's text it steps over the destination, and it looks for
 * link definitions in the gaps that md4c passes over. */
#include "cli/web/render/markdown.h"

#include <md4c.h>
#include <stdint.h>

#include "cli/web/render/html.h"
#include "common/base/ascii.h"

#define SPACES " \t\r\n"

enum {
    PARENTHESES_MAX = 32, /* nested in a destination, as in md4c */
    LINKS_MAX = 8         /* nested in each other's text; of deeper ones, no start is known */
};

struct reader {
    struct span page;
    struct html_scanner html;
    struct span rest;  /* of the page, after what md4c has reported */
    struct span prose; /* gathered, since md4c splits text at entities and stray marks */
    int link_depth;
    int links_found;                    /* how many of the open links have had their "[" found */
    const char *link_starts[LINKS_MAX]; /* the "[" of each, from the outermost */
    bool link_is_empty;                 /* no text has come since a link or image opened */
    bool in_autolink;
};

/* Absent for a text that md4c has made or unescaped. */
static struct span in_page(const struct reader *reader, const char *text, size_t size)
{
    bool is_in_page = (uintptr_t)text - (uintptr_t)reader->page.ptr < reader->page.len;
    return is_in_page ? (struct span){text, size} : NO_SPAN;
}

static void end_prose(struct reader *reader)
{
    zone_add(reader->html.zones, (struct zone){.kind = ZONE_PROSE,
                                               .is_markdown = true,
                                               .text = reader->prose,
                                               .in_link = reader->html.in_link});
    reader->prose = NO_SPAN;
}

static void add_prose(struct reader *reader, struct span text)
{
    if (text.ptr < reader->html.rest.ptr)
        return; /* inside <code> or the like */
    if (text.ptr != span_end(reader->prose))
        end_prose(reader);
    reader->prose = span_between(reader->prose.ptr ? reader->prose.ptr : text.ptr, span_end(text));
}

/* Each is "[label]: destination". */
static void add_definitions(struct reader *reader, struct span gap)
{
    bool is_footnote = false;
    for (; gap.len; gap = span_skip(gap, 1)) {
        if (span_starts(gap, "["))
            is_footnote = span_starts(gap, "[^");
        if (!span_accept(&gap, "]:"))
            continue;
        gap = span_skip_any(gap, SPACES "<>");
        struct span address = span_before_any(gap, gap.ptr[-1] == '<' ? "\r\n>" : SPACES ">");
        zone_add(reader->html.zones, (struct zone){.kind = ZONE_URL,
                                                   .is_footnote = is_footnote,
                                                   .is_markdown = true,
                                                   .text = address});
        gap = span_skip(gap, address.len);
    }
}

/* Move over any gap before `text`, which is accounted for, and then over that. */
static void advance(struct reader *reader, struct span text)
{
    if (text.ptr > reader->rest.ptr)
        add_definitions(reader, span_between(reader->rest.ptr, text.ptr));
    if (span_end(text) > reader->rest.ptr)
        reader->rest = span_from(reader->rest, span_end(text));
}

/* Only markup lies between the links that have just opened and `at`, where their text starts. So,
 * going back from there, each "[" belongs to the next link out. */
static void find_link_starts(struct reader *reader, const char *at, int depth)
{
    for (int i = depth - 1; i >= reader->links_found; i--) {
        while (at > reader->rest.ptr && at[-1] != '[')
            at--;
        const char *start = at > reader->rest.ptr ? --at : NULL;
        if (i < LINKS_MAX)
            reader->link_starts[i] = start;
    }
    reader->links_found = reader->link_depth;
}

static int on_text(MD_TEXTTYPE type, const MD_CHAR *start, MD_SIZE size, void *context)
{
    struct reader *reader = context;
    struct span text = in_page(reader, start, size);
    bool opens_link = reader->link_is_empty;
    reader->link_is_empty = false;
    if (!text.ptr)
        return 0; /* a line end or an indent of md4c's own */
    bool is_autolink =
        type == MD_TEXT_NORMAL && opens_link && start > reader->page.ptr && start[-1] == '<';
    find_link_starts(reader, start, reader->link_depth - is_autolink);
    advance(reader, text);
    if (type == MD_TEXT_HTML) {
        end_prose(reader);
        html_find_zones(&reader->html, text);
    } else if (is_autolink) {
        reader->in_autolink = true;
        if (reader->link_depth == 1 && span_starts(text, REFERENCE_PREFIX))
            add_prose(reader, span_head(span_from(reader->page, start - 1), size + 2));
    } else if (type != MD_TEXT_CODE && !reader->link_depth) {
        add_prose(reader, text);
    }
    return 0;
}

/* Skip to the next character of `set` that has no backslash before it. */
static struct span skip_to_unescaped(struct span text, const char *set)
{
    while (text.len && !ascii_is_one_of(*text.ptr, set))
        text = span_skip(text, *text.ptr == '\\' ? 2 : 1);
    return text;
}

static struct span skip_destination(struct span text)
{
    if (span_accept(&text, "<"))
        return span_skip(skip_to_unescaped(text, "<>\r\n"), 1);
    for (int depth = 0; depth <= PARENTHESES_MAX;) {
        text = skip_to_unescaped(text, SPACES "()");
        if (span_accept(&text, "("))
            depth++;
        else if (depth && span_accept(&text, ")"))
            depth--;
        else
            break;
    }
    return text;
}

/* Where the `(destination "title")` that starts `text` ends, or NULL if there is none. */
static const char *read_inline_target(struct span text, struct span *destination)
{
    if (!span_accept(&text, "("))
        return NULL;
    text = span_skip_any(text, SPACES ">");
    *destination = span_between(text.ptr, skip_destination(text).ptr);
    text = span_skip_any(span_skip(text, destination->len), SPACES ">");
    if (text.len && ascii_is_one_of(*text.ptr, "\"'(")) {
        char quote[] = {*text.ptr, '\0'};
        text = skip_to_unescaped(span_skip(text, 1), *quote == '(' ? "()" : quote);
        text = span_skip_any(span_skip(text, 1), SPACES ">");
    }
    return span_accept(&text, ")") ? text.ptr : NULL;
}

/* Where the "[label]" that starts `text` ends, or the start of `text` if there is none. */
static const char *label_end(struct span text)
{
    struct span rest =
        span_starts(text, "[") ? skip_to_unescaped(span_skip(text, 1), "[]") : NO_SPAN;
    return span_accept(&rest, "]") ? rest.ptr : text.ptr;
}

/* The "[" or "![" of the link that md4c is leaving, if it is known. */
static struct span link_opening(const struct reader *reader, bool is_image)
{
    int index = reader->link_depth - 1;
    const char *start = index < LINKS_MAX ? reader->link_starts[index] : NULL;
    if (!start || (is_image && (start == reader->page.ptr || start[-1] != '!')))
        return NO_SPAN;
    return span_between(start - is_image, start + 1);
}

static void add_link(struct reader *reader, const MD_ATTRIBUTE *address, const MD_ATTRIBUTE *title,
                     bool is_image)
{
    struct span text_end = reader->link_is_empty ? SPAN("[]") : SPAN("]");
    const char *found = span_find(reader->rest, text_end);
    struct span target = found ? span_from(reader->rest, found + text_end.len) : reader->rest;
    find_link_starts(reader, target.ptr, reader->link_depth);
    struct zone zone = {.kind = ZONE_URL,
                        .is_markdown = true,
                        .in_link = reader->link_depth > 1 || reader->html.in_link,
                        .role = is_image ? ROLE_PICTURE : ROLE_LINK,
                        .title = in_page(reader, title->text, title->size)};
    zone.element_end = read_inline_target(target, &zone.text);
    if (!zone.element_end) {
        zone.element_end = label_end(target);
        zone.is_defined_elsewhere = true;
        zone.text = in_page(reader, address->text, address->size);
    }
    if (found) {
        zone.opening = link_opening(reader, is_image);
        zone.closing = span_between(target.ptr - 1, zone.element_end);
    }
    zone.is_footnote =
        zone.is_defined_elsewhere && span_is(zone.opening, "[") && zone.opening.ptr[1] == '^';
    advance(reader, span_between(target.ptr, zone.element_end));
    zone_add(reader->html.zones, zone);
}

static bool is_link(MD_SPANTYPE type)
{
    return type == MD_SPAN_A || type == MD_SPAN_IMG;
}

static int on_span_start(MD_SPANTYPE type, void *detail, void *context)
{
    (void)detail;
    struct reader *reader = context;
    end_prose(reader);
    if (is_link(type)) {
        reader->link_depth++;
        reader->link_is_empty = true;
    }
    return 0;
}

static int on_span_end(MD_SPANTYPE type, void *detail, void *context)
{
    struct reader *reader = context;
    end_prose(reader);
    if (!is_link(type))
        return 0;
    const MD_SPAN_IMG_DETAIL *image = detail;
    const MD_SPAN_A_DETAIL *link = detail;
    if (type == MD_SPAN_IMG)
        add_link(reader, &image->src, &image->title, true);
    else if (!reader->in_autolink)
        add_link(reader, &link->href, &link->title, false);
    reader->links_found = --reader->link_depth;
    reader->link_is_empty = reader->in_autolink = false;
    return 0;
}

static int on_block(MD_BLOCKTYPE type, void *detail, void *context)
{
    (void)type;
    (void)detail;
    end_prose(context);
    return 0;
}

int markdown_find_zones(struct span page, struct buf *zones, struct error *err)
{
    /* A bare URL is not taken for a link, since no "]" would end it. */
    static const MD_PARSER parser = {
        .flags = MD_DIALECT_GITHUB & ~MD_FLAG_PERMISSIVEAUTOLINKS,
        .enter_block = on_block,
        .leave_block = on_block,
        .enter_span = on_span_start,
        .leave_span = on_span_end,
        .text = on_text,
    };
    page = span_skip_bom(page);
    struct reader reader = {.page = page, .rest = page, .html = {.rest = page, .zones = zones}};
    if (md_parse(page.ptr, (MD_SIZE)page.len, &parser, &reader) != 0)
        return error_memory(err);
    add_definitions(&reader, reader.rest);
    return 0;
}
