/* Checking and repairing: the index first, then each asset's blob, then blobs with no asset. */
#include <errno.h>

#include "common/base/clock.h"
#include "common/store/blob.h"
#include "common/store/evict.h"
#include "common/store/rows.h"
#include "common/store/schema.h"

PRINTF(3, 4)
static void note(struct inspection *inspection, bool repaired, const char *format, ...)
{
    CLEANUP(buf_release) struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    inspection->problems++;
    inspection->repaired += repaired;
    if (inspection->on_problem)
        inspection->on_problem(inspection->context, buf_text(&text), repaired);
}

/* ---- Orphans ---- */

/* An orphan is a file in blobs/ that no asset holds. A writer that was killed or refused leaves
 * one, and so does the loss of the index. It may be the only copy, so it is never deleted. */

#define RECOVERED "recovered"

enum {
    LOCK_TIMEOUT_MS = 1000
};

struct orphan {
    char name[SHA256_TEXT_SIZE + EXTENSION_SIZE];
};

static bool is_partial(const char *name)
{
    return span_starts(span_of(name), FILE_PARTIAL_PREFIX);
}

/* False for a file that is not named as blobs are, which is none of our business. */
static bool read_name(const struct store *store, const char *name, struct asset *asset)
{
    struct path path;
    const char *dot = strchr(name, '.');
    return dot && span_copy(span_between(name, dot), asset->sha256, sizeof asset->sha256) &&
           COPY_TEXT(asset->blob_extension, dot + 1) &&
           blob_path(store, asset->sha256, asset->blob_extension, &path, NULL) == 0;
}

static int is_orphan(struct store *store, const char *name, struct error *err)
{
    struct asset asset;
    if (is_partial(name) || !read_name(store, name, &asset))
        return is_partial(name);
    return db_run(store,
                  "SELECT 1 WHERE NOT EXISTS(SELECT 1 FROM assets WHERE sha256 = ?1 AND"
                  " blob_extension = ?2) AND (?1, ?2) NOT IN (SELECT * FROM trash)",
                  ARGS(TEXT(asset.sha256), TEXT(asset.blob_extension)), err);
}

static int list_orphans(struct store *store, const char *path, struct buf *orphans,
                        struct error *err)
{
    CLEANUP(closedirp) DIR *dir = opendir(path);
    if (!dir)
        return errno == ENOENT ? 0 : error_errno(err, "cannot read %s", path);
    for (const struct dirent *entry; (entry = readdir(dir));) {
        struct orphan orphan = {""};
        int found = COPY_TEXT(orphan.name, entry->d_name) ? is_orphan(store, orphan.name, err) : 0;
        TRY(found);
        if (found)
            BUF_PUSH(orphans, orphan);
    }
    return buf_check(orphans, err);
}

/* Evicts nothing: a repair must not cost a blob. If a power cut undoes the commit, the next
 * repair makes it again; but a pin must be durable before LOST_ROWS_FILE is deleted. */
static int adopt(struct store *store, struct asset *asset, struct span bytes, struct error *err)
{
    asset->size = bytes.len;
    asset->pinned = store_has_file(store->config, LOST_ROWS_FILE);
    asset->created_at = asset->used_at = clock_now();
    media_identify(&store->identifier, bytes,
                   span_of(media_type_of_extension(span_of(asset->blob_extension))), &asset->media);
    CLEANUP(transaction_release) struct transaction transaction = {0};
    TRY(transaction_begin(&transaction, store, asset->pinned ? DURABLE : UNSYNCED, err));
    TRY(blob_claim(store, asset, err));
    TRY(row_insert(store, asset, RECOVERED, NULL, err));
    return transaction_commit(&transaction, err);
}

