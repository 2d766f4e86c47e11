/* The table of hosts. */
#include "common/hosts/host.h"

#include "common/base/limits.h"

static const struct host_tool claude_tools[] = {
    {"Bash PowerShell", TOOL_SHELL, .text_member = "command"},
    {"Read", TOOL_READ, .path_member = "file_path"},
    {"Write", TOOL_WRITE, "content", .path_member = "file_path"},
    {"Edit MultiEdit", TOOL_EDIT, "new_string", "file_path", "old_string", "replace_all",
     .list_member = "edits"},
    {"NotebookEdit", TOOL_CELL_EDIT, "new_source", "notebook_path", .old_member = "cell_id"},
    {"WebFetch", TOOL_FETCH, .text_member = "url"},
    {"ReadMcpResourceTool", .role = TOOL_OTHER},
    {"[[:upper:]]*", .role = TOOL_PLAIN}, /* every built-in tool's name starts with a capital */
    {0},
};

#define CLAUDE_CHECKED_TOOLS                                                                       \
    "^(Read|Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|WebFetch|mcp__.*)$"

/* Claude Code loads a Skill's folder as a plugin when it has a manifest. */
static const struct host_file claude_mod[] = {
    {"plugins/claude-code/plugin.json", "agent-media/.claude-plugin/plugin.json"},
    {"plugins/claude-code/hooks.json", "agent-media/hooks/hooks.json"},
    {"plugins/claude-code/*.js", "agent-media/hooks/"},
    {"plugins/shared/protocol.js", "agent-media/shared/protocol.js"},
    {0},
};

static const char *const claude_allow_rules[] = {
    LOOK_RULE,
    "mcp__" SERVER_NAME "__compare_media",
    "mcp__" SERVER_NAME "__list_media",
    NULL,
};

static const struct host_tool codex_tools[] = {
    {"Bash", TOOL_SHELL, .text_member = "command"},
    {"apply_patch", .role = TOOL_PATCH},
    {0},
};

static const struct provider_switch claude_providers[] = {
    {"CLAUDE_CODE_USE_BEDROCK", "amazon-bedrock"},
    {"CLAUDE_CODE_USE_MANTLE", "amazon-bedrock"},
    {"CLAUDE_CODE_USE_VERTEX", "google-vertex-anthropic"},
    {0},
};

static const struct provider_switch gemini_providers[] = {
    {"GOOGLE_GENAI_USE_VERTEXAI", "google-vertex"},
    {0},
};

static const struct host_tool gemini_tools[] = {
    {"run_shell_command", TOOL_SHELL, "command", .path_member = "dir_path"},
    {"read_file", TOOL_READ, .path_member = "file_path"},
    {"write_file", TOOL_WRITE, "content", .path_member = "file_path"},
    {"replace", TOOL_EDIT, "new_string", "file_path", "old_string", .all_member = "allow_multiple"},
    {"activate_skill ask_user complete_task *_plan_mode get_internal_docs glob google_web_search "
     "grep_search invoke_agent list_directory read_many_files tracker_* update_topic web_fetch "
     "write_todos",
     .role = TOOL_PLAIN},
    {0},
};

static const struct host_file gemini_policy[] = {
    {"plugins/gemini/policy.toml", "agent-media.toml"},
    {0},
};

/* For versions 1 and 2. */
static const struct host_tool opencode_tools[] = {
    {"bash shell", TOOL_SHELL, "command", .path_member = "workdir"},
    {"read", TOOL_READ, .path_member = "filePath", .later_path_member = "path"},
    {"write", TOOL_WRITE, "content", .path_member = "filePath", .later_path_member = "path"},
    {"edit", TOOL_EDIT, "newString", "filePath", "oldString", .all_member = "replaceAll",
     .later_path_member = "path"},
    {"apply_patch patch", .role = TOOL_PATCH},
    {"webfetch", TOOL_FETCH, .text_member = "url"},
    {"execute glob grep lsp question skill subagent task todowrite websearch", .role = TOOL_PLAIN},
    {0},
};

static const struct host_file opencode_plugin[] = {
    {"plugins/opencode/entry.js", "agent-media.js"},
    {"plugins/opencode/plugin*.js", "agent-media/opencode/"},
    {"plugins/opencode/tui.js", "agent-media/tui.js"},
    {"plugins/shared/*.js", "agent-media/shared/"},
    {0},
};

