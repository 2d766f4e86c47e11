#include "common/hosts/registered.h"

#include <errno.h>

#include "common/base/format.h"
#include "common/base/jspan.h"
#include "common/base/shell.h"
#include "common/hosts/project.h"

#define HOOK_PROGRAM "agent-media-hook"
#define SETTINGS_SIZE_MAX (64 * MB)

enum {
    COMMAND_WORDS_MAX = 32, /* our program is not looked for among a command's later words */
    TIMEOUT_SECONDS_MIN = 30
};

int registered_read(const struct host *host, const struct location *place, const char *project,
                    struct path *path, struct tree *tree, struct error *err)
{
    int code = host_path(host, place, project, path, err);
    if (code == 0)
        code = file_read_regular(path->text, 0, SETTINGS_SIZE_MAX, &tree->text, err);
    if (code < 0 && code != -ENOENT)
        return code;
    enum syntax syntax = span_ends(span_of(place->path), ".toml") ? SYNTAX_TOML
                         : host->reads_trailing_commas            ? SYNTAX_JSON_TRAILING_COMMAS
                                                                  : SYNTAX_JSON;
    code = tree_parse(tree, syntax, buf_span(&tree->text), err);
    return code < 0 ? error_wrap(err, code, "cannot parse %s", path->text) : 0;
}

const char *registered_obstacle(const struct location *place, const struct tree *tree)
{
    struct span text = buf_span(&tree->text);
    if (!(place->rules & READS_BOM) && span_skip_bom(text).len < text.len)
        return "a byte order mark";
    if (!(place->rules & READS_COMMENTS) && !span_equals(text, buf_span(&tree->bare)))
        return "comments";
    return NULL;
}

/* The tree is left empty if the host could not read the file. */
static void read_as_host(const struct host *host, const struct location *place, const char *project,
                         struct tree *tree)
{
    struct path path;
    if (registered_read(host, place, project, &path, tree, NULL) < 0 ||
        registered_obstacle(place, tree))
        tree_release(tree);
}

static bool names(struct span word, const char *program)
{
    return span_is(span_after_last(word, '/'), program);
}

static bool is_npm_package(struct span word)
{
    return span_is(word, NPM_PACKAGE) || span_starts(word, NPM_PACKAGE "@");
}

/* ---- Servers ---- */

const struct node *server_word(const struct node *entry, size_t index)
{
    const struct node *command = node_get(entry, "command");
    if (server_lists_command(entry))
        return node_at(command, index);
    return index ? node_at(node_get(entry, "args"), index - 1) : command;
}

static struct span word_at(const struct node *entry, size_t index)
{
    return span_of(node_string(server_word(entry, index)));
}

size_t server_subcommand(const struct node *entry, const char *subcommand)
{
    struct span program = word_at(entry, 0);
    size_t at = 0;
    if (names(program, "agent-media"))
        at = 1;
    else if (span_is(program, "sh") && span_has(word_at(entry, 2), PROXY_SCRIPT_MARK))
        at = 4;
    for (size_t i = 1; program.len && !at && i < COMMAND_WORDS_MAX; i++)
        if (is_npm_package(word_at(entry, i)))
            at = i + 1;
    return span_is(word_at(entry, at), subcommand) ? at : 0;
}

static bool may_serve(const struct host *host, const char *server, const char *tool)
{
    struct path start;
    const char *prefix = host->mcp.tool_prefix ? host->mcp.tool_prefix : "";
    return server &&
           path_format(&start, NULL, "%s%s%s", prefix, server, host->mcp.tool_separator) == 0 &&
           span_starts(span_of(tool), start.text);
}

bool registered_tool_is_proxied(const struct host *host, const char *dir, const char *tool)
{
    struct path project = project_root(dir);
    bool is_found = false;
    for (int in_project = 0; in_project <= 1; in_project++) {
        CLEANUP(tree_release) struct tree tree = {0};
        read_as_host(host, &host->servers_file, in_project ? project.text : NULL, &tree);
        FOR_EACH_CHILD (entry, node_get(tree.root, host->servers_key)) {
            if (!may_serve(host, entry->name, tool))
                continue;
            if (!server_is_wrapped(entry))
                return false;
            is_found = true;
        }
    }
    return is_found;
}

/* ---- Hooks ---- */

const struct node *hook_handler_next(const struct tree *tree, const char *event,
                                     const struct node *handler)
{
    if (handler && handler->next)
        return handler->next;
    const struct node *group =
        handler ? handler->parent->parent->next : node_first(tree_find(tree, KEYS("hooks", event)));
    while (group && !node_first(node_get(group, "hooks")))
        group = group->next;
    return node_first(node_get(group, "hooks"));
}

