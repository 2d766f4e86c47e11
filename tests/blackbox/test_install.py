"""install, uninstall and skill, on settings as people keep them."""
import hashlib
import json
import os
import re
import shutil

import pytest

from support.events import Conversation, bash_result
from support.samples import b64, png
from support.sandbox import CLI, HOOK, ROOT
from support.settings import CLAUDE_SETTINGS, HOSTS, PROJECT_FILE, USER_FILE
from support.settings import edited, read, servers, snapshot, write

SKILL = (ROOT / "skill/SKILL.md").read_bytes()
RECEIPT = ".local/state/agent-media/installed.json"
EVENTS = ["PreToolUse", "PostToolUse", "SessionStart"]

JSON_FILES = {
    "commented": """// top
{
\t"big": 12345678901234567890, /* "mcpServers": {} */
\t"url": "http://example.test/*",
\t"mcpServers": {
\t\t// the browser
\t\t"web": {
\t\t\t"command": "$HOME/n\\u00e9x", // why
\t\t\t"args": [
\t\t\t\t"-y", // yes
\t\t\t\t"图片"
\t\t\t]
\t\t} // last
\t}
}
""",
    "one line": '{"a":0.10,"mcpServers":{"web":{"command":"npx","args":["x"]}}}',
    "no args": '{\n    "mcpServers": {\n        "web": {\n            "command": "w"\n    }}}\n',
    "empty args": '{"mcpServers": {"web": {"command": "w", "args": [], "env": {"A": "b"}}}}\n',
}
TOML_FILES = {
    "commented": """# top
notes = '''
[mcp_servers.agent-media]
'''
when = 2026-01-31 09:30:00Z

[mcp_servers."web"] # the browser
command = 'C:\\npx' # why
args = [
  "-y", # yes
  "图片",
]

[mcp_servers.web.env]
A = "#b"

[[profiles]]
n = 1
# last
""",
    "no args": '[mcp_servers.web]\ncommand = "w" # why',
    "dotted": 'mcp_servers.web.command = "w"\n\n[tui]\nx = true\n',
    "inline entry": '[mcp_servers]\nweb = { command = "w", args = [] }\n',
    "inline table": 'mcp_servers = { web = { command = "w" } } # all\n',
    "dotted inline": 'mcp_servers = { web.command = "w" }\n',
}
SAVED_AS = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
}


@pytest.fixture(autouse=True)
def no_real_hosts(box):
    box.env["PATH"] = str(box.home / "bin")


def handlers(path, event):
    return [hook for group in read(path)["hooks"][event] for hook in group["hooks"]]


def hook_commands(path, event):
    """What each handler runs, after any test for the program."""
    return [hook["command"].rpartition("; exec ")[2] for hook in handlers(path, event)]


@pytest.mark.parametrize("level", [[], ["--project"]])
@pytest.mark.parametrize("host", HOSTS)
def test_registers_the_server_and_the_skill_once(box, host, level):
    base = box.project if level else box.home
    file = base / (PROJECT_FILE if level else USER_FILE)[host]
    skill = base / (".claude" if host == "claude-code" else ".agents") / "skills/agent-media"
    box.cli("install", host, *level)
    entry = servers(file)["agent-media"]
    assert (entry["command"], entry["args"]) == (CLI.name if level else str(CLI), ["mcp"])
    assert (skill / "SKILL.md").read_bytes() == SKILL
    installed = snapshot(box.home)
    assert all(base in path.parents for path in installed if path != box.home / RECEIPT)

    assert "already installed" in box.text("install", host, *level)
    assert snapshot(box.home) == installed
    box.cli("uninstall", host, *level)
    assert snapshot(box.home) == {} and not skill.parent.exists()
    assert "nothing to remove" in box.text("uninstall", host, *level)


def test_the_hook_runs_for_the_right_tools(box):
    box.cli("install", "claude-code")
    file = box.home / CLAUDE_SETTINGS
    for event in EVENTS:
        assert hook_commands(file, event) == [f"'{HOOK}' --host claude-code"]
    hooks = read(file)["hooks"]
    assert hooks["PostToolUse"][0]["matcher"] == "*"
    wanted = ["Write", "Edit", "MultiEdit", "NotebookEdit", "Bash", "WebFetch", "mcp__a__b"]
    wanted.append("Read")
    tools = wanted + ["TodoWrite", "BashOutput"]
    assert [t for t in tools if re.search(hooks["PreToolUse"][0]["matcher"], t)] == wanted
    assert (box.home / ".claude.json").stat().st_mode & 0o777 == 0o600


