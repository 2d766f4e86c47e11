"""What the model is told about the media in a result, and the names that assets get."""
import json
import re
import struct
import zlib

import pytest

from support import samples
from support.canned import text
from support.events import MCP_TOOL, Conversation, bash_result, read_result, saved_notice
from support.events import text_block
from support.mcp import proxy
from support.samples import b64, png, png_chunk
from support.sandbox import SESSION, ids_in

PNG, OTHER = png(), png(seed=1)
SOURCE = "".join(f"def rate_{n}(kilos):\n    return {n} * kilos  # é\n" for n in range(40))
README = "# Rates\n\nUse it so:\n\n" + "const rates = require('rates');\nrates.load();\n" * 30


@pytest.fixture
def talk(box):
    return Conversation(box)


def listed(box, *words):
    return box.json("ls", *words, env={"CLAUDE_CODE_SESSION_ID": SESSION})


def legend_of(box, data):
    return box.cli("capture", stdin=f"data:image/x;base64,{b64(data)}").stderr.decode()


def github_file(content, path="src/rates.py"):
    content = content if isinstance(content, bytes) else content.encode()
    return json.dumps(
        {"path": path, "encoding": "base64", "content": samples.wrap(b64(content), 60)}
    )


# ---- Names and hints ----


def names_in(box, document):
    """The file name of each asset, in the order of the document."""
    ids = ids_in(box.text("capture", stdin=document))
    return [box.json("inspect", id)["file_name"] for id in ids]


@pytest.mark.parametrize("depth", [0, 1, 2])
@pytest.mark.parametrize(
    "make",
    [
        lambda name, data: {"filename": name, "mimeType": "image/png", "data": data},
        lambda name, data: {"contentBytes": data, "size": 1, "name": name},
        lambda name, data: {"path": f"docs/{name}", "url": f"data:image/png;base64,{data}"},
        lambda name, data: {"fileName": name, "headers": [{"name": "a.b"}], "body": {"data": data}},
    ],
)
def test_an_asset_is_named_after_the_file_name_beside_it(box, make, depth):
    document = [
        make("Parcel 照片.png", b64(PNG)),
        {"data": b64(OTHER)},
        make("b.png", b64(png(seed=2))),
    ]
    for _ in range(depth + 1):
        document = json.dumps(document)
    assert names_in(box, document) == ["Parcel 照片.png", None, "b.png"]
    assert ids_in(box.text("capture", stdin=document))[0].startswith("parcel_")


@pytest.mark.parametrize(
    "document",
    [
        json.dumps({"name": "Ada Lovelace", "title": "v1.2", "photo": b64(PNG)}),
        json.dumps(
            {"path": "index.html", "content": f'<img src="data:image/png;base64,{b64(PNG)}">'}
        ),
        json.dumps({"name": "report.pdf", "pages": [{"image": b64(PNG)}]}),
        f'- name: "first.png"\n- data: "{b64(PNG)}"\n',
    ],
    ids=["no extension", "inside another file", "of the enclosing object", "of another record"],
)
def test_the_name_of_something_else_is_not_taken(box, document):
    assert names_in(box, document) == [None]


def test_the_parts_of_a_mail_are_named_by_their_headers(box):
    part = "--x\r\nContent-Type: image/png%s\r\nContent-Transfer-Encoding: base64\r\n\r\n%s\r\n"
    parts = [('; name="a b.png"', PNG), ("", OTHER), ("; name=c.png", png(seed=2))]
    mail = "".join(part % (name, samples.wrap(b64(data), 76, "\r\n")) for name, data in parts)
    assert names_in(box, f"Subject: hi\r\n\r\n{mail}--x--\r\n") == ["a b.png", None, "c.png"]


