/* Finding assets by words, in any script and either case. */
#pragma once

#include "common/store/store.h"

/* Append to `list` each `struct asset` that `scope` sees, newest first, at most `limit` (0: all).
 * It must have each of `words` in its id, name, file name, hint, source, type or project. `words`
 * has spaces between, and may be NULL. */
int search_assets(struct store *store, const struct scope *scope, const char *words, size_t limit,
                  struct buf *list, struct error *err);
