#include "cli/install/settings_file.h"

#include <errno.h>
#include <sys/stat.h>

#include "cli/install/edit.h"

enum {
    LINKS_MAX = 40
};

int settings_file_load(struct settings_file *file, const struct site *site,
                       const struct location *place, struct error *err)
{
    file->place = place;
    file->in_project = site->in_project;
    if (place->rules & (site->in_project ? PROJECT_NEEDS_SERVERS_KEY : USER_NEEDS_SERVERS_KEY))
        file->needed_key = site->host->servers_key;
    TRY(registered_read(site->host, place, site_project(site), &file->path, &file->original, err));
    file->is_missing = access(file->path.text, F_OK) < 0;
    return tree_parse(&file->tree, file->original.syntax, buf_span(&file->original.text), err);
}

void settings_file_release(struct settings_file *file)
{
    tree_release(&file->original);
    tree_release(&file->tree);
}

static bool is_edited(const struct settings_file *file)
{
    return !span_equals(buf_span(&file->original.text), buf_span(&file->tree.text));
}

/* A settings file's entry in the receipt has a member for each part that we filled, such as
 * "/hooks" or "/hooks/PreToolUse". Its value is the empty brackets that stood there, or "" if the
 * part was missing. The member "" is the whole file: its text, or null if it was missing. */

typedef int part_fn(struct settings_file *file, json_t *parts, const char *const *keys,
                    const char *name, struct error *err);

/* Visit what is not empty in the top two levels of `tree`, the inner first. Our edits fill nothing
 * deeper. */
static int visit_parts(const struct tree *tree, part_fn *visit, struct settings_file *file,
                       json_t *parts, struct error *err)
{
    struct path name;
    FOR_EACH_CHILD (outer, tree->root) {
        FOR_EACH_CHILD (inner, outer)
            if (inner->name && inner->first &&
                path_format(&name, NULL, "/%s/%s", outer->name, inner->name) == 0)
                TRY(visit(file, parts, KEYS(outer->name, inner->name), name.text, err));
        if (outer->first && path_format(&name, NULL, "/%s", outer->name) == 0)
            TRY(visit(file, parts, KEYS(outer->name), name.text, err));
    }
    return 0;
}

static bool is_blank(const struct tree *tree)
{
    return !tree->root->first && span_equals(buf_span(&tree->text), buf_span(&tree->bare));
}

static int remember_part(struct settings_file *file, json_t *parts, const char *const *keys,
                         const char *name, struct error *err)
{
    (void)err;
    const struct node *part = tree_find(&file->original, keys);
    if (!part && !keys[1])
        json_object_set_new(parts, name, json_string(""));
    else if (part && node_is_empty(part))
        json_object_set_new(parts, name, json_stringn(part->value.ptr, part->value.len));
    return 0;
}

void settings_file_remember(struct settings_file *file, json_t *receipt)
{
    if (!is_edited(file))
        return;
    json_t *known = json_object_get(receipt, file->path.text);
    json_auto_t *parts = json_is_object(known) ? json_incref(known) : json_object();
    visit_parts(&file->tree, remember_part, file, parts, NULL);
    if (is_blank(&file->original))
        json_object_set_new(parts, "",
                            file->is_missing ? json_null()
                                             : json_string(buf_text(&file->original.text)));
    if (json_object_size(parts))
        json_object_set(receipt, file->path.text, parts);
}

static int tidy_part(struct settings_file *file, json_t *parts, const char *const *keys,
                     const char *name, struct error *err)
{
    const struct node *part = tree_find(&file->tree, keys);
    struct span was = span_of(json_string_value(json_object_get(parts, name)));
    if (!node_is_empty(part))
        return 0;
    if (was.len)
        return edit_replace_text(&file->tree, part, was, err);
    bool is_needed = !was.ptr && !keys[1] && span_is(span_of(file->needed_key), keys[0]);
    return is_needed ? 0 : edit_remove_node(&file->tree, part, err);
}

int settings_file_tidy(struct settings_file *file, json_t *receipt, struct error *err)
{
    if (!is_edited(file))
        return 0;
    json_t *parts = json_object_get(receipt, file->path.text);
    TRY(visit_parts(&file->original, tidy_part, file, parts, err));
    const json_t *whole = json_object_get(parts, "");
    if (!whole || !is_blank(&file->tree))
        return 0;
    file->is_to_delete = json_is_null(whole);
    return tree_parse(&file->tree, file->tree.syntax, span_of(json_string_value(whole)), err);
}

/* Unlike realpath(), this follows a link whose target is still to be made. */
static int follow_links(struct path *path, struct error *err)
{
    for (int links = 0; links < LINKS_MAX; links++) {
        struct path target = {0};
        if (readlink(path->text, target.text, sizeof target.text - 1) < 0)
            return 0;
        struct path dir = path_parent(path->text);
        if (target.text[0] == '/')
            *path = target;
        else
            TRY(path_format(path, err, "%s/%s", dir.text, target.text));
    }
    return error_set(err, -ELOOP, "%s is a loop of links", path->text);
}

int settings_check_folder(const char *path, struct error *err)
{
    struct path dir = path_parent(path);
    while (access(dir.text, W_OK | X_OK) < 0) {
        if (errno != ENOENT || !strchr(dir.text + 1, '/'))
            return errno == ENOENT ? 0 : error_errno(err, "cannot write in %s", dir.text);
        dir = path_parent(dir.text);
    }
    return 0;
}

int settings_file_check(const struct settings_file *file, struct error *err)
{
    const char *path = file->path.text;
    if (!is_edited(file))
        return 0;
    if (access(path, W_OK) < 0 && errno != ENOENT)
        return error_errno(err, "cannot write %s", path);
    struct path target = file->path;
    TRY(follow_links(&target, err));
    TRY(settings_check_folder(target.text, err));
    if (file->is_missing ? access(path, F_OK) == 0
                         : !file_holds(target.text, buf_span(&file->original.text)))
        return error_set(err, -EAGAIN, "%s changed while this command ran; run it again", path);
    return 0;
}

int settings_file_save(const struct settings_file *file, json_t *receipt, struct error *err)
{
    if (!is_edited(file))
        return 0;
    struct path path = file->path;
    TRY(follow_links(&path, err));
    TRY(receipt_make_folders(receipt, path.text, file->in_project ? 0777 : 0700, err));
    TRY(settings_file_check(file, err));
    if (file->is_to_delete)
        return unlink(path.text) < 0 ? error_errno(err, "cannot remove %s", path.text) : 0;
    struct stat old;
    bool exists = stat(path.text, &old) == 0;
    unsigned flags = exists ? FILE_REPLACE | FILE_SHAREABLE : file->in_project ? FILE_SHAREABLE : 0;
    TRY(file_write(path.text, buf_span(&file->tree.text), flags, err));
    /* Only root can give a file away; for anyone else the file is now theirs. */
    if (exists && chown(path.text, old.st_uid, old.st_gid) < 0 && geteuid() == 0)
        return error_errno(err, "cannot keep the owner of %s", path.text);
    return 0;
}
