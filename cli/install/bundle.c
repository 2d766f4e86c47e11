#include "cli/install/bundle.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cli/install/settings_file.h"
#include "common/base/format.h"
#include "common/base/jspan.h"

#define BUNDLED_SIZE_MAX (4 * MB)

static const struct {
    const char *source;
    const char *text;
} compiled[] = {
#include "bundle.inc"
};

const struct host_file skill_files[] = {{"skill/SKILL.md", "agent-media/SKILL.md"}, {0}};

int bundle_find_folder(struct bundle *bundle, struct error *err)
{
    const struct host *host = bundle->site->host;
    return host_path(host,
                     bundle->files == skill_files ? &host->skills_folder : &host->plugins_folder,
                     site_project(bundle->site), &bundle->folder, err);
}

static json_t *fill_in(const struct bundle *bundle, const char *text)
{
    const char *const values[][2] = {
        {"@AGENT_MEDIA@", site_cli(bundle->site)},
        {"@AGENT_MEDIA_HOOK@", site_hook(bundle->site)},
        {"@AGENT_MEDIA_MODE@", bundle->guards_only ? "guard" : "full"},
    };
    CLEANUP(buf_release) struct buf out = {0};
    while (*text) {
        size_t i = 0;
        while (i < COUNT_OF(values) && strncmp(text, values[i][0], strlen(values[i][0])) != 0)
            i++;
        if (i < COUNT_OF(values)) {
            jspan_escape(&out, span_of(values[i][1]));
            text += strlen(values[i][0]);
        } else {
            buf_add_char(&out, *text++);
        }
    }
    return out.failed ? NULL : json_string_nocheck(buf_text(&out));
}

/* Add, with null, each file that the receipt says we wrote below `folder`. */
static void list_written(json_t *receipt, const char *folder, json_t *files)
{
    for (void *it = json_object_iter(receipt); it; it = json_object_iter_next(receipt, it)) {
        const char *path = json_object_iter_key(it);
        if (json_is_string(json_object_iter_value(it)) && span_starts(span_of(path), folder) &&
            !json_object_get(files, path))
            json_object_set_new(files, path, json_null());
    }
}

/* Map the path of each file to its text. A file of an earlier version that this one lacks gets
 * null. */
static int list_files(const struct bundle *bundle, json_t *files, struct error *err)
{
    for (const struct host_file *row = bundle->files; row->source; row++) {
        struct path place, path;
        TRY(path_format(&place, err, "%s/%s", bundle->folder.text, row->name));
        bool is_folder = span_ends(span_of(row->name), "/");
        if (is_folder)
            list_written(bundle->receipt, place.text, files);
        for (size_t i = 0; i < COUNT_OF(compiled); i++) {
            const char *source = compiled[i].source;
            if (fnmatch(row->source, source, FNM_PATHNAME) != 0)
                continue;
            TRY(path_format(&path, err, "%s%s", place.text,
                            is_folder ? strrchr(source, '/') + 1 : ""));
            if (json_object_set_new_nocheck(files, path.text, fill_in(bundle, compiled[i].text)))
                return error_memory(err);
        }
    }
    return 0;
}

static enum bundle_state state_of(const struct bundle *bundle, const char *path, const char *wanted)
{
    CLEANUP(buf_release) struct buf text = {0};
    int code = file_read_regular(path, 0, BUNDLED_SIZE_MAX, &text, NULL);
    if (code < 0)
        return code == -ENOENT || code == -ENOTDIR ? BUNDLE_ABSENT : BUNDLE_DIFFERENT;
    if (wanted && span_is(buf_span(&text), wanted))
        return BUNDLE_CURRENT;
    struct span hash = span_of(json_string_value(json_object_get(bundle->receipt, path)));
    return span_is(hash, format_sha256(buf_span(&text)).text) ? BUNDLE_OUTDATED : BUNDLE_DIFFERENT;
}

enum bundle_state bundle_check(const struct bundle *bundle, struct path *path)
{
    json_auto_t *files = json_object();
    if (path_format(path, NULL, "%s/%s", bundle->folder.text, bundle->files->name) < 0 ||
        list_files(bundle, files, NULL) < 0)
        return BUNDLE_ABSENT;
    const char *file;
    json_t *text;
    json_object_foreach(files, file, text)
    {
        enum bundle_state state = state_of(bundle, file, json_string_value(text));
        if (state != BUNDLE_CURRENT) {
            COPY_TEXT(path->text, file);
            return state;
        }
    }
    return BUNDLE_CURRENT;
}

static int set_aside(const char *path, bool is_dry_run, struct buf *steps, struct error *err)
{
    struct path spare;
    struct stat status;
    TRY(path_format(&spare, err, "%s.old", path));
    for (int number = 2; lstat(spare.text, &status) == 0; number++)
        TRY(path_format(&spare, err, "%s.%d.old", path, number));
    buf_printf(steps, "%s: keep the old one as %s\n", path, strrchr(spare.text, '/') + 1);
    if (!is_dry_run && rename(path, spare.text) < 0)
        return error_errno(err, "cannot set %s aside", path);
    return 0;
}

/* With no `text`, remove the file. */
static int put_file(json_t *receipt, const char *path, const char *text, struct error *err)
{
    if (!text) {
        if (unlink(path) < 0 && errno != ENOENT)
            return error_errno(err, "cannot remove %s", path);
        receipt_forget(receipt, path);
        return 0;
    }
    TRY(receipt_make_folders(receipt, path, 0777, err));
    TRY(file_write(path, span_of(text), FILE_REPLACE | FILE_SHAREABLE, err));
    json_object_set_new(receipt, path, json_string(format_sha256(span_of(text)).text));
    return 0;
}

int bundle_apply(const struct bundle *bundle, unsigned flags, struct buf *steps, struct error *err)
{
    json_auto_t *files = json_object();
    TRY(list_files(bundle, files, err));
    int changes = 0;
    const char *path;
    json_t *text;
    json_object_foreach(files, path, text)
    {
        const char *wanted = flags & BUNDLE_REMOVE ? NULL : json_string_value(text);
        enum bundle_state state = state_of(bundle, path, json_string_value(text));
        if (state == BUNDLE_ABSENT && !wanted && !(flags & BUNDLE_DRY_RUN))
            receipt_forget(bundle->receipt, path);
        if (state == (wanted ? BUNDLE_CURRENT : BUNDLE_ABSENT))
            continue;
        changes++;
        if (state == BUNDLE_DIFFERENT)
            TRY(set_aside(path, flags & BUNDLE_DRY_RUN, steps, err));
        TRY(flags & BUNDLE_DRY_RUN ? settings_check_folder(path, err)
                                   : put_file(bundle->receipt, path, wanted, err));
    }
    return changes;
}
