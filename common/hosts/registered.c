#include "common/hosts/registered.h"

#include "common/base/json_comments.h"
#include "common/base/limits.h"
#include "common/base/shell.h"
#include "common/hosts/project.h"

#define HOOK_PROGRAM "agent-media-hook"

enum {
    TIMEOUT_SECONDS_MIN = 30
};

/* Of a key that is repeated, the hosts take the last. */
static struct span member(struct span object, const char *key)
{
    struct span value = NO_SPAN;
    for (struct jspan_iter it = jspan_iterate(object); it.in_object && jspan_next(&it);)
        if (jspan_is(it.key, key))
            value = it.value;
    return value;
}

/* Read one of the host's JSON files into `text`. It is absent if the host could not read it. */
static struct span read_settings(const struct host *host, const struct location *place,
                                 const char *project, struct buf *text)
{
    struct path path;
    const char *fault;
    if (host_path(host, place, project, &path, NULL) < 0 ||
        file_read_regular(path.text, 0, EVENT_SIZE_MAX, text, NULL) < 0 ||
        (!(place->rules & READS_BOM) && span_skip_bom(buf_span(text)).len < text->len) ||
        (place->rules & READS_COMMENTS && json_blank_comments(text, &fault)))
        return NO_SPAN;
    return buf_span(text);
}

/* ---- Commands ---- */

/* The words of one command. They point into `text`, where each has a NUL after it. */
struct words {
    struct span at[COMMAND_WORDS_MAX];
    size_t count;
};

static struct words split_words(struct span text)
{
    struct words words = {.count = 0};
    while (text.len && words.count < COMMAND_WORDS_MAX)
        span_next(&text, '\0', &words.at[words.count++]);
    return words;
}

static void add_string(struct buf *words, struct span string)
{
    jspan_unescape(words, string);
    buf_add_char(words, '\0');
}

/* Append the words of an entry that starts a program without a shell. */
static void add_command_and_args(struct buf *words, struct span entry)
{
    add_string(words, member(entry, "command"));
    for (struct jspan_iter it = jspan_iterate(member(entry, "args")); jspan_next(&it);)
        add_string(words, it.value);
}

static bool names(struct span word, const char *program)
{
    return span_is(span_after_last(word, '/'), program);
}

static bool is_npm_package(struct span word)
{
    return span_is(word, NPM_PACKAGE) || span_starts(word, NPM_PACKAGE "@");
}

size_t registered_subcommand(const struct span *words, size_t count)
{
    if (count && names(words[0], "agent-media"))
        return 1;
    if (count > 4 && span_is(words[0], "sh") && span_has(words[2], PROXY_SCRIPT_MARK))
        return 4;
    for (size_t i = 1; i < count; i++)
        if (is_npm_package(words[i]))
            return i + 1;
    return count;
}

/* ---- Servers ---- */

static bool is_proxy(struct span entry)
{
    CLEANUP(buf_release) struct buf text = {0};
    add_command_and_args(&text, entry);
    struct words words = split_words(buf_span(&text));
    size_t at = registered_subcommand(words.at, words.count);
    return at < words.count && span_is(words.at[at], "proxy");
}

static bool may_serve(const struct host *host, struct span server, const char *tool)
{
    struct path start;
    const char *prefix = host->mcp.tool_prefix ? host->mcp.tool_prefix : "";
    return path_format(&start, NULL, "%s%.*s%s", prefix, SPAN_ARGS(server),
                       host->mcp.tool_separator) == 0 &&
           span_starts(span_of(tool), start.text);
}

bool registered_tool_is_proxied(const struct host *host, const char *dir, const char *tool)
{
    struct path project = project_root(dir);
    bool is_found = false;
    for (int in_project = 0; in_project <= 1; in_project++) {
        CLEANUP(buf_release) struct buf text = {0};
        struct span settings =
            read_settings(host, &host->servers_file, in_project ? project.text : NULL, &text);
        struct span servers = member(jspan_whole(settings), host->servers_key);
        for (struct jspan_iter it = jspan_iterate(servers); jspan_next(&it);) {
            if (!may_serve(host, jspan_inner(it.key), tool))
                continue;
            if (!is_proxy(it.value))
                return false;
            is_found = true;
        }
    }
    return is_found;
}

