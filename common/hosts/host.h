/* What we know about each host, the agent program that calls us. To add one, add a row to the
 * table in host_table.c. docs/hosts.md says how each figure was measured. */
#pragma once

#include <stdint.h>

#include "common/base/file.h"
#include "common/media/request_limits.h"

/* A variable that a host sets in the shells and servers that it starts. */
struct host_variable {
    const char *name;
    bool is_conversation_id;
};

enum tool_role {
    TOOL_OTHER, /* an MCP tool, or any other that the table does not know */
    TOOL_PLAIN, /* a built-in tool whose input is only words, such as a search or a subagent's task
                 */
    TOOL_SHELL,
    TOOL_READ,
    TOOL_WRITE,     /* replaces a whole file */
    TOOL_EDIT,      /* replaces part of a file */
    TOOL_CELL_EDIT, /* replaces a notebook's cell */
    TOOL_PATCH,     /* applies a diff, in which a reference cannot be expanded */
    TOOL_FETCH,
    TOOL_PROMPT, /* not a tool: what the person typed */
};

/* A built-in tool, and the names of the members of its input. Those that it lacks are NULL. */
struct host_tool {
    const char *names; /* shell patterns, separated by spaces */
    enum tool_role role;
    const char *text_member; /* the command, the new text or the address */
    const char *path_member; /* the file that it reads or writes, or the folder of a command */
    const char *old_member;  /* the text that an edit replaces, or the id of the cell */
    const char *all_member;  /* true if an edit replaces every match */
    const char *list_member; /* a list of objects that each have the three members of an edit */
    const char *later_path_member; /* what a later version of the host calls `path_member` */
};

/* A result longer than `max` characters reaches the model only as `preview` characters. */
struct output_limit {
    size_t max;
    size_t preview;
};

/* What a host's model gets in place of an MCP result's blocks when it has structuredContent. */
enum structured_use {
    STRUCTURED_UNUSED,
    STRUCTURED_REPLACES_TEXT, /* blocks of other types still arrive */
    STRUCTURED_REPLACES_ALL,
};

/* How a host treats an MCP server. */
struct host_mcp {
    const char *client_name;    /* in its clientInfo */
    const char *tool_prefix;    /* what its hooks see before a server's name; may be NULL */
    const char *tool_separator; /* and between that and a tool's */
    uint64_t message_max;       /* it drops the connection over a larger message */
    struct output_limit text;
    size_t error_max; /* a longer failure is cut to this */
    enum structured_use structured;
    bool shows_images;        /* its model sees an image block as a picture */
    bool checks_arguments;    /* against the inputSchema, before we can expand them */
    bool filters_environment; /* its servers do not get the shell's variables */
};

/* A variable that, when it is set to true, makes a host use another provider. */
struct provider_switch {
    const char *variable;
    const char *provider;
};

/* Who serves a host's model. It is empty for a host that has no usual provider. */
struct host_provider {
    const char *usual;
    const char *address_variable;           /* sends the usual provider's requests elsewhere */
    const struct provider_switch *switches; /* ends with a NULL variable; may be NULL */
};

/* What a host accepts in a settings file beyond the strict syntax, and what it insists on. */
enum file_rule {
    READS_COMMENTS = 1,
    READS_BOM = 2,
    USER_NEEDS_SERVERS_KEY = 4,
    PROJECT_NEEDS_SERVERS_KEY = 8,
};

/* Where a host keeps one kind of file, for the user and for a project. Any text may be NULL. */
struct location {
    const char *path;         /* below HOME */
    const char *moved_path;   /* below the folder that `home_variable` names, when that is set */
    const char *project_path; /* below the project */
    const char *variable;     /* takes the place of `home_variable` */
    const char *other_name;   /* a file in the same folder, which is used instead if it exists */
    unsigned rules;
};

enum hook_role {
    HOOK_CHECKS_INPUT,
    HOOK_REPLACES_RESULT,
    HOOK_STARTS_SESSION,
    HOOK_SEES_PROMPT,
};

/* An event for which `install` adds our hook to the host's settings. */
struct hook_event {
    const char *name;
    const char *matcher; /* of tool names; NULL for an event that has none */
    enum hook_role role;
};

struct host_hooks {
    struct hook_event events[5]; /* ends with a NULL name */
    int timeout_units_per_second;
    const char *handler_name; /* the "name" of our entries, on a host that names them */
    const char *trust_note;   /* what the person must do before the host runs a new hook */
};

/* Files that `install` writes from the copies that are compiled into the program. */
struct host_file {
    const char *source; /* a path in the repository, or a shell pattern of several */
    const char *name;   /* the path below the host's folder; for a pattern, a folder and a slash */
};

#define SERVER_NAME "agent-media"

/* Among Claude Code's `allow_rules`. */
#define LOOK_RULE "mcp__" SERVER_NAME "__inspect_media"

