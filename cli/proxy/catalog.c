#include "cli/proxy/catalog.h"

#include "cli/mcp/tool.h"
#include "cli/proxy/schema.h"
#include "cli/rpc/lock.h"

/* We take the first that is free. The hook knows the tool by the end of its name. */
static const char *const names[] = {"inspect_media", "agent_media_inspect_media",
                                    "agent_media_proxy_inspect_media", NULL};

void catalog_init(struct catalog *catalog)
{
    *catalog = (struct catalog){.mutex = PTHREAD_MUTEX_INITIALIZER, .listings = json_object()};
}

void catalog_release(struct catalog *catalog)
{
    json_decref(catalog->listings);
}

void catalog_read_name(struct span object, char tool[SOURCE_SIZE])
{
    CLEANUP(buf_release) struct buf name = {0};
    jspan_unescape(&name, jspan_get(object, "name"));
    span_copy(name.len ? buf_span(&name) : SPAN("tool"), tool, SOURCE_SIZE);
}

static enum listing listing_of(struct span tool)
{
    struct span name = jspan_get(tool, "name");
    if (tool_is_marked(tool) && (tool_named(name) || span_matches_any(name, jspan_is, names)))
        return OURS_ALREADY;
    struct span meta = jspan_get(tool, "_meta");
    struct span ui = jspan_get(meta, "ui");
    struct span visibility = jspan_get(ui, "visibility");
    if (jspan_is_array(visibility) && !span_has(visibility, "\"model\""))
        return FOR_WIDGET;
    bool has_widget = jspan_get(ui, "resourceUri").len || jspan_get(meta, "ui/resourceUri").len;
    return has_widget ? FOR_MODEL_AND_WIDGET : FOR_MODEL;
}

static enum listing add_tool(struct catalog *catalog, struct span entry)
{
    char tool[SOURCE_SIZE];
    catalog_read_name(entry, tool);
    enum listing listing = listing_of(entry);
    LOCK(&catalog->mutex);
    json_object_set_new_nocheck(catalog->listings, tool, json_integer(listing));
    return listing;
}

enum listing catalog_find(struct catalog *catalog, const char *tool)
{
    LOCK(&catalog->mutex);
    return (enum listing)json_integer_value(json_object_get(catalog->listings, tool));
}

void catalog_edit_page(struct catalog *catalog, const struct config *config,
                       const struct host *host, struct span page, struct splice *edits)
{
    struct span entries = jspan_get(page, "tools");
    if (!jspan_is_array(entries))
        return;
    for (struct jspan_iter it = jspan_iterate(entries); jspan_next(&it);) {
        if (add_tool(catalog, it.value) == FOR_WIDGET)
            continue;
        schema_loosen(edits, jspan_get(it.value, "outputSchema"), config->signed_urls);
        if (host->mcp.checks_arguments)
            schema_loosen(edits, jspan_get(it.value, "inputSchema"), true);
    }
    /* Only on the last page are all of the server's names known. */
    if (jspan_inner(jspan_get(page, "nextCursor")).len)
        return;
    catalog->listed = true;
    const char *name = catalog_inspect_name(catalog);
    if (catalog_find(catalog, name) == UNLISTED)
        tool_describe(splice_append_item(edits, entries), &tool_inspect, name, config);
}

bool catalog_is_inspect(struct catalog *catalog, const char *tool, struct span arguments)
{
    /* A client may call from a list that it kept from an earlier run. */
    return span_matches_any(span_of(tool), span_is, names) &&
           catalog_find(catalog, tool) == UNLISTED &&
           (catalog->listed || jspan_get(arguments, "asset_id").len);
}

const char *catalog_inspect_name(struct catalog *catalog)
{
    for (size_t i = 0; names[i]; i++) {
        enum listing listing = catalog_find(catalog, names[i]);
        if (listing == UNLISTED || listing == OURS_ALREADY)
            return names[i];
    }
    return names[0];
}
