"""`install`, `uninstall`, `doctor` and the hook agree on which entries in the settings are ours."""
import json
import shutil

import pytest

from support.samples import b64, png
from support.sandbox import BUILD, CLI, HOOK, ROOT
from support.settings import CLAUDE_SETTINGS, USER_FILE, read, write

SYSTEM_PATH = "/usr/bin:/bin"
OLD_USER_LINE = f"[ -x '{HOOK}' ] || {{ grep -q x || exit 0; exit 2; }}; exec '{HOOK}'"
OLD_PROJECT_LINE = (
    'PATH="$PATH":~/.local/bin; command -v agent-media-hook >/dev/null || exec cat >/dev/null; '
    "exec agent-media-hook --host claude-code --defer-to user"
)
OURS = [
    {"command": str(HOOK), "args": []},
    {"command": str(HOOK), "args": ["--capture-blocks", "--host", "claude-code"]},
    {"command": "agent-media-hook --capture-blocks --host claude-code"},
    {"command": "agent-media-hook --defer-to user --capture-blocks --host claude-code"},
    {"command": "agent-media hook --capture-blocks claude-code"},
    {"command": "command -v agent-media-hook >/dev/null && agent-media-hook 2>>log"},
    {"command": "'/a;b|c/agent-media-hook' # mine"},
    {"command": OLD_USER_LINE},
    {"command": OLD_PROJECT_LINE},
]
THEIRS = [
    {"command": "lint; agent-media-hook"},
    {"command": "agent-media-hook | tee log"},
    {"command": f"[ -x {HOOK} ]"},
    {"command": "command -v agent-media-hook"},
    {"command": "echo 'run agent-media-hook'"},
    {"command": "agent-media-hook-lint"},
    {"type": "prompt", "prompt": "agent-media-hook"},
    "agent-media-hook",
]


@pytest.fixture(autouse=True)
def no_real_hosts(box):
    box.env["PATH"] = str(BUILD)


def settings_with(handler, event="PostToolUse", **group):
    return {"hooks": {event: [{**group, "hooks": [handler]}]}}


def handlers(path, event):
    return [hook for group in read(path)["hooks"][event] for hook in group["hooks"]]


@pytest.mark.parametrize("handler", OURS, ids=str)
def test_an_entry_of_ours_is_replaced_however_it_is_spelled(box, handler):
    file = write(box.home / CLAUDE_SETTINGS, settings_with(handler))
    assert "PostToolUse hook is missing" not in box.text("doctor", "claude-code", status=1)
    box.cli("install", "claude-code")
    (new,) = handlers(file, "PostToolUse")
    assert ("--capture-blocks" in new["command"]) == ("--capture-blocks" in str(handler))
    write(file, settings_with(handler))
    box.cli("uninstall", "claude-code")
    assert "PostToolUse" not in read(file).get("hooks", {})


@pytest.mark.parametrize("handler", THEIRS, ids=str)
def test_another_entry_that_names_our_hook_is_left_alone(box, handler):
    file = write(box.home / CLAUDE_SETTINGS, settings_with(handler))
    box.cli("install", "claude-code")
    assert handlers(file, "PostToolUse")[:-1] == [handler]
    box.cli("uninstall", "claude-code")
    assert read(file) == settings_with(handler)


def test_settings_with_comments_count_where_the_host_reads_them(box):
    write(box.home / USER_FILE["gemini"], "/* mine */ {} // end")
    event = {"hook_event_name": "AfterTool", "session_id": "s", "tool_name": "run_shell_command"}
    event["tool_response"] = {"llmContent": b64(png(200, 200))}
    command = [HOOK, "--host", "gemini", "--defer-to", "user"]
    assert b"agent-media:" in box.run(command, json.dumps(event)).stdout
    box.cli("install", "gemini")
    assert box.run(command, json.dumps(event)).stdout == b""


ELSEWHERE = {"permissions": {"allow": [f"Bash({HOOK} --host claude-code)", str(HOOK)]}}
GUARD = {"command": f"{HOOK} --host claude-code"}


