/* The tools that take a path: add_media, publish_media and save_media. We run outside the host's
 * permission checks, so a model gets only the folder that the host works in. A relative path starts
 * there. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "cli/mcp/tool.h"
#include "cli/s3/publish.h"
#include "common/base/clock.h"

#define PROPERTY_ASSET_ID PROPERTY("asset_id", "string", "An id, a name or a whole reference")
#define PROPERTY_FILE_PATH PROPERTY("file_path", "string", "A media file inside the project")

static int find_project(const struct caller *caller, struct path *project, struct error *err)
{
    const char *dir = *caller->worktree.text ? caller->worktree.text : host_project_dir(".");
    if (!realpath(dir, project->text))
        return error_errno(err, "cannot find the project folder %s", dir);
    if (strcmp(project->text, "/") == 0)
        return error_set(err, -EPERM,
                         "the host started this server in /, which is not a project; use the "
                         "agent-media command in a shell");
    return 0;
}

/* ---- Reading ---- */

/* Store a regular file of the project as `call->asset`, provided that its bytes are media. */
static int store_file(struct tool_call *call, const char *typed)
{
    struct error *err = &call->err;
    struct path project, joined, path;
    TRY(find_project(&call->caller, &project, err));
    TRY(path_format(&joined, err, "%s/%s", typed[0] == '/' ? "" : project.text, typed));
    /* One message whether or not the file exists, which is not the model's to learn. */
    if (!realpath(joined.text, path.text) || !path_is_within(path.text, project.text))
        return error_set(err, -EACCES, "there is no file %s inside the project, %s", typed,
                         project.text);
    CLEANUP(buf_release) struct buf bytes = {0};
    TRY(file_read_regular(path.text, O_NOFOLLOW, (size_t)call->config->asset_max, &bytes, err));

    /* By its bytes alone, since any file can be given any name; and any file can be zipped. */
    struct media media;
    media_identify(store_identifier(call->store), buf_span(&bytes), NO_SPAN, &media);
    if (!media.recognised || strcmp(media.mime, "application/zip") == 0)
        return error_set(
            err, -EINVAL,
            "%s is not an image, audio, video or document file, and this tool takes only those",
            typed);
    struct origin origin = {.source = call->tool->name, .file_name = typed};
    return store_put(call->store, &call->caller.scope, buf_span(&bytes), &origin, &call->asset,
                     err);
}

static int give_name(struct tool_call *call, const char *name)
{
    const struct scope *scope = &call->caller.scope;
    int code = store_name(call->store, scope, &call->asset, name, false, &call->err);
    if (code < 0)
        return error_wrap(&call->err, code, "it was added as %s, but could not be given that name",
                          call->asset.id);
    return store_find(call->store, scope, name, &call->asset, &call->err);
}

static int add(struct tool_call *call)
{
    const char *path = NULL;
    const char *name = NULL;
    TRY(tool_text(call, "file_path", true, &path));
    TRY(tool_text(call, "name", false, &name));
    if (name && !reference_is_id(span_of(name)))
        return error_set(&call->err, -EINVAL, "a name is 1 to 32 characters of a-z, 0-9 and _");
    TRY(store_file(call, path));
    if (name)
        TRY(give_name(call, name));
    json_t *use =
        json_sprintf("Give a tool " REFERENCE_PREFIX
                     "%s/base64 where it wants base64, or the same with /data-uri or /path.",
                     call->asset.id);
    tool_reply_json(call, json_pack("{ssso}", "asset_id", call->asset.id, "use", use));
    return 0;
}

// clang-format off
const struct tool tool_add = {
    .name = "add_media",
    .title = "Add a media file",
    .description = "Store a media file from the project and get its asset_id. Then give another "
        "tool agent-media:ID/base64, /data-uri or /path, and it gets the real thing.",
    .properties = PROPERTY_FILE_PATH ","
        PROPERTY("name", "string", "An alias for the id: up to 32 characters of a-z, 0-9 and _"),
    .required = "\"file_path\"",
    .run = add,
};
// clang-format on

/* A file is stored first, so that what a person approves cannot change before it is sent. */
static int propose(struct tool_call *call, struct buf *question)
{
    const char *id = NULL;
    const char *path = NULL;
    TRY(tool_text(call, "asset_id", false, &id));
    TRY(tool_text(call, "file_path", false, &path));
    if (!id == !path)
        return error_set(&call->err, -EINVAL, "give either asset_id or file_path");
    TRY(publish_check_settings(call->config, &call->err));
    TRY(id ? tool_find(call, id, &call->asset) : store_file(call, path));
    buf_printf(question, "Upload %s (", path ? path : call->asset.id);
    asset_summarise(question, &call->asset);
    buf_printf(question, ") to the bucket %s? Anyone with the URL will be able to download it.",
               call->config->s3.bucket);
    return 0;
}

static int publish(struct tool_call *call)
{
    CLEANUP(buf_release) struct buf url = {0};
    int64_t expires_at = 0;
    TRY(publish_asset(call->store, &call->asset, &url, &expires_at, &call->err));
    tool_reply_json(call,
                    json_pack("{ssssss?}", "asset_id", call->asset.id, "url", buf_text(&url),
                              "url_expires_at", expires_at ? clock_format(expires_at).text : NULL));
    return 0;
}

