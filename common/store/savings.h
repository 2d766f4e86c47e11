/* A running account, by day and tool, of what capture saved. */
#pragma once

#include "common/store/store.h"

struct savings {
    const char *source;
    int64_t assets;
    int64_t characters;         /* that the model would really have received, less what it did */
    int64_t media_bytes;        /* the base64 of image and document blocks that were not sent */
    int64_t deduplicated_bytes; /* not written, because the store had them */
};

/* The part of a saving that is owed to one asset. */
struct asset_saving {
    const char *id;
    int64_t bytes;
};

/* Add to today's row, and to the `bytes_saved` of `count` assets. Statistics are not worth a sync
 * or a failure. */
void store_savings_add(struct store *store, const struct savings *savings,
                       const struct asset_saving *assets, size_t count);

enum savings_grouping {
    SAVINGS_BY_TOOL, /* the one that saved most first */
    SAVINGS_BY_DAY,  /* "2026-01-31", in UTC; the oldest first */
};

/* Visit each group's sum, whose `source` is the tool or the day. It is valid during the call. */
typedef void savings_visit_fn(void *context, const struct savings *sum);
int store_savings_list(struct store *store, enum savings_grouping grouping, savings_visit_fn *visit,
                       void *context, struct error *err);
