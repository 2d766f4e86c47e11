#include "cli/shared/context.h"

static int run(struct context *context)
{
    TRY(context_check_name(context, context->operands[1]));
    struct asset asset;
    TRY(context_find(context, context->operands[0], &asset));
    return store_name(context->store, &context->scope, &asset, context->operands[1],
                      context_flag(context, "force"), &context->err);
}

const struct command command_name = {
    .name = "name",
    .group = GROUP_ASSETS,
    .operands = "ID NAME",
    .summary = "give an asset a name that works wherever its id does",
    .details = "A name is 1 to 32 characters of a-z, 0-9 and _. The id stays, and the asset is\n"
               "pinned. If you name it from your own terminal, every conversation in its project\n"
               "can use it.",
    .flags = (const struct flag[]){{"force", NULL, "take the name from another asset", 'f'}, {0}},
    .run = run,
};
