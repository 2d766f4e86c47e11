#include "cli/shared/context.h"

static int unpin(struct context *context, struct asset *asset)
{
    TRY(store_check_owner(&context->scope, asset, &context->err));
    return store_pin(context->store, &context->scope, asset, false, &context->err);
}

const struct command command_unpin = {
    .name = "unpin",
    .group = GROUP_ASSETS,
    .operands = "ID...",
    .summary = "let assets expire again",
    .act_on = unpin,
};
