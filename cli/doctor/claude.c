/* The checks that only Claude Code needs: its version, the mod, and settings that defeat us. */
#include "cli/doctor/checkup.h"
#include "cli/shared/subprocess.h"
#include "common/base/format.h"
#include "common/base/jspan.h"

#define WITHOUT_MOD "so failed calls, @files and background results are not caught"
#define PLUGIN_PREFIX "agent-media@"
#define SCRIPT_SIZE_MAX (4 * MB)

/* Append the file that `word` names, if any, as a hook's shell would find it. */
static void read_script(const struct checkup *checkup, struct span word, struct buf *text)
{
    const char *home = getenv("HOME");
    const char *project = checkup->project.project.text;
    const struct {
        const char *prefix;
        const char *folder;
    } starts[] = {
        {"~/", home},
        {"$HOME/", home},
        {"${HOME}/", home},
        {"$CLAUDE_PROJECT_DIR/", project},
        {"${CLAUDE_PROJECT_DIR}/", project},
        {"/", ""},
        {"", project},
    };
    size_t i = 0;
    while (!span_accept(&word, starts[i].prefix))
        i++;
    struct path path;
    if (starts[i].folder &&
        path_format(&path, NULL, "%s/%.*s", starts[i].folder, SPAN_ARGS(word)) == 0)
        file_read_regular(path.text, 0, SCRIPT_SIZE_MAX, text, NULL);
}

/* Other people's hooks are read, never run. */
static bool rewrites_output(const struct checkup *checkup, const struct node *handler)
{
    CLEANUP(buf_release) struct buf words = {0};
    CLEANUP(buf_release) struct buf text = {0};
    hook_handler_words(handler, &words);
    buf_add(&text, handler->value);
    for (struct span rest = buf_span(&words), word; span_next(&rest, '\0', &word);)
        read_script(checkup, word, &text);
    return span_has(buf_span(&text), "updatedToolOutput") ||
           span_has(buf_span(&text), "updatedMCPToolOutput");
}

/* A command may hold a token, and reports get pasted, so only its place is given. */
static void check_other_hooks(const struct checkup *checkup, const struct settings_file *file)
{
    const struct tree *tree = &file->tree;
    for (const struct node *it = NULL; (it = hook_handler_next(tree, "PostToolUse", it));) {
        if (hook_handler_read(it).is_ours)
            continue;
        bool rewrites = rewrites_output(checkup, it);
        REPORT(
            checkup, rewrites ? VERDICT_WARNING : VERDICT_NOTE,
            "another PostToolUse hook, at %s:%zu, %s output, and only one hook's rewrite is used",
            file->path.text, tree_line(tree, it->value.ptr), rewrites ? "rewrites" : "may rewrite");
    }
}

/* The value of a variable as the client has it, from its settings or else from this shell. */
static const char *variable_of(const struct checkup *checkup, const char *name)
{
    const struct node *value = checkup_setting(checkup, KEYS("env", name));
    return value ? value->string ? value->string : value->value.ptr : getenv(name);
}

static void check_output_limits(const struct checkup *checkup)
{
    if (variable_of(checkup, "MAX_MCP_OUTPUT_TOKENS"))
        REPORT(checkup, VERDICT_WARNING,
               "MAX_MCP_OUTPUT_TOKENS is set, so more base64 reaches the model if the hook fails");
    struct span saves = span_of(variable_of(checkup, "ENABLE_MCP_LARGE_OUTPUT_FILES"));
    if (span_starts(saves, "0") || span_starts_nocase(saves, "false") ||
        span_is_nocase(saves, "no") || span_is_nocase(saves, "off"))
        REPORT(checkup, VERDICT_PROBLEM,
               "ENABLE_MCP_LARGE_OUTPUT_FILES is off, so a large image is cut before we see it; "
               "unset it");
}

static bool covers_store(const struct checkup *checkup, const char *folder)
{
    struct span rest = span_of(folder);
    const char *home = span_starts(rest, "~") && getenv("HOME") ? getenv("HOME") : "";
    rest = span_skip(rest, *home || span_starts(rest, "//"));
    rest.len -= span_ends(rest, "/**") ? strlen("/**") : span_ends(rest, "/");
    struct path path;
    return folder && path_format(&path, NULL, "%s%.*s", home, SPAN_ARGS(rest)) == 0 &&
           path_is_within(checkup->config->dir, path.text);
}

