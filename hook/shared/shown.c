#include "hook/shared/shown.h"

#include <stdio.h>

#include "common/base/clock.h"
#include "common/store/folder.h"

#define REPEAT_WINDOW_MS (120 * SECOND_MS)

struct shown {
    char sha256[SHA256_TEXT_SIZE]; /* "" if the model asked to see the last image */
    char tool[sizeof(((struct event *)0)->tool)];
    char call_id[sizeof(((struct event *)0)->call_id)];
    int64_t time;
};

static bool find_file(const struct call *call, struct path *path)
{
    char agent[sizeof call->event.session + sizeof call->event.agent];
    snprintf(agent, sizeof agent, "%s/%s", call->event.session, call->event.agent);
    return (call->adapter->reports_compaction || call->adapter->reports_last_image) &&
           call->config->dir && !call->options->dry_run &&
           path_format(path, NULL, "%s/" CALL_FILE_PREFIX "shown-%s", call->config->dir,
                       format_sha256(span_of(agent)).text) == 0;
}

static void save(const struct path *path, const struct shown *shown)
{
    if (file_make_dirs(path_parent(path->text).text, 0700, NULL) == 0)
        file_write(path->text, (struct span){(const char *)shown, sizeof *shown},
                   FILE_REPLACE | FILE_UNSYNCED, NULL);
}

bool shown_recall(const struct call *call, struct sha256_text *repeatable)
{
    const struct event *event = &call->event;
    struct path path;
    CLEANUP(buf_release) struct buf bytes = {0};
    if (!find_file(call, &path) ||
        file_read_regular(path.text, 0, sizeof(struct shown), &bytes, NULL) < 0 ||
        bytes.len != sizeof(struct shown))
        return false;
    const struct shown *last = BUF_ITEMS(&bytes, struct shown);
    /* The host may have compacted or rewound the conversation since, or shown another image. */
    if (call->adapter->reports_last_image && strcmp(last->call_id, event->last_image_call) != 0)
        return false;
    int64_t now = clock_now();
    /* The same call id means that the hook is running twice for one call, so this is no repeat. */
    if (call->config->skip_repeats && last->time <= now && last->time >= now - REPEAT_WINDOW_MS &&
        strcmp(last->tool, event->tool) == 0 && strcmp(last->call_id, event->call_id) != 0)
        COPY_TEXT(repeatable->text, last->sha256);
    return true;
}

void shown_remember(const struct call *call, const struct capture_result *captured)
{
    const struct finding *last = NULL;
    for (size_t i = 0; i < captured->count; i++)
        if (captured->findings[i].kind == FOUND_NATIVE)
            last = &captured->findings[i];
    struct path path;
    if (!last || !find_file(call, &path))
        return;
    struct shown shown = {.time = clock_now()};
    COPY_TEXT(shown.sha256, last->omitted ? "" : last->asset.sha256);
    COPY_TEXT(shown.tool, call->event.tool);
    COPY_TEXT(shown.call_id, call->event.call_id);
    save(&path, &shown);
}

void shown_interrupt(const struct call *call)
{
    struct path path;
    if (find_file(call, &path) && access(path.text, F_OK) == 0)
        save(&path, &(struct shown){0});
}

void shown_forget(const struct call *call)
{
    struct path path;
    if (find_file(call, &path))
        unlink(path.text);
}
