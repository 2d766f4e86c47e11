#include "common/engine/expand/expand.h"

#include <errno.h>

#include "cli/shared/context.h"
#include "cli/shared/files.h"
#include "common/base/jspan.h"
#include "common/base/limits.h"
#include "common/engine/document.h"

/* The file that is being replaced serves as the original, unless --like names another. */
static int read_original(struct context *context, const char *output, struct buf *original)
{
    const char *like = context_flag(context, "like");
    if (like)
        return files_read(like, EVENT_SIZE_MAX, original, &context->err);
    int code = output ? file_read_regular(output, 0, EVENT_SIZE_MAX, original, &context->err) : 0;
    return code == -ENOENT || code == -EINVAL ? 0 : code;
}

static int expand(const struct expand_options *options, struct span input, struct splice *edits,
                  struct error *err)
{
    /* The original's spelling already has the escapes that the document needs. */
    if (options->original.len)
        return expand_text(options, input, edits, err);
    for (struct document document = document_of(input); document_next(&document);)
        TRY((document.part_is_json ? expand_json : expand_text)(options, document.part, edits,
                                                                err));
    return 0;
}

static int expand_call(const struct expand_options *options, struct span input,
                       struct splice *edits, struct error *err)
{
    struct span arguments = jspan_whole(input);
    if (!jspan_is_object(arguments))
        return error_set(err, -EINVAL, "with --arguments, the input must be one JSON object");
    return expand_arguments(options, arguments, edits, err);
}

static int run(struct context *context)
{
    struct error *err = &context->err;
    const char *path = context_flag(context, "output");
    path = path && strcmp(path, "-") != 0 ? path : NULL;
    CLEANUP(buf_release) struct buf input = {0};
    CLEANUP(buf_release) struct buf original = {0};
    TRY(files_read_text(context->operand_count ? context->operands[0] : "-", &input, err));
    TRY(read_original(context, path, &original));
    /* That is all that a command earlier in the pipeline gives when it fails. */
    if (path && !input.len)
        return error_set(err, -ENODATA, "the input is empty, so %s was left as it is", path);

    CLEANUP(buf_release) struct buf report = {0};
    const struct expand_options options = {.store = context->store,
                                           .scope = &context->scope,
                                           .path = path,
                                           .original = buf_span(&original),
                                           .writes_plain = context_flag(context, "plain"),
                                           .report = path ? &report : NULL};
    CLEANUP(splice_release) struct splice edits = {0};
    TRY((context_flag(context, "arguments") ? expand_call : expand)(&options, buf_span(&input),
                                                                    &edits, err));
    CLEANUP(buf_release) struct buf output = {0};
    splice_apply(&edits, buf_span(&input), &output);
    TRY(buf_check(&output, err));
    TRY(files_write(path ? path : "-", buf_span(&output), true, err));
    if (report.len)
        fprintf(stderr, "%s.\n", buf_text(&report));
    return 0;
}

const struct command command_expand = {
    .name = "expand",
    .group = GROUP_FILTERS,
    .operands = "[FILE]",
    .summary = "turn the references in text or JSON back into media",
    .details = "Reads FILE or stdin, and writes stdout. If a reference does not resolve, nothing\n"
               "is written. To replace a file use -o, since the shell's > empties it first.",
    .flags =
        (const struct flag[]){
            {"output", "PATH", "replace this file, whole or not at all; implies --like", 'o'},
            {"like", "ORIGINAL", "wrap and escape the media as this file does", 0},
            {"plain", NULL, "write the media on one line, without escapes", 0},
            {"arguments", NULL, "read a tool call's arguments, and protect the file they name", 0},
            {0},
        },
    .run = run,
};
