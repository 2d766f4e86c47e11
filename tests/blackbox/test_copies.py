"""A reference as the path of the host's read tool, and as a file in a shell command."""
import os
import subprocess
from pathlib import Path

import pytest

from support import samples
from support.events import Conversation, bash_result
from support.samples import b64, png
from support.sandbox import SESSION, Sandbox

PNG = png()
AS_AGENT = {"CLAUDE_CODE_SESSION_ID": SESSION}


@pytest.fixture
def talk(box):
    return Conversation(box)


def added(box, data, name="a.bin"):
    return box.text("add", box.file(name, data), env=AS_AGENT)


def run(talk, command):
    """What the command prints, once the hook has seen it."""
    reply = talk.pre("Bash", {"command": command, "timeout": 5})
    assert reply.decision is None and reply.input["timeout"] == 5, reply.reason
    return subprocess.check_output(["bash", "-c", reply.input["command"]], cwd=talk.box.project)


@pytest.mark.parametrize("path", ["agent-media:%s", "/cwd/agent-media:%s", "agent-media:%s/path"])
@pytest.mark.parametrize("data", [PNG, samples.pdf(), samples.svg()], ids=["png", "pdf", "svg"])
def test_read_gets_a_copy_in_the_conversations_folder(talk, box, path, data):
    reply = talk.pre("Read", {"file_path": path % added(box, data), "limit": 3})
    copy = Path(reply.input["file_path"])
    assert reply.decision is None and reply.input["limit"] == 3 and "untrusted" in reply.legend
    assert copy.parent == talk.results and copy.read_bytes() == data
    assert not copy.is_symlink() and copy.stat().st_nlink == 1


def test_a_text_of_an_unusual_type_gets_an_extension_that_read_opens(talk):
    id = talk.capture("data:application/yaml;base64," + b64(b"key: some value\n" * 40))
    assert talk.pre("Read", {"file_path": f"agent-media:{id}"}).input["file_path"].endswith(".txt")


@pytest.mark.parametrize(
    "data, step",
    [
        (samples.archive(), "/path to a shell command"),
        ((samples.MEDIA / "quarters.avif").read_bytes(), "Call inspect_media"),
        (PNG[:-100], "cannot be shown"),
        (samples.pdf()[:-200], "cannot be shown"),
    ],
    ids=["zip", "avif", "cut png", "cut pdf"],
)
def test_what_read_cannot_show_is_denied_with_the_next_step(talk, box, data, step):
    reply = talk.pre("Read", {"file_path": f"agent-media:{added(box, data)}"})
    assert reply.decision == "deny" and step in reply.reason and not [*talk.results.iterdir()]


def test_a_model_that_cannot_see_is_sent_to_inspect_media(talk, box):
    path = f"agent-media:{added(box, PNG)}"
    reply = talk.pre("Read", {"file_path": path}, env={"AGENT_MEDIA_NO_VISION": "true"})
    assert reply.decision == "deny" and "inspect_media" in reply.reason


def test_another_conversations_asset_stays_out_of_reach(talk, box):
    id = talk.capture(b64(PNG))
    other = Conversation(box, "22222222-2222-2222-2222-222222222222")
    assert other.pre("Read", {"file_path": f"agent-media:{id}"}).decision == "deny"
    assert other.pre("Bash", {"command": f"cat agent-media:{id}/path"}).decision == "deny"
    assert not [*other.results.iterdir()]


@pytest.mark.parametrize("path", ["agent-media:%s", "/cwd/agent-media:%s/path"])
def test_a_write_to_a_reference_is_denied_with_the_next_step(talk, box, path):
    id = added(box, b"limit = 25\n", "rates.py")
    change = {"old_string": "25", "new_string": "30"}
    for tool, given in ("Write", {"content": "limit = 30\n"}), ("Edit", change):
        reply = talk.pre(tool, {"file_path": path % id, **given})
        assert reply.decision == "deny" and f"agent-media save {id} FILE" in reply.reason


def test_an_ordinary_read_is_left_alone(talk, box):
    real = box.file("agent-media:notes", "a file with an odd name")
    for path in real, box.project / "agent-media/a.png", box.project / "my-agent-media:x":
        assert talk.pre("Read", {"file_path": str(path)}).stdout == b""
    assert not box.store.exists()