/* ---- Hooks ---- */

/* What a handler runs. */
struct line {
    struct buf *words; /* of all its commands */
    size_t last_start; /* the offset of the last command among them */
    size_t commands;
    bool tests_for_hook; /* one command is `[ -x HOOK ]` or `command -v HOOK` */
};

static void add_command(void *context, const struct shell_command *command)
{
    struct line *line = context;
    line->last_start = line->words->len;
    line->commands++;
    line->tests_for_hook |= command->count > 2 && shell_word_runs(command->words[0], "[ command") &&
                            shell_word_runs(command->words[2], HOOK_PROGRAM);
    for (size_t i = 0; i < command->count; i++) {
        shell_add_unquoted(line->words, command->words[i]);
        buf_add_char(line->words, '\0');
    }
}

static struct line read_line(struct span handler, struct buf *words)
{
    struct line line = {.words = words};
    if (member(handler, "args").ptr) {
        add_command_and_args(words, handler);
        return line;
    }
    CLEANUP(buf_release) struct buf script = {0};
    jspan_unescape(&script, member(handler, "command"));
    shell_walk((struct script){.text = buf_span(&script)}, add_command, &line);
    return line;
}

void hook_handler_words(struct span handler, struct buf *words)
{
    read_line(handler, words);
}

/* The index of the word that names our hook's program, or the number of words. */
static size_t find_hook(const struct words *words)
{
    for (size_t i = 0; i < words->count; i++) {
        bool has_subcommand = i + 1 < words->count && span_is(words->at[i + 1], "hook");
        if (names(words->at[i], HOOK_PROGRAM) ||
            (has_subcommand &&
             (names(words->at[i], "agent-media") || is_npm_package(words->at[i]))))
            return i;
    }
    return words->count;
}

static void read_options(const struct words *words, size_t hook, struct hook_entry *entry)
{
    for (size_t i = 0; i < hook; i++)
        entry->sets_variables |= span_starts(words->at[i], "AGENT_MEDIA_");
    for (size_t i = hook + 1; i < words->count; i++) {
        struct span word = words->at[i];
        entry->captures_blocks |= span_is(word, "--capture-blocks");
        if (span_starts(word, "--defer-to=") || span_is(words->at[i - 1], "--defer-to"))
            entry->defers_to = span_ends(word, "project") ? DEFERS_TO_PROJECT : DEFERS_TO_USER;
    }
}

static bool is_complete(const struct hook_entries *entries, struct span handler)
{
    struct span matcher = member(entries->groups.value, "matcher");
    struct span timeout = member(handler, "timeout");
    const char *wanted = entries->event->matcher;
    bool matches = !matcher.ptr || jspan_is(matcher, "") || jspan_is(matcher, "*") ||
                   jspan_is(matcher, ".*") || (wanted && jspan_is(matcher, wanted));
    int least = TIMEOUT_SECONDS_MIN * entries->host->hooks.timeout_units_per_second;
    return matches && (!timeout.ptr || jspan_integer(timeout, 0) >= least) &&
           !member(handler, "if").ptr && !span_is(member(handler, "async"), "true");
}

