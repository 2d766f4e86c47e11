#include "common/store/evict.h"

#include <errno.h>

#include "common/base/clock.h"
#include "common/store/rows.h"

/* More than one, so that a backlog shrinks; few, so that no capture pays much of it. */
enum {
    BACKLOG_STEP = 8
};

/* The default capacity can be exceeded, so it need not cost a reference that is still in use. */
#define RECENT_MS (3600 * SECOND_MS)

/* These are spelt so that the indexes on `assets` serve them. */
#define IS_EXPIRED "NOT pinned AND tier IN (0, 1, ?2) AND (sha256 IS NULL) IN (0, 1) AND used <= ?1"
#define EXPIRY_ARGS(config) NUMBER(store_cutoff(config)), NUMBER(last_expiring_tier(config))

/* Evicting some of a blob's assets frees nothing, so a blob ranks as the best of them does. */
#define SPEAKS_FOR_BLOB                                                                            \
    "(a.sha256 IS NULL) = 0 AND NOT EXISTS(SELECT 1 FROM assets WHERE sha256 = a.sha256 AND"       \
    " (pinned OR (tier, used, rowid) > (a.tier, a.used, a.rowid)))"

#define OLDEST_ORDINARY                                                                            \
    "SELECT sha256, size FROM assets a WHERE NOT pinned AND tier = 0 AND used <= ? "               \
    "AND " SPEAKS_FOR_BLOB " ORDER BY used"

#define OLDEST_OF_LARGEST_SCOPE                                                                    \
    "SELECT sha256, size FROM sizes s"                                                             \
    " CROSS JOIN assets a ON a.scope = s.scope AND a.tier = s.tier"                                \
    " WHERE +s.tier <= ? AND pinned = 0 AND " SPEAKS_FOR_BLOB                                      \
    " ORDER BY bytes DESC, s.tier DESC, s.scope DESC, used"

int evict_asset(struct store *store, const char *id, const char *fate, struct error *err)
{
    CLEANUP(transaction_release) struct transaction transaction = {0};
    TRY(transaction_begin(&transaction, store, DURABLE, err));
    TRY(row_drop(store, id, fate, err));
    return transaction_commit(&transaction, err);
}

/* Drop the first asset that `sql` selects, until there is none or `limit` is reached. Returns how
 * many went. */
static int drop_each(struct store *store, const char *sql, const struct db_value *args, int limit,
                     const char *fate, struct error *err)
{
    for (int count = 0; count < limit; count++) {
        struct asset asset;
        int found = row_select(store, &asset, sql, args, err);
        if (found <= 0)
            return found < 0 ? found : count;
        int dropped = row_drop(store, asset.id, fate, err);
        if (dropped <= 0)
            return dropped < 0 ? dropped : db_damaged(store, "its indexes disagree", err);
    }
    return limit;
}

static int drop_expired(struct store *store, int limit, struct error *err)
{
    return drop_each(store, ASSETS_WHERE IS_EXPIRED, ARGS(EXPIRY_ARGS(store->config)), limit,
                     "expired", err);
}

struct eviction {
    const json_t *spared; /* its keys are the hashes of blobs that must stay; may be NULL */
    int64_t needed;       /* bytes to free, however many blobs that takes */
    int64_t limit;        /* blobs to evict, once that is done */
    int64_t excess;       /* bytes above the capacity */
    int count;            /* of the assets that have been evicted */
};

static bool is_finished(const struct eviction *eviction)
{
    return eviction->excess <= 0 || (eviction->needed <= 0 && eviction->limit <= 0);
}

/* Evict the blobs that `sql` lists, or only the first. Returns 1 if it may list more.
 * SQLite lets a query go on while the rows that it has passed are deleted. */
