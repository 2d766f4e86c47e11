/* `install` and `uninstall`. What a host needs is its row in common/hosts/host_table.c: hook events
 * (hooks.c), server entries (servers.c), and the Skill and plugin files (bundle.c).
 *
 * Both commands make a host equal to a goal, with one pass over all that it could have. The pass is
 * first rehearsed for every host, which lists the changes and writes nothing, so a file that is
 * refused leaves all of them as they were. */
#include "cli/install/registration.h"

#include <errno.h>

#include "cli/install/bundle.h"
#include "cli/install/edit.h"
#include "cli/install/hooks.h"
#include "cli/install/leftovers.h"
#include "cli/install/servers.h"
#include "cli/install/settings_file.h"
#include "cli/shared/output.h"
#include "cli/shared/subprocess.h"

/* In the receipt: the allow rules that we added, as the keys of an object. */
#define ADDED_RULES "allow rules"

/* What a host is to have afterwards. */
enum goal {
    GOAL_ALL,
    GOAL_GUARD, /* only what keeps a reference from being written to a file as text */
    GOAL_NOTHING
};

struct request {
    struct site site;
    enum goal goal;
    bool describes_looks;                /* a vision endpoint describes images for the model */
    const char *wrap[FLAG_USES_MAX + 1]; /* names of servers; ends with NULL */
    enum wrap_blocks blocks;
    json_t *receipt;
};

/* One pass over a host. */
struct pass {
    const struct request *request;
    const struct site *site;
    bool is_rehearsal;
    struct settings_file servers;
    struct settings_file hooks; /* unused where the servers' file holds the hooks too */
    json_t *added_rules;        /* for the receipt; NULL where the allow rules are left alone */
    struct buf steps;           /* for people, one a line */
};

/* ---- The pass ---- */

static void pass_release(struct pass *pass)
{
    settings_file_release(&pass->servers);
    settings_file_release(&pass->hooks);
    json_decref(pass->added_rules);
    buf_release(&pass->steps);
}

static bool wants(const struct pass *pass, bool is_guard)
{
    return pass->request->goal == GOAL_ALL || (pass->request->goal == GOAL_GUARD && is_guard);
}

static bool wants_all(const struct pass *pass)
{
    return wants(pass, false);
}

/* Take the result of an edit to `file`, and describe it if it changed anything. */
PRINTF(5, 6)
static int record(struct pass *pass, struct settings_file *file, int result, struct error *err,
                  const char *format, ...)
{
    if (result < 0)
        return error_wrap(err, result, "cannot change %s", file->path.text);
    if (!file->tree.is_edited)
        return 0;
    file->tree.is_edited = false;
    va_list args;
    va_start(args, format);
    buf_printf(&pass->steps, "%s: ", file->path.text);
    buf_vprintf(&pass->steps, format, args);
    buf_add_char(&pass->steps, '\n');
    va_end(args);
    return 0;
}

static int set_hooks(struct pass *pass, struct error *err)
{
    const struct site *site = pass->site;
    const struct host *host = site->host;
    struct settings_file *file = host->hooks_file.path ? &pass->hooks : &pass->servers;
    if (host->tools && wants(pass, true) && access(site->hook.text, X_OK) < 0)
        return error_errno(err, "the hook should be at %s; run install.sh again", site->hook.text);
    for (const struct hook_event *event = host->hooks.events; event->name; event++)
        if (wants(pass, event->role == HOOK_CHECKS_INPUT))
            TRY(record(pass, file, hook_register(&file->tree, host, event, site_hook(site), err),
                       err, "set the %s hook to %s", event->name, site_hook(site)));
        else
            TRY(record(pass, file, hook_unregister(&file->tree, event->name, err), err,
                       "remove the %s hook", event->name));
    return 0;
}

static const struct node *find_rule(const struct tree *tree, const char *kind, const char *tool)
{
    FOR_EACH_CHILD (rule, tree_find(tree, KEYS("permissions", kind)))
        if (node_is(rule, tool))
            return rule;
    return NULL;
}

