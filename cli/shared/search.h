/* Finding assets by words, in any script and either case. */
#pragma once

#include "common/store/store.h"

/* As store_list(), for the assets that have each of `words` in their id, name, file name, hint,
 * source, type or project. `words` has spaces between, and may be NULL. */
int search_assets(struct store *store, const struct scope *scope, const char *words, size_t limit,
                  asset_visit_fn *visit, void *context, struct error *err);

/* Append each `struct asset` that `scope` sees, newest first. This is for slow work, during which
 * the index should not be held open. */
int collect_assets(struct store *store, const struct scope *scope, struct buf *list,
                   struct error *err);
