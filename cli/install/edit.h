/* Changes to a tree that leave its other bytes, comments included, as they were. Removing what
 * was added gives back the text from before.
 *
 * Each change parses the new text, so it ends the life of every node. On failure the tree is
 * still valid. Functions take the reference to a `json_t`, and report NULL as out of memory. */
#pragma once

#include "common/settings/tree.h"

/* Put a value at `keys`, where there is none yet, making the tables on the way. */
int edit_add(struct tree *tree, const char *const *keys, json_t *taken, struct error *err);

/* Add a last item to the array at `keys`, making it if need be. */
int edit_append(struct tree *tree, const char *const *keys, json_t *taken, struct error *err);

/* These two take the text of a value, which may be a part of the tree. It is inserted before
 * `item`, which is NULL if the array is empty. */
int edit_insert_text(struct tree *tree, const struct node *array, const struct node *item,
                     struct span text, struct error *err);
int edit_replace_text(struct tree *tree, const struct node *node, struct span text,
                      struct error *err);

/* Remove an item or member that is written in one place. */
int edit_remove_node(struct tree *tree, const struct node *node, struct error *err);

/* Remove what is at `keys`, if anything, in however many places TOML spreads it. */
int edit_remove(struct tree *tree, const char *const *keys, struct error *err);
