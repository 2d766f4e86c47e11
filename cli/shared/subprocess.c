#include "cli/shared/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/format.h"
#include "common/base/system.h"

enum {
    TIME_LIMIT_SECONDS = 30,
    VIEWER_WAIT_MS = 1000,
    POLL_MS = 2
};

struct job {
    const char *const *words;
    struct span input;   /* what it has not been given yet */
    const char *awaited; /* the output until which its stdin stays open, or NULL */
    bool may_stay;       /* it is left running after a short wait */
};

static int start(const struct job *job, int in, int out, pid_t *pid, struct error *err)
{
    const char *const *words = job->words;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out, STDERR_FILENO);
    /* In a process group of its own, it is not ended along with ours. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, job->may_stay ? POSIX_SPAWN_SETPGROUP : 0);
    int code = posix_spawnp(pid, words[0], &actions, &attributes, (char *const *)words,
                            system_environment());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code ? error_set(err, -code, "cannot run %s: %s", words[0], strerror(code)) : 0;
}

static bool has_answered(int out, const char *awaited)
{
    char start[64 * KB];
    ssize_t length = pread(out, start, sizeof start, 0);
    return length == sizeof start ||
           (length > 0 && span_has((struct span){start, (size_t)length}, awaited));
}

/* Write as much of the input as the pipe takes, and close it when the job needs it no more. */
static void feed(struct job *job, int *pipe_end, int out)
{
    ssize_t written = job->input.len ? write(*pipe_end, job->input.ptr, job->input.len) : 0;
    if (written > 0)
        job->input = span_skip(job->input, (size_t)written);
    if (!job->input.len && (!job->awaited || has_answered(out, job->awaited))) {
        close(*pipe_end);
        *pipe_end = -1;
    }
}

static int run(struct job *job, struct buf *output, struct error *err)
{
    const char *name = job->words[0];
    CLEANUP(closep) int out = system_scratch_file(); /* a file, unlike a pipe, never fills */
    int ends[2];
    if (out < 0 || pipe(ends) < 0)
        return error_errno(err, "cannot run %s", name);
    CLEANUP(closep) int in = ends[0]; /* while this is open, a write cannot raise SIGPIPE */
    CLEANUP(closep) int our_end = ends[1];
    fcntl(our_end, F_SETFD, FD_CLOEXEC);
    fcntl(our_end, F_SETFL, O_NONBLOCK);
    pid_t pid;
    TRY(start(job, in, out, &pid, err));
    int64_t deadline =
        clock_steady() + (job->may_stay ? VIEWER_WAIT_MS : TIME_LIMIT_SECONDS * SECOND_MS);
    int status;
    pid_t ended;
    while (!(ended = waitpid(pid, &status, WNOHANG)) && clock_steady() <= deadline) {
        if (our_end >= 0)
            feed(job, &our_end, out);
        clock_sleep(POLL_MS);
    }
    if (ended < 0)
        return error_errno(err, "cannot wait for %s", name);
    if (!ended && job->may_stay)
        return 0;
    if (!ended) {
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
        return error_set(err, -ETIMEDOUT, "%s took over %d s", name, TIME_LIMIT_SECONDS);
    }
    lseek(out, 0, SEEK_SET);
    TRY(file_read_fd(out, "its output", 16 * MB, output, err));
    if (status == 0)
        return 0;
    struct span said = span_before_any(span_trim(buf_span(output)), "\n");
    return error_set(err, -EIO, "%s failed%s%.*s", name, said.len ? ": " : "", SPAN_ARGS(said));
}

int subprocess_run(const char *const *words, struct span input, struct buf *output,
                   struct error *err)
{
    return run(&(struct job){words, input, .awaited = NULL}, output, err);
}

int subprocess_ask(const char *const *words, struct span input, const char *awaited,
                   struct buf *output, struct error *err)
{
    return run(&(struct job){words, input, .awaited = awaited}, output, err);
}

int subprocess_open(const char *path, struct error *err)
{
    /* An absolute path is never taken for an option or a URL. */
    struct path absolute;
    if (!realpath(path, absolute.text))
        return error_errno(err, "cannot open %s", path);
    CLEANUP(buf_release) struct buf output = {0};
    const char *const words[] = {SYSTEM_OPENER, absolute.text, NULL};
    return run(&(struct job){words, .may_stay = true}, &output, err);
}