static int evict_listed(struct store *store, const char *sql, int64_t argument, bool only_first,
                        struct eviction *eviction, struct error *err)
{
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    int more = is_finished(eviction) ? 0 : db_query(store, &row, sql, ARGS(NUMBER(argument)), err);
    for (; more > 0; more = db_next(store, row, err)) {
        if (json_object_get(eviction->spared, db_text(row, 0)))
            continue;
        eviction->excess -= sqlite3_column_int64(row, 1);
        eviction->needed -= sqlite3_column_int64(row, 1);
        eviction->limit -= eviction->needed <= 0;
        struct sha256_text victim;
        COPY_TEXT(victim.text, db_text(row, 0));
        int dropped = drop_each(store, ASSETS_WHERE "sha256 = ?", ARGS(TEXT(victim.text)), INT_MAX,
                                "was evicted", err);
        TRY(dropped);
        eviction->count += dropped;
        if (only_first || is_finished(eviction))
            break;
    }
    return more;
}

/* Returns 1 if it ran out of blobs that may go, or else 0. */
static int evict(struct store *store, struct eviction *eviction, struct error *err)
{
    const struct config *config = store->config;
    bool is_strict = config->capacity_is_set;
    TRY(db_number(store, &eviction->excess, "SELECT bytes - ? FROM totals",
                  ARGS(NUMBER(config->capacity)), err));
    TRY(evict_listed(store, OLDEST_ORDINARY, is_strict ? INT64_MAX : clock_now() - RECENT_MS, false,
                     eviction, err));
    if (is_finished(eviction))
        return 0;

    /* Named scopes do not pay for the room that conversations take beyond the default capacity. */
    int64_t exempt = 0;
    if (!is_strict)
        TRY(db_number(store, &exempt, "SELECT sum(bytes) FROM sizes WHERE tier = 2", NULL, err));
    eviction->excess -= exempt;
    /* One at a time, since each may change which scope is the largest. */
    for (int more = 1; more;)
        TRY(more = evict_listed(store, OLDEST_OF_LARGEST_SCOPE,
                                is_strict ? TIER_NEEDED : TIER_NAMED, true, eviction, err));
    store->is_over_capacity = exempt > 0 && eviction->excess + exempt > 0;
    return !is_finished(eviction);
}

int evict_step(struct store *store, int limit, struct gc_report *report, struct error *err)
{
    CLEANUP(transaction_release) struct transaction transaction = {0};
    struct eviction eviction = {.limit = limit};
    int64_t bytes = 0;
    TRY(transaction_begin(&transaction, store, DURABLE, err));
    TRY(db_number(store, &bytes, "SELECT bytes FROM totals", NULL, err));
    int expired = drop_expired(store, limit, err);
    TRY(expired);
    if (expired < limit)
        TRY(evict(store, &eviction, err));
    int64_t freed = 0;
    TRY(db_number(store, &freed, "SELECT ? - bytes FROM totals", ARGS(NUMBER(bytes)), err));
    TRY(transaction_commit(&transaction, err));
    report->expired += (uint64_t)expired;
    report->evicted += (uint64_t)eviction.count;
    report->bytes_freed += (uint64_t)freed;
    return expired + eviction.count;
}

int evict_for_write(struct store *store, const json_t *spared, uint64_t added, bool is_named,
                    struct error *err)
{
    const struct config *config = store->config;
    store->is_over_capacity = false;
    int has_work = db_run(store,
                          "SELECT 1 FROM totals WHERE bytes > ?3 OR EXISTS(SELECT 1 FROM trash)"
                          " OR EXISTS(SELECT 1 FROM assets WHERE " IS_EXPIRED ")",
                          ARGS(EXPIRY_ARGS(config), NUMBER(config->capacity)), err);
    if (has_work <= 0)
        return has_work;
    int expired = drop_expired(store, BACKLOG_STEP, err);
    TRY(expired);
    struct eviction eviction = {.spared = spared, .needed = (int64_t)added, .limit = BACKLOG_STEP};
    int ran_out = added ? evict(store, &eviction, err) : 0;
    TRY(ran_out);
    if (ran_out && (config->capacity_is_set || is_named))
        return error_set(err, -ENOSPC,
                         "the store is at its capacity of %s, and nothing more may be evicted; "
                         "unpin or remove assets, or raise AGENT_MEDIA_CAPACITY_MB",
                         format_size((uint64_t)config->capacity).text);
    return expired + eviction.count + BACKLOG_STEP;
}
