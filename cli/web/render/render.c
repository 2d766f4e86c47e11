#include "cli/web/render/render.h"

#include <errno.h>

#include "cli/shared/output.h"
#include "cli/web/gallery/web_file.h"
#include "cli/web/render/html.h"
#include "cli/web/render/markdown.h"
#include "cli/web/render/media_folder.h"
#include "common/base/ascii.h"
#include "common/base/splice.h"
#include "common/base/url.h"

#define FITS_THE_SCREEN " style=\"max-width:100%%\""

struct render {
    const struct render_options *options;
    struct splice edits;
    json_t *missing;    /* a set of ids */
    json_t *left_paths; /* a set of the local files that were not copied */
    size_t missing_files;
};

/* An asset or a local file, as the new page gets it. */
struct item {
    struct buf original;
    struct picture file;
    struct web_name name;
    struct buf url; /* which holds nothing that needs escaping */
};

static void render_release(struct render *render)
{
    splice_release(&render->edits);
    json_decref(render->missing);
    json_decref(render->left_paths);
}

static void item_release(struct item *item)
{
    buf_release(&item->original);
    picture_release(&item->file);
    buf_release(&item->url);
}

static bool item_is(const struct item *item, const char *kind)
{
    return strcmp(media_kind(item->file.media.mime), kind) == 0;
}

static int make_url(const struct render_options *options, struct item *item, struct error *err)
{
    if (options->files_dir)
        return media_folder_add(options->files_dir, item->name.text, item->file.bytes,
                                options->force, &item->url, err);
    buf_printf(&item->url, "data:%s;base64,", item->file.media.mime);
    format_base64(&item->url, item->file.bytes);
    return buf_check(&item->url, err);
}

/* True the first time that `key` is added. */
static bool set_add(json_t *set, const char *key)
{
    return !json_object_get(set, key) && json_object_set_new_nocheck(set, key, json_null()) == 0;
}

static struct buf *insert(struct render *render, const char *at)
{
    return splice_replace(&render->edits, (struct span){at, 0});
}

static void add_attribute(struct buf *out, const char *name, struct span value)
{
    buf_printf(out, " %s=\"", name);
    html_escape(out, value);
    buf_add_char(out, '"');
}

/* Append the start of a player or a link to `out`, and its end to `end`. */
static void open_frame(const struct render *render, const struct zone *zone,
                       const struct item *item, struct buf *out, struct buf *end)
{
    const char *url = buf_text(&item->url);
    const char *kind = media_kind(item->file.media.mime);
    if (zone->role != ROLE_LINK && !item_is(item, "file")) {
        buf_printf(out, "<%s controls src=\"%s\"" FITS_THE_SCREEN, kind, url);
        buf_printf(end, "</%s>", kind);
    } else if (zone->is_markdown && render->options->files_dir && !zone->title.len) {
        buf_add_char(out, '[');
        buf_printf(end, "](%s)", url);
        return;
    } else {
        buf_add_text(out, "<a");
        add_attribute(out, "download", span_of(item->name.text));
        buf_printf(out, " href=\"%s\"", url);
        buf_add_text(end, "</a>");
    }
    if (zone->title.len)
        add_attribute(out, "title", zone->title);
    buf_add_char(out, '>');
}

/* Put a player or a link around the label that lies between `opening` and `closing`. Inside a link,
 * where neither may go, only the label is left. */
static void replace_element(struct render *render, const struct zone *zone, struct span opening,
                            struct span closing, const struct item *item)
{
    CLEANUP(buf_release) struct buf end = {0};
    struct buf *out = splice_replace(&render->edits, opening);
    if (!zone->in_link)
        open_frame(render, zone, item, out, &end);
    /* The entities of alt text mean the same in prose, but a "<" does not. */
    for (const char *at = zone->alt.ptr; at != span_end(zone->alt); at++)
        buf_add(out, *at == '<' ? SPAN("&lt;") : (struct span){at, 1});
    if (!zone->alt.len && span_end(opening) == closing.ptr)
        html_escape(out, span_of(item->name.text));
    buf_add(splice_replace(&render->edits, closing), buf_span(&end));
}

