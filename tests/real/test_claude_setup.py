"""Setting agent-media up in the real Claude Code: by install.sh, in a project, or as a plugin."""
import json
import re
import shutil

import pytest

from support import claude, peers
from support.canned import data_uri, text
from support.claude import news, shell
from support.desk import Desk, install
from support.pages import page
from support.samples import b64, png
from support.sandbox import CLI, HOOK, ROOT, ids_in
from support.settings import CLAUDE_SETTINGS, edited, write

PICTURE = png()
TRUSTED = {"hasTrustDialogAccepted": True}
COMMANDS = [shell("base64 -w0 a.png"), shell("base64 -w0 a.png; exit 1")]


@pytest.fixture(autouse=True)
def picture(box):
    box.file("a.png", PICTURE)


def add_plugin(box):
    """From a copy, since the client copies all that is in the folder, builds too."""
    market = box.tmp / "market"
    for folder in (".claude-plugin", "plugins", "skill"):
        shutil.copytree(ROOT / folder, market / folder)
    for words in (["marketplace", "add", market], ["install", "agent-media@agent-media"]):
        box.run([peers.claude(), "plugin", *words], env=claude.environment(box))


def add_programs(box):
    folder = box.home / ".local/bin"
    folder.mkdir(parents=True)
    for program in (CLI, HOOK):
        (folder / program.name).symlink_to(program)


def assert_captured_once(talk):
    assert not talk.leaked(PICTURE, slice(3))
    assert [len(ids_in(result.text.split("Stored")[0])) for result in talk.results[:2]] == [1, 1]
    assert [news(talk, step).count("Stored media") for step in (1, 2)] == [1, 1]


def test_a_look_needs_no_approval_and_a_save_does(box):
    desk = Desk(box, "claude-code")

    def save(results):
        return "mcp__agent-media__save_media", {"asset_id": results[0].asset_id, "path": "b.png"}

    talk = desk.converse([COMMANDS[0], desk.look(), save], allow="Bash")
    assert talk.results[1].images == [PICTURE] and talk.results[2].failed


@pytest.mark.slow
def test_a_look_that_would_go_to_a_vision_endpoint_asks(box):
    desk = Desk(box, "claude-code")
    blind = {"AGENT_MEDIA_NO_VISION": "true", "AGENT_MEDIA_VISION_URL": "http://127.0.0.1:9/v1"}

    def denials():
        talk = desk.converse([COMMANDS[0], desk.look()], allow="Bash", env=blind)
        return len(json.loads(talk.output)["permission_denials"])

    assert denials() == 1
    with edited(box.home / CLAUDE_SETTINGS) as settings:  # as the question suggests
        rules = settings["permissions"]["allow"]
        rules[rules.index("mcp__agent-media__inspect_media")] += "*"
    assert denials() == 0


def test_the_plugin_captures_and_gives_the_tools_and_the_skill(box):
    add_programs(box)
    add_plugin(box)
    look = "mcp__plugin_agent-media_agent-media__inspect_media"
    steps = [*COMMANDS, lambda results: (look, {"asset_id": results[0].asset_id})]
    talk = claude.converse(box, steps, allow=f"Bash,{look}")

    assert_captured_once(talk)
    assert talk.results[2].images == [PICTURE] and "Manual for agent-media" in talk.sent


@pytest.mark.slow
def test_the_plugin_without_the_program_says_so_once_and_harms_nothing(box):
    add_plugin(box)
    talk = claude.converse(box, COMMANDS * 2, allow="Bash")

    assert [result.failed for result in talk.results] == [False, True] * 2
    assert all(b64(PICTURE) in result.text for result in talk.results)
    (transcript,) = box.home.glob(".claude/projects/*/*.jsonl")
    told = [line for line in transcript.read_text().splitlines() if "hook_system_message" in line]
    assert len(told) == 1 and "install.sh" in told[0]


@pytest.mark.slow
def test_installed_in_all_three_ways_nothing_runs_twice(box):
    install(box, "claude-code")
    box.run(["agent-media", "install", "claude-code", "--project"], env=claude.environment(box))
    add_plugin(box)
    talk = claude.converse(box, COMMANDS, allow="Bash")

    assert_captured_once(talk)
    assert json.dumps(talk.requests[-1]).count("__inspect_media") == 1


@pytest.mark.slow
@pytest.mark.parametrize("sources", ["project", "user,project"])
def test_a_write_gets_its_image_back_whichever_settings_are_loaded(box, sources):
    install(box, "claude-code")
    box.run(["agent-media", "install", "claude-code", "--project"], env=claude.environment(box))
    write(box.home / ".claude.json", {"projects": {str(box.project): TRUSTED}})
    file = box.project / "a.html"

    def write_back(results):
        return claude.write(file, page(f"agent-media:{ids_in(results[0].text)[0]}/data-uri"))

    steps = [COMMANDS[1], write_back]
    claude.converse(box, steps, allow="Bash,Write", args=["--setting-sources", sources])
    assert file.read_text() == page(PICTURE)


@pytest.mark.slow
def test_a_projects_settings_work_with_the_program_and_are_harmless_without(box):
    box.cli("install", "claude-code", "--project")
    written = [path.read_text() for path in box.project.rglob("*.js*") if path.is_file()]
    assert written and not any(str(CLI.parent) in each or str(box.home) in each for each in written)

    talk = claude.converse(box, COMMANDS[:1], allow="Bash")
    assert talk.results[0].text == b64(PICTURE) and "hook" not in news(talk, 1).lower()

    add_programs(box)
    assert not claude.converse(box, COMMANDS[:1], allow="Bash").leaked(PICTURE)


@pytest.mark.slow
def test_doctor_asks_the_client_whether_the_mod_loads(box):
    desk = Desk(box, "claude-code")
    assert b"the mod loads" in desk.run("doctor").stdout

    env = claude.environment(box)
    plugins = json.loads(box.run(["claude", "plugin", "list", "--json"], env=env).stdout)
    (plugin,) = [each for each in plugins if each["id"].startswith("agent-media@")]
    box.run(["claude", "plugin", "disable", plugin["id"]], env=env)
    report = box.run(["agent-media", "doctor"], env=env, status=None).stdout.decode()
    box.run(re.search("the mod is not loaded.*run '(.*)'", report)[1].split(), env=env)
    assert b"the mod loads" in desk.run("doctor").stdout


@pytest.mark.slow
def test_a_save_follows_the_conversation_into_a_worktree(box):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "."], [*identity, "commit", "-m", "start"]):
        box.run(["git", *words])
    desk = Desk(box, "claude-code", text(data_uri(PICTURE)))

    def save(results):
        return "mcp__agent-media__save_media", {"asset_id": results[0].asset_id, "path": "b.png"}

    allow = "EnterWorktree,mcp__studio,mcp__agent-media"
    desk.draw_then(("EnterWorktree", {"name": "side"}), save, allow=allow)

    assert (box.project / ".claude/worktrees/side/b.png").read_bytes() == PICTURE
    assert not (box.project / "b.png").exists()
