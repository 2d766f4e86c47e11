/* The one pipeline for results, on every host: find the full text of what the host cut, capture the
 * media in it and in the other parts, explain that to the model, and count what was saved. */
#pragma once

#include "hook/shared/call.h"

/* The legend goes to the call's answer. This uses up the result's parts. */
int result_capture(struct call *call, struct tool_result *result, struct new_result *out);

/* Append a file in which the host saved a result. False if there is no such regular file, or if the
 * adapter does not vouch for it. */
bool result_read_saved(const struct call *call, const char *path, struct buf *bytes);
