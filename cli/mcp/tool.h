/* Our tools, and the calls to them. The tool_*.c files define each `struct tool`. */
#pragma once

#include "cli/mcp/client.h"

struct tool_call;

/* Functions return 0, or -errno with a message for the model in `call->err`. */
struct tool {
    const char *name;
    const char *title;
    const char *description;
    const char *properties; /* the members of its input schema's "properties", as JSON */
    const char *required;   /* the elements of its "required", as JSON */
    /* In place of the description, and added to the properties, when the model cannot see. */
    const char *blind_description;
    const char *blind_properties;
    bool read_only;
    bool reaches_out;
    bool slow; /* runs on a worker */
    /* For a tool that a person must approve: set `call->asset`, and append what to ask them. */
    int (*propose)(struct tool_call *call, struct buf *question);
    int (*run)(struct tool_call *call);
};

extern const struct tool tool_inspect, tool_compare, tool_list, tool_save, tool_add, tool_publish;
extern const struct tool *const tools[]; /* ends with NULL */

/* `name` is a JSON string. NULL if we have no such tool. */
const struct tool *tool_named(struct span name);

/* Append its entry for tools/list, under `name`. */
void tool_describe(struct buf *out, const struct tool *tool, const char *name,
                   const struct config *config);

/* Does this entry have the mark that tool_describe() gives it? */
bool tool_is_marked(struct span entry);

/* Append a content block of text. */
void tool_add_text_block(struct buf *out, struct span text);

/* Append a whole response. `blocks` has commas between them, and no brackets. */
void tool_add_result(struct buf *out, struct span id, bool stateless, struct span blocks,
                     bool is_error);

/* The same for a failed result, which unlike a JSON-RPC error the model reads. */
void tool_add_failure(struct buf *out, struct span id, bool stateless, const char *message);

/* ---- One call. It owns all that it needs, so it may wait for a person or a worker. ---- */

struct tool_call {
    struct job job;
    const struct tool *tool;
    const struct config *config;
    struct client *client;
    struct caller caller;
    json_t *arguments;
    struct store *store;
    struct asset asset; /* what the call is about */
    struct buf content; /* its blocks so far */
    int code;           /* once negative, the call only reports `err` */
    struct error err;

    /* While it waits for a person's answer. */
    int64_t question_id;
    struct tool_call *next_waiting;
};

/* Bad arguments make a call that has already failed. Out of memory, this appends the response to
 * `reply` and returns NULL. */
struct tool_call *tool_call_new(const struct tool *tool, struct client *client,
                                const struct rpc *request, struct buf *reply);
void tool_call_free(struct tool_call *call);

/* Run and free it. The response is appended to `reply`, unless the call is slow and `may_wait`:
 * then a worker sends it. */
void tool_call_finish(struct tool_call *call, bool may_wait, struct buf *reply);

/* ---- For the tools. An argument that is null counts as not given. ---- */

/* `*text` is NULL when it was not given, which is an error if it is `required`. */
int tool_text(struct tool_call *call, const char *key, bool required, const char **text);

/* A member of `object`, rounded down. `*value` is left alone when it was not given. */
int tool_number(struct tool_call *call, const json_t *object, const char *key, uint32_t min,
                uint32_t *value);

/* As store_find() in the caller's scope, but a file name gets the way to its id. */
int tool_find(struct tool_call *call, const char *typed, struct asset *asset);

/* The same, and download it if it is a link on an allowed host. */
int tool_find_bytes(struct tool_call *call, const char *typed, struct asset *asset);

void tool_reply_text(struct tool_call *call, const struct buf *text);
void tool_reply_image(struct tool_call *call, struct span bytes, const char *mime);

/* As text. Takes the reference. */
void tool_reply_json(struct tool_call *call, json_t *value);

#define PROPERTY(name, type, description)                                                          \
    "\"" name "\":{\"type\":\"" type "\",\"description\":\"" description "\"}"