def test_other_hooks_stay(box):
    theirs = [{"type": "command", "command": c} for c in ["lint", "tee log | agent-media-hook"]]
    before = {"model": "x", "hooks": {"PostToolUse": [{"matcher": "Edit", "hooks": theirs}]}}
    file = write(box.home / CLAUDE_SETTINGS, before)
    text = file.read_bytes()
    box.cli("install", "claude-code")
    assert handlers(file, "PostToolUse")[:-1] == theirs
    box.cli("uninstall", "claude-code")
    assert file.read_bytes() == text


@pytest.mark.parametrize("package", ["@zhin.js/agent-media", "@zhin.js/agent-media@latest"])
def test_older_entries_are_replaced_and_keep_their_options(box, package):
    old = {"command": f"npx -y {package} hook claude-code --capture-blocks"}
    groups = [{"matcher": "mcp__.*", "hooks": [{"command": "lint"}, old]}]
    groups.append({"hooks": [{"command": '"/old place/agent-media-hook"'}]})
    groups.append({"hooks": [{"command": "/old\\ place/agent-media hook claude-code"}]})
    file = write(box.home / CLAUDE_SETTINGS, {"hooks": {"PostToolUse": groups}})
    npx = {"command": "npx", "args": ["-y", package, "mcp"], "env": {"A": "b"}}
    proxy = ["proxy", "--keep-blocks", "--", "w"]
    web = {"command": "npx", "args": ["-y", package, *proxy]}
    state = write(box.home / ".claude.json", {"mcpServers": {"agent-media": npx, "web": web}})
    box.cli("install", "claude-code")
    ours = f"'{HOOK}' --host claude-code --capture-blocks"
    assert hook_commands(file, "PostToolUse") == ["lint", ours]
    assert servers(state)["agent-media"] == {**npx, "command": str(CLI), "args": ["mcp"]}
    assert servers(state)["web"] == {"command": str(CLI), "args": proxy}


@pytest.mark.parametrize(
    "handler",
    [{"command": "~/bin/logged agent-media-hook"}, {"command": "nice", "args": [str(HOOK)]}],
)
def test_a_hook_behind_the_users_own_launcher_stays(box, handler):
    file = write(box.home / CLAUDE_SETTINGS, {"hooks": {"PostToolUse": [{"hooks": [handler]}]}})
    box.cli("install", "claude-code")
    assert handlers(file, "PostToolUse") == [handler]
    box.cli("uninstall", "claude-code")
    assert read(file) == {}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize(
    "host, name", [("cursor", n) for n in JSON_FILES] + [("codex", n) for n in TOML_FILES]
)
def test_wrapping_is_undone_to_the_byte(box, host, name, saved_as):
    text = SAVED_AS[saved_as]((TOML_FILES if host == "codex" else JSON_FILES)[name])
    file = write(box.home / USER_FILE[host], text)
    web = servers(file)["web"]
    box.cli("install", host, "--wrap", "web")
    own = ["proxy"] + ["--keep-blocks"] * (host != "codex") + ["--"] * ("args" in web)
    args = [*own, web["command"], *web.get("args", [])]
    if host == "cursor":
        web["env"] = {**web.get("env", {}), "AGENT_MEDIA_PROJECT": "${workspaceFolder}"}
    assert servers(file)["web"] == {**web, "command": str(CLI), "args": args}
    assert servers(file)["agent-media"]["command"] == str(CLI)
    wrapped = file.read_bytes().decode()
    assert all(comment in wrapped for comment in re.findall(r"(?://|#) [a-z ]+", text))
    assert "\r" not in text or wrapped.count("\r\n") == wrapped.count("\n")

    assert "already installed" in box.text("install", host, "--wrap", "web")
    box.cli("uninstall", host)
    assert file.read_bytes().decode() == text