const struct tool tool_publish = {
    .name = "publish_media",
    .title = "Publish media",
    .description = "Upload stored media, or a media file from the project, to the user's bucket "
                   "and get a URL that others can open. The user must agree. Afterwards, "
                   "agent-media:ID/url in another tool's input stands for that URL.",
    .properties = PROPERTY_ASSET_ID "," PROPERTY_FILE_PATH,
    .reaches_out = true,
    .slow = true,
    .propose = propose,
    .run = publish,
};

/* ---- Writing ---- */

/* What follows the project folder in an absolute path, which may reach that folder by a link. */
static const char *below_project(const char *typed, const struct path *project)
{
    for (const char *slash = typed; (slash = strchr(slash + 1, '/'));) {
        struct path prefix;
        struct path real;
        if (span_copy(span_between(typed, slash), prefix.text, sizeof prefix.text) &&
            realpath(prefix.text, real.text) && strcmp(real.text, project->text) == 0)
            return slash + 1;
    }
    return NULL;
}

static int descend(struct path *path, struct span name, bool may_be_hidden, struct error *err)
{
    if (!name.len || span_is(name, "."))
        return 0;
    if (span_is(name, ".."))
        return error_set(err, -EACCES, "the path has .. in it; give one inside the project");
    if (span_is_nocase(name, "workflows") && span_ends(span_of(path->text), "/.github"))
        return error_set(err, -EACCES,
                         ".github/workflows is for automation; choose another folder");
    if (name.ptr[0] == '.' && !may_be_hidden)
        return error_set(err, -EACCES, "%.*s is hidden; choose a visible name", SPAN_ARGS(name));
    struct path parent = *path;
    TRY(path_format(path, err, "%s/%.*s", parent.text, SPAN_ARGS(name)));
    struct stat status;
    if (lstat(path->text, &status) == 0 && S_ISLNK(status.st_mode))
        return error_set(err, -ELOOP, "%s is a symbolic link; choose a path without one",
                         path->text);
    return 0;
}

/* Write a new file, and the folders that it needs. No part of its path below the project may be
 * hidden or a link, since that is where settings, hooks and the ways out are. An image may go in
 * .github/, outside its workflows/. */
static int create_file(const struct caller *caller, const char *typed, struct span bytes,
                       bool is_image, struct path *path, struct error *err)
{
    TRY(find_project(caller, path, err));
    struct span rest = span_of(typed[0] == '/' ? below_project(typed, path) : typed);
    if (!rest.ptr || typed[0] == '~')
        return error_set(err, -EACCES, "%s is outside the project; give a path inside %s", typed,
                         path->text);
    size_t top = strlen(path->text);
    for (struct span name; span_next(&rest, '/', &name);) /* README pictures live in .github/ */
        TRY(descend(path, name, is_image && !path->text[top] && span_is(name, ".github"), err));
    TRY(file_make_dirs(path_parent(path->text).text, 0777, err));
    int code = file_write(path->text, bytes, FILE_SHAREABLE, err);
    if (code == -EEXIST)
        return error_set(err, code, "%s already exists; choose a new name", path->text);
    return code;
}

/* Bytes from anywhere must not become a script or a setting by the name that they are given. */
static int check_extension(const char *typed, const struct asset *asset, struct error *err)
{
    struct span name = span_after_last(span_of(typed), '/');
    struct span extension = span_has(name, ".") ? span_after_last(name, '.') : SPAN("");
    const char *type = media_type_of_extension(extension);
    if (span_is_nocase(extension, asset->media.extension) ||
        (type && strcmp(type, asset->media.mime) == 0))
        return 0;
    return error_set(err, -EINVAL, "%s is %s, so the path must end with .%s", asset->id,
                     asset->media.mime, asset->media.extension);
}

static int save(struct tool_call *call)
{
    const char *typed = NULL;
    const char *id = NULL;
    TRY(tool_text(call, "path", true, &typed));
    TRY(tool_text(call, "asset_id", true, &id));
    TRY(tool_find(call, id, &call->asset));
    CLEANUP(buf_release) struct buf bytes = {0};
    TRY(store_read(call->store, &call->asset, &bytes, &call->err));
    TRY(check_extension(typed, &call->asset, &call->err));
    struct path path;
    bool is_image = strcmp(media_kind(call->asset.media.mime), "image") == 0;
    TRY(create_file(&call->caller, typed, buf_span(&bytes), is_image, &path, &call->err));

    CLEANUP(buf_release) struct buf text = {0};
    buf_printf(&text, "Saved " REFERENCE_PREFIX "%s (", call->asset.id);
    asset_summarise(&text, &call->asset);
    buf_printf(&text, ") as %s", path.text);
    tool_reply_text(call, &text);
    return 0;
}

// clang-format off
const struct tool tool_save = {
    .name = "save_media",
    .title = "Save media to a file",
    .description = "Write stored media to a new file inside the project. It never overwrites.",
    .properties = PROPERTY_ASSET_ID ","
        PROPERTY("path", "string", "With the type's own extension, and in no hidden folder but .github"),
    .required = "\"asset_id\",\"path\"",
    .run = save,
};
// clang-format on
