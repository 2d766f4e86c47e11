#include "cli/shared/context.h"
#include "cli/shared/output.h"
#include "common/base/clock.h"
#include "common/base/jdoc.h"
#include "common/scan/signed_url.h"
#include "common/store/facts.h"

/* Every member is empty for an asset that did not come as a signed URL. */
struct link_facts {
    char host[256];
    char file_name[256];
    struct time_text expiry;
    bool has_expired;
};

static int read_link(struct context *context, const struct asset *asset, struct link_facts *facts)
{
    CLEANUP(buf_release) struct buf url = {0};
    TRY(store_link_url(context->store, asset, &url, &context->err));
    struct signed_url link;
    if (!signed_url_parse(buf_span(&url), &link))
        return 0;
    span_copy(link.host, facts->host, sizeof facts->host);
    span_copy(link.file_name, facts->file_name, sizeof facts->file_name);
    if (link.expires_at)
        facts->expiry = clock_format(link.expires_at);
    facts->has_expired = link.expires_at <= clock_now();
    return 0;
}

static void print_field(const char *label, const char *value)
{
    if (!*value)
        return;
    printf("%-13s", label);
    output_plain(stdout, value);
    putchar('\n');
}

static void print_text(const struct asset *asset, const char *path, bool is_published,
                       const struct link_facts *link)
{
    print_field("id", asset->id);
    print_field("name", asset->name);
    print_field("type", asset->media.mime);
    if (asset_has_bytes(asset))
        print_field("size", format_size(asset->size).text);
    if (asset->media.width)
        printf("%-13s%ux%u\n", "dimensions", asset->media.width, asset->media.height);
    print_field("source", asset->source);
    print_field("file name", asset->file_name);
    print_field("hint", asset->hint);
    print_field("project", asset->project);
    print_field("made from", asset->parents);
    print_field("scope", asset->scope);
    print_field("created", clock_format(asset->created_at).text);
    print_field("last used", clock_format(asset->used_at).text);
    print_field("expires", asset->pinned       ? "never (pinned)"
                           : asset->expires_at ? clock_format(asset->expires_at).text
                                               : "not while its conversation can be resumed");
    print_field("published", is_published ? "yes" : "");
    print_field("sha256", asset->sha256);
    print_field("path", path);
    print_field("link host", link->host);
    print_field("link file", link->file_name);
    print_field(link->has_expired ? "link expired" : "link expires", link->expiry.text);
    if (asset->is_link)
        printf("%-13sagent-media url %s\n", "for the URL", asset->id);
    if (!asset_has_bytes(asset))
        printf("%-13sagent-media fetch %s\n", "to download", asset->id);
}

static void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, *text ? jdoc_string(text) : json_null());
}

static int inspect(struct context *context, struct asset *asset)
{
    struct path path = {""};
    if (asset_has_bytes(asset))
        TRY(store_blob_path(context->store, asset, &path, &context->err));
    struct link_facts link = {0};
    if (asset->is_link)
        TRY(read_link(context, asset, &link));
    CLEANUP(buf_release) struct buf object = {0};
    bool is_published = store_fact_get(context->store, asset->id, FACT_OBJECT, &object, NULL) == 0;
    if (!context_flag(context, "json")) {
        print_text(asset, path.text, is_published, &link);
        return 0;
    }
    json_t *facts = asset_to_json(asset);
    set_text(facts, "path", path.text);
    json_object_set_new(facts, "published", json_boolean(is_published));
    set_text(facts, "link_host", link.host);
    set_text(facts, "link_file_name", link.file_name);
    set_text(facts, "link_expires_at", link.expiry.text);
    return output_json(facts, &context->err);
}

const struct command command_inspect = {
    .name = "inspect",
    .group = GROUP_ASSETS,
    .operands = "ID",
    .summary = "show what an asset is, where it came from, and a path to open",
    .details = "The path is the store's own file: read it, but use 'save' for a copy to edit.\n"
               "For a signed URL this shows the host, file name and expiry, not the signature.",
    .flags = (const struct flag[]){FLAG_JSON, {0}},
    .act_on = inspect,
};
