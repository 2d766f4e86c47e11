"""A reference that is moved makes a working file, and nothing else takes a payload's place."""
import base64
import html.parser
import json
import random
import re
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, unquote

import pytest

from support.blocks import anthropic_block, mcp_block
from support.events import MCP_TOOL, Conversation, read_result
from support.samples import b64, b64url, png, wrap
from support.sandbox import SESSION
from support.spellings import escaped

PNG = png(align=1)
URI = "data:image/png;base64," + b64(PNG)
PAGE = f'<h1>Draft</h1><img src="{URI}">\n'
NOTE = "[media omitted: it could not be stored. Do not regenerate it]"
IN_CONVERSATION = {"CLAUDE_CODE_SESSION_ID": SESSION}


@pytest.fixture
def talk(box):
    return Conversation(box)


@pytest.fixture
def reference(talk):
    return "agent-media:" + talk.capture(URI)


def python_values(text):
    names = {}
    exec(text.replace("NEST\n", "if True:\n"), names)
    return {name: value for name, value in names.items() if name.startswith("v")}


def html_values(text):
    values = {}
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: values.update(attributes)
    parser.feed(text)
    for name, literal in re.findall(r"<script>(\w+) = (.*?)</script>", text, re.S):
        values[name] = eval(literal)
    return {name: value for name, value in values.items() if name.startswith("v")}


def yaml_values(text):
    """Block scalars only, whose lines must all be indented alike, and past their reference."""
    values = {}
    for line in filter(str.strip, text.replace("NEST\n", "").splitlines()):
        indent = len(line) - len(line.lstrip())
        if line.endswith(": |"):
            name, outer, inner = line.split(":")[0].strip(), indent, None
            values[name] = ""
        else:
            inner = inner or indent
            assert indent == inner > outer
            values[name] += line
    return values


# Each language: how it is read, statements with NAME and DATA, and a place for a new use.
LANGUAGES = {
    "py": (
        python_values,
        [
            ('NAME = "DATA"', b64),
            ('NAME = """DATA"""', lambda data: wrap(b64(data), 76)),
            ('NAME = (\n    "DATA"\n)', lambda data: wrap(b64(data), 76, '"\n    "')),
            ('NAME = ("DATA")', lambda data: wrap(b64(data), 64, '" +\n"')),
            ('NAME = "DATA"', lambda data: wrap(b64(data), 76, "\\\n")),
            ('NAME = "DATA"', lambda data: wrap(b64(data), 60, "\\n")),
        ],
        "NAME = 'DATA'",
    ),
    "html": (
        html_values,
        [
            ('<img NAME="DATA">', b64),
            ('<img NAME="DATA">', lambda data: wrap(b64(data), 76)),
            ('<img NAME="DATA">', lambda data: wrap(b64(data), 76, "&#10;")),
            ('<img NAME="DATA">', lambda data: escaped(b64(data), "&#43;", "&#x2F;")),
            ('<img NAME="DATA">', lambda data: escaped(b64(data), "%2B", "%2F", "%3D")),
        ],
        '<script>NAME = "DATA"</script>',
    ),
    "toml": (
        tomllib.loads,
        [('NAME = """DATA"""', lambda data: wrap(b64(data), 76)), ('NAME = "DATA"', b64)],
        "NAME = 'DATA'",
    ),
    "yml": (
        yaml_values,
        [("NAME: |\n  DATA", lambda data: wrap(b64(data), 76, "\n  "))],
        "NAME: |\n      DATA",
    ),
}


def meaning(read, text):
    """Each value as its header and its bytes."""
    found = {}
    for name, value in read(text).items():
        header, _, data = "".join(unquote(value).split()).rpartition(",")
        found[name] = header, base64.b64decode(data, validate=True)
    return found


