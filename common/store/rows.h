/* Assets as rows of the index. Those that write belong in a transaction. */
#pragma once

#include "common/store/index.h"

/* The first three values of a query that uses the macros below. The third says how far the scope
 * sees: 2 is the whole store, 1 the whole project, and 0 neither. */
#define SCOPE_ARGS(scope)                                                                          \
    TEXT((scope)->name), TEXT((scope)->shared_name),                                               \
        NUMBER((scope)->is_person ? 2 : (scope)->sees_project)

#define SCOPE_PROJECT "substr(?2, length('" PERSON_SCOPE_PREFIX "') + 1)"

/* Is this row of `assets`, `names` or `grants` in the scope itself, the person's, or an ancestor's?
 */
#define IS_IN_SCOPE(row)                                                                           \
    "(?3 = 2 OR " row ".scope IN (?1, ?2) OR " row ".created <= (SELECT until FROM inherits"       \
    " WHERE scope = ?1 AND parent = " row ".scope))"
#define IS_GRANTED(asset)                                                                          \
    "EXISTS(SELECT 1 FROM grants g WHERE g.id = " asset ".id AND " IS_IN_SCOPE("g") ")"
#define IS_SHARED(asset)                                                                           \
    "(" asset ".project = " SCOPE_PROJECT " AND (" asset ".shared OR ?3 AND " asset                \
    ".tier != 1) OR " IS_GRANTED(asset) ")"

#define ASSET_IS_VISIBLE "(" IS_IN_SCOPE("a") " OR " IS_SHARED("a") ")"
#define NAME_IS_VISIBLE                                                                            \
    "(" IS_IN_SCOPE("n") " OR (SELECT " IS_SHARED("s") " FROM assets s WHERE s.id = n.id))"

/* Where a scope that sees neither the store nor the project can see something. It lets a query use
 * an index. */
#define OWN_SCOPES                                                                                 \
    "SELECT ?1 UNION ALL SELECT ?2 UNION ALL SELECT parent FROM inherits WHERE scope = ?1"
#define NEARBY_SCOPES                                                                              \
    "(" OWN_SCOPES " UNION ALL SELECT scope FROM assets WHERE shared AND project = " SCOPE_PROJECT \
    " UNION ALL SELECT s.scope FROM grants g CROSS JOIN assets s USING(id) WHERE " IS_IN_SCOPE(    \
        "g") ")"
#define ASSET_IS_NEARBY "a.scope IN " NEARBY_SCOPES " AND " ASSET_IS_VISIBLE

#define ASSET_COLUMNS                                                                              \
    "a.id, a.scope, sha256, blob_extension, size, mime, extension, width, height, recognised,"     \
    " source, parents, a.created, used, pinned, link IS NOT NULL, project, file_name, hint, tier," \
    " saved"
#define ASSETS_WHERE "SELECT " ASSET_COLUMNS " FROM assets a WHERE "

/* With the latest name that the scope can see. */
#define SELECT_ASSETS                                                                              \
    "SELECT " ASSET_COLUMNS ", (SELECT name FROM names n WHERE n.id = a.id AND " NAME_IS_VISIBLE   \
    " ORDER BY rowid DESC) FROM assets a"

/* From a row of ASSETS_WHERE or SELECT_ASSETS. */
void row_read(const struct store *store, sqlite3_stmt *row, struct asset *asset);

/* The first row of such a query. Returns 1, or 0 if there is none. */
int row_select(struct store *store, struct asset *asset, const char *sql,
               const struct db_value *args, struct error *err);

/* Any one asset that holds these bytes, in any scope. Returns 1 or 0. */
int row_holding(struct store *store, const char *sha256, struct asset *asset, struct error *err);

/* An asset with no id gets a new one from `stem`; -EEXIST if it has one that is taken.
 * `link` may be NULL. */
int row_insert(struct store *store, struct asset *asset, const char *stem, const char *link,
               struct error *err);

/* Change the row that holds `old`. Its id, scope, origin and link stay. */
int row_update(struct store *store, const struct asset *old, const struct asset *asset,
               struct error *err);

/* Record that the calling conversation needs an asset, and where its host keeps it. */
int row_add_need(struct store *store, const char *id, const struct scope *scope, struct error *err);

#define FATE_REMOVED "was removed"

/* Delete an asset, leaving a tombstone with its `fate`, such as "expired". If no other asset holds
 * its blob, that goes in the trash. Returns 1, or 0 if there is no such asset. */
int row_drop(struct store *store, const char *id, const char *fate, struct error *err);

/* -ESTALE, for an asset that went after the caller found it. */
int row_vanished(const struct asset *asset, struct error *err);

/* Also sets the time of expiry. */
void asset_set_used(struct asset *asset, const struct store *store, int64_t used_at);

bool asset_has_expired(const struct asset *asset);

/* The asset that an id or name means in this scope, expired or not. Returns 1 or 0. */
int row_find(struct store *store, const struct scope *scope, const char *id, struct asset *asset,
             struct error *err);

/* Assets last used at or before this time have expired. */
int64_t store_cutoff(const struct config *config);

/* Assets of higher tiers do not expire. */
static inline enum tier last_expiring_tier(const struct config *config)
{
    return config->retention_is_set ? TIER_NEEDED : TIER_NAMED;
}

/* List a blob, by hash and extension, for trash_empty(). If an asset holds it by then, it stays. */
#define ADD_TO_TRASH "INSERT INTO trash VALUES(?1, ?2)"
