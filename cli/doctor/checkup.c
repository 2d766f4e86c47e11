#include "cli/doctor/checkup.h"

#include <errno.h>

#include "cli/doctor/trial.h"
#include "cli/install/bundle.h"
#include "cli/install/hooks.h"
#include "cli/install/servers.h"
#include "cli/shared/output.h"
#include "common/base/jdoc.h"

/* ---- Findings ---- */

void findings_add(struct findings *findings, enum verdict verdict, const char *format, ...)
{
    static const char *const names[] = {"ok", "note", "warning", "problem"};
    CLEANUP(buf_release) struct buf message = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);

    findings->problems += verdict == VERDICT_PROBLEM;
    if (findings->list) {
        json_array_append_new(findings->list, json_pack("{ss ss so}", "status", names[verdict],
                                                        "subject", findings->subject, "message",
                                                        jdoc_string(buf_text(&message))));
        return;
    }
    printf("%-8s %-12s ", names[verdict], findings->subject);
    output_plain(stdout, buf_text(&message));
    putchar('\n');
    fflush(stdout);
}

/* Report a fault that installing again would mend. */
PRINTF(4, 5)
static void ask_to_install(const struct checkup *checkup, enum verdict verdict, bool in_project,
                           const char *format, ...)
{
    CLEANUP(buf_release) struct buf fault = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&fault, format, args);
    va_end(args);
    REPORT(checkup, verdict, "%s; run 'agent-media install %s%s'", buf_text(&fault),
           checkup->host->name, in_project ? " --project" : "");
}

/* ---- The settings files ---- */

static void checkup_release(struct checkup *checkup)
{
    for (size_t i = 0; i < checkup->file_count; i++)
        settings_file_release(&checkup->files[i]);
}

static bool holds_servers(const struct checkup *checkup, const struct settings_file *file)
{
    return file->place == &checkup->host->servers_file;
}

static bool holds_hooks(const struct checkup *checkup, const struct settings_file *file)
{
    return file->place == host_hooks_place(checkup->host) ||
           file->place == &checkup->host->local_hooks_file;
}

/* In HOME a project's files are the user's own. */
static bool is_loaded(const struct checkup *checkup, const char *path)
{
    struct path real, other;
    FOR_EACH_FILE (file, checkup)
        if (realpath(path, real.text) && realpath(file->path.text, other.text) &&
            strcmp(real.text, other.text) == 0)
            return true;
    return false;
}

static void load(struct checkup *checkup, const struct site *site, const struct location *place,
                 bool expected)
{
    CLEANUP(settings_file_release) struct settings_file file = {0};
    struct error fault;
    int code = settings_file_load(&file, site, place, &fault);
    if (file.is_missing || is_loaded(checkup, file.path.text))
        return;
    bool matters = (holds_servers(checkup, &file) || holds_hooks(checkup, &file)) &&
                   (expected || span_has(buf_span(&file.original.text), SERVER_NAME));
    const char *obstacle = registered_obstacle(place, &file.tree);
    if (code < 0)
        REPORT(checkup, matters ? VERDICT_PROBLEM : VERDICT_WARNING, "%s", fault.text);
    else if (matters && obstacle)
        REPORT(checkup, VERDICT_PROBLEM, "the host cannot read %s as long as the file has %s",
               file.path.text, obstacle);
    checkup->files[checkup->file_count++] = file;
    file = (struct settings_file){0};
}

static void load_all(struct checkup *checkup, bool expected)
{
    const struct host *host = checkup->host;
    const struct host_checks *checks = host_checks_of(host);
    const struct location *places[] = {&host->servers_file, &host->hooks_file,
                                       &host->local_hooks_file, &checks->other_settings[0],
                                       &checks->other_settings[1]};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        load(checkup, &checkup->user, places[i], expected);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        load(checkup, &checkup->project, places[i], expected);
    load(checkup, &(struct site){host, .in_project = true}, &checks->managed_settings, expected);
}

const struct node *checkup_setting(const struct checkup *checkup, const char *const *keys)
{
    const struct node *last = NULL;
    FOR_EACH_FILE (file, checkup)
        if (tree_find(&file->tree, keys))
            last = tree_find(&file->tree, keys);
    return last;
}

/* Append the words that start `entry`, and a NULL. A command with no list of arguments is a line
 * for the shell. */
