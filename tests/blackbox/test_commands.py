"""The everyday commands: add, inspect, ls, cat, url, save, rm, pin, unpin, name, gc and verify."""
import hashlib
import os
import time
from pathlib import Path

import pytest

from support.canned import signed_url
from support.samples import JPEG, b64, noise, png, svg
from support.sandbox import CLI, SESSION, ids_in

PNG = png()
IN_CONVERSATION = {"CLAUDE_CODE_SESSION_ID": SESSION}


def days_later(days):
    return {"AGENT_MEDIA_NOW": str(int(time.time()) + days * 86400)}


def captured(box, data=PNG, **options):
    return ids_in(box.text("capture", stdin=b64(data), **options))[0]


def listed(box, *args, **options):
    return [asset["asset_id"] for asset in box.json("ls", *args, **options)]


def test_add_prints_an_id_for_each_file(box):
    paths = [box.file("My Logo.png", PNG), box.file("照片.jpg", JPEG), box.file("a.svg", svg())]
    ids = box.text("add", *paths).split("\n")
    assert ids[0].startswith("my_logo_")
    assert [box.cli("cat", id).stdout for id in ids] == [PNG, JPEG, svg()]
    types = [box.json("inspect", id)["mime"] for id in ids]
    assert types == ["image/png", "image/jpeg", "image/svg+xml"]
    assert box.text("add", "-", stdin=PNG) == ids[0]


def test_the_type_comes_from_the_bytes(box):
    assert box.json("add", box.file("photo.png", JPEG))[0]["mime"] == "image/jpeg"


def test_only_what_a_person_adds_is_pinned(box):
    [mine] = box.json("add", "-", stdin=PNG)
    [models] = box.json("add", "-", stdin=JPEG, env=IN_CONVERSATION)
    [asked] = box.json("add", "-", "--pin", "--scope", "s", stdin=JPEG)
    assert [asset["pinned"] for asset in (mine, models, asked)] == [True, False, True]
    assert listed(box, env=IN_CONVERSATION) == [models["asset_id"], mine["asset_id"]]


@pytest.mark.parametrize(
    "content, cause",
    [(None, "No such file"), (b"", "is empty"), (noise(2**20 + 1), "MAX_MB")],
    ids=["missing", "empty", "large"],
)
def test_add_goes_on_after_a_bad_file(box, content, cause):
    bad = "bad.png" if content is None else box.file("bad.png", content)
    done = box.cli("add", bad, box.file("a.png", PNG), status=1, env={"AGENT_MEDIA_MAX_MB": "1"})
    assert "bad.png" in done.stderr.decode() and cause in done.stderr.decode()
    assert done.stdout.decode().split() == listed(box) != []


@pytest.mark.parametrize(
    "args", [[], ["a.png", "--name", "My Logo"], ["a.png", "a.png", "--name=x"]]
)
def test_a_mistaken_add_stores_nothing(box, args):
    box.file("a.png", PNG)
    assert "--help" in box.error("add", *args, status=2)
    assert listed(box) == []


def test_a_name_works_wherever_an_id_does(box):
    [logo] = box.json("add", box.file("a.png", PNG), "--name", "logo")
    assert logo["name"] == "logo"
    assert box.text("expand", stdin="agent-media:logo/base64", env=IN_CONVERSATION) == b64(PNG)

    other = captured(box, JPEG)
    assert "logo" in box.error("name", other, "logo")
    assert box.cli("cat", "logo").stdout == PNG
    box.cli("name", other, "logo", "--force")
    named = box.json("inspect", "logo")
    assert (named["asset_id"], named["pinned"]) == (other, True)


def test_inspect_gives_the_facts_and_a_path(box):
    id = ids_in(box.text("capture", "--source", "draw", stdin=b64(PNG)))[0]
    facts = box.json("inspect", f"agent-media:{id}/base64")
    assert Path(facts["path"]).read_bytes() == PNG
    expected = {"size": len(PNG), "width": 40, "height": 30, "source": "draw"}
    assert {key: facts[key] for key in expected} == expected
    assert facts["sha256"] == hashlib.sha256(PNG).hexdigest()
    text = box.text("inspect", id)
    for fact in (id, "image/png", "40x30", "draw", facts["path"], facts["expires_at"]):
        assert fact in text


def test_a_link_shows_its_signature_only_through_url(box):
    url = signed_url("cat.png")
    [id] = ids_in(box.text("capture", "--links", stdin=url))
    facts = box.json("inspect", id)
    assert (facts["link_host"], facts["link_file_name"]) == (url.split("/")[2], "cat.png")
    assert (facts["link_expires_at"], facts["path"]) == ("2099-01-02T00:00:00Z", None)
    shown = box.text("inspect", id) + box.text("ls") + str(facts)
    assert "cat.png" in box.text("inspect", id) and url[-64:] not in shown
    assert box.text("url", id) == url
    assert "fetch" in box.error("cat", id)


def test_url_never_publishes(box):
    assert "publish" in box.error("url", captured(box))


