#include "common/message/message.h"

#include "cli/shared/context.h"
#include "cli/shared/files.h"
#include "cli/vision/vision.h"

static int fit(const struct media_file *image, const struct image_limits *limits,
               struct media_file *fitted, struct error *err)
{
    CLEANUP(picture_release) struct picture picture = {0};
    TRY(image_fit(buf_span(&image->bytes), &image->media, limits, NULL, &picture, err));
    if (!picture.changed)
        return 0;
    buf_truncate(&fitted->bytes, 0);
    buf_add(&fitted->bytes, picture.bytes);
    fitted->media = picture.media;
    return buf_check(&fitted->bytes, err);
}

/* What could be either is an asset if the scope has one, and otherwise a file. */
static int add_operand(struct context *context, struct message *message, const char *operand)
{
    struct error *err = &context->err;
    char id[ID_SIZE];
    if (reference_read_id(operand, id, NULL) == 0) {
        struct asset asset;
        int code = context_find(context, operand, &asset);
        if (code == 0)
            return message_add_asset(message, &asset, err);
        if (access(operand, F_OK) < 0)
            return code;
    }
    CLEANUP(buf_release) struct buf bytes = {0};
    TRY(files_read(operand, (size_t)context->config.asset_max, &bytes, err));
    return message_add_file(message, files_input_name(operand), &bytes, err);
}

static int describe(struct context *context, struct attachment *attachment)
{
    const struct media_file *image = &attachment->original;
    int code =
        vision_describe(context->store, buf_span(&image->bytes), &image->media, NULL,
                        context_flag(context, "question"), &attachment->description, &context->err);
    return code < 0 ? error_wrap(&context->err, code, "cannot describe %s", attachment->name) : 0;
}

static int run(struct context *context)
{
    struct error *err = &context->err;
    const char *text = context_flag(context, "text");
    bool describing = context_flag(context, "describe");
    if (!text && !context->operand_count)
        return context_usage_error(context, "expected --text TEXT, or ID|FILE...");
    if (context_flag(context, "question") && !describing)
        return context_usage_error(context, "--question goes with --describe");

    CLEANUP(message_release)
    struct message message = {
        .store = context->store,
        .scope = &context->scope,
        .api = api_find(context_flag(context, "format"), err),
        .refs = context_flag(context, "refs"),
        .no_urls = context_flag(context, "inline") || describing,
        .no_vision = context_flag(context, "no-vision"),
        .fit = fit,
    };
    for (char **operand = context->operands; *operand; operand++)
        TRY(add_operand(context, &message, *operand));
    for (size_t i = 0; describing && i < message.count; i++)
        if (attachment_is_image(&message.attachments[i]))
            TRY(describe(context, &message.attachments[i]));
    TRY(message_prepare(&message, err));

    CLEANUP(buf_release) struct buf json = {0};
    TRY(message_write(&message, text, &json, err));
    puts(buf_text(&json));
    return 0;
}

const struct command command_message = {
    .name = "message",
    .group = GROUP_FILTERS,
    .operands = "[ID|FILE...]",
    .summary = "print a user message with media, in a model API's shape",
    .details = "Images are fitted to the API's formats and limits. An asset goes by its URL if it\n"
               "has one that the API takes, and otherwise as data. Nothing is published.",
    .flags =
        (const struct flag[]){
            {"format", API_NAMES, "the API; by default openai", 0},
            {"text", "TEXT", "what the user says", 0},
            {"refs", NULL, "use references, to keep in a history; pins the assets", 0},
            {"inline", NULL, "send everything as data, and nothing as a URL", 0},
            {"no-vision", NULL, "the model cannot see, so an image is an error", 0},
            {"describe", NULL, "send a vision model's description of each image", 0},
            {"question", "TEXT", "what to ask that model", 0},
            {0},
        },
    .run = run,
};
