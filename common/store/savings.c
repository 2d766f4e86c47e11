#include "common/store/savings.h"

#include "common/base/clock.h"
#include "common/store/index.h"

void store_savings_add(struct store *store, const struct savings *savings,
                       const struct asset_saving *assets, size_t count)
{
    CLEANUP(transaction_release) struct transaction transaction = {0};
    if (transaction_begin(&transaction, store, UNSYNCED, NULL) < 0)
        return;
    int code = db_run(store,
                      "INSERT INTO savings VALUES(date(? / 1000, 'unixepoch'),?,?,?,?,?)"
                      " ON CONFLICT(day, source) DO UPDATE"
                      " SET assets = assets + ?3, characters = characters + ?4,"
                      " deduplicated = deduplicated + ?5, media = ifnull(media, 0) + ?6",
                      ARGS(NUMBER(clock_now()), TEXT(savings->source ? savings->source : ""),
                           NUMBER(savings->assets), NUMBER(savings->characters),
                           NUMBER(savings->deduplicated_bytes), NUMBER(savings->media_bytes)),
                      NULL);
    for (size_t i = 0; code == 0 && i < count; i++)
        code = db_run(store, "UPDATE assets SET saved = ifnull(saved, 0) + ?2 WHERE id = ?1",
                      ARGS(TEXT(assets[i].id), NUMBER(assets[i].bytes)), NULL);
    if (code == 0)
        transaction_commit(&transaction, NULL);
}

#define SUMS_BY(column)                                                                            \
    "SELECT " column ", sum(assets), sum(characters), sum(deduplicated), sum(media)"               \
    " FROM savings GROUP BY 1"

int store_savings_list(struct store *store, enum savings_grouping grouping, savings_visit_fn *visit,
                       void *context, struct error *err)
{
    const char *sql =
        grouping == SAVINGS_BY_DAY
            ? SUMS_BY("day") " ORDER BY day"
            : SUMS_BY("source") " ORDER BY sum(characters) + total(media) DESC, source";
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    int more = db_read(store, &row, sql, NULL, err);
    for (; more > 0; more = db_next(store, row, err))
        visit(context, &(struct savings){.source = db_text(row, 0),
                                         .assets = sqlite3_column_int64(row, 1),
                                         .characters = sqlite3_column_int64(row, 2),
                                         .deduplicated_bytes = sqlite3_column_int64(row, 3),
                                         .media_bytes = sqlite3_column_int64(row, 4)});
    return more;
}
