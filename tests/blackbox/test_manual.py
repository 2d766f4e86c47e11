"""Help, man pages and bash completion agree. tests/real has man itself, zsh and fish."""
import re

import pytest

from support import samples
from support.manual import COMMANDS, flags_in_help, write_manual
from support.sandbox import BUILD, ROOT

COMPLETE = """source "$1"; shift
COMP_WORDS=(agent-media "$@") COMP_CWORD=$#
_agent_media agent-media "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.fixture
def share(box):
    box.env["PATH"] = f"{BUILD}:{box.env['PATH']}"
    return write_manual(box)


def complete(box, share, *words):
    script = share / "bash-completion/completions/agent-media"
    return sorted(
        box.run(["bash", "-c", COMPLETE, "-", script, *words]).stdout.decode().splitlines()
    )


def page(share, name):
    return (share / f"man/man1/{name}.1").read_text().replace("\\-", "-")


def test_every_command_is_listed_everywhere(box, share):
    assert sorted(re.findall(r"^  ([a-z]+) ", box.text("--help"), re.M)) == COMMANDS
    assert sorted(re.findall(r"^\.B ([a-z]+)$", page(share, "agent-media"), re.M)) == COMMANDS
    assert complete(box, share, "") == COMMANDS


def test_every_commands_flags_agree(box, share):
    for command in COMMANDS:
        flags = flags_in_help(box, command)
        in_page = re.findall(r"\\fB(--[a-z0-9-]+)", page(share, f"agent-media-{command}"))
        assert "--help" in flags
        assert sorted(in_page) == flags == complete(box, share, command, "--"), command


def test_the_man_page_has_every_setting(share):
    names = re.findall(r'^    \{"(\w+)"', (ROOT / "common/base/config_table.c").read_text(), re.M)
    assert re.findall(r"^\.B AGENT_MEDIA_(\w+)", page(share, "agent-media"), re.M) == names


def test_completes_choices_ids_and_files(box, share):
    asset = box.text("add", box.file("my shot.png", samples.png()))
    assert complete(box, share, "install", "c") == ["claude-code", "codex", "copilot", "cursor"]
    assert complete(box, share, "message", "--format", "") == ["anthropic", "gemini", "openai"]
    assert complete(box, share, "message", "--format", "=", "g") == ["gemini"]
    assert complete(box, share, "inspect", "") == [asset]
    assert complete(box, share, "add", "my") == ["my shot.png"]


def test_a_typed_word_stays_text(box, share):
    box.file("a,-b.png", samples.png())
    box.file("-c.png", samples.png())
    assert complete(box, share, "add", "$(touch made)", "a,-") == ["a,-b.png"]
    assert complete(box, share, "add", "--", "-") == ["-c.png"]
    assert not (box.project / "made").exists()


def test_the_skill_names_only_real_commands():
    named = set(re.findall(r"`agent-media ([a-z]+)", (ROOT / "skill/SKILL.md").read_text()))
    assert "capture" in named and named <= set(COMMANDS)


def test_help_starts_with_the_everyday_commands_and_lists_each_once(box):
    listed = re.findall(r"^  (\w+)  ", box.text("--help"), re.M)
    assert listed[:2] == ["install", "doctor"] and sorted(listed) == COMMANDS