static int list_words(const struct node *entry, struct buf *words, struct error *err)
{
    static const char *const shell[] = {"/bin/sh", "-c"};
    const char *word = node_string(server_word(entry, 0));
    if (!word)
        return error_set(err, -EINVAL, "it has no command");
    if (!node_get(entry, "args") && !server_lists_command(entry))
        BUF_PUSH(words, shell);
    for (size_t i = 0; word; i++) {
        word = node_string(server_word(entry, i));
        BUF_PUSH(words, word);
    }
    return buf_check(words, err);
}

/* Start `entry`, which `what` names, and report how that goes. It is a server that must list
 * `tool`, or with NULL a hook. */
static void try_entry(const struct checkup *checkup, const struct settings_file *file,
                      const struct node *entry, bool is_as_installed, const char *what,
                      const char *tool)
{
    /* A project's settings may come from a stranger, and npx would download a package. */
    if (!is_as_installed && (file->in_project || span_has(entry->value, NPM_PACKAGE) ||
                             node_is(server_word(entry, 0), "npx"))) {
        ask_to_install(checkup, VERDICT_WARNING, file->in_project,
                       "%s in %s differs from what this version writes, so it was not tried", what,
                       file->path.text);
        return;
    }
    CLEANUP(buf_release) struct buf list = {0};
    struct error fault;
    int code = list_words(entry, &list, &fault);
    const char **words = BUF_ITEMS(&list, const char *);
    if (code < 0 || (tool ? trial_of_server(words, tool, &fault)
                          : trial_of_hook(checkup->host, words, &fault)) < 0)
        ask_to_install(checkup, VERDICT_PROBLEM, file->in_project, "%s in %s: %s", what,
                       file->path.text, fault.text);
    else
        REPORT(checkup, VERDICT_OK, "%s in %s works", what, file->path.text);
}

/* ---- Hooks ---- */

static bool has_hook(const struct checkup *checkup, const struct hook_event *event)
{
    FOR_EACH_FILE (file, checkup)
        if (holds_hooks(checkup, file) && hook_next_ours(&file->tree, event->name, NULL))
            return true;
    return false;
}

static void check_handler(const struct checkup *checkup, const struct settings_file *file,
                          const struct hook_event *event, const struct node *handler)
{
    const struct host *host = checkup->host;
    struct path program = hook_handler_read(handler).program;
    const char *wanted = site_hook(file->in_project ? &checkup->project : &checkup->user);
    if (!hook_handler_is_complete(handler, host, event))
        ask_to_install(checkup, VERDICT_WARNING, file->in_project,
                       "the %s hook in %s may miss some tools, or has a short timeout", event->name,
                       file->path.text);
    if (program_is_gone(program.text))
        ask_to_install(checkup, VERDICT_PROBLEM, file->in_project,
                       "the %s hook runs %s, which is gone", event->name, program.text);
    else if (event->role == HOOK_REPLACES_RESULT || !host_captures(host))
        try_entry(checkup, file, handler, hook_is_as_installed(handler, host, event, wanted),
                  "the hook", NULL);
}

/* The host runs equal handlers once, and others once each. */
static bool are_equal(const struct node *a, const struct node *b)
{
    for (size_t i = 0; server_word(a, i) || server_word(b, i); i++)
        if (!span_is(span_of(node_string(server_word(a, i))), node_string(server_word(b, i))))
            return false;
    return true;
}

static void check_event(const struct checkup *checkup, const struct hook_event *event)
{
    const struct host *host = checkup->host;
    const struct node *first = NULL;
    const char *first_path = NULL;
    FOR_EACH_FILE (file, checkup) {
        const struct node *it = NULL;
        while (holds_hooks(checkup, file) && (it = hook_next_ours(&file->tree, event->name, it))) {
            enum deferral level = hook_handler_read(it).defers_to;
            if (level && registered_hook_serves(host, event->name, level == DEFERS_TO_PROJECT))
                continue;
            check_handler(checkup, file, event, it);
            if (!first) {
                first = it;
                first_path = file->path.text;
            } else if (host_captures(host) && !are_equal(first, it)) {
                REPORT(checkup, VERDICT_WARNING,
                       "the %s hook runs twice, from %s and from %s; remove one", event->name,
                       first_path, file->path.text);
            }
        }
    }
    if (!first)
        ask_to_install(checkup, VERDICT_PROBLEM, false, "the %s hook is missing", event->name);
}

