#include "common/store/store.h"

#include <errno.h>

#include "common/base/clock.h"
#include "common/hosts/project.h"
#include "common/store/facts.h"
#include "common/store/rows.h"

struct store *store_new(const struct config *config, enum store_mode mode)
{
    struct store *store = malloc(sizeof *store);
    if (store)
        *store = (struct store){.config = config, .mode = mode};
    return store;
}

void store_free(struct store *store)
{
    if (!store)
        return;
    index_close(store);
    identifier_release(&store->identifier);
    free(store);
}

void store_set_serving(struct store *store)
{
    store->is_serving = true;
}

int store_open(struct store *store, struct error *err)
{
    if (store->mode == STORE_READ_ONLY) {
        TRY(index_open_to_read(store, err));
        return 0;
    }
    CLEANUP(lock_release) struct lock_guard lock = {0};
    return index_open_to_write(store, &lock, err);
}

bool store_is_read_only(const struct store *store)
{
    return store->mode == STORE_READ_ONLY;
}

const struct config *store_config(const struct store *store)
{
    return store->config;
}

struct identifier *store_identifier(struct store *store)
{
    return &store->identifier;
}

void store_set_remote(struct store *store, const struct store_remote *remote)
{
    store->remote = remote;
}

const struct store_remote *store_remote(const struct store *store)
{
    return store->remote;
}

/* ---- Reading ---- */

int store_read(struct store *store, const struct asset *asset, struct buf *out, struct error *err)
{
    TRY(store_peek(store, asset, out, err));
    struct asset used = *asset;
    store_touch(store, &used);
    return 0;
}

void store_touch(struct store *store, struct asset *asset)
{
    /* A clock that is set back must not make the asset look unused. */
    int64_t now = clock_now();
    if (now > asset->used_at &&
        db_write(store, UNSYNCED, "UPDATE assets SET used = max(used, ?2) WHERE id = ?1",
                 ARGS(TEXT(asset->id), NUMBER(now)), NULL) == 0)
        asset_set_used(asset, store, now);
}

int store_link_url(struct store *store, const struct asset *asset, struct buf *url,
                   struct error *err)
{
    if (!asset->is_link)
        return error_set(err, -ENODATA, "%s did not come as a signed URL", asset->id);
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    int found =
        db_read(store, &row, "SELECT link FROM assets WHERE id = ?", ARGS(TEXT(asset->id)), err);
    if (found <= 0)
        return found < 0 ? found : row_vanished(asset, err);
    buf_add_text(url, db_text(row, 0));
    return buf_check(url, err);
}

/* ---- Changing ---- */

#define ADD_GRANT "INSERT OR IGNORE INTO grants VALUES(?,?,?)"

/* It counts as a use, or an old asset would expire the moment it was unpinned. */
static int set_pinned(struct store *store, const struct scope *scope, const struct asset *asset,
                      bool pinned, struct error *err)
{
    TRY(db_run(store, "UPDATE assets SET pinned = ?2, used = max(used, ?3) WHERE id = ?1",
               ARGS(TEXT(asset->id), NUMBER(pinned), NUMBER(clock_now())), err));
    if (!sqlite3_changes(store->index.db))
        return row_vanished(asset, err);
    if (!scope || !scope->is_person)
        return 0;
    /* The asset keeps its project, whose folder may only be on a disk that is not mounted. */
    if (!pinned)
        TRY(db_run(store,
                   "DELETE FROM grants WHERE id = ? AND scope GLOB '" PERSON_SCOPE_PREFIX "*'",
                   ARGS(TEXT(asset->id)), err));
    else if (project_is_gone(asset->project))
        TRY(db_run(store, ADD_GRANT, ARGS(TEXT(asset->id), TEXT(scope->name), NUMBER(clock_now())),
                   err));
    return db_run(store,
                  "UPDATE assets SET shared = ?2, project = ifnull(project, ?3) WHERE id = ?1",
                  ARGS(TEXT(asset->id), NUMBER(pinned), TEXT(pinned ? scope->project : NULL)), err);
}

int store_pin(struct store *store, const struct scope *scope, const struct asset *asset,
              bool pinned, struct error *err)
{
    CLEANUP(transaction_release) struct transaction transaction = {0};
    TRY(transaction_begin(&transaction, store, DURABLE, err));
    TRY(set_pinned(store, scope, asset, pinned, err));
    return transaction_commit(&transaction, err);
}