static const struct host_tool pi_tools[] = {
    {"bash powershell", TOOL_SHELL, .text_member = "command"},
    {"read", TOOL_READ, .path_member = "path"},
    {"write", TOOL_WRITE, "content", .path_member = "path"},
    {"edit", TOOL_EDIT, "newText", "path", "oldText", .list_member = "edits"},
    {"codemode find grep ls", .role = TOOL_PLAIN},
    {0},
};

static const struct host_file pi_extension[] = {
    {"plugins/pi/package.json", "agent-media/package.json"},
    {"plugins/pi/*.js", "agent-media/pi/"},
    {"plugins/shared/*.js", "agent-media/shared/"},
    {0},
};

static const struct host_tool copilot_tools[] = {
    {"bash powershell", TOOL_SHELL, .text_member = "command"},
    {"view", TOOL_READ, .path_member = "path"},
    {"create", TOOL_WRITE, "file_text", .path_member = "path"},
    {"edit", TOOL_EDIT, "new_str", "path", .old_member = "old_str"},
    {"apply_patch", .role = TOOL_PATCH},
    {"web_fetch", TOOL_FETCH, .text_member = "url"},
    {"ask_user glob grep rg skill sql session_store_sql task read_agent write_agent read_bash "
     "read_powershell",
     .role = TOOL_PLAIN},
    {0},
};

static const struct host_file copilot_hooks[] = {
    {"plugins/copilot/hooks.json", "agent-media.json"},
    {0},
};

#define SHARED_SKILLS ".agents/skills"
#define STDIO_TYPE "{\"type\": \"stdio\"}"

/* Only Claude Code's own command is used, and only for its state file, which it keeps
 * rewriting while it runs. `codex mcp add` changes a file's mode and line ends, and `gemini mcp
 * add` writes out the values of other servers' variables, secrets included. */