static int set_rules(struct pass *pass, struct error *err)
{
    const struct host *host = pass->site->host;
    const json_t *added = json_object_get(pass->request->receipt, ADDED_RULES);
    struct settings_file *file = &pass->hooks;
    struct tree *tree = &file->tree;
    /* Only the first install adds rules, so one that the user removed stays away. Only the first
     * uninstall removes them, since any that it leaves are the user's own. */
    if (!host->allow_rules || pass->site->in_project ||
        wants_all(pass) == (added || registered_has_plugin(host, NULL)))
        return 0;
    pass->added_rules = json_object();
    for (const char *const *rule = host->allow_rules; *rule; rule++) {
        const struct node *allowed = find_rule(tree, "allow", *rule);
        /* With a vision endpoint, a look uploads the image, so it should still need approval. */
        bool uploads = pass->request->describes_looks && strcmp(*rule, LOOK_RULE) == 0;
        if (!wants_all(pass)) {
            if (allowed && (!added || json_object_get(added, *rule)))
                TRY(record(pass, file, edit_remove_node(tree, allowed, err), err,
                           "remove the allow rule %s", *rule));
        } else if (!allowed && !find_rule(tree, "ask", *rule) && !find_rule(tree, "deny", *rule) &&
                   !uploads) {
            int result = edit_append(tree, KEYS("permissions", "allow"), json_string(*rule), err);
            TRY(record(pass, file, result, err, "allow the read-only tool %s without asking",
                       *rule));
            json_object_set_new(pass->added_rules, *rule, json_true());
        }
    }
    return 0;
}

static int wrap(struct pass *pass, struct server server, enum wrap_blocks blocks, struct error *err)
{
    struct tree *tree = &pass->servers.tree;
    int result = server_wrap(tree, server, site_cli(pass->site), blocks, err);
    return record(pass, &pass->servers, result, err, "put the server %s behind %s proxy; %s",
                  server.name, site_cli(pass->site),
                  server_keeps_blocks(server_find(tree, server))
                      ? "its screenshots stay visible (--replace-blocks makes them references)"
                      : "its screenshots become references (--keep-blocks leaves them visible)");
}

static int set_proxies(struct pass *pass, struct error *err)
{
    const struct site *site = pass->site;
    struct settings_file *file = &pass->servers;
    /* A server that was wrapped before is restored, or follows the program to its new path. Where
     * no hook sees an MCP call, the proxy is its guard. */
    for (struct server it = {.host = site->host}; server_next(&file->original, &it);)
        if (!wants(pass, !host_captures(site->host)))
            TRY(record(pass, file, server_unwrap(&file->tree, it, err), err,
                       "restore the server %s", it.name));
        else if (server_is_wrapped(server_find(&file->tree, it)))
            TRY(wrap(pass, it, WRAP_BLOCKS_UNSAID, err));
    for (const char *const *name = pass->request->wrap; *name; name++) {
        struct server server = {site->host, site->project.text, .name = *name};
        if (!site->host->projects_key || !server_find(&file->tree, server))
            server.project = NULL;
        if (!server_find(&file->tree, server))
            return error_set(err, -ENOENT,
                             "%s has no server named %s; add it first, or try %s --project",
                             file->path.text, *name, site->in_project ? "without" : "with");
        TRY(wrap(pass, server, pass->request->blocks, err));
    }
    return 0;
}

static int set_own_servers(struct pass *pass, struct error *err)
{
    const struct host *host = pass->site->host;
    struct settings_file *file = &pass->servers;
    const char *cli = site_cli(pass->site);
    bool gets_all = !pass->site->in_project || host->plugins_folder.project_path;
    const struct own_server *end = host->own_servers + (gets_all ? COUNT_OF(host->own_servers) : 1);
    for (const struct own_server *own = host->own_servers; own < end && own->name; own++)
        if (wants_all(pass))
            TRY(record(pass, file, server_register(&file->tree, host, own, cli, err), err,
                       "set the server %s to %s mcp%s", own->name, cli,
                       own->remark ? own->remark : ""));
        else
            TRY(record(pass, file, server_unregister(&file->tree, host, own, err), err,
                       "remove the server %s", own->name));
    return 0;
}

static bool has_our_server(const struct settings_file *file, const struct host *host)
{
    return server_is_ours(tree_find(&file->original, KEYS(host->servers_key, SERVER_NAME)));
}

/* Several hosts read one folder of skills. */
static bool skill_is_shared(const struct site *site, const char *folder)
{
    struct site other = *site;
    for (other.host = hosts; other.host->name; other.host++) {
        CLEANUP(settings_file_release) struct settings_file file = {0};
        struct bundle skill = {skill_files, .site = &other};
        if (other.host != site->host && bundle_find_folder(&skill, NULL) == 0 &&
            strcmp(skill.folder.text, folder) == 0 &&
            settings_file_load(&file, &other, &other.host->servers_file, NULL) == 0 &&
            has_our_server(&file, other.host))
            return true;
    }
    return false;
}

