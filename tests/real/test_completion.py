"""man, zsh and fish read what `agent-media manual` writes, and agree with --help."""
import os
import pty
import select

import pytest

from support import samples
from support.manual import COMMANDS, flags_in_help, write_manual
from support.sandbox import BUILD

# Tab runs the real completion, and a wrapper around compadd notes each word that it offers.
ZSH_SETUP = """
fpath=($HOME/share/zsh/site-functions $fpath)
autoload -U compinit && compinit -u -C
compadd() {
    local -a hits
    [[ ${@[1,(i)(-|--)]} = *-(O|A|D)\\ * ]] || builtin compadd -O hits "$@"
    print -l -- $hits >>~/offered
    builtin compadd "$@"
}
finish() { exit }
comppostfuncs=(finish)
"""


@pytest.fixture
def share(box):
    box.env["PATH"] = f"{BUILD}:{box.env['PATH']}"
    return write_manual(box)


def fish(box, line):
    script = "source ~/share/fish/vendor_completions.d/agent-media.fish; complete -C $argv[1]"
    done = box.run(["fish", "--no-config", "-c", script, f"agent-media {line}"])
    assert done.stderr == b""
    return sorted(row.split("\t")[0] for row in done.stdout.decode().splitlines())


def zsh(box, line):
    (box.home / ".zshrc").write_text(ZSH_SETUP)
    offered = box.home / "offered"
    offered.write_text("")
    pid, terminal = pty.fork()
    if pid == 0:
        os.chdir(box.project)
        os.execvpe("zsh", ["zsh", "-d", "-i"], {**box.env, "TERM": "xterm"})
    os.write(terminal, f"agent-media {line}\t".encode())
    try:
        while select.select([terminal], [], [], 30)[0] and os.read(terminal, 4096):
            pass
    except OSError:  # how Linux reports the end of a terminal
        pass
    os.close(terminal)
    os.waitpid(pid, 0)
    return sorted(set(filter(None, offered.read_text().splitlines())))


@pytest.mark.parametrize("complete", [fish, zsh])
@pytest.mark.slow
def test_completion_agrees_with_help(box, share, complete):
    assert complete(box, "") == COMMANDS
    for command in COMMANDS:
        assert complete(box, f"{command} --") == flags_in_help(box, command), command


@pytest.mark.parametrize("complete", [fish, zsh])
def test_completes_choices_ids_and_files(box, share, complete):
    asset = box.text("add", box.file("shot.png", samples.png()))
    assert complete(box, "install c") == ["claude-code", "codex", "copilot", "cursor"]
    assert complete(box, "message --format ") == ["anthropic", "gemini", "openai"]
    assert [word.split("=")[-1] for word in complete(box, "message --format=g")] == ["gemini"]
    assert complete(box, "inspect ") == [asset]
    assert complete(box, "add s") == ["shot.png"]


@pytest.mark.parametrize("complete", [fish, zsh])
def test_offers_short_flags_and_their_values(box, share, complete):
    box.file("shot.png", samples.png())
    assert complete(box, "save -") == ["--force", "--help", "--scope", "-f", "-h"]
    assert complete(box, "compare -o s") == ["shot.png"]


def test_commands_and_flags_are_described(box, share):
    script = "source ~/share/fish/vendor_completions.d/agent-media.fish; complete -C $argv[1]"
    for line, row in [("sav", "save\tcopy an asset to"), ("save -", "-f\treplace an existing")]:
        done = box.run(["fish", "--no-config", "-c", script, f"agent-media {line}"])
        assert row in done.stdout.decode()


@pytest.mark.parametrize("complete", [fish, zsh])
def test_a_typed_word_stays_text(box, share, complete):
    box.file("a,-b.png", samples.png())
    box.file("-c.png", samples.png())
    assert complete(box, "add a,-") == complete(box, "add x,-y a,") == ["a,-b.png"]
    assert complete(box, "add -- -") == ["-c.png"]
    assert complete(box, "add '$(touch made)' '--${9}=$(touch made)") in (
        [],
        ["-c.png", "a,-b.png"],
    )
    assert not (box.project / "made").exists()


def test_man_shows_every_word_of_the_help(box, share):
    for command in COMMANDS:
        man = ["man", "--warnings", "-M", share / "man", f"agent-media-{command}"]
        done = box.run(man, env={"MANWIDTH": "2000", "LC_ALL": "C.UTF-8"})
        assert done.stderr == b""
        extra = set(box.text(command, "--help").split()) - set(done.stdout.decode().split())
        assert extra == {f"{command}:", "Usage:", "Options:"}
    assert box.run(["man", "--warnings", "-M", share / "man", "agent-media"]).stderr == b""
