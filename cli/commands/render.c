#include <errno.h>
#include <jansson.h>

#include "cli/shared/context.h"
#include "cli/shared/files.h"
#include "cli/shared/output.h"
#include "cli/web/gallery/web_file.h"
#include "cli/web/render/document.h"
#include "cli/web/render/media_folder.h"
#include "cli/web/render/render.h"

enum format {
    FORMAT_UNKNOWN,
    FORMAT_MARKDOWN,
    FORMAT_HTML
};

static enum format format_of_name(const char *path)
{
    struct span name = span_of(path);
    if (span_ends_nocase(name, ".md") || span_ends_nocase(name, ".markdown"))
        return FORMAT_MARKDOWN;
    bool is_html = span_ends_nocase(name, "html") || span_ends_nocase(name, ".htm");
    return is_html ? FORMAT_HTML : FORMAT_UNKNOWN;
}

static enum format format_of_input(const struct context *context, struct span page,
                                   const char *output)
{
    const char *given = context_flag(context, "format");
    if (given)
        return strcmp(given, "markdown") == 0 ? FORMAT_MARKDOWN : FORMAT_HTML;
    enum format named = format_of_name(context->operands[0]);
    if (named != FORMAT_UNKNOWN)
        return named;
    /* Markdown too may start with a tag. */
    bool is_html = span_starts(span_trim(span_skip_bom(page)), "<") &&
                   format_of_name(output) != FORMAT_MARKDOWN;
    return is_html ? FORMAT_HTML : FORMAT_MARKDOWN;
}

static int check_output_name(struct context *context, enum format input, const char *output)
{
    if (input == FORMAT_HTML && format_of_name(output) == FORMAT_MARKDOWN)
        return error_set(&context->err, -EINVAL,
                         "HTML cannot be converted to Markdown; name a .html file, not %s", output);
    if (web_name_is_media(output))
        return error_set(&context->err, -EINVAL,
                         "render writes Markdown or HTML; name a .md or .html file, not %s",
                         output);
    return 0;
}

static bool is_same_folder(const char *a, const char *b)
{
    struct path real_a;
    struct path real_b;
    return realpath(a, real_a.text) && realpath(b, real_b.text) &&
           strcmp(real_a.text, real_b.text) == 0;
}

static void warn_unless_utf8(struct span page, const char *path)
{
    json_auto_t *checked = json_stringn(page.ptr, page.len);
    if (page.len && !checked)
        output_warning("%s is not UTF-8, so some of its letters will be wrong in the page; save it "
                       "as UTF-8",
                       files_input_name(path));
}

static int convert_to_html(struct buf *page, const char *output, struct error *err)
{
    CLEANUP(buf_release) struct buf markdown = buf_take(page);
    struct span name = span_after_last(span_of(output), '/');
    struct span stem = span_head(name, name.len - span_after_last(name, '.').len - 1);
    return document_from_markdown(buf_span(&markdown), stem, page, err);
}

static int run(struct context *context)
{
    struct error *err = &context->err;
    const char *output = context_flag(context, "output") ? context_flag(context, "output") : "-";
    CLEANUP(buf_release) struct buf page = {0};
    TRY(files_read_text(context->operands[0], &page, err));
    enum format format = format_of_input(context, buf_span(&page), output);
    TRY(check_output_name(context, format, output));
    TRY(files_check_writable(output, context_flag(context, "force"), err));

    bool is_file = strcmp(output, "-") != 0;
    struct path source_dir = path_parent(context->operands[0]);
    struct path files_dir;
    TRY(media_folder_of(output, &files_dir, err));
    struct render_options options = {
        .store = context->store,
        .scope = &context->scope,
        .is_markdown = format == FORMAT_MARKDOWN,
        .becomes_html = format == FORMAT_MARKDOWN && format_of_name(output) == FORMAT_HTML,
        .source_dir = source_dir.text,
        .stays_there = is_same_folder(source_dir.text, path_parent(output).text),
        .files_dir = is_file && !context_flag(context, "inline") ? files_dir.text : NULL,
        .force = context_flag(context, "force"),
    };
    if (options.becomes_html)
        warn_unless_utf8(buf_span(&page), context->operands[0]);
    CLEANUP(buf_release) struct buf rendered = {0};
    struct render_missing missing;
    TRY(render_page(&options, buf_span(&page), &rendered, &missing, err));
    if (options.becomes_html)
        TRY(convert_to_html(&rendered, output, err));
    TRY(files_write(output, buf_span(&rendered), options.force, err));
    if (is_file && !missing.references && !missing.files)
        media_folder_prune(files_dir.text, buf_span(&rendered), context->operands[0]);
    else if (is_file && files_is_dir(files_dir.text))
        output_warning("no old media was removed from %s, since it may hold the last copy of what "
                       "is missing",
                       files_dir.text);
    if (missing.references)
        return error_set(err, -ENOENT,
                         "the page was written, but %zu of its references did not resolve",
                         missing.references);
    return 0;
}

const struct command command_render = {
    .name = "render",
    .group = GROUP_FILTERS,
    .operands = "FILE",
    .summary = "turn the references in Markdown or HTML into working images",
    .details =
        "With -o report.md, the media goes in report_files/ beside the page, and media that\n"
        "the report no longer uses is removed from there. Without -o, the page is printed\n"
        "with its media inside it. Local pictures are carried along in the same way.\n"
        "Markdown is converted to HTML when OUT ends in .html. A reference that does not\n"
        "resolve is marked as missing in the page, and the exit status is 1.",
    .flags =
        (const struct flag[]){
            {"output", "OUT", "write the page here, not to stdout", 'o'},
            {"inline", NULL, "put the media in the page, as data URIs", 0},
            {"format", "markdown|html", "the format of FILE, if its name does not show it", 0},
            {"force", NULL, "replace existing files", 'f'},
            {0},
        },
    .run = run,
};
