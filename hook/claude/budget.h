/* AGENT_MEDIA_IMAGE_BUDGET_MB: a cap on the images that one agent is shown, for an API gateway
 * whose limit on a request is lower than Claude Code expects. Unset, nothing is counted. */
#pragma once

#include "hook/shared/call.h"

/* Count an image, by the length of its base64. False if the budget was already spent. */
bool budget_admit(const struct call *call, size_t size);

void budget_reset(const struct call *call);

/* A forked conversation starts with the count that its parent had. */
void budget_inherit(const struct call *call, const char *parent);