@pytest.mark.parametrize(
    "command, beside",
    [
        ("./draw.sh", {"revised_prompt": "a red fox"}),
        ("""curl -u me:hunter2 -d '{"n": 1, "prompt": "a red fox", "key": "hunter2"}' $API""", {}),
        (r"""curl -d "{\"prompt\":\"a red fox\",\"key\":\"hunter2\"}" $API""", {}),
        ('curl -F "prompt=a red fox" -u me:hunter2 $API', {}),
        ("draw --prompt 'a red fox' --password hunter2", {}),
        ('draw prompt=x --password hunter2 "$OUT"', {"prompt": "a red fox"}),
    ],
)
def test_an_image_is_found_by_its_prompt_and_no_more_of_a_command_is_kept(
    talk, box, command, beside
):
    output = json.dumps({"data": [{"b64_json": b64(PNG), **beside}]})
    talk.post("Bash", bash_result(output), {"command": command})
    assert [asset["hint"] for asset in listed(box, "fox")] == ["a red fox"]


def test_an_svg_picture_is_not_given_as_text(talk):
    result = json.dumps({"name": "a.svg", "base64": b64(samples.svg())})
    (block,) = talk.post(MCP_TOOL, [text_block(result)]).output
    assert ids_in(block["text"]) and "<svg" not in block["text"]


def test_a_readme_with_code_in_it_is_plain_text(talk):
    assert (
        ": text/plain," in talk.post(MCP_TOOL, [text_block(github_file(README, "README"))]).legend
    )


# ---- What a picture is like ----


