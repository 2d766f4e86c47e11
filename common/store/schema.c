#include "common/store/schema.h"

#include <stdio.h>

#include "common/base/random.h"
#include "common/store/folder.h"
#include "common/store/store.h"

#define INDEX_PAGE_SIZE 2048

#define QUOTED(text) #text
#define EXPANDED(macro) QUOTED(macro)

#define TABLE "CREATE TABLE IF NOT EXISTS "
#define INDEX "CREATE INDEX IF NOT EXISTS "

// clang-format off
/* The schema comes in two parts. docs/store.md explains each table. Every process parses all of
 * it, so there are no triggers.
 *
 * The first part keeps its order and fits on SQLite's first page. Its tables therefore start on
 * the same pages in every index, which lets a repair find them when that page is lost. */
static const char first_tables[] =
    TABLE "assets(id TEXT NOT NULL UNIQUE, scope TEXT NOT NULL, sha256 TEXT, blob_extension TEXT,"
          " size INT, mime TEXT, extension TEXT, width INT, height INT, recognised INT,"
          " source TEXT, parents TEXT, created INT, used INT, pinned INT, link TEXT,"
          " project TEXT, file_name TEXT, hint TEXT, shared INT, tier INT, saved INT);"
    INDEX "assets_by_hash ON assets(sha256, scope);"
    INDEX "assets_by_scope ON assets(scope, pinned, tier, sha256 IS NULL, used);"
    INDEX "assets_by_use ON assets(tier, sha256 IS NULL, used) WHERE NOT pinned;"
    TABLE "names(name TEXT, scope TEXT, id TEXT, created INT, UNIQUE(name, scope));"
    INDEX "names_by_id ON names(id);"
    TABLE "inherits(scope TEXT, parent TEXT, until INT, UNIQUE(scope, parent));"
    TABLE "facts(subject TEXT, key TEXT, value TEXT, written INT, UNIQUE(subject, key));"
    INDEX "facts_by_value ON facts(key, value);"
    INDEX "facts_by_age ON facts(written);"
    TABLE "savings(day TEXT, source TEXT, assets INT, characters INT, deduplicated INT,"
          " media INT, UNIQUE(day, source));"
    TABLE "gone(id TEXT, scope TEXT, fate TEXT, at INT);";

static const char later_tables[] =
    TABLE "trash(sha256 TEXT, blob_extension TEXT);"
    TABLE "totals(bytes INT);"
    INDEX "assets_by_link ON assets(link) WHERE link IS NOT NULL;"
    INDEX "assets_by_project ON assets(project) WHERE shared;"
    TABLE "conversations(id TEXT UNIQUE, transcript TEXT, folder TEXT);"
    TABLE "needs(id TEXT, conversation TEXT, missing_since INT, UNIQUE(id, conversation));"
    TABLE "grants(id TEXT, scope TEXT, created INT, UNIQUE(id, scope));"
    TABLE "copies(path TEXT UNIQUE, id TEXT, sha256 TEXT, size INT, used INT);"
    TABLE "sizes(tier INT, scope TEXT, bytes INT, PRIMARY KEY(tier, scope)) WITHOUT ROWID;"
    INDEX "sizes_by_bytes ON sizes(bytes);"
    "INSERT INTO totals SELECT 0 WHERE NOT EXISTS(SELECT 1 FROM totals);"
    "PRAGMA user_version=" EXPANDED(STORE_FORMAT) ";";

#define COLUMNS_OF_FORMAT_3 "ALTER TABLE assets ADD saved INT; ALTER TABLE savings ADD media INT;"

/* How the tables of each earlier format differ from those above. What a format lacks altogether
 * comes from the schema itself. */
static const char *const changes_since[STORE_FORMAT] = {
    [1] = "DROP INDEX assets_by_scope; DROP INDEX assets_by_use;"
          "ALTER TABLE assets ADD project TEXT; ALTER TABLE assets ADD file_name TEXT;"
          "ALTER TABLE assets ADD hint TEXT; ALTER TABLE assets ADD shared INT;"
          "ALTER TABLE assets ADD tier INT;" COLUMNS_OF_FORMAT_3,
    [2] = "ALTER TABLE conversations ADD folder TEXT; ALTER TABLE needs ADD missing_since INT;"
          COLUMNS_OF_FORMAT_3
          /* It trusted a file that was read to go on holding its media. */
          "UPDATE assets SET tier = 2 WHERE tier = 0 AND scope NOT GLOB 'person:*'"
          " AND source IN ('Read', 'read', 'read_file', 'view', 'capture');",
};

