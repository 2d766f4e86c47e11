/* The SQLite index, and what a handle needs to share it with other processes. Private to
 * common/store/. */
#pragma once

#include <sqlite3.h>

#include "common/store/folder.h"
#include "common/store/store.h"

#define REPAIR_ADVICE "run 'agent-media verify --repair'"

/* The state of one connection to the index. */
struct connection {
    sqlite3 *db;
    bool is_temporary; /* serves one call: it cannot write, or cannot see others' writes */
    int wal_frames;
};

struct store {
    const struct config *config;
    enum store_mode mode;
    struct identifier identifier;
    struct connection index;
    int lock_fd;    /* open while lock_depth is above 0 */
    int lock_depth; /* how many guards share it */
    int64_t waited; /* since the last commit */
    int64_t waited_at;
    bool is_serving;
    bool is_over_capacity; /* after this handle's last write */
    const struct store_remote *remote;
};

/* ---- The lock file ---- */

/* It keeps blobs and the index file from vanishing under a writer. A writer has a shared lock from
 * before it looks for a blob until its commit. Deleting a blob or replacing the index takes the
 * exclusive lock. SQLite orders the writers among themselves.
 *
 * Start a guard from `{0}`. A shared lock may be taken within any other. */
struct lock_guard {
    struct store *store;
};

/* -EBUSY after `timeout` milliseconds, which may be 0, or at once if this handle has a lock. */
int lock_exclusive(struct lock_guard *lock, struct store *store, int64_t timeout,
                   struct error *err);
void lock_release(struct lock_guard *lock);

/* ---- Connecting ---- */

/* Returns 1, or 0 when there is no store yet. Works on a read-only or full disk. */
int index_open_to_read(struct store *store, struct error *err);

/* Creates the store if need be, and takes a shared lock. */
int index_open_to_write(struct store *store, struct lock_guard *lock, struct error *err);

/* To read what can be read of an index that fails its checks. NULL if nothing can. */
sqlite3 *index_open_damaged(const struct config *config);

void index_close(struct store *store);

/* Is the store of a newer format? Reads only the header, so it never waits. */
bool index_is_newer(const struct config *config);

/* ---- Statements ---- */

struct db_value {
    enum {
        DB_END,
        DB_NUMBER,
        DB_TEXT
    } kind;
    int64_t number;
    struct span text; /* absent: NULL. Must outlive the row */
};

#define NUMBER(value) ((struct db_value){.kind = DB_NUMBER, .number = (int64_t)(value)})
#define BYTES(span) ((struct db_value){.kind = DB_TEXT, .text = (span)})
#define TEXT(string) BYTES(span_of(string))
/* The values of ?1, ?2 and so on. A statement need not use them all. Pass NULL for none. */
#define ARGS(...) ((const struct db_value[]){__VA_ARGS__, {0}})

/* Start a query, and return 1 with `*row` on its first row, or 0 if it has none. Own the row with
 * `CLEANUP(db_donep) sqlite3_stmt *row = NULL`. Each statement is compiled once a connection. */
int db_query(struct store *store, sqlite3_stmt **row, const char *sql, const struct db_value *args,
             struct error *err);
int db_next(struct store *store, sqlite3_stmt *row, struct error *err);
void db_donep(sqlite3_stmt **row);

/* As db_query(), after index_open_to_read(). Where there is no store, there is no row. */
int db_read(struct store *store, sqlite3_stmt **row, const char *sql, const struct db_value *args,
            struct error *err);

/* Run statements that are separated by semicolons, and have none inside. They share `args`.
 * Returns 1 if the last gave a row, or else 0. */
int db_run(struct store *store, const char *sql, const struct db_value *args, struct error *err);

/* As db_run(), and the row's first column is written to `*number`. */
int db_number(struct store *store, int64_t *number, const char *sql, const struct db_value *args,
              struct error *err);

/* "" for NULL. */
const char *db_text(sqlite3_stmt *row, int column);

/* SQLite's `result` as -errno and a message. */
int db_error(const struct store *store, int result, struct error *err);
int db_damaged(const struct store *store, const char *cause, struct error *err);

/* ---- Transactions ---- */

enum durability {
    DURABLE,
    UNSYNCED, /* a power cut may undo it, whole */
};

/* Start from `{0}`. Releasing one that was not committed rolls it back. */
struct transaction {
    struct lock_guard lock;
};

/* Opens the index, creating the store if need be. */
int transaction_begin(struct transaction *transaction, struct store *store,
                      enum durability durability, struct error *err);
int transaction_commit(struct transaction *transaction, struct error *err);
void transaction_release(struct transaction *transaction);

/* db_run() as a transaction. */
int db_write(struct store *store, enum durability durability, const char *sql,
             const struct db_value *args, struct error *err);
