/* The check that only Codex needs. It skips a hook that the person has not trusted, and says
 * nothing of that when it runs headless. Trust is a hash of Codex's own making, so Codex is asked.
 */
#include "cli/doctor/checkup.h"
#include "cli/shared/subprocess.h"
#include "common/hosts/registered.h"

#define LIST_ID "\"id\":\"list-hooks\""

static const char REQUESTS[] =
    "{\"id\":1,\"method\":\"initialize\",\"params\":{\"clientInfo\":{\"name\":\"agent-media\","
    "\"version\":\"1\"}}}\n"
    "{\"method\":\"initialized\"}\n"
    "{" LIST_ID ",\"method\":\"hooks/list\",\"params\":{}}\n";

/* The hooks that Codex has loaded for this folder. Absent if it did not say. */
static struct span find_hooks(struct span replies)
{
    for (struct span line; span_next(&replies, '\n', &line);) {
        struct span folders = jspan_get(jspan_get(jspan_whole(line), "result"), "data");
        struct jspan_iter folder = jspan_iterate(folders);
        if (jspan_next(&folder))
            return jspan_get(folder.value, "hooks");
    }
    return NO_SPAN;
}

static bool is_our_guard_and_runs(struct span hook)
{
    struct span trust = jspan_get(hook, "trustStatus");
    /* Codex can also load our plugin for Claude Code, whose hook does not know Codex's tools. */
    return hook_handler_is_ours(hook) && !jspan_is(jspan_get(hook, "source"), "plugin") &&
           span_is(jspan_get(hook, "enabled"), "true") &&
           (jspan_is(trust, "trusted") || jspan_is(trust, "managed"));
}

void checkup_codex(const struct checkup *checkup, int64_t version)
{
    CLEANUP(buf_release) struct buf replies = {0};
    if (version >= 0)
        subprocess_ask(KEYS("codex", "app-server"), span_of(REQUESTS), LIST_ID, &replies, NULL);
    struct span hooks = find_hooks(buf_span(&replies));
    bool runs = false;
    for (struct jspan_iter hook = jspan_iterate(hooks); jspan_next(&hook);)
        runs |= is_our_guard_and_runs(hook.value);
    if (runs)
        REPORT(checkup, VERDICT_OK, "Codex trusts the hook");
    else if (hooks.ptr)
        REPORT(checkup, VERDICT_PROBLEM, "Codex does not run the hook. %s",
               checkup->host->hooks.trust_note);
    else
        REPORT(checkup, VERDICT_WARNING, "Codex did not say whether it runs the hook. %s",
               checkup->host->hooks.trust_note);
}