/* Nothing else reads a file that is being made, and it is synced once it is whole. */
static const char opening[] =
    "PRAGMA page_size=" EXPANDED(INDEX_PAGE_SIZE) "; PRAGMA journal_mode=MEMORY;"
    "PRAGMA synchronous=OFF; BEGIN; PRAGMA application_id=" EXPANDED(SCHEMA_APPLICATION_ID);
// clang-format on

/* Format 1 did not record which assets were taken out of a conversation, so all that may have been
 * count as such. Its hosts name conversations with UUIDs. */
static const char missing_values[] =
    "UPDATE assets SET shared = 0, tier = CASE WHEN scope GLOB 'person:*' THEN 0"
    " WHEN scope GLOB 'project:*' OR scope LIKE '________-____-____-____-____________' THEN 2"
    " ELSE 1 END, project = CASE WHEN scope GLOB 'project:*' OR scope GLOB 'person:*'"
    " THEN substr(scope, instr(scope, ':') + 1) END WHERE tier IS NULL;"
    "INSERT INTO needs(id, conversation) SELECT id, scope FROM assets"
    " WHERE tier = 2 AND id NOT IN (SELECT id FROM needs);"
    "INSERT OR IGNORE INTO conversations(id) SELECT conversation FROM needs;" RECOUNT_SIZES;

/* What both earlier formats left unrecorded.
 *
 * A conversation with no known file may be in any host's folder. That is not assumed of a UUID of
 * version 7: those are Codex's, which hides from its servers where its folder is.
 *
 * An asset that was ever used may have a copy in copies/. */
static const char values_of_format_3[] =
    "UPDATE conversations SET folder = '" ANY_FOLDER "'"
    " WHERE transcript IS NULL AND id NOT LIKE '________-____-7___-____-____________';"
    "INSERT OR IGNORE INTO copies SELECT '" COPIES_DIR "/' || id || '.' || extension, id, sha256,"
    " size, used FROM assets WHERE sha256 IS NOT NULL AND used > created";

static int run(sqlite3 *db, const char *sql)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL);
}

int schema_upgrade(sqlite3 *db, int format)
{
    const char *const steps[] = {changes_since[format], first_tables, later_tables, missing_values,
                                 values_of_format_3};
    int result = SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(steps) && result == SQLITE_OK; i++)
        result = run(db, steps[i]);
    return result;
}

/* Start a transaction in an empty file, with `first_tables` and then `rest`. `*db` needs closing
 * even on failure. */
static bool open_new(sqlite3 **db, const char *path, const char *rest)
{
    return sqlite3_open(path, db) == SQLITE_OK && run(*db, opening) == SQLITE_OK &&
           run(*db, first_tables) == SQLITE_OK && run(*db, rest) == SQLITE_OK;
}

static int add_statement(void *text, int count, char **values, char **names)
{
    (void)count;
    (void)names;
    buf_add_text(text, values[0]);
    return 0;
}

/* An upgraded table is spelled differently from a new one, so tables are listed by column. */
static void list_statements(sqlite3 *db, struct buf *text)
{
    sqlite3_exec(db,
                 "SELECT m.name || ifnull(c.name || c.type || c.\"notnull\", ifnull(sql, ''))"
                 " FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c"
                 " WHERE m.name NOT GLOB 'sqlite_stat*' ORDER BY m.name, cid",
                 add_statement, text, NULL);
}

bool schema_is_intact(sqlite3 *db)
{
    CLEANUP(sqlite_closep) sqlite3 *model = NULL;
    CLEANUP(buf_release) struct buf wanted = {0};
    CLEANUP(buf_release) struct buf found = {0};
    if (open_new(&model, ":memory:", later_tables))
        list_statements(model, &wanted);
    list_statements(db, &found);
    return span_equals(buf_span(&wanted), buf_span(&found));
}

/* ---- Salvaging rows from a damaged index ---- */

/* A bad page ends a scan, so the scan starts again one row later, until it is past the page. */
enum {
    FAILURES_MAX = 100000
};

static void finalizep(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}

