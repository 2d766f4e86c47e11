/* Our entries among a host's MCP servers. These change a tree, and no file. */
#pragma once

#include "common/hosts/registered.h"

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

/* Does `entry` start the proxy, and tell it to leave image blocks alone? */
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
