#include "cli/s3/uploads.h"
#include "cli/shared/context.h"

static int remove_asset(struct context *context, struct asset *asset)
{
    return store_remove(context->store, &context->scope, asset, &context->err);
}

static int run(struct context *context)
{
    if (!context->operand_count && !context_flag(context, "object"))
        return context_usage_error(context, "expected ID... or --object KEY");
    const char *key;
    for (int i = 0; (key = context_flag_at(context, "object", i)); i++)
        TRY(uploads_remove(&context->config, &context->scope, key, &context->err));
    return 0;
}

const struct command command_rm = {
    .name = "rm",
    .group = GROUP_ASSETS,
    .operands = "[ID...]",
    .summary = "remove assets from the store",
    .details = "Their references stop resolving. A published copy stays; see 'unpublish'.",
    .flags =
        (const struct flag[]){
            {"object", "KEY", "delete from the bucket an object that was uploaded under a grant",
             0},
            {0},
        },
    .run = run,
    .act_on = remove_asset,
};
