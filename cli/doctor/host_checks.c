/* Checks of the client itself, which are the same for every host but for these two tables. */
#include <fnmatch.h>
#include <stdio.h>

#include "cli/doctor/checkup.h"
#include "cli/shared/subprocess.h"
#include "common/base/ascii.h"
#include "common/base/system.h"

#define CLAUDE_MANAGED SYSTEM_CHOOSE("etc/claude-code", "Library/Application Support/ClaudeCode")
#define GEMINI_MANAGED SYSTEM_CHOOSE("etc/gemini-cli", "Library/Application Support/GeminiCli")

static const struct host_checks all_checks[] = {
    {"claude-code", "Claude Code", "claude", 2, 2,
     "{\"hook_event_name\":\"PostToolUse\",\"session_id\":\"doctor\",\"tool_use_id\":\"doctor\","
     "\"tool_name\":\"mcp__doctor__sample\","
     "\"tool_response\":[{\"type\":\"text\",\"text\":\"@\"}]}",
     .managed_settings.project_path = CLAUDE_MANAGED "/managed-settings.json",
     .check_own = checkup_claude},
    {"codex", "Codex", "codex", 0, 0,
     "{\"hook_event_name\":\"PreToolUse\",\"session_id\":\"doctor\",\"tool_name\":\"Bash\","
     "\"tool_input\":{\"command\":\"@\"}}",
     .check_own = checkup_codex},
    {"gemini", "Gemini CLI", "gemini", 0, 0,
     "{\"hook_event_name\":\"AfterTool\",\"tool_name\":\"doctor\","
     "\"tool_response\":{\"llmContent\":\"@\"}}",
     .other_settings = {{".gemini/mcp-server-enablement.json",
                         .moved_path = ".gemini/mcp-server-enablement.json"}},
     .managed_settings.project_path = GEMINI_MANAGED "/settings.json", .check_own = checkup_gemini},
    {"opencode", "OpenCode", "opencode", 1, .last_major = 2},
    {"pi", "pi", "pi", 1, 1,
     .other_settings = {{".pi/agent/settings.json", "settings.json",
                         .project_path = ".pi/settings.json"}}},
    {"copilot", "Copilot CLI", "copilot", 1, 1,
     "{\"sessionId\":\"doctor\",\"toolName\":\"doctor\","
     "\"toolResult\":{\"textResultForLlm\":\"@\"}}",
     .other_settings = {{".copilot/settings.json", "settings.json",
                         .project_path = ".github/copilot/settings.json"},
                        {.project_path = ".github/copilot/settings.local.json"}}},
    {0},
};

enum switch_test {
    SWITCH_IS,         /* the value is written as the pattern */
    SWITCH_LISTS,      /* the list has an item that matches the pattern */
    SWITCH_LEAVES_OUT, /* there is a list, and no item of it matches the pattern */
    SWITCH_IN_ENVIRONMENT,
};

#define THE_SERVER "the server " SERVER_NAME
#define THE_RELAY "the server " RELAY_SERVER_NAME

/* The settings with which a person can turn off a part of ours. */
static const struct host_switch {
    const char *host_name;
    const char *keys[3]; /* its path in a settings file, or the name of a variable */
    enum switch_test test;
    const char *pattern;
    const char *turns_off;
} switches[] = {
    {"claude-code", {"disableAllHooks"}, SWITCH_IS, "true", "the hook"},
    {"claude-code", {"allowManagedHooksOnly"}, SWITCH_IS, "true", "the hook"},
    {"codex", {"features", "hooks"}, SWITCH_IS, "false", "the hook"},
    {"gemini", {"hooksConfig", "enabled"}, SWITCH_IS, "false", "the hook"},
    {"gemini", {"hooksConfig", "disabled"}, SWITCH_LISTS, "agent-media", "the hook"},
    {"gemini", {"mcp", "allowed"}, SWITCH_LEAVES_OUT, SERVER_NAME, THE_SERVER},
    {"gemini", {"mcp", "allowed"}, SWITCH_LEAVES_OUT, RELAY_SERVER_NAME, THE_RELAY},
    {"gemini", {"mcp", "excluded"}, SWITCH_LISTS, SERVER_NAME, THE_SERVER},
    {"gemini", {"mcp", "excluded"}, SWITCH_LISTS, RELAY_SERVER_NAME, THE_RELAY},
    /* `gemini mcp disable` writes these two. */
    {"gemini", {SERVER_NAME, "enabled"}, SWITCH_IS, "false", THE_SERVER},
    {"gemini", {RELAY_SERVER_NAME, "enabled"}, SWITCH_IS, "false", THE_RELAY},
    {"opencode", {"OPENCODE_PURE"}, SWITCH_IN_ENVIRONMENT, NULL, "the plugin"},
    {"opencode", {"plugins"}, SWITCH_LISTS, "-agent-media", "the plugin"},
    {"pi", {"extensions"}, SWITCH_LISTS, "[-!]*agent-media*", "the plugin"},
    {"pi", {"extensions"}, SWITCH_LISTS, "-builtin:mcp", THE_SERVER},
    {"copilot", {"disableAllHooks"}, SWITCH_IS, "true", "the hook"},
    {"copilot", {"disabledMcpServers"}, SWITCH_LISTS, SERVER_NAME, THE_SERVER},
};

