#include "cli/web/render/document.h"

#include <jansson.h>
#include <locale.h>
#include <md4c-html.h>
#include <wchar.h>
#include <wctype.h>

#include "cli/web/render/html.h"
#include "common/base/ascii.h"
#include "common/base/splice.h"
#include "common/base/system.h"

/* A transparent picture was most likely drawn for white paper, so it gets that in the dark too. A
 * table scrolls sideways sooner than squeeze its pictures. */
static const char STYLE[] =
    ":root { color-scheme: light dark; font: 16px/1.55 system-ui, sans-serif; }\n"
    "body { max-width: 52rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }\n"
    "img, video, audio { max-width: 100%; }\n"
    "img { background: #fff; }\n"
    "pre, table { display: block; overflow-x: auto; }\n"
    "pre { padding: 0.8rem; background: #8882; }\n"
    "table { border-collapse: collapse; }\n"
    "th, td { padding: 0.3rem 0.7rem; border: 1px solid #8886; vertical-align: top; }\n"
    ":is(th, td):has(img, video, audio) { min-width: 11rem; }\n"
    "@media (max-width: 40rem) { :is(th, td):has(img, video, audio) { min-width: 14rem; } }\n"
    "blockquote { margin-left: 0; padding-left: 1rem; border-left: 3px solid #8886; }\n";

static void append(const MD_CHAR *text, MD_SIZE size, void *out)
{
    buf_add(out, (struct span){text, size});
}

static void add_without_tags(struct buf *out, struct span html)
{
    for (struct span text, tag; span_next(&html, '<', &text); span_next(&html, '>', &tag))
        buf_add(out, text);
}

/* As on GitHub: lower case, with hyphens for spaces, and no other punctuation but "-" and "_". */
static void add_slug(struct buf *out, struct span text)
{
    while (text.len) {
        wchar_t code = 0;
        size_t len = mbrtowc(&code, text.ptr, text.len, &(mbstate_t){0});
        if (!len || len > text.len) {
            len = 1;
            buf_add(out, span_head(text, len));
        } else if (code == '&') {
            /* md4c writes only punctuation as an entity. */
            len = span_before_any(text, ";").len + 1;
        } else if (code == ' ' || code == '-' || code == '_' || iswalnum((wint_t)code)) {
            buf_add_utf8(out, code == ' ' ? '-' : (int32_t)towlower((wint_t)code));
        }
        text = span_skip(text, len);
    }
}

/* `counts` holds how often each slug has been used. The second "Notes" is "notes-1". */
static void add_id(struct buf *out, struct span text, json_t *counts)
{
    CLEANUP(buf_release) struct buf slug = {0};
    add_slug(&slug, span_trim(text));
    if (!slug.len)
        return;
    json_int_t earlier = json_integer_value(json_object_get(counts, buf_text(&slug)));
    json_object_set_new(counts, buf_text(&slug), json_integer(earlier + 1));
    if (earlier)
        buf_printf(&slug, "-%" JSON_INTEGER_FORMAT, earlier);
    buf_printf(out, " id=\"%s\"", buf_text(&slug));
}

/* Give each heading an id, and put the text of the first <h1> in `title`. */
static void read_headings(struct span body, struct splice *edits, struct buf *title)
{
    json_auto_t *counts = json_object();
    const char *first = body.ptr;
    for (const char *start; (start = span_find(body, SPAN("<h")));) {
        body = span_from(body, start + strlen("<h"));
        if (!span_starts(span_skip(body, 1), ">") || !ascii_is_one_of(*body.ptr, "123456"))
            continue;
        const char *end = span_find(body, SPAN("</h"));
        if (!end)
            return;
        CLEANUP(buf_release) struct buf text = {0};
        add_without_tags(&text, span_between(body.ptr + strlen("1>"), end));
        bool is_in_script_string = start > first && ascii_is_one_of(start[-1], "\"'`");
        if (!is_in_script_string)
            add_id(splice_replace(edits, (struct span){body.ptr + 1, 0}), buf_span(&text), counts);
        if (*body.ptr == '1' && !title->len)
            buf_add(title, span_trim(buf_span(&text)));
        body = span_from(body, end);
    }
}

int document_from_markdown(struct span markdown, struct span untitled, struct buf *out,
                           struct error *err)
{
    markdown = span_skip_bom(markdown);
    CLEANUP(buf_release) struct buf body = {0};
    if (md_html(markdown.ptr, (MD_SIZE)markdown.len, append, &body, MD_DIALECT_GITHUB, 0) != 0)
        return error_memory(err);
    TRY(buf_check(&body, err));

    CLEANUP(splice_release) struct splice edits = {0};
    CLEANUP(buf_release) struct buf title = {0};
    setlocale(LC_CTYPE, SYSTEM_UTF8_LOCALE); /* to tell letters from punctuation in any script */
    read_headings(buf_span(&body), &edits, &title);
    setlocale(LC_CTYPE, "C");
    if (!title.len)
        html_escape(&title, untitled);
    buf_printf(out,
               "<!doctype html>\n<meta charset=\"utf-8\">\n"
               "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
               "<title>%s</title>\n<style>\n%s</style>\n",
               buf_text(&title), STYLE);
    splice_apply(&edits, buf_span(&body), out);
    return buf_check(out, err);
}