@pytest.mark.parametrize(
    "users, stands_back",
    [
        (settings_with(GUARD, "PreToolUse"), True),
        (ELSEWHERE, False),
        (settings_with(GUARD, "PostToolUse"), False),
        (settings_with(GUARD, "PreToolUse", matcher="Write"), False),
        (settings_with({**GUARD, "async": True}, "PreToolUse"), False),
        (settings_with({"command": "/gone/agent-media-hook"}, "PreToolUse"), False),
        (settings_with({"command": f"{HOOK} --defer-to user"}, "PreToolUse"), False),
    ],
    ids=["same event", "path only", "other event", "other tool", "async", "gone", "defers too"],
)
def test_a_projects_hook_stands_back_only_for_an_entry_that_does_its_work(box, users, stands_back):
    write(box.home / CLAUDE_SETTINGS, users)
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash"}
    event["tool_input"] = {"command": "echo agent-media:a_0123abcd/base64 >a.txt"}
    for command in ([HOOK], [CLI, "hook", "claude-code"]):
        reply = box.run([*command, "--defer-to", "user"], json.dumps(event)).stdout
        assert reply == b"" if stands_back else b'"deny"' in reply


@pytest.mark.parametrize("tool, member", [("Write", "content"), ("mcp__files__write", "text")])
def test_a_projects_hook_never_stands_back_from_a_write_that_holds_a_reference(box, tool, member):
    write(box.home / CLAUDE_SETTINGS, settings_with(GUARD, "PreToolUse"))
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": tool}
    event["tool_input"] = {"file_path": "a.txt", member: "agent-media:a_0123abcd/base64"}
    assert b'"deny"' in box.run([HOOK, "--defer-to", "user"], json.dumps(event)).stdout


@pytest.mark.parametrize("text", ["%s,", "// mine\n%s", "[%s]", "%s\0"])
def test_a_projects_hook_runs_when_the_host_cannot_read_the_users_settings(box, text):
    write(box.home / CLAUDE_SETTINGS, text % json.dumps(settings_with(GUARD, "PreToolUse")))
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash"}
    event["tool_input"] = {"command": "echo agent-media:a_0123abcd/base64 >a.txt"}
    assert b'"deny"' in box.run([HOOK, "--defer-to", "user"], json.dumps(event)).stdout


def test_an_unknown_level_is_refused(box):
    assert "user or project" in box.error("hook", "claude-code", "--defer-to", "team")


def test_a_projects_guard_in_codex_does_not_rely_on_one_that_may_be_untrusted(box):
    for level in ([], ["--project"]):
        box.cli("install", "codex", *level)
    assert "--defer-to" not in (box.project / ".codex/hooks.json").read_text()
    assert "runs twice" not in box.text("doctor", "codex")


@pytest.mark.parametrize("level", [[], ["--project"]])
def test_copilots_hook_leaves_a_wrapped_servers_call_to_the_proxy(box, level):
    file = box.project / ".github/mcp.json" if level else box.home / USER_FILE["copilot"]
    write(file, {"mcpServers": {"web": {"command": "w"}}})
    (asset,) = box.json("add", box.file("a.png", png(100, 100)))
    event = {"sessionId": "s", "cwd": str(box.project), "toolName": "web-attach"}
    event = json.dumps({**event, "toolArgs": {"file": f"agent-media:{asset['asset_id']}/base64"}})
    assert b"--wrap" in box.run([HOOK, "--host", "copilot"], event).stdout
    box.cli("install", "copilot", "--wrap", "web", *level)
    assert b"deny" not in (reply := box.run([HOOK, "--host", "copilot"], event).stdout)
    assert b"modifiedArgs" not in reply


def test_the_plugins_entries_are_those_of_a_project(box):
    box.cli("install", "claude-code", "--project")
    written = (box.project / CLAUDE_SETTINGS).read_text().replace("-to user", "-to project")
    assert read(ROOT / "plugins/claude-code/marketplace-hooks.json") == json.loads(written)


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("in_project", [False, True])
def test_without_the_program_the_lines_say_so_once_and_stop_only_references(box, shell, in_project):
    folder = box.home / "it's $gone"
    folder.mkdir()
    shutil.copy(HOOK, folder)
    box.run([shutil.copy(CLI, folder), "install", "claude-code", *["--project"] * in_project])
    shutil.rmtree(folder)
    file = (box.project if in_project else box.home) / CLAUDE_SETTINGS

    def run(event, text="x" * 200_000):
        command = [shell, "-c", handlers(file, event)[0]["command"]]
        done = box.run(command, text, env={"PATH": SYSTEM_PATH}, status=None)
        return done.returncode, done.stdout + done.stderr

    assert run("PreToolUse") == run("PostToolUse") == (0, b"")
    assert "install.sh" in json.loads(run("SessionStart")[1])["systemMessage"]
    assert run("SessionStart") == (0, b"")
    for text in ("agent-media:a_1/base64", "[media omitted: cut off]"):
        assert run("PreToolUse", text)[0] == (0 if in_project else 2)