/* ---- Servers ---- */

static void check_server(const struct checkup *checkup, const struct settings_file *file,
                         struct server server)
{
    const struct node *entry = server_find(&file->tree, server);
    const char *command = node_string(server_word(entry, 0));
    if (!command || (server.project && strcmp(server.project, checkup->user.project.text) != 0))
        return;
    bool is_this_program =
        strcmp(command, checkup->user.cli.text) == 0 || strcmp(command, "agent-media") == 0;
    bool is_relay = span_has(entry->value, RELAY_FLAG);
    bool is_turned_off = node_says(node_get(entry, "enabled"), "false") ||
                         node_says(node_get(entry, "disabled"), "true");
    if (server_is_ours(entry) && is_turned_off)
        REPORT(checkup, VERDICT_PROBLEM, "the server %s is turned off in %s; turn it on",
               server.name, file->path.text);
    else if (server_is_ours(entry))
        try_entry(checkup, file, entry, is_this_program,
                  is_relay ? "the relay server" : "the MCP server",
                  is_relay ? RELAY_TOOL_NAME : "inspect_media");
    else if (server_is_wrapped(entry) && program_is_gone(command))
        ask_to_install(checkup, VERDICT_PROBLEM, file->in_project, "%s is behind %s, which is gone",
                       server.name, command);
    else if (server_is_wrapped(entry))
        REPORT(checkup, VERDICT_OK, "%s is behind the proxy", server.name);
    else if (!host_captures(server.host))
        REPORT(checkup, VERDICT_NOTE,
               "media from %s is not caught; if it sends any, run "
               "'agent-media install %s%s --wrap %s'",
               server.name, server.host->name, file->in_project ? " --project" : "", server.name);
}

static void check_servers(const struct checkup *checkup)
{
    FOR_EACH_FILE (file, checkup)
        for (struct server it = {.host = checkup->host};
             holds_servers(checkup, file) && server_next(&file->tree, &it);)
            check_server(checkup, file, it);
}

static bool has_server(const struct checkup *checkup, bool (*passes)(const struct node *entry))
{
    FOR_EACH_FILE (file, checkup)
        for (struct server it = {.host = checkup->host};
             holds_servers(checkup, file) && server_next(&file->tree, &it);)
            if (passes(server_find(&file->tree, it)))
                return true;
    return false;
}

/* ---- The Skill and the plugin ---- */

struct copy {
    enum bundle_state state;
    struct path path;
    bool in_project;
};

/* Look for the Skill or the plugin in the project's folder, and then in the user's. */
static struct copy find_copy(const struct checkup *checkup, const struct host_file *files,
                             bool guards_only)
{
    const struct site *sites[] = {&checkup->project, &checkup->user};
    struct copy copy = {.state = BUNDLE_ABSENT};
    for (size_t i = 0; i < COUNT_OF(sites) && copy.state == BUNDLE_ABSENT; i++) {
        struct bundle bundle = {files, .site = sites[i], .guards_only = guards_only};
        copy.in_project = sites[i]->in_project;
        if (!site_is_home(sites[i]) && bundle_find_folder(&bundle, NULL) == 0)
            copy.state = bundle_check(&bundle, &copy.path);
    }
    return copy;
}

static void check_skill(const struct checkup *checkup)
{
    struct copy copy = find_copy(checkup, skill_files, false);
    if (copy.state == BUNDLE_CURRENT)
        REPORT(checkup, VERDICT_OK, "the Skill is at %s", copy.path.text);
    else if (copy.state != BUNDLE_ABSENT)
        REPORT(checkup, VERDICT_NOTE, "%s is not this version's Skill", copy.path.text);
    else
        ask_to_install(checkup, VERDICT_WARNING, false, "the Skill is missing");
}

