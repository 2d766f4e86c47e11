#include "cli/shared/context.h"
#include "common/s3/publication.h"

static int print_url(struct context *context, struct asset *asset)
{
    CLEANUP(buf_release) struct buf url = {0};
    TRY(asset_url(context->store, asset, &url, &context->err));
    store_touch(context->store, asset);
    puts(buf_text(&url));
    return 0;
}

const struct command command_url = {
    .name = "url",
    .group = GROUP_ASSETS,
    .operands = "ID",
    .summary = "print the URL that agent-media:ID/url stands for",
    .details = "That is a captured signed URL, or the address of a published asset.\n"
               "It never uploads anything.",
    .act_on = print_url,
};
