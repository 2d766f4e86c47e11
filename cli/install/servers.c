/* Wrapping a server moves its command, exactly as written, behind "proxy" and "--" among its
 * arguments, so the entry alone is enough to undo it. An entry that had no "args" gets no "--",
 * which tells unwrapping to remove the list again. */
#include "cli/install/servers.h"

#include <errno.h>

#include "cli/install/edit.h"
#include "common/base/jspan.h"

#define KEEP_BLOCKS "--keep-blocks"

/* In a project's settings, `sh -c` runs the proxy, or for a colleague who lacks it the server. It
 * looks where the hook's line does, since the hook leaves a wrapped server's calls to the proxy. */
static const char LAUNCHER[] =
    "PATH=$PATH:~/.local/bin; command -v agent-media >/dev/null && " PROXY_SCRIPT_MARK
    "while shift; do case $1 in -*) ;; *) exec \"$@\";; esac; done";

/* ---- Finding entries, and reading the words of a wrapped one ---- */

struct keys {
    const char *at[6];
};

/* The path of the entry, or of its `member`. */
static struct keys keys_of(struct server server, const char *member)
{
    const struct host *host = server.host;
    if (server.project)
        return (struct keys){
            {host->projects_key, server.project, host->servers_key, server.name, member}};
    return (struct keys){{host->servers_key, server.name, member}};
}

const struct node *server_find(const struct tree *tree, struct server server)
{
    return tree_find(tree, keys_of(server, NULL).at);
}

bool server_next(const struct tree *tree, struct server *server)
{
    const struct host *host = server->host;
    const struct node *projects =
        host->projects_key ? node_get(tree->root, host->projects_key) : NULL;
    const struct node *entry = server->listed;
    const struct node *owner = entry ? entry->parent->parent : tree->root;
    entry = entry ? entry->next : node_first(node_get(owner, host->servers_key));
    while (!entry || !entry->name) {
        owner = owner == tree->root ? node_first(projects) : owner->next;
        if (!owner || !owner->name)
            return false;
        entry = node_first(node_get(owner, host->servers_key));
    }
    *server = (struct server){host, owner->name, entry->name, entry};
    return true;
}

/* The index of the program that the entry wraps; 0 if there is none, or it cannot be told. */
static size_t find_wrapped(const struct node *entry)
{
    size_t proxy = server_subcommand(entry, "proxy");
    if (!proxy)
        return 0;
    size_t at = proxy + (node_is(server_word(entry, proxy + 1), KEEP_BLOCKS) ? 2 : 1);
    const struct node *word = server_word(entry, at);
    if (node_string(word) && word->string[0] != '-')
        return at;
    for (; word; word = word->next, at++)
        if (node_is(word, "--"))
            return node_string(word->next) ? at + 1 : 0;
    return 0;
}

static int check_wrapped(const struct node *entry, struct error *err)
{
    if (!find_wrapped(entry))
        return error_set(err, -EINVAL, "cannot tell which command %s wraps; put \"--\" before it",
                         entry->name);
    return 0;
}

static const struct node *find_keep_blocks(const struct node *entry)
{
    for (size_t i = 1, wrapped = find_wrapped(entry); i < wrapped; i++)
        if (node_is(server_word(entry, i), KEEP_BLOCKS))
            return server_word(entry, i);
    return NULL;
}

bool server_keeps_blocks(const struct node *entry)
{
    return find_keep_blocks(entry);
}

/* ---- Changing the start of a command ---- */

/* Put `text`, a JSON or TOML string, in place of the first `count` words. */
static int replace_words(struct tree *tree, struct server server, size_t count, struct span text,
                         struct error *err)
{
    /* In a list the last of them is kept, since a comment after it is about the user's program. */
    const struct node *entry = server_find(tree, server);
    bool is_list = server_lists_command(entry);
    TRY(edit_replace_text(tree, server_word(entry, is_list ? count - 1 : 0), text, err));
    while (--count)
        TRY(edit_remove_node(tree, server_word(server_find(tree, server), is_list ? 0 : 1), err));
    return 0;
}

static int set_program(struct tree *tree, struct server server, size_t count, const char *program,
                       struct error *err)
{
    CLEANUP(buf_release) struct buf quoted = {0};
    jspan_quote(&quoted, span_of(program));
    TRY(buf_check(&quoted, err));
    return replace_words(tree, server, count, buf_span(&quoted), err);
}

/* Put `word` before the command, whose program becomes its first argument. */
static int prepend_word(struct tree *tree, struct server server, const char *word,
                        struct error *err)
{
    const struct node *entry = server_find(tree, server);
    const struct node *list = node_get(entry, server_lists_command(entry) ? "command" : "args");
    TRY(edit_insert_text(tree, list, list->first, server_word(entry, 0)->value, err));
    return set_program(tree, server, 1, word, err);
}

/* Make `words` all that comes before our subcommand, which is at the index `count`. */
static int set_launcher(struct tree *tree, struct server server, size_t count,
                        const char *const *words, struct error *err)
{
    bool is_same = true;
    size_t len = 0;
    for (; words[len]; len++)
        is_same &= node_is(server_word(server_find(tree, server), len), words[len]);
    if (is_same && len == count)
        return 0;
    TRY(set_program(tree, server, count, words[--len], err));
    while (len--)
        TRY(prepend_word(tree, server, words[len], err));
    return 0;
}

/* ---- Registering and wrapping ---- */

