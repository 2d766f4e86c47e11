/* The server's process, and the pipes to it. One thread reads each side, an outlet writes to each,
 * and the main thread waits for signals.
 *
 * The server gets a process group of its own, since it is often a launcher's grandchild. A small
 * guardian process ends that group when told to, or when we die, even by SIGKILL. */
#include "cli/proxy/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "cli/rpc/outlet.h"
#include "common/base/clock.h"
#include "common/base/limits.h"
#include "common/base/system.h"

/* How long the server may outlast the connection before it is ended. */
#define IDLE_GRACE_MS (3 * SECOND_MS)
#define BUSY_GRACE_MS (30 * SECOND_MS)

enum {
    TERM_GRACE_MS = 1500,
    RECHECK_MS = 10
};

static const struct passed_signal {
    int number;
    bool to_group; /* as a terminal would; a launcher may not pass it on */
} passed_signals[] = {
    {SIGTERM, true}, {SIGINT, true},   {SIGHUP, true},
    {SIGQUIT, true}, {SIGUSR1, false}, {SIGUSR2, false},
};

struct relay {
    pid_t server;
    int status; /* from waitpid(), once the server has exited */
    pid_t guardian;
    int control; /* to the guardian; -1 once it has its order */
    struct proxy proxy;
    struct outlet to_server;
    struct outlet to_client;
    int from_server;
    int stop[2];               /* a pipe that tells the readers to finish */
    _Atomic int64_t closed_at; /* when either side hung up, or 0 */
};

static int open_pipe(int ends[2], struct error *err)
{
    if (pipe(ends) < 0)
        return error_errno(err, "cannot make a pipe");
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    return 0;
}

/* ---- The processes ---- */

/* The control pipe carries the group's id, and then a byte or its own end as the order to act. */
static _Noreturn void guard(int control)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setpgid(0, 0);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);

    pid_t group;
    char order;
    if (read(control, &group, sizeof group) != sizeof group || read(control, &order, 1) < 0)
        _exit(0);
    kill(-group, SIGTERM);
    kill(-group, SIGCONT);
    for (int waited = 0; kill(-group, 0) == 0; waited += RECHECK_MS) {
        if (waited >= TERM_GRACE_MS)
            _exit(kill(-group, SIGKILL) < 0);
        clock_sleep(RECHECK_MS);
    }
    _exit(0);
}

/* This forks, so it comes before any thread, and before the pipes that it must not hold open. */
static int start_guardian(struct relay *relay, struct error *err)
{
    int control[2];
    TRY(open_pipe(control, err));
    if ((relay->guardian = fork()) < 0)
        return error_errno(err, "cannot start a process");
    if (relay->guardian == 0) {
        close(control[1]);
        guard(control[0]);
    }
    close(control[0]);
    relay->control = control[1];
    return 0;
}

/* Returns an errno. The child must not inherit what we block or ignore for our own sake. */
static int spawn(pid_t *pid, char *const *command, int input, int output)
{
    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &signals);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    int code = posix_spawnp(pid, command[0], &actions, &attributes, command, system_environment());
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return code;
}

static int start_server(struct relay *relay, char *const *command, struct error *err)
{
    int input[2], output[2];
    TRY(open_pipe(input, err));
    TRY(open_pipe(output, err));
    if ((errno = spawn(&relay->server, command, input[0], output[1])))
        return error_errno(err, "cannot start %s", command[0]);
    if (write(relay->control, &relay->server, sizeof relay->server) < 0)
        return error_errno(err, "cannot watch over %s", command[0]);
    close(input[0]);
    close(output[1]);
    fcntl(input[1], F_SETFL, O_NONBLOCK);
    outlet_init(&relay->to_server, input[1]);
    relay->from_server = output[0];
    return 0;
}

/* Have the guardian send the group SIGTERM and, if need be, SIGKILL. Does not wait. */
static void end_group(struct relay *relay)
{
    /* Closing is not enough while an image decoder, forked from us, holds a copy. */
    if (relay->control >= 0 && relay->server > 0 && write(relay->control, "", 1) < 0)
        kill(-relay->server, SIGKILL);
    closep(&relay->control);
    relay->control = -1;
}

