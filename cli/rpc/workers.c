#include "cli/rpc/workers.h"

#include "cli/rpc/lock.h"
#include "common/base/limits.h"
#include "common/base/system.h"

void workers_init(struct workers *workers, size_t thread_max)
{
    *workers = (struct workers){.thread_max = thread_max,
                                .end = &workers->jobs,
                                .mutex = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER};
}

/* Waits for a job. NULL when the workers are ending. */
static struct job *start_next(struct workers *workers)
{
    LOCK(&workers->mutex);
    for (; !workers->ending; pthread_cond_wait(&workers->changed, &workers->mutex))
        for (struct job *job = workers->jobs; job; job = job->next)
            if (!job->started) {
                job->started = true;
                return job;
            }
    return NULL;
}

static void finish(struct workers *workers, struct job *job)
{
    job->run(job);
    LOCK(&workers->mutex);
    struct job **link = &workers->jobs;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    if (!job->next)
        workers->end = link;
    workers->backlog -= job->size;
    workers->job_count--;
    buf_release(&job->id);
    free(job);
    pthread_cond_broadcast(&workers->changed);
}

static void *work(void *context)
{
    struct workers *workers = context;
    for (struct job *job; (job = start_next(workers));) {
        finish(workers, job);
        if (!workers->job_count)
            system_trim_heap();
    }
    return NULL;
}

/* False when there is no thread to run it. */
static bool enlist(struct workers *workers, struct job *job)
{
    LOCK(&workers->mutex);
    while (workers->backlog && workers->backlog + job->size > EVENT_SIZE_MAX)
        pthread_cond_wait(&workers->changed, &workers->mutex);
    workers->backlog += job->size;
    *workers->end = job;
    workers->end = &job->next;
    if (++workers->job_count > workers->thread_count &&
        workers->thread_count < workers->thread_max &&
        system_thread_start(&workers->threads[workers->thread_count], work, workers) == 0)
        workers->thread_count++;
    job->started = !workers->thread_count;
    pthread_cond_broadcast(&workers->changed);
    return workers->thread_count;
}

void workers_add(struct workers *workers, struct job *job)
{
    if (!enlist(workers, job))
        finish(workers, job);
}

void workers_cancel(struct workers *workers, struct span id)
{
    LOCK(&workers->mutex);
    for (struct job *job = workers->jobs; job; job = job->next)
        if (rpc_same_id(buf_span(&job->id), id))
            job->cancelled = true;
}

void workers_wait(struct workers *workers)
{
    LOCK(&workers->mutex);
    while (workers->job_count)
        pthread_cond_wait(&workers->changed, &workers->mutex);
}

void workers_release(struct workers *workers)
{
    workers_wait(workers);
    pthread_mutex_lock(&workers->mutex);
    workers->ending = true;
    pthread_cond_broadcast(&workers->changed);
    pthread_mutex_unlock(&workers->mutex);
    /* Libraries clean up as a thread ends, which must not race with their clean-up at exit. */
    for (size_t i = 0; i < workers->thread_count; i++)
        pthread_join(workers->threads[i], NULL);
}
