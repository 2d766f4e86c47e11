/* When an asset that was taken out of a conversation may go.
 *
 * A capture records a row in `needs`. The row is deleted after 30 days in which its conversation
 * was missing and no file of any host named the asset. An asset with no such row expires like any
 * other. One pass applies this rule to all:
 *
 *   1. Suspect each need whose conversation's file is not where it was, by setting missing_since.
 *   2. Read all the hosts' files. Clear the suspicion if a text names the asset, if a file's path
 *      or a database's row names the conversation, or if the host's files cannot all be read.
 *   3. Delete the needs that have been under suspicion for 30 days.
 *
 * Step 2 saves its place every so often, along with what it has cleared. */
#include "common/store/needs.h"

#include <inttypes.h>

#include "common/base/clock.h"
#include "common/base/name_set.h"
#include "common/hosts/conversation_files.h"
#include "common/store/schema.h"

#define MISSING_MS (30 * DAY_MS)

/* A host may write a new conversation's file late. */
#define GRACE_MS DAY_MS

#define SAVE_EVERY_BYTES (64 * MB)
#define COST_OF_A_FILE (256 * KB)

/* "START FOLDERS NUMBER PATH": when the pass began, a hash of the folders that it searches, and the
 * folder and the file that it last finished. */
#define FACT_PLACE "search place"

/* Conversations in `c` whose transcript is in the folder that the pattern `folder` matches. */
#define TRANSCRIPT_IS_IN(folder) "c.transcript GLOB replace(" folder ", '[', '[[]') || '/*'"

#define WAS_SEARCHED "ifnull(" TRANSCRIPT_IS_IN("folder") ", folder IS NOT NULL)"

/* ---- The folders to search ---- */

/* Those of this process's environment, and those that hooks saw in theirs. As `struct path`. */
static int list_folders(struct store *store, struct buf *folders, struct error *err)
{
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    json_auto_t *known = json_object();
    struct path folder;
    for (const struct host *host = hosts; host->name; host++)
        if (conversation_files_pattern(host, &folder))
            json_object_set_new_nocheck(known, folder.text, json_null());
    int more = db_query(
        store, &row, "SELECT DISTINCT folder FROM conversations WHERE folder GLOB '/*' ORDER BY 1",
        NULL, err);
    for (; more > 0; more = db_next(store, row, err))
        json_object_set_new_nocheck(known, db_text(row, 0), json_null());
    TRY(more);
    for (void *at = json_object_iter(known); at; at = json_object_iter_next(known, at)) {
        folder = (struct path){""};
        COPY_TEXT(folder.text, json_object_iter_key(at));
        BUF_PUSH(folders, folder);
    }
    return known ? buf_check(folders, err) : error_memory(err);
}

/* ---- One pass ---- */

struct suspect {
    int64_t need; /* its rowid */
    bool is_cleared;
    bool is_located;
};

struct pass {
    struct store *store;
    struct error *err;
    int code;

    int64_t began;
    int64_t interrupted; /* when a pass began that did not end, or 0 */
    struct buf folders;
    struct sha256_text folders_hash;
    size_t folder; /* the one being read */
    struct path resume_after;
    struct conversation_reader reader;
    const char *path; /* of the file being read */

    struct buf suspects;
    size_t uncleared;
    struct name_set assets; /* both give an index into `suspects` */
    struct name_set conversations;

    /* What has not been saved yet. */
    struct buf cleared; /* of rowids */
    uint64_t bytes_read;
};

static void pass_release(struct pass *pass)
{
    buf_release(&pass->folders);
    buf_release(&pass->suspects);
    name_set_release(&pass->assets);
    name_set_release(&pass->conversations);
    buf_release(&pass->cleared);
}

static const char *current_folder(const struct pass *pass)
{
    return BUF_ITEMS(&pass->folders, struct path)[pass->folder].text;
}

static int write_place(struct pass *pass, const char *path)
{
    CLEANUP(buf_release) struct buf place = {0};
    buf_printf(&place, "%" PRId64 " %s %zu %s", pass->began, pass->folders_hash.text, pass->folder,
               path);
    TRY(buf_check(&place, pass->err));
    return db_run(pass->store,
                  "REPLACE INTO facts VALUES('" UPKEEP_SUBJECT "', '" FACT_PLACE "', ?, NULL)",
                  ARGS(BYTES(buf_span(&place))), pass->err);
}

/* False if no pass was interrupted, or if that one searched other folders. */
static bool read_place(struct pass *pass)
{
    CLEANUP(buf_release) struct buf place = {0};
    if (store_fact_get(pass->store, UPKEEP_SUBJECT, FACT_PLACE, &place, NULL) < 0)
        return false;
    struct span rest = buf_span(&place), began, hash, folder;
    if (!span_next(&rest, ' ', &began) || !span_next(&rest, ' ', &hash) ||
        !span_next(&rest, ' ', &folder))
        return false;
    pass->interrupted = strtoll(began.ptr, NULL, 10);
    if (!span_is(hash, pass->folders_hash.text))
        return false;
    pass->began = pass->interrupted;
    pass->folder = strtoul(folder.ptr, NULL, 10);
    span_copy(rest, pass->resume_after.text, sizeof pass->resume_after.text);
    return true;
}

