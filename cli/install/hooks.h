/* Writing our entries among the hooks in a host's settings; common/hosts/registered.h reads them.
 * These functions change a tree, and no file. */
#pragma once

#include "common/hosts/registered.h"

/* As hook_handler_next(), but only for the handlers that are ours. */
const struct node *hook_next_ours(const struct tree *tree, const char *event,
                                  const struct node *handler);

/* Is the handler, to the letter, what hook_register() writes for `program`? */
bool hook_is_as_installed(const struct node *handler, const struct host *host,
                          const struct hook_event *event, const char *program);

/* Leave exactly one handler of ours. An older one's --capture-blocks is kept, and an event is left
 * alone where the user starts the hook through a program of their own. */
int hook_register(struct tree *tree, const struct host *host, const struct hook_event *event,
                  const char *program, struct error *err);
int hook_unregister(struct tree *tree, const char *event, struct error *err);
