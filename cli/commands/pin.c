#include "cli/shared/context.h"

static int pin(struct context *context, struct asset *asset)
{
    return store_pin(context->store, &context->scope, asset, true, &context->err);
}

const struct command command_pin = {
    .name = "pin",
    .group = GROUP_ASSETS,
    .operands = "ID...",
    .summary = "keep assets for good",
    .details = "If you pin an asset from your own terminal, every conversation in its project can\n"
               "use it. If that project's folder was renamed, run this in the new folder.",
    .act_on = pin,
};
