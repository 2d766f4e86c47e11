#include "common/store/upkeep.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "common/base/clock.h"
#include "common/store/blob.h"
#include "common/store/copies.h"
#include "common/store/evict.h"
#include "common/store/needs.h"
#include "common/store/rows.h"

/* Work is done in steps, with a pause between, so that no capture waits long behind it. */
enum {
    STEP = 1024,
    STEP_ON_FULL_DISK = 8,
    STEP_PAUSE_MS = 20,
    LOCK_TIMEOUT_MS = 1000,
    REMOVAL_LOCK_TIMEOUT_MS = 250
};

/* Of the nearest folder that exists. */
static uint64_t disk_free(const char *dir)
{
    struct statvfs disk;
    struct path path;
    for (COPY_TEXT(path.text, dir); statvfs(path.text, &disk) < 0; path = path_parent(path.text))
        if (strlen(path.text) <= 1)
            return 0;
    return (uint64_t)disk.f_bavail * disk.f_frsize;
}

int store_usage(struct store *store, struct store_usage *usage, struct error *err)
{
    *usage = (struct store_usage){.disk_free = disk_free(store->config->dir)};
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    int found = db_read(store, &row,
                        "SELECT sum(n), sum(size), sum(size * pinned) FROM (SELECT count(*) n,"
                        " max(size) size, max(pinned) pinned FROM assets GROUP BY sha256)",
                        NULL, err);
    if (found <= 0)
        return found;
    usage->assets = (uint64_t)sqlite3_column_int64(row, 0);
    usage->bytes = (uint64_t)sqlite3_column_int64(row, 1);
    usage->pinned_bytes = (uint64_t)sqlite3_column_int64(row, 2);
    return 0;
}

/* ---- Files that the index does not list ---- */

/* The store's folder may also hold the user's own files, so only names that are certainly ours go.
 */
#define UNFINISHED_FILES FILE_PARTIAL_PREFIX "*"
#define FOUR_TIMES(text) text text text text
#define FOUR_DIGITS FOUR_TIMES("[0123456789abcdef]")
#define OLD_INDEXES "index-" FOUR_DIGITS FOUR_DIGITS ".db*"
#define NAMED_BY_HASH FOUR_TIMES(FOUR_TIMES(FOUR_DIGITS)) "[.-]*"

/* In place of a cutoff: once no asset has the hash that the name starts with. */
#define WITH_ITS_BLOB INT64_MAX

static bool is_due_to_go(struct store *store, const char *name, const struct stat *status,
                         int64_t cutoff)
{
    if (cutoff != WITH_ITS_BLOB)
        return (status->st_mtime + 1) * SECOND_MS < cutoff;
    return db_run(store, "SELECT 1 FROM assets WHERE sha256 = substr(?, 1, 64)", ARGS(TEXT(name)),
                  NULL) == 0;
}

/* Delete the regular files that match `pattern`, and were last changed before `cutoff`. */
static void sweep(struct store *store, const char *folder, const char *pattern, int64_t cutoff)
{
    CLEANUP(closedirp) DIR *dir = store_open_dir(store->config, folder);
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        struct stat status;
        if (fnmatch(pattern, entry->d_name, 0) == 0 &&
            fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode) && is_due_to_go(store, entry->d_name, &status, cutoff))
            unlinkat(dirfd(dir), entry->d_name, 0);
    }
}

/* These folders are small, unlike blobs/. */
static void sweep_working_files(struct store *store)
{
    sweep(store, ".", UNFINISHED_FILES, clock_now() - DAY_MS);
    sweep(store, CALLS_DIR, CALL_NAME_PREFIX "*", clock_now() - DAY_MS);
    sweep(store, KEPT_DIR, OLD_INDEXES, store_cutoff(store->config));
    /* A rescued payload may be the only copy, so it goes only by a retention that the user set. */
    if (store->config->retention_is_set)
        sweep(store, KEPT_DIR, NAMED_BY_HASH, store_cutoff(store->config));
}

/* Delete the copies for tools and galleries of what is no longer stored. */
static void sweep_copies_and_galleries(struct store *store)
{
    copies_sweep(store);
    struct path files;
    CLEANUP(closedirp) DIR *dir = store_open_dir(store->config, GALLERIES_DIR);
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (entry->d_name[0] != '.' &&
            path_format(&files, NULL, GALLERIES_DIR "/%s/" GALLERY_FILES_DIR, entry->d_name) == 0)
            sweep(store, files.text, NAMED_BY_HASH, WITH_ITS_BLOB);
}

/* ---- Deleting assets ---- */

int store_remove(struct store *store, const struct scope *scope, const struct asset *asset,
                 struct error *err)
{
    TRY(store_check_owner(scope, asset, err));
    int code = evict_asset(store, asset->id, FATE_REMOVED, err);
    if (code == -ENOSPC && reserve_spend(store->config))
        code = evict_asset(store, asset->id, FATE_REMOVED, err);
    TRY(code);
    sweep_copies_and_galleries(store);
    trash_empty(store, STEP, REMOVAL_LOCK_TIMEOUT_MS, NULL);
    reserve_make(store->config);
    return 0;
}

