#include "cli/s3/publish.h"
#include "cli/shared/context.h"

static int run(struct context *context)
{
    for (char **typed = context->operands; *typed; typed++)
        context_carry_on(context,
                         unpublish(context->store, &context->scope, *typed, &context->err));
    return 0;
}

const struct command command_unpublish = {
    .name = "unpublish",
    .group = GROUP_SHARING,
    .operands = "ID|URL...",
    .summary = "delete the published object of an asset",
    .details = "The asset stays. This works even after the asset has expired or been removed.\n"
               "A CDN may serve its own copy for a while longer.",
    .run = run,
};