def test_a_comment_stays_with_the_program_in_a_wrapped_list(box):
    text = '{"mcp": {"web": {"command": [\n  "npx", // why\n  "x",\n]}}}\n'
    file = write(box.home / USER_FILE["opencode"], text)
    box.cli("install", "opencode", "--wrap", "web")
    assert '"--",\n  "npx", // why' in file.read_text()
    box.cli("uninstall", "opencode")
    assert file.read_text() == text


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_a_script_that_only_an_earlier_version_had_is_removed(box, command):
    box.cli("install", "pi")
    folder = box.home / ".pi/agent/extensions/agent-media/shared"
    old, mine = write(folder / "old.js", "old"), write(folder / "mine.js", "mine")
    with edited(box.home / RECEIPT) as receipt:
        receipt[str(old)] = hashlib.sha256(b"old").hexdigest()
    box.cli(command, "pi")
    assert not list(folder.glob("old*")) and mine.exists()


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_an_earlier_script_that_the_user_edited_is_kept(box, command):
    box.cli("install", "pi")
    old = write(box.home / ".pi/agent/extensions/agent-media/shared/old.js", "edited")
    with edited(box.home / RECEIPT) as receipt:
        receipt[str(old)] = hashlib.sha256(b"old").hexdigest()
    assert "keep the old one as old.js.old" in box.text(command, "pi")
    assert old.with_name("old.js.old").read_text() == "edited"


def test_uninstall_forgets_the_files_that_are_already_gone(box):
    box.cli("install", "pi")
    for script in (box.home / ".pi").rglob("*.js"):
        script.unlink()
    box.cli("uninstall", "pi")
    assert not (box.home / RECEIPT).exists() and not (box.home / ".pi").exists()


def test_a_project_that_has_our_name_is_not_taken_for_our_folder(box):
    project = box.home / "agent-media"
    project.mkdir()
    for command in ["install", "uninstall"]:
        box.cli(command, "claude-code", "--project", cwd=project)
    assert list(project.iterdir()) == []


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        "{ }\r\n",
        '{"hooks": {}}',
        '{\n  "hooks": {\n  },\n  "mcpServers": { }\n}\n',
        '{"hooks": {"PostToolUse": [], "Stop": [], "AfterTool": [ ]}, "env": {}}',
        "// nothing yet\n{}\n",
    ],
)
@pytest.mark.parametrize("name", [CLAUDE_SETTINGS, ".claude.json", USER_FILE["gemini"]])
def test_uninstall_leaves_empty_parts_as_they_were(box, name, text):
    file = write(box.home / name, text)
    for command in ["install", "install", "uninstall"]:
        box.cli(command, "claude-code", "gemini")
    assert snapshot(box.home) == {file: text.encode()}


def test_a_file_that_we_made_stays_once_the_user_has_added_to_it(box):
    box.cli("install", "claude-code")
    file = box.home / CLAUDE_SETTINGS
    write(file, {"model": "x", **read(file)})
    box.cli("uninstall", "claude-code")
    assert read(file) == {"model": "x"}


@pytest.mark.parametrize("receipt", [None, "", "[1]", "{broken"])
def test_uninstall_needs_no_receipt(box, receipt):
    box.cli("install", "claude-code", "cursor")
    (box.home / RECEIPT).unlink() if receipt is None else write(box.home / RECEIPT, receipt)
    box.cli("uninstall", "claude-code", "cursor")
    assert read(box.home / CLAUDE_SETTINGS) == {}
    assert read(box.home / USER_FILE["cursor"]) == {"mcpServers": {}}


@pytest.mark.parametrize("host, visible", [("gemini", True), ("codex", False)])
def test_wrapping_says_whether_screenshots_stay_visible(box, host, visible):
    text = TOML_FILES["no args"] if host == "codex" else JSON_FILES["one line"]
    file = write(box.home / USER_FILE[host], text)
    for flags, keeps in [([], visible), (["--replace-blocks"], False), (["--keep-blocks"], True)]:
        said = box.text("install", host, "--wrap", "web", *flags)
        assert ("--keep-blocks" in servers(file)["web"]["args"]) == keeps
        assert ("screenshots stay visible" in said) == keeps
        assert "screenshots" in said or "already installed" in said
    box.cli("uninstall", host)
    assert file.read_text() == text
    assert "--wrap" in box.error("install", host, "--keep-blocks", status=2)


