import re
import shutil

import pytest

from support.sandbox import BUILD, CLI, HOOK
from support.settings import CLAUDE_SETTINGS, HOSTS, USER_FILE, edited, read, write


@pytest.fixture(autouse=True)
def no_real_hosts(box):
    box.env["PATH"] = str(BUILD)


def found(box, status, *args, **options):
    """The messages with this status, as one text."""
    report = box.json("doctor", *args, status=int(status == "problem"), **options)
    assert report["ok"] == (status != "problem")
    return "\n".join(check["message"] for check in report["checks"] if check["status"] == status)


def change_settings(box, change):
    box.cli("install", "claude-code")
    settings = read(box.home / CLAUDE_SETTINGS)
    change(settings)
    write(box.home / CLAUDE_SETTINGS, settings)


@pytest.mark.parametrize("level", [[], ["--project"]])
@pytest.mark.parametrize("host", HOSTS)
def test_a_fresh_install_is_healthy(box, host, level):
    assert f"install {host}" in found(box, "problem", host)
    box.cli("install", host, *level)
    # Only Codex itself can say whether the person has trusted the hook.
    assert found(box, "warning") == "" or host == "codex" and "/hooks" in found(box, "warning")
    good = found(box, "ok", host)
    assert "the MCP server in" in good
    assert ("the hook in" in good) == (host in ("claude-code", "gemini", "codex"))
    has_plugin = host not in ("codex", "cursor") and (host, level) != ("gemini", ["--project"])
    assert ("the plugin is" in good) == has_plugin
    assert box.json("ls") == [] and list(box.tmp.iterdir()) == []


@pytest.mark.parametrize("host", HOSTS)
def test_home_is_not_taken_for_a_project(box, host):
    box.cli("install", host)
    assert "problem" not in box.text("doctor", host, cwd=box.home)


def test_no_host_at_all_is_a_problem(box):
    assert "none is set up" in box.text("doctor", status=1)


@pytest.mark.parametrize(
    "script, cause",
    [
        (None, "which is gone"),
        ("exit 0", "did not replace"),
        ("echo broken >&2; exit 1", "broken"),
        ("echo updatedToolOutput agent-media:made_up/data-uri", "made_up"),
    ],
)
def test_the_installed_hook_is_really_run(box, script, cause):
    hook = box.home / "agent-media-hook"
    shutil.copy(HOOK, hook)
    box.run([shutil.copy(CLI, box.home), "install", "claude-code"])
    hook.unlink()
    if script:
        write(hook, f"#!/bin/sh\n{script}\n").chmod(0o755)
    assert cause in found(box, "problem")


def test_a_long_command_is_run_whole(box):
    box.cli("install", "cursor")
    with edited(box.home / USER_FILE["cursor"]) as settings:
        settings["mcpServers"]["agent-media"]["args"] += ["--scope=a"] * 40 + ["--mistyped"]
    assert "--mistyped" in found(box, "problem", "cursor")


def test_a_projects_own_commands_are_never_run(box):
    box.cli("install", "claude-code")
    for name in ["agent-media", "agent-media-hook"]:
        box.file(name, "#!/bin/sh\n: >ran\n").chmod(0o755)
    group = {"hooks": [{"type": "command", "command": "./agent-media-hook"}]}
    write(box.project / CLAUDE_SETTINGS, {"hooks": {"PostToolUse": [group]}})
    entry = {"command": "./agent-media", "args": ["mcp"]}
    words = ["proxy", "--", "./agent-media", "@zhin.js/agent-media", "mcp"]
    wrapped = {"command": "agent-media", "args": words}
    write(box.project / ".mcp.json", {"mcpServers": {"agent-media": entry, "b": wrapped}})
    assert found(box, "warning").count("was not tried") == 2
    assert not (box.project / "ran").exists()


def test_warns_of_another_hook_that_rewrites(box):
    write(box.home / "redact.py", "print({'updatedToolOutput': 1})")
    others = [{"command": "python3 ~/redact.py"}, {"command": "notify --token dummy-secret"}]
    change_settings(box, lambda s: s["hooks"]["PostToolUse"].append({"hooks": others}))
    lines = (box.home / CLAUDE_SETTINGS).read_text().splitlines()
    for status, command in [("warning", "redact.py"), ("note", "notify")]:
        [line] = re.findall(r"settings.json:(\d+)", found(box, status))
        assert command in lines[int(line)]
    assert "dummy-secret" not in box.text("doctor")


@pytest.mark.parametrize(
    "change, status, message",
    [
        (lambda s: s["hooks"].pop("PreToolUse"), "problem", "PreToolUse hook is missing"),
        (
            lambda s: s["hooks"]["PreToolUse"][0]["hooks"][0].update(
                command="/no/agent-media-hook", args=[]
            ),
            "problem",
            "PreToolUse hook runs /no/agent-media-hook, which is gone",
        ),
        (lambda s: s.update(disableAllHooks=True), "problem", "disableAllHooks"),
        (lambda s: s["hooks"]["PostToolUse"][0].update(matcher="Bash"), "warning", "miss some"),
        (lambda s: s.update(env={"MAX_MCP_OUTPUT_TOKENS": "9"}), "warning", "MAX_MCP_OUTPUT"),
        (lambda s: s.update(env={"ENABLE_MCP_LARGE_OUTPUT_FILES": "false"}), "problem", "unset it"),
        (lambda s: s.update(sandbox={"enabled": True}), "warning", "filesystem.allowWrite"),
    ],
)
def test_settings_that_defeat_the_hook(box, change, status, message):
    change_settings(box, change)
    assert message in found(box, status)


