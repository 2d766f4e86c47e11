/* Start a registered hook or server as its host would, and see that it does its job. */
#pragma once

#include "common/hosts/host.h"

/* `words` are the command, and end with NULL. The hook must capture a sample image, into a store
 * that is then deleted. Where it only guards, it must deny a command. */
int trial_of_hook(const struct host *host, const char *const *words, struct error *err);

/* The server must list `tool`. */
int trial_of_server(const char *const *words, const char *tool, struct error *err);
