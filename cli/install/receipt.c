#include "cli/install/receipt.h"

#include <errno.h>

#include "common/base/jdoc.h"

static int find_receipt(struct path *path, struct error *err)
{
    const char *home = getenv("HOME");
    if (!home || !*home)
        return error_set(err, -ENOENT, "HOME is not set");
    return path_format(path, err, "%s/.local/state/agent-media/installed.json", home);
}

json_t *receipt_load(void)
{
    struct path path;
    json_auto_t *saved = find_receipt(&path, NULL) == 0 ? json_load_file(path.text, 0, NULL) : NULL;
    return json_is_object(saved) ? json_incref(saved) : json_object();
}

int receipt_save(const json_t *receipt, struct error *err)
{
    struct path path;
    json_auto_t *saved = receipt_load();
    if (!receipt || json_equal(receipt, saved))
        return 0;
    TRY(find_receipt(&path, err));
    if (!json_object_size(receipt)) {
        if (unlink(path.text) < 0)
            return error_errno(err, "cannot remove %s", path.text);
        rmdir(path_parent(path.text).text);
        return 0;
    }
    CLEANUP(buf_release) struct buf text = {0};
    jdoc_dump(&text, receipt, JSON_INDENT(2) | JSON_SORT_KEYS);
    buf_add_char(&text, '\n');
    TRY(buf_check(&text, err));
    TRY(file_make_dirs(path_parent(path.text).text, 0700, err));
    return file_write(path.text, buf_span(&text), FILE_REPLACE, err);
}

int receipt_make_folders(json_t *receipt, const char *path, mode_t mode, struct error *err)
{
    for (struct path dir = path_parent(path); dir.text[1] && access(dir.text, F_OK) < 0;
         dir = path_parent(dir.text))
        json_object_set_new(receipt, dir.text, json_true());
    return file_make_dirs(path_parent(path).text, mode, err);
}

void receipt_forget(json_t *receipt, const char *path)
{
    struct path at;
    COPY_TEXT(at.text, path);
    do {
        json_object_del(receipt, at.text);
        at = path_parent(at.text);
    } while ((json_is_true(json_object_get(receipt, at.text)) ||
              span_ends(span_of(at.text), "/skills/agent-media")) &&
             (rmdir(at.text) == 0 || errno == ENOENT));
}
