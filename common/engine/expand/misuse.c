#include "common/engine/expand/misuse.h"

#include <errno.h>

#include "common/base/ascii.h"
#include "common/scan/scanner.h"

static const char *const prose[] = {"md", "markdown", "txt", "rst", "adoc", "org", NULL};
static const char *const pages[] = {"mdx", "tex", "ipynb",  "html",  "htm",  "xhtml",
                                    "xml", "svg", "css",    "scss",  "less", "jsx",
                                    "tsx", "vue", "svelte", "astro", NULL};

static struct span extension_of(const char *path)
{
    struct span name = span_after_last(span_of(path), '/');
    return span_has(name, ".") ? span_after_last(name, '.') : NO_SPAN;
}

static bool has_extension(const char *path, const char *const *extensions)
{
    return span_matches_any(extension_of(path), span_is_nocase, extensions);
}

int misuse_check_content(const char *path, const struct asset *asset, struct error *err)
{
    const char *type = media_type_of_extension(extension_of(path));
    bool is_own_type = type && strcmp(type, asset->media.mime) == 0;
    if (!type || has_extension(path, prose) ||
        !(is_own_type || media_type_is_binary(span_of(type))))
        return 0;
    return error_set(err, -EINVAL,
                     "this would make a text file, and not a file of type %s. To write the bytes "
                     "of %s, call save_media, or run `agent-media save %s PATH`",
                     type, asset->id, asset->id);
}

static bool is_mention(const char *path, const struct place *place)
{
    if (has_extension(path, prose))
        return place->is_in_fence || span_count(place_line(place), '`') % 2;
    if (!span_ends(place->before, "`") || !span_starts(place->after, "`"))
        return false;
    /* After an operator, backticks quote a string in JavaScript or Go, and are not Markdown. */
    struct span lead = place_lead(place);
    lead = span_trim(span_head(lead, lead.len - 1));
    return !span_is(lead, "return") &&
           !(lead.len && ascii_is_one_of(span_end(lead)[-1], "=(,:[{+?|&>"));
}

static bool is_link(const struct place *place)
{
    static const char *const openers[] = {"](",   "]:",      "::",    "://",     "url(",
                                          "src=", "srcset=", "href=", "poster=", "data="};
    for (size_t i = 0; i < COUNT_OF(openers); i++)
        if (span_find_nocase(place_lead(place), openers[i]))
            return true;
    return span_has(place_line(place), "\\includegraphics");
}

int misuse_check_place(const char *path, const struct reference *reference,
                       const struct place *place, const struct spelling *was, struct error *err)
{
    if (reference_form_is_inline(reference->form) && is_mention(path, place) &&
        !(was && is_mention(path, &was->place)))
        return error_set(err, -EINVAL,
                         "%.*s stands in backticks, where it would become all of its data. To "
                         "mention it, write just " REFERENCE_PREFIX "%s. To put the data there, "
                         "drop the backticks, or pipe the text to `agent-media expand -o FILE`",
                         SPAN_ARGS(reference->text), reference->id);
    if (reference->form == FORM_PATH && is_link(place) &&
        (has_extension(path, prose) || has_extension(path, pages)))
        return error_set(err, -EINVAL,
                         "%.*s is a private copy that expires, so this link would break. Put the "
                         "file in the project with save_media or `agent-media save %s PATH`, and "
                         "link to that",
                         SPAN_ARGS(reference->text), reference->id);
    return 0;
}

/* The part of a payload that its reference hides. That includes a data URI's header only if the
 * header has the true type. */
static struct span hidden_part(struct store *store, const struct payload *payload)
{
    CLEANUP(buf_release) struct buf header = {0};
    struct media media;
    if (payload->state != PAYLOAD_WHOLE || payload->form != FORM_BASE64)
        return payload->base64;
    media_identify(store_identifier(store), payload->bytes, span_of(payload->declared_type),
                   &media);
    buf_printf(&header, "data:%s;base64,", media.mime);
    return span_starts(payload->text, buf_text(&header)) ? payload->text : payload->base64;
}

static bool changes_payload(struct store *store, struct span text, struct span match,
                            const struct payload *payload)
{
    struct span gap = payload->gap;
    struct span up_to_end = span_from(match, text.ptr);
    struct span from_start = span_from(text, match.ptr);
    bool is_in_gap =
        match.len <= gap.len && span_find(span_between(span_tail(up_to_end, gap.len).ptr,
                                                       span_end(span_head(from_start, gap.len))),
                                          gap);
    bool is_whole = match.ptr <= payload->base64.ptr && span_end(match) >= span_end(payload->text);
    return !is_in_gap && !is_whole &&
           (span_end(match) > payload->base64.ptr ||
            span_end(match) > hidden_part(store, payload).ptr);
}

int misuse_check_replace_all(struct store *store, struct span text, struct span old,
                             struct error *err)
{
    const struct config *config = store_config(store);
    CLEANUP(scanner_release)
    struct scanner scanner = {
        .text = text, .size_max = (size_t)config->asset_max, .fields = config->fields};
    const char *at = old.len ? span_find(text, old) : NULL;
    for (struct payload payload; at && scanner_next(&scanner, &payload);)
        while (at && at < span_end(payload.text)) {
            struct span match = {at, old.len};
            if (span_end(match) > payload.text.ptr && changes_payload(store, text, match, &payload))
                return error_set(
                    err, -EINVAL,
                    "the old text also occurs inside the media that a reference stands "
                    "for, so replacing all of it would damage that media. Include the "
                    "text next to it, such as a quote or a space, or change each "
                    "place with an edit of its own");
            if (span_end(match) > span_end(payload.text))
                break; /* it may reach the next payload */
            at = span_find(span_from(text, span_end(match)), old);
        }
    return buf_check(&scanner.scratch, err);
}
