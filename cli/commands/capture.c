#include "common/engine/capture/capture.h"
#include "cli/s3/publish.h"
#include "cli/shared/context.h"
#include "cli/shared/files.h"
#include "cli/shared/output.h"
#include "common/hosts/host.h"

static int filter(struct context *context, const struct capture_options *options, struct span input)
{
    CLEANUP(capture_result_release) struct capture_result result = {0};
    TRY(capture_run(options, &(struct capture_input){input, INPUT_ANY}, 1, &result, &context->err));
    CLEANUP(buf_release) struct buf output = {0};
    splice_apply(&result.edits, input, &output);
    TRY(buf_check(&output, &context->err));
    output_bytes(buf_span(&output));
    fflush(stdout);
    if (result.legend.len)
        fprintf(stderr, "%s\n", buf_text(&result.legend));

    struct output_limit limit = (options->host ? options->host : &unknown_host)->shell;
    capture_record_savings(context->store, &result, output_received(limit, input.len),
                           output_received(limit, output.len + result.legend.len));
    return 0;
}

static int run(struct context *context)
{
    const char *path = context->operand_count ? context->operands[0] : "-";
    const char *source = context_flag(context, "source");
    bool lacks_shell = context_flag(context, "no-shell");
    struct path file;
    bool is_file = files_is_regular(path) && realpath(path, file.text);
    struct capture_options options = {
        .store = context->store,
        .scope = &context->scope,
        .source = source ? source : "capture",
        .host = host_of_environment(NULL),
        .stem = strcmp(path, "-") != 0 ? span_after_last(span_of(path), '/').ptr : NULL,
        .is_from_file = is_file,
        .original = is_file ? file.text : NULL,
        .links = context_flag(context, "links"),
        .blocks = context_flag(context, "keep-blocks") ? BLOCK_KEEP : BLOCK_REPLACE,
        .legend = {LEGEND_RESULT, .lacks_shell = lacks_shell, .may_lack_server = !lacks_shell},
    };
    /* The input may be the only copy, so a bucket that is not set up is no reason to drop it: the
     * upload fails, the private reference stays, and the legend says why. */
    if (context_flag(context, "public")) {
        options.publish = publish_captured;
        options.context = context->store;
    }
    CLEANUP(buf_release) struct buf input = {0};
    TRY(files_read_text(path, &input, &context->err));
    return filter(context, &options, buf_span(&input));
}

const struct command command_capture = {
    .name = "capture",
    .group = GROUP_FILTERS,
    .operands = "[FILE]",
    .summary = "store the media in text or JSON, and leave references",
    .details = "Reads FILE or stdin: text, JSON or JSON Lines. Every other byte reaches stdout as\n"
               "it was. A legend, which tells a model what each reference is, goes to stderr.",
    .flags =
        (const struct flag[]){
            {"public", NULL, "publish the media, and leave URLs", 0},
            {"keep-blocks", NULL, "store media content blocks, but leave them in place", 0},
            {"links", NULL, "turn signed media URLs into references too", 0},
            {"no-shell", NULL, "write the legend for a model with inspect_media and no shell", 0},
            {"source", "TOOL", "record this as the tool that made the media", 0},
            {0},
        },
    .run = run,
};
