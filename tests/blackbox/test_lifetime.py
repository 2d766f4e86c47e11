"""How long an asset lasts, who may use it, and how it is found again."""
import json
import os
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from support.canned import data_uri
from support.events import MCP_TOOL, Conversation, image_block, text_block
from support.mcp import json_of, serve
from support.samples import b64, png
from support.sandbox import ROOT, SESSION, ids_in

PNG = png()


def ago(days):
    return {"AGENT_MEDIA_NOW": str(int(time.time()) - days * 86400)}


@pytest.fixture
def talk(box):
    talk = Conversation(box)
    talk.transcript.write_text("{}\n")
    return talk


def old_asset(talk):
    return ids_in(talk.clean(data_uri(PNG), env=ago(45)))[0]


def survives_gc(box, asset_id, **options):
    box.cli("gc", **options)
    return asset_id in box.text("ls", **options)  # a read would count as a use


def test_a_picture_that_the_history_holds_expires(talk, box):
    talk.post(MCP_TOOL, [image_block(b64(PNG))], env=ago(45))
    assert box.json("gc")["expired"] == 1 and box.json("ls") == []


def test_a_retention_that_was_set_holds(talk, box):
    assert not survives_gc(box, old_asset(talk), env={"AGENT_MEDIA_RETENTION_DAYS": "30"})


def test_copies_are_evicted_before_an_only_copy(talk, box):
    asset_id, small = old_asset(talk), {"AGENT_MEDIA_CAPACITY_MB": "2"}
    for seed in range(6):
        talk.post(MCP_TOOL, [image_block(b64(png(450, 400, seed)))], env=small)
    assert survives_gc(box, asset_id, env=small) and len(box.json("ls")) == 4


def test_a_busy_scope_does_not_flush_a_quiet_one(box):
    def capture(scope, picture):
        return ids_in(box.text("capture", "--scope", scope, stdin=b64(picture)))[0]

    box.env["AGENT_MEDIA_CAPACITY_MB"] = "2"
    quiet, first, *_ = [capture("quiet", PNG)] + [
        capture("busy", png(450, 400, n)) for n in range(6)
    ]
    assert survives_gc(box, quiet) and "evicted" in box.error("cat", first)


def test_past_the_default_capacity_storing_goes_on_and_the_person_is_told_once(talk, box):
    talk.capture(data_uri(PNG))
    with closing(sqlite3.connect(box.store / "index.db")) as index:  # in place of 3 GB of pictures
        index.executescript("UPDATE totals SET bytes = 3e9; UPDATE sizes SET bytes = 3e9")
    replies = [talk.post(MCP_TOOL, [text_block(b64(png(seed=n)))]) for n in (1, 2)]
    assert "agent-media gc" in json.loads(replies[0].stdout)["systemMessage"]
    assert b"agent-media gc" not in replies[1].stdout and len(box.json("ls")) == 3


def test_a_clock_set_back_expires_nothing(box):
    asset_id = ids_in(box.text("capture", stdin=data_uri(PNG)))[0]
    box.cli("cat", asset_id, env=ago(9000))
    assert survives_gc(box, asset_id)


def test_only_our_own_files_are_swept(talk, box):
    box.env["AGENT_MEDIA_DIR"] = str(box.project)
    names = ["mine.jpg", "holiday_20240101.jpg"]
    theirs = [
        box.file(f"{folder}/{n}", "x") for folder in ("copies", "kept", "calls") for n in names
    ]
    talk.pre(MCP_TOOL, {"file": f"agent-media:{talk.capture(b64(PNG))}/path"})
    for path in box.project.glob("*/*"):
        os.utime(path, (0, 0))
    talk.send(talk.event("SessionStart", source="startup"))
    box.cli("gc", env={**ago(-31), "AGENT_MEDIA_RETENTION_DAYS": "30"})
    assert sorted(box.project.glob("[ck]*/*")) == sorted(theirs)


def test_rm_leaves_no_picture_of_it(talk, box):
    asset_id = talk.capture(b64(png(900, 700)))
    talk.pre(MCP_TOOL, {"file": f"agent-media:{asset_id}/path"})
    box.cli("gallery")
    assert len(list(box.store.rglob("*.[pj]*g"))) == 3
    box.cli("rm", asset_id)
    assert list(box.store.rglob("*.[pj]*g")) == []


