#include "common/store/rows.h"

#include <errno.h>

#include "common/base/clock.h"
#include "common/hosts/conversation_files.h"

enum {
    NEW_ID_TRIES = 16,
    TOMBSTONES_MAX = 20000
};

#define YEAR_9999_MS INT64_C(253402214400000)

int64_t store_cutoff(const struct config *config)
{
    return clock_now() - config->retention;
}

void asset_set_used(struct asset *asset, const struct store *store, int64_t used_at)
{
    int64_t retention = store->config->retention;
    asset->used_at = used_at;
    bool stays = asset->pinned || asset->tier > last_expiring_tier(store->config);
    asset->expires_at = stays || used_at > YEAR_9999_MS - retention ? 0 : used_at + retention;
}

bool asset_has_expired(const struct asset *asset)
{
    return asset->expires_at && asset->expires_at <= clock_now();
}

void row_read(const struct store *store, sqlite3_stmt *row, struct asset *asset)
{
    int at = 0;
    *asset = (struct asset){0};
    COPY_TEXT(asset->id, db_text(row, at++));
    COPY_TEXT(asset->scope, db_text(row, at++));
    COPY_TEXT(asset->sha256, db_text(row, at++));
    COPY_TEXT(asset->blob_extension, db_text(row, at++));
    asset->size = (uint64_t)sqlite3_column_int64(row, at++);
    COPY_TEXT(asset->media.mime, db_text(row, at++));
    COPY_TEXT(asset->media.extension, db_text(row, at++));
    asset->media.width = (uint32_t)sqlite3_column_int64(row, at++);
    asset->media.height = (uint32_t)sqlite3_column_int64(row, at++);
    asset->media.recognised = sqlite3_column_int(row, at++);
    COPY_TEXT(asset->source, db_text(row, at++));
    COPY_TEXT(asset->parents, db_text(row, at++));
    asset->created_at = sqlite3_column_int64(row, at++);
    int64_t used_at = sqlite3_column_int64(row, at++);
    asset->pinned = sqlite3_column_int(row, at++);
    asset->is_link = sqlite3_column_int(row, at++);
    COPY_TEXT(asset->project, db_text(row, at++));
    COPY_TEXT(asset->file_name, db_text(row, at++));
    COPY_TEXT(asset->hint, db_text(row, at++));
    asset->tier = (enum tier)sqlite3_column_int(row, at++);
    asset->bytes_saved = (uint64_t)sqlite3_column_int64(row, at++);
    if (at < sqlite3_column_count(row))
        COPY_TEXT(asset->name, db_text(row, at));
    asset_set_used(asset, store, used_at);
}

int row_select(struct store *store, struct asset *asset, const char *sql,
               const struct db_value *args, struct error *err)
{
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    int found = db_query(store, &row, sql, args, err);
    if (found > 0)
        row_read(store, row, asset);
    return found;
}

int row_holding(struct store *store, const char *sha256, struct asset *asset, struct error *err)
{
    return row_select(store, asset, ASSETS_WHERE "sha256 = ?", ARGS(TEXT(sha256)), err);
}

static struct db_value text_or_null(const char *text)
{
    return TEXT(text && *text ? text : NULL);
}

/* Run `sql` with the asset's values, in the order of the table's columns. */
static int write_row(struct store *store, const char *sql, const struct asset *asset,
                     const char *link, struct error *err)
{
    const struct media *media = &asset->media;
    return db_run(store, sql,
                  ARGS(TEXT(asset->id), TEXT(asset->scope), text_or_null(asset->sha256),
                       TEXT(asset->blob_extension), NUMBER(asset->size), TEXT(media->mime),
                       TEXT(media->extension), NUMBER(media->width), NUMBER(media->height),
                       NUMBER(media->recognised), TEXT(asset->source), TEXT(asset->parents),
                       NUMBER(asset->created_at), NUMBER(asset->used_at), NUMBER(asset->pinned),
                       TEXT(link), text_or_null(asset->project), text_or_null(asset->file_name),
                       text_or_null(asset->hint), NUMBER(asset->tier)),
                  err);
}

#define ADD_SIZE                                                                                   \
    "INSERT INTO sizes VALUES(?1, ?2, ?3)"                                                         \
    " ON CONFLICT(tier, scope) DO UPDATE SET bytes = bytes + ?3"
#define FORGET_SIZE "DELETE FROM sizes WHERE tier = ?1 AND scope = ?2 AND bytes = 0"

/* Keep the table `sizes` in step, as an asset comes (1) or goes (-1). */
static int count_size(struct store *store, const struct asset *asset, int sign, struct error *err)
{
    if (asset->tier == TIER_ORDINARY || !asset->size)
        return 0;
    return db_run(
        store, sign > 0 ? ADD_SIZE : ADD_SIZE ";" FORGET_SIZE,
        ARGS(NUMBER(asset->tier), TEXT(asset->scope), NUMBER(sign * (int64_t)asset->size)), err);
}

int row_insert(struct store *store, struct asset *asset, const char *stem, const char *link,
               struct error *err)
{
    bool is_chosen = *asset->id;
    for (int i = 0; i < NEW_ID_TRIES; i++) {
        if (!is_chosen)
            reference_new_id(stem, asset->id);
        TRY(write_row(
            store,
            "INSERT OR IGNORE INTO assets VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,0,?,0)",
            asset, link, err));
        if (sqlite3_changes(store->index.db))
            return count_size(store, asset, 1, err);
        if (is_chosen)
            return error_set(
                err, -EEXIST,
                "the id %s already means another asset, which was not changed. Choose another id",
                asset->id);
    }
    return db_damaged(store, "no new id could be added to it", err);
}

