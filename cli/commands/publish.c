#include "cli/s3/publish.h"
#include "cli/shared/context.h"
#include "cli/shared/files.h"
#include "cli/shared/output.h"

#include <errno.h>

#include "common/base/clock.h"

static int add_file(struct context *context, const char *path, struct asset *asset)
{
    struct error *err = &context->err;
    CLEANUP(buf_release) struct buf bytes = {0};
    struct media media;
    TRY(files_read(path, (size_t)context->config.asset_max, &bytes, err));
    media_identify(store_identifier(context->store), buf_span(&bytes), NO_SPAN, &media);
    if (!media.recognised)
        return error_set(err, -EILSEQ,
                         "%s is not media or a document, so it is not published; if you mean it, "
                         "run 'agent-media add' on it and publish the id",
                         path);
    struct origin origin = {.source = "publish", .file_name = path};
    return store_put(context->store, &context->scope, buf_span(&bytes), &origin, asset, err);
}

static int resolve(struct context *context, const char *typed, struct asset *asset)
{
    char id[ID_SIZE];
    bool may_be_id = reference_read_id(typed, id, NULL) == 0;
    if (may_be_id && access(typed, F_OK) < 0)
        return context_find(context, typed, asset);
    if (may_be_id && context_find(context, typed, asset) == 0)
        return error_set(&context->err, -EINVAL,
                         "%s is both a file and an asset; write ./%s or " REFERENCE_PREFIX "%s",
                         typed, typed, id);
    return add_file(context, typed, asset);
}

static int run(struct context *context)
{
    CLEANUP(buf_release) struct buf url = {0};
    struct asset asset;
    int64_t expires_at = 0;
    TRY(resolve(context, context->operands[0], &asset));
    TRY(publish_asset(context->store, &asset, &url, &expires_at, &context->err));
    if (!context_flag(context, "json")) {
        puts(buf_text(&url));
        return 0;
    }
    json_t *result = asset_to_json(&asset);
    json_object_set_new(result, "url", json_string(buf_text(&url)));
    json_object_set_new(result, "url_expires_at",
                        expires_at ? json_string(clock_format(expires_at).text) : json_null());
    return output_json(result, &context->err);
}

const struct command command_publish = {
    .name = "publish",
    .group = GROUP_SHARING,
    .operands = "ID|FILE",
    .summary = "upload an asset or a media file, and print its URL",
    .details = "Anyone who has the URL can read it. Publishing again uploads nothing, and signs\n"
               "the URL afresh. Only 'unpublish' deletes the object.",
    .flags = (const struct flag[]){FLAG_JSON, {0}},
    .run = run,
};
