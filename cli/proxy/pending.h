/* What the proxy remembers: requests that await a response, and tasks that await their result.
 * Safe from any thread. */
#pragma once

#include "cli/mcp/client.h"

/* What a response will hold. */
enum expectation {
    EXPECT_OTHER,
    EXPECT_TOOLS,
    EXPECT_TOOL_RESULT,
    EXPECT_TASK, /* a task's state, with a tool result or an error inside once it has ended */
    EXPECT_TASK_LIST,
};

/* A request, with what capture needs to know about the tool call behind it. Start from `{0}`. */
struct pending {
    enum expectation expects;
    struct caller caller;
    char tool[SOURCE_SIZE];
    char hint[HINT_SIZE];
    int64_t given_media_at;   /* under --public, when a call that holds media was made; or 0 */
    struct buf batch_answers; /* our own answers to the rest of its batch, with commas between */
};

void pending_release(struct pending *pending);

struct pending_list {
    pthread_mutex_t mutex;
    size_t limit;       /* past it the oldest is forgotten, as a peer may never answer */
    struct buf entries; /* oldest first, which is the usual order of responses */
};

void pending_list_release(struct pending_list *list);

/* Keep a copy. False when out of memory. */
bool pending_add(struct pending_list *list, struct span id, const struct pending *pending);

/* The next three return false for an unknown id, and then change nothing. */
bool pending_take(struct pending_list *list, struct span id, struct pending *pending);

/* An absent id stands for the newest entry. */
bool pending_copy(struct pending_list *list, struct span id, struct pending *pending);

/* Move `batch_answers` to the entry. */
bool pending_hold(struct pending_list *list, struct span id, struct buf *batch_answers);

/* Is anything but EXPECT_OTHER outstanding? */
bool pending_has_work(struct pending_list *list);
