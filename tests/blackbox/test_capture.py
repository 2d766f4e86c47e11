"""What counts as media, and where it starts and ends."""
import json
import random
import re

import pytest

from support.events import MCP_TOOL, Conversation, bash_result, text_block
from support.formats import FORMATS
from support.samples import GIF, JPEG, b64, b64url, noise, png, svg, wrap
from support.sandbox import REFERENCE, ids_in
from support.spellings import HEADERS, JOINTS, QUOTED_SPELLINGS, SPELLINGS, SURROUNDINGS, nested

PNG, OTHER = png(align=1), png(seed=1, align=0)
NOISE = noise(3000)
LONG_RUN = re.compile(r"[A-Za-z0-9+/]{60}")


@pytest.fixture
def talk(box):
    return Conversation(box)


def assert_captured(talk, *parts):
    """Text stays as it is, and each (bytes, spelling) becomes a reference to those bytes."""
    text = "".join(part if isinstance(part, str) else part[1] for part in parts)
    pattern = "".join(re.escape(part) if isinstance(part, str) else REFERENCE for part in parts)
    cleaned = talk.clean(text)
    match = re.fullmatch(pattern, cleaned)
    assert match, cleaned[:400]
    payloads = [part[0] for part in parts if not isinstance(part, str)]
    assert [talk.bytes_of(asset_id) for asset_id in match.groups()] == payloads


def bare(data):
    return (data, b64(data))


def exactly_filling_lines(seed):
    return next(p for p in (png(20 + n, 9, seed, align=0) for n in range(500)) if len(p) % 57 == 0)


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_proves_itself(talk, box, name):
    data, mime, size = FORMATS[name]
    asset_id = talk.capture(f"result {b64(data)} end")
    facts = box.json("inspect", asset_id)
    assert (facts["mime"], facts["width"], facts["height"]) == (mime, *(size or (None, None)))
    assert talk.bytes_of(asset_id) == data


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_format_in_a_spelling(talk, name):
    texts = [f"a {SPELLINGS[name](data)}\nnext word." for data, _, _ in FORMATS.values()]
    plain = talk.clean("\n".join(f"a {b64(data)}\nnext word." for data, _, _ in FORMATS.values()))
    assert len(ids_in(plain)) == len(FORMATS)
    cleaned = talk.clean("\n".join(texts))
    assert ("/base64url" in cleaned) == ("url-safe" in name)
    assert cleaned.replace("/base64url", "/base64") == plain


@pytest.mark.parametrize("name", QUOTED_SPELLINGS)
@pytest.mark.parametrize("depth", [0, 1, 2])
def test_a_payload_split_over_strings_becomes_one(talk, name, depth):
    key = f"agent-media:{talk.capture(b64(PNG))}/base64"
    page = '{"image/png": ["%s"], "text/plain": ["<Figure>"]}'
    assert talk.clean(nested(page % QUOTED_SPELLINGS[name](PNG), depth)) == nested(
        page % key, depth
    )


@pytest.mark.parametrize("name", JOINTS)
@pytest.mark.parametrize("width", [76, 400])
def test_pieces_that_make_a_whole_file_become_one(talk, box, name, width):
    before, gap, after = JOINTS[name]
    width = 76 if name == "psql" else width
    for data in (PNG, OTHER, JPEG):
        text = before + wrap(b64(data), width, gap) + after
        assert_captured(talk, before, (data, wrap(b64(data), width, gap)), after)
        assert talk.write(box.file("page", text), talk.clean(text)) == text
        has_words = name in ("html", "statements", "log")
        assert (talk.read(box.project / "page") == text) == has_words


def test_a_warning_between_two_pieces_stays(talk):
    text = b64(PNG)
    assert "\nwarning: low disk\n" in talk.clean(f"{text[:2000]}\nwarning: low disk\n{text[2000:]}")


def test_pieces_under_different_keys_stay_apart(talk):
    text = b64(PNG)
    cleaned = talk.clean(json.dumps({"head": text[:2000], "tail": text[2000:]}))
    assert list(json.loads(cleaned)) == ["head", "tail"]