static int collect(struct store *store, int step, struct gc_report *report, struct error *err)
{
    for (;; clock_sleep(STEP_PAUSE_MS)) {
        int count = evict_step(store, step, report, err);
        if (count < step)
            return count;
        trash_empty(store, count, 0, NULL);
    }
}

/* While writers never pause the trash stays, and they empty it later. */
static int empty_trash(struct store *store, struct error *err)
{
    for (int64_t left = 0;; clock_sleep(STEP_PAUSE_MS)) {
        TRY(db_number(store, &left, "SELECT count(*) FROM trash", NULL, err));
        int code = left ? trash_empty(store, STEP, LOCK_TIMEOUT_MS, err) : 0;
        if (code < 0 || left <= STEP)
            return code == -EBUSY ? 0 : code;
    }
}

static int forget_old_rows(struct store *store, struct error *err)
{
    return db_write(
        store, UNSYNCED,
        "DELETE FROM facts WHERE written <= ?1;"
        "DELETE FROM inherits WHERE until <= ?1 AND parent NOT IN (SELECT scope FROM assets"
        " UNION SELECT scope FROM names UNION SELECT scope FROM grants"
        " UNION SELECT scope FROM gone);"
        "DELETE FROM conversations WHERE id NOT IN (SELECT conversation FROM needs)",
        ARGS(NUMBER(store_cutoff(store->config))), err);
}

/* One process at a time searches the hosts' files. It holds a lock on the folder blobs/, which
 * nothing else locks. Returns the descriptor. */
static int lock_upkeep(const struct store *store, bool waits)
{
    struct path path;
    TRY(store_path(store->config, BLOBS_DIR, &path, NULL));
    int fd = open(path.text, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, waits ? LOCK_EX : LOCK_EX | LOCK_NB) < 0) {
        close(fd);
        return -EBUSY;
    }
    return fd;
}

int store_gc(struct store *store, struct gc_report *report, struct error *err)
{
    *report = (struct gc_report){0};
    int exists = index_open_to_read(store, err);
    TRY(exists);
    if (store->mode == STORE_READ_WRITE) {
        sweep_working_files(store);
        sweep(store, BLOBS_DIR, UNFINISHED_FILES, clock_now() - DAY_MS);
    }
    if (!exists)
        return 0;
    CLEANUP(closep) int lock = lock_upkeep(store, true);
    if (lock >= 0)
        needs_review(store, &report->unsearched, NULL); /* on a full disk, the rest matters more */
    int code = collect(store, STEP, report, err);
    if (code == -ENOSPC) {
        reserve_spend(store->config);
        code = collect(store, STEP_ON_FULL_DISK, report, err);
    }
    TRY(code);
    TRY(empty_trash(store, err));
    TRY(forget_old_rows(store, err));
    sweep_copies_and_galleries(store);
    reserve_make(store->config);
    return store_adopt_orphans(store, err);
}

/* ---- At the start of a conversation ---- */

/* A job that is done in the background, at most once in its period. */
struct chore {
    const char *fact; /* holds the time at which it was last finished */
    int64_t period;
};

static const struct chore sweeping = {"swept", DAY_MS};
static const struct chore searching = {"searched", 7 * DAY_MS}; /* it may read gigabytes */

/* A store whose first asset is under a day old has nothing to look after. */
static bool is_due(struct store *store, const struct chore *chore)
{
    return db_run(
               store,
               "SELECT 1 WHERE (SELECT created FROM assets ORDER BY rowid) <= ?2 - ?4"
               " AND NOT EXISTS(SELECT 1 FROM facts WHERE subject = '" UPKEEP_SUBJECT "'"
               " AND key = ?1 AND abs(?2 - value) < ?3)",
               ARGS(TEXT(chore->fact), NUMBER(clock_now()), NUMBER(chore->period), NUMBER(DAY_MS)),
               NULL) > 0;
}

static void mark_done(struct store *store, const struct chore *chore)
{
    db_write(store, UNSYNCED, "REPLACE INTO facts VALUES('" UPKEEP_SUBJECT "', ?, ?, NULL)",
             ARGS(TEXT(chore->fact), NUMBER(clock_now())), NULL);
}

void store_do_chores(struct store *store)
{
    if (index_open_to_read(store, NULL) <= 0)
        return;
    sweep(store, BLOBS_DIR, UNFINISHED_FILES, clock_now() - DAY_MS);
    copies_sweep(store);
    mark_done(store, &sweeping);
    if (is_due(store, &searching) && needs_review(store, NULL, NULL) == 0)
        mark_done(store, &searching);
}

int store_tidy(struct store *store)
{
    if (store_is_read_only(store) || index_open_to_read(store, NULL) < 0)
        return -1;
    sweep_working_files(store);
    if (!store->index.db || !(is_due(store, &sweeping) || is_due(store, &searching)))
        return -1;
    index_close(store); /* SQLite's connections must not cross a fork() */
    return lock_upkeep(store, false);
}