def edit(rng, statements, language, number):
    """Change one statement, as the model sees it."""
    at = rng.randrange(len(statements))
    old = statements[at]
    value = re.search(r"(data:[\w/;=]+,)?agent-media:[\w/-]+", old)[0]
    renamed = re.sub(r"\bv\d+", f"v{number}", old, 1)
    reused = LANGUAGES[language][2].replace("NAME", f"v{number}").replace("DATA", value)
    choices = [
        [],  # delete
        [old, renamed],  # copy
        [old, reused],  # copy to another kind of place
        [reused],  # move there
        [old.replace('"""', '"')],
        [old.replace('"', "'")],
        [re.sub(r"\(\s*(.*?)\s*\)", r"\1", old, flags=re.S)],
        [old.replace("image/jpeg", "image/png;a=b")],
    ]
    statements[at : at + 1] = rng.choice(choices)
    if rng.random() < 0.3:
        rng.shuffle(statements)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("language", LANGUAGES)
def test_an_edit_through_references_means_what_it_says(talk, box, language, seed):
    rng = random.Random(seed)
    read, forms, _ = LANGUAGES[language]
    pictures = [png(12, 12, n, align=n) for n in range(3)]
    plain = {talk.capture(b64(picture)): b64(picture) for picture in pictures}
    for _ in range(15):
        page = []
        for number in range(4):
            statement, spell = rng.choice(forms)
            header = rng.choice(["", "data:image/png;base64,", "data:image/jpeg;base64,"])
            data = header + spell(rng.choice(pictures))
            page.append(statement.replace("NAME", f"v{number}").replace("DATA", data))
        path = box.file(f"a.{language}", "\n\n".join(page) + "\n")
        statements = talk.read(path).rstrip().split("\n\n")
        for number in range(4, 4 + rng.randint(1, 3)):
            edit(rng, statements, language, number)
        short = "\n\n".join(statements) + "\n"
        if language != "toml" and rng.random() < 0.3:
            short = "NEST\n" + re.sub(r"(?m)^(?=.)", "    ", short)

        meant = re.sub(r"agent-media:(\w+)/data-uri", r"data:image/png;base64,<\1>", short)
        meant = re.sub(r"agent-media:(\w+)/base64", r"<\1>", meant)
        for asset_id, text in plain.items():
            meant = meant.replace(f"<{asset_id}>", text)
        reply = talk.pre("Write", {"file_path": str(path), "content": short})
        if reply.decision == "deny":
            assert "%2B" in path.read_text() and "--plain" in reply.reason
        else:
            written = reply.input["content"] if reply.input else short
            assert meaning(read, written) == meaning(read, meant), short


def denial(talk, tool, **given):
    reply = talk.pre(tool, given)
    assert reply.decision == "deny" and reply.input is None
    return reply.reason


def test_a_picture_is_not_written_as_text(talk, reference):
    assert "save" in denial(talk, "Write", file_path="hero.png", content=f"{reference}/base64\n")


def test_a_page_does_not_link_to_a_copy_that_expires(talk, box, reference):
    for name, link in (("README.md", "![](%s)"), ("a.html", '<img src="%s">')):
        assert "save" in denial(talk, "Write", file_path=name, content=link % f"{reference}/path")
    assert "/copies/" in talk.write(box.project / "a.py", f'open("{reference}/path")')


def test_backticks_hold_data_only_where_they_did(talk, box, reference):
    reason = denial(talk, "Write", file_path="NOTES.md", content=f"Use `{reference}/base64` later.")
    assert f"write just {reference}." in reason and "expand -o" in reason
    path = box.file("old.md", f"Use `{b64(PNG)}` later.")
    assert talk.write(path, talk.read(path).replace("later", "now")) == f"Use `{b64(PNG)}` now."
    assert talk.write(box.project / "a.js", f"a = `{reference}/base64`") == f"a = `{b64(PNG)}`"


