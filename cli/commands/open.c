#include "cli/shared/context.h"
#include "cli/shared/subprocess.h"
#include "cli/web/gallery/web_file.h"
#include "common/store/folder.h"

/* The viewer for an SVG or a web page is a browser, which would run its scripts. The harmless form
 * goes among the gallery's files, so that it is deleted with the asset. */
static int write_harmless(struct context *context, const struct asset *asset, struct path *path)
{
    struct error *err = &context->err;
    CLEANUP(buf_release) struct buf bytes = {0};
    CLEANUP(picture_release) struct picture file = {0};
    TRY(store_read(context->store, asset, &bytes, err));
    TRY(web_file_make(buf_span(&bytes), &asset->media, &file, err));
    TRY(path_format(path, err, "%s/" GALLERIES_DIR "/opened/" GALLERY_FILES_DIR "/%s-%s",
                    context->config.dir, asset->sha256,
                    web_file_name(asset->id, &file.media).text));
    TRY(file_make_dirs(path_parent(path->text).text, 0700, err));
    return file_write(path->text, file.bytes, FILE_REPLACE | FILE_UNSYNCED, err);
}

static int open_asset(struct context *context, struct asset *asset)
{
    struct path path;
    /* Some viewers can save changes, so none is given the blob itself. */
    TRY(media_type_is_text(span_of(asset->media.mime))
            ? write_harmless(context, asset, &path)
            : store_copy_path(context->store, asset, &path, &context->err));
    puts(path.text);
    fflush(stdout);
    return subprocess_open(path.text, &context->err);
}

const struct command command_open = {
    .name = "open",
    .group = GROUP_ASSETS,
    .operands = "ID...",
    .summary = "show assets in the system's viewer",
    .details = "The viewer gets a copy, whose path is printed. An SVG is wrapped so that its\n"
               "scripts cannot run, and a web page is shown as plain text.",
    .act_on = open_asset,
};
