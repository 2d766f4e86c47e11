#include <errno.h>

#include "cli/s3/uploads.h"
#include "cli/shared/context.h"
#include "cli/shared/files.h"
#include "cli/shared/output.h"

struct new_content {
    struct sha256_text sha256;
    const char *id;
    struct error *err;
};

/* A chosen id is for an edited version, which the next call sends unseen. If the edit matched
 * nothing, that call must not go ahead as though it had. */
static int refuse_same_content(void *context, const struct asset *known)
{
    const struct new_content *content = context;
    if (strcmp(known->sha256, content->sha256.text) != 0 || strcmp(known->id, content->id) == 0)
        return 0;
    return error_set(content->err, -EEXIST,
                     "%s was not made, because the content is exactly that of %s. Check your edit, "
                     "or use that id",
                     content->id, known->id);
}

static int read_file(struct context *context, const char *path, struct buf *bytes,
                     struct origin *origin)
{
    struct error *err = &context->err;
    int code = files_read(path, (size_t)context->config.asset_max, bytes, err);
    if (code == -EFBIG)
        return error_wrap(err, code, "raise AGENT_MEDIA_MAX_MB to add this");
    TRY(code);
    if (!bytes->len)
        return error_set(err, -EINVAL, "%s is empty", files_input_name(path));
    struct span file_name = span_after_last(span_of(path), '/');
    origin->stem = span_is(file_name, "-") ? "input" : NULL;
    origin->file_name = origin->stem ? NULL : path;
    origin->declared_type = span_of(media_type_of_extension(span_after_last(file_name, '.')));
    return 0;
}

/* `added` collects the assets for --json, and is NULL without it. */
static int add(struct context *context, const char *what, bool is_object, json_t *added)
{
    struct error *err = &context->err;
    struct origin origin = {
        .source = "add",
        .file_name = what,
        .pinned = context->scope.is_person || context_flag(context, "pin"),
        .id = context_flag(context, "id"),
    };
    CLEANUP(buf_release) struct buf bytes = {0};
    TRY(is_object ? uploads_read(context->store, &context->scope, what, &bytes, err)
                  : read_file(context, what, &bytes, &origin));
    if (origin.id) {
        struct new_content content = {format_sha256(buf_span(&bytes)), origin.id, err};
        TRY(store_list(context->store, &context->scope, 0, refuse_same_content, &content, err));
    }
    struct asset asset;
    TRY(store_put(context->store, &context->scope, buf_span(&bytes), &origin, &asset, err));
    const char *name = context_flag(context, "name");
    if (name) {
        bool move = context_flag(context, "force");
        int code = store_name(context->store, &context->scope, &asset, name, move, err);
        if (code < 0)
            return error_wrap(err, code, "it was added as %s, but could not be given that name",
                              asset.id);
        TRY(context_find(context, name, &asset));
    }
    if (added)
        json_array_append_new(added, asset_to_json(&asset));
    else
        puts(asset.id);
    return 0;
}

static int check_usage(const struct context *context, int count)
{
    const char *name = context_flag(context, "name");
    const char *id = context_flag(context, "id");
    if (!count)
        return context_usage_error(context, "expected FILE... or --object KEY");
    if ((name || id) && count > 1)
        return context_usage_error(context, "--%s is for one file", name ? "name" : "id");
    /* A chosen id has the shape of those that we make, so that it is not mistaken for a name. */
    if (id && !(reference_is_id(span_of(id)) && reference_id_is_generated(id)))
        return context_usage_error(context, "an id is a word, _ and eight hexadecimal digits, "
                                            "as in notes_3f8a9c21");
    return name ? context_check_name(context, name) : 0;
}

static int run(struct context *context)
{
    int object_count = 0;
    while (context_flag_at(context, "object", object_count))
        object_count++;
    TRY(check_usage(context, context->operand_count + object_count));

    json_auto_t *added = context_flag(context, "json") ? json_array() : NULL;
    for (char **path = context->operands; *path; path++)
        context_carry_on(context, add(context, *path, false, added));
    for (int i = 0; i < object_count; i++)
        context_carry_on(context, add(context, context_flag_at(context, "object", i), true, added));
    return added ? output_json(json_incref(added), &context->err) : 0;
}

const struct command command_add = {
    .name = "add",
    .group = GROUP_ASSETS,
    .operands = "[FILE...]",
    .summary = "store files, and print their ids",
    .details = "What you add from your own terminal is pinned, so it never expires, and every\n"
               "conversation in the project can use it.\n"
               "A FILE of - is stdin.",
    .flags =
        (const struct flag[]){
            {"name", "NAME", "also give it this name", 0},
            {"id", "ID", "give it this unused id, and not a random one", 0},
            {"force", NULL, "take the name from another asset", 'f'},
            {"pin", NULL, "pin it, even if an agent adds it or --scope is given", 0},
            {"object", "KEY", "add an object that was uploaded under a grant", 0},
            FLAG_JSON,
            {0},
        },
    .run = run,
};
