#include "cli/s3/shared.h"
#include "cli/shared/context.h"
#include "cli/shared/output.h"

static int run(struct context *context)
{
    json_auto_t *uploaded = json_array();
    json_auto_t *failed = json_array();
    struct shared_sync sync = {context_flag(context, "dry-run"), uploaded, failed, 0};
    TRY(shared_sync(context->store, &context->scope, &sync, &context->err));
    if (context_flag(context, "json"))
        TRY(output_json(json_pack("{s:O, s:I, s:O}", "uploaded", uploaded, "unchanged",
                                  sync.unchanged, "failed", failed),
                        &context->err));
    else
        printf("%zu %s, %" JSON_INTEGER_FORMAT " up to date\n", json_array_size(uploaded),
               sync.dry_run ? "to upload" : "uploaded", sync.unchanged);
    if (!context->config.scope)
        output_warning(
            "no --scope was given, so on another machine only this %s can use these assets",
            context->scope.is_person ? "project, at the same path," : "conversation");
    return json_array_size(failed) ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command command_sync = {
    .name = "sync",
    .group = GROUP_SHARING,
    .summary = "upload a scope's assets, for other machines to resolve",
    .details = "They go under AGENT_MEDIA_S3_PRIVATE_PREFIX. A machine with the same settings and\n"
               "scope fetches an asset when it first meets its reference. Nothing is ever deleted.",
    .flags =
        (const struct flag[]){
            {"dry-run", NULL, "count what is missing, and upload nothing", 0},
            FLAG_JSON,
            {0},
        },
    .run = run,
};
