#include "cli/mcp/tool.h"
#include "cli/shared/search.h"

enum {
    LIMIT_DEFAULT = 20,
    LIMIT_MAX = 100,
    HINT_SHOWN_SIZE = 100
};

/* What tells one asset from another. `agent-media ls --json` has the rest. */
static json_t *describe_briefly(const struct asset *asset)
{
    static const char *const members[] = {"asset_id", "name",      "mime", "size",      "width",
                                          "height",   "file_name", "hint", "created_at"};
    struct asset shortened = *asset;
    span_copy(span_of(asset->hint), shortened.hint, HINT_SHOWN_SIZE);
    json_auto_t *all = asset_to_json(&shortened);
    json_t *brief = json_object();
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (!json_is_null(json_object_get(all, members[i])))
            json_object_set(brief, members[i], json_object_get(all, members[i]));
    return brief;
}

static int run(struct tool_call *call)
{
    uint32_t limit = LIMIT_DEFAULT;
    uint32_t offset = 0;
    const char *query = NULL;
    TRY(tool_number(call, call->arguments, "limit", 1, &limit));
    TRY(tool_number(call, call->arguments, "offset", 0, &offset));
    TRY(tool_text(call, "query", false, &query));
    size_t end = (size_t)offset + (limit < LIMIT_MAX ? limit : LIMIT_MAX);
    CLEANUP(buf_release) struct buf list = {0};
    TRY(search_assets(call->store, &call->caller.scope, query, end + 1, &list, &call->err));
    size_t count = BUF_COUNT(&list, struct asset);
    json_t *assets = json_array();
    for (size_t i = offset; i < count && i < end; i++)
        json_array_append_new(assets, describe_briefly(&BUF_ITEMS(&list, struct asset)[i]));
    tool_reply_json(call, json_pack("{sosb}", "assets", assets, "more", count > end));
    return 0;
}

// clang-format off
const struct tool tool_list = {
    .name = "list_media",
    .title = "List stored media",
    .description = "List or search the stored media that this conversation can use, newest first.",
    .properties = PROPERTY("query", "string", "Words to find in a file name, address, prompt or id") ","
        PROPERTY("limit", "integer", "How many: 20 by default, at most 100") ","
        PROPERTY("offset", "integer", "How many of the newest to skip"),
    .read_only = true,
    .run = run,
};
// clang-format on
