"""scrub on blocks that the API would refuse, and on Codex's conversations."""
import json
import re
import sqlite3

import pytest

from support.blocks import BROKEN, GOOD, REPAIRABLE, UNSUITABLE, anthropic_block
from support.canned import data_uri
from support.samples import b64, png
from support.sandbox import SESSION
from support.transcripts import assistant, image_block, lines, path_of, result, user

PNG = png()
THOUGHT = {"type": "thinking", "thinking": b64(PNG), "signature": "signed"}
REFUSED = {name: (b64(data), mime) for name, (data, mime, _) in {**BROKEN, **UNSUITABLE}.items()}


@pytest.fixture(autouse=True)
def write_guard(box):
    """Without one, scrub refuses to turn text into references."""
    box.cli("install", "claude-code", "codex", "--guard-only", env={"PATH": ""})


def scrubbed(box, *entries, flags=()):
    """The report, and the entries afterwards."""
    path = box.file(path_of(box), lines(*entries))
    report = box.text("scrub", "--write", *flags)
    return report, [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("flags", [[], ["--images", "--keep=9"], ["--images", "--keep=0"]], ids=str)
def test_every_refused_block_is_replaced_and_its_line_named(box, flags):
    bad = [user([anthropic_block(*block)]) for block in REFUSED.values()]
    report, entries = scrubbed(box, user("hello"), *bad, flags=flags)
    assert all(entry["message"]["content"][0]["type"] == "text" for entry in entries[1:])
    assert "line 2" in report.lower()
    [again] = box.json("scrub", f"{path_of(box)}")
    assert again["refused"] == []


def test_what_can_be_repaired_stays_a_picture(box):
    blocks = [anthropic_block(data, mime) for data, mime, _, _ in REPAIRABLE.values()]
    good = [anthropic_block(*GOOD[name]) for name in ("png", "jpeg-and-more", "pdf")]
    _, (repaired, untouched) = scrubbed(box, user(blocks), user(good))
    assert repaired == user([anthropic_block(*right[2:]) for right in REPAIRABLE.values()])
    assert untouched == user(good)


@pytest.mark.parametrize("count, kind", [(20, "image"), (21, "text")])
def test_a_large_image_goes_once_over_twenty_remain(box, count, kind):
    others = [result([image_block(png(seed=n))]) for n in range(count - 1)]
    _, entries = scrubbed(box, user([image_block(png(2001, 1))]), *others)
    assert entries[0]["message"]["content"][0]["type"] == kind and entries[1:] == others


def test_thinking_is_never_changed_but_its_loss_is_told(box):
    report, entries = scrubbed(box, assistant(THOUGHT), result(b64(PNG)), assistant(THOUGHT))
    assert entries[0] == entries[2] == assistant(THOUGHT) and "thinking" in report


def rollout(box, *items, **meta):
    head = {"type": "session_meta", "payload": {"id": SESSION, "cwd": str(box.project), **meta}}
    entries = [{"type": "response_item", "payload": item} for item in items]
    name = f"../.codex/sessions/2026/01/31/rollout-2026-01-31T09-00-00-{SESSION}.jsonl"
    return box.file(name, lines(head, *entries))


def prompt(url):
    return {
        "type": "message",
        "role": "user",
        "content": [{"type": "input_image", "image_url": url}],
    }


def test_in_codex_no_reference_stands_for_a_url(box):
    output = {"type": "function_call_output", "call_id": "a", "output": f"made {b64(png(seed=1))}"}
    path = rollout(box, prompt(data_uri(PNG)), output, prompt("agent-media:a_12345678/data-uri"))
    box.cli("scrub", "--write")
    assert re.findall(r'"image_url":"(.*?)"', path.read_text()) == [data_uri(PNG)]
    box.cli("scrub", "--write", "--images", "--keep=0")
    assert "image_url" not in path.read_text()
    ids = [each["asset_id"] for each in box.json("ls", env={"CODEX_SESSION_ID": SESSION})]
    assert len(ids) == 2 and all(each in path.read_text() for each in ids)


def test_a_rollout_that_is_addressed_by_offset_keeps_its_line_lengths(box):
    path = rollout(box, prompt(data_uri(PNG)), history_mode="paginated")
    before = path.read_bytes()
    box.cli("scrub", "--write", "--images", "--keep=0")
    after = path.read_bytes()
    assert list(map(len, after.split(b"\n"))) == list(map(len, before.split(b"\n")))
    assert b"[private image" in after


@pytest.mark.parametrize("obstacle", [None, "old index", "fork"])
def test_a_rollout_shrinks_only_if_every_offset_into_it_can_be_dropped(box, obstacle):
    path = rollout(box, prompt(data_uri(PNG)), history_mode="paginated")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    size = path.stat().st_size
    if obstacle == "fork":
        fork = {"id": "fork", "history_base": {"thread_id": SESSION}}
        box.file(path.with_name("fork.jsonl"), lines({"type": "session_meta", "payload": fork}))
    index = sqlite3.connect(path.parents[4] / "thread_history_1.sqlite", isolation_level=None)
    tables = ["thread_items", "thread_turns", "thread_history_projection_state"]
    rows = [(SESSION, size - (obstacle == "old index")), ("another", size)]
    for table in tables:
        index.execute(f"CREATE TABLE {table}(thread_id TEXT, next_rollout_byte_offset INTEGER)")
        index.executemany(f"INSERT INTO {table} VALUES(?, ?)", rows)

    box.cli("scrub", "--write", "--images", "--keep=0", path)
    after = path.read_bytes()
    assert b"[private image" in after and after.count(b"\r\n") == 2
    assert len(after) == size if obstacle else len(after) < size
    for table in tables:
        left = index.execute(f"SELECT * FROM {table}").fetchall()
        assert left == (rows if obstacle else rows[1:])
    index.close()


def test_an_unknown_format_is_left_as_it_is(box):
    text = lines({"role": "user", "parts": [{"image_url": data_uri(PNG)}]})
    path = box.file("other.jsonl", text)
    assert "not a Claude Code or Codex" in box.error("scrub", "--write", "--scope=s", path)
    assert path.read_text() == text