def test_a_sandbox_that_may_write_the_store_is_fine(box):
    sandbox = {"enabled": True, "filesystem": {"allowWrite": ["~/.local/share/"]}}
    change_settings(box, lambda settings: settings.update(sandbox=sandbox))
    assert found(box, "warning") == ""


@pytest.mark.parametrize(
    "version, status, part", [("2.1.120", "problem", "hook"), ("2.1.286", "warning", "mod")]
)
def test_an_old_claude_code(box, version, status, part):
    box.cli("install", "claude-code")
    box.file("bin/claude", f"#!/bin/sh\necho '{version} (Claude Code)'\n").chmod(0o755)
    message = found(box, status, env={"PATH": f"{BUILD}:{box.project}/bin"})
    assert f"the {part} needs Claude Code" in message and "claude update" in message


@pytest.mark.parametrize(
    "host, program, said, is_tested",
    [
        ("claude-code", "claude", "3.0.1 (Claude Code)", False),
        ("gemini", "gemini", "0.72.0", True),
        ("gemini", "gemini", "1.0.0", False),
        ("opencode", "opencode", "1.19.5", True),
        ("opencode", "opencode", "opencode v2.2.5", True),
        ("opencode", "opencode", "opencode v3.0.0", False),
        ("pi", "pi", "0.70.2", False),
        ("copilot", "copilot", "GitHub Copilot CLI 10.0.2.", False),
    ],
)
def test_warns_of_a_major_version_that_was_never_run(box, host, program, said, is_tested):
    box.cli("install", host)
    box.file(f"bin/{program}", f"#!/bin/sh\necho '{said}'\n").chmod(0o755)
    warnings = found(box, "warning", env={"PATH": f"{BUILD}:{box.project}/bin"})
    assert ("was not tested with" in warnings) != is_tested


GEMINI = USER_FILE["gemini"]


@pytest.mark.parametrize(
    "host, file, setting, part",
    [
        ("gemini", GEMINI, {"hooksConfig": {"enabled": False}}, "hook"),
        ("gemini", f"project/{GEMINI}", {"hooksConfig": {"disabled": ["agent-media"]}}, "hook"),
        ("gemini", GEMINI, {"mcp": {"allowed": ["agent-media"]}}, "server agent-media-relay"),
        ("gemini", GEMINI, {"mcp": {"excluded": ["agent-media"]}}, "server agent-media;"),
        ("copilot", "project/.github/copilot/settings.json", {"disableAllHooks": True}, "hook"),
        ("pi", ".pi/agent/settings.json", {"extensions": ["!**/agent-media/**"]}, "plugin"),
    ],
)
def test_a_setting_that_turns_a_part_off_is_a_problem(box, host, file, setting, part):
    box.cli("install", host)
    with edited(box.home / file) as settings:
        settings.update(setting)
    assert f"{box.home / file} turns off the {part}" in found(box, "problem")


def test_settings_that_turn_nothing_off_are_fine(box):
    box.cli("install", "gemini")
    with edited(box.home / GEMINI) as settings:
        settings["hooksConfig"] = {"enabled": False, "disabled": ["lint"]}
        settings["mcp"] = {"allowed": ["agent-media", "agent-media-relay"], "excluded": []}
    write(box.project / GEMINI, {"hooksConfig": {"enabled": True}})
    assert found(box, "warning") == ""


def test_warns_of_each_folder_that_gemini_does_not_trust(box):
    box.cli("install", "gemini")
    marks = {"/srv/mine": "TRUST_FOLDER", "/srv/downloads": "DO_NOT_TRUST"}
    write(box.home / ".gemini/trustedFolders.json", marks)
    assert re.findall(r"/srv/\w+", found(box, "warning")) == ["/srv/downloads"]
    with edited(box.home / GEMINI) as settings:
        settings["security"] = {"folderTrust": {"enabled": False}}
    assert found(box, "warning") == ""


def test_the_marketplaces_plugin_does_not_protect_copilot(box):
    write(
        box.home / ".copilot/settings.json", {"enabledPlugins": {"agent-media@agent-media": True}}
    )
    assert "not set up" in found(box, "problem", "copilot")


def test_our_server_turned_off_in_its_entry_is_a_problem(box):
    box.cli("install", "opencode")
    with edited(box.home / USER_FILE["opencode"]) as settings:
        settings["mcp"]["agent-media"]["enabled"] = False
    assert "is turned off" in found(box, "problem")


def test_warns_of_a_hook_that_would_run_twice(box):
    box.cli("install", "claude-code")
    box.cli("install", "claude-code", "--project")
    assert found(box, "warning") == ""
    file = box.project / CLAUDE_SETTINGS
    write(file, file.read_text().replace(" --defer-to user", ""))
    assert found(box, "warning").count("runs twice") == 3


def test_says_which_servers_are_behind_the_proxy(box):
    entries = {"a": {"command": "a"}, "b": {"command": "b"}}
    write(box.home / USER_FILE["cursor"], {"mcpServers": entries})
    box.cli("install", "cursor", "--wrap", "a")
    assert "a is behind the proxy" in found(box, "ok")
    assert "install cursor --wrap b" in found(box, "note")


def test_faults_outside_the_hosts(box):
    box.cli("install", "codex")
    assert "MAX_MB" in found(box, "problem", env={"AGENT_MEDIA_MAX_MB": "lots"})
    blocked = box.file("a file", "") / "store"
    assert "a file" in found(box, "problem", env={"AGENT_MEDIA_DIR": str(blocked)})
    assert "S3_" in found(box, "problem", env={"AGENT_MEDIA_S3_BUCKET": "only-a-name"})
    assert "PATH" in found(box, "warning", env={"PATH": str(box.home)})
    assert "config.json" in found(box, "warning", env={"AGENT_MEDIA_MAX_MB": "5"})