/* For a reference in prose. */
static void add_shown(struct render *render, const struct zone *zone,
                      const struct occurrence *found, const struct item *item)
{
    const char *url = buf_text(&item->url);
    if (!item_is(item, "image"))
        replace_element(render, zone, found->text, span_tail(found->text, 0), item);
    else if (zone->is_markdown)
        buf_printf(splice_replace(&render->edits, found->text), "![%s](%s)", found->id, url);
    else
        buf_printf(splice_replace(&render->edits, found->text),
                   "<img src=\"%s\" alt=\"%s\"" FITS_THE_SCREEN ">", url, found->id);
}

/* A picture cannot show a video or a PDF. And browsers download a data URI but do not go to one,
 * while a Markdown link has no way to ask for a download. */
static bool needs_other_element(const struct render *render, const struct zone *zone,
                                const struct item *item)
{
    if (!zone->opening.len)
        return false;
    return zone->role == ROLE_PICTURE ? !item_is(item, "image") : !render->options->files_dir;
}

/* Put the item where `address` stands, which is the zone's text or a part of it. */
static void link_to(struct render *render, const struct zone *zone, struct span address,
                    const struct item *item)
{
    if (needs_other_element(render, zone, item)) {
        replace_element(render, zone, zone->opening, zone->closing, item);
        return;
    }
    if (!zone->is_defined_elsewhere)
        buf_add(splice_replace(&render->edits, address), buf_span(&item->url));
    if (zone->download_at && !render->options->files_dir)
        add_attribute(insert(render, zone->download_at), "download", span_of(item->name.text));
}

/* A broken picture, player or link shows no address, so the reference is written after it. */
static void mark_missing(struct render *render, const struct zone *zone,
                         const struct occurrence *found, const struct error *why)
{
    if (set_add(render->missing, found->id))
        output_warning("%s", why->text);
    bool is_prose = zone->kind == ZONE_PROSE;
    const char *end = is_prose ? span_end(found->text) : zone->element_end;
    if (is_prose && span_starts(found->text, REFERENCE_PREFIX))
        buf_printf(splice_replace(&render->edits, found->text), "(missing: %.*s)",
                   SPAN_ARGS(found->text));
    else if (end)
        buf_printf(insert(render, end), " (missing: " REFERENCE_PREFIX "%s)", found->id);
}

static int render_occurrence(struct render *render, const struct zone *zone,
                             const struct occurrence *found, struct error *err)
{
    const struct render_options *options = render->options;
    struct asset asset;
    struct error why;
    CLEANUP(item_release) struct item item = {0};
    if (store_find(options->store, options->scope, found->id, &asset, &why) < 0 ||
        store_read(options->store, &asset, &item.original, &why) < 0) {
        mark_missing(render, zone, found, &why);
        return 0;
    }
    TRY(web_file_make(buf_span(&item.original), &asset.media, &item.file, err));
    if (found->use == USE_BASE64) {
        format_base64(splice_replace(&render->edits, found->text), item.file.bytes);
        return 0;
    }
    item.name = web_file_name(web_asset_name(&asset), &item.file.media);
    /* Inside a link only its name is shown, so its bytes must not be shared unseen. */
    bool is_only_named = zone->in_link && !item_is(&item, "image") &&
                         (found->use == USE_SHOWN || needs_other_element(render, zone, &item));
    if (!is_only_named)
        TRY(make_url(options, &item, err));
    if (found->use == USE_SHOWN)
        add_shown(render, zone, found, &item);
    else
        link_to(render, zone, found->text, &item);
    return 0;
}

/* The path that `address` names in a page that lies in `dir`. */
static int local_file_path(const char *dir, struct span address, struct path *path)
{
    CLEANUP(buf_release) struct buf plain = {0};
    address = span_before_any(address, "?");
    span_accept(&address, "file://");
    while (address.len) {
        /* Markdown escapes punctuation with a backslash, and Windows puts one between folders. */
        if (*address.ptr == '\\' && address.len > 1 && ascii_is_one_of(address.ptr[1], "()[]<>_*&"))
            address = span_skip(address, 1);
        buf_add(&plain, *address.ptr == '\\' ? SPAN("/") : span_head(address, 1));
        if (!span_accept(&address, "&amp;"))
            address = span_skip(address, 1);
    }
    struct path name;
    url_decode(buf_span(&plain), name.text, sizeof name.text);
    if (*name.text == '/' || strcmp(dir, ".") == 0)
        return path_format(path, NULL, "%s", name.text);
    return path_format(path, NULL, "%s/%s", dir, name.text);
}