@pytest.mark.parametrize("before", ["\x1b[1;32m", "\x1b[K", "screenshot", "data:image/png;base64"])
def test_a_payload_against_a_colour_or_a_word(talk, before):
    assert_captured(talk, before, bare(PNG), "\x1b[0m")


@pytest.mark.parametrize("seed", range(8))
def test_text_around_a_payload_never_changes(talk, seed):
    rng = random.Random(seed)
    files = [png(rng.randrange(9, 30), 9, seed, n % 3) for n in range(12)] + [JPEG, GIF]
    ids = ids_in(talk.clean("; ".join(map(b64, files))))
    for _ in range(25):
        text = expected = ""
        for _ in range(6):
            index, header = rng.randrange(len(files)), rng.choice(HEADERS)
            before, after = rng.choice(SURROUNDINGS)
            name = rng.choice([n for n in SPELLINGS if "url-safe" not in n or after != "-->"])
            form = "base64url" if "url-safe" in name else "base64"
            is_exact = header == "data:image/png;base64," and index < 12 and form == "base64"
            key = f"agent-media:{ids[index]}/data-uri"
            key = key if is_exact else f"{header}agent-media:{ids[index]}/{form}"
            text += f"{before}{header}{SPELLINGS[name](files[index])}{after}.\n"
            expected += f"{before}{key}{after}.\n"
        depth = rng.randrange(3)
        assert talk.clean(nested(text, depth)) == nested(expected, depth)


def test_none_of_100000_random_tokens_is_media(talk, box):
    """Half of them start with a real signature, and all are long enough."""
    rng = random.Random(1)
    signatures = [b"\xff\xd8\xff", b"\xff\xfb\x90", b"BM", b"ID3", b"GIF8", b"\x89PNG", b"RIFF"]
    signatures += [b"OggS", b"fLaC", b"%PDF", b"wOFF", b"\xff\xf1", b"\0\0\1\0", b"II*\0", b"PK"]
    keys = ["token", "data", "nextCursor", "signature", "content", "embedding", "value"]
    for _ in range(10):
        items = []
        for _ in range(10000):
            data = rng.choice([b"", rng.choice(signatures)]) + rng.randbytes(rng.randint(192, 900))
            items.append({rng.choice(keys): rng.choice([b64, b64url])(data)})
        assert talk.post(MCP_TOOL, [text_block(json.dumps(items))]).stdout == b""
    assert not box.store.exists()


@pytest.mark.parametrize(
    "margin", ["+", "-", "> ", "# ", "{n}:", "{n:6}\t", "{n:4}→", "a/b.txt:{n}:", "web_1  | "]
)
@pytest.mark.parametrize("width", [76, 400])
def test_wrapped_lines_with_a_margin(talk, margin, width):
    lines = [margin.format(n=n) + line for n, line in enumerate(wrap(b64(PNG), width).split(), 95)]
    output = talk.post(
        "Bash", bash_result("\n".join([*lines, margin.format(n=200) + "end"]))
    ).output
    (asset_id,) = ids_in(output["stdout"])
    key = f"agent-media:{asset_id}/base64"
    assert output["stdout"] == f"{margin.format(n=95)}{key}\n{margin.format(n=200)}end"
    assert talk.bytes_of(asset_id) == PNG


@pytest.mark.parametrize("first", ["", '<img src="data:image/png;base64,', "data:;base64,\n"])
@pytest.mark.parametrize("marks", ["++", "--", " +", " -"])
def test_a_diff_of_wrapped_base64(talk, first, marks):
    """The first mark is that of the line where the data URI opens."""
    head, *lines = (first + wrap(b64(PNG), 76)).split("\n")
    if marks[0] == " " and not first.endswith("\n"):
        marks = marks[1] * 2
    diff = f"@@ -0,0 +1,66 @@\n{marks[0]}{head}" + "".join(f"\n{marks[1]}{line}" for line in lines)
    cleaned = talk.clean(diff + "\n+<p>end</p>")
    assert cleaned.endswith("\n+<p>end</p>") and talk.bytes_of(*ids_in(cleaned)) == PNG