/* A server should exit when its input ends. One that does not has lost the host that would end it.
 */
static void check_grace(struct relay *relay)
{
    if (!relay->closed_at)
        return;
    int64_t grace = pending_has_work(&relay->proxy.requests) ? BUSY_GRACE_MS : IDLE_GRACE_MS;
    if (clock_steady() - relay->closed_at >= grace)
        end_group(relay);
    else
        alarm(1);
}

static void wait_for_server(struct relay *relay, const sigset_t *signals)
{
    for (int number;
         waitpid(relay->server, &relay->status, WNOHANG) == 0 && sigwait(signals, &number) == 0;) {
        if (number == SIGALRM)
            check_grace(relay);
        for (size_t i = 0; i < COUNT_OF(passed_signals); i++)
            if (number == passed_signals[i].number)
                kill(passed_signals[i].to_group ? -relay->server : relay->server, number);
    }
}

/* If a signal killed the server, the same signal kills us. */
static int pass_status(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    int number = WTERMSIG(status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    raise(number);
    return 128 + number;
}

/* ---- The connection ---- */

static void *read_side(struct relay *relay, int fd, void (*receive)(void *, struct frame *))
{
    struct framer framer = {.limit = EVENT_SIZE_MAX, .receive = receive, .context = &relay->proxy};
    framer_pump(&framer, fd, relay->stop[0]);
    relay->closed_at = clock_steady();
    kill(getpid(), SIGALRM);
    /* The client may still be owed answers of our own, so its outlet stays open to the end. */
    outlet_close(&relay->to_server);
    return NULL;
}

static void *read_server(void *context)
{
    struct relay *relay = context;
    return read_side(relay, relay->from_server, proxy_from_server);
}

static void *read_client(void *relay)
{
    return read_side(relay, STDIN_FILENO, proxy_from_client);
}

/* Relay messages until the server has exited. What it wrote before that still reaches the client.
 */
static int serve(struct relay *relay, const struct proxy_options *options, const sigset_t *awaited,
                 struct error *err)
{
    TRY(open_pipe(relay->stop, err));
    TRY(outlet_init_stdout(&relay->to_client, err));
    proxy_init(&relay->proxy, options, outlet_sink(&relay->to_client),
               outlet_sink(&relay->to_server));
    void *(*const sides[])(void *) = {read_server, read_client};
    pthread_t readers[COUNT_OF(sides)];
    size_t started = 0;
    while (started < COUNT_OF(sides) &&
           (errno = system_thread_start(&readers[started], sides[started], relay)) == 0)
        started++;
    int code = started < COUNT_OF(sides) ? error_errno(err, "cannot start a thread") : 0;
    if (code == 0)
        wait_for_server(relay, awaited);

    /* With nobody left to pass them to, signals end us, even while the client is not reading. */
    sigset_t passed = *awaited;
    sigdelset(&passed, SIGALRM);
    sigdelset(&passed, SIGCHLD);
    pthread_sigmask(SIG_UNBLOCK, &passed, NULL);
    end_group(relay);
    relay->to_server.broken = true;
    if (write(relay->stop[1], "", 1) < 0)
        abort();
    while (started)
        pthread_join(readers[--started], NULL);
    proxy_release(&relay->proxy);
    outlet_close(&relay->to_client);
    close(relay->from_server);
    return code;
}

static void do_nothing(int number)
{
    (void)number;
}

int relay_run(const struct proxy_options *options, char *const *command, struct error *err)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT_OF(passed_signals); i++)
        sigaddset(&awaited, passed_signals[i].number);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGALRM);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    signal(SIGCHLD, do_nothing); /* if it were ignored, the exit status would be lost */
    signal(SIGPIPE, SIG_IGN);

    struct relay relay = {0};
    TRY(start_guardian(&relay, err));
    int code = start_server(&relay, command, err);
    if (code == 0)
        code = serve(&relay, options, &awaited, err);
    end_group(&relay);
    waitpid(relay.guardian, NULL, 0);
    return code < 0 ? code : pass_status(relay.status);
}
