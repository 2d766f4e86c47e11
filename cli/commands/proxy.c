#include <errno.h>

#include "cli/proxy/relay.h"
#include "cli/s3/publish.h"
#include "cli/shared/context.h"
#include "cli/shared/output.h"
#include "common/base/system.h"
#include "common/engine/call_record.h"

/* As a shell reports them. */
enum {
    EXIT_CANNOT_START = 126,
    EXIT_NOT_FOUND = 127
};

static int run(struct context *context)
{
    struct proxy_options options = {
        .config = &context->config,
        .keep_blocks = context_flag(context, "keep-blocks"),
        .publish = context_flag(context, "public"),
    };
    /* Neither is a reason to cost the user their server. */
    if (*context->config_fault.text)
        output_warning("%s", context->config_fault.text);
    if (options.publish && publish_check_settings(options.config, &context->err) < 0)
        output_warning("results will carry private references: %s", context->err.text);

    /* The server is someone else's program, unless it is us again. */
    if (!span_is(span_after_last(span_of(context->operands[0]), '/'), "agent-media"))
        config_unset_secret_variables();

    system_keep_heap_small();
    call_record_enable(options.config);
    int status = relay_run(&options, context->operands, &context->err);
    if (status >= 0)
        return status;
    output_warning("%s", context->err.text);
    return status == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_START;
}

const struct command command_proxy = {
    .name = "proxy",
    .group = GROUP_HOSTS,
    .operands = "-- COMMAND [ARGUMENT...]",
    .summary = "run a stdio MCP server, with references in place of its media",
    .details = "Media in tool results is stored and replaced, references in tool arguments are\n"
               "expanded, and inspect_media joins the tools. All else passes unchanged.",
    .flags =
        (const struct flag[]){
            {"keep-blocks", NULL, "store native media blocks, but leave them in place", 0},
            {"public", NULL, "upload the media, and put URLs in its place", 0},
            {0},
        },
    .survives_bad_config = true,
    .run = run,
};