static int recover(struct store *store, struct inspection *inspection, const char *path,
                   const char *name, struct error *err)
{
    CLEANUP(buf_release) struct buf bytes = {0};
    struct asset asset = {.scope = RECOVERED, .source = "repair", .tier = TIER_NAMED};
    read_name(store, name, &asset);
    struct error cause;
    /* A file that cannot be read is a problem that stays, and no reason to stop. */
    if (file_read_regular(path, 0, SIZE_MAX, &bytes, &cause) < 0) {
        note(inspection, false, "%s", cause.text);
        return 0;
    }
    struct asset holder;
    int known = row_holding(store, asset.sha256, &holder, err);
    TRY(known);
    bool is_second_copy = known && strcmp(holder.blob_extension, asset.blob_extension) != 0;
    if (is_second_copy || strcmp(format_sha256(buf_span(&bytes)).text, asset.sha256) != 0) {
        TRY(kept_move_in(store->config, path, name, err));
        note(inspection, true,
             BLOBS_DIR "/%s was not in the index, and is %s; it is now in " KEPT_DIR "/", name,
             is_second_copy ? "a second copy" : "damaged");
        return 0;
    }
    TRY(adopt(store, &asset, buf_span(&bytes), err));
    note(inspection, true, BLOBS_DIR "/%s was not in the index; it is now %s", name, asset.id);
    return 0;
}

static int inspect_orphan(struct store *store, struct inspection *inspection, const char *dir,
                          const char *name, struct error *err)
{
    struct path path;
    TRY(path_format(&path, err, "%s/%s", dir, name));
    CLEANUP(lock_release) struct lock_guard lock = {0};
    if (inspection->repair)
        TRY(index_open_to_write(store, &lock, err));
    int still = is_orphan(store, name, err);
    if (still <= 0 || access(path.text, F_OK) < 0)
        return still;
    if (is_partial(name)) {
        if (inspection->repair && unlink(path.text) < 0)
            return error_errno(err, "cannot delete %s", path.text);
        note(inspection, inspection->repair, BLOBS_DIR "/%s was never finished", name);
    } else if (inspection->repair) {
        return recover(store, inspection, path.text, name, err);
    } else {
        note(inspection, false, BLOBS_DIR "/%s is not in the index", name);
    }
    return 0;
}

/* Once we have had the exclusive lock, whoever was writing a listed file has finished or died. */
static bool wait_for_writers(struct store *store)
{
    CLEANUP(lock_release) struct lock_guard lock = {0};
    return lock_exclusive(&lock, store, LOCK_TIMEOUT_MS, NULL) != -EBUSY;
}

/* A repair makes each an asset of the scope "recovered", or moves it to kept/ if it fails its hash,
 * and deletes unfinished files. Does nothing while writers never pause. */
static int inspect_orphans(struct store *store, struct inspection *inspection, struct error *err)
{
    CLEANUP(buf_release) struct buf orphans = {0};
    struct path dir;
    struct path mark;
    TRY(store_path(store->config, BLOBS_DIR, &dir, err));
    TRY(store_path(store->config, LOST_ROWS_FILE, &mark, err));
    bool had_lost_rows = access(mark.text, F_OK) == 0;
    TRY(list_orphans(store, dir.text, &orphans, err));
    if (orphans.len && !wait_for_writers(store))
        return 0;
    for (size_t i = 0; i < BUF_COUNT(&orphans, struct orphan); i++)
        TRY(inspect_orphan(store, inspection, dir.text, BUF_ITEMS(&orphans, struct orphan)[i].name,
                           err));
    if (inspection->repair && had_lost_rows)
        unlink(mark.text);
    return 0;
}

int store_adopt_orphans(struct store *store, struct error *err)
{
    return inspect_orphans(store, &(struct inspection){.repair = true}, err);
}

/* ---- The index, and the assets in it ---- */

static const char sums_are_right[] =
    "SELECT 1 FROM totals WHERE bytes = " BLOB_BYTES " AND NOT EXISTS(" SCOPE_SIZES
    " EXCEPT SELECT * FROM sizes) AND NOT EXISTS(SELECT * FROM sizes EXCEPT " SCOPE_SIZES ")";

/* Returns 1 for a sound index, 0 for no store, and -EBADMSG for damage. */
static int check_index(struct store *store, struct error *err)
{
    index_close(store); /* its cache would hide what is on disk */
    int exists = index_open_to_read(store, err);
    if (exists <= 0)
        return exists == 0 && store_has_blobs(store->config)
                   ? db_damaged(store, "it is missing", err)
                   : exists;
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    TRY(db_query(store, &row, "PRAGMA integrity_check(1)", NULL, err));
    if (strcmp(db_text(row, 0), "ok") != 0)
        return db_damaged(store, "it fails SQLite's integrity check", err);
    int sound = schema_is_intact(store->index.db) ? db_run(store, sums_are_right, NULL, err) : 0;
    return sound ? sound
                 : db_damaged(store, "its tables are incomplete, or disagree with each other", err);
}

