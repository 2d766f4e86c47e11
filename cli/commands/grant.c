#include "cli/s3/uploads.h"
#include "cli/shared/context.h"
#include "cli/shared/output.h"

static int run(struct context *context)
{
    if (!context->config.scope)
        return context_usage_error(context, "--scope must say whose folder is granted");
    struct grant_options options = {.user = context_flag(context, "user"),
                                    .form = context_flag(context, "form"),
                                    .is_public = context_flag(context, "public")};
    json_auto_t *grant = json_object();
    TRY(uploads_grant(&context->config, &context->scope, &options, grant, &context->err));
    return output_json(json_incref(grant), &context->err);
}

const struct command command_grant = {
    .name = "grant",
    .group = GROUP_SHARING,
    .summary = "let a browser upload into a scope's folder for an hour",
    .details =
        "Prints JSON for a back end to hand to the browser. --scope is required.\n"
        "By default the JSON holds temporary keys from STS, which can only put objects in\n"
        "that folder, but of any size. With --form, the storage also enforces a limit of\n"
        "20 MB a file. Neither limits the type or the number of files, so check each upload\n"
        "with 'add --object'. No grant is given if strangers could read the uploads.",
    .flags =
        (const struct flag[]){
            {"user", "USER", "name the uploader, for the storage's logs", 0},
            {"form", NULL, "print a presigned POST in place of keys", 0},
            {"public", NULL, "do not check that the uploads will be private", 0},
            FLAG_JSON,
            {0},
        },
    .run = run,
};