/* Hooks and servers run outside the sandbox, but the model's own `agent-media` commands do not. */
static void check_sandbox(const struct checkup *checkup)
{
    if (!node_says(checkup_setting(checkup, KEYS("sandbox", "enabled")), "true") ||
        !checkup->config->dir || covers_store(checkup, checkup->project.project.text))
        return;
    FOR_EACH_FILE (file, checkup) {
        const struct tree *tree = &file->tree;
        FOR_EACH_CHILD (folder, tree_find(tree, KEYS("sandbox", "filesystem", "allowWrite")))
            if (covers_store(checkup, folder->string))
                return;
        FOR_EACH_CHILD (command, tree_find(tree, KEYS("sandbox", "excludedCommands")))
            if (span_starts(span_of(command->string), "agent-media"))
                return;
    }
    REPORT(checkup, VERDICT_WARNING,
           "the Bash sandbox keeps 'agent-media add' and 'capture' from writing the store; add "
           "\"%s\" to sandbox.filesystem.allowWrite in Claude Code's settings",
           checkup->config->dir);
}

/* Of the plugins that the client lists, the first of ours that is enabled, or else any of ours. */
static struct span find_our_plugin(struct span list)
{
    struct span found = NO_SPAN;
    for (struct jspan_iter it = jspan_iterate(list); jspan_next(&it);)
        if (span_starts(jspan_inner(jspan_get(it.value, "id")), PLUGIN_PREFIX) &&
            !span_is(jspan_get(found, "enabled"), "true"))
            found = it.value;
    return found;
}

static void check_mod(const struct checkup *checkup)
{
    CLEANUP(buf_release) struct buf list = {0};
    CLEANUP(buf_release) struct buf said = {0};
    subprocess_run(KEYS("claude", "plugin", "list", "--json"), NO_SPAN, &list, NULL);
    struct span plugin = find_our_plugin(jspan_whole(buf_span(&list)));
    struct path folder;
    if (!plugin.ptr) {
        REPORT(checkup, VERDICT_WARNING,
               "the mod is not loaded, " WITHOUT_MOD
               "; run 'agent-media install claude-code', or trust this project");
        return;
    }
    if (!span_is(jspan_get(plugin, "enabled"), "true") ||
        !jspan_copy(jspan_get(plugin, "installPath"), folder.text, sizeof folder.text)) {
        REPORT(checkup, VERDICT_WARNING,
               "the mod is not loaded, " WITHOUT_MOD "; run 'claude plugin enable %.*s'",
               SPAN_ARGS(jspan_inner(jspan_get(plugin, "id"))));
        return;
    }
    /* The mod has no tests for this to run, but it first says if mods are off. */
    subprocess_run(KEYS("claude", "plugin", "test", folder.text), NO_SPAN, &said, NULL);
    if (span_has(buf_span(&said), "turned off"))
        REPORT(checkup, VERDICT_WARNING,
               "mods are turned off, " WITHOUT_MOD
               "; look for disableAllHooks, safe mode or a policy of your organisation");
    else
        REPORT(checkup, VERDICT_OK, "the mod loads");
}

void checkup_claude(const struct checkup *checkup, int64_t version)
{
    FOR_EACH_FILE (file, checkup)
        check_other_hooks(checkup, file);
    check_output_limits(checkup);
    check_sandbox(checkup);
    if (version < 0 || checkup->guards_only)
        return;
    /* A hook can replace any tool's result since 2.1.121, but the shell learns its conversation's
     * id only since 2.1.132. */
    if (version < VERSION(2, 1, 132))
        REPORT(checkup, VERDICT_PROBLEM, "the hook needs Claude Code 2.1.132; run 'claude update'");
    else if (version < VERSION(2, 1, 287))
        REPORT(checkup, VERDICT_WARNING,
               "the mod needs Claude Code 2.1.287, " WITHOUT_MOD "; run 'claude update'");
    else
        check_mod(checkup);
}
