#include "hook/hook.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "common/base/limits.h"
#include "common/hosts/registered.h"
#include "hook/shared/record.h"

enum {
    FLAG_HOST,
    FLAG_PLUGIN,
    FLAG_DEFER_TO,
    FLAG_CAPTURE_BLOCKS,
    FLAG_DRY_RUN
};

/* The host drops a late reply, so the hook ends itself first. */
enum {
    EVENT_SECONDS = 10, /* for the event to arrive */
    REPLY_SECONDS = 25, /* from then on */
};

const struct flag hook_flags[] = {
    [FLAG_HOST] = {"host", "NAME", "the host that sends the event (default: claude-code)", 0},
    [FLAG_PLUGIN] = {"plugin", NULL, "the event comes from our plugin for that host", 0},
    [FLAG_DEFER_TO] = {"defer-to", "LEVEL",
                       "do nothing if the user's or project's settings run the hook", 0},
    [FLAG_CAPTURE_BLOCKS] = {"capture-blocks", NULL,
                             "also replace the images that the model could see", 0},
    [FLAG_DRY_RUN] = {"dry-run", NULL, "replay the events in each FILE, and write nothing", 0},
    {0},
};

void hook_options_set(struct hook_options *options, const struct flag *flag, const char *value)
{
    ptrdiff_t row = flag - hook_flags;
    options->host_name = row == FLAG_HOST ? value : options->host_name;
    options->defers_to = row == FLAG_DEFER_TO ? value : options->defers_to;
    options->from_plugin |= row == FLAG_PLUGIN;
    options->capture_blocks |= row == FLAG_CAPTURE_BLOCKS;
    options->dry_run |= row == FLAG_DRY_RUN;
}

extern const struct adapter claude_adapter, claude_mod_adapter, codex_adapter, gemini_adapter,
    copilot_adapter, plugin_adapter;

const struct adapter *hook_adapter(const struct hook_options *options)
{
    /* The first that matches is used. */
    static const struct adapter *const adapters[] = {&claude_adapter,  &claude_mod_adapter,
                                                     &codex_adapter,   &gemini_adapter,
                                                     &copilot_adapter, &plugin_adapter};
    for (size_t i = 0; i < COUNT_OF(adapters); i++) {
        const char *name = adapters[i]->host_name;
        if (adapters[i]->serves_plugin == options->from_plugin &&
            (!name || strcmp(name, options->host_name) == 0))
            return adapters[i];
    }
    return NULL;
}

static int complain(const struct error *err)
{
    fprintf(stderr, "agent-media-hook: %s\n", err->text);
    return EXIT_FAILURE;
}

static void give_up(int signal_number)
{
    static const char COMPLAINT[] = "agent-media-hook: gave up waiting for the event or the disk\n";
    (void)signal_number;
    const char *reply = call_late_reply;
    if (reply)
        _exit(write(STDOUT_FILENO, reply, strlen(reply)) < 0);
    (void)!write(STDERR_FILENO, COMPLAINT, sizeof COMPLAINT - 1);
    _exit(EXIT_FAILURE);
}

static int answer(struct call *call)
{
    CLEANUP(buf_release) struct buf reply = {0};
    TRY(call_answer(call, &reply));
    call_late_reply = NULL;
    if (call->options->dry_run && !reply.len)
        fprintf(stderr, "%s %s: nothing to change\n", call->event.name, call->event.tool);
    return file_write_fd(STDOUT_FILENO, "the reply", buf_span(&reply), &call->err);
}

static int answer_host(struct call *call)
{
    if (call->options->file_count || isatty(STDIN_FILENO))
        return error_set(&call->err, -EINVAL,
                         "the host pipes an event in; to replay one, use --dry-run FILE");
    CLEANUP(buf_release) struct buf text = {0};
    signal(SIGALRM, give_up);
    alarm(EVENT_SECONDS);
    TRY(file_read_fd(STDIN_FILENO, "the event", EVENT_SIZE_MAX, &text, &call->err));
    alarm(REPLY_SECONDS);
    struct span rest = buf_span(&text);
    int code = call->adapter->read_event(call, &rest);
    if (code == 0 && rest.len)
        code = error_set(&call->err, -EINVAL, "more follows it; --dry-run takes several events");
    const char *level = call->options->defers_to;
    if (code == 0 && level && !call->event.never_defers &&
        registered_hook_serves(call->host, call->event.name, strcmp(level, "project") == 0))
        return 0;
    code = code < 0 ? error_wrap(&call->err, code, "cannot read the event") : answer(call);
    struct error err;
    if (call->config->record && record_event(call, buf_span(&text), &err) < 0)
        complain(&err);
    return code;
}

static int replay_file(const struct call *blank, const char *path, struct error *err)
{
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "stdin" : path;
    CLEANUP(buf_release) struct buf text = {0};
    TRY(is_stdin ? file_read_fd(STDIN_FILENO, name, EVENT_SIZE_MAX, &text, err)
                 : file_read(path, EVENT_SIZE_MAX, &text, err));
    struct span rest = buf_span(&text);
    for (int number = 1; number == 1 || rest.len; number++) {
        CLEANUP(call_release) struct call call = *blank;
        int code = call.adapter->read_event(&call, &rest);
        if (code < 0 || (code = answer(&call)) < 0)
            return error_set(err, code, "%s, event %d: %s", name, number, call.err.text);
    }
    return 0;
}

static int replay(const struct call *blank)
{
    const struct hook_options *options = blank->options;
    int status = EXIT_SUCCESS;
    for (int i = 0; i == 0 || i < options->file_count; i++) {
        struct error err;
        if (replay_file(blank, options->file_count ? options->files[i] : "-", &err) < 0)
            status = complain(&err);
    }
    return status;
}

int hook_run(const struct hook_options *options)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    CLEANUP(config_release) struct config config = {0};
    CLEANUP(call_release)
    struct call call = {.adapter = hook_adapter(options),
                        .host = host_named(options->host_name),
                        .options = options,
                        .config = &config};
    if (!call.adapter || !call.host || !call.host->tools) {
        fprintf(stderr, "agent-media-hook: %s has no hook; see 'agent-media proxy --help'\n",
                options->host_name);
        return EXIT_FAILURE;
    }
    const char *level = options->defers_to;
    if (level && strcmp(level, "user") != 0 && strcmp(level, "project") != 0) {
        fprintf(stderr, "agent-media-hook: --defer-to takes user or project, not %s\n", level);
        return EXIT_FAILURE;
    }
    /* A bad setting is no reason to let base64 through. */
    if (config_load(&config, &call.err) < 0)
        complain(&call.err);
    if (config.made_file_private && call.adapter->shows_notices && !options->dry_run)
        call_notify(&call, "agent-media: " CONFIG_MADE_PRIVATE ".");
    else if (config.made_file_private)
        fputs("agent-media-hook: " CONFIG_MADE_PRIVATE "\n", stderr);
    CLEANUP(store_freep)
    struct store *store = store_new(&config, options->dry_run ? STORE_READ_ONLY : STORE_READ_WRITE);
    call.store = store;
    if (store && options->dry_run)
        return replay(&call);
    int code = store ? answer_host(&call) : error_memory(&call.err);
    return code < 0 ? complain(&call.err) : EXIT_SUCCESS;
}
