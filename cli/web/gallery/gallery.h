/* A static page that shows the stored media. */
#pragma once

#include "common/store/store.h"

/* Write the gallery of what `scope` sees into the folder `output`, or inside the store if that is
 * NULL, and set `*index` to its page. A page that is not a gallery is replaced only with `force`.
 */
int gallery_write(struct store *store, const struct scope *scope, const char *output, bool force,
                  struct path *index, struct error *err);