int row_update(struct store *store, const struct asset *old, const struct asset *asset,
               struct error *err)
{
    if (asset->tier != old->tier || asset->size != old->size) {
        TRY(count_size(store, old, -1, err));
        TRY(count_size(store, asset, 1, err));
    }
    return write_row(store,
                     "UPDATE assets SET sha256 = ?3, blob_extension = ?4, size = ?5, mime = ?6,"
                     " extension = ?7, width = ?8, height = ?9, recognised = ?10, used = ?14,"
                     " pinned = ?15, project = ?17, file_name = ?18, hint = ?19, tier = ?20"
                     " WHERE id = ?1",
                     asset, NULL, err);
}

/* A conversation with no file is never called missing from a place where it was not seen, because
 * its host may have been told to keep it elsewhere. */
static bool is_first_seen_in(struct store *store, const char *conversation, const char *folder)
{
    return db_run(store, "SELECT 1 FROM conversations WHERE id = ? AND folder = ?",
                  ARGS(TEXT(conversation), TEXT(folder)), NULL) == 0 &&
           conversation_files_hold(folder, conversation);
}

int row_add_need(struct store *store, const char *id, const struct scope *scope, struct error *err)
{
    const char *conversation = *scope->conversation ? scope->conversation : scope->name;
    const char *transcript = *scope->transcript.text == '/' ? scope->transcript.text : NULL;
    struct path folder = {""};
    if (!scope->host || !conversation_files_pattern(scope->host, &folder) ||
        (!transcript && !is_first_seen_in(store, conversation, folder.text)))
        *folder.text = '\0';
    return db_run(store,
                  "INSERT OR IGNORE INTO needs VALUES(?4, ?1, NULL);"
                  "INSERT INTO conversations VALUES(?1, ?2, ?3) ON CONFLICT(id) DO UPDATE SET"
                  " transcript = ifnull(?2, transcript), folder = ifnull(?3, folder)",
                  ARGS(TEXT(conversation), TEXT(transcript), text_or_null(folder.text), TEXT(id)),
                  err);
}

static int release_blob(struct store *store, const struct asset *asset, struct error *err)
{
    struct asset other;
    int is_held = row_holding(store, asset->sha256, &other, err);
    if (is_held)
        return is_held;
    return db_run(store,
                  ADD_TO_TRASH "; DELETE FROM facts WHERE subject = ?1;"
                               "UPDATE totals SET bytes = bytes - ?3",
                  ARGS(TEXT(asset->sha256), TEXT(asset->blob_extension), NUMBER(asset->size)), err);
}

int row_drop(struct store *store, const char *id, const char *fate, struct error *err)
{
    struct asset asset;
    int found = row_select(store, &asset, ASSETS_WHERE "id = ?", ARGS(TEXT(id)), err);
    if (found <= 0)
        return found;
    TRY(db_run(
        store,
        "DELETE FROM assets WHERE id = ?1;"
        "DELETE FROM names WHERE id = ?1;"
        "DELETE FROM needs WHERE id = ?1;"
        "DELETE FROM grants WHERE id = ?1;"
        "DELETE FROM facts WHERE subject = ?1;"
        "INSERT INTO gone VALUES(?1, ?2, ?3, ?4);"
        "DELETE FROM gone WHERE rowid <= (SELECT max(rowid) FROM gone) - ?5",
        ARGS(TEXT(id), TEXT(asset.scope), TEXT(fate), NUMBER(clock_now()), NUMBER(TOMBSTONES_MAX)),
        err));
    TRY(count_size(store, &asset, -1, err));
    if (asset_has_bytes(&asset))
        TRY(release_blob(store, &asset, err));
    return 1;
}

int row_vanished(const struct asset *asset, struct error *err)
{
    return error_set(err, -ESTALE, "%s has just been removed from the store", asset->id);
}

static int find_id(struct store *store, const struct scope *scope, const char *id,
                   struct asset *asset, struct error *err)
{
    return row_select(store, asset, SELECT_ASSETS " WHERE a.id = ?4 AND " ASSET_IS_VISIBLE,
                      ARGS(SCOPE_ARGS(scope), TEXT(id)), err);
}

/* A scope's own name hides the same name in any other that it sees. A person sees every scope's
 * names, and must not be handed one of several at random. */
static int find_name(struct store *store, const struct scope *scope, const char *name,
                     struct asset *asset, struct error *err)
{
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    int found = db_query(store, &row,
                         "SELECT id, scope = ?1 FROM names n WHERE name = ?4 AND " NAME_IS_VISIBLE
                         " ORDER BY 2 DESC, rowid DESC",
                         ARGS(SCOPE_ARGS(scope), TEXT(name)), err);
    if (found <= 0)
        return found;
    char id[ID_SIZE];
    COPY_TEXT(id, db_text(row, 0));
    if (scope->is_person && !sqlite3_column_int(row, 1))
        while (db_next(store, row, NULL) > 0)
            if (strcmp(id, db_text(row, 0)) != 0)
                return error_set(err, -EINVAL,
                                 "%s means %s in one scope and %s in another; use the id", name, id,
                                 db_text(row, 0));
    return find_id(store, scope, id, asset, err);
}

int row_find(struct store *store, const struct scope *scope, const char *id, struct asset *asset,
             struct error *err)
{
    int found = find_id(store, scope, id, asset, err);
    return found ? found : find_name(store, scope, id, asset, err);
}
