/* Claude Code's transcripts: ~/.claude/projects/FOLDER/SESSION.jsonl, and its subagents' under
 * SESSION/. The API gets the `message` of each user and assistant entry, and each attachment. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <uuid/uuid.h>

#include "cli/scrub/transcript.h"
#include "common/base/ascii.h"
#include "common/base/format.h"
#include "common/base/system.h"

/* ---- Entries ---- */

static bool is_turn(const struct entry *entry)
{
    return jspan_is(entry->type, "user") || jspan_is(entry->type, "assistant");
}

/* Other agents also write "user" entries with a session id, but keep their content elsewhere. */
static bool recognises(const struct entry *entry)
{
    static const char *const own_types[] = {"attachment", "queue-operation", "summary",
                                            "file-history-snapshot", NULL};
    return span_matches_any(entry->type, jspan_is, own_types) ||
           (is_turn(entry) && jspan_get(entry->message, "content").ptr);
}

static void identify(const struct entry *entry, struct transcript *transcript)
{
    /* The client resumes by the file's name, and a fork's first lines may carry its parent's id. */
    if (!*transcript->session) {
        span_copy(span_after_last(span_of(transcript->path.text), '/'), transcript->session,
                  UUID_LENGTH + 1);
        uuid_t parsed;
        if (uuid_parse(transcript->session, parsed) != 0)
            jspan_copy(entry->session_id, transcript->session, sizeof transcript->session);
    }
    if (!*transcript->cwd.text)
        jspan_copy(entry->cwd, transcript->cwd.text, sizeof transcript->cwd.text);

    /* The id of the latest reply shows which cloud serves it. Notes of errors have other ids. */
    if (!jspan_is(entry->type, "assistant"))
        return;
    struct span id = jspan_inner(jspan_get(entry->message, "id"));
    if (span_starts(id, "msg_"))
        COPY_TEXT(transcript->provider, span_starts(id, "msg_bdrk_")   ? "amazon-bedrock"
                                        : span_starts(id, "msg_vrtx_") ? "google-vertex-anthropic"
                                                                       : "");
}

static bool is_compaction(const struct entry *entry)
{
    return jspan_is(entry->subtype, "compact_boundary");
}

static struct span sent_part(const struct entry *entry)
{
    if (is_turn(entry))
        return entry->message;
    if (entry->rendered.ptr)
        return entry->rendered;
    bool is_hook_log = jspan_is(jspan_get(entry->attachment, "type"), "hook_success");
    return is_hook_log ? jspan_get(entry->attachment, "content") : entry->attachment;
}

static bool is_copy(const struct entry *entry, struct span span)
{
    return !span_holds(entry->attachment, span) && !span_holds(entry->rendered, span) &&
           !(is_turn(entry) && span_holds(entry->message, span));
}

static bool visit(struct walk *walk, const struct jspan_iter *item)
{
    if (!jspan_is_object(item->value))
        return true;
    struct span type = jspan_get(item->value, "type");
    struct place place = {PLACE_BLOCK, item->value, .is_copy = is_copy(walk->entry, item->value)};
    /* A tool's input, also a server-side tool's, is only data, whatever it looks like. */
    if (span_ends(jspan_inner(type), "tool_use"))
        return false;
    if (jspan_is(type, "thinking") || jspan_is(type, "redacted_thinking"))
        place.kind = PLACE_THINKING;
    else if (!media_block_read(item->value, &place.block))
        return true;
    /* A block that is the only form its parent takes, such as a fetched PDF, cannot become text. */
    if (item->in_object && jspan_get(item->value, "source").ptr)
        walk_leave_out(walk, item->value);
    else
        walk_add(walk, place);
    return false;
}

static const char *source(struct tool_calls *calls, const struct entry *entry)
{
    const char *tool = entry->tool.ptr ? tool_calls_remember(calls, NO_SPAN, entry->tool) : NULL;
    struct span content = jspan_get(entry->message, "content");
    for (struct jspan_iter it = jspan_iterate(content); jspan_next(&it);) {
        struct span type = jspan_get(it.value, "type");
        if (jspan_is(type, "tool_result"))
            return tool_calls_recall(calls, jspan_get(it.value, "tool_use_id"));
        if (jspan_is(type, "tool_use"))
            tool =
                tool_calls_remember(calls, jspan_get(it.value, "id"), jspan_get(it.value, "name"));
    }
    if (tool)
        return tool;
    return jspan_is(entry->type, "user") ? "pasted" : entry->attachment.ptr ? "attachment" : NULL;
}

/* ---- Finding a project's transcripts ---- */

/* The client cuts a longer folder name here, and adds a dash and a hash of its own. */
enum {
    FOLDER_NAME_MAX = 200
};

/* The client writes a dash for each UTF-16 code unit that is no ASCII letter or digit. */
static void folder_name(const char *dir, struct buf *name)
{
    for (const unsigned char *at = (const unsigned char *)dir; *at; at++) {
        if (ascii_is_alnum(*at))
            buf_add_char(name, (char)*at);
        else if ((*at & 0xC0) != 0x80)
            buf_add_text(name, *at >= 0xF0 ? "--" : "-");
    }
}

static bool is_folder_for(struct span folder, struct span name)
{
    if (name.len <= FOLDER_NAME_MAX)
        return span_equals(folder, name);
    return folder.len > FOLDER_NAME_MAX &&
           span_equals(span_head(folder, FOLDER_NAME_MAX), span_head(name, FOLDER_NAME_MAX));
}