/* The server that hands a cleaned result back to Gemini CLI; see hook/gemini/gemini.c. */
#define RELAY_SERVER_NAME "agent-media-relay"
#define RELAY_TOOL_NAME "result"
#define RELAY_FLAG "--relay"

/* Names the project's folder where the host does not. Our plugins and `install` set it. */
#define PROJECT_VARIABLE "AGENT_MEDIA_PROJECT"

/* An entry among the host's MCP servers that runs `agent-media mcp`. */
struct own_server {
    const char *name;
    const char *members; /* a JSON object of the entry's other members; may be NULL */
    const char *flag;    /* follows "mcp"; may be NULL */
    const char *remark;  /* what `install` adds when it lists the entry; may be NULL */
};

enum {
    HOST_VARIABLES_MAX = 3
};

struct host {
    const char *name;
    struct host_variable variables[HOST_VARIABLES_MAX]; /* the first that is set counts */
    const char *project_variable;                       /* names the folder that it works in */
    const char *project_folder;                         /* marks the root of a project */
    bool shares_project_scope;     /* its servers cannot tell the conversation, so no part does */
    struct location conversations; /* a pattern: see conversation_files.h */

    const struct host_tool *tools; /* ends with NULL names; NULL where no hook sees them */
    bool hook_cannot_ask;          /* the person, for an approval */
    /* What its read tool can show, besides text, when our hook points it at a copy of an asset:
     * media types with spaces between. NULL where a hook cannot do that. */
    const char *read_types;
    bool shell_takes_paths; /* the user's rules still judge a command once we have changed it */
    struct output_limit shell;
    struct output_limit result; /* of any other tool, as a hook sees it */
    bool numbers_lines;         /* its read tool's text has "N: " before each line */
    struct host_provider provider;
    struct host_mcp mcp;

    /* Its settings. */
    const char *home_variable;
    const char *servers_key;
    const char *projects_key; /* where the user's file holds servers for single projects */
    bool reads_trailing_commas;
    bool lists_command;               /* a server's program and arguments are one list */
    const char *workspace_value;      /* for PROJECT_VARIABLE, where a server may start elsewhere */
    struct own_server own_servers[2]; /* the first is named SERVER_NAME */
    struct host_hooks hooks;
    const struct host_file *plugin_files; /* may be NULL; the first is no pattern; {0} ends them */
    const char *const *allow_rules;       /* for our read-only tools; NULL ends them; may be NULL */
    const char *project_note; /* what stands between a project's settings and their use */
    const char *editor;       /* its program, where `mcp add` is safe for the user's servers */
    struct location servers_file;
    struct location hooks_file; /* if this has no path, any hooks are in the servers' file */
    struct location local_hooks_file;
    struct location plugins_folder; /* a level without one gets only the first of `own_servers` */
    struct location skills_folder;
};

/* Ends with a NULL name. */
extern const struct host hosts[];

#define HOST_CHOICES "claude-code|codex|gemini|opencode|pi|copilot|cursor"

/* An MCP client or a program that we know nothing about. It cuts nothing. */
extern const struct host unknown_host;

/* These return NULL when there is no match. */
const struct host *host_named(const char *name);
const struct host *host_of_mcp_client(const char *client_name);

/* The first row that matches. A tool that no row knows gets one with the role TOOL_OTHER. */
const struct host_tool *host_tool_named(const struct host *host, const char *name);
const struct host_tool *host_tool_of_role(const struct host *host, enum tool_role role);

/* Can the host's read tool, given agent-media:ID, show this type to its model? */
bool host_read_opens(const struct host *host, const char *mime, bool can_see);

/* The host that started this process. If it names a conversation, `*conversation` is its id, and
 * otherwise NULL. `conversation` may be NULL. */
const struct host *host_of_environment(const char **conversation);

/* Who serves the host's model, as its variables in our environment tell. */
struct model_route host_model_route(const struct host *host);

/* The limits of that provider. `host` may be NULL. */
struct request_limits host_request_limits(const struct host *host, const struct config *config);

/* The folder that the host works in: the one that its variable names, or else `fallback`. */
const char *host_project_dir(const char *fallback);

/* The path of one of the host's locations: in `project`, or with NULL among the user's own.
 * -ENOENT if it has none at that level. */
int host_path(const struct host *host, const struct location *place, const char *project,
              struct path *path, struct error *err);

/* Does `install` add hooks to the host's settings? If not, a plugin may do their work. */
static inline bool host_has_hooks(const struct host *host)
{
    return host->hooks.events->name;
}

static inline const struct location *host_hooks_place(const struct host *host)
{
    return host->hooks_file.path ? &host->hooks_file : &host->servers_file;
}

/* Can our hook or plugin replace the host's results? If not, only the proxy catches media. */
bool host_captures(const struct host *host);

/* How many of `length` characters reach the model. */
static inline size_t output_received(struct output_limit limit, size_t length)
{
    return limit.max && length > limit.max ? limit.preview : length;
}
