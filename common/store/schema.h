/* The tables of the index, salvaging their rows, and putting a new index in place. */
#pragma once

#include <sqlite3.h>

#include "common/base/config.h"

/* "amed" in ASCII. With it, a large format number means a newer store and not a damaged one. */
#define SCHEMA_APPLICATION_ID 1634559332

/* In conversations.folder: it may be in that of any host. */
#define ANY_FOLDER "any"

/* What totals.bytes and the table `sizes` must hold. These read every asset. */
#define BLOB_BYTES                                                                                 \
    "(SELECT ifnull(sum(size), 0) FROM"                                                            \
    " (SELECT max(size) size FROM assets WHERE sha256 IS NOT NULL GROUP BY sha256))"
#define SCOPE_SIZES                                                                                \
    "SELECT tier, scope, sum(size) FROM assets WHERE tier > 0 GROUP BY scope, tier HAVING "        \
    "sum(size) > 0"
#define RECOUNT_SIZES "DELETE FROM sizes; INSERT INTO sizes " SCOPE_SIZES

static inline void sqlite_closep(sqlite3 **db)
{
    sqlite3_close(*db);
}

/* Bring an index of an earlier `format` to this one. The caller provides the transaction.
 * Returns SQLite's result. */
int schema_upgrade(sqlite3 *db, int format);

/* For these two, the caller has the exclusive lock. */

/* Make a new index ready, with every row that can be read from the old one. It closes `damaged`,
 * the connection to that, which may be NULL. */
int schema_salvage(const struct config *config, sqlite3 *damaged, struct error *err);

/* Put a new index in place, whole or not at all, and move any old one to kept/. It is empty, unless
 * a repair left one ready. */
int schema_install(const struct config *config, struct error *err);

/* Does `db` have every table and index, as they were created? */
bool schema_is_intact(sqlite3 *db);
