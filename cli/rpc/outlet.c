#include "cli/rpc/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>

#include "cli/rpc/lock.h"

enum {
    RECHECK_MS = 100
};

struct queued_line {
    struct job job;
    struct outlet *outlet;
    struct buf text;
};

static bool has_room(int fd, int wait_ms)
{
    return poll(&(struct pollfd){fd, POLLOUT, 0}, 1, wait_ms) > 0;
}

static void write_all(struct outlet *outlet, struct span bytes)
{
    while (bytes.len && !outlet->broken) {
        ssize_t wrote = write(outlet->fd, bytes.ptr, bytes.len);
        if (wrote >= 0)
            bytes = span_skip(bytes, (size_t)wrote);
        else if (errno == EAGAIN)
            has_room(outlet->fd, RECHECK_MS);
        else if (errno != EINTR)
            outlet->broken = true;
    }
}

static void write_queued(struct job *job)
{
    struct queued_line *line = (struct queued_line *)job;
    write_all(line->outlet, buf_span(&line->text));
    buf_release(&line->text);
}

static void send_line(void *context, struct buf *text)
{
    struct outlet *outlet = context;
    LOCK(&outlet->mutex);
    if (outlet->closing)
        return;
    /* A pipe with any room takes this much at once, which spares a small call the thread switch. */
    bool fits = !outlet->writer.job_count && text->len <= PIPE_BUF && has_room(outlet->fd, 0);
    struct queued_line *line = fits ? NULL : malloc(sizeof *line);
    if (line) {
        *line = (struct queued_line){{.run = write_queued, .size = text->len}, .outlet = outlet};
        line->text = buf_take(text);
        workers_add(&outlet->writer, &line->job);
    } else {
        workers_wait(&outlet->writer);
        write_all(outlet, buf_span(text));
    }
}

void outlet_init(struct outlet *outlet, int fd)
{
    *outlet = (struct outlet){.fd = fd, .mutex = PTHREAD_MUTEX_INITIALIZER};
    workers_init(&outlet->writer, 1);
}

int outlet_init_stdout(struct outlet *outlet, struct error *err)
{
    outlet_init(outlet, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    if (outlet->fd < 0)
        return error_errno(err, "cannot serve on stdout");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return 0;
}

struct sink outlet_sink(struct outlet *outlet)
{
    return (struct sink){send_line, outlet};
}

void outlet_close(struct outlet *outlet)
{
    pthread_mutex_lock(&outlet->mutex);
    bool was_closing = outlet->closing;
    outlet->closing = true;
    pthread_mutex_unlock(&outlet->mutex);
    if (!was_closing) {
        workers_release(&outlet->writer);
        close(outlet->fd);
    }
}
