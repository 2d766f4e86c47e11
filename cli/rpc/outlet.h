/* Lines on their way to a peer that may not be reading.
 *
 * A sender does not wait for the peer, so it keeps reading the other side and a full pipe cannot
 * deadlock the two. It waits only when its line would take the backlog past EVENT_SIZE_MAX.
 * Once the peer has gone, lines are dropped. SIGPIPE must be ignored. */
#pragma once

#include "cli/rpc/workers.h"

struct outlet {
    int fd;
    struct workers writer;
    pthread_mutex_t mutex; /* keeps the senders' lines apart */
    bool closing;
    /* Setting this drops the backlog, and also a write in progress if `fd` is non-blocking. */
    atomic_bool broken;
};

/* Takes `fd`. */
void outlet_init(struct outlet *outlet, int fd);

/* The same for stdout, which from now on leads to stderr: no stray print can break a message. */
int outlet_init_stdout(struct outlet *outlet, struct error *err);

struct sink outlet_sink(struct outlet *outlet);

/* Wait until the backlog is written, and close the descriptor. Later lines are dropped, and a
 * later call returns at once. */
void outlet_close(struct outlet *outlet);
