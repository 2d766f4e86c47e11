#include "common/store/index.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "common/base/clock.h"
#include "common/base/url.h"
#include "common/store/schema.h"

/* ---- The lock file ---- */

enum {
    HALVING_MS = 800
};

/* Locks are polled, since a blocking wait cannot be bounded without a signal. The pause doubles at
 * first, then halves as time runs out, so that in a crowd the turn goes to whoever has waited
 * longest. */
static int64_t next_pause(int64_t waited)
{
    int64_t longest = INT64_C(1) << ((STORE_WAIT_MS - waited) / HALVING_MS);
    return waited < longest ? waited + 1 : longest;
}

/* Sleep a little, for another process. Returns false at once when this handle has waited
 * STORE_WAIT_MS since its last commit, so that many calls on a locked store wait only once. */
static bool lock_pause(struct store *store)
{
    int64_t start = clock_steady();
    if (start - store->waited_at > STORE_WAIT_MS)
        store->waited = 0;
    if (store->waited >= STORE_WAIT_MS)
        return false;
    clock_sleep(next_pause(store->waited));
    store->waited_at = clock_steady();
    store->waited += store->waited_at - start;
    return true;
}

static int lock_timeout(const struct store *store, struct error *err)
{
    return error_set(err, -EBUSY, "the store %s is locked by another process; try again",
                     store->config->dir);
}

static bool pause_until(int64_t deadline)
{
    if (clock_steady() >= deadline)
        return false;
    clock_sleep(1);
    return true;
}

/* The file is opened each time, since the store may have been deleted and made again. */
static int take(struct lock_guard *lock, struct store *store, int kind, int64_t deadline,
                struct error *err)
{
    struct path path;
    TRY(store_path(store->config, LOCK_FILE, &path, err));
    int flags = store->mode == STORE_READ_ONLY ? O_RDONLY : O_RDWR | O_CREAT;
    CLEANUP(closep) int fd = open(path.text, flags | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "cannot write in the store %s", store->config->dir);
    while (flock(fd, kind | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK)
            return error_errno(err, "cannot lock the store %s", store->config->dir);
        if (!(kind == LOCK_SH ? lock_pause(store) : pause_until(deadline)))
            return lock_timeout(store, err);
    }
    store->lock_fd = fd;
    fd = -1;
    store->lock_depth = 1;
    lock->store = store;
    return 0;
}

static int lock_shared(struct lock_guard *lock, struct store *store, struct error *err)
{
    if (!store->lock_depth)
        return take(lock, store, LOCK_SH, 0, err);
    store->lock_depth++;
    lock->store = store;
    return 0;
}

int lock_exclusive(struct lock_guard *lock, struct store *store, int64_t timeout, struct error *err)
{
    if (store->lock_depth)
        return lock_timeout(store, err);
    return take(lock, store, LOCK_EX, clock_steady() + timeout, err);
}

void lock_release(struct lock_guard *lock)
{
    struct store *store = lock->store;
    lock->store = NULL;
    if (!store || --store->lock_depth)
        return;
    /* Closing is not enough where another thread's child has inherited the descriptor. */
    flock(store->lock_fd, LOCK_UN);
    close(store->lock_fd);
}

/* ---- Statements ---- */

int db_damaged(const struct store *store, const char *cause, struct error *err)
{
    return error_set(err, -EBADMSG, "the index of the store %s is damaged (%s); " REPAIR_ADVICE,
                     store->config->dir, cause);
}

int db_error(const struct store *store, int result, struct error *err)
{
    const char *dir = store->config->dir;
    int cause = store->index.db ? sqlite3_system_errno(store->index.db) : 0;
    switch (result) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL:
        return lock_timeout(store, err);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_CONSTRAINT:
    case SQLITE_ERROR: /* our statements are fixed, so it is the schema that is wrong */
        return db_damaged(store, sqlite3_errmsg(store->index.db), err);
    case SQLITE_NOMEM:
        return error_memory(err);
    case SQLITE_FULL:
        return error_set(err, -ENOSPC, "the disk that holds the store %s is full", dir);
    case SQLITE_READONLY:
        return error_set(err, -EROFS, "the store %s is read-only", dir);
    default:
        return error_set(err, cause == ENOSPC ? -ENOSPC : -EIO,
                         "cannot use the index of the store %s: %s", dir,
                         cause ? strerror(cause) : sqlite3_errstr(result));
    }
}

