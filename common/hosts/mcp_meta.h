/* What hosts add to the `_meta` of an MCP call, in a form that is the same for all of them. */
#pragma once

#include <stdint.h>

#include "common/base/span.h"

/* Each span is a JSON string, or absent if the host does not say. */
struct mcp_meta {
    struct span call_id;      /* the id by which the host's hook knew this call */
    struct span conversation; /* in which the call was made */
    struct span parent;       /* from which that conversation was forked */
};

/* This goes by the members and not by the client's name, which a bridge may have replaced. */
struct mcp_meta mcp_meta_read(struct span meta);

/* When that conversation began, or the present time if its id does not say. */
int64_t mcp_meta_started_at(const char *conversation);
