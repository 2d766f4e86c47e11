#include "hook/claude/saved.h"

#include <sys/stat.h>

#include "common/base/clock.h"
#include "common/media/formats.h"
#include "hook/shared/result.h"

enum {
    BLOBS_MAX = 8,
    REMARKS_SIZE_MAX = 64 * 1024, /* a larger result is not searched for saved blobs */
    JUST_SAVED_MS = 60 * 1000,
};

bool saved_find_folder(const struct event *event, struct path *folder)
{
    struct span transcript = span_of(event->transcript.text);
    return span_ends(transcript, ".jsonl") &&
           span_copy(span_head(transcript, transcript.len - strlen(".jsonl")), folder->text,
                     sizeof folder->text);
}

/* Is `path` in the folder PROJECT/ID/tool-results? */
static bool is_result_of(const char *project, struct span id, const char *path)
{
    struct path results;
    struct stat own, named;
    return path_format(&results, NULL, "%s/%.*s/tool-results", project, SPAN_ARGS(id)) == 0 &&
           lstat(results.text, &own) == 0 && S_ISDIR(own.st_mode) &&
           stat(path_parent(path).text, &named) == 0 && own.st_dev == named.st_dev &&
           own.st_ino == named.st_ino;
}

/* With --no-session-persistence there is no transcript, and the results go in a folder with a
 * random id that no event names. So accept a file that was just written, if its folder has no
 * transcript either. */
static bool is_unsaved_result(const struct event *event, const char *project, const char *path)
{
    struct path folder = path_parent(path_parent(path).text);
    struct span id = span_after_last(span_of(folder.text), '/');
    struct path transcript;
    struct stat status;
    return access(event->transcript.text, F_OK) < 0 && id.len == strlen(event->session) &&
           is_result_of(project, id, path) &&
           path_format(&transcript, NULL, "%s/%.*s.jsonl", project, SPAN_ARGS(id)) == 0 &&
           access(transcript.text, F_OK) < 0 && lstat(path, &status) == 0 &&
           clock_now() - status.st_mtime * SECOND_MS < JUST_SAVED_MS;
}

/* `conversation` is ~/.claude/projects/PROJECT/ID. Its temporary files are in
 * /tmp/claude-UID/PROJECT/ID, which is safe only if nobody else could have made that folder. */
static void set_temporary_folder(struct event *event, struct span conversation)
{
    const char *base = getenv("CLAUDE_CODE_TMPDIR");
    base = base && *base ? base : getenv("TMPDIR");
    struct span id = span_after_last(conversation, '/');
    struct span project = span_after_last(span_between(conversation.ptr, id.ptr - 1), '/');
    struct path root;
    struct stat status;
    if (path_format(&root, NULL, "%s/claude-%lu", base && *base ? base : "/tmp",
                    (unsigned long)geteuid()) == 0 &&
        lstat(root.text, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
        !(status.st_mode & 077))
        path_format(&event->copies_folder, NULL, "%s/%.*s/%.*s/agent-media", root.text,
                    SPAN_ARGS(project), SPAN_ARGS(id));
}

void saved_set_copies_folder(struct event *event)
{
    struct path conversation;
    if (!span_has(event->input, REFERENCE_PREFIX) || !saved_find_folder(event, &conversation) ||
        *conversation.text != '/')
        return;
    if (event->role != TOOL_SHELL)
        path_format(&event->copies_folder, NULL, "%s/tool-results", conversation.text);
    /* With --no-session-persistence there is no transcript, and the results are elsewhere. */
    if (event->role == TOOL_SHELL || access(event->transcript.text, F_OK) < 0)
        set_temporary_folder(event, span_of(conversation.text));
}

bool saved_is_own_file(const struct call *call, const char *path)
{
    struct path conversation;
    if (*path != '/' || !saved_find_folder(&call->event, &conversation))
        return false;
    struct path project = path_parent(conversation.text);
    return is_result_of(project.text, span_after_last(span_of(conversation.text), '/'), path) ||
           is_unsaved_result(&call->event, project.text, path);
}

/* Copy what stands between `opening` and `closing`, and return what follows; or absent. */
static struct span copy_between(struct span text, const char *opening, const char *closing,
                                struct path *path)
{
    struct span inside = text_between(text, opening, closing);
    if (!inside.ptr || !span_copy(inside, path->text, sizeof path->text))
        return NO_SPAN;
    return text_after(text_after(text, opening), closing);
}

/* `remark` ends with a line end. */
static bool read_image_source(const struct call *call, struct span remark, struct buf *bytes)
{
    static const char OPENING[] = "[Image: source: ";
    struct path path;
    if (span_starts(remark, OPENING) &&
        (copy_between(remark, OPENING, ", original ", &path).ptr ||
         copy_between(remark, OPENING, "]\n", &path).ptr) &&
        result_read_saved(call, path.text, bytes) && media_format_prove(buf_span(bytes)))
        return true;
    buf_release(bytes);
    return false;
}

void saved_read_image(const struct call *call, struct span next_block, struct buf *bytes)
{
    CLEANUP(buf_release) struct buf remark = {0};
    if (next_block.len <= 2 * PATH_MAX)
        add_json_strings(&remark, jspan_get(next_block, "text"), "\n");
    read_image_source(call, buf_span(&remark), bytes);
}

/* Store the next blob that `*rest` names. False when there is none. */
static bool store_next_blob(struct call *call, struct span *rest)
{
    struct path type, path;
    *rest = copy_between(*rest, "] Binary content (", ",", &type);
    *rest = copy_between(*rest, ") saved to ", "\n", &path);
    if (!rest->ptr)
        return false;
    /* The client may have shrunk an image that a background call returned. The next line then names
     * the original. */
    CLEANUP(buf_release) struct buf bytes = {0};
    if (!read_image_source(call, *rest, &bytes) && !result_read_saved(call, path.text, &bytes))
        return true;
    char parents[PARENTS_SIZE];
    expansions_list_ids(&call->expansions, parents);
    struct origin origin = {
        .source = call->event.tool, .parents = parents, .declared_type = span_of(type.text)};
    struct asset asset;
    if (store_put(call->store, &call->scope, buf_span(&bytes), &origin, &asset, NULL) == 0)
        call_say(call,
                 "For other tools, the saved %s is agent-media:%s/base64, /data-uri or /path.",
                 asset.media.mime, asset.id);
    return true;
}

void saved_store_blobs(struct call *call, struct span json)
{
    if (json.len > REMARKS_SIZE_MAX || !span_has(json, "Binary content ("))
        return;
    CLEANUP(buf_release) struct buf lines = {0};
    add_json_strings(&lines, json, "\n");
    struct span rest = buf_span(&lines);
    for (int count = 0; count < BLOBS_MAX && store_next_blob(call, &rest);)
        count++;
}

enum saved_layout saved_parse_notice(struct span escaped, struct path *path)
{
    if (!span_starts(escaped, "Error: result ("))
        return SAVED_NOT;
    CLEANUP(buf_release) struct buf quoted = {0};
    CLEANUP(buf_release) struct buf notice = {0};
    buf_printf(&quoted, "\"%.*s\"", SPAN_ARGS(escaped));
    jspan_unescape(&notice, jspan_whole(buf_span(&quoted)));
    struct span layout = copy_between(buf_span(&notice), " saved to ", ".\nFormat: ", path);
    if (!layout.ptr)
        return SAVED_NOT;
    if (span_starts(layout, "JSON array"))
        return SAVED_BLOCKS;
    return span_starts(layout, "JSON") ? SAVED_STRUCTURED : SAVED_TEXT;
}