@pytest.mark.parametrize(
    "command",
    [
        "cat REF",
        "cat 'REF'",
        'cat "REF" | cat',
        "cat <REF",
        "dd if=REF status=none",
        'true\nfile=REF\ncat "$file"',
        "cat \\\nREF",
        "cmp REF REF && cp REF out.png; cat out.png",
        """sh -c 'cat "REF"'""",
        'eval "cat $(ls REF)"',
        "f() { x=${1#*@}; cat ${x%;*}; }; f 'image=@REF;type=image/png'",
    ],
)
def test_a_path_works_as_a_word_of_a_command(talk, box, command):
    assert run(talk, command.replace("REF", f"agent-media:{added(box, PNG)}/path")) == PNG


def test_a_path_works_under_a_home_whose_name_needs_quotes(tmp_path):
    box = Sandbox(tmp_path / "Ada's $things")
    talk, id = Conversation(box), added(box, PNG)
    assert run(talk, f"""sh -c 'cat "agent-media:{id}/path"'""") == PNG
    box.cli("rm", id, env=AS_AGENT)


@pytest.mark.parametrize(
    "command",
    [
        "echo REF > hero.png",
        "printf %s src=REF | tee page.html",
        "ln -sf REF hero.png",
        "cat > page.html <<END\nREF\nEND",
        "cat <<< REF > page.html",
        "sed -i 's|old|src=REF|' page.html",
        "python3 -c \"open('REF')\"",
        "cat other > REF",
        "cat ./REF",
        "cat REF.png",
        "cat REF; cat BASE64",
    ],
)
def test_anywhere_else_it_is_denied(talk, box, command):
    id = added(box, PNG)
    command = command.replace("REF", f"agent-media:{id}/path")
    reply = talk.pre("Bash", {"command": command.replace("BASE64", f"agent-media:{id}/base64")})
    assert reply.decision == "deny" and reply.input is None and "word of its own" in reply.reason


def test_our_own_commands_get_the_reference_itself(talk, box):
    command = f"agent-media save agent-media:{added(box, PNG)}/path a.png"
    assert talk.pre("Bash", {"command": command}).stdout == b""


def test_a_command_cannot_damage_the_asset_and_its_change_gets_a_reference(talk, box):
    source = b"limit = 25\n" * 40
    id = added(box, source, "rates.py")
    run(talk, f"sed -i s/25/30/ agent-media:{id}/path")
    told = talk.post("Bash", bash_result("")).legend
    new = told.split("agent-media:")[-1].rstrip(".")
    assert talk.bytes_of(new) == source.replace(b"25", b"30") and new.startswith("rates_")
    assert talk.bytes_of(id) == run(talk, f"cat agent-media:{id}/path") == source
    assert talk.post("Bash", bash_result("")).stdout == b""


def test_a_path_that_a_command_prints_is_shown_as_the_reference(talk, box):
    id = added(box, PNG)
    printed = run(talk, f"wc -c agent-media:{id}/path").decode()
    seen = talk.post("Bash", bash_result(printed)).output["stdout"]
    assert seen == f"{len(PNG)} agent-media:{id}/path\n"


@pytest.mark.parametrize("owner", ["claude", "agent-media"])
def test_a_saved_copy_has_an_ordinary_mode_and_rm_removes_ours(talk, box, owner):
    id, temporary = added(box, PNG), box.tmp / f"{owner}-{os.geteuid()}"
    temporary.mkdir(0o700)
    run(talk, f"umask 022; cp agent-media:{id}/path hero.png")
    assert [*temporary.rglob("*.png")]
    box.cli("rm", id, env=AS_AGENT)
    assert (box.project / "hero.png").stat().st_mode & 0o777 == 0o644
    assert not [*temporary.rglob("*.png")]


def test_no_copy_goes_in_a_temporary_folder_that_others_can_open(talk, box):
    temporary = box.tmp / f"claude-{os.geteuid()}"
    temporary.mkdir(0o755)
    assert run(talk, f"cat agent-media:{added(box, PNG)}/path") == PNG
    assert not [*temporary.iterdir()]