/* Tell our program the workspace, unless the user has named a folder. */
static int pass_workspace(struct tree *tree, struct server server, struct error *err)
{
    const char *value = server.host->workspace_value;
    if (!value || node_get(node_get(server_find(tree, server), "env"), PROJECT_VARIABLE))
        return 0;
    return edit_add(tree, KEYS(server.host->servers_key, server.name, "env", PROJECT_VARIABLE),
                    json_string(value), err);
}

static int drop_workspace(struct tree *tree, struct server server, struct error *err)
{
    const struct node *env = node_get(server_find(tree, server), "env");
    const struct node *variable = node_get(env, PROJECT_VARIABLE);
    if (!server.host->workspace_value || !node_is(variable, server.host->workspace_value))
        return 0;
    return edit_remove_node(tree, env->first == env->last ? env : variable, err);
}

static json_t *new_entry(const struct host *host, const struct own_server *own, const char *cli)
{
    json_t *entry = json_loads(own->members ? own->members : "{}", 0, NULL);
    json_t *command = host->lists_command
                          ? json_pack("{s[s s s*]}", "command", cli, "mcp", own->flag)
                          : json_pack("{ss s[s s*]}", "command", cli, "args", "mcp", own->flag);
    if (json_object_update_new(entry, command) == 0)
        return entry;
    json_decref(entry);
    return NULL;
}

int server_register(struct tree *tree, const struct host *host, const struct own_server *own,
                    const char *cli, struct error *err)
{
    struct server server = {host, .name = own->name};
    const struct node *entry = server_find(tree, server);
    if (entry && !server_is_ours(entry))
        return error_set(err, -EEXIST, "another server is named %s; rename it", own->name);
    TRY(entry ? set_launcher(tree, server, server_subcommand(entry, "mcp"), KEYS(cli), err)
              : edit_add(tree, keys_of(server, NULL).at, new_entry(host, own, cli), err));
    return pass_workspace(tree, server, err);
}

int server_unregister(struct tree *tree, const struct host *host, const struct own_server *own,
                      struct error *err)
{
    const char *const *keys = KEYS(host->servers_key, own->name);
    return server_is_ours(tree_find(tree, keys)) ? edit_remove(tree, keys, err) : 0;
}

static int choose_blocks(struct tree *tree, struct server server, bool keep, struct error *err)
{
    const struct node *entry = server_find(tree, server);
    const struct node *flag = find_keep_blocks(entry);
    TRY(check_wrapped(entry, err));
    if (keep == (flag != NULL))
        return 0;
    if (flag)
        return edit_remove_node(tree, flag, err);
    const struct node *next = server_word(entry, server_subcommand(entry, "proxy") + 1);
    return edit_insert_text(tree, next->parent, next, SPAN("\"" KEEP_BLOCKS "\""), err);
}

static int put_behind_proxy(struct tree *tree, struct server server, struct error *err)
{
    const struct node *entry = server_find(tree, server);
    if (server_is_ours(entry))
        return error_set(err, -EINVAL, "%s is our own server, and needs no proxy", server.name);
    const char *command = node_string(server_word(entry, 0));
    if (!command || !*command)
        return error_set(err, -EINVAL,
                         "%s has no command, and only a stdio server can be wrapped; reach an "
                         "HTTP server through mcp-remote",
                         server.name);
    /* A host may split such a line into words, which the proxy does not. */
    if (command[strcspn(command, " /")] == ' ' && strncmp(command, "${", 2) != 0)
        return error_set(err, -EINVAL,
                         "the command of %s has arguments in it; move them to \"args\"",
                         server.name);
    bool has_list = server_lists_command(entry) || node_get(entry, "args");
    bool separate = has_list || command[0] == '-';
    if (!has_list)
        TRY(edit_add(tree, keys_of(server, "args").at, json_array(), err));
    if (separate)
        TRY(prepend_word(tree, server, "--", err));
    TRY(prepend_word(tree, server, "proxy", err));
    TRY(prepend_word(tree, server, "agent-media", err));
    return choose_blocks(tree, server, server.host->mcp.shows_images, err);
}

int server_wrap(struct tree *tree, struct server server, const char *cli, enum wrap_blocks blocks,
                struct error *err)
{
    if (!server_is_wrapped(server_find(tree, server)))
        TRY(put_behind_proxy(tree, server, err));
    if (blocks != WRAP_BLOCKS_UNSAID)
        TRY(choose_blocks(tree, server, blocks == WRAP_BLOCKS_KEEP, err));
    TRY(set_launcher(tree, server, server_subcommand(server_find(tree, server), "proxy"),
                     *cli == '/' ? KEYS(cli) : KEYS("sh", "-c", LAUNCHER, "sh"), err));
    return pass_workspace(tree, server, err);
}

int server_unwrap(struct tree *tree, struct server server, struct error *err)
{
    const struct node *entry = server_find(tree, server);
    if (!server_is_wrapped(entry))
        return 0;
    TRY(check_wrapped(entry, err));
    size_t at = find_wrapped(entry);
    bool had_list = node_is(server_word(entry, at - 1), "--");
    TRY(replace_words(tree, server, at + 1, server_word(entry, at)->value, err));
    const struct node *args = node_get(server_find(tree, server), "args");
    if (!had_list && node_is_empty(args))
        TRY(edit_remove_node(tree, args, err));
    return drop_workspace(tree, server, err);
}
