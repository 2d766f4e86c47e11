/* Checks for uses of a reference that its writer cannot have meant. Each failure's message says how
 * to write what was meant. `path` is the file that is being written, or NULL. */
#pragma once

#include "common/engine/expand/place.h"
#include "common/store/store.h"

/* A reference as the whole of hero.png would make a text file of that name. */
int misuse_check_content(const char *path, const struct asset *asset, struct error *err);

/* A reference in backticks is most likely a mention, and a page that links to /path would break
 * when that copy expires. `was` is how the file has its data, or NULL. */
int misuse_check_place(const char *path, const struct reference *reference,
                       const struct place *place, const struct spelling *was, struct error *err);

/* Replacing every `old` in the file's `text` must not change a payload, which the model cannot see.
 * A short word occurs in most large images by chance. */
int misuse_check_replace_all(struct store *store, struct span text, struct span old,
                             struct error *err);
