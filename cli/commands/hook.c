#include "hook/hook.h"
#include "cli/shared/context.h"

static int run(struct context *context)
{
    if (context->config.scope)
        setenv("AGENT_MEDIA_SCOPE", context->config.scope, true);
    struct hook_options options = {.host_name = context->operands[0],
                                   .files = context->operands + 1,
                                   .file_count = context->operand_count - 1};
    for (const struct flag *flag = context->command->flags; flag->name; flag++)
        if (context_flag(context, flag->name))
            hook_options_set(&options, flag, context_flag(context, flag->name));
    return hook_run(&options);
}

const struct command command_hook = {
    .name = "hook",
    .group = GROUP_HOSTS,
    .operands = "HOST [FILE...]",
    .summary = "answer one hook event from stdin",
    .details = "The program agent-media-hook does the same, and takes no host's name. It starts\n"
               "faster, and is the one to register.",
    .flags = hook_flags + 1,
    .survives_bad_config = true,
    .run = run,
};