def test_the_model_is_told_what_went_into_a_file(talk, reference):
    told = talk.pre(
        "Write", {"file_path": "a.html", "content": f"<img src={reference}/data-uri>"}
    ).legend
    assert reference.removeprefix("agent-media:") in told and "40x30" in told and "\n" not in told


def test_the_model_is_told_what_a_tool_was_given(talk):
    text = talk.capture("data:text/csv;base64," + b64(b"a,b\n" * 99))
    told = talk.pre(MCP_TOOL, {"path": "a.csv", "content": f"agent-media:{text}/base64"}).legend
    assert told.startswith(f"agent-media gave the tool {text} (text/csv")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_utf16_file_keeps_its_spelling(talk, box, encoding):
    text = f'<h1>标题🎉</h1><img src="{URI[:22]}{wrap(b64(PNG), 76)}">\n'
    path = box.file("a.html", ("\ufeff" + text).encode(encoding))
    seen = talk.post("Read", read_result(path, text)).output["file"]["content"]
    assert talk.write(path, seen) == text


@pytest.mark.parametrize("lost", [NOTE, "agent-media:gone_12345678/data-uri"], ids=["note", "id"])
@pytest.mark.parametrize(
    "tool, script",
    [
        ("Bash", "cat > FILE <<'EOF'\n<img src=\"LOST\">\nEOF"),
        ("Bash", "echo 'LOST' | tee FILE"),
        ("Bash", "cd .. && printf %s 'LOST' >project/FILE"),
        ("Bash", "echo 'LOST' > t && mv t FILE"),
        ("Bash", "sed -i 's|src=.*|LOST|' FILE"),
        ("Bash", "python3 -c \"open('FILE', 'w').write('LOST')\""),
        ("Bash", "sed -Ei 's|src=.*|LOST|' FILE"),
        ("Bash", "perl -0pi -e 's|src=.*|LOST|' FILE"),
        ("Bash", "git apply <<'EOF'\n+++ b/FILE\n+LOST\nEOF"),
        ("Bash", "echo 'LOST' > t/FILE; cp t/FILE ."),
        ("Bash", "python3 -c \"print('LOST', file=open('FILE', 'w'))\""),
        ("PowerShell", "Set-Content -Path FILE -Value 'LOST'"),
    ],
)
def test_a_shell_gets_no_text_that_stands_for_data(talk, tool, script, lost):
    command = script.replace("LOST", lost).replace("FILE", "a.html")
    assert "stopped this command" in denial(talk, tool, command=command)


@pytest.mark.parametrize(
    "script",
    [
        "agent-media expand <b >a.html",
        "agent-media expand b 2>&1 >| a.html",
        "agent-media expand b | sed s/a/b/ > a.html",
        "agent-media expand b | tee a.html",
        "{ echo top; agent-media expand b; } > a.html",
        "(agent-media expand b) &> a.html",
        "agent-media expand -o - b > a.html",
        "agent-media expand --output=- b > a.html",
    ],
)
def test_expand_into_a_redirection_is_sent_to_its_output_flag(talk, script):
    assert "expand -o a.html" in denial(talk, "Bash", command=script)


def test_expand_replaces_a_file_whole_or_not_at_all(talk, box):
    page = PAGE.replace(b64(PNG), wrap(b64(PNG), 76))
    path = box.file("a.html", page)
    short = talk.read(path).replace("Draft", "Final")
    for bad in ("agent-media:gone_12345678/base64", NOTE, ""):
        box.error("expand", "-o", path, stdin=bad, env=IN_CONVERSATION)
        assert path.read_text() == page
    box.cli("expand", "-o", path, stdin=short, env=IN_CONVERSATION)
    assert path.read_text() == page.replace("Draft", "Final")


