#include "common/hosts/mcp_meta.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/jspan.h"
#include "common/base/random.h"

struct mcp_meta mcp_meta_read(struct span meta)
{
    /* In Codex a subagent has a thread of its own, but shares the session. */
    struct span thread = jspan_get(meta, "threadId");
    struct span session = thread.len ? jspan_get(meta, "sessionId") : NO_SPAN;
    return (struct mcp_meta){
        .call_id = jspan_get(meta, "claudecode/toolUseId"),
        .conversation = session.len ? session : thread,
        .parent = jspan_get(jspan_get(meta, "x-codex-turn-metadata"), "forked_from_thread_id"),
    };
}

/* Codex names a conversation with a version 7 UUID, which starts with the time. */
int64_t mcp_meta_started_at(const char *conversation)
{
    if (strlen(conversation) != sizeof(struct uuid_text) - 1 || conversation[14] != '7')
        return clock_now();
    uint64_t high = strtoull(conversation, NULL, 16);
    return (int64_t)(high << 16 | strtoull(conversation + 9, NULL, 16));
}