static int prepare(sqlite3 *db, struct span sql, sqlite3_stmt **statement)
{
    for (*statement = NULL; (*statement = sqlite3_next_stmt(db, *statement));)
        if (!sqlite3_stmt_busy(*statement) && span_is(sql, sqlite3_sql(*statement)))
            return SQLITE_OK;
    return sqlite3_prepare_v2(db, sql.ptr, (int)sql.len, statement, NULL);
}

static int bind_value(sqlite3_stmt *statement, int at, const struct db_value *value)
{
    if (value->kind == DB_NUMBER)
        return sqlite3_bind_int64(statement, at, value->number);
    return sqlite3_bind_text64(statement, at, value->text.ptr, value->text.len, SQLITE_STATIC,
                               SQLITE_UTF8);
}

static int start(struct store *store, sqlite3_stmt **row, struct span sql,
                 const struct db_value *args, struct error *err)
{
    int result = prepare(store->index.db, sql, row);
    int count = result == SQLITE_OK && args ? sqlite3_bind_parameter_count(*row) : 0;
    for (int i = 0; result == SQLITE_OK && i < count && args[i].kind != DB_END; i++)
        result = bind_value(*row, i + 1, &args[i]);
    return result == SQLITE_OK ? db_next(store, *row, err) : db_error(store, result, err);
}

int db_query(struct store *store, sqlite3_stmt **row, const char *sql, const struct db_value *args,
             struct error *err)
{
    return start(store, row, span_of(sql), args, err);
}

int db_read(struct store *store, sqlite3_stmt **row, const char *sql, const struct db_value *args,
            struct error *err)
{
    int exists = index_open_to_read(store, err);
    return exists > 0 ? db_query(store, row, sql, args, err) : exists;
}

int db_next(struct store *store, sqlite3_stmt *row, struct error *err)
{
    int result = sqlite3_step(row);
    if (result == SQLITE_ROW || result == SQLITE_DONE)
        return result == SQLITE_ROW;
    return db_error(store, result, err);
}

void db_donep(sqlite3_stmt **row)
{
    if (!*row)
        return;
    sqlite3_reset(*row);
    sqlite3_clear_bindings(*row);
    *row = NULL;
}

int db_number(struct store *store, int64_t *number, const char *sql, const struct db_value *args,
              struct error *err)
{
    int found = 0;
    for (struct span rest = span_of(sql), statement; span_next(&rest, ';', &statement);) {
        CLEANUP(db_donep) sqlite3_stmt *row = NULL;
        TRY(found = start(store, &row, statement, args, err));
        if (found)
            *number = sqlite3_column_int64(row, 0);
    }
    return found;
}

int db_run(struct store *store, const char *sql, const struct db_value *args, struct error *err)
{
    int64_t ignored = 0;
    return db_number(store, &ignored, sql, args, err);
}

const char *db_text(sqlite3_stmt *row, int column)
{
    const unsigned char *text = sqlite3_column_text(row, column);
    return text ? (const char *)text : "";
}

/* ---- Connecting ---- */

bool store_exists(const struct store *store)
{
    return store_has_file(store->config, INDEX_FILE);
}

/* SQLite's file header, in big-endian 32-bit words: https://sqlite.org/fileformat2.html */
enum {
    HEADER_WORDS = 25,
    USER_VERSION_AT = 15,
    APPLICATION_ID_AT = 17,
};

/* SQLite creates the log and its shared memory even for a reader, unless told how to do without. */
struct open_mode {
    const char *query;
    const char *pragma;
};

static const struct open_mode writing = {"mode=rw", ""};
static const struct open_mode reading = {"mode=ro&readonly_shm=1", ""};
static const struct open_mode reading_without_log = {"mode=ro&immutable=1", ""};
static const struct open_mode reading_without_memory = {"mode=ro&vfs=unix-none",
                                                        "PRAGMA locking_mode=EXCLUSIVE"};