@pytest.mark.parametrize("column", [0, 3, 30, 50, 53, 54])
def test_a_folded_page_whose_first_line_is_short(talk, column):
    head = "x" * column + "data:image/png;base64,"
    folded = wrap(head + b64(PNG), 76)
    shown = column if column < 54 else len(head + "\n")  # a line end after the header stays
    assert_captured(talk, folded[:shown], (PNG, folded[shown:]), "\nDone")


@pytest.mark.parametrize("following", ["done", "OK", "2024", "a" * 76, "key=value", "aGVsbG8="])
def test_the_line_after_a_full_last_line_stays(talk, following):
    data = exactly_filling_lines(0)
    assert_captured(talk, (data, wrap(b64(data), 76)), "\n" + following)


@pytest.mark.parametrize("filler", [b"\0", b"\xaa", b"\x55", b"\xff"])
def test_a_last_line_of_filler_is_no_word(talk, filler):
    data = noise(570) + filler * 6
    assert_captured(talk, (data, "data:audio/pcm;base64," + wrap(b64(data), 76)), "\ndone")


def test_files_printed_one_after_another(talk):
    first, second = exactly_filling_lines(0), exactly_filling_lines(1)
    parts = [(data, wrap(b64(data), 76)) for data in (first, second, PNG)]
    assert_captured(talk, parts[0], "\n", parts[1], "\n", parts[2], "\n")
    assert_captured(talk, bare(OTHER), "\n", bare(png(seed=2, align=0)), " ", bare(PNG), bare(GIF))


@pytest.mark.parametrize("word", ["/next", "and", "+x"])
def test_a_word_that_touches_an_unpadded_file_stays(talk, word):
    assert_captured(talk, bare(OTHER), word)


def test_bytes_after_the_end_of_a_file_are_part_of_it(talk):
    for data in (JPEG + noise(500), PNG + bytes(200)):
        assert_captured(talk, bare(data), " x")
        assert_captured(talk, (data, wrap(b64(data), 76)), "\nx")


@pytest.mark.parametrize(
    "before, after",
    [
        ('{"b64_json":"', '"}'),
        ('{"imageBase64": "', '"}'),
        ("audio_base64: ", "\nrate: 8000"),
        ("Image(base64_image=b'", "')"),
        ("<image_base64>", "</image_base64>"),
        ('{"mime_type":"audio/pcm","data":"', '"}'),
        ('{"data":"', '","n":{"a":1},"mimeType":"application\\/octet-stream"}'),
        ('{\\"contentType\\":\\"image/x-raw\\",\\"contentBytes\\":\\"', '\\"}'),
        ('{"mime_type":"audio/pcm","delta":"', '"}'),
        ('{"type":"audio","data":"', '"}'),
        ('{"image/x-exr": "', '"}'),
        ("`data:${type};base64,", "`"),
        ('{"dataBase64":"', '"}'),
        ('{"name":"a.bin","contentBytes":"', '"}'),
    ],
)
def test_declared_bytes_are_stored_whatever_they_are(talk, before, after):
    assert_captured(talk, before, bare(NOISE), after)


@pytest.mark.parametrize(
    "text",
    [
        '{"mimeType":"image/png","nextPageToken":"%s"}',
        '{"contentType":"image/png","attachmentId":"%s"}',
        '[{"mimeType":"image/png"},{"data":"%s"}]',
        '{"icon":{"mimeType":"image/png"},"data":"%s"}',
        '{"mimeType":"text/plain","data":"%s"}',
        '{"mimeType":"application/json","content":"%s"}',
        '{"body":{"data":"%s"}}',
        '{"mimeType":"image/png","photoReference":"%s"}',
        '{"mimeType":"image/png","image_embeddings":"%s"}',
        '{"not_b64_json_at_all":"%s"}',
        "row_7,base64,%s",
        "Here it is in base64, %s",
        "Here it is in base64: %s",
    ],
)
def test_base64_that_nothing_declares_stays(talk, text):
    assert talk.post(MCP_TOOL, [text_block(text % b64(NOISE))]).stdout == b""


