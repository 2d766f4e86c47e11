/* Codex's transcripts, which it calls rollouts: ~/.codex/sessions/Y/M/D/rollout-TIME-ID.jsonl.
 *
 * The first entry is `session_meta`. The API gets the payload of each `response_item`, and after a
 * compaction the history in the `compacted` entry. An `event_msg` is only for the screen.
 *
 * A rollout whose `history_mode` is "paginated" is addressed by byte offset, from two places:
 * - Codex's index of it in SQLite, which Codex builds again when the rows are missing;
 * - the first line of each fork, which does not copy its parent's history but points into it.
 * So a rollout shrinks only if it has no fork and we can delete its rows from the index that Codex
 * uses. In any other, lines keep their length. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "cli/scrub/transcript.h"
#include "cli/shared/files.h"
#include "common/store/schema.h"

#define INDEX_NAME "thread_history_1.sqlite"

enum {
    INDEX_WAIT_MS = 10000,
};

/* ---- Entries ---- */

static bool recognises(const struct entry *entry)
{
    return jspan_is(entry->type, "session_meta") && jspan_get(entry->payload, "id").ptr;
}

/* A subagent has a thread of its own, but shares the session. Any later `session_meta` is a
 * parent's, in copied history. */
static void identify(const struct entry *entry, struct transcript *transcript)
{
    if (*transcript->session || !recognises(entry))
        return;
    struct span meta = entry->payload;
    jspan_copy(jspan_get(meta, "id"), transcript->thread, sizeof transcript->thread);
    if (!jspan_copy(jspan_get(meta, "session_id"), transcript->session, sizeof transcript->session))
        COPY_TEXT(transcript->session, transcript->thread);
    jspan_copy(jspan_get(meta, "cwd"), transcript->cwd.text, sizeof transcript->cwd.text);
    jspan_copy(jspan_get(meta, "model_provider"), transcript->provider,
               sizeof transcript->provider);
    struct span mode = jspan_get(meta, "history_mode");
    transcript->has_offsets = jspan_is_string(mode) && !jspan_is(mode, "legacy");
}

static bool is_compaction(const struct entry *entry)
{
    return jspan_is(entry->type, "compacted");
}

static struct span sent_part(const struct entry *entry)
{
    return jspan_is(entry->type, "response_item") || is_compaction(entry) ? entry->payload
                                                                          : NO_SPAN;
}

/* Where the API expects a URL or bytes, a reference would make it refuse the conversation. */
static bool takes_no_reference(struct span key)
{
    return span_ends(key, "url\"") || jspan_is(key, "file_data") || jspan_is(key, "data") ||
           jspan_is(key, "encrypted_content");
}

static bool visit(struct walk *walk, const struct jspan_iter *item)
{
    struct place place = {PLACE_BLOCK, item->value,
                          .is_copy = !span_holds(sent_part(walk->entry), item->value)};
    if (jspan_is_array(item->value) && jspan_is(item->key, "images") &&
        span_has(span_head(item->value, KB), "\"data:")) {
        place.kind = PLACE_URL_LIST; /* which Codex sends again if the prompt is edited */
        walk_add(walk, place);
    } else if (media_block_read(item->value, &place.block)) {
        walk_add(walk, place);
    } else if (jspan_is_string(item->value) && takes_no_reference(item->key)) {
        walk_leave_out(walk, item->value);
    } else {
        return true;
    }
    return false;
}

static const char *source(struct tool_calls *calls, const struct entry *entry)
{
    struct span id, name, role, item, whole;
    const struct jspan_field fields[] = {
        {"call_id", &id}, {"name", &name}, {"role", &role}, {"item", &item}, {0}};
    struct span payload = entry->payload;
    if (!jspan_is_object(payload) || jspan_parse(&payload, &whole, fields, NULL) < 0)
        return NULL;
    if (!name.ptr)
        name = jspan_get(item, "tool");
    const char *tool =
        name.ptr ? tool_calls_remember(calls, id, name) : tool_calls_recall(calls, id);
    return tool ? tool : jspan_is(role, "user") ? "pasted" : NULL;
}

/* ---- Finding rollouts ---- */