@pytest.mark.parametrize("is_lines", [False, True])
@pytest.mark.parametrize(
    "value",
    [
        {"content": [mcp_block(b64(PNG), "image/png")]},
        {"role": "user", "content": [anthropic_block(b64(PNG), "image/png")]},
        {"type": "image", "data": b64(PNG), "id": "hero", "alt": "Logo"},
    ],
    ids=["mcp", "anthropic", "own"],
)
def test_media_blocks_survive_capture_and_expand(talk, box, value, is_lines):
    text = (json.dumps(value) + "\n") * 2 if is_lines else json.dumps(value, indent=1)
    path = box.file("a.json", text)
    short = box.cli("capture", path, env=IN_CONVERSATION).stdout.decode()
    assert "[private image" in short and b64(PNG) not in short
    back = box.cli("expand", "--like", path, stdin=short, env=IN_CONVERSATION).stdout.decode()
    assert back == text == talk.write(path, short)
    assert "real data" in denial(
        talk, "Write", file_path=str(box.file("a.html", PAGE)), content=short
    )


def test_too_much_is_refused_from_the_sizes_alone(talk, box):
    reference = "agent-media:" + talk.capture(b64(png(600, 600)))
    for blob in (box.store / "blobs").iterdir():
        blob.unlink()
    assert "the limit is" in denial(
        talk, "Write", file_path="a", content=f"{reference}/base64 " * 1000
    )


def test_save_refuses_the_name_of_another_type(box, reference):
    assert "save it as out/a.png" in box.error("save", reference, "out/a.jpg")
    for name in ("a.PNG", "a", "a.bak"):
        box.cli("save", reference, name)
        assert (box.project / name).read_bytes() == PNG


CUT_OFF = f'TRUNCATED = "{b64(PNG[:2001])}"\n'


def kept_by(note):
    return Path(re.search(r"kept in (\S+?)(\. |\])", note)[1]).read_bytes()


def test_a_new_note_is_denied_in_every_file(talk, box):
    path = box.file("test_a.py", CUT_OFF)
    seen = talk.read(path)
    for target in (path, box.project / "new.py", box.file("plain.py", "x = 1\n")):
        assert "shell command" in denial(talk, "Write", file_path=str(target), content=seen)
        denial(talk, "mcp__files__write", path=str(target), content=seen)
        box.error("expand", "-o", target, stdin=seen)
    denial(talk, "mcp__wiki__update", body=seen)
    box.error("expand", stdin=seen, env=IN_CONVERSATION)
    assert box.text("expand", stdin=NOTE) == NOTE
    assert talk.write(path, "[media omitted: REASON]")


def test_a_note_that_the_file_holds_hides_no_second_one(talk, box):
    note = talk.read(box.file("a.py", CUT_OFF))
    path = box.file("a.py", note + CUT_OFF)
    denial(talk, "Write", file_path=str(path), content=talk.read(path))


def test_what_a_read_showed_as_a_note_outlasts_its_file(talk, box, reference):
    other = png(seed=1)
    with closing(sqlite3.connect(box.store / "index.db", isolation_level=None)) as index:
        index.execute("BEGIN IMMEDIATE")
        busy = talk.read(box.file("a.txt", b64(other)))
    cut = talk.read(box.file("a.txt", CUT_OFF))
    box.file("a.txt", "")
    assert kept_by(busy) == other and kept_by(cut).decode() in CUT_OFF


@pytest.mark.parametrize("form", ["/data_uri", "/b64", "/Base64", "/base64_url", "/data-url"])
def test_an_unknown_form_is_denied(talk, box, reference, form):
    assert "/base64url" in denial(talk, "Write", file_path="new", content=reference + form)
    denial(talk, MCP_TOOL, image=reference + form)
    assert talk.write(box.file("notes", reference + form), f"{reference}{form}!")


def test_a_second_header_is_denied_unless_the_file_has_it(talk, box):
    header = URI[:22]
    path = box.file("a.css", f"url({URI})")
    doubled = talk.read(path).replace("url(", f"url({header}")
    for target in (path, box.project / "new.css"):
        assert "/base64" in denial(talk, "Write", file_path=str(target), content=doubled)
    denial(talk, MCP_TOOL, style=doubled)
    text = f"url({header}{URI})"
    assert talk.write(path, talk.read(box.file("a.css", text))) == text