/* Anything but media or a document is -EILSEQ, so that a link never carries a key or a source file
 * into a shared folder. */
static int read_local_file(struct store *store, const char *path, struct item *item,
                           struct error *err)
{
    TRY(file_read_regular(path, 0, (size_t)store_config(store)->asset_max, &item->original, err));
    struct span bytes = buf_span(&item->original);
    struct media media;
    media_identify(store_identifier(store), bytes, NO_SPAN, &media);
    /* An SVG stays as it is, like the page's own scripts, since a part of it may be named. */
    if (strcmp(media.mime, "image/svg+xml") == 0) {
        item->file = (struct picture){.bytes = bytes, .media = media};
        return 0;
    }
    if (!media.recognised)
        return error_set(err, -EILSEQ, "%s is not media or a document", path);
    return web_file_make(bytes, &media, &item->file, err);
}

static int render_local_file(struct render *render, const struct zone *zone, struct error *err)
{
    const struct render_options *options = render->options;
    bool is_absolute = span_starts(zone->text, "/") || span_starts(zone->text, "file:");
    bool still_works = options->stays_there && options->files_dir && !is_absolute;
    struct path path;
    if ((still_works && zone->role != ROLE_PICTURE) ||
        local_file_path(options->source_dir, zone->text, &path) < 0 ||
        json_object_get(render->left_paths, path.text))
        return 0;
    CLEANUP(item_release) struct item item = {0};
    struct error why;
    int code = read_local_file(options->store, path.text, &item, &why);
    if (code < 0) {
        set_add(render->left_paths, path.text);
        render->missing_files +=
            web_name_is_media(path.text) || (code != -EILSEQ && zone->role == ROLE_PICTURE);
        /* A link such as /about is to a place on a web site. */
        if (zone->role == ROLE_PICTURE || (!is_absolute && !options->stays_there))
            output_warning("%s, so it was not copied for the new page", why.text);
        return 0;
    }
    if (still_works && !item.file.changed && !needs_other_element(render, zone, &item))
        return 0;
    item.name = web_file_name(span_after_last(span_of(path.text), '/').ptr, &item.file.media);
    TRY(make_url(options, &item, err));
    link_to(render, zone, zone->text, &item);
    return 0;
}

static int render_zone(struct render *render, struct zone zone, struct error *err)
{
    if (zone.kind == ZONE_LOCAL_FILE)
        return render_local_file(render, &zone, err);
    /* GitHub shows a footnote's text as prose. */
    if (zone.is_footnote && !render->options->becomes_html) {
        if (zone.is_defined_elsewhere)
            return 0;
        zone.kind = ZONE_PROSE;
    }
    struct occurrence found;
    for (struct span rest = zone.text; zone_next(&zone, &rest, &found);)
        TRY(render_occurrence(render, &zone, &found, err));
    return 0;
}

int render_page(const struct render_options *options, struct span page, struct buf *out,
                struct render_missing *missing, struct error *err)
{
    CLEANUP(render_release)
    struct render render = {
        .options = options, .missing = json_object(), .left_paths = json_object()};
    CLEANUP(buf_release) struct buf zones = {0};
    if (options->is_markdown)
        TRY(markdown_find_zones(page, &zones, err));
    else
        html_find_zones(&(struct html_scanner){.rest = page, .zones = &zones}, page);
    TRY(buf_check(&zones, err));
    for (size_t i = 0; i < BUF_COUNT(&zones, struct zone); i++)
        TRY(render_zone(&render, BUF_ITEMS(&zones, struct zone)[i], err));
    splice_apply(&render.edits, page, out);
    *missing = (struct render_missing){json_object_size(render.missing), render.missing_files};
    return buf_check(out, err);
}
