#include "hook/shared/notice.h"

#include "common/base/url.h"

/* The assets that one line is about. It describes the first, and counts the rest. */
struct subject {
    struct asset first;
    size_t count;
    uint64_t size;
};

static void subject_add(struct subject *subject, const struct asset *asset)
{
    if (!subject->count++)
        subject->first = *asset;
    subject->size += asset->size;
}

static bool is_wanted(const struct call *call)
{
    return call->config->notices && call->adapter->shows_notices && !call->options->dry_run;
}

/* A click must never run a tool's script or program, so only plain media gets a link. */
static bool is_safe_to_link(const struct asset *asset)
{
    const char *mime = asset->media.mime;
    return asset_has_bytes(asset) && asset->media.recognised &&
           !media_type_is_text(span_of(mime)) &&
           (strcmp(media_kind(mime), "file") != 0 || strcmp(mime, "application/pdf") == 0);
}

static void tell(struct call *call, const char *verb, const struct subject *subject)
{
    if (!subject->count)
        return;
    CLEANUP(buf_release) struct buf line = {0};
    buf_printf(&line, "agent-media %s %s (", verb, subject->first.id);
    asset_summarise(&line, &subject->first);
    buf_add_char(&line, ')');
    if (subject->count > 1)
        buf_printf(&line, " and %zu more, %s in all", subject->count - 1,
                   format_size(subject->size).text);
    struct path blob;
    if (is_safe_to_link(&subject->first) &&
        store_blob_path(call->store, &subject->first, &blob, NULL) == 0) {
        buf_add_text(&line, " file://");
        url_escape_path(&line, span_of(blob.text));
    }
    call_notify(call, "%s", buf_text(&line));
}

void notice_captured(struct call *call, const struct capture_result *captured)
{
    if (!captured->count || !is_wanted(call))
        return;
    struct subject stored = {0}, repeated = {0};
    const char *omitted = NULL;
    for (size_t i = 0; i < captured->count; i++) {
        const struct finding *finding = &captured->findings[i];
        if (finding->omitted)
            omitted = finding->omitted;
        else if (finding->kind == FOUND_UNCHANGED)
            subject_add(&repeated, &finding->asset);
        else if (finding->kind != FOUND_ECHO && finding->kind != FOUND_REST &&
                 strcmp(finding->asset.id, stored.first.id) != 0)
            subject_add(&stored, &finding->asset);
    }
    tell(call, "skipped a repeat of", &repeated);
    tell(call, "stored", &stored);
    if (omitted)
        call_notify(call, "agent-media left out media: %s", omitted);
}

void notice_expanded(struct call *call)
{
    if (!call->expansions.count || !is_wanted(call))
        return;
    struct subject expanded = {0};
    for (size_t i = 0; i < call->expansions.count; i++) {
        struct asset asset;
        const char *id = call->expansions.items[i].id;
        if (strcmp(id, expanded.first.id) != 0 &&
            store_find(call->store, &call->scope, id, &asset, NULL) == 0)
            subject_add(&expanded, &asset);
    }
    /* The person may still refuse the call, so this is not in the past tense. */
    tell(call, "puts in", &expanded);
}