const struct host_checks *host_checks_of(const struct host *host)
{
    const struct host_checks *checks = all_checks;
    while (checks->host_name && strcmp(checks->host_name, host->name) != 0)
        checks++;
    return checks;
}

/* Hosts merge the lists of their files in different ways, so each file's list counts. */
static bool is_thrown(const struct checkup *checkup, const struct host_switch *toggle,
                      const struct node *value)
{
    if (toggle->test == SWITCH_IS)
        return value == checkup_setting(checkup, toggle->keys) && node_says(value, toggle->pattern);
    FOR_EACH_CHILD (item, value)
        if (item->string && fnmatch(toggle->pattern, item->string, 0) == 0)
            return toggle->test == SWITCH_LISTS;
    return toggle->test == SWITCH_LEAVES_OUT && node_first(value);
}

static void check_switch(const struct checkup *checkup, const struct host_switch *toggle)
{
    const char *const *keys = toggle->keys;
    if (toggle->test == SWITCH_IN_ENVIRONMENT) {
        struct span value = span_of(getenv(keys[0]));
        if (span_is(value, "1") || span_is_nocase(value, "true"))
            REPORT(checkup, VERDICT_PROBLEM, "%s turns off %s; unset it", keys[0],
                   toggle->turns_off);
        return;
    }
    FOR_EACH_FILE (file, checkup)
        if (is_thrown(checkup, toggle, tree_find(&file->tree, keys)))
            REPORT(checkup, VERDICT_PROBLEM, "%s%s%s in %s turns off %s; change it", keys[0],
                   keys[1] ? "." : "", keys[1] ? keys[1] : "", file->path.text, toggle->turns_off);
}

/* Returns the client's version, or -1 if it gives none. */
static int64_t check_version(const struct checkup *checkup, const struct host_checks *checks)
{
    CLEANUP(buf_release) struct buf said = {0};
    bool has_run = subprocess_run(KEYS(checks->program, "--version"), NO_SPAN, &said, NULL) == 0;
    /* Clients put a name, or a warning, before their version. */
    for (const char *at = buf_text(&said); has_run && *at; at++) {
        int major, minor, patch;
        // NOLINTNEXTLINE(cert-err34-c): the widths keep each number in range
        if (!ascii_is_digit(*at) || sscanf(at, "%9d.%9d.%9d", &major, &minor, &patch) != 3)
            continue;
        if (major < checks->first_major || major > checks->last_major)
            REPORT(checkup, VERDICT_WARNING,
                   "%s is %d.%d.%d, and this agent-media was not tested with version %d, which may "
                   "ignore it; upgrade whichever of the two is older",
                   checks->title, major, minor, patch, major);
        else
            REPORT(checkup, VERDICT_OK, "%s is %d.%d.%d", checks->title, major, minor, patch);
        return VERSION(major, minor, patch);
    }
    REPORT(checkup, VERDICT_NOTE, "'%s --version' gave no version, so %s itself was not checked",
           checks->program, checks->title);
    return -1;
}

void host_checks_run(const struct checkup *checkup)
{
    const struct host_checks *checks = host_checks_of(checkup->host);
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (strcmp(switches[i].host_name, checkup->host->name) == 0)
            check_switch(checkup, &switches[i]);
    int64_t version = checks->program ? check_version(checkup, checks) : -1;
    if (checks->check_own)
        checks->check_own(checkup, version);
}