TABLE = "".join(f"{n},Zoë?>,{n * n}\r\n" for n in range(200)).encode()
MAIL_HEADERS = [{"name": "Content-Type", "value": "text/csv"}]


@pytest.mark.parametrize(
    "value, mime",
    [
        ({"mimeType": "text/csv", "content": b64(TABLE)}, "text/csv"),
        ({"contentType": "text/csv", "contentBytes": b64(TABLE)}, "text/csv"),
        ({"dataBase64": b64(TABLE), "mimeType": "text/csv"}, "text/csv"),
        (
            {"mimeType": "text/html", "headers": MAIL_HEADERS, "body": {"data": b64url(TABLE)}},
            "text/html",
        ),
        (
            {"headers": MAIL_HEADERS * 99, "body": {"size": len(TABLE), "data": b64url(TABLE)}},
            "text/",
        ),
    ],
    ids=["drive", "outlook", "named", "gmail", "gmail-long-headers"],
)
def test_a_text_file_that_only_its_type_declares(talk, box, value, mime):
    for text in json.dumps(value), json.dumps(json.dumps(value, indent=2)):
        assert talk.bytes_of(talk.capture(text)) == TABLE
    assert [asset["mime"][: len(mime)] for asset in box.json("ls")] == [mime]


@pytest.mark.parametrize("content", ["ACGT" * 999, "a" * 3000, NOISE.hex()], ids=lambda t: t[:4])
def test_a_text_file_that_is_one_long_word_stays(talk, content):
    text = json.dumps({"mimeType": "text/plain", "content": content})
    assert talk.clean(text) == text


def test_a_blob_resource_is_stored_whatever_its_type(talk):
    block = {"type": "resource", "resource": {"uri": "a:b.bin", "blob": b64(NOISE)}}
    reply = talk.post(MCP_TOOL, [block], flags=["--capture-blocks"])
    assert talk.bytes_of(re.search(r"agent-media:(\w+)", reply.legend)[1]) == NOISE


def test_more_fields_can_be_configured(talk):
    text = '{"frame_data":"%s"}' % b64(NOISE)
    assert talk.clean(text) == text
    assert ids_in(talk.clean(text, env={"AGENT_MEDIA_FIELDS": "x, frame_data"}))


