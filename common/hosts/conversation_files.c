#include "common/hosts/conversation_files.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sqlite3.h>
#include <sys/stat.h>

enum {
    DEPTH_MAX = 8, /* links are followed, and may form a circle */
    PIECE_SIZE = 64 * 1024,
    DATABASE_WAIT_MS = 2000,
};

bool conversation_files_pattern(const struct host *host, struct path *pattern)
{
    return host_path(host, &host->conversations, NULL, pattern, NULL) == 0 && *pattern->text == '/';
}

/* ---- Listing ---- */

struct listing {
    struct buf paths; /* of char * */
    struct error *failure;
};

static void listing_release(struct listing *listing)
{
    for (size_t i = 0; i < BUF_COUNT(&listing->paths, char *); i++)
        free(BUF_ITEMS(&listing->paths, char *)[i]);
    buf_release(&listing->paths);
}

static void add_path(struct listing *listing, const char *path)
{
    char *copy = buf_reserve(&listing->paths, sizeof copy) ? strdup(path) : NULL;
    if (copy)
        BUF_PUSH(&listing->paths, copy);
    else
        error_memory(listing->failure);
}

/* Add the files at or below the entries of `folder` that match `names`. Returns whether any does.
 */
// NOLINTNEXTLINE(misc-no-recursion): bounded by DEPTH_MAX
static bool list_files(struct listing *listing, const char *folder, const char *names, int depth)
{
    CLEANUP(closedirp) DIR *dir = opendir(folder);
    if (!dir && errno != ENOENT)
        error_errno(listing->failure, "cannot read %s", folder);
    bool has_match = false;
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || fnmatch(names, name, 0) != 0)
            continue;
        has_match = true;
        struct path path;
        struct stat status;
        if (path_format(&path, listing->failure, "%s/%s", folder, name) < 0)
            continue;
        if (stat(path.text, &status) < 0) {
            /* A link that leads nowhere may lead to a disk that is not mounted. */
            if (errno != ENOENT || lstat(path.text, &status) == 0)
                error_errno(listing->failure, "cannot read %s", path.text);
        } else if (S_ISDIR(status.st_mode) && depth < DEPTH_MAX) {
            list_files(listing, path.text, "*", depth + 1);
        } else if (S_ISREG(status.st_mode) && !span_ends(span_of(name), NOTICE_FILE_SUFFIX)) {
            add_path(listing, path.text);
        }
    }
    return has_match;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* ---- Reading ---- */

/* Codex compresses its old conversations. */
static bool is_compressed_json(const char *path)
{
    static const char *const endings[] = {".zst", ".gz", ".xz", ".bz2", NULL};
    struct span name = span_after_last(span_of(path), '/');
    return span_has(name, ".json") && span_matches_any(name, span_ends, endings);
}

static void read_file(const char *path, struct conversation_reader *reader)
{
    CLEANUP(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char piece[PIECE_SIZE];
    ssize_t len = fd < 0 ? -1 : PIECE_SIZE;
    for (off_t offset = 0; len == PIECE_SIZE; offset += PIECE_SIZE - CONVERSATION_OVERLAP)
        if ((len = pread(fd, piece, sizeof piece, offset)) >= 0)
            reader->read(reader->context,
                         &(struct conversation_text){path, NULL, {piece, (size_t)len}});
    if (len < 0)
        error_errno(&reader->failure, "cannot read %s", path);
    else if (is_compressed_json(path))
        error_set(&reader->failure, -ENOTSUP, "%s is compressed", path);
}

/* Where a reader asks for one session, its first row is enough. */
static bool read_table(sqlite3 *db, const char *table, const char *path,
                       struct conversation_reader *reader)
{
    sqlite3_stmt *row = NULL;
    char *sql = sqlite3_mprintf(
        reader->session ? "SELECT session_id, 0 FROM \"%w\" WHERE session_id = %Q LIMIT 1"
                        : "SELECT session_id, * FROM \"%w\"",
        table, reader->session);
    bool is_read = sql && sqlite3_prepare_v2(db, sql, -1, &row, NULL) == SQLITE_OK;
    while (is_read && sqlite3_step(row) == SQLITE_ROW) {
        const char *session = (const char *)sqlite3_column_text(row, 0);
        for (int i = 1; i < sqlite3_column_count(row); i++) {
            struct conversation_text piece = {path, session ? session : "", NO_SPAN};
            piece.text.ptr = sqlite3_column_blob(row, i);
            piece.text.len = (size_t)sqlite3_column_bytes(row, i);
            reader->read(reader->context, &piece);
        }
    }
    sqlite3_free(sql);
    return sqlite3_finalize(row) == SQLITE_OK && is_read;
}

/* The file's own bytes would not do: a value may be split between pages, and deleted rows linger.
 * Only tables with a column session_id are read, which leaves out the host's credentials. */
static void read_database(const char *path, struct conversation_reader *reader)
{
    sqlite3 *db = NULL;
    sqlite3_stmt *table = NULL;
    int count = 0;
    bool is_read =
        sqlite3_open_v2(path, &db, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK &&
        sqlite3_busy_timeout(db, DATABASE_WAIT_MS) == SQLITE_OK &&
        sqlite3_prepare_v2(db,
                           "SELECT m.name FROM sqlite_master m, pragma_table_info(m.name) c"
                           " WHERE m.type = 'table' AND c.name = 'session_id'",
                           -1, &table, NULL) == SQLITE_OK;
    for (; is_read && sqlite3_step(table) == SQLITE_ROW; count++)
        is_read = read_table(db, (const char *)sqlite3_column_text(table, 0), path, reader);
    if (sqlite3_finalize(table) != SQLITE_OK || !is_read || !count)
        error_set(&reader->failure, -EIO, "cannot read the conversations in the database %s", path);
    sqlite3_close(db);
}

bool conversation_files_read(const char *pattern, struct conversation_reader *reader)
{
    CLEANUP(listing_release) struct listing listing = {.failure = &reader->failure};
    struct path top = path_parent(pattern);
    bool has_match = list_files(&listing, top.text, span_after_last(span_of(pattern), '/').ptr, 0);
    char **paths = BUF_ITEMS(&listing.paths, char *);
    size_t count = BUF_COUNT(&listing.paths, char *);
    if (count)
        qsort(paths, count, sizeof *paths, compare_paths);
    for (size_t i = 0; i < count; i++) {
        if (reader->after && strcmp(paths[i], reader->after) <= 0)
            continue;
        bool is_database = strcmp(path_parent(paths[i]).text, top.text) == 0;
        (is_database ? read_database : read_file)(paths[i], reader);
        if (reader->end_file && !reader->end_file(reader->context, paths[i]))
            break;
    }
    return has_match;
}

static void note_found(void *is_found, const struct conversation_text *piece)
{
    (void)piece;
    *(bool *)is_found = true;
}

bool conversation_files_hold(const char *pattern, const char *session)
{
    bool is_found = false;
    struct conversation_reader reader = {
        .context = &is_found, .read = note_found, .session = session};
    return span_ends(span_of(pattern), ".db") && conversation_files_read(pattern, &reader) &&
           is_found;
}