/* Write or remove the Skill or the plugin. People are told of all its files as one change. */
static int set_bundle(struct pass *pass, const struct host_file *files, struct error *err)
{
    const struct site *site = pass->site;
    const struct host *host = site->host;
    bool is_skill = files == skill_files;
    bool is_wanted = wants(pass, !is_skill && !host_has_hooks(host));
    struct bundle bundle = {files, .site = site, .guards_only = is_wanted && !wants_all(pass),
                            .receipt = pass->request->receipt};
    int code = bundle_find_folder(&bundle, err);
    if (code < 0)
        return code == -ENOENT ? 0 : code;
    if (is_skill && !is_wanted && skill_is_shared(site, bundle.folder.text))
        return 0;
    unsigned flags = (is_wanted ? 0 : BUNDLE_REMOVE) | (pass->is_rehearsal ? BUNDLE_DRY_RUN : 0);
    int changes = bundle_apply(&bundle, flags, &pass->steps, err);
    struct span name = span_before_any(span_of(files->name), is_skill ? "" : "/");
    if (changes > 0)
        buf_printf(&pass->steps, "%s/%.*s: %s the %s%s\n", bundle.folder.text, SPAN_ARGS(name),
                   is_wanted ? "write" : "remove", is_skill ? "Skill" : "plugin",
                   bundle.guards_only ? ", set only to guard writes" : "");
    return changes;
}

static int pass_run(struct pass *pass, const struct request *request, bool is_rehearsal,
                    struct error *err)
{
    const struct host *host = request->site.host;
    *pass = (struct pass){request, &request->site, .is_rehearsal = is_rehearsal};
    TRY(settings_file_load(&pass->hooks, pass->site, &host->hooks_file, err));
    TRY(settings_file_load(&pass->servers, pass->site, &host->servers_file, err));
    TRY(set_hooks(pass, err));
    TRY(set_rules(pass, err));
    TRY(set_proxies(pass, err));
    TRY(set_own_servers(pass, err));
    TRY(set_bundle(pass, host->plugin_files, err));
    TRY(set_bundle(pass, skill_files, err));
    struct settings_file *files[] = {&pass->hooks, &pass->servers};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (!wants_all(pass))
            TRY(settings_file_tidy(files[i], request->receipt, err));
        TRY(is_rehearsal ? settings_file_check(files[i], err)
                         : settings_file_save(files[i], request->receipt, err));
        if (!is_rehearsal && request->goal == GOAL_NOTHING)
            receipt_forget(request->receipt, files[i]->path.text);
    }
    return buf_check(&pass->steps, err);
}

/* ---- Carrying it out ---- */

/* Have the host's own command add or remove our server, if it has one. The pass does the rest. */
static void ask_editor(const struct pass *rehearsal)
{
    const struct site *site = rehearsal->site;
    const char *editor = site->host->editor;
    if (!editor || site->in_project ||
        registered_obstacle(rehearsal->servers.place, &rehearsal->servers.tree) ||
        has_our_server(&rehearsal->servers, site->host) == wants_all(rehearsal))
        return;
    const char *const *words = wants_all(rehearsal)
                                   ? KEYS(editor, "mcp", "add", "--scope", "user", SERVER_NAME,
                                          "--", site->cli.text, "mcp")
                                   : KEYS(editor, "mcp", "remove", "--scope", "user", SERVER_NAME);
    CLEANUP(buf_release) struct buf output = {0};
    struct error fault;
    int code = subprocess_run(words, NO_SPAN, &output, &fault);
    if (code < 0 && code != -ENOENT)
        output_warning("%s; editing %s directly", fault.text, rehearsal->servers.path.text);
}

static int carry_out(struct pass *rehearsal, struct error *err)
{
    const struct request *request = rehearsal->request;
    if (request->goal != GOAL_NOTHING) {
        settings_file_remember(&rehearsal->hooks, request->receipt);
        settings_file_remember(&rehearsal->servers, request->receipt);
    }
    ask_editor(rehearsal);
    CLEANUP(pass_release) struct pass pass = {0};
    int code = pass_run(&pass, request, false, err);
    if (code == 0 && pass.added_rules && wants_all(&pass))
        json_object_set(request->receipt, ADDED_RULES, pass.added_rules);
    else if (code == 0 && pass.added_rules)
        json_object_del(request->receipt, ADDED_RULES);
    struct error fault;
    if (receipt_save(request->receipt, &fault) < 0)
        output_warning("cannot keep a record for uninstall: %s", fault.text);
    return code;
}

/* ---- The command ---- */

static void warn_of_obstacle(const struct settings_file *file, const char *host)
{
    const char *obstacle = registered_obstacle(file->place, &file->tree);
    if (obstacle)
        output_warning("%s cannot read %s as long as the file has %s", host, file->path.text,
                       obstacle);
}