/* Fill in all that the handler alone can tell. */
static void read_entry(struct span handler, struct hook_entry *entry)
{
    *entry = (struct hook_entry){.handler = handler};
    CLEANUP(buf_release) struct buf text = {0};
    struct line line = read_line(handler, &text);
    struct words words = split_words(span_skip(buf_span(&text), line.last_start));
    size_t hook = find_hook(&words);
    if (hook == words.count)
        return;
    bool is_exec = span_is(words.at[0], "exec");
    /* The only other commands that our own lines have are a test for the program, and what to do
     * without it. */
    entry->is_ours = line.tests_for_hook ? is_exec || line.commands == 2 : line.commands <= 1;
    entry->has_launcher = hook > is_exec && !is_npm_package(words.at[hook]);
    read_options(&words, hook, entry);
    struct shell_command command = {.words = words.at, .count = words.count};
    if (shell_program_index(&command) == hook || is_npm_package(words.at[hook]))
        span_copy(words.at[hook], entry->program.text, sizeof entry->program.text);
}

bool hook_handler_is_ours(struct span handler)
{
    struct hook_entry entry;
    read_entry(handler, &entry);
    return entry.is_ours;
}

struct hook_entries hook_entries_of(const struct host *host, const struct hook_event *event,
                                    struct span settings)
{
    struct span groups = member(member(jspan_whole(settings), "hooks"), event->name);
    return (struct hook_entries){.host = host,
                                 .event = event,
                                 .groups = jspan_iterate(groups),
                                 .handlers = jspan_iterate(NO_SPAN)};
}

bool hook_entries_next(struct hook_entries *entries)
{
    while (!jspan_next(&entries->handlers)) {
        if (!jspan_next(&entries->groups))
            return false;
        entries->handlers = jspan_iterate(member(entries->groups.value, "hooks"));
    }
    read_entry(entries->handlers.value, &entries->entry);
    entries->entry.is_complete = is_complete(entries, entries->handlers.value);
    return true;
}

bool program_is_gone(const char *program)
{
    return program && program[0] == '/' && access(program, X_OK) < 0;
}

/* Can another hook rely on `entry` to do the work, and stand back? */
static bool entry_serves(const struct hook_entry *entry, bool is_in_project)
{
    /* An entry that defers to its own level would otherwise stand back for itself. */
    return entry->is_ours && entry->is_complete && *entry->program.text &&
           !program_is_gone(entry->program.text) &&
           entry->defers_to < (is_in_project ? DEFERS_TO_PROJECT : DEFERS_TO_USER);
}

/* With `or_plugin`, the hooks of the marketplace's plugin count too. */
static bool level_serves(const struct host *host, const struct hook_event *event,
                         const char *project, bool or_plugin)
{
    const struct location *places[] = {host_hooks_place(host), &host->local_hooks_file};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        CLEANUP(buf_release) struct buf text = {0};
        struct span file = read_settings(host, places[i], project, &text);
        for (struct hook_entries it = hook_entries_of(host, event, file); hook_entries_next(&it);)
            if (entry_serves(&it.entry, project))
                return true;
        struct span plugins = or_plugin ? member(jspan_whole(file), "enabledPlugins") : NO_SPAN;
        if (span_is(member(plugins, MARKETPLACE_PLUGIN), "true"))
            return true;
    }
    return false;
}

bool registered_has_plugin(const struct host *host, const char *project)
{
    struct path folder, path;
    return host_path(host, &host->plugins_folder, project, &folder, NULL) == 0 &&
           path_format(&path, NULL, "%s/%s", folder.text, host->plugin_files->name) == 0 &&
           access(path.text, F_OK) == 0;
}

bool registered_guards_writes(const struct host *host, const char *project)
{
    for (const struct hook_event *event = host->hooks.events; event->name; event++)
        if (event->role == HOOK_CHECKS_INPUT)
            return level_serves(host, event, project, true);
    return registered_has_plugin(host, project);
}

bool registered_hook_serves(const struct host *host, const char *event_name, bool or_project)
{
    bool is_found = false;
    for (const struct hook_event *event = host->hooks.events; event->name; event++) {
        if (event_name && strcmp(event->name, event_name) != 0)
            continue;
        if (!level_serves(host, event, NULL, false) &&
            !(or_project && level_serves(host, event, host_project_dir("."), false)))
            return false;
        is_found = true;
    }
    return is_found;
}
