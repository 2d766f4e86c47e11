/* The one reader of what a host's settings register: which of their hooks and MCP servers are ours.
 * `install`, `uninstall`, `doctor` and the hook all ask it, so they agree. It reads JSON in place
 * and runs nothing, because the hook may ask on every tool call. */
#pragma once

#include "common/base/jspan.h"
#include "common/hosts/host.h"

/* People come to us from this npm package, so its commands count as ours. */
#define NPM_PACKAGE "@zhin.js/agent-media"

/* Our plugin's id, once it is installed from this repository as a marketplace. */
#define MARKETPLACE_PLUGIN "agent-media@agent-media"

/* The end of the first half of the script that runs a server which a project has wrapped. */
#define PROXY_SCRIPT_MARK "exec agent-media \"$@\"; "

enum {
    COMMAND_WORDS_MAX = 32 /* any later words of a command are not looked at */
};

/* If the `count` words of a command run `agent-media`, by any path or through a launcher that we
 * know, return the index of its subcommand, such as "mcp". Otherwise return `count`. */
size_t registered_subcommand(const struct span *words, size_t count);

/* Is the MCP tool that the host's hook calls `tool` served from behind our proxy? The user's
 * settings and those of the project that holds `dir` must agree, since either may be in force. */
bool registered_tool_is_proxied(const struct host *host, const char *dir, const char *tool);

/* ---- Hooks ----
 *
 * Every host with hooks in its settings uses the layout that Claude Code began:
 * {"hooks": {EVENT: [{"matcher": ..., "hooks": [HANDLER]}]}}. */

/* The value of a hook's --defer-to, in order of how many settings it stands back for. */
enum deferral {
    DEFERS_TO_NONE,
    DEFERS_TO_USER,
    DEFERS_TO_PROJECT
};

/* One handler. The members after `is_ours` are set only if it is. */
struct hook_entry {
    struct span handler; /* its JSON */
    bool is_ours;        /* it runs our hook, and is not a script that does more besides */
    bool is_complete;    /* it is awaited for every tool that it should see, and for long enough */
    bool has_launcher;   /* the user starts our hook through another program, such as nice */
    bool sets_variables; /* it sets an AGENT_MEDIA_ variable */
    bool captures_blocks;
    enum deferral defers_to;
    struct path program; /* as the entry names it; "" behind a launcher that we do not know */
};

/* Walks the handlers of one event: `for (... it = hook_entries_of(...); hook_entries_next(&it);)`
 */
struct hook_entries {
    struct hook_entry entry;
    const struct host *host;
    const struct hook_event *event;
    struct jspan_iter groups, handlers;
};

/* `settings` is the text of a settings file, with its comments blanked out. */
struct hook_entries hook_entries_of(const struct host *host, const struct hook_event *event,
                                    struct span settings);
bool hook_entries_next(struct hook_entries *entries);

/* The same as `is_ours`, for a handler that a host has listed outside its settings. */
bool hook_handler_is_ours(struct span handler);

/* Append every word of a handler's command and arguments, unquoted, with a NUL after each. */
void hook_handler_words(struct span handler, struct buf *words);

/* Is the program an absolute path at which there is nothing to run? */
bool program_is_gone(const char *program);

/* These ask of the settings in `project`, or with NULL of the user's. Is the first of our plugin's
 * files there? Does a hook or plugin of ours check the host's writes? */
bool registered_has_plugin(const struct host *host, const char *project);
bool registered_guards_writes(const struct host *host, const char *project);

/* Do the user's settings, or with `or_project` the current project's too, have an entry that will
 * run our hook for this event, so that another may stand back? With no event's name, every event
 * must have one. */
bool registered_hook_serves(const struct host *host, const char *event_name, bool or_project);