static const struct open_mode *mode_to_read(const struct config *config)
{
    if (!store_has_file(config, INDEX_FILE "-wal"))
        return &reading_without_log;
    return store_has_file(config, INDEX_FILE "-shm") ? &reading : &reading_without_memory;
}

/* Reads nothing yet. `*db` needs closing even on failure. */
static int open_file(const struct config *config, const struct open_mode *mode, sqlite3 **db)
{
    CLEANUP(buf_release) struct buf uri = {0};
    buf_add_text(&uri, "file:");
    url_escape(&uri, span_of(config->dir));
    buf_printf(&uri, "/" INDEX_FILE "?%s", mode->query);
    if (uri.failed)
        return SQLITE_NOMEM;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    int result = sqlite3_open_v2(uri.ptr, db, flags, NULL);
    if (result != SQLITE_OK)
        return result;
    /* It would cost every capture two more syncs. */
    sqlite3_db_config(*db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return sqlite3_exec(*db, mode->pragma, NULL, NULL, NULL);
}

/* These three return the format, unless it is newer than ours. */
static int check_version(const struct store *store, int64_t format, struct error *err)
{
    if (format > STORE_FORMAT && store->is_serving)
        return error_set(
            err, -EPROTO,
            "a newer agent-media has changed the format of the store %s, and this "
            "process still runs the old version; restart it, or the agent that started it",
            store->config->dir);
    if (format > STORE_FORMAT)
        return error_set(err, -EPROTO,
                         "the store %s has format %lld, which is newer than this program's (%d); "
                         "upgrade agent-media, or set AGENT_MEDIA_DIR to another folder",
                         store->config->dir, (long long)format, STORE_FORMAT);
    return format > 0 ? (int)format : db_damaged(store, "it has no format number", err);
}

static int check_format(struct store *store, struct error *err)
{
    int64_t format = 0;
    TRY(db_number(store, &format, "PRAGMA user_version", NULL, err));
    return check_version(store, format, err);
}

/* Before any statement, which would write to a newer store's shared memory. Through SQLite's own
 * descriptor, because closing a second one would drop the locks of every handle in the process. */
static int check_header(struct store *store, struct error *err)
{
    uint32_t header[HEADER_WORDS] = {0};
    sqlite3_file *file = NULL;
    sqlite3_file_control(store->index.db, NULL, SQLITE_FCNTL_FILE_POINTER, &file);
    int result = file->pMethods->xRead(file, header, sizeof header, 0);
    if (result != SQLITE_OK && result != SQLITE_IOERR_SHORT_READ)
        return db_error(store, SQLITE_IOERR, err);
    if (ntohl(header[APPLICATION_ID_AT]) != SCHEMA_APPLICATION_ID)
        return db_damaged(store, "its header is not that of an index", err);
    return check_version(store, ntohl(header[USER_VERSION_AT]), err);
}

static int on_busy(void *store, int attempts)
{
    (void)attempts;
    return lock_pause(store);
}

static void set_waiting(struct store *store, bool waiting)
{
    sqlite3_busy_handler(store->index.db, waiting ? on_busy : NULL, store);
}

static int on_commit(void *frames, sqlite3 *db, const char *name, int count)
{
    (void)db;
    (void)name;
    *(int *)frames = count;
    return SQLITE_OK;
}

static int upgrade_in_place(struct store *store, struct error *err)
{
    sqlite3 *db = store->index.db;
    TRY(db_run(store, "BEGIN IMMEDIATE", NULL, err));
    /* Another process may have come first. On failure, closing the connection rolls back. */
    int format = check_format(store, err);
    TRY(format);
    int result = format < STORE_FORMAT ? schema_upgrade(db, format) : SQLITE_OK;
    if (result != SQLITE_OK)
        return db_error(store, result, err);
    TRY(db_run(store, "COMMIT", NULL, err));
    /* Older releases look for the format in the file's header, so it must not stay in the log. */
    sqlite3_wal_checkpoint_v2(db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    return 0;
}

/* For a reader that may not, or cannot, write. */
static int upgrade_in_memory(struct store *store, int format, struct error *err)
{
    CLEANUP(sqlite_closep) sqlite3 *copy = NULL;
    if (sqlite3_open(":memory:", &copy) != SQLITE_OK)
        return error_memory(err);
    sqlite3_backup *backup = sqlite3_backup_init(copy, "main", store->index.db, "main");
    int result = backup ? sqlite3_backup_step(backup, -1) : SQLITE_NOMEM;
    sqlite3_backup_finish(backup);
    if (result != SQLITE_DONE)
        return db_error(store, result, err);
    index_close(store);
    store->index = (struct connection){.db = copy, .is_temporary = true};
    copy = NULL;
    result = schema_upgrade(store->index.db, format);
    return result == SQLITE_OK ? 0 : db_error(store, result, err);
}

static int try_connect(struct store *store, const struct open_mode *mode, struct error *err)
{
    struct connection *index = &store->index;
    int result = open_file(store->config, mode, &index->db);
    if (result != SQLITE_OK)
        return db_error(store, result, err);
    if (mode == &writing && sqlite3_db_readonly(index->db, "main"))
        return db_error(store, SQLITE_READONLY, err);
    index->is_temporary = mode != &writing;
    set_waiting(store, true);
    sqlite3_wal_hook(index->db, on_commit, &index->wal_frames);
    TRY(check_header(store, err));
    int format = check_format(store, err);
    if (format < 0 || format == STORE_FORMAT)
        return format < 0 ? format : 0;
    return mode == &writing ? upgrade_in_place(store, err) : upgrade_in_memory(store, format, err);
}

static int connect_index(struct store *store, const struct open_mode *mode, struct error *err)
{
    index_close(store);
    int code = try_connect(store, mode, err);
    if (code < 0)
        index_close(store);
    return code;
}

void index_close(struct store *store)
{
    sqlite3 *db = store->index.db;
    for (sqlite3_stmt *statement; db && (statement = sqlite3_next_stmt(db, NULL));)
        sqlite3_finalize(statement);
    sqlite3_close(db);
    store->index = (struct connection){0};
}

static bool is_in_use(sqlite3 *db)
{
    for (sqlite3_stmt *statement = NULL; (statement = sqlite3_next_stmt(db, statement));)
        if (sqlite3_stmt_busy(statement))
            return true;
    return !sqlite3_get_autocommit(db);
}

/* A server's handle outlives a repair, or the deletion of the whole store. */
static bool can_keep_connection(const struct store *store)
{
    sqlite3 *db = store->index.db;
    if (!db)
        return false;
    int moved = 0;
    sqlite3_file_control(db, NULL, SQLITE_FCNTL_HAS_MOVED, &moved);
    return (!moved && !store->index.is_temporary) || is_in_use(db);
}

static int connect_to_read(struct store *store, struct error *err)
{
    /* The lock keeps a repair from pairing the old index with the new log. Where the lock file
     * cannot be opened, nobody can be repairing. */
    CLEANUP(lock_release) struct lock_guard lock = {0};
    int code = lock_shared(&lock, store, err);
    if (code == 0 && store->mode == STORE_READ_WRITE)
        code = connect_index(store, &writing, err);
    if (store->index.db || code == -EBUSY || code == -EBADMSG || code == -EPROTO)
        return code;
    return connect_index(store, mode_to_read(store->config), err);
}

int index_open_to_read(struct store *store, struct error *err)
{
    if (can_keep_connection(store))
        return 1;
    index_close(store);
    struct path path;
    TRY(store_path(store->config, INDEX_FILE, &path, err));
    if (access(path.text, F_OK) < 0 && errno == ENOENT)
        return 0;
    TRY(connect_to_read(store, err));
    return 1;
}

/* Of many that race here, one gets the lock; the others see its index appear. */
static int create(struct store *store, struct error *err)
{
    struct path blobs;
    TRY(store_path(store->config, BLOBS_DIR, &blobs, err));
    TRY(file_make_dirs(blobs.text, 0700, err));
    while (!store_exists(store)) {
        CLEANUP(lock_release) struct lock_guard lock = {0};
        int code = lock_exclusive(&lock, store, 0, err);
        if (code == 0)
            return store_exists(store) ? 0 : schema_install(store->config, err);
        if (code != -EBUSY || !lock_pause(store))
            return code;
    }
    return 0;
}

int index_open_to_write(struct store *store, struct lock_guard *lock, struct error *err)
{
    if (store->mode == STORE_READ_ONLY)
        return error_set(err, -EROFS, "the store was opened only for reading");
    if (!store->lock_depth && !store_exists(store))
        TRY(create(store, err));
    TRY(lock_shared(lock, store, err));
    return can_keep_connection(store) ? 0 : connect_index(store, &writing, err);
}

sqlite3 *index_open_damaged(const struct config *config)
{
    sqlite3 *db = NULL;
    bool has_log = store_has_file(config, INDEX_FILE "-wal");
    if (open_file(config, has_log ? &reading_without_memory : &reading_without_log, &db) ==
        SQLITE_OK) {
        /* SQLite then puts up with a file that is cut short, and with bad rows in its schema. */
        sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
        return db;
    }
    sqlite3_close(db);
    return NULL;
}

bool index_is_newer(const struct config *config)
{
    struct store probe = {.config = config};
    bool is_newer = config->dir &&
                    open_file(config, &reading_without_log, &probe.index.db) == SQLITE_OK &&
                    check_header(&probe, NULL) == -EPROTO;
    index_close(&probe);
    return is_newer;
}

/* ---- Transactions ---- */

/* The first process to open the index reads the whole log, so the log is kept short. */
enum {
    WAL_FRAMES_MAX = 100,
    WAL_FRAMES_OVERDUE = 20000
};

int transaction_begin(struct transaction *transaction, struct store *store,
                      enum durability durability, struct error *err)
{
    TRY(index_open_to_write(store, &transaction->lock, err));
    /* This pragma acts as it is compiled, so it cannot be kept as the other statements are. */
    const char *pragma =
        durability == DURABLE ? "PRAGMA synchronous=FULL" : "PRAGMA synchronous=NORMAL";
    int result = sqlite3_exec(store->index.db, pragma, NULL, NULL, NULL);
    if (result != SQLITE_OK)
        return db_error(store, result, err);
    /* A transaction that starts as a reader fails, without waiting, if another writes first. */
    int code = db_run(store, "BEGIN IMMEDIATE", NULL, err);
    /* Connections in one process share their shared memory, also a read-only one's. */
    store->index.is_temporary |= code == -EROFS;
    TRY(code);
    TRY(check_format(store, err));
    return 0;
}

/* A checkpoint that cannot get the write lock goes on without it, and before SQLite 3.51.3 that
 * can lose another's commit. So it is left to a writer that is alone, until it is overdue; then it
 * waits its turn. Alone, it does not wait for readers: a later commit will finish the job. */
static void empty_log(struct store *store)
{
    CLEANUP(lock_release) struct lock_guard lock = {0};
    bool is_alone = lock_exclusive(&lock, store, 0, NULL) == 0;
    if (!is_alone && store->index.wal_frames < WAL_FRAMES_OVERDUE)
        return;
    set_waiting(store, !is_alone);
    sqlite3_wal_checkpoint_v2(store->index.db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    set_waiting(store, true);
    store->index.wal_frames = 0;
}

int transaction_commit(struct transaction *transaction, struct error *err)
{
    struct store *store = transaction->lock.store;
    TRY(db_run(store, "COMMIT", NULL, err));
    store->waited = 0;
    lock_release(&transaction->lock);
    if (store->index.wal_frames > WAL_FRAMES_MAX)
        empty_log(store);
    return 0;
}

void transaction_release(struct transaction *transaction)
{
    struct store *store = transaction->lock.store;
    if (store && store->index.db && !sqlite3_get_autocommit(store->index.db))
        db_run(store, "ROLLBACK", NULL, NULL);
    lock_release(&transaction->lock);
}

int db_write(struct store *store, enum durability durability, const char *sql,
             const struct db_value *args, struct error *err)
{
    CLEANUP(transaction_release) struct transaction transaction = {0};
    TRY(transaction_begin(&transaction, store, durability, err));
    TRY(db_run(store, sql, args, err));
    return transaction_commit(&transaction, err);
}
