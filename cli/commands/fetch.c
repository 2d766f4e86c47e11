#include "cli/net/fetch.h"
#include "cli/shared/context.h"
#include "cli/shared/output.h"

static int fetch(struct context *context, const char *typed, json_t *fetched)
{
    struct asset asset;
    TRY(context_find(context, typed, &asset));
    TRY(fetch_link(context->store, &asset, &context->err));
    if (fetched) {
        json_array_append_new(fetched, asset_to_json(&asset));
        return 0;
    }
    CLEANUP(buf_release) struct buf summary = {0};
    asset_summarise(&summary, &asset);
    printf("%s: %s\n", asset.id, buf_text(&summary));
    return 0;
}

static int run(struct context *context)
{
    json_auto_t *fetched = context_flag(context, "json") ? json_array() : NULL;
    for (char **typed = context->operands; *typed; typed++)
        context_carry_on(context, fetch(context, *typed, fetched));
    return fetched ? output_json(json_incref(fetched), &context->err) : 0;
}

const struct command command_fetch = {
    .name = "fetch",
    .group = GROUP_ASSETS,
    .operands = "ID...",
    .summary = "download the bytes behind a signed URL's reference",
    .details = "The reference then works in every form, and outlives the URL. The limits are\n"
               "AGENT_MEDIA_MAX_MB, AGENT_MEDIA_FETCH_TIMEOUT and five redirects.",
    .flags = (const struct flag[]){FLAG_JSON, {0}},
    .run = run,
};
