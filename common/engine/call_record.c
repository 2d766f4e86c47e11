/* A record is fields that each end with a NUL: the conversation and the folder, then the id, form
 * and path of each expansion. */
#include "common/engine/call_record.h"

#include <fcntl.h>

#include "common/base/ascii.h"
#include "common/store/folder.h"

static bool record_path(const struct config *config, const char *call_id, struct path *path)
{
    for (const char *c = call_id; *c; c++)
        if (!ascii_is_alnum(*c) && *c != '_' && *c != '-')
            return false;
    return config->dir && *call_id &&
           path_format(path, NULL, "%s/" CALL_FILE_PREFIX "%s", config->dir, call_id) == 0;
}

void call_record_enable(const struct config *config)
{
    struct path dir;
    if (store_path(config, CALLS_DIR, &dir, NULL) == 0)
        file_make_dirs(dir.text, 0700, NULL);
}

static void add_field(struct buf *record, const char *text)
{
    buf_add_text(record, text ? text : "");
    buf_add_char(record, '\0');
}

void call_record_write(const struct config *config, const char *call_id,
                       const struct call_site *site, const struct expansions *expansions)
{
    struct path path;
    if (!record_path(config, call_id, &path))
        return;
    CLEANUP(closep) int fd = open(path.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    CLEANUP(buf_release) struct buf record = {0};
    add_field(&record, site->conversation);
    add_field(&record, site->worktree.text);
    for (size_t i = 0; expansions && i < expansions->count; i++) {
        add_field(&record, expansions->items[i].id);
        add_field(&record, reference_form_name(expansions->items[i].form));
        add_field(&record, expansions->items[i].path);
    }
    if (record.failed || file_write_fd(fd, path.text, buf_span(&record), NULL) < 0)
        unlink(path.text);
}

bool call_record_read(const struct config *config, const char *call_id, struct call_site *site,
                      struct expansions *expansions)
{
    struct path path;
    CLEANUP(buf_release) struct buf record = {0};
    if (!record_path(config, call_id, &path) ||
        file_read_regular(path.text, O_NOFOLLOW, MB, &record, NULL) < 0)
        return false;
    struct span rest = buf_span(&record);
    struct span name, worktree;
    if (!span_next(&rest, '\0', &name) || !name.len || !span_next(&rest, '\0', &worktree) ||
        !span_copy(name, site->conversation, SCOPE_SIZE) ||
        !span_copy(worktree, site->worktree.text, PATH_MAX))
        return false;
    for (struct span id, form_name, copy; span_next(&rest, '\0', &id) &&
                                          span_next(&rest, '\0', &form_name) &&
                                          span_next(&rest, '\0', &copy);)
        for (enum reference_form form = FORM_DATA_URI; form < FORM_COUNT; form++)
            if (span_is(form_name, reference_form_name(form)))
                expansions_add(expansions, id.ptr, form, copy.len ? copy.ptr : NULL);
    return true;
}

void call_record_remove(const struct config *config, const char *call_id)
{
    struct path path;
    if (record_path(config, call_id, &path))
        unlink(path.text);
}