def test_only_an_asset_can_have_an_unknown_form(talk, box, reference):
    for text in ("curl http://agent-media:8080/health", "git show agent-media:src/main.c"):
        assert talk.write(box.project / "a.sh", text) == text
        assert talk.pre("Bash", {"command": text}).stdout == b""
    box.cli("name", reference, "logo", env={"CLAUDE_CODE_SESSION_ID": talk.session})
    assert "/base64url" in denial(talk, MCP_TOOL, image="agent-media:logo/b64")


@pytest.mark.parametrize("outside, inside", [("\r\n", "\n"), ("\n", "\r\n")])
def test_an_edit_finds_its_text_among_mixed_line_ends(talk, box, outside, inside):
    text = f'<p>{outside}<img src="{URI[:22]}{wrap(b64(PNG), 76, inside)}">{outside}</p>'
    path, as_lf = box.file("a.html", text.encode()), text.replace("\r\n", "\n")
    seen = talk.clean(as_lf)
    edit = {"file_path": str(path), "old_string": seen, "new_string": f"{seen}!"}
    assert talk.pre("Edit", edit).input == {**edit, "old_string": as_lf, "new_string": f"{as_lf}!"}


def test_a_word_that_touches_a_payload_survives(talk, box):
    for word in ("next", "url", "-url", "~url", "~~url", "~"):
        for text in (b64(PNG) + word, URI + word):
            path = box.file("a", text)
            seen = talk.read(path)
            assert len(seen) < 80 and talk.write(path, seen) == text


def test_a_new_mention_does_not_take_the_place_of_a_payload(talk, box, reference):
    path = box.file("a.html", f"<!-- {reference} -->\n{PAGE}{PAGE}")
    seen, file = talk.read(path), {"file_path": str(path)}
    whole = f"{reference}/data-uri"
    assert "/data-uri" in denial(talk, "Write", **file, content=seen.replace(whole, reference, 1))
    for old in (whole, URI, f"not  found {whole}"):
        denial(talk, "Edit", **file, old_string=old, new_string=reference)
    edits = [
        {"old_string": "<!--", "new_string": f"{reference} <!--"},
        {"old_string": whole, "new_string": ""},
    ]
    denial(talk, "MultiEdit", **file, edits=edits)
    assert talk.write(path, seen + reference).count(URI) == 2
    assert talk.write(path, f"<!-- {reference} -->") == f"<!-- {reference} -->"


def replace_all(talk, path, old):
    given = {"file_path": str(path), "old_string": old, "new_string": "x", "replace_all": True}
    return talk.pre("Edit", given)


def test_replace_all_does_not_reach_into_what_is_hidden(talk, box):
    word = re.search("[a-z]{3}", b64(PNG)[100:])[0]
    path = box.file("a.html", f'<a class="{word}">data</a>\n{PAGE}')
    for old in (word, "data", '=">'):
        assert "a quote or a space" in replace_all(talk, path, old).reason
    for old in (f'"{word}"', "src", '">'):
        assert replace_all(talk, path, old).stdout == b""
    given = {"path": str(path), "oldText": word, "newText": "x", "replaceAll": True}
    denial(talk, "mcp__files__edit", **given)
    assert replace_all(talk, path, talk.read(path).split('"')[3]).input["old_string"] == URI


def test_replace_all_may_change_what_is_in_sight(talk, box):
    text = f"data:image/jpg;base64,{wrap(b64(PNG), 76, chr(10) + '    ')}"
    for old in ("image/jpg", "    "):
        assert replace_all(talk, box.file("a.yml", text), old).stdout == b""