def in_conversation(name):
    return {"CLAUDE_CODE_SESSION_ID": name}


@pytest.mark.parametrize("command", [["pin"], ["name", "hero"]], ids=["pin", "name"])
def test_what_a_person_keeps_is_usable_in_its_project(talk, box, command):
    asset_id = talk.capture(b64(PNG))
    other = box.file("../other/.git", "").parent
    assert f"agent-media pin {asset_id}" in box.error("cat", asset_id, env=in_conversation("next"))
    box.cli(command[0], asset_id, *command[1:], cwd=other)
    for word in (asset_id, *command[1:]):
        assert box.cli("cat", word, env=in_conversation("next")).stdout == PNG
        box.error("cat", word, env=in_conversation("next"), cwd=other)


@pytest.mark.parametrize("leaves_link", [False, True])
def test_pin_brings_an_asset_into_a_renamed_project(talk, box, leaves_link):
    captured = talk.capture(b64(png(seed=1)))
    box.cli("add", "--name", "logo", box.file("logo.png", PNG))
    old, box.project = box.project, box.project.rename(box.home / "renamed")
    if leaves_link:
        old.symlink_to(box.project)
    inside, elsewhere = in_conversation("next"), box.file("../other/.git", "").parent
    for word in "logo", captured:
        assert f"agent-media pin {word}" in box.error("cat", word, env=inside)
        box.cli("pin", word)
        assert box.cli("cat", word, env=inside).stdout
        box.error("cat", word, env=inside, cwd=elsewhere)
    assert [each["name"] for each in box.json("ls", env=inside)] == ["logo", None]
    assert "already means" in box.error("name", captured, "logo")
    box.cli("unpin", "logo")
    box.error("cat", "logo", env=inside)


def test_a_model_cannot_share_by_pinning(talk, box):
    asset_id = talk.capture(b64(PNG))
    box.cli("pin", asset_id, env=in_conversation(SESSION))
    box.error("cat", asset_id, env=in_conversation("next"))


def test_a_project_can_share_all_that_it_captures(talk, box):
    asset_id = talk.capture(b64(PNG))
    sharing = {**in_conversation("next"), "AGENT_MEDIA_SHARE": "project"}
    assert box.cli("cat", asset_id, env=sharing).stdout == PNG
    assert box.json("ls", env=sharing, cwd=box.file("../other/.git", "").parent) == []


def test_an_asset_of_format_1_takes_the_project_where_it_is_pinned(box):
    shutil.copytree(ROOT / "tests/fixtures/store-1", box.store)
    (asset,) = [each for each in box.json("ls") if each["sha256"] and not each["project"]][:1]
    box.cli("pin", asset["asset_id"])
    assert box.cli("cat", asset["asset_id"], env=in_conversation("next")).stdout


def test_search_by_file_name_hint_and_project(talk, box):
    for seed, name in enumerate(["Q3 sales chart.png", "登录页面.png", "Отчёт.png"]):
        box.cli("add", box.file(name, png(seed=seed + 1)))
    given = {"url": "https://ann:hunter2@shop.test/cart?token=abc#frag", "prompt": "A red fox"}
    talk.post(MCP_TOOL, [text_block(b64(PNG))], given)

    def names(*words):
        return [each["file_name"] or each["hint"] for each in box.json("ls", *words)]

    assert names("SALES", "q3") == ["Q3 sales chart.png"] and names("sales", "fox") == []
    assert names("登录") == ["登录页面.png"] and names("отЧЁТ") == ["Отчёт.png"]
    assert names("fox") == ["https://shop.test/cart A red fox"]
    assert len(names("home/project")) == 4 and len(names("png", "--limit=2")) == 2
    assert b"hunter2" not in b"".join(path.read_bytes() for path in box.store.glob("index*"))
    with serve(box) as client:
        found = json_of(client.call("list_media", query="登录"))["assets"]
    assert [each["file_name"] for each in found] == ["登录页面.png"]
