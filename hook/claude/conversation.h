/* What the store remembers about a conversation of Claude Code: its ancestors, if it is a fork, and
 * how much of its image budget it has spent.
 *
 * AGENT_MEDIA_IMAGE_BUDGET_MB caps the images that one agent is shown, for an API gateway whose
 * limit on a request is lower than Claude Code expects. Unset, nothing is counted. */
#pragma once

#include "hook/shared/call.h"

/* If this conversation is a fork, let its scope see what its ancestors had when it left them, and
 * give it its parent's count. It is cheap when there is nothing to do. */
void conversation_inherit(const struct call *call);

/* Count an image, by the length of its base64. False if the budget was already spent. */
bool conversation_admit_image(const struct call *call, size_t size);

void conversation_reset_budget(const struct call *call);