static int check_name_is_free(struct store *store, const struct scope *scope,
                              const struct asset *asset, const char *name, bool move,
                              struct error *err)
{
    struct asset other;
    int taken = row_find(store, scope, name, &other, err);
    if (taken <= 0 || span_is(span_of(asset->id), other.id))
        return taken;
    if (strcmp(other.id, name) == 0)
        return error_set(err, -EEXIST, "%s is the id of another asset; choose another name", name);
    if (move || asset_has_expired(&other))
        return 0;
    return error_set(
        err, -EEXIST,
        "the name %s already means %s; choose another, or run 'agent-media name --force %s %s'",
        name, other.id, asset->id, name);
}

int store_name(struct store *store, const struct scope *scope, const struct asset *asset,
               const char *name, bool move, struct error *err)
{
    if (!reference_is_id(span_of(name)))
        return error_set(err, -EINVAL,
                         "\"%.64s\" cannot be a name; use 1 to 32 of a-z, 0-9 and underscore",
                         name);
    CLEANUP(buf_release) struct buf shared = {0};
    /* A person names an asset for the conversation that has it, and for its project. */
    struct scope home = *scope;
    if (scope->is_person) {
        home.is_person = false;
        COPY_TEXT(home.name, asset->scope);
        bool has_project = *asset->project && !project_is_gone(asset->project);
        buf_printf(&shared, PERSON_SCOPE_PREFIX "%s",
                   has_project ? asset->project : scope->project);
        COPY_TEXT(home.shared_name, buf_text(&shared));
    }

    CLEANUP(transaction_release) struct transaction transaction = {0};
    TRY(transaction_begin(&transaction, store, DURABLE, err));
    TRY(check_name_is_free(store, &home, asset, name, move, err));
    if (scope->is_person)
        TRY(db_run(store, "DELETE FROM names AS n WHERE name = ?4 AND " NAME_IS_VISIBLE,
                   ARGS(SCOPE_ARGS(&home), TEXT(name)), err));
    TRY(set_pinned(store, scope, asset, true, err));
    /* Giving a shared name its old meaning again is news for the other machines too. */
    TRY(db_run(store,
               "REPLACE INTO names VALUES(?1, ?3, ?2, ?4);"
               "DELETE FROM facts WHERE " FACT_OF_SHARED_NAME,
               ARGS(TEXT(name), TEXT(asset->id), TEXT(home.name), NUMBER(clock_now())), err));
    return transaction_commit(&transaction, err);
}

int store_check_owner(const struct scope *scope, const struct asset *asset, struct error *err)
{
    if (scope->is_person || strcmp(scope->name, asset->scope) == 0)
        return 0;
    return error_set(
        err, -EACCES,
        "%s belongs to another scope; only the user can do this, from their own terminal",
        asset->id);
}

/* Returns 1 if the asset became usable. A scope that a caller named (tier 1) gives nothing. */
static int grant(struct store *store, const struct scope *scope, const char *id, struct error *err)
{
    struct asset asset;
    int found = index_open_to_read(store, err);
    if (found > 0)
        found = row_select(store, &asset,
                           ASSETS_WHERE "id = ?4 AND project = ?5"
                                        " AND tier != 1 AND NOT ifnull(" ASSET_IS_VISIBLE ", 0)",
                           ARGS(SCOPE_ARGS(scope), TEXT(id), TEXT(scope->project)), err);
    if (found <= 0 || asset_has_expired(&asset))
        return found < 0 ? found : 0;
    TRY(db_write(store, DURABLE, ADD_GRANT, ARGS(TEXT(id), TEXT(scope->name), NUMBER(clock_now())),
                 err));
    store_touch(store, &asset);
    return 1;
}

int store_grant_mentioned(struct store *store, const struct scope *scope, struct span text,
                          struct error *err)
{
    int count = 0;
    for (char id[ID_SIZE]; !scope->is_named && reference_next_id(&text, id);) {
        int granted = grant(store, scope, id, err);
        TRY(granted);
        count += granted;
    }
    return count;
}

/* Every descendant of the child gets a row for every ancestor of the parent, so that a read needs
 * no recursion, in whatever order the forks are learnt. */
int store_inherit(struct store *store, const char *child, const char *parent, int64_t until,
                  struct error *err)
{
    return db_write(store, DURABLE,
                    "INSERT INTO inherits SELECT descendant.scope, ancestor.parent,"
                    " min(?3, descendant.until, ancestor.until)"
                    " FROM (SELECT ?1 scope, ?3 until"
                    "       UNION SELECT scope, until FROM inherits WHERE parent = ?1) descendant,"
                    "      (SELECT ?2 parent, ?3 until"
                    "       UNION SELECT parent, until FROM inherits WHERE scope = ?2) ancestor"
                    " WHERE descendant.scope != ancestor.parent"
                    " ON CONFLICT(scope, parent) DO UPDATE SET until = max(until, excluded.until)",
                    ARGS(TEXT(child), TEXT(parent), NUMBER(until)), err);
}
