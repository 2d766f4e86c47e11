#include "cli/scrub/format.h"

#include <sys/stat.h>

#include "common/base/limits.h"

const struct format *const formats[] = {&claude_format, &codex_format, NULL};

/* ---- The places in an entry ---- */

void walk_leave_out(struct walk *walk, struct span span)
{
    struct place text = {.kind = PLACE_TEXT, .span = span_between(walk->text_start, span.ptr)};
    if (text.span.len >= PAYLOAD_CHARS_MIN)
        BUF_PUSH(walk->places, text);
    walk->text_start = span_end(span);
}

void walk_add(struct walk *walk, struct place place)
{
    walk_leave_out(walk, place.span);
    /* A short copy does no harm. A short block that is sent may be an empty one. */
    if (!place.is_copy || place.span.len >= PAYLOAD_CHARS_MIN)
        BUF_PUSH(walk->places, place);
}

/* NOLINTNEXTLINE(misc-no-recursion): jspan_parse() has bounded the depth. */
static void walk_into(const struct format *format, struct walk *walk, struct span container)
{
    for (struct jspan_iter it = jspan_iterate(container); jspan_next(&it);)
        if (format->visit(walk, &it))
            walk_into(format, walk, it.value);
}

void format_find_places(const struct format *format, const struct entry *entry, struct buf *places)
{
    buf_truncate(places, 0);
    struct walk walk = {entry, places, entry->text.ptr};
    walk_into(format, &walk, entry->text);
    walk_leave_out(&walk, span_tail(entry->text, 0));
}

/* ---- Tool calls ---- */

const char *tool_calls_remember(struct tool_calls *calls, struct span id, struct span tool)
{
    struct tool_call *call = &calls->ring[calls->count++ % TOOL_CALLS_KEPT];
    jspan_copy(id, call->id, sizeof call->id);
    return jspan_copy(tool, call->tool, sizeof call->tool) ? call->tool : NULL;
}

const char *tool_calls_recall(const struct tool_calls *calls, struct span id)
{
    for (size_t i = 0; i < TOOL_CALLS_KEPT; i++)
        if (*calls->ring[i].id && span_is(jspan_inner(id), calls->ring[i].id))
            return calls->ring[i].tool;
    return NULL;
}

/* ---- Finding files ---- */

int format_home(const struct format *format, struct path *home, struct error *err)
{
    const struct host *host = host_named(format->host);
    const char *moved = getenv(host->home_variable);
    const char *user = getenv("HOME");
    if (moved && *moved)
        return path_format(home, err, "%s", moved);
    return path_format(home, err, "%s/%s", user ? user : "~", host->project_folder);
}

void paths_add(struct buf *paths, const char *path)
{
    buf_add(paths, (struct span){path, strlen(path) + 1});
}

int paths_add_entries(struct buf *paths, const char *dir, struct error *err)
{
    struct dirent **entries;
    int count = scandir(dir, &entries, NULL, alphasort);
    if (count < 0)
        return error_errno(err, "cannot list %s", dir);
    for (int i = 0; i < count; i++) {
        if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
            buf_printf(paths, "%s/%s%c", dir, entries[i]->d_name, '\0');
        free(entries[i]);
    }
    free(entries);
    return buf_check(paths, err);
}

/* NOLINTNEXTLINE(misc-no-recursion): links are not followed, so PATH_MAX bounds the depth. */
int paths_add_below(struct buf *paths, const char *dir, const char *suffix, struct error *err)
{
    CLEANUP(buf_release) struct buf entries = {0};
    TRY(paths_add_entries(&entries, dir, err));
    for (struct span rest = buf_span(&entries), path; span_next(&rest, '\0', &path);) {
        struct stat status;
        if (span_ends(path, "/tool-results") || lstat(path.ptr, &status) < 0)
            continue;
        if (S_ISDIR(status.st_mode))
            TRY(paths_add_below(paths, path.ptr, suffix, err));
        else if (span_ends(path, suffix))
            paths_add(paths, path.ptr);
    }
    return buf_check(paths, err);
}