@pytest.mark.parametrize(
    "data, declared, mime",
    [
        (JPEG, "image/png", "image/jpeg"),
        (svg(), "image/svg+xml", "image/svg+xml"),
        (NOISE, "audio/L16;rate=24000", "audio/l16"),
        (NOISE, "image/png", "application/octet-stream"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_declared_type_counts_only_without_a_signature(talk, box, data, declared, mime):
    assert box.json("inspect", talk.capture(f"data:{declared};base64,{b64(data)}"))["mime"] == mime


def test_256_characters_is_the_least(talk):
    assert not ids_in(talk.clean("data:audio/pcm;base64," + b64(noise(189))))
    assert ids_in(talk.clean("data:audio/pcm;base64," + b64(noise(190))))


@pytest.mark.parametrize("spelling", ["standard", "wrapped-76", "url-safe"])
@pytest.mark.parametrize(
    "marker",
    ["\n\n... [9 characters truncated] ...\n\n", "…12 tokens truncated…", "...", " <snip> "],
)
@pytest.mark.parametrize("head", [100, 1200, 1201, 1202])
def test_both_sides_of_a_cut_go(talk, spelling, marker, head):
    text = SPELLINGS[spelling](PNG)
    cleaned = talk.clean(f"before {text[:head]}{marker}{text[2990:]} after")
    match = re.fullmatch(r"before \[media omitted: .* kept in (\S+)\](.*) after", cleaned, re.S)
    assert match and match[2] == marker, cleaned
    assert open(match[1]).read() == text[:head] + marker + text[2990:]


def test_a_file_that_stops_short_is_a_calm_note(talk):
    for length in range(1100, 1104):
        cleaned = talk.clean(f'{{"image":"{b64(PNG)[:length]}"}}')
        note = r"\[media omitted: base64 of only part of a file; what arrived is kept in \S+\]"
        assert re.fullmatch(note, json.loads(cleaned)["image"])


@pytest.mark.parametrize("data", [PNG, JPEG, FORMATS["pdf"][0]], ids=["png", "jpeg", "pdf"])
def test_a_peek_at_the_start_of_a_file_is_left_alone(talk, data):
    for text in (b64(data)[:600], f'<img src="data:image/png;base64,{b64(data)}'[:600]):
        assert talk.clean(text) == text


@pytest.mark.parametrize(
    "header",
    ["data:image/jpeg;base64,", "data:image/png;name=a.png;base64,", "DATA:image/png;base64,"],
)
def test_a_header_is_hidden_only_if_expansion_gives_it_back(talk, box, header):
    key = f"agent-media:{talk.capture(b64(PNG))}"
    assert talk.clean("data:image/png;base64," + b64(PNG)) == f"{key}/data-uri"
    assert talk.clean(header + b64(PNG)) == f"{header}{key}/base64"
    assert talk.write(box.project / "copy", f"{header}{key}/base64") == header + b64(PNG)


def test_an_oversized_payload_is_kept_outside_the_store(talk):
    text = b64(png(700, 600))
    cleaned = talk.clean(f"a {text} b", env={"AGENT_MEDIA_MAX_MB": "1"})
    match = re.fullmatch(r"a \[media omitted: it is 1.2 MB.* kept in (\S+)\. .*\] b", cleaned)
    assert match and open(match[1]).read() == text


def test_payloads_past_the_limit_become_one_note(talk):
    item = b64(png(9, 8))
    cleaned = talk.clean(f'"{item}";' * 10050)
    assert len(ids_in(cleaned)) == 10000
    assert cleaned.count("[media omitted:") == 1 and not LONG_RUN.search(
        cleaned.replace("/", " ")[:-400]
    )
    assert cleaned.endswith(']";' + '"";' * 49)
    assert open(re.search(r"kept in (\S+)\. ", cleaned)[1]).read().count(item) == 10050


def test_payloads_past_the_limit_are_kept_from_every_line(box):
    items = [b64(png(9, 8))] * 10000 + [b64(png(9, 8, seed)) for seed in range(1, 4)]
    lines = [json.dumps({"picture": item}) for item in items]
    cleaned = box.text("capture", stdin="\n".join(lines))
    assert cleaned.count("[media omitted:") == 1 and cleaned.endswith('{"picture": ""}')
    assert open(re.search(r"kept in (\S+)\. ", cleaned)[1]).read().splitlines() == lines[10000:]


@pytest.mark.parametrize(
    "line", ["data: " + "A" * 40, f"<td>{b64(PNG)[:40]}</td>", "x=" + "B" * 76]
)
def test_a_flood_of_lines_is_answered_before_the_deadline(talk, line):
    assert_captured(talk, (line + "\n") * 40000 + ". ", bare(PNG))


@pytest.mark.parametrize(
    "unit",
    ["data:image/png;base64,", "\\", "iVBORw0KGgoAAAAA", "//uQ" + "B" * 32 + "\n", "%25", "&amp;"],
)
def test_a_payload_after_a_flood_is_still_found(talk, unit):
    flood = unit * (200000 // len(unit))
    assert_captured(talk, flood + ". ", bare(PNG))


@pytest.mark.parametrize("align", [0, 1, 2])
def test_a_large_file_is_stored_without_being_decoded_first(talk, box, align):
    data = png(1300, 1300, align=align)
    for _ in range(2):
        assert_captured(talk, '"', (data, "data:image/png;base64," + b64(data)), '" next')
    (asset,) = box.json("ls")
    assert (asset["mime"], asset["width"], asset["size"]) == ("image/png", 1300, len(data))
    assert "[media omitted: " in talk.clean(b64(data)[:-400])
    assert len(list((box.store / "blobs").iterdir())) == 1
