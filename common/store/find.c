/* From what was typed to an asset, or to the reason why there is none; and listing. */
#include <errno.h>

#include "common/base/clock.h"
#include "common/base/distance.h"
#include "common/hosts/project.h"
#include "common/store/facts.h"
#include "common/store/rows.h"

enum {
    TYPO_DISTANCE_MAX = 3,
    SUGGESTIONS_MAX = 3,
};

#define LIST_ADVICE "; 'agent-media ls' lists what this scope has"
#define OUT_OF_REACH "%s is out of reach: it belongs to another scope"

#define IS_LIVE "(pinned OR used > ?4 OR tier > ?5)"
#define LIVE_ARGS(store, scope)                                                                    \
    SCOPE_ARGS(scope), NUMBER(store_cutoff((store)->config)),                                      \
        NUMBER(last_expiring_tier((store)->config))

/* A query about the assets that the scope can see, which uses an index where one helps. */
#define FOR_SCOPE(scope, QUERY)                                                                    \
    ((scope)->is_person || (scope)->sees_project ? QUERY(ASSET_IS_VISIBLE) : QUERY(ASSET_IS_NEARBY))

/* A slip of a few characters, or an id without its random part or its stem. */
static size_t nearness(const char *typed, const char *known)
{
    size_t distance = edit_distance(typed, known);
    if (distance <= TYPO_DISTANCE_MAX && 2 * distance < strlen(typed))
        return distance;
    return strlen(typed) > TYPO_DISTANCE_MAX && strstr(known, typed) ? TYPO_DISTANCE_MAX + 1
                                                                     : SIZE_MAX;
}

#define KNOWN_WORDS(assets)                                                                        \
    "SELECT id FROM assets a WHERE " assets " AND " IS_LIVE                                        \
    " UNION ALL SELECT name FROM names n WHERE " NAME_IS_VISIBLE

/* Append "; did you mean A or B?", with the nearest ids and names that the scope can see. */
static void suggest(struct store *store, const struct scope *scope, const char *typed,
                    struct buf *out)
{
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    int more =
        db_query(store, &row, FOR_SCOPE(scope, KNOWN_WORDS), ARGS(LIVE_ARGS(store, scope)), NULL);
    size_t best = SIZE_MAX - 1;
    for (int count = 0; more > 0; more = db_next(store, row, NULL)) {
        size_t distance = nearness(typed, db_text(row, 0));
        if (distance < best) {
            best = distance;
            count = 0;
            buf_truncate(out, 0);
        }
        if (distance == best && count++ < SUGGESTIONS_MAX)
            buf_printf(out, "%s%s", out->len ? " or " : "; did you mean ", db_text(row, 0));
    }
    buf_add_text(out, out->len ? "?" : "");
}

static int report_gone(const char *id, const char *fate, int64_t when, struct error *err)
{
    return error_set(err, -ESTALE, "%s %s on %.10s; it must be captured or added again", id, fate,
                     clock_format(when).text);
}

static int check_tombstone(struct store *store, const struct scope *scope, const char *id,
                           struct error *err)
{
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    int found =
        db_query(store, &row,
                 "SELECT fate, at FROM gone WHERE id = ?4 AND (?3 = 2 OR scope IN " NEARBY_SCOPES
                 ") ORDER BY rowid DESC",
                 ARGS(SCOPE_ARGS(scope), TEXT(id)), err);
    return found <= 0 ? found : report_gone(id, db_text(row, 0), sqlite3_column_int64(row, 1), err);
}

/* -EACCES with a way on, or 0 if no scope has this id. */
static int check_other_scopes(struct store *store, const struct scope *scope, const char *id,
                              const char *near, struct error *err)
{
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    int found = db_query(store, &row, "SELECT ifnull(project, ?2) FROM assets WHERE id = ?1",
                         ARGS(TEXT(id), TEXT(scope->project)), err);
    if (found <= 0)
        return found;
    if (scope->is_named)
        return error_set(err, -EACCES, OUT_OF_REACH "%s", id, *near ? near : LIST_ADVICE);
    if (strcmp(db_text(row, 0), scope->project) != 0 && !project_is_gone(db_text(row, 0)))
        return error_set(err, -EACCES,
                         OUT_OF_REACH
                         ", in another project. In their own terminal, the user can bring it here "
                         "with 'agent-media cat %s | agent-media add -'%s",
                         id, id, near);
    return error_set(err, -EACCES,
                     OUT_OF_REACH ". Ask the user to type that id in a prompt, or to run "
                                  "'agent-media pin %s' in their own terminal%s",
                     id, id, near);
}

/* -EACCES with a way on, or 0 if no project whose folder has gone shared this name. */
static int check_renamed_projects(struct store *store, const char *name, struct error *err)
{
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    int more = db_query(store, &row,
                        "SELECT project FROM names JOIN assets USING(id) WHERE name = ? AND shared",
                        ARGS(TEXT(name)), err);
    for (; more > 0; more = db_next(store, row, err))
        if (project_is_gone(db_text(row, 0)))
            return error_set(err, -EACCES,
                             "%s belongs to a project whose folder was renamed or deleted. It "
                             "becomes usable here once the user runs 'agent-media pin %s' in this "
                             "project, in their own terminal",
                             name, name);
    return more;
}

