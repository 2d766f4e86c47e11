/* What the settings hook (claude.c) and the mod (mod.c) share. */
#pragma once

#include "hook/shared/adapter.h"

/* read.c: describe the result of a Read, or a Read that the client refused as too large. */
int claude_describe_read(struct call *call);
void claude_describe_refused_read(struct call *call);

/* Set the answer's output for such a Read. Call it only if the answer changes the text. */
void claude_write_read(struct call *call);

/* fork.c: if this conversation is a fork, let its scope see what its ancestors had when it left
 * them. Call it before anything resolves a reference; it is cheap when there is nothing to do. */
void claude_follow_fork(const struct call *call);
