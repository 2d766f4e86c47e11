#include <errno.h>

#include "cli/shared/context.h"
#include "cli/shared/output.h"

static int write_bytes(struct context *context, struct asset *asset)
{
    CLEANUP(buf_release) struct buf bytes = {0};
    TRY(store_read(context->store, asset, &bytes, &context->err));
    if (isatty(STDOUT_FILENO))
        return error_set(&context->err, -ENOTTY,
                         "%s is %s, which is not for a terminal; redirect the output, or use "
                         "'agent-media save %s .'",
                         asset->id, asset->media.mime, asset->id);
    output_bytes(buf_span(&bytes));
    return 0;
}

const struct command command_cat = {
    .name = "cat",
    .group = GROUP_ASSETS,
    .operands = "ID",
    .summary = "write an asset's bytes to stdout",
    .act_on = write_bytes,
};
