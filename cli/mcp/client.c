#include "cli/mcp/client.h"

#include "cli/s3/shared.h"
#include "common/engine/call_record.h"
#include "common/hosts/mcp_meta.h"
#include "common/hosts/scope.h"

enum {
    CALL_ID_SIZE = 128
};

static const struct host *find_host(struct span info, const struct host *fallback)
{
    char name[64];
    jspan_copy(jspan_get(info, "name"), name, sizeof name);
    const struct host *host = host_of_mcp_client(name);
    return host ? host : fallback ? fallback : &unknown_host;
}

void client_init(struct client *client, const struct config *config, struct sink out)
{
    *client = (struct client){.config = config, .out = out};
    workers_init(&client->workers, WORKERS_MAX);
}

void client_release(struct client *client)
{
    workers_release(&client->workers);
    buf_release(&client->capabilities);
}

void client_greet(struct client *client, struct span params)
{
    client->host = find_host(jspan_get(params, "clientInfo"), NULL);
    buf_truncate(&client->capabilities, 0);
    buf_add(&client->capabilities, jspan_get(params, "capabilities"));
}

/* Our environment names the conversation that the host started with, which may not be this one. */
static bool find_conversation(struct caller *caller, const struct config *config,
                              const struct mcp_meta *meta, char conversation[SCOPE_SIZE])
{
    char call_id[CALL_ID_SIZE];
    struct call_site site;
    caller->seen_by_hook = jspan_copy(meta->call_id, call_id, sizeof call_id) &&
                           call_record_read(config, call_id, &site, &caller->expansions);
    if (caller->seen_by_hook) {
        caller->worktree = site.worktree;
        return span_copy(span_of(site.conversation), conversation, SCOPE_SIZE);
    }
    return jspan_copy(meta->conversation, conversation, SCOPE_SIZE) && conversation[0];
}

/* A fork keeps the references in its history. Where a hook sees the fork, it does this. */
static void follow_fork(struct client *client, const struct mcp_meta *meta,
                        const char *conversation)
{
    char parent[SCOPE_SIZE];
    if (!jspan_copy(meta->parent, parent, sizeof parent) || strcmp(parent, conversation) == 0 ||
        strcmp(client->known_fork, conversation) == 0)
        return;
    CLEANUP(store_freep) struct store *store = caller_store_new(client->config);
    if (store &&
        store_inherit(store, conversation, parent, mcp_meta_started_at(conversation), NULL) == 0)
        COPY_TEXT(client->known_fork, conversation);
}

int caller_init(struct caller *caller, struct client *client, struct span params, struct error *err)
{
    struct span meta = jspan_get(params, "_meta");
    bool stateless = jspan_get(meta, META_VERSION).len;
    struct span capabilities =
        stateless ? jspan_get(meta, META_CAPABILITIES) : buf_span(&client->capabilities);
    struct span modes = jspan_get(capabilities, "elicitation");
    *caller = (struct caller){
        .host = find_host(jspan_get(meta, "io.modelcontextprotocol/clientInfo"), client->host),
        .stateless = stateless,
        /* A client that names no mode has forms. */
        .can_elicit = jspan_is_object(modes) &&
                      (jspan_get(modes, "form").len || !jspan_get(modes, "url").len),
        .shows_widgets =
            jspan_get(jspan_get(capabilities, "extensions"), "io.modelcontextprotocol/ui").len,
    };
    TRY(buf_check(&client->capabilities, err));
    char conversation[SCOPE_SIZE] = "";
    struct mcp_meta from_host = mcp_meta_read(meta);
    bool named = find_conversation(caller, client->config, &from_host, conversation);
    if (named && !client->config->scope)
        follow_fork(client, &from_host, conversation);
    return scope_of_server(&caller->scope, client->config, named ? conversation : NULL, err);
}

void caller_copy(struct caller *copy, const struct caller *caller)
{
    *copy = *caller;
    copy->expansions = (struct expansions){0};
    for (size_t i = 0; i < caller->expansions.count; i++) {
        const struct expansion *item = &caller->expansions.items[i];
        expansions_add(&copy->expansions, item->id, item->form, item->path);
    }
}

void caller_release(struct caller *caller)
{
    expansions_release(&caller->expansions);
}

size_t caller_message_max(const struct caller *caller, const struct config *config)
{
    return config->message_limit ? (size_t)config->message_limit
                                 : (size_t)caller->host->mcp.message_max;
}

struct store *caller_store_new(const struct config *config)
{
    struct store *store = store_new(config, STORE_READ_WRITE);
    if (!store)
        return NULL;
    store_set_serving(store);
    shared_connect(store);
    return store;
}
