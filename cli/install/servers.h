/* Our entries among a host's MCP servers. These change a tree, and no file. */
#pragma once

#include "cli/settings/tree.h"
#include "common/hosts/host.h"

/* Where a server's entry is: among the host's own, or those of one project in the user's file. */
struct server {
    const struct host *host;
    const char *project; /* may be NULL */
    const char *name;
    const struct node *listed; /* for server_next() */
};

const struct node *server_find(const struct tree *tree, struct server server);

/* Walks the servers of a tree: `for (struct server it = {.host = host}; server_next(tree, &it);)`.
 */
bool server_next(const struct tree *tree, struct server *server);

/* A word of the command that `entry` starts, or NULL. Word 0 is the program. Hosts write them as
 * "command" and "args", or all in one list. */
const struct node *server_word(const struct node *entry, size_t index);

/* Does `entry` start our MCP server, from any path or through npx? */
bool server_is_ours(const struct node *entry);
bool server_is_wrapped(const struct node *entry);
bool server_keeps_blocks(const struct node *entry);

/* An entry that is already there keeps all but its command. */
int server_register(struct tree *tree, const struct host *host, const struct own_server *own,
                    const char *cli, struct error *err);
int server_unregister(struct tree *tree, const struct host *host, const struct own_server *own,
                      struct error *err);

/* What the proxy does with a wrapped server's image blocks. */
enum wrap_blocks {
    WRAP_BLOCKS_UNSAID, /* a new entry keeps them if its host shows them; an old one stays */
    WRAP_BLOCKS_KEEP,
    WRAP_BLOCKS_REPLACE,
};

int server_wrap(struct tree *tree, struct server server, const char *cli, enum wrap_blocks blocks,
                struct error *err);
int server_unwrap(struct tree *tree, struct server server, struct error *err);