/* Set missing_since of the needs whose rowids are in `needs`. A `time` of 0 clears it. */
static int set_missing(struct pass *pass, const struct buf *needs, int64_t time)
{
    TRY(buf_check(needs, pass->err));
    for (size_t i = 0; i < BUF_COUNT(needs, int64_t); i++)
        TRY(db_run(pass->store, "UPDATE needs SET missing_since = nullif(?2, 0) WHERE rowid = ?1",
                   ARGS(NUMBER(BUF_ITEMS(needs, int64_t)[i]), NUMBER(time)), pass->err));
    return 0;
}

/* Step 1. Where a host named no conversation, the need is its project's, and is never missing. */
static int suspect_missing(struct pass *pass)
{
    CLEANUP(transaction_release) struct transaction transaction = {0};
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    CLEANUP(buf_release) struct buf missing = {0};
    CLEANUP(buf_release) struct buf returned = {0};
    struct store *store = pass->store;
    int more = db_query(store, &row,
                        "SELECT n.rowid, transcript, missing_since IS NOT NULL, pinned OR used > ?"
                        " FROM needs n CROSS JOIN conversations c ON c.id = conversation"
                        " CROSS JOIN assets a ON a.id = n.id WHERE c.id NOT GLOB 'project:*'",
                        ARGS(NUMBER(pass->began - GRACE_MS)), pass->err);
    for (; more > 0; more = db_next(store, row, pass->err)) {
        int64_t need = sqlite3_column_int64(row, 0);
        bool is_missing = !sqlite3_column_int(row, 3) && access(db_text(row, 1), F_OK) < 0;
        if (is_missing != sqlite3_column_int(row, 2))
            BUF_PUSH(is_missing ? &missing : &returned, need);
    }
    TRY(more);
    TRY(transaction_begin(&transaction, store, UNSYNCED, pass->err));
    /* What an abandoned pass suspected, it never finished looking for. */
    TRY(db_run(store, "UPDATE needs SET missing_since = ? WHERE missing_since = ?",
               ARGS(NUMBER(pass->began), NUMBER(pass->interrupted)), pass->err));
    TRY(set_missing(pass, &missing, pass->began));
    TRY(set_missing(pass, &returned, 0));
    for (size_t i = 0; i < BUF_COUNT(&pass->folders, struct path); i++)
        TRY(db_run(store,
                   "UPDATE conversations AS c SET folder = ?1"
                   " WHERE folder IS NOT ?1 AND " TRANSCRIPT_IS_IN("?1"),
                   ARGS(TEXT(BUF_ITEMS(&pass->folders, struct path)[i].text)), pass->err));
    TRY(write_place(pass, ""));
    return transaction_commit(&transaction, pass->err);
}

static int load_suspects(struct pass *pass)
{
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    int more = db_query(pass->store, &row,
                        "SELECT rowid, id, conversation FROM needs WHERE missing_since IS NOT NULL",
                        NULL, pass->err);
    for (; more > 0; more = db_next(pass->store, row, pass->err), pass->uncleared++) {
        struct suspect suspect = {.need = sqlite3_column_int64(row, 0)};
        BUF_PUSH(&pass->suspects, suspect);
        name_set_add(&pass->assets, db_text(row, 1), pass->uncleared);
        name_set_add(&pass->conversations, db_text(row, 2), pass->uncleared);
    }
    TRY(more);
    TRY(buf_check(&pass->suspects, pass->err));
    TRY(name_set_finish(&pass->assets, pass->err));
    return name_set_finish(&pass->conversations, pass->err);
}

static void clear_suspect(void *context, size_t index)
{
    struct pass *pass = context;
    struct suspect *suspect = &BUF_ITEMS(&pass->suspects, struct suspect)[index];
    if (suspect->is_cleared)
        return;
    suspect->is_cleared = true;
    pass->uncleared--;
    BUF_PUSH(&pass->cleared, suspect->need);
}

/* Later passes then find the conversation at once, and search for nothing. */
static void locate_suspect(void *context, size_t index)
{
    struct pass *pass = context;
    struct suspect *suspect = &BUF_ITEMS(&pass->suspects, struct suspect)[index];
    if (suspect->is_located || pass->code < 0)
        return;
    suspect->is_located = true;
    pass->code = db_write(pass->store, UNSYNCED,
                          "UPDATE conversations SET transcript = ?2, folder = ?3"
                          " WHERE id = (SELECT conversation FROM needs WHERE rowid = ?1)",
                          ARGS(NUMBER(suspect->need), TEXT(pass->path), TEXT(current_folder(pass))),
                          pass->err);
    clear_suspect(pass, index);
}

/* A conversation's id counts only where it shows that the conversation is there. Hosts keep logs
 * that name it for ever, and folders of saved results that outlast it. */
