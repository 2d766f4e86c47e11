/* A handler is always one line for a shell, and never has "args". Several hosts run one another's
 * hooks and ignore "args", so the command would start with other words than we meant.
 *
 * The line is `TEST || exec FALLBACK; exec HOOK FLAGS`. Some hosts block a call when its hook
 * cannot start, and the rest show an error, so the line first tests for our program. The test is
 * built into the shell, which then becomes the hook, so no further process is started. Codex uses
 * the person's own shell, so the line keeps to what sh, zsh and fish have in common. */
#include "cli/install/hooks.h"

#include <errno.h>

#include "cli/install/edit.h"

enum {
    TIMEOUT_SECONDS = 60
};

/* A host takes an event that was not read for a failure. */
#define DO_NOTHING "cat >/dev/null"

#define DENY_REFERENCES                                                                            \
    "sh -c 'grep -E \"agent-media:[a-z0-9]|[[](media omitted:|private [a-z]+) \" | grep -q . || "  \
    "exit 0; echo agent-media is missing, so it cannot expand the references in this call. >&2; "  \
    "exit 2'"

/* The folder means that the person was told. Only one mkdir can succeed, however many hooks start
 * at once. */
#define SAY_ONCE                                                                                   \
    "sh -c '" DO_NOTHING "; mkdir -p ~/.local/state/agent-media 2>/dev/null && "                   \
    "mkdir ~/.local/state/agent-media/told-of-missing-program 2>/dev/null && echo "                \
    "\"{\\\"systemMessage\\\": \\\"agent-media is not installed here, so its hooks and MCP "       \
    "server do nothing. To get it, run ./install.sh in its source or release archive.\\\"}\"; "    \
    "exit 0'"

/* What the line does without our program. A project's settings are shared with people who have
 * never used agent-media, so their calls cannot hold a real reference. */
static const char *fallback_for(const struct hook_event *event, bool is_shared)
{
    if (event->role == HOOK_STARTS_SESSION)
        return SAY_ONCE;
    return event->role == HOOK_CHECKS_INPUT && !is_shared ? DENY_REFERENCES : DO_NOTHING;
}

/* `program` is an absolute path in the user's settings, and a bare name in a project's. */
static json_t *new_line(const struct host *host, const struct hook_event *event,
                        const char *program, bool captures_blocks)
{
    const char *flag = captures_blocks ? " --capture-blocks" : "";
    /* A hook that only denies can run twice, and the user's own may not have been trusted. */
    const char *deferral = host_captures(host) ? " --defer-to user" : "";
    if (*program != '/')
        return json_sprintf("export PATH=\"$PATH:$HOME/.local/bin\"; command -v %s >/dev/null || "
                            "exec %s; exec %s --host %s%s%s",
                            program, fallback_for(event, true), program, host->name, deferral,
                            flag);
    CLEANUP(buf_release) struct buf quoted = {0};
    for (const char *at = program; *at; at++)
        buf_add(&quoted, *at == '\'' ? SPAN("'\"'\"'") : (struct span){at, 1});
    return json_sprintf("[ -x '%s' ] || exec %s; exec '%s' --host %s%s", buf_text(&quoted),
                        fallback_for(event, false), buf_text(&quoted), host->name, flag);
}

const struct node *hook_next_ours(const struct tree *tree, const char *event,
                                  const struct node *handler)
{
    do
        handler = hook_handler_next(tree, event, handler);
    while (handler && !hook_handler_read(handler).is_ours);
    return handler;
}

bool hook_is_as_installed(const struct node *handler, const struct host *host,
                          const struct hook_event *event, const char *program)
{
    json_auto_t *line = new_line(host, event, program, hook_handler_read(handler).captures_blocks);
    return line && !node_get(handler, "args") &&
           node_is(node_get(handler, "command"), json_string_value(line));
}

int hook_unregister(struct tree *tree, const char *event, struct error *err)
{
    for (const struct node *handler; (handler = hook_next_ours(tree, event, NULL));) {
        const struct node *list = handler->parent;
        TRY(edit_remove_node(tree, list->first == list->last ? list->parent : handler, err));
    }
    return 0;
}

int hook_register(struct tree *tree, const struct host *host, const struct hook_event *event,
                  const char *program, struct error *err)
{
    int count = 0;
    bool is_current = false;
    bool captures_blocks = false;
    for (const struct node *it = NULL; (it = hook_next_ours(tree, event->name, it));) {
        struct hook_entry entry = hook_handler_read(it);
        if (entry.sets_variables)
            return error_set(err, -EINVAL,
                             "the hook on line %zu sets AGENT_MEDIA_ variables; move them to "
                             "~/.config/agent-media/config.json",
                             tree_line(tree, it->value.ptr));
        if (entry.has_launcher)
            return 0;
        count++;
        is_current = hook_handler_is_complete(it, host, event) &&
                     hook_is_as_installed(it, host, event, program);
        captures_blocks |= entry.captures_blocks;
    }
    if (count == 1 && is_current)
        return 0;
    TRY(hook_unregister(tree, event->name, err));
    json_t *handler =
        json_pack("{ss* ss so si}", "name", host->hooks.handler_name, "type", "command", "command",
                  new_line(host, event, program, captures_blocks), "timeout",
                  TIMEOUT_SECONDS * host->hooks.timeout_units_per_second);
    return edit_append(tree, KEYS("hooks", event->name),
                       json_pack("{ss* s[o]}", "matcher", event->matcher, "hooks", handler), err);
}
