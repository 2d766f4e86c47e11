/* Codex's hook events, which are shaped like Claude Code's. A hook there can deny a call. It cannot
 * replace a result, or change input without also approving it, so that work is left to the proxy.
 */
#include "hook/shared/adapter.h"

static int read_event(struct call *call, struct span *rest)
{
    TRY(event_read(call, rest, &common_event_members));
    if (call->event.role == TOOL_OTHER)
        call->event.stage = STAGE_NONE;
    return 0;
}

const struct adapter codex_adapter = {
    .host_name = "codex",
    .read_event = read_event,
    .write_reply = reply_write_common,
    .late_denial = COMMON_LATE_DENIAL,
};
