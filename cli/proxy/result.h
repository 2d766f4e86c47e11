#pragma once

#include "cli/proxy/proxy.h"

/* Capture the media in a call's `result` or, where that is absent, in its JSON-RPC `error`, and add
 * the legend where there is a place for one. Short of memory, `edits` is marked as failed. */
void proxy_capture_result(struct proxy *proxy, const struct pending *call, struct span result,
                          struct span error, struct splice *edits);
