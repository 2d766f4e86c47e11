#pragma once

#include "cli/proxy/proxy.h"

/* Start `command`, and stand between it and our stdin and stdout until it ends. Returns its exit
 * status, or -errno when it could not be started. The process must then exit, since this leaves
 * signals blocked and pipes open. */
int relay_run(const struct proxy_options *options, char *const *command, struct error *err);