static void search_piece(void *context, const struct conversation_text *piece)
{
    struct pass *pass = context;
    struct span path = span_of(piece->path);
    pass->path = piece->path;
    if (piece->session)
        name_set_find(&pass->conversations, span_of(piece->session), clear_suspect, pass);
    else if (span_has(span_after_last(path, '/'), ".json"))
        name_set_find(&pass->conversations, path, locate_suspect, pass);
    name_set_find(&pass->assets, piece->text, clear_suspect, pass);
    pass->bytes_read += piece->text.len;
}

/* For the conversations in a folder that cannot be searched. */
static int clear_folder(struct pass *pass, const char *folder)
{
    return db_run(pass->store,
                  "UPDATE needs SET missing_since = NULL WHERE missing_since IS NOT NULL AND"
                  " conversation IN (SELECT id FROM conversations WHERE folder = ?)",
                  ARGS(TEXT(folder)), pass->err);
}

/* Save what has been learnt up to the end of the file `path`. */
static int save_progress(struct pass *pass, const char *path, bool has_folder)
{
    CLEANUP(transaction_release) struct transaction transaction = {0};
    TRY(transaction_begin(&transaction, pass->store, UNSYNCED, pass->err));
    TRY(set_missing(pass, &pass->cleared, 0));
    if (*pass->reader.failure.text || !has_folder)
        TRY(clear_folder(pass, current_folder(pass)));
    if (*pass->reader.failure.text)
        TRY(clear_folder(pass, ANY_FOLDER));
    if (*path)
        TRY(write_place(pass, path));
    buf_truncate(&pass->cleared, 0);
    pass->bytes_read = 0;
    return transaction_commit(&transaction, pass->err);
}

static bool end_file(void *context, const char *path)
{
    struct pass *pass = context;
    pass->bytes_read += COST_OF_A_FILE;
    if (pass->code == 0 && pass->bytes_read >= SAVE_EVERY_BYTES)
        pass->code = save_progress(pass, path, true);
    return pass->code == 0 && pass->uncleared;
}

/* Step 2. Returns 1 if any host has files, or else 0. */
static int search_folders(struct pass *pass, struct error *unsearched)
{
    bool has_any = pass->folder > 0;
    const char *after = pass->resume_after.text;
    for (; pass->uncleared && pass->folder < BUF_COUNT(&pass->folders, struct path);
         pass->folder++, after = NULL) {
        pass->reader = (struct conversation_reader){
            .context = pass, .read = search_piece, .end_file = end_file, .after = after};
        bool has_folder = conversation_files_read(current_folder(pass), &pass->reader);
        TRY(pass->code);
        TRY(save_progress(pass, "", has_folder));
        has_any |= has_folder;
        if (*pass->reader.failure.text && unsearched)
            *unsearched = pass->reader.failure;
    }
    return has_any;
}

/* Step 3. A conversation can be called missing only if its host's files are where we looked. */
static int release_assets(struct pass *pass, bool has_any_folder)
{
    CLEANUP(transaction_release) struct transaction transaction = {0};
    struct store *store = pass->store;
    struct error *err = pass->err;
    TRY(transaction_begin(&transaction, store, UNSYNCED, err));
    if (!has_any_folder)
        TRY(clear_folder(pass, ANY_FOLDER));
    TRY(db_run(store,
               "DELETE FROM needs WHERE missing_since <= ?1 AND length(id) >= ?2"
               " AND (SELECT used FROM assets WHERE id = needs.id) <= ?1"
               " AND (SELECT " WAS_SEARCHED " FROM conversations c WHERE id = conversation)",
               ARGS(NUMBER(pass->began - MISSING_MS), NUMBER(NAME_SET_LENGTH_MIN)), err));
    if (sqlite3_changes(store->index.db))
        TRY(db_run(store,
                   "UPDATE assets SET tier = 0"
                   " WHERE tier = 2 AND id NOT IN (SELECT id FROM needs);" RECOUNT_SIZES,
                   NULL, err));
    /* The 30 days start only now, since this pass may have been interrupted for weeks. */
    TRY(db_run(store,
               "UPDATE needs SET missing_since = max(?1, ?2) WHERE missing_since = ?1;"
               "DELETE FROM facts WHERE subject = '" UPKEEP_SUBJECT "' AND key = '" FACT_PLACE "'",
               ARGS(NUMBER(pass->began), NUMBER(clock_now())), err));
    return transaction_commit(&transaction, err);
}

int needs_review(struct store *store, struct error *unsearched, struct error *err)
{
    CLEANUP(pass_release) struct pass pass = {.store = store, .err = err, .began = clock_now()};
    TRY(list_folders(store, &pass.folders, err));
    pass.folders_hash = format_sha256(buf_span(&pass.folders));
    if (!read_place(&pass))
        TRY(suspect_missing(&pass));
    TRY(load_suspects(&pass));
    int has_any_folder = search_folders(&pass, unsearched);
    TRY(has_any_folder);
    return release_assets(&pass, has_any_folder);
}