def test_a_server_that_was_already_wrapped_keeps_hiding_screenshots(box):
    entry = {"command": "/old/agent-media", "args": ["proxy", "--", "w"]}
    file = write(box.home / USER_FILE["gemini"], {"mcpServers": {"web": entry}})
    box.cli("install", "gemini", "--wrap", "web")
    assert servers(file)["web"] == {**entry, "command": str(CLI)}


def test_wraps_a_server_that_claude_code_keeps_for_this_project(box):
    entry = {"mcpServers": {"web": {"command": "w", "args": []}}}
    file = write(box.home / ".claude.json", {"projects": {"/b": entry, str(box.project): entry}})
    before = file.read_bytes()
    box.cli("install", "claude-code", "--wrap", "web")
    projects = read(file)["projects"]
    assert projects["/b"] == entry
    assert projects[str(box.project)]["mcpServers"]["web"]["args"] == [
        "proxy",
        "--keep-blocks",
        "--",
        "w",
    ]
    box.cli("uninstall", "claude-code", cwd=box.home)
    assert file.read_bytes() == before


def test_unwraps_a_proxy_that_was_given_options(box):
    entry = {"command": "agent-media", "args": ["proxy", "--public", "--", "w", "--", "x"]}
    file = write(box.home / USER_FILE["gemini"], {"mcpServers": {"web": entry}})
    box.cli("uninstall", "gemini")
    assert servers(file) == {"web": {"command": "w", "args": ["--", "x"]}}


@pytest.mark.parametrize("flag", ["--keep-blocks", "--replace-blocks"])
def test_a_choice_of_blocks_that_cannot_be_made_is_refused(box, flag):
    entry = {"command": "agent-media", "args": ["proxy", "--public", "w"]}
    write(box.home / USER_FILE["gemini"], {"mcpServers": {"web": entry}})
    assert 'put "--" before it' in box.error("install", "gemini", "--wrap", "web", flag)


def test_what_the_user_added_to_our_toml_table_goes_with_it(box):
    file = write(box.home / USER_FILE["codex"], "a = 1\n")
    box.cli("install", "codex")
    write(file, file.read_text() + '[tui] # mine\n[mcp_servers.agent-media.env]\nA = "b"\n')
    box.cli("uninstall", "codex")
    assert file.read_text() == "a = 1\n[tui] # mine\n"


def test_entries_follow_the_program_to_an_awkward_folder(box):
    folder = box.home / '我的 "tools" \\ #1'
    folder.mkdir()
    moved, hook = shutil.copy(CLI, folder), shutil.copy(HOOK, folder)
    codex = write(box.home / USER_FILE["codex"], TOML_FILES["no args"])
    box.cli("install", "codex", "--wrap", "web")
    box.cli("install", "claude-code")
    box.run([moved, "install", "codex", "claude-code"])
    assert [entry["command"] for entry in servers(codex).values()] == [moved, moved]
    assert hook_commands(box.home / CLAUDE_SETTINGS, "PreToolUse") == [
        f"'{hook}' --host claude-code"
    ]


@pytest.mark.parametrize(
    "name, content, cause",
    [
        (CLAUDE_SETTINGS, '{\n"a": 1,\n}', "line 3, column 1: JSON allows no comma"),
        (CLAUDE_SETTINGS, '{"a": "C:\\Users"}', "backslash"),
        (CLAUDE_SETTINGS, "{} /* open", "comment is not closed"),
        (CLAUDE_SETTINGS, "{}{}", "not valid JSON"),
        (CLAUDE_SETTINGS, "[]", "expected a JSON object"),
        (CLAUDE_SETTINGS, '{"hooks": []}', '"hooks" is not an object'),
        (CLAUDE_SETTINGS, '{"hooks": {"PostToolUse": {}}}', '"PostToolUse" is not a list'),
        (CLAUDE_SETTINGS, "{}".encode("utf-16"), "UTF-16"),
        (CLAUDE_SETTINGS, '{"a":' * 100 + "1" + "}" * 100, "too deep"),
        (
            CLAUDE_SETTINGS,
            {"hooks": {"PreToolUse": [{"hooks": [{"command": f"AGENT_MEDIA_DIR=/m {HOOK}"}]}]}},
            "line 6 sets AGENT_MEDIA_ variables",
        ),
        (".claude.json", '{"mcpServers": {"agent-media": {"command": "x"}}}', "another server"),
        (".codex/config.toml", "a = 1\nb = \n", "line 2"),
        (".codex/config.toml", "a = 1 # one\rb = 2", "CR alone"),
        (".codex/config.toml", "[a]\n[a]\n", "already defined"),
        (".codex/config.toml", "model = gpt\n", "expected a value"),
        (".codex/config.toml", "mcp_servers = 1\n", "not a table"),
    ],
)
def test_one_bad_file_leaves_all_of_them_alone(box, name, content, cause):
    file = write(box.home / name, content)
    before = snapshot(box.home)
    message = box.error("install", "gemini", "claude-code", "codex")
    assert cause in message and str(file) in message
    assert snapshot(box.home) == before