static const char *const folders[] = {"sessions", "archived_sessions"};

/* Codex compresses old rollouts, to NAME.jsonl.zst. */
static int list_rollouts(const char *home, const char *suffix, struct buf *paths, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        struct path dir;
        TRY(path_format(&dir, err, "%s/%s", home, folders[i]));
        if (files_is_dir(dir.text))
            TRY(paths_add_below(paths, dir.text, suffix, err));
    }
    return 0;
}

/* The payload of a rollout's first line, which `reader` then holds. Absent if it cannot be read. */
static struct span read_meta(const char *path, struct reader *reader)
{
    CLEANUP(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    reader_release(reader);
    *reader = (struct reader){.fd = fd, .name = path, .size = UINT64_MAX};
    return reader_next(reader, NULL) > 0 && reader->count ? reader->entries->payload : NO_SPAN;
}

static int locate(const char *dir, struct buf *paths, struct error *err)
{
    struct path home;
    CLEANUP(buf_release) struct buf all = {0};
    CLEANUP(reader_release) struct reader reader = {0};
    TRY(format_home(&codex_format, &home, err));
    TRY(list_rollouts(home.text, ".jsonl", &all, err));
    for (struct span rest = buf_span(&all), path; span_next(&rest, '\0', &path);)
        if (jspan_is(jspan_get(read_meta(path.ptr, &reader), "cwd"), dir))
            paths_add(paths, path.ptr);
    return buf_check(paths, err);
}

/* The Codex folder that a rollout lies in, which may not be ours. False for a copy kept elsewhere.
 */
static bool find_home(const struct transcript *transcript, struct path *home)
{
    for (*home = path_parent(transcript->path.text); home->text[1];) {
        struct span name = span_after_last(span_of(home->text), '/');
        bool is_found = span_is(name, folders[0]) || span_is(name, folders[1]);
        *home = path_parent(home->text);
        if (is_found)
            return true;
    }
    return false;
}

/* Codex locks a file that is named after the thread for as long as it has the thread open. */
static int check_idle(const struct transcript *transcript, struct error *err)
{
    struct path home;
    struct path lock;
    if (!find_home(transcript, &home))
        TRY(format_home(&codex_format, &home, err));
    TRY(path_format(&lock, err, "%s/thread-writer-locks/%s.lock", home.text, transcript->thread));
    CLEANUP(closep) int fd = open(lock.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return error_set(err, -EBUSY,
                         "%s is in use by Codex; close that conversation and try again",
                         transcript->path.text);
    return 0;
}

/* ---- Byte offsets ---- */

/* The id that forks and the index know the file by. It ends the file's name, and differs from the
 * thread's id after a revert. */
static struct span rollout_id(const struct transcript *transcript)
{
    struct span path = span_of(transcript->path.text);
    return span_head(span_tail(path, UUID_LENGTH + strlen(".jsonl")), UUID_LENGTH);
}

/* "rollout-2026-01-31", which sorts by date. */
static struct span day_of(struct span path)
{
    return span_head(span_after_last(path, '/'), strlen("rollout-YYYY-MM-DD"));
}

static const char *find_fork(const struct transcript *transcript, const char *home)
{
    CLEANUP(buf_release) struct buf paths = {0};
    CLEANUP(reader_release) struct reader reader = {0};
    if (list_rollouts(home, ".jsonl", &paths, NULL) < 0 ||
        list_rollouts(home, ".jsonl.zst", &paths, NULL) < 0)
        return "Codex's other conversations cannot be listed, and one may be a fork of it";
    struct span day = day_of(span_of(transcript->path.text));
    for (struct span rest = buf_span(&paths), path; span_next(&rest, '\0', &path);) {
        if (span_ends(path, ".zst") && strncmp(day_of(path).ptr, day.ptr, day.len) >= 0)
            return "a later conversation is compressed, and may be a fork of it";
        struct span base = jspan_get(read_meta(path.ptr, &reader), "history_base");
        if (span_equals(jspan_inner(jspan_get(base, "thread_id")), rollout_id(transcript)))
            return "a fork of this conversation records byte offsets into it";
    }
    return NULL;
}

static bool find_index(const struct transcript *transcript, struct path *index)
{
    struct path home;
    struct path newer;
    return find_home(transcript, &home) &&
           path_format(index, NULL, "%s/" INDEX_NAME, home.text) == 0 &&
           path_format(&newer, NULL, "%s/thread_history_2.sqlite", home.text) == 0 &&
           access(index->text, W_OK) == 0 && access(newer.text, F_OK) != 0;
}

/* Returns the number of rows that `sql` gives, or -1. `*db` needs closing even on failure. */
static int run_on_index(const char *index, sqlite3 **db, const char *sql, ...)
{
    va_list args;
    va_start(args, sql);
    char *statements = sqlite3_vmprintf(sql, args);
    va_end(args);
    char **table = NULL;
    int rows = 0;
    bool is_done = statements &&
                   sqlite3_open_v2(index, db, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
                   sqlite3_busy_timeout(*db, INDEX_WAIT_MS) == SQLITE_OK &&
                   sqlite3_get_table(*db, statements, &table, &rows, NULL, NULL) == SQLITE_OK;
    sqlite3_free_table(table);
    sqlite3_free(statements);
    return is_done ? rows : -1;
}

/* Codex updates its index as it writes, so one that stops short of the file's end is an old one. */
static bool index_reaches_end(const struct transcript *transcript, const char *index)
{
    CLEANUP(sqlite_closep) sqlite3 *db = NULL;
    struct span id = rollout_id(transcript);
    return run_on_index(index, &db,
                        "SELECT 1 FROM thread_history_projection_state"
                        " WHERE thread_id = %.*Q AND next_rollout_byte_offset = %lld",
                        SPAN_ARGS(id), (long long)transcript->status.st_size) > 0;
}

/* An index in another folder may hold a rollout that Codex has only read since the move. */
static bool index_may_be_moved(const char *home)
{
    struct path config;
    CLEANUP(buf_release) struct buf text = {0};
    if (path_format(&config, NULL, "%s/config.toml", home) == 0)
        file_read_regular(config.text, 0, SIZE_MAX, &text, NULL);
    return span_of(getenv("CODEX_SQLITE_HOME")).len || span_has(buf_span(&text), "sqlite_home");
}

static const char *why_lengths_are_fixed(const struct transcript *transcript)
{
    struct path index;
    if (!find_index(transcript, &index))
        return "Codex's index records byte offsets into it, and was not found";
    struct path home = path_parent(index.text);
    if (index_may_be_moved(home.text) || !index_reaches_end(transcript, index.text))
        return "Codex's index records byte offsets into it, and the index in Codex's folder may "
               "not be in use";
    return find_fork(transcript, home.text);
}

/* Codex's own way to drop a rollout from its index. With no rows, the index suits the old file as
 * well as the new one, so a crash between this and the rename does no harm. */
static int forget_offsets(const struct transcript *transcript, struct error *err)
{
    struct path index;
    if (!find_index(transcript, &index))
        return error_errno(err, "cannot write Codex's index of %s", transcript->path.text);
    CLEANUP(sqlite_closep) sqlite3 *db = NULL;
    struct span id = rollout_id(transcript);
    if (run_on_index(index.text, &db,
                     "BEGIN IMMEDIATE;"
                     "DELETE FROM thread_items WHERE thread_id = %.*Q;"
                     "DELETE FROM thread_turns WHERE thread_id = %.*Q;"
                     "DELETE FROM thread_history_projection_state WHERE thread_id = %.*Q;"
                     "COMMIT",
                     SPAN_ARGS(id), SPAN_ARGS(id), SPAN_ARGS(id)) == 0)
        return 0;
    return error_set(err, -EIO, "%s was left as it is, since %s cannot be updated: %s",
                     transcript->path.text, index.text, sqlite3_errmsg(db));
}

const struct format codex_format = {
    .host = "codex",
    .locate = locate,
    .recognises = recognises,
    .identify = identify,
    .is_compaction = is_compaction,
    .sent_part = sent_part,
    .visit = visit,
    .source = source,
    .check_idle = check_idle,
    .why_lengths_are_fixed = why_lengths_are_fixed,
    .forget_offsets = forget_offsets,
};