def test_ls_is_newest_first_and_within_the_scope(box):
    assert (box.text("ls"), listed(box)) == ("", [])
    assert not box.store.exists()
    first = captured(box, env={"AGENT_MEDIA_SCOPE": "a"})
    second = captured(box, JPEG, env={"AGENT_MEDIA_SCOPE": "b", **days_later(1)})
    assert [row.split()[0] for row in box.text("ls").split("\n")] == ["ID", second, first]
    assert listed(box, "-n", "1") == [second]
    assert listed(box, "--scope", "a") == [first]


@pytest.mark.parametrize("command", ["inspect", "cat", "url", "rm", "pin", "unpin"])
def test_another_scope_is_out_of_reach(box, command):
    id = captured(box, env={"AGENT_MEDIA_SCOPE": "a"})
    done = box.cli(command, id, "--scope", "b", status=1)
    assert id in done.stderr.decode() and not done.stdout
    assert listed(box) == [id]


def test_a_tools_text_cannot_drive_the_terminal(box):
    id = ids_in(box.text("capture", "--source", "a\x1b[2Jb", stdin=b64(PNG)))[0]
    for args in (["ls"], ["inspect", id], ["stats"]):
        assert "a?[2Jb" in box.text(*args)


def test_cat_spares_a_terminal(box):
    id = captured(box)
    leader, follower = os.openpty()
    done = box.run(["sh", "-c", f'"$0" cat {id} >{os.ttyname(follower)}', CLI], status=1)
    os.close(leader), os.close(follower)
    assert b"save" in done.stderr


def test_save_overwrites_only_when_asked(box):
    id, path = captured(box), box.file("out.png", "mine")
    assert "--force" in box.error("save", id, path)
    assert path.read_text() == "mine"
    link = box.project / "link.png"
    link.symlink_to(path)
    box.cli("save", id, link, "--force")
    assert link.is_symlink() and path.read_bytes() == PNG


def test_save_takes_a_folder_or_a_stream(box):
    id = captured(box)
    assert box.text("save", id, "新 folder/") == f"新 folder/{id}.png"
    assert (box.project / f"新 folder/{id}.png").read_bytes() == PNG
    assert box.text("save", id, ".") == f"./{id}.png"
    assert box.cli("save", id, "-").stdout == box.cli("save", id, "/dev/stdout").stdout == PNG


def test_rm_goes_on_after_an_unknown_id(box):
    first, second = captured(box), captured(box, JPEG)
    assert "nothing_1" in box.error("rm", first, "nothing_1", second)
    assert listed(box) == []


def test_gc_spares_what_is_pinned(box):
    pinned, unpinned = captured(box), captured(box, JPEG)
    box.cli("pin", pinned, unpinned)
    box.cli("unpin", unpinned)
    assert box.text("gc") == "0 expired, 0 evicted, 0 B freed"
    assert box.json("gc", env=days_later(31)) == {
        "expired": 1,
        "evicted": 0,
        "bytes_freed": len(JPEG),
    }
    assert listed(box) == [pinned]


def test_verify_fails_until_the_damage_is_repaired(box):
    good, bad = captured(box), captured(box, JPEG)
    assert box.json("verify") == {"blobs_checked": 2, "problems": [], "repaired": 0}
    blob = Path(box.json("inspect", bad)["path"])
    blob.chmod(0o600)
    blob.write_bytes(JPEG[::-1])

    assert "--repair" in box.error("verify")
    assert box.cli("cat", bad, status=1).stdout == b""
    assert not box.json("verify", status=1)["problems"][0]["repaired"]
    assert "repaired: " in box.text("verify", "--repair")
    assert box.json("verify")["problems"] == []
    assert listed(box) == [good]


@pytest.mark.parametrize(
    "args, cause",
    [
        (["ls", "-n", "many"], "whole number"),
        (["scrub", "--images", "--keep=-1"], "whole number"),
        (["name", "logo", "My Logo"], "a name is"),
        (["ls", "--scope", ""], "--scope is empty"),
        (["render", "-", "-o", ""], "--output is empty"),
        (["capture", "--source="], "--source is empty"),
        (["save", "logo", ""], "operand is empty"),
        (["scrub", ""], "operand is empty"),
        (["save", "logo"], "expected ID PATH"),
        (["pin"], "expected ID..."),
        (["proxy", "--"], "expected -- COMMAND"),
        (["cat", "logo", "icon"], "unexpected operand icon"),
        (["capture", "a", "b"], "unexpected operand b"),
        (["gc", "now"], "unexpected operand now"),
        (["--scope", "mine", "ls"], "after a command"),
    ],
)
def test_a_mistake_in_the_command_line_exits_with_2(box, args, cause):
    [message] = box.error(*args, status=2).splitlines()
    assert cause in message and "--help" in message
    assert not box.store.exists()


@pytest.mark.parametrize("mistake", ["--scope=", "--unknown", ""])
def test_the_hook_command_never_exits_with_2(box, mistake):
    assert "--help" in box.error("hook", "claude-code", mistake, status=1)


@pytest.mark.parametrize("command", ["rm", "unpin"])
def test_a_conversation_cannot_let_go_of_what_a_person_added(box, command):
    id = box.text("add", box.file("logo.png", PNG))
    assert "another scope" in box.error(command, id, env={"CLAUDE_CODE_SESSION_ID": "mine"})
    assert box.json("inspect", id)["pinned"]
    box.cli(command, id)
