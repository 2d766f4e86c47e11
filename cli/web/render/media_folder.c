#include "cli/web/render/media_folder.h"

#include <fcntl.h>
#include <jansson.h>

#include "cli/shared/files.h"
#include "cli/shared/output.h"
#include "cli/web/gallery/web_file.h"
#include "common/base/format.h"
#include "common/base/limits.h"
#include "common/base/url.h"

enum {
    HASH_LEN = 12
};

int media_folder_of(const char *page_path, struct path *dir, struct error *err)
{
    struct span stem = span_of(page_path);
    struct span name = span_after_last(stem, '/');
    struct span extension = span_after_last(name, '.');
    if (extension.len + 1 < name.len)
        stem.len -= extension.len + 1;
    return path_format(dir, err, "%.*s_files", SPAN_ARGS(stem));
}

int media_folder_add(const char *dir, const char *name, struct span bytes, bool force,
                     struct buf *url, struct error *err)
{
    struct path path;
    TRY(path_format(&path, err, "%s/%.*s/%s", dir, HASH_LEN, format_sha256(bytes).text, name));
    if (!file_holds(path.text, bytes))
        TRY(files_write(path.text, bytes, force, err));
    size_t parent_len = strlen(dir) - span_after_last(span_of(dir), '/').len;
    url_escape_path(url, span_of(path.text + parent_len));
    return buf_check(url, err);
}

/* NULL for a symbolic link, since pages that we cannot see may use the folder that it leads to. */
static DIR *open_real_dir(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd < 0 ? NULL : fdopendir(fd);
}

static bool next_entry(DIR *entries, const char *dir, struct path *path)
{
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            path_format(path, NULL, "%s/%s", dir, entry->d_name) == 0)
            return true;
    return false;
}

static const char *base_name(const char *path)
{
    return span_after_last(span_of(path), '/').ptr;
}

/* Take from the set `unused` each name that `page_path` mentions, if that may be a page. */
static void spare_what_is_used(json_t *unused, const char *page_path, const char *dir)
{
    if (!json_object_size(unused) || !files_is_regular(page_path) || web_name_is_media(page_path))
        return;
    CLEANUP(buf_release) struct buf text = {0};
    struct error why;
    if (file_read_regular(page_path, 0, EVENT_SIZE_MAX, &text, &why) < 0) {
        output_warning("old media was left in %s, in case a page uses it: %s", dir, why.text);
        json_object_clear(unused);
    }
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe(unused, next, name, value)
    {
        if (!span_has(buf_span(&text), name))
            continue;
        output_warning("%s/%s was kept, because %s still uses it", dir, name, page_path);
        json_object_del(unused, name);
    }
}

static bool is_as_we_wrote_it(const char *path, const char *hash)
{
    CLEANUP(buf_release) struct buf bytes = {0};
    return strlen(hash) == HASH_LEN &&
           file_read_regular(path, O_NOFOLLOW, EVENT_SIZE_MAX, &bytes, NULL) == 0 &&
           span_starts(span_of(format_sha256(buf_span(&bytes)).text), hash);
}

static void remove_if_ours(const char *dir, const char *name)
{
    struct path folder;
    if (path_format(&folder, NULL, "%s/%s", dir, name) < 0)
        return;
    CLEANUP(closedirp) DIR *files = open_real_dir(folder.text);
    struct path ours;
    size_t matches = 0;
    for (struct path file; next_entry(files, folder.text, &file);)
        if (is_as_we_wrote_it(file.text, name) && matches++ == 0)
            ours = file;
    /* Of two with the same bytes, either may be a copy that the user made. */
    if (matches != 1 || unlink(ours.text) < 0 || rmdir(folder.text) < 0)
        output_warning("the report does not use %s, but it is not as render wrote it, so it was "
                       "kept; delete it if it should not be shared",
                       folder.text);
}

static bool page_mentions(struct span page, const char *name)
{
    CLEANUP(buf_release) struct buf escaped = {0};
    url_escape(&escaped, span_of(name));
    return span_has(page, name) || span_find(page, buf_span(&escaped));
}

void media_folder_prune(const char *dir, struct span page, const char *source_path)
{
    json_auto_t *unused = json_object();
    CLEANUP(closedirp) DIR *entries = open_real_dir(dir);
    for (struct path entry; next_entry(entries, dir, &entry);)
        if (*base_name(entry.text) != '.' && !page_mentions(page, base_name(entry.text)))
            json_object_set_new(unused, base_name(entry.text), json_null());
    if (!json_object_size(unused))
        return;

    struct path parent = path_parent(dir);
    CLEANUP(closedirp) DIR *neighbours = opendir(parent.text);
    if (!neighbours)
        return;
    spare_what_is_used(unused, source_path, dir);
    for (struct path file; next_entry(neighbours, parent.text, &file);)
        spare_what_is_used(unused, file.text, dir);
    for (void *it = json_object_iter(unused); it; it = json_object_iter_next(unused, it))
        remove_if_ours(dir, json_object_iter_key(it));
    rmdir(dir); /* which fails unless it is now empty */
}