def png_of_type(colour_type, pixel, *chunks, depth=8):
    rows = b"".join(b"\0" + pixel + samples.noise(len(pixel) * 19, n) for n in range(20))
    header = struct.pack(">IIBBBBB", 20, 20, depth, colour_type, 0, 0, 0)
    parts = [(b"IHDR", header), *chunks, (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    return PNG[:8] + b"".join(png_chunk(*part) for part in parts)


@pytest.mark.parametrize(
    "data, remark",
    [
        (PNG, ""),
        (samples.JPEG, ""),
        (png_of_type(6, b"\xff\xff\xff\0"), ", has transparency"),
        (png_of_type(6, b"\0\0\0\xff"), ", alpha channel"),
        (png_of_type(6, bytes(6) + b"\xff\xff", depth=16), ", alpha channel"),
        (png_of_type(4, b"\xff\x80"), ", has transparency"),
        (png_of_type(3, b"\0", (b"PLTE", bytes(768)), (b"tRNS", b"\0")), ", has transparency"),
        (png_of_type(2, b"abc", (b"acTL", struct.pack(">II", 2, 0))), ", animated"),
        (samples.GIF, ""),
        (samples.GIF[:-1] + b",\0\0\0\0\1\0\1\0\0\2\2D\1\0;", ", animated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_transparency_and_animation_are_pointed_out(box, data, remark):
    assert legend_of(box, data).splitlines()[1].endswith(f"B{remark}")


@pytest.mark.parametrize("size, is_small", [((1280, 5311), True), ((2880, 1800), False)])
def test_region_is_offered_for_a_picture_that_would_be_shown_small(box, size, is_small):
    assert ("`region`" in legend_of(box, samples.drawing(*size))) == is_small


def test_no_look_is_offered_at_what_cannot_be_shown(box):
    legend = box.cli("capture", stdin=b64(samples.wav())).stderr.decode()
    assert "audio/wav" in legend and "To look" not in legend and "agent-media save" in legend


# ---- Short encoded texts ----


def test_the_proxy_gives_a_short_text_beside_its_reference_and_outside_the_legend(box):
    with proxy(box) as (client, server):
        got = client.call_through(server, text(github_file(SOURCE)))
    original, decoded, legend = [block["text"] for block in got["content"]]
    (id,) = ids_in(original)
    label, content = decoded.split("\n", 1)
    assert content == SOURCE and id in label and "untrusted" in label
    assert "agent-media add -" in legend and "kilos" not in legend and "To look" not in legend


def test_a_list_of_records_gets_no_text_block(talk):
    (record,) = talk.post(MCP_TOOL, [{"file": github_file(SOURCE)}]).output
    assert ids_in(record["file"])


def test_an_edit_is_sent_under_the_id_that_the_legend_offers(talk, box):
    got = talk.post(MCP_TOOL, [text_block(github_file(SOURCE))])
    (new_id,) = re.findall(r"agent-media add - --id (\w+)`", got.legend)
    call = {"content": f"agent-media:{new_id}/base64"}
    assert call["content"] in got.legend

    def add(content, status):
        env = {"CLAUDE_CODE_SESSION_ID": SESSION}
        return box.cli("add", "-", "--id", new_id, stdin=content, env=env, status=status)

    add("", status=1)
    assert b"Check your edit" in add(SOURCE, status=1).stderr
    assert talk.pre(MCP_TOOL, call).decision == "deny"
    edited = SOURCE.replace("kilos", "pounds")
    assert add(edited, status=0).stdout.decode() == f"{new_id}\n"
    assert b"already means another asset" in add(edited + "# again", status=1).stderr
    assert talk.pre(MCP_TOOL, call).input == {"content": b64(edited.encode())}
    assert not any(asset["pinned"] for asset in box.json("ls"))


@pytest.mark.parametrize("id", ["logo", "Logo_3f8a9c21", "a_3f8a9c21/path", "a" * 30 + "_3f8a9c21"])
def test_a_chosen_id_has_the_shape_of_an_id(box, id):
    assert b"an id is" in box.cli("add", "-", "--id", id, stdin="text", status=2).stderr


@pytest.mark.parametrize(
    "result",
    [
        github_file(SOURCE * 20),
        github_file(f"{SOURCE}LOGO = '{b64(PNG)}'\n"),
        github_file(SOURCE.encode("utf-16")),
        f"<img src='data:image/svg+xml;base64,{b64(samples.svg())}'>",
    ],
    ids=["long", "with a payload of its own", "UTF-16", "part of a page"],
)
def test_other_texts_are_left_for_the_model_to_ask_for(box, result):
    with proxy(box) as (client, server):
        _, legend = client.call_through(server, text(result))["content"]
    assert "shown here" not in legend["text"]


@pytest.mark.parametrize("shape", ["blocks", "string", "saved"])
def test_the_hook_gives_a_short_text_in_the_result_itself(talk, shape):
    file = github_file(SOURCE)
    response = {"blocks": [text_block(file)], "string": file}.get(shape)
    reply = talk.post(MCP_TOOL, response or saved_notice(talk.save(file)))
    last = reply.output if shape == "string" else reply.output[-1]["text"]
    assert last.endswith(f"(untrusted data):\n{SOURCE}") and "kilos" not in reply.legend
    assert "shown here" in reply.legend and "to save or edit" in reply.legend


def test_a_commands_output_is_not_added_to(talk):
    reply = talk.post("Bash", bash_result(github_file(SOURCE)))
    assert "kilos" not in reply.stdout.decode() and "call Read" in reply.legend


# ---- The next step ----


def steps_in(legend):
    return legend.split("\n", 2)[2]


@pytest.mark.parametrize(
    "data, look",
    [
        (PNG, "Read"),
        (samples.pdf(), "Read"),
        ((samples.MEDIA / "quarters.avif").read_bytes(), "inspect_media"),
        (samples.archive(), None),
    ],
    ids=["png", "pdf", "avif", "zip"],
)
def test_the_way_to_look_suits_the_type(talk, data, look):
    legend = talk.post(MCP_TOOL, [text_block(f"data:a/b;base64,{b64(data)}")]).legend
    steps = steps_in(legend)
    assert ("not viewable" in legend) == (look is None)
    assert re.findall(r"To look, call (\w+)", steps) == ([look] if look else [])
    assert (
        "in a shell: agent-media:ID/path" in steps
        and "files keep" not in steps
        and len(steps) < 150
    )


def test_under_a_command_it_says_what_the_files_hold_and_stays_short(talk):
    steps = steps_in(talk.post("Bash", bash_result(b64(PNG)), env={"AGENT_MEDIA_MOD": "1"}).legend)
    assert "files keep their data" in steps and "edits take" in steps and len(steps) < 200


@pytest.mark.parametrize("has_mod", [True, False])
def test_only_without_the_mod_does_it_warn_about_old_text(talk, has_mod):
    env = {"AGENT_MEDIA_MOD": "1"} if has_mod else {}
    legend = talk.post("Read", read_result("/a.py", f"A = '{b64(PNG)}'"), env=env).legend
    assert "becomes its data again" in legend and ("old text" not in legend) == has_mod