static int report_absence(struct store *store, const struct scope *scope, const char *id,
                          struct error *err)
{
    CLEANUP(buf_release) struct buf near = {0};
    if (store->index.db) {
        if (err) /* it reads every id of the scope */
            suggest(store, scope, id, &near);
        TRY(check_other_scopes(store, scope, id, buf_text(&near), err));
        TRY(check_tombstone(store, scope, id, err));
        if (!scope->is_named)
            TRY(check_renamed_projects(store, id, err));
    }
    return error_set(err, -ENOENT, "%s is unknown%s", id, near.len ? buf_text(&near) : LIST_ADVICE);
}

static int find(struct store *store, const struct scope *scope, const char *id, struct asset *asset,
                struct error *err)
{
    struct asset match;
    int found = index_open_to_read(store, err);
    if (found > 0)
        found = row_find(store, scope, id, &match, err);
    if (found <= 0)
        return found < 0 ? found : report_absence(store, scope, id, err);
    if (asset_has_expired(&match))
        return report_gone(id, "expired", match.expires_at, err);
    *asset = match;
    return 0;
}

static bool was_removed(struct store *store, const char *id)
{
    int64_t removed = 0;
    db_number(store, &removed,
              "SELECT fate = '" FATE_REMOVED "' FROM gone WHERE id = ? ORDER BY rowid DESC",
              ARGS(TEXT(id)), NULL);
    return removed;
}

/* Not if it has moved here since the last sync: then this machine has the latest word. */
static bool is_shared_name(struct store *store, const char *name, const struct asset *asset)
{
    return config_shares(store->config) && strcmp(name, asset->id) != 0 &&
           db_run(store, "SELECT 1 FROM facts WHERE " FACT_OF_SHARED_NAME,
                  ARGS(TEXT(name), TEXT(asset->id)), NULL) > 0;
}

static int find_remotely(struct store *store, const struct scope *scope, const char *id,
                         struct asset *asset, struct error *err)
{
    /* The remote may look for the id itself. */
    const struct store_remote *remote = store->remote;
    store->remote = NULL;
    int code = remote->fetch(store, scope, id, err);
    store->remote = remote;
    return code < 0 && code != -ENOENT ? code : find(store, scope, id, asset, err);
}

static int refresh_name(struct store *store, const struct scope *scope, const char *name,
                        struct asset *asset, struct error *err)
{
    if (!store->remote)
        return error_set(err, -EAGAIN,
                         "the name %s is shared between machines, and may no longer mean %s; use "
                         "an id, which inspect_media or 'agent-media inspect %s' gives",
                         name, asset->id, name);
    struct scope home = {0};
    COPY_TEXT(home.name, asset->scope);
    int code = find_remotely(store, scope->is_person ? &home : scope, name, asset, err);
    return code < 0 ? error_wrap(err, code, "%s last meant %s", name, asset->id) : 0;
}

int store_find(struct store *store, const struct scope *scope, const char *typed,
               struct asset *asset, struct error *err)
{
    char id[ID_SIZE];
    TRY(reference_read_id(typed, id, err));
    int code = find(store, scope, id, asset, err);
    if (code == 0 && is_shared_name(store, id, asset))
        return refresh_name(store, scope, id, asset, err);
    if (store->remote && (code == -ENOENT || (code == -ESTALE && !was_removed(store, id))))
        return find_remotely(store, scope, id, asset, err);
    return code;
}

bool store_first_came_from(struct store *store, const char *sha256, const char *source,
                           int64_t since)
{
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    const char *sql =
        "SELECT source, created FROM assets WHERE sha256 = ?1 ORDER BY created, rowid";
    return db_read(store, &row, sql, ARGS(TEXT(sha256)), NULL) > 0 &&
           strcmp(db_text(row, 0), source) == 0 && sqlite3_column_int64(row, 1) >= since;
}

#define NEWEST_FIRST " ORDER BY a.created DESC, a.rowid DESC LIMIT ?6"
#define LISTING(assets) SELECT_ASSETS " WHERE " assets " AND " IS_LIVE NEWEST_FIRST

int store_list(struct store *store, const struct scope *scope, size_t limit, asset_visit_fn *visit,
               void *context, struct error *err)
{
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    int more = db_read(store, &row, FOR_SCOPE(scope, LISTING),
                       ARGS(LIVE_ARGS(store, scope), NUMBER(limit ? (int64_t)limit : -1)), err);
    for (; more > 0; more = db_next(store, row, err)) {
        struct asset asset;
        row_read(store, row, &asset);
        int result = visit(context, &asset);
        if (result)
            return result;
    }
    return more;
}