static bool copy_row(sqlite3_stmt *select, sqlite3_stmt *insert)
{
    for (int i = 1; i <= sqlite3_bind_parameter_count(insert); i++)
        sqlite3_bind_value(insert, i, sqlite3_column_value(select, i));
    sqlite3_step(insert);
    return sqlite3_reset(insert) == SQLITE_OK;
}

static bool copy_rows(sqlite3_stmt *select, sqlite3_stmt *insert)
{
    int64_t after = 0;
    for (int failures = 0; failures < FAILURES_MAX && after < INT64_MAX; failures++, after++) {
        sqlite3_bind_int64(select, 1, after);
        while (sqlite3_step(select) == SQLITE_ROW) {
            if (!copy_row(select, insert))
                return false;
            if (sqlite3_column_int64(select, 0) > after)
                after = sqlite3_column_int64(select, 0);
        }
        if (sqlite3_reset(select) == SQLITE_OK)
            break;
    }
    return true;
}

static const struct table {
    const char *name;
    const char *values;
} tables[] = {
    {"assets", "?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?"},
    {"names", "?,?,?,?"},
    {"inherits", "?,?,?"},
    {"facts", "?,?,?,?"},
    {"savings", "?,?,?,?,?,?"},
    {"gone", "?,?,?,?"},
    {"conversations", "?,?,?"},
    {"needs", "?,?,NULL"}, /* a damaged time could free an asset early */
    {"grants", "?,?,?"},
    {"copies", "?,?,?,?,?"},
};

static bool copy_table(sqlite3 *from, sqlite3 *to, const struct table *table)
{
    char sql[128];
    CLEANUP(finalizep) sqlite3_stmt *select = NULL;
    CLEANUP(finalizep) sqlite3_stmt *insert = NULL;
    sqlite3_snprintf(sizeof sql, sql, "SELECT rowid, * FROM %s WHERE rowid > ?", table->name);
    if (sqlite3_prepare_v2(from, sql, -1, &select, NULL) != SQLITE_OK)
        return true;
    sqlite3_snprintf(sizeof sql, sql, "INSERT OR IGNORE INTO %s VALUES(%s)", table->name,
                     table->values);
    return sqlite3_prepare_v2(to, sql, -1, &insert, NULL) == SQLITE_OK && copy_rows(select, insert);
}

/* Text, all of it from `set`. length() stops at a NUL, and so would GLOB. */
#define IS_MADE_OF(column, set)                                                                    \
    "(typeof(" column ") = 'text' AND " column " NOT GLOB '*[^" set "]*' AND length(" column       \
    ") = length(CAST(" column " AS BLOB)))"

#define HAS_ID IS_MADE_OF("id", "a-z0-9_") " AND length(id) BETWEEN 1 AND 32"
#define HAS_HASH IS_MADE_OF("sha256", "0-9a-f") " AND length(sha256) = 64"
#define HAS_BLOB HAS_HASH " AND typeof(blob_extension) = 'text'"
#define IS_WELL_FORMED "(" HAS_ID " AND (" HAS_BLOB " OR sha256 IS NULL AND link IS NOT NULL))"

static bool salvage_rows(sqlite3 *from, sqlite3 *to)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (!copy_table(from, to, &tables[i]))
            return false;
    return run(to, "DELETE FROM assets WHERE NOT " IS_WELL_FORMED ";"
                   "DELETE FROM names WHERE id NOT IN (SELECT id FROM assets);"
                   "DELETE FROM needs WHERE id NOT IN (SELECT id FROM assets);"
                   "UPDATE totals SET bytes = " BLOB_BYTES) == SQLITE_OK &&
           run(to, missing_values) == SQLITE_OK;
}

/* ---- Putting a new index in place ---- */

/* In SQLite's file header. */
enum {
    JOURNAL_KIND_AT = 18,
    PAGE_COUNT_AT = 28
};
#define WAL_JOURNAL SPAN("\2\2")

/* Make a temporary file with `first_tables`, `rest`, and the rows of `old`, which may be NULL. */
static int write_tables(struct partial_file *file, const struct config *config, const char *rest,
                        sqlite3 *old, struct error *err)
{
    CLEANUP(sqlite_closep) sqlite3 *db = NULL;
    TRY(partial_file_open(file, config->dir, FILE_REPLACE, err));
    if (!open_new(&db, file->path.text, rest) || (old && !salvage_rows(old, db)) ||
        run(db, "COMMIT") != SQLITE_OK)
        return error_errno(err, "cannot make an index in %s", config->dir);
    return 0;
}

