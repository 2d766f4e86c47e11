/* Threads for what may take seconds, such as an upload or a write to a full pipe, so that messages
 * keep moving. They are started as the need arises, and take the jobs in order. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "cli/rpc/rpc.h"

/* The first member of a block from malloc() that holds the work. */
struct job {
    void (*run)(struct job *job); /* also releases what the rest of the block owns */
    struct buf id;                /* of the request that it answers, if it can be cancelled */
    size_t size;                  /* its share of the backlog, in bytes */

    struct job *next;
    bool started;
    atomic_bool cancelled;
};

enum {
    WORKERS_MAX = 4
};

struct workers {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct job *jobs; /* oldest first */
    struct job **end; /* the last link of `jobs` */
    atomic_size_t job_count;
    size_t backlog;
    pthread_t threads[WORKERS_MAX];
    size_t thread_count;
    size_t thread_max;
    bool ending;
};

void workers_init(struct workers *workers, size_t thread_max);

/* Finishes every job first. */
void workers_release(struct workers *workers);

/* Have the job run, and then freed. This waits while the job would take the backlog past
 * EVENT_SIZE_MAX. If no thread can be started, the job runs in the caller's. */
void workers_add(struct workers *workers, struct job *job);

/* Set `cancelled` in the job for this request. */
void workers_cancel(struct workers *workers, struct span id);

/* Wait until every job is done. */
void workers_wait(struct workers *workers);
