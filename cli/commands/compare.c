
#include "cli/imaging/compare.h"
#include "cli/shared/context.h"
#include "cli/shared/files.h"
#include "cli/shared/output.h"
#include "common/base/limits.h"

/* An id has no dot or slash, so a mistyped path is reported as a missing file. */
static bool names_file(const char *operand)
{
    char id[ID_SIZE];
    return reference_read_id(operand, id, NULL) < 0 ||
           (access(operand, F_OK) == 0 && !files_is_dir(operand));
}

static int load(struct context *context, const char *operand, struct compared_image *image)
{
    struct buf *bytes = &image->bytes;
    if (names_file(operand)) {
        TRY(files_read(operand, EVENT_SIZE_MAX, bytes, &context->err));
        media_identify(store_identifier(context->store), buf_span(bytes), NO_SPAN, &image->media);
        COPY_TEXT(image->name, files_input_name(operand));
    } else {
        struct asset asset;
        TRY(context_find(context, operand, &asset));
        TRY(store_read(context->store, &asset, bytes, &context->err));
        image->media = asset.media;
        COPY_TEXT(image->name, asset.id);
    }
    return 0;
}

static int choose_type(struct context *context, const char *output, const char **type)
{
    struct span extension = span_after_last(span_of(output), '.');
    *type = media_type_of_extension(extension);
    if (!*type)
        *type = "image/png";
    if (!types_include("image/png image/jpeg", *type))
        return context_usage_error(context,
                                   "the picture is PNG or JPEG, so its name cannot end in .%.*s",
                                   SPAN_ARGS(extension));
    return 0;
}

static int print_text(const struct comparison *comparison, FILE *out, struct error *err)
{
    CLEANUP(buf_release) struct buf text = {0};
    comparison_summarise(&text, comparison);
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct region *region = &comparison->changes.regions[i];
        buf_printf(&text, "\n%2zu. x=%u y=%u width=%u height=%u", i + 1, region->x, region->y,
                   region->width, region->height);
    }
    fprintf(out, "%s\n", buf_text(&text));
    return buf_check(&text, err);
}

static int run(struct context *context)
{
    struct error *err = &context->err;
    const char *output = context_flag(context, "output");
    bool force = context_flag(context, "force");
    bool is_piped = output && strcmp(output, "-") == 0;
    if (is_piped && context_flag(context, "json"))
        return context_usage_error(context, "the picture and --json cannot both go to stdout");
    struct image_limits limits = IMAGE_LIMITS_OF_MODELS;
    limits.max_bytes = EVENT_SIZE_MAX;
    if (output) {
        TRY(choose_type(context, output, &limits.types));
        TRY(files_check_writable(output, force, err));
    }

    CLEANUP(comparison_release) struct comparison comparison = {0};
    TRY(load(context, context->operands[BEFORE], &comparison.images[BEFORE]));
    TRY(load(context, context->operands[AFTER], &comparison.images[AFTER]));
    TRY(comparison_run(&comparison, output ? &limits : NULL, err));
    if (output)
        TRY(files_write(output, comparison.picture.bytes, force, err));
    if (context_flag(context, "json"))
        return output_json(comparison_to_json(&comparison), err);
    return print_text(&comparison, is_piped ? stderr : stdout, err);
}

const struct command command_compare = {
    .name = "compare",
    .group = GROUP_ASSETS,
    .operands = "BEFORE AFTER",
    .summary = "say whether two images differ, and where",
    .details = "Each is an id or a file. Compression noise is ignored. The exit status is 0\n"
               "whether or not they differ, so a script should read \"different\" from --json.",
    .flags =
        (const struct flag[]){
            {"output", "FILE", "draw the changes, before beside after, as PNG or JPEG", 'o'},
            {"force", NULL, "replace an existing file", 'f'},
            FLAG_JSON,
            {0},
        },
    .run = run,
};
