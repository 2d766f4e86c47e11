/* The last image that each agent was shown, so that an unchanged screenshot need not be sent again.
 * It is noted in a small file in the store. If that file is lost, the image is sent as usual. */
#pragma once

#include "hook/shared/call.h"

/* Has this agent been shown an image, and so had a legend for one? If this call's first image may
 * be skipped as a repeat of it, `repeatable` gets its hash. */
bool shown_recall(const struct call *call, struct sha256_text *repeatable);

/* After a capture, note the last image that stayed in the result. */
void shown_remember(const struct call *call, const struct capture_result *captured);

/* The agent is being shown an image that it asked for, so its next screenshot is not a repeat. */
void shown_interrupt(const struct call *call);

/* The agent's history has been cleared or compacted, so it no longer has the image or the
 * legend. */
void shown_forget(const struct call *call);
