#include "hook/claude/permissions.h"

#include <errno.h>

#include "common/base/limits.h"
#include "common/base/system.h"
#include "common/hosts/project.h"

#define MANAGED_DIR SYSTEM_CHOOSE("/etc/claude-code", "/Library/Application Support/ClaudeCode")

/* Did the mod leave this line in the environment? See plugins/claude-code/read_rules.js. */
static bool mod_said(const struct call *call, const char *verdict, const char *path)
{
    CLEANUP(buf_release) struct buf wanted = {0};
    buf_printf(&wanted, "%s %s%s", call->event.call_id, verdict, path);
    struct span lines = span_of(getenv("AGENT_MEDIA_READ_VERDICTS"));
    for (struct span line; span_next(&lines, '\n', &line);)
        if (span_equals(line, buf_span(&wanted)))
            return true;
    return false;
}

/* A rule starts with its tool's name, which may have a wildcard. Its path is not looked at. */
static bool has_read_rule(struct span rules)
{
    for (struct jspan_iter it = jspan_iterate(rules); jspan_next(&it);) {
        struct path rule;
        if (!jspan_copy(it.value, rule.text, sizeof rule.text) ||
            strncmp(rule.text, "Read", strcspn(rule.text, "*(")) == 0)
            return true;
    }
    return false;
}

/* A settings file that cannot be read or parsed might hold such a rule, so it counts as one that
 * does. */
static bool may_limit_reads(const char *folder, const char *name)
{
    struct path file;
    CLEANUP(buf_release) struct buf text = {0};
    int code = path_format(&file, NULL, "%s/%s", folder, name);
    if (code == 0)
        code = file_read_regular(file.text, 0, EVENT_SIZE_MAX, &text, NULL);
    if (code < 0)
        return code != -ENOENT && code != -ENOTDIR;
    struct span whole = jspan_whole(span_skip_bom(buf_span(&text)));
    struct span rules = jspan_get(whole, "permissions");
    return (text.len && !whole.ptr) || has_read_rule(jspan_get(rules, "deny")) ||
           has_read_rule(jspan_get(rules, "ask"));
}

static bool folder_or_parent_may_limit_reads(const char *folder)
{
    struct path at;
    for (bool more = realpath(folder, at.text); more; at = path_parent(at.text)) {
        if (may_limit_reads(at.text, ".claude/settings.json") ||
            may_limit_reads(at.text, ".claude/settings.local.json"))
            return true;
        more = at.text[1];
    }
    return false;
}

static bool any_settings_may_limit_reads(const struct host *host, const char *cwd)
{
    CLEANUP(closedirp) DIR *managed = opendir(MANAGED_DIR "/managed-settings.d");
    for (const struct dirent *entry; managed && (entry = readdir(managed));)
        if (span_ends(span_of(entry->d_name), ".json") &&
            may_limit_reads(MANAGED_DIR "/managed-settings.d", entry->d_name))
            return true;
    struct path user;
    return host_path(host, &host->hooks_file, NULL, &user, NULL) < 0 ||
           may_limit_reads(path_parent(user.text).text, "settings.json") ||
           may_limit_reads(path_parent(user.text).text, "remote-settings.json") ||
           may_limit_reads(MANAGED_DIR, "managed-settings.json") ||
           folder_or_parent_may_limit_reads(cwd) ||
           folder_or_parent_may_limit_reads(host_project_dir(cwd));
}

void permissions_check_read(struct call *call, const char *path)
{
    const char *cwd = *call->event.cwd.text ? call->event.cwd.text : ".";
    struct path worktree = {""}, joined, real;
    project_find_worktree(cwd, &worktree);
    /* Our server starts a relative path at the worktree or the project. */
    const char *start = *path == '/' ? "" : *worktree.text ? worktree.text : host_project_dir(cwd);
    if (path_format(&joined, NULL, "%s%s%s", start, *start ? "/" : "", path) == 0 &&
        mod_said(call, "allow ", realpath(joined.text, real.text) ? real.text : joined.text))
        return;
    /* A worktree also follows the rules of its repository, which may be anywhere. */
    if (mod_said(call, "ask", "") || *worktree.text ||
        any_settings_may_limit_reads(call->host, cwd)) {
        call->answer.decision = DECISION_ASK;
        call_say(call, "agent-media would read %s, which a permission rule for Read may cover.",
                 path);
    }
}

static bool settings_have(const struct call *call, const struct location *place,
                          const char *project, const char *words)
{
    struct path file;
    CLEANUP(buf_release) struct buf text = {0};
    return host_path(call->host, place, project, &file, NULL) == 0 &&
           file_read_regular(file.text, 0, EVENT_SIZE_MAX, &text, NULL) == 0 &&
           span_has(buf_span(&text), words);
}

void permissions_check_look(struct call *call)
{
    static const char VARIABLE[] = "\"AGENT_MEDIA_VISION_URL\"";
    const struct host *host = call->host;
    if (strcmp(call->event.tool, LOOK_RULE) != 0 ||
        !settings_have(call, &host->hooks_file, NULL, "\"" LOOK_RULE "\""))
        return;
    /* The server's entry may give it variables that the hook does not get. */
    if ((call->config->no_vision && call->config->vision.url) ||
        settings_have(call, &host->servers_file, NULL, VARIABLE) ||
        settings_have(call, &host->servers_file, host_project_dir("."), VARIABLE)) {
        call->answer.decision = DECISION_ASK;
        call_say(call, "inspect_media would send an image to your vision endpoint. To allow that "
                       "unasked, change the allow rule " LOOK_RULE " to " LOOK_RULE "*.");
    }
}