static void report(const struct pass *pass, bool dry_run)
{
    static const char *const unchanged[] = {
        [GOAL_ALL] = "already installed",
        [GOAL_GUARD] = "nothing to change",
        [GOAL_NOTHING] = "nothing to remove",
    };
    const struct request *request = pass->request;
    const struct host *host = pass->site->host;
    printf("%s: %s\n", host->name,
           !pass->steps.len ? unchanged[request->goal]
           : dry_run        ? "would make these changes"
                            : "made these changes");
    for (struct span rest = buf_span(&pass->steps), step; span_next(&rest, '\n', &step);)
        printf("  %.*s\n", SPAN_ARGS(step));
    if (request->goal == GOAL_NOTHING)
        return;
    if (pass->site->in_project && host->project_note)
        printf("%s.\n", host->project_note);
    if (host->hooks.trust_note)
        printf("%s.\n", host->hooks.trust_note);
    if (request->goal == GOAL_ALL && !host_captures(host) && !request->wrap[0])
        printf("In %s, media is caught only from the servers that you wrap:\n"
               "  agent-media install %s%s --wrap NAME\n",
               host->name, host->name, pass->site->in_project ? " --project" : "");
    fflush(stdout);
    warn_of_obstacle(&pass->hooks, host->name);
    warn_of_obstacle(&pass->servers, host->name);
}

static int read_request(struct context *context, struct request *request)
{
    for (int i = 0; (request->wrap[i] = context_flag_at(context, "wrap", i));)
        i++;
    bool keep = context_flag(context, "keep-blocks");
    bool replace = context_flag(context, "replace-blocks");
    if ((keep && replace) || ((keep || replace) && !request->wrap[0]))
        return context_usage_error(
            context, "--keep-blocks and --replace-blocks need --wrap, and cannot be used together");
    request->blocks = keep ? WRAP_BLOCKS_KEEP : replace ? WRAP_BLOCKS_REPLACE : WRAP_BLOCKS_UNSAID;
    bool uninstall = strcmp(context->command->name, "uninstall") == 0;
    bool guards_only = context_flag(context, uninstall ? "keep-guard" : "guard-only");
    if (guards_only && (request->wrap[0] || context_flag(context, "force")))
        return context_usage_error(context,
                                   uninstall ? "--keep-guard and --force cannot be used together"
                                             : "--guard-only and --wrap cannot be used together");
    request->goal = guards_only ? GOAL_GUARD : uninstall ? GOAL_NOTHING : GOAL_ALL;
    request->describes_looks = context->config.no_vision && context->config.vision.url;
    TRY(site_init(&request->site, &context->err));
    request->site.in_project = context_flag(context, "project");
    if (site_is_home(&request->site))
        return context_usage_error(
            context, "HOME is not a project; run this in a project, or leave out --project");
    return 0;
}

int registration_run(struct context *context)
{
    struct error *err = &context->err;
    json_auto_t *receipt = receipt_load();
    struct request request = {.receipt = receipt};
    TRY(read_request(context, &request));
    for (char **host = context->operands; *host; host++) {
        CLEANUP(pass_release) struct pass rehearsal = {0};
        if (site_set_host(&request.site, *host, err) < 0)
            return context_usage_error(context, "%s", err->text);
        if (context_flag(context, "guard-only") && !request.site.host->tools)
            return context_usage_error(
                context,
                "%s runs no hook, so only a wrapped server's writes can be guarded; use --wrap",
                *host);
        struct error cause;
        int code = pass_run(&rehearsal, &request, true, &cause);
        if (code < 0)
            return error_set(err, code, "%s; nothing was changed", cause.text);
        if (request.goal == GOAL_NOTHING && rehearsal.steps.len && !context_flag(context, "force"))
            TRY(leftovers_check(context->store, &request.site, err));
    }
    /* Hosts share the Skill, so one host's change can alter the next one's steps. */
    bool dry_run = context_flag(context, "dry-run");
    for (char **host = context->operands; *host; host++) {
        CLEANUP(pass_release) struct pass rehearsal = {0};
        request.site.host = host_named(*host);
        TRY(pass_run(&rehearsal, &request, true, err));
        if (!dry_run)
            TRY(carry_out(&rehearsal, err));
        report(&rehearsal, dry_run);
    }
    if (request.goal == GOAL_ALL && !dry_run)
        puts("Restart the host, and check with 'agent-media doctor'.");
    else if (request.goal == GOAL_GUARD && !dry_run)
        puts("Restart the host. The guard needs this program and its store, so keep both.");
    return 0;
}