static int overwrite(struct partial_file *file, off_t at, struct span bytes, struct error *err)
{
    if (lseek(file->fd, at, SEEK_SET) < 0)
        return error_errno(err, "cannot write %s", file->path.text);
    return file_write_fd(file->fd, file->path.text, bytes, err);
}

/* It is made under a temporary name, so that no process ever meets half a schema. */
static int write_new_index(const struct config *config, sqlite3 *old, struct error *err)
{
    CLEANUP(partial_file_release) struct partial_file file = {.fd = -1};
    struct path path;
    TRY(store_path(config, NEW_INDEX_FILE, &path, err));
    TRY(write_tables(&file, config, later_tables, old, err));
    TRY(overwrite(&file, JOURNAL_KIND_AT, WAL_JOURNAL, err));
    return partial_file_finish(&file, path.text, err);
}

/* Salvage from a copy of the index as of its last checkpoint, under a sound first page, which has
 * the header and the list of tables. */
static int salvage_patched_copy(const struct config *config, struct error *err)
{
    CLEANUP(partial_file_release) struct partial_file copy = {.fd = -1};
    CLEANUP(sqlite_closep) sqlite3 *db = NULL;
    CLEANUP(buf_release) struct buf old = {0};
    struct path path;
    TRY(store_path(config, INDEX_FILE, &path, err));
    file_read_regular(path.text, 0, SIZE_MAX, &old, NULL); /* what cannot be read is damage too */
    TRY(buf_check(&old, err));
    TRY(write_tables(&copy, config, "", NULL, err));
    /* A count of zero means: go by the size of the file. */
    TRY(overwrite(&copy, PAGE_COUNT_AT, SPAN("\0\0\0\0"), err));
    TRY(overwrite(&copy, INDEX_PAGE_SIZE, span_skip(buf_span(&old), INDEX_PAGE_SIZE), err));
    if (sqlite3_open_v2(copy.path.text, &db, SQLITE_OPEN_READONLY, NULL) != SQLITE_OK)
        return error_errno(err, "cannot open %s", copy.path.text);
    return write_new_index(config, db, err);
}

int schema_salvage(const struct config *config, sqlite3 *damaged, struct error *err)
{
    CLEANUP(sqlite_closep) sqlite3 *old = damaged;
    if (old && run(old, "SELECT id, sha256, link FROM assets LIMIT 0") == SQLITE_OK)
        return write_new_index(config, old, err);
    return salvage_patched_copy(config, err);
}

/* Also a log whose index was deleted, which SQLite would replay into the new one. */
static int set_old_files_aside(const struct config *config, struct error *err)
{
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    struct uuid_text tag = random_uuid();
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        struct path path;
        char name[64];
        TRY(path_format(&path, err, "%s/" INDEX_FILE "%s", config->dir, suffixes[i]));
        snprintf(name, sizeof name, "index-%.8s.db%s", tag.text, suffixes[i]);
        if (access(path.text, F_OK) == 0)
            TRY(kept_move_in(config, path.text, name, err));
    }
    return 0;
}

/* Any blob that a new index lacks may have been pinned. This file tells the next repair, in
 * whichever process, to pin those that it finds. */
static int mark_rows_lost(const struct config *config, struct error *err)
{
    struct path mark;
    TRY(store_path(config, LOST_ROWS_FILE, &mark, err));
    return store_has_blobs(config) ? file_write(mark.text, SPAN(""), FILE_REPLACE, err) : 0;
}

/* The new index is complete before the old one moves. If we are killed after that, the next process
 * finds no index, and puts the new one in place. */
int schema_install(const struct config *config, struct error *err)
{
    struct path fresh;
    struct path index;
    TRY(store_path(config, NEW_INDEX_FILE, &fresh, err));
    TRY(store_path(config, INDEX_FILE, &index, err));
    TRY(mark_rows_lost(config, err));
    if (access(fresh.text, F_OK) < 0)
        TRY(write_new_index(config, NULL, err));
    TRY(set_old_files_aside(config, err));
    if (rename(fresh.text, index.text) < 0)
        return error_errno(err, "cannot write %s", index.text);
    TRY(file_sync_dir(config->dir, err));
    reserve_make(config);
    return 0;
}
