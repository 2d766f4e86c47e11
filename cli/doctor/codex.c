/* The check that only Codex needs. It skips a hook that the person has not trusted, and says
 * nothing of that when it runs headless. Trust is a hash of Codex's own making, so Codex is asked.
 */
#include "cli/doctor/checkup.h"
#include "cli/shared/subprocess.h"

#define LIST_ID "\"id\":\"list-hooks\""

static const char REQUESTS[] =
    "{\"id\":1,\"method\":\"initialize\",\"params\":{\"clientInfo\":{\"name\":\"agent-media\","
    "\"version\":\"1\"}}}\n"
    "{\"method\":\"initialized\"}\n"
    "{" LIST_ID ",\"method\":\"hooks/list\",\"params\":{}}\n";

static bool is_our_guard_and_runs(const struct node *hook)
{
    const struct node *trust = node_get(hook, "trustStatus");
    /* Codex can also load our plugin for Claude Code, whose hook does not know Codex's tools. */
    return hook_handler_read(hook).is_ours && !node_is(node_get(hook, "source"), "plugin") &&
           node_says(node_get(hook, "enabled"), "true") &&
           (node_is(trust, "trusted") || node_is(trust, "managed"));
}

void checkup_codex(const struct checkup *checkup, int64_t version)
{
    CLEANUP(buf_release) struct buf replies = {0};
    if (version >= 0)
        subprocess_ask(KEYS("codex", "app-server"), span_of(REQUESTS), LIST_ID, &replies, NULL);
    CLEANUP(tree_release) struct tree reply = {0};
    const struct node *hooks = NULL; /* those that Codex has loaded for this folder */
    for (struct span rest = buf_span(&replies), line; !hooks && span_next(&rest, '\n', &line);)
        if (tree_parse(&reply, SYNTAX_JSON, line, NULL) == 0)
            hooks = node_get(node_first(tree_find(&reply, KEYS("result", "data"))), "hooks");
    bool runs = false;
    FOR_EACH_CHILD (hook, hooks)
        runs |= is_our_guard_and_runs(hook);
    if (runs)
        REPORT(checkup, VERDICT_OK, "Codex trusts the hook");
    else if (hooks)
        REPORT(checkup, VERDICT_PROBLEM, "Codex does not run the hook. %s",
               checkup->host->hooks.trust_note);
    else
        REPORT(checkup, VERDICT_WARNING, "Codex did not say whether it runs the hook. %s",
               checkup->host->hooks.trust_note);
}