static void check_plugin(const struct checkup *checkup)
{
    const struct host *host = checkup->host;
    struct copy copy = find_copy(checkup, host->plugin_files, checkup->guards_only);
    const char *flag = host_checks_of(host)->sample_event ? NULL : "--plugin";
    const char *const *words = KEYS(checkup->user.hook.text, "--host", host->name, flag);
    struct error fault;
    if (copy.state != BUNDLE_CURRENT)
        ask_to_install(checkup, VERDICT_PROBLEM, copy.in_project, "%s %s", copy.path.text,
                       copy.state == BUNDLE_ABSENT
                           ? "is missing"
                           : "is from another version or installation, and may not load");
    else if (!host_has_hooks(host) && trial_of_hook(host, words, &fault) < 0)
        REPORT(checkup, VERDICT_PROBLEM, "the plugin's hook: %s; run install.sh again", fault.text);
    else
        REPORT(checkup, VERDICT_OK, "the plugin is at %s", copy.path.text);
    const char *second_server = host->own_servers[1].name;
    if (second_server && !checkup_setting(checkup, KEYS(host->servers_key, second_server)))
        ask_to_install(checkup, VERDICT_WARNING, false, "the server %s is missing", second_server);
}

/* ---- The whole host ---- */

static void check_environment(const struct checkup *checkup)
{
    for (const struct setting *setting = settings; setting->name; setting++) {
        CLEANUP(buf_release) struct buf name = {0};
        buf_printf(&name, "AGENT_MEDIA_%s", setting->name);
        if (getenv(buf_text(&name))) {
            REPORT(checkup, VERDICT_WARNING,
                   "this host may hide variables such as %s from its servers; keep settings in "
                   "~/.config/agent-media/config.json",
                   buf_text(&name));
            return;
        }
    }
}

static void check_everything(const struct checkup *checkup, bool has_any_server)
{
    const struct host *host = checkup->host;
    for (const struct hook_event *event = host->hooks.events; event->name; event++)
        check_event(checkup, event);
    /* Where a project gets no plugin, only an install for the user needs one. */
    const struct settings_file *first = checkup->files;
    if (host->plugin_files &&
        (host->plugins_folder.project_path ||
         (!first->in_project && tree_find(&first->tree, KEYS(host->servers_key, SERVER_NAME)))))
        check_plugin(checkup);
    check_servers(checkup);
    if (!has_any_server)
        ask_to_install(checkup, VERDICT_WARNING, false,
                       "the MCP server is not registered, so the model lacks inspect_media");
    check_skill(checkup);
    if (host->mcp.filters_environment)
        check_environment(checkup);
}

static void check_guard(const struct checkup *checkup)
{
    const struct host *host = checkup->host;
    ask_to_install(checkup, VERDICT_WARNING, false, "only the write guard is installed");
    for (const struct hook_event *event = host->hooks.events; event->name; event++)
        if (event->role == HOOK_CHECKS_INPUT)
            check_event(checkup, event);
    if (!host_has_hooks(host))
        check_plugin(checkup);
}

bool checkup_run(const struct site *site, const struct config *config, bool expected,
                 struct findings *findings)
{
    const struct host *host = site->host;
    CLEANUP(checkup_release)
    struct checkup checkup = {findings, config, host, *site, .project = *site};
    checkup.project.in_project = true;
    findings->subject = host->name;
    load_all(&checkup, expected);
    int hooks = 0;
    for (const struct hook_event *event = host->hooks.events; event->name; event++)
        hooks += has_hook(&checkup, event);
    bool has_ours = has_server(&checkup, server_is_ours);
    bool has_any_server = has_ours || has_server(&checkup, server_is_wrapped);
    bool has_guard =
        registered_guards_writes(host, NULL) || registered_guards_writes(host, site->project.text);
    const char *const *marketplace = KEYS("enabledPlugins", MARKETPLACE_PLUGIN);
    if (host_has_hooks(host) && !has_ours && hooks <= 1 &&
        node_says(checkup_setting(&checkup, marketplace), "true")) {
        REPORT(&checkup, VERDICT_OK, "the plugin from the marketplace is enabled");
        check_servers(&checkup);
    } else if (has_guard && !has_ours &&
               (host_has_hooks(host)
                    ? hooks == 1
                    : find_copy(&checkup, host->plugin_files, true).state == BUNDLE_CURRENT)) {
        checkup.guards_only = true;
        check_guard(&checkup);
    } else if (has_any_server || hooks || (has_guard && !host_has_hooks(host))) {
        check_everything(&checkup, has_any_server);
    } else {
        REPORT(&checkup, expected ? VERDICT_PROBLEM : VERDICT_NOTE,
               "not set up; to use it, run 'agent-media install %s'", host->name);
        return false;
    }
    host_checks_run(&checkup);
    return true;
}