/* A handler's command line. */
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

static struct line read_line(const struct node *handler, struct buf *words)
{
    struct line line = {.words = words};
    if (!node_get(handler, "args")) {
        const char *command = node_string(node_get(handler, "command"));
        shell_walk((struct script){.text = span_of(command ? command : "")}, add_command, &line);
        return line;
    }
    for (size_t i = 0; i < COMMAND_WORDS_MAX && server_word(handler, i); i++) {
        buf_add(words, word_at(handler, i));
        buf_add_char(words, '\0');
    }
    return line;
}

void hook_handler_words(const struct node *handler, struct buf *words)
{
    read_line(handler, words);
}

/* The index of the word that names our hook's program, or `count`. */
static size_t find_hook(const struct span *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool has_subcommand = i + 1 < count && span_is(words[i + 1], "hook");
        if (names(words[i], HOOK_PROGRAM) ||
            (has_subcommand && (names(words[i], "agent-media") || is_npm_package(words[i]))))
            return i;
    }
    return count;
}

struct hook_entry hook_handler_read(const struct node *handler)
{
    struct hook_entry entry = {0};
    CLEANUP(buf_release) struct buf text = {0};
    struct line line = read_line(handler, &text);
    struct span words[COMMAND_WORDS_MAX]; /* of the last command */
    struct span rest = span_skip(buf_span(&text), line.last_start);
    size_t count = 0;
    while (count < COUNT_OF(words) && span_next(&rest, '\0', &words[count]))
        count++;
    size_t hook = find_hook(words, count);
    if (hook == count)
        return entry;
    bool is_exec = span_is(words[0], "exec");
    /* The only other commands that our own lines have are a test for the program, and what to do
     * without it. */
    entry.is_ours = line.tests_for_hook ? is_exec || line.commands == 2 : line.commands <= 1;
    entry.has_launcher = hook > is_exec && !is_npm_package(words[hook]);
    for (size_t i = 0; i < hook; i++)
        entry.sets_variables |= span_starts(words[i], "AGENT_MEDIA_");
    for (size_t i = hook + 1; i < count; i++) {
        entry.captures_blocks |= span_is(words[i], "--capture-blocks");
        if (span_starts(words[i], "--defer-to=") || span_is(words[i - 1], "--defer-to"))
            entry.defers_to = span_ends(words[i], "project") ? DEFERS_TO_PROJECT : DEFERS_TO_USER;
    }
    struct shell_command command = {.words = words, .count = count};
    if (shell_program_index(&command) == hook || is_npm_package(words[hook]))
        span_copy(words[hook], entry.program.text, sizeof entry.program.text);
    return entry;
}

bool hook_handler_is_complete(const struct node *handler, const struct host *host,
                              const struct hook_event *event)
{
    const struct node *matcher = node_get(handler->parent->parent, "matcher");
    const struct node *timeout = node_get(handler, "timeout");
    bool matches = !matcher || node_is(matcher, "") || node_is(matcher, "*") ||
                   node_is(matcher, ".*") || (event->matcher && node_is(matcher, event->matcher));
    int least = TIMEOUT_SECONDS_MIN * host->hooks.timeout_units_per_second;
    return matches && (!timeout || jspan_integer(timeout->value, 0) >= least) &&
           !node_get(handler, "if") && !node_says(node_get(handler, "async"), "true");
}

bool program_is_gone(const char *program)
{
    return program && program[0] == '/' && access(program, X_OK) < 0;
}

/* Can another hook rely on `entry` to do the work, and stand back? */
static bool entry_serves(struct hook_entry entry, bool is_in_project)
{
    /* An entry that defers to its own level would otherwise stand back for itself. */
    return entry.is_ours && *entry.program.text && !program_is_gone(entry.program.text) &&
           entry.defers_to < (is_in_project ? DEFERS_TO_PROJECT : DEFERS_TO_USER);
}

/* With `or_plugin`, the hooks of the marketplace's plugin count too. */
static bool level_serves(const struct host *host, const struct hook_event *event,
                         const char *project, bool or_plugin)
{
    const struct location *places[] = {host_hooks_place(host), &host->local_hooks_file};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        CLEANUP(tree_release) struct tree tree = {0};
        read_as_host(host, places[i], project, &tree);
        for (const struct node *it = NULL; (it = hook_handler_next(&tree, event->name, it));)
            if (entry_serves(hook_handler_read(it), project) &&
                hook_handler_is_complete(it, host, event))
                return true;
        if (or_plugin &&
            node_says(tree_find(&tree, KEYS("enabledPlugins", MARKETPLACE_PLUGIN)), "true"))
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