@pytest.mark.parametrize(
    "name, cause",
    [("nope", "no server named nope"), ("remote", "only a stdio server"), ("line", '"args"')],
)
def test_refuses_what_cannot_be_wrapped(box, name, cause):
    entries = {"remote": {"url": "http://127.0.0.1"}, "line": {"command": "npx -y @a/b"}}
    write(box.home / USER_FILE["gemini"], {"mcpServers": entries})
    before = snapshot(box.home)
    assert cause in box.error("install", "gemini", "--wrap", name)
    assert snapshot(box.home) == before


@pytest.mark.parametrize("folder", [".gemini", ".claude/skills"])
def test_one_read_only_folder_leaves_all_files_alone(box, folder):
    (box.home / folder).mkdir(parents=True, mode=0o555)
    as_user = [shutil.which("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*as_user, CLI, "install", "codex", "gemini", "claude-code"]
    done = box.run(command, status=1)
    assert f"cannot write in {box.home / folder}" in done.stderr.decode()
    assert snapshot(box.home) == {}


def test_home_is_not_taken_for_a_project(box):
    box.cli("install", "claude-code")
    before = snapshot(box.home)
    assert "HOME" in box.error("uninstall", "claude-code", "--project", cwd=box.home, status=2)
    assert snapshot(box.home) == before


@pytest.mark.parametrize("host", HOSTS)
def test_says_when_nothing_is_caught_without_wrapping(box, host):
    assert ("--wrap NAME" in box.text("install", host)) == (host in ("codex", "cursor"))


def test_an_unknown_host_gets_the_list(box):
    assert "|".join(HOSTS) in box.error("install", "claude", status=2)


def test_a_dry_run_lists_the_changes_and_writes_nothing(box):
    said = box.text("install", "claude-code", "--dry-run")
    assert all(word in said for word in [*EVENTS, str(HOOK), ".claude.json", "SKILL.md"])
    assert snapshot(box.home) == {}
    box.cli("install", "claude-code")
    installed = snapshot(box.home)
    assert "remove the PostToolUse hook" in box.text("uninstall", "claude-code", "--dry-run")
    assert snapshot(box.home) == installed


def test_links_and_modes_stay(box):
    real = write(box.home / "dotfiles/settings.json", "{}\n")
    real.chmod(0o640)
    links = [box.home / CLAUDE_SETTINGS, box.home / ".claude.json"]
    links[0].parent.mkdir()
    links[0].symlink_to("../dotfiles/settings.json")
    links[1].symlink_to("dotfiles/not yet.json")
    box.cli("install", "claude-code")
    assert all(link.is_symlink() for link in links)
    assert real.stat().st_mode & 0o777 == 0o640 and list(read(real)["hooks"]) == EVENTS
    assert "agent-media" in servers(box.home / "dotfiles/not yet.json")


@pytest.mark.parametrize(
    "host, variable, name",
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ],
)
def test_follows_a_hosts_moved_folder(box, host, variable, name):
    box.cli("install", host, env={variable: str(box.home / "moved")})
    assert "agent-media" in servers(box.home / "moved" / name)
    assert not (box.home / USER_FILE[host]).exists()


def test_edits_the_file_itself_when_the_hosts_command_fails(box):
    write(box.home / "bin/claude", '#!/bin/sh\necho "no: $*"; exit 1\n').chmod(0o755)
    warning = box.cli("install", "claude-code").stderr.decode()
    assert f"no: mcp add --scope user agent-media -- {CLI} mcp" in warning
    assert "agent-media" in servers(box.home / ".claude.json")


def test_warns_of_what_the_host_itself_cannot_read(box):
    write(box.home / USER_FILE["gemini"], "\ufeff{}")
    assert b"byte order mark" in box.cli("install", "gemini").stderr


LOOK, COMPARE, LIST = (f"mcp__agent-media__{name}_media" for name in ("inspect", "compare", "list"))


def allowed(box):
    return read(box.home / CLAUDE_SETTINGS)["permissions"]["allow"]


def test_allow_rules_are_offered_once_and_only_ours_are_removed(box):
    before = write(box.home / CLAUDE_SETTINGS, {"permissions": {"allow": [LIST]}}).read_bytes()
    assert f"allow the read-only tool {LOOK}" in box.text("install", "claude-code")
    assert allowed(box) == [LIST, LOOK, COMPARE]
    with edited(box.home / CLAUDE_SETTINGS) as settings:
        settings["permissions"]["allow"].remove(LOOK)
    (box.home / RECEIPT).rename(box.home / "receipt")
    box.cli("install", "claude-code")
    (box.home / "receipt").rename(box.home / RECEIPT)
    shutil.rmtree(box.home / ".claude/skills")
    box.cli("install", "claude-code")
    assert allowed(box) == [LIST, COMPARE]
    box.cli("uninstall", "claude-code")
    assert "nothing to remove" in box.text("uninstall", "claude-code")
    box.cli("install", "claude-code", "--guard-only")
    box.cli("uninstall", "claude-code")
    assert (box.home / CLAUDE_SETTINGS).read_bytes() == before


def test_a_look_that_would_be_sent_away_gets_no_allow_rule(box):
    blind = {"AGENT_MEDIA_NO_VISION": "true", "AGENT_MEDIA_VISION_URL": "http://127.0.0.1:1"}
    box.cli("install", "claude-code", env=blind)
    assert allowed(box) == [COMPARE, LIST]


@pytest.mark.parametrize("host", HOSTS)
def test_a_projects_files_name_nothing_of_this_machine(box, host):
    box.cli("install", host, "--project")
    everything = b"".join(snapshot(box.project).values()).decode()
    assert str(CLI.parent) not in everything and str(box.home) not in everything
    assert LOOK not in everything


@pytest.mark.parametrize("entry", [{"command": "env"}, {"command": "env", "args": ["A=b c"]}])
def test_a_server_that_a_project_wraps_runs_with_or_without_us(box, entry):
    file = write(box.project / ".mcp.json", {"mcpServers": {"web": entry}})
    before = file.read_bytes()
    box.cli("install", "claude-code", "--project", "--wrap", "web")
    assert "already installed" in box.text("install", "claude-code", "--project", "--wrap", "web")
    words = [servers(file)["web"]["command"], *servers(file)["web"]["args"]]
    secret = {"AGENT_MEDIA_VISION_API_KEY": "dummy"}  # which only the proxy takes away
    for path, is_proxied in ((f"{CLI.parent}:/usr/bin:/bin", True), ("/usr/bin:/bin", False)):
        done = box.run(words, env={**secret, "PATH": path})
        output = (done.stdout + done.stderr).decode()
        assert ("dummy" not in output) == is_proxied and ("A=b c" in output) == ("args" in entry)
    box.cli("uninstall", "claude-code", "--project")
    assert file.read_bytes() == before


def test_a_projects_hook_is_idle_without_us_and_beside_the_users(box):
    box.cli("install", "claude-code", "--project")
    (handler,) = read(box.project / CLAUDE_SETTINGS)["hooks"]["PostToolUse"][0]["hooks"]
    event = json.dumps(Conversation(box).post_event("Bash", bash_result(b64(png(200, 200)))))

    def reply(path):
        return box.run(["sh", "-c", handler["command"]], event, env={"PATH": path}).stdout

    with_us = f"{CLI.parent}:/usr/bin:/bin"
    assert reply("/usr/bin:/bin") == b"" and b"agent-media:" in reply(with_us)
    box.cli("install", "claude-code")
    assert reply(with_us) == b""