/* Add the entries of one of the client's folders, which need not exist. */
static int list_folder(struct span client_dir, const char *name, struct buf *paths,
                       struct error *err)
{
    struct path dir;
    TRY(path_format(&dir, err, "%.*s/%s", SPAN_ARGS(client_dir), name));
    int code = paths_add_entries(paths, dir.text, err);
    return code == -ENOMEM ? code : 0;
}

static int locate(const char *dir, struct buf *paths, struct error *err)
{
    struct path home;
    CLEANUP(buf_release) struct buf name = {0};
    CLEANUP(buf_release) struct buf folders = {0};
    TRY(format_home(&claude_format, &home, err));
    TRY(list_folder(span_of(home.text), "projects", &folders, err));
    folder_name(dir, &name);
    for (struct span rest = buf_span(&folders), folder; span_next(&rest, '\0', &folder);)
        if (is_folder_for(span_after_last(folder, '/'), buf_span(&name)))
            TRY(paths_add_below(paths, folder.ptr, ".jsonl", err));
    return 0;
}

/* ---- Whether a conversation is open ----
 *
 * The client opens a transcript only while it appends, so an open file proves little. It lists
 * each running process in sessions/PID.json, beside the projects/ folder. */

/* A record outlives a client that was killed, and its pid may since have been given to another. */
static bool started_at_other_time(pid_t pid, struct span recorded)
{
    unsigned long long start = system_process_start(pid);
    char text[24];
    snprintf(text, sizeof text, "%llu", start);
    return start && jspan_is_string(recorded) && !jspan_is(recorded, text);
}

/* A client in a container that shares this folder has a pid that means nothing here. */
static bool is_in_other_namespace(struct span domain)
{
    char ours[64];
    return span_has(domain, "pid:[") &&
           !(system_pid_namespace(ours, sizeof ours) && span_has(domain, ours));
}

static int check_session_file(const struct transcript *transcript, const char *path,
                              struct error *err)
{
    CLEANUP(buf_release) struct buf text = {0};
    if (file_read_regular(path, 0, MB, &text, NULL) < 0)
        return 0;
    struct span record = jspan_whole(buf_span(&text));
    int64_t pid = jspan_integer(jspan_get(record, "pid"), 0);
    if (!jspan_is(jspan_get(record, "sessionId"), transcript->session) || pid <= 0 || pid > INT_MAX)
        return 0;
    if (is_in_other_namespace(jspan_get(record, "pidDomain")))
        return error_set(err, -EBUSY,
                         "%s may be in use in a container; if it is not, delete %s and try again",
                         transcript->path.text, path);
    if ((kill((pid_t)pid, 0) < 0 && errno == ESRCH) ||
        started_at_other_time((pid_t)pid, jspan_get(record, "procStart")))
        return 0;
    return error_set(err, -EBUSY,
                     "%s is in use by Claude Code (process %" PRId64
                     "); close that conversation and try again",
                     transcript->path.text, pid);
}

static int check_sessions(const struct transcript *transcript, struct span config_dir,
                          struct error *err)
{
    const char *caller = getenv("CLAUDE_CODE_SESSION_ID");
    if (caller && *caller && strcmp(caller, transcript->session) == 0)
        return error_set(err, -EBUSY,
                         "%s is in use by this conversation; close it, and scrub from a terminal",
                         transcript->path.text);
    CLEANUP(buf_release) struct buf files = {0};
    TRY(list_folder(config_dir, "sessions", &files, err));
    for (struct span rest = buf_span(&files), file; span_next(&rest, '\0', &file);)
        if (span_ends(file, ".json"))
            TRY(check_session_file(transcript, file.ptr, err));
    return 0;
}

/* SESSION.jsonl is the conversation, and SESSION/ holds its subagents'. */
static bool leads_to(const struct transcript *transcript, const char *folder, const char *suffix)
{
    struct path path;
    struct path real;
    return path_format(&path, NULL, "%s/%s%s", folder, transcript->session, suffix) == 0 &&
           realpath(path.text, real.text) && path_is_within(transcript->path.text, real.text);
}

static int check_idle(const struct transcript *transcript, struct error *err)
{
    const char *path = transcript->path.text;
    struct path home;
    CLEANUP(buf_release) struct buf folders = {0};
    TRY(format_home(&claude_format, &home, err));
    TRY(list_folder(span_of(home.text), "projects", &folders, err));
    /* Links may lead there from projects/, as when conversations are kept in a synced folder. */
    for (struct span rest = buf_span(&folders), folder; span_next(&rest, '\0', &folder);)
        if (leads_to(transcript, folder.ptr, ".jsonl") || leads_to(transcript, folder.ptr, ""))
            TRY(check_sessions(transcript, span_of(home.text), err));
    /* It may be under another CLAUDE_CONFIG_DIR than ours. */
    for (const char *at = path; (at = strstr(at, "/projects/")); at++)
        TRY(check_sessions(transcript, span_between(path, at), err));
    return 0;
}

const struct format claude_format = {
    .host = "claude-code",
    .locate = locate,
    .recognises = recognises,
    .identify = identify,
    .is_compaction = is_compaction,
    .sent_part = sent_part,
    .visit = visit,
    .source = source,
    .check_idle = check_idle,
};
