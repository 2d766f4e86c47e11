/* The one reader of what a host's settings register: which of their hooks and MCP servers are ours.
 * `install`, `uninstall`, `doctor` and the hook all ask it, so they agree. It runs nothing. */
#pragma once

#include "common/hosts/host.h"
#include "common/settings/tree.h"

/* People come to us from this npm package, so its commands count as ours. */
#define NPM_PACKAGE "@zhin.js/agent-media"

/* Our plugin's id, once it is installed from this repository as a marketplace. */
#define MARKETPLACE_PLUGIN "agent-media@agent-media"

/* The end of the first half of the script that runs a server which a project has wrapped. */
#define PROXY_SCRIPT_MARK "exec agent-media \"$@\"; "

/* Read one of the host's files, from the `path` that host_path() gives. One that is missing, or
 * that the host lacks, reads as empty. `tree->text` is set even if it does not parse. */
int registered_read(const struct host *host, const struct location *place, const char *project,
                    struct path *path, struct tree *tree, struct error *err);

/* What in the file its host will not read, such as "comments", or NULL. */
const char *registered_obstacle(const struct location *place, const struct tree *tree);

/* ---- Servers ---- */

/* Hosts write a server's command as "command" and "args", or all in one list. */
static inline bool server_lists_command(const struct node *entry)
{
    return node_at(node_get(entry, "command"), 0);
}

/* A word of that command, or NULL. Word 0 is the program. */
const struct node *server_word(const struct node *entry, size_t index);

/* If the entry runs `agent-media SUBCOMMAND`, by any path or through a launcher that we know, the
 * index of the subcommand among its words. Otherwise 0. */
size_t server_subcommand(const struct node *entry, const char *subcommand);

static inline bool server_is_ours(const struct node *entry)
{
    return server_subcommand(entry, "mcp");
}

static inline bool server_is_wrapped(const struct node *entry)
{
    return server_subcommand(entry, "proxy");
}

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

/* What a handler runs. The members after `is_ours` are set only if it is. */
struct hook_entry {
    bool is_ours;        /* it runs our hook, and is not a script that does more besides */
    bool has_launcher;   /* the user starts our hook through another program, such as nice */
    bool sets_variables; /* it sets an AGENT_MEDIA_ variable */
    bool captures_blocks;
    enum deferral defers_to;
    struct path program; /* as the entry names it; "" behind a launcher that we do not know */
};

/* Walks the handlers of one event in a file: pass NULL for the first. NULL follows the last. */
const struct node *hook_handler_next(const struct tree *tree, const char *event,
                                     const struct node *handler);

struct hook_entry hook_handler_read(const struct node *handler);

/* Is the handler awaited for every tool that it should see, and for long enough? */
bool hook_handler_is_complete(const struct node *handler, const struct host *host,
                              const struct hook_event *event);

/* Append every word of a handler's command and arguments, unquoted, with a NUL after each. */
void hook_handler_words(const struct node *handler, struct buf *words);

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