static int rebuild_index(struct store *store, struct error *err)
{
    CLEANUP(lock_release) struct lock_guard lock = {0};
    TRY(lock_exclusive(&lock, store, STORE_WAIT_MS, err));
    /* Another repair may have come first. */
    int code = check_index(store, err);
    if (code != -EBADMSG)
        return code;
    index_close(store);
    if (store_exists(store))
        TRY(schema_salvage(store->config, index_open_damaged(store->config), err));
    TRY(schema_install(store->config, err));
    return index_open_to_read(store, err);
}

/* Returns 1 if there is now an index to go on with. */
static int inspect_index(struct store *store, struct inspection *inspection, struct error *err)
{
    struct error cause;
    int code = check_index(store, &cause);
    if (code != -EBADMSG)
        return code < 0 ? error_set(err, code, "%s", cause.text) : code;
    if (!inspection->repair) {
        note(inspection, false, "%s", cause.text);
        return 0;
    }
    TRY(rebuild_index(store, err));
    note(inspection, true,
         "the index was damaged or missing, and has been rebuilt; "
         "what was left of it is in " KEPT_DIR "/");
    return 1;
}

/* Returns 0 for a good blob, or one that no asset holds any more; 1 for a bad one. */
static int check_blob(struct store *store, const struct asset *asset, const char **fault,
                      struct error *err)
{
    CLEANUP(buf_release) struct buf bytes = {0};
    int code = store_peek(store, asset, &bytes, err);
    if (code != -ENOENT && code != -EBADMSG)
        return code;
    *fault = code == -ENOENT ? "missing" : "damaged";
    return db_run(store, "SELECT 1 FROM assets WHERE id = ?", ARGS(TEXT(asset->id)), err);
}

/* Looks again under the exclusive lock, since a capture of the same bytes may have healed the blob.
 */
static int drop_if_bad(struct store *store, const struct asset *asset, struct error *err)
{
    CLEANUP(lock_release) struct lock_guard lock = {0};
    const char *fault = NULL;
    struct path path;
    TRY(lock_exclusive(&lock, store, STORE_WAIT_MS, err));
    int bad = check_blob(store, asset, &fault, err);
    if (bad <= 0)
        return bad;
    if (store_blob_path(store, asset, &path, NULL) == 0 && access(path.text, F_OK) == 0)
        TRY(kept_move_in(store->config, path.text, strrchr(path.text, '/') + 1, err));
    return evict_asset(store, asset->id, "was found damaged", err);
}

static int inspect_asset(struct store *store, struct inspection *inspection,
                         const struct asset *asset, struct error *err)
{
    const char *fault = NULL;
    struct error cause;
    int bad = check_blob(store, asset, &fault, &cause);
    if (bad < 0)
        note(inspection, false, "%s", cause.text);
    if (bad <= 0)
        return 0;
    if (inspection->repair)
        TRY(drop_if_bad(store, asset, err));
    note(inspection, inspection->repair, "%s: " BLOBS_DIR "/%s.%s is %s", asset->id, asset->sha256,
         asset->blob_extension, fault);
    return 1;
}

/* One query an asset, so that hashing a large store does not keep the log from being emptied. */
static int inspect_assets(struct store *store, struct inspection *inspection, struct error *err)
{
    struct asset last = {0};
    struct asset asset;
    for (int bad = 0;; last = asset) {
        int found = row_select(store, &asset,
                               ASSETS_WHERE "sha256 >= ?1 AND (sha256 > ?1 OR (?3 AND id > ?2))"
                                            " ORDER BY sha256, id",
                               ARGS(TEXT(last.sha256), TEXT(last.id), NUMBER(bad)), err);
        if (found <= 0)
            return found;
        inspection->blobs_checked += strcmp(asset.sha256, last.sha256) != 0;
        TRY(bad = inspect_asset(store, inspection, &asset, err));
    }
}

int store_verify(struct store *store, struct inspection *inspection, struct error *err)
{
    if (inspection->repair && store->mode == STORE_READ_ONLY)
        return db_error(store, SQLITE_READONLY, err);
    int usable = inspect_index(store, inspection, err);
    if (usable <= 0)
        return usable;
    TRY(inspect_assets(store, inspection, err));
    return inspect_orphans(store, inspection, err);
}
