#include <errno.h>

#include "cli/shared/context.h"
#include "cli/shared/files.h"

static int choose_path(const char *typed, const struct asset *asset, struct path *path,
                       struct error *err)
{
    bool has_slash = span_ends(span_of(typed), "/");
    if (!has_slash && !files_is_dir(typed))
        return path_format(path, err, "%s", typed);
    return path_format(path, err, "%s%s%s.%s", typed, has_slash ? "" : "/",
                       *asset->name ? asset->name : asset->id, asset->media.extension);
}

/* A name with no extension, or one that we do not know, claims no type. */
static int check_extension(const char *path, const struct asset *asset, struct error *err)
{
    struct span name = span_after_last(span_of(path), '/');
    struct span extension = span_after_last(name, '.');
    const char *type = extension.len < name.len ? media_type_of_extension(extension) : NULL;
    if (!type || !asset->media.recognised || !media_type_is_binary(span_of(type)) ||
        strcmp(asset->media.mime, "application/zip") == 0 || /* which many formats are inside */
        span_is_nocase(extension, asset->media.extension) || strcmp(type, asset->media.mime) == 0)
        return 0;
    return error_set(
        err, -EINVAL, "%s is %s, and is not converted; save it as %.*s%s, or use 'agent-media cat'",
        asset->id, asset->media.mime, (int)(extension.ptr - path), path, asset->media.extension);
}

static int save(struct context *context, struct asset *asset)
{
    struct error *err = &context->err;
    CLEANUP(buf_release) struct buf bytes = {0};
    TRY(store_read(context->store, asset, &bytes, err));
    struct path path;
    TRY(choose_path(context->operands[1], asset, &path, err));
    TRY(check_extension(path.text, asset, err));
    TRY(files_write(path.text, buf_span(&bytes), context_flag(context, "force"), err));
    if (strcmp(path.text, context->operands[1]) != 0)
        puts(path.text);
    return 0;
}

const struct command command_save = {
    .name = "save",
    .group = GROUP_ASSETS,
    .operands = "ID PATH",
    .summary = "copy an asset to a file",
    .details = "If PATH is a folder, the file is named after the asset, and its path is printed.",
    .flags = (const struct flag[]){{"force", NULL, "replace an existing file", 'f'}, {0}},
    .act_on = save,
};