@pytest.mark.parametrize("padding", ["==", ""])
def test_url_safe_base64_is_passed_on_as_it_came(talk, box, padding):
    given = {"raw": b64url(PNG).rstrip("=") + padding}
    seen = json.loads(talk.clean(json.dumps(given)))
    assert seen["raw"].endswith("/base64url")
    assert talk.pre(MCP_TOOL, seen).input == given
    assert talk.write(box.project / "a", seen["raw"].removesuffix("url")) == b64(PNG)


FORM_BODY = f"a=1&img={quote(b64(PNG), safe='')}\n"
KEPT_SPELLINGS = {
    "form": FORM_BODY,
    "html": f'<p>1</p><img src="{URI[:22]}{wrap(b64(PNG), 76)}">\n',
    "python": 'a = 1\nLOGO = (\n    "' + wrap(b64(PNG), 76, '"\n    "') + '"\n)\n',
    "mail": "X-A: 1\n\n" + wrap(b64(PNG), 76) + "\n",
    "hex": f"1 0x{PNG.hex().upper()}\n",
}


@pytest.mark.parametrize("name", KEPT_SPELLINGS)
def test_a_spelling_is_kept_while_the_text_that_touches_it_is(talk, box, name):
    text = KEPT_SPELLINGS[name]
    path = box.file("a", text)
    seen = talk.read(path)
    for target in (path, box.project / "copy"):
        assert talk.write(target, seen.replace("1", "22", 1)) == text.replace("1", "22", 1)
    # Claude Code's mod expands the old text before the hook sees the edit.
    for old in (seen, text):
        edit = {"file_path": str(path), "old_string": old[1:], "new_string": seen[1:] + "end"}
        assert talk.pre("Edit", edit).input["new_string"] == text[1:] + "end"


@pytest.mark.parametrize("margin", ["# ", "page = '"])
def test_wrapped_lines_become_one_when_their_line_starts_differently(talk, box, margin):
    path = box.file("a", KEPT_SPELLINGS["html"])
    assert talk.write(path, margin + talk.read(path)) == f'{margin}<p>1</p><img src="{URI}">\n'


def test_percent_escapes_are_neither_dropped_nor_moved_unasked(talk, box):
    path = box.file("a", FORM_BODY)
    seen = talk.read(path)
    moved = seen.replace("a=1&img", "LOGO")
    assert "--plain" in denial(talk, "Write", file_path=str(path), content=moved)
    assert talk.write(box.project / "b", moved) == f"LOGO={b64(PNG)}\n"
    box.cli("expand", "--plain", "-o", path, stdin=moved, env=IN_CONVERSATION)
    assert path.read_text() == f"LOGO={b64(PNG)}\n"
    denial(talk, "Write", file_path=str(box.project / "late-copy"), content=seen)
    denial(talk, MCP_TOOL, body=seen)


@pytest.mark.parametrize(
    "row", ["INSERT INTO parts VALUES ('%s');\n", 'parts.append(\n"%s")\n', 'parts += "%s"\n']
)
def test_code_between_pieces_is_not_hidden_or_merged(talk, box, row):
    text = "".join(row % piece for piece in wrap(b64(PNG), 200).split())
    path = box.file("a", text)
    assert talk.read(path) == text
    printed = talk.clean(text)
    assert len(printed) < 200 and talk.write(path, printed) == text
    denial(talk, "Write", file_path=str(path), content=printed.replace("parts", "chunks"))


def test_an_edit_finds_one_of_many_equal_icons(talk, box):
    icon = "data:image/png;base64," + b64(png(9, 9))
    path = box.file("a.css", "".join(f".i{n} {{ a: url({icon}) }}\n" for n in range(3000)))
    old = talk.read(path).split("\n")[2500]
    edit = {"file_path": str(path), "old_string": old, "new_string": old.replace("a:", "b:", 1)}
    changed = talk.pre("Edit", edit).input
    assert changed["old_string"] == f".i2500 {{ a: url({icon}) }}"
    assert changed["new_string"] == f".i2500 {{ b: url({icon}) }}"
