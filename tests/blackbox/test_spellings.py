"""Bytes that are not media, that are declared in other ways, or that are not base64."""
import json
import re
from pathlib import Path

import pytest

from support.encodings import CASES, GZIP, NOISE, PNG, SOURCE, WASM, buffer, mail
from support.events import MCP_TOOL, Conversation, bash_result
from support.samples import JPEG, b64, b64url, noise, png
from support.spellings import nested

ANY_REFERENCE = r"agent-media:(\w+)/([a-z0-9-]+)"


@pytest.fixture
def talk(box):
    return Conversation(box)


@pytest.mark.parametrize("name", CASES)
def test_it_is_captured_and_written_back(talk, box, name):
    text, data, form = CASES[name]
    path = box.file("a", text)
    seen = talk.read(path)
    ((asset_id, found_form),) = re.findall(ANY_REFERENCE, seen)
    assert (talk.bytes_of(asset_id), found_form) == (data, form) and len(seen) < 700
    assert talk.write(path, seen) == text
    assert talk.clean(nested(text, 1)) == nested(seen, 1)


@pytest.mark.parametrize("name", ["twice", "hex", "buffer"])
def test_another_file_or_tool_gets_the_same_spelling(talk, box, name):
    text = CASES[name][0]
    seen = talk.clean(text)
    assert talk.write(box.project / "copy.json", seen) == text
    assert talk.pre(MCP_TOOL, json.loads(seen)).input == json.loads(text)
    assert talk.pre(MCP_TOOL, {"body": seen}).input == {"body": text}
    assert box.text("expand", stdin=seen) == text


def test_wrapped_hex_that_moves_becomes_one_line(talk, box):
    path = box.file("a.rtf", CASES["rtf"][0])
    reference = re.search(ANY_REFERENCE, talk.read(path))[0]
    assert talk.write(path, f"X'{reference}'") == f"X'{PNG.hex()}'"


def test_an_edit_can_remove_a_buffer(talk, box):
    text = CASES["buffer"][0]
    path = box.file("a.json", text)
    edit = {"file_path": str(path), "old_string": talk.read(path)[1:-1], "new_string": ""}
    assert talk.pre("Edit", edit).input["old_string"] == text[1:-1]


def test_quoted_printable_at_every_alignment(talk, box):
    for shift in range(76):
        text = mail(f'<p>{"x" * shift}</p><img src="data:image/png;base64,{b64(PNG)}">')
        path = box.file("a.eml", text)
        seen = talk.read(path)
        assert talk.bytes_of(re.search(ANY_REFERENCE, seen)[1]) == PNG and len(seen) < 500
        assert talk.write(path, seen) == text


def test_quoted_printable_keeps_its_alphabet(talk):
    spelling = b64(PNG).translate(str.maketrans("+/", "-_"))
    text = mail(f'<img src="data:image/png;base64,{spelling}">')
    seen = talk.post("Bash", bash_result(text)).output["stdout"]
    sent = talk.pre("mcp__mail__send", {"body": seen}).input["body"]
    assert f"data:image/png;base64,{spelling}" in sent


def test_encoded_text_stays_out_of_the_legend_which_says_how_to_read_it(talk):
    legend = talk.post("Bash", bash_result(CASES["github"][0])).legend
    assert "To look, call Read" in legend and "step_" not in legend


@pytest.mark.parametrize("data", [png(60, 50), JPEG * 4, WASM], ids=["png", "jpeg", "wasm"])
def test_a_binary_file_printed_as_text_becomes_a_note(talk, data):
    printed = data.decode("utf-8", "replace")
    seen = talk.post("Bash", bash_result(f"before\n{printed}\n3 tests failed\n")).output["stdout"]
    assert seen.startswith("before\n") and seen.endswith("\n3 tests failed\n") and len(seen) < 600
    assert "printed as text" in seen and "open the file" in seen
    kept = Path(re.search(r"kept in (\S+)\. ", seen)[1]).read_bytes().decode()
    assert kept in printed and len(kept) > len(printed) - 200


LEFT_ALONE = {
    "hashes": "\n".join(noise(32, n).hex() for n in range(200)),
    "modulus": noise(1024).hex().upper(),
    "cut-hex": PNG.hex()[:3000],
    "numbers": json.dumps(list(NOISE)),
    "buffer-of-noise": buffer(NOISE),
    "latin-1": ("Größe für Übermaß\n" * 300).encode("latin-1").decode("utf-8", "replace"),
    "gbk": ("图片已经保存到本地。\n" * 300).encode("gbk").decode("utf-8", "replace"),
    "utf-16": ("plain words\n" * 300).encode("utf-16").decode("utf-8", "replace"),
    "colours": "\x1b[31mfail\x1b[0m\x1b[2K\r" * 500,
    "find-print0": "".join(f"./src/file_{n}.c\0" for n in range(300)),
    "cursor": json.dumps({"next_cursor": b64url(GZIP)}),
    "secret": json.dumps({"encoding": "base64", "secret": b64(NOISE)}),
    "short": json.dumps({"encoding": "base64", "value": b64(noise(700))}),
    "undeclared-text": b64(SOURCE),
}


@pytest.mark.parametrize("name", LEFT_ALONE)
def test_what_is_neither_declared_nor_proven_stays(talk, name):
    assert talk.post("Bash", bash_result(LEFT_ALONE[name])).stdout == b""


@pytest.mark.parametrize(
    "unit",
    [
        "89504e470d0a1a0a" * 4 + "\n",
        '{"type":"Buffer","data":[1,',
        "\0\ufffd",
        b64(GZIP)[:76] + "=\n",
    ]
    + ['"encoding":"base64","a":"' + "A" * 300 + '",', "<data>" + "A" * 64]
    + ["%PDF-stream\0", "\\u%PDF-stream\0\1 "],
    ids=["hex", "buffer", "nul", "gzip", "encoding", "element", "pdf", "pdf-after-backslash"],
)
def test_a_payload_after_a_flood_is_still_found(talk, unit):
    seen = talk.clean(unit * (1_000_000 // len(unit)) + "\n\nThe end. " + b64(PNG))
    assert talk.bytes_of(re.findall(ANY_REFERENCE, seen)[-1][0]) == PNG
