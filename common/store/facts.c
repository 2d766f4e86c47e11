#include "common/store/facts.h"

#include <errno.h>

#include "common/base/clock.h"
#include "common/store/rows.h"

/* In these, ?1 is the subject, ?2 the key, ?3 the cutoff and ?4 the time. */
#define SELECT_FACT "SELECT value FROM facts WHERE subject = ?1 AND key = ?2"
#define DELETE_FACT "DELETE FROM facts WHERE subject = ?1 AND key = ?2"

/* facts.written is NULL for a fact that does not age. */
#define WRITE_FACT(value)                                                                          \
    "REPLACE INTO facts VALUES(?1, ?2, " value ", CASE WHEN instr(?1, '" FACT_LASTING "') != 1"    \
    " AND NOT EXISTS(SELECT 1 FROM assets WHERE id = ?1 OR sha256 = ?1) THEN ?4 END)"

/* Whoever writes a fact clears out the old ones, so they need no gc. */
#define FORGET_OLD "DELETE FROM facts WHERE written <= ?3;"

int store_fact_get(struct store *store, const char *subject, const char *key, struct buf *value,
                   struct error *err)
{
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    int found = db_read(store, &row, SELECT_FACT " AND (written IS NULL OR written > ?3)",
                        ARGS(TEXT(subject), TEXT(key), NUMBER(store_cutoff(store->config))), err);
    if (found <= 0)
        return found < 0 ? found : error_set(err, -ENOENT, "%s has no %s", subject, key);
    buf_add_text(value, db_text(row, 0));
    return buf_check(value, err);
}

int store_fact_set(struct store *store, const char *subject, const char *key, const char *value,
                   struct error *err)
{
    if (!value && !store_exists(store))
        return 0;
    return db_write(store, DURABLE, value ? FORGET_OLD WRITE_FACT("?5") : FORGET_OLD DELETE_FACT,
                    ARGS(TEXT(subject), TEXT(key), NUMBER(store_cutoff(store->config)),
                         NUMBER(clock_now()), TEXT(value)),
                    err);
}

int store_fact_add(struct store *store, const char *subject, const char *key, int64_t amount,
                   int64_t *sum, struct error *err)
{
    CLEANUP(transaction_release) struct transaction transaction = {0};
    TRY(transaction_begin(&transaction, store, UNSYNCED, err));
    TRY(db_number(store, sum,
                  FORGET_OLD WRITE_FACT("?5 + ifnull((" SELECT_FACT "), 0)") ";" SELECT_FACT,
                  ARGS(TEXT(subject), TEXT(key), NUMBER(store_cutoff(store->config)),
                       NUMBER(clock_now()), NUMBER(amount)),
                  err));
    return transaction_commit(&transaction, err);
}

bool store_fact_exists(struct store *store, const char *key, struct span value)
{
    return index_open_to_read(store, NULL) > 0 &&
           db_run(store, "SELECT 1 FROM facts WHERE key = ? AND value = ?",
                  ARGS(TEXT(key), BYTES(value)), NULL) > 0;
}

int store_facts_clear(struct store *store, const char *prefix, const char *key, struct error *err)
{
    if (!store_exists(store))
        return 0;
    return db_write(store, DURABLE, "DELETE FROM facts WHERE key = ?2 AND instr(subject, ?1) = 1",
                    ARGS(TEXT(prefix), TEXT(key)), err);
}