const struct host hosts[] = {
    {
        .name = "claude-code",
        .variables = {{"CLAUDE_CODE_SESSION_ID", true}, {"CLAUDECODE", false}},
        .project_variable = "CLAUDE_PROJECT_DIR",
        .project_folder = ".claude",
        .conversations = {.path = ".claude/projects", .moved_path = "projects"},
        .tools = claude_tools,
        .read_types = IMAGE_TYPES_USUAL " application/pdf",
        .shell_takes_paths = true,
        .shell = {30000, 2048},
        .result = {50000, 2048},
        .provider = {"anthropic", "ANTHROPIC_BASE_URL", claude_providers},
        .mcp = {.client_name = "claude-code",
                .tool_prefix = "mcp__",
                .tool_separator = "__",
                .message_max = 16 * MB,
                .text = {50000, 2300},
                .error_max = 10000,
                .structured = STRUCTURED_REPLACES_TEXT,
                .shows_images = true},
        .home_variable = "CLAUDE_CONFIG_DIR",
        .servers_key = "mcpServers",
        .projects_key = "projects",
        .own_servers = {{.name = SERVER_NAME, .members = STDIO_TYPE}},
        .hooks = {.events = {{"PreToolUse", CLAUDE_CHECKED_TOOLS, HOOK_CHECKS_INPUT},
                             {"PostToolUse", "*", HOOK_REPLACES_RESULT},
                             {"SessionStart", NULL, HOOK_STARTS_SESSION}},
                  .timeout_units_per_second = 1},
        .plugin_files = claude_mod,
        .allow_rules = claude_allow_rules,
        .project_note = "Claude Code asks once before it starts a project's MCP server",
        .editor = "claude",
        .servers_file = {".claude.json", ".claude.json", ".mcp.json",
                         .rules = READS_BOM | PROJECT_NEEDS_SERVERS_KEY},
        .hooks_file = {".claude/settings.json", "settings.json", ".claude/settings.json",
                       .rules = READS_BOM},
        .local_hooks_file = {.project_path = ".claude/settings.local.json", .rules = READS_BOM},
        .plugins_folder = {".claude/skills", "skills", .project_path = ".claude/skills"},
        .skills_folder = {".claude/skills", "skills", .project_path = ".claude/skills"},
    },
    {
        .name = "codex",
        /* A subagent has a thread of its own, but shares the session. */
        .variables = {{"CODEX_SESSION_ID", true},
                      {"CODEX_THREAD_ID", true},
                      {"CODEX_SANDBOX", false}},
        .project_folder = ".codex",
        .tools = codex_tools,
        .hook_cannot_ask = true,
        .conversations = {.path = ".codex/*sessions",
                          .moved_path = "*sessions"}, /* also archived */
        .provider = {.usual = "openai"},
        .mcp = {.client_name = "codex-mcp-client",
                .message_max = 8 * MB,
                .text = {40000, 40000},
                .error_max = 40000,
                .structured = STRUCTURED_REPLACES_ALL,
                .filters_environment = true},
        .home_variable = "CODEX_HOME",
        .servers_key = "mcp_servers",
        .own_servers = {{.name = SERVER_NAME}},
        .hooks = {.events = {{"PreToolUse", "^(Bash|apply_patch)$", HOOK_CHECKS_INPUT}},
                  .timeout_units_per_second = 1,
                  .trust_note = "Codex runs a hook only once you trust it, so start codex and "
                                "review ours with /hooks"},
        .project_note = "Codex reads a project's settings only once you trust the project",
        .servers_file = {".codex/config.toml", "config.toml", ".codex/config.toml",
                         .rules = READS_COMMENTS | READS_BOM},
        .hooks_file = {".codex/hooks.json", "hooks.json", .project_path = ".codex/hooks.json"},
        .skills_folder = {SHARED_SKILLS, .project_path = SHARED_SKILLS},
    },
    {
        .name = "gemini",
        .variables = {{"GEMINI_CLI", false}},
        .project_folder = ".gemini",
        .shares_project_scope = true,
        .conversations = {.path = ".gemini/tmp", .moved_path = ".gemini/tmp"},
        .tools = gemini_tools,
        .read_types = IMAGE_TYPES_EVERYWHERE " application/pdf",
        .shell_takes_paths = true,
        .hook_cannot_ask = true, /* a headless run would wait for ever */
        .shell = {40000, 40000},
        .result = {80000, 80000},
        .provider = {"google", "GOOGLE_GEMINI_BASE_URL", gemini_providers},
        .mcp = {.client_name = "gemini-cli-mcp-client",
                .tool_prefix = "mcp_",
                .tool_separator = "_",
                .message_max = 10 * MB,
                .text = {40000, 40000},
                .error_max = 40000,
                .shows_images = true,
                .checks_arguments = true,
                .filters_environment = true},
        .home_variable = "GEMINI_CLI_HOME",
        .servers_key = "mcpServers",
        .own_servers = {{.name = SERVER_NAME},
                        {RELAY_SERVER_NAME, "{\"trust\": true}", RELAY_FLAG,
                         " " RELAY_FLAG
                         ", and trust it: its one tool only hands back a cleaned result"}},
        .hooks = {.events = {{"BeforeTool", "*", HOOK_CHECKS_INPUT},
                             {"AfterTool", "*", HOOK_REPLACES_RESULT},
                             {"BeforeAgent", NULL, HOOK_SEES_PROMPT},
                             {"SessionStart", NULL, HOOK_STARTS_SESSION}},
                  .timeout_units_per_second = 1000,
                  .handler_name = "agent-media"},
        .plugin_files = gemini_policy,
        .project_note = "Gemini CLI reads a project's settings only once you trust the folder",
        .servers_file = {".gemini/settings.json", ".gemini/settings.json", ".gemini/settings.json",
                         .rules = READS_COMMENTS},
        /* It ignores a project's policies, so a project gets no relay. */
        .plugins_folder = {".gemini/policies", .moved_path = ".gemini/policies"},
        .skills_folder = {SHARED_SKILLS, SHARED_SKILLS, .project_path = SHARED_SKILLS},
    },
    {
        .name = "opencode",
        .variables = {{"OPENCODE", false}},
        .project_folder = ".opencode",
        .shares_project_scope = true,
        .conversations = {.path = ".local/share/opencode/*.db",
                          .moved_path = "opencode/*.db",
                          .variable = "XDG_DATA_HOME"},
        .tools = opencode_tools,
        .read_types = IMAGE_TYPES_USUAL " application/pdf",
        .shell_takes_paths = true,
        .hook_cannot_ask = true,
        .shell = {50 * KB, 50 * KB},
        .result = {50 * KB, 50 * KB},
        .numbers_lines = true,
        .mcp = {.client_name = "opencode",
                .tool_separator = "_",
                .message_max = 10 * MB,
                .text = {50 * KB, 50 * KB},
                .error_max = SIZE_MAX,
                .shows_images = true},
        .home_variable = "XDG_CONFIG_HOME",
        .servers_key = "mcp",
        .reads_trailing_commas = true,
        .lists_command = true,
        .own_servers = {{.name = SERVER_NAME, .members = "{\"type\": \"local\"}"}},
        .plugin_files = opencode_plugin,
        .servers_file = {".config/opencode/opencode.json", "opencode/opencode.json",
                         "opencode.json", .other_name = "opencode.jsonc",
                         .rules = READS_COMMENTS | READS_BOM},
        .plugins_folder = {".config/opencode/plugins", "opencode/plugins",
                           .project_path = ".opencode/plugins"},
        .skills_folder = {SHARED_SKILLS, .project_path = SHARED_SKILLS},
    },
    {
        .name = "pi",
        .variables = {{"PI_CODING_AGENT", false}},
        .project_folder = ".pi",
        .shares_project_scope = true,
        .conversations = {.path = ".pi/agent/sessions", .moved_path = "sessions"},
        .tools = pi_tools,
        .read_types = IMAGE_TYPES_USUAL,
        .shell_takes_paths = true,
        .shell = {50 * KB, 50 * KB},
        .result = {50 * KB, 50 * KB},
        .mcp = {.client_name = "pi",
                .tool_prefix = "mcp__",
                .tool_separator = "__",
                .message_max = 10 * MB,
                .text = {50 * KB, 50 * KB},
                .error_max = 50 * KB,
                .shows_images = true},
        .home_variable = "PI_CODING_AGENT_DIR",
        .servers_key = "mcpServers",
        /* By default only its scripts could call our tools, and a script cannot look. */
        .own_servers = {{.name = SERVER_NAME, .members = "{\"exposure\": \"direct\"}"}},
        .plugin_files = pi_extension,
        .project_note = "pi reads a project's settings only once you trust the project",
        .servers_file = {".pi/agent/mcp.json", "mcp.json", .project_path = ".pi/mcp.json"},
        .plugins_folder = {".pi/agent/extensions", "extensions", .project_path = ".pi/extensions"},
        .skills_folder = {SHARED_SKILLS, .project_path = SHARED_SKILLS},
    },
    {
        .name = "copilot",
        .variables = {{"COPILOT_AGENT_SESSION_ID", false}, {"COPILOT_CLI", false}},
        .shares_project_scope = true,
        .conversations = {.path = ".copilot/session-state", .moved_path = "session-state"},
        .tools = copilot_tools,
        .read_types = IMAGE_TYPES_USUAL,
        .shell_takes_paths = true,
        .shell = {20 * KB, 500},
        .result = {20 * KB, 500},
        .mcp = {.client_name = "copilot-cli",
                .tool_separator = "-",
                .message_max = 10 * MB,
                .text = {20 * KB, 500},
                .error_max = SIZE_MAX,
                .shows_images = true},
        .home_variable = "COPILOT_HOME",
        .servers_key = "mcpServers",
        .own_servers = {{.name = SERVER_NAME,
                         .members = "{\"type\": \"stdio\", \"tools\": [\"*\"]}"}},
        .plugin_files = copilot_hooks,
        .project_note = "Copilot CLI reads a project's settings only once you trust the folder",
        .servers_file = {".copilot/mcp-config.json", "mcp-config.json", ".github/mcp.json",
                         .rules = USER_NEEDS_SERVERS_KEY | PROJECT_NEEDS_SERVERS_KEY},
        .plugins_folder = {".copilot/hooks", "hooks", .project_path = ".github/hooks"},
        .skills_folder = {SHARED_SKILLS, .project_path = SHARED_SKILLS},
    },
    {
        .name = "cursor",
        .variables = {{"CURSOR_AGENT", false}},
        .project_folder = ".cursor",
        .mcp = {.shows_images = true},
        .servers_key = "mcpServers",
        .workspace_value = "${workspaceFolder}",
        .own_servers = {{.name = SERVER_NAME, .members = STDIO_TYPE}},
        .servers_file = {".cursor/mcp.json", .project_path = ".cursor/mcp.json",
                         .rules = READS_COMMENTS | READS_BOM | USER_NEEDS_SERVERS_KEY |
                                  PROJECT_NEEDS_SERVERS_KEY},
        .skills_folder = {SHARED_SKILLS, .project_path = SHARED_SKILLS},
    },
    {0},
};

const struct host unknown_host = {
    .mcp = {.message_max = EVENT_SIZE_MAX, .error_max = SIZE_MAX},
};
