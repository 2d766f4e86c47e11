#include "cli/shared/context.h"
#include "cli/shared/output.h"
#include "cli/vision/vision.h"
#include "common/base/jdoc.h"

static int describe(struct context *context, struct asset *asset)
{
    struct error *err = &context->err;
    CLEANUP(buf_release) struct buf bytes = {0};
    TRY(store_read(context->store, asset, &bytes, err));

    CLEANUP(buf_release) struct buf description = {0};
    int code = vision_describe(context->store, buf_span(&bytes), &asset->media, NULL,
                               context_flag(context, "question"), &description, err);
    if (code < 0)
        return error_wrap(err, code, "cannot describe %s", asset->id);
    const char *text = buf_text(&description);
    if (context_flag(context, "json"))
        return output_json(json_pack("{s:s, s:o, s:o, s:b}", "asset_id", asset->id, "description",
                                     jdoc_string(text), "model",
                                     jdoc_string(context->config.vision.model), "cached",
                                     code == 1),
                           err);
    puts(text);
    return 0;
}

const struct command command_describe = {
    .name = "describe",
    .group = GROUP_ASSETS,
    .operands = "ID",
    .summary = "ask a vision model what an image shows",
    .details = "Sends the image to the OpenAI-compatible API at AGENT_MEDIA_VISION_URL, which is\n"
               "not set by default. Answers are cached by content, model and question.",
    .flags =
        (const struct flag[]){
            {"question", "TEXT", "ask this question instead", 0},
            FLAG_JSON,
            {0},
        },
    .act_on = describe,
};
