/* Writing our entries among the hooks in a host's settings; common/hosts/registered.h reads them.
 * These functions change a tree, and no file. */
#pragma once

#include "cli/settings/tree.h"
#include "common/hosts/registered.h"

/* Walks the handlers of `event` in the tree. */
struct hook_entries hook_entries_in(const struct tree *tree, const struct host *host,
                                    const struct hook_event *event);

/* Move on to the next handler that is ours. */
bool hook_entries_next_ours(struct hook_entries *entries);

/* The node of an entry that was found in this tree. */
const struct node *hook_entry_node(const struct tree *tree, const struct hook_entry *entry);

/* Is the current entry, to the letter, what hook_register() writes for `program`? */
bool hook_is_as_installed(const struct hook_entries *entries, const char *program);

/* Leave exactly one handler of ours. An older one's --capture-blocks is kept, and an event is left
 * alone where the user starts the hook through a program of their own. */
int hook_register(struct tree *tree, const struct host *host, const struct hook_event *event,
                  const char *program, struct error *err);
int hook_unregister(struct tree *tree, const struct host *host, const struct hook_event *event,
                    struct error *err);
