"""`render`. tests/real/test_pages.py opens its pages in browsers."""
import hashlib
import json
import re
import struct

import pytest

from support.canned import image, signed_url
from support.samples import JPEG, MEDIA, b64, noise, pdf, png, wav
from support.sandbox import ids_in

PNG = png()
VIDEO = (MEDIA / "clip.webm").read_bytes()


def place(data, name):
    """Where a file lies in a report's folder."""
    return f"{hashlib.sha256(data).hexdigest()[:12]}/{name}"


def files_in(folder):
    found = (each for each in folder.rglob("*") if each.is_file())
    return {str(each.relative_to(folder)): each.read_bytes() for each in found}


def add(box, data=PNG, *args):
    return box.text("add", "-", *args, stdin=data)


# In each, REF is a mention, and the result has URL, BYTES and ID.
MARKDOWN = [
    ("![a REF](REF)", "![a REF](URL)"),
    ('![a](<REF/path> "REF")', '![a](<URL> "REF")'),
    ("[![a](REF/data-uri)](REF/url)", '<a download="ID.png" href="URL">![a](URL)</a>'),
    ('[*a* REF](REF "b")', '<a download="ID.png" href="URL" title="b">*a* REF</a>'),
    ("[`[`][1]\n\n[1]: REF", '<a download="ID.png" href="URL">`[`</a>\n\n[1]: URL'),
    ("![a](data:image/jpeg;base64,REF/base64)", "![a](URL)"),
    ("![a][1]\r\n\r\n[1]: REF\r\n", "![a][1]\r\n\r\n[1]: URL\r\n"),
    ("\ufeff看REF, <REF> and a < b", "\ufeff看![ID](URL), ![ID](URL) and a < b"),
    ("`REF` ``a ` REF`` REF", "`REF` ``a ` REF`` ![ID](URL)"),
    ("a ` b\n\nREF `", "a ` b\n\n![ID](URL) `"),
    ("````md\n```\n\n![a](REF)\n````\nREF", "````md\n```\n\n![a](REF)\n````\n![ID](URL)"),
    ("\ufeff~~~\nREF\n~~~\n<!-- REF -->", "\ufeff~~~\nREF\n~~~\n<!-- REF -->"),
    ('<img width=9 src="REF">\n\nREF', '<img width=9 src="URL">\n\n![ID](URL)'),
    ("<td>REF</td>", '<td><img src="URL" alt="ID" style="max-width:100%"></td>'),
    ("_REF_ **REF** __REF/path__", "_![ID](URL)_ **![ID](URL)** __![ID](URL)__"),
    ("Step [1]: REF/base64", "Step [1]: ![ID](URL)"),
    ("text\n[1]: REF", "text\n[1]: ![ID](URL)"),
    ("![a][1]\n\n> [1]:\n>  <REF> 'REF'", "![a][1]\n\n> [1]:\n>  <URL> 'REF'"),
    ("[unused]: REF\n\na[^1]\n\n[^1]: REF", "[unused]: URL\n\na[^1]\n\n[^1]: ![ID](URL)"),
    ("a\n\n    ![a](REF)\n\n\tREF", "a\n\n    ![a](REF)\n\n\tREF"),
    ("1. a\n\n    REF\n\n       REF", "1. a\n\n    ![ID](URL)\n\n       REF"),
    ("- [ ] ![](REF)\n- [x] REF", "- [ ] ![](URL)\n- [x] ![ID](URL)"),
    ("|a|b|\n|---|---|\n|REF|`REF`|", "|a|b|\n|---|---|\n|![ID](URL)|`REF`|"),
    ("[REF][none] <http://a.b> ![`]`](REF)", "[![ID](URL)][none] <http://a.b> ![`]`](URL)"),
    ("a <code>REF</code> <b>REF</b>", "a <code>REF</code> <b>![ID](URL)</b>"),
    ('<div>\n<img\n  src="REF">\n</div>', '<div>\n<img\n  src="URL">\n</div>'),
    ("agent-media:ID_IN_CAPITALS", "agent-media:ID_IN_CAPITALS"),
]
HTML = [
    ("<IMG alt='a > REF' SRC = REF/data-uri>", "<IMG alt='a > REF' SRC = URL>"),
    ('<img src="data:image/png;base64,REF/base64"/>', '<img src="URL"/>'),
    ('<img srcset="REF 1x, REF 2x">', '<img srcset="URL 1x, URL 2x">'),
    ("<p style=\"background:url('REF')\">", "<p style=\"background:url('URL')\">"),
    ("<style>a{b:url(REF)}</style>", "<style>a{b:url(URL)}</style>"),
    ("<script>f('REF/data-uri','REF')</script>", "<script>f('URL','REF')</script>"),
    ("<script>atob('REF/base64')</script>", "<script>atob('BYTES')</script>"),
    ("<title>REF</title><pre><b>REF</b></pre>", "<title>REF</title><pre><b>REF</b></pre>"),
    ('<A target=_blank Href="REF">', '<A download="ID.png" target=_blank Href="URL">'),
    ('<a href="REF" download>', '<a href="URL" download>'),
    ("<p>`REF`", '<p>`<img src="URL" alt="ID" style="max-width:100%">`'),
]


@pytest.mark.parametrize("name, cases", [("a.md", MARKDOWN), ("a.html", HTML)], ids=["md", "html"])
def test_each_reference_becomes_what_its_place_needs(box, name, cases):
    id = add(box)
    values = {"REF": f"agent-media:{id}", "URL": f"data:image/png;base64,{b64(PNG)}", "ID": id}
    values["BYTES"] = b64(PNG)
    for case in cases:
        source, expected = (
            re.sub(r"REF|URL|BYTES|\bID\b", lambda word: values[word[0]], each) for each in case
        )
        assert box.cli("render", box.file(name, source)).stdout.decode() == expected, case


def test_a_whole_block_text_becomes_a_picture(box):
    text = json.loads(box.text("capture", stdin=json.dumps(image(PNG))))["content"][0]["text"]
    for page in (text, "<p>" + text.replace('"', "&quot;")):
        rendered = box.text("render", "-", stdin=page)
        assert b64(PNG) in rendered and "private" not in rendered


def tiff(width=20, height=10):
    """Uncompressed, in shades of grey."""
    tags = {256: width, 257: height, 258: 8, 259: 1, 262: 1, 273: 8, 279: width * height}
    table = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    head = b"II*\0" + struct.pack("<I", 8 + width * height)
    return head + noise(width * height) + struct.pack("<H", len(tags)) + table + bytes(4)


def test_an_image_that_browsers_lack_is_converted(box):
    page = box.text("render", "-", stdin=f"agent-media:{add(box, tiff())}")
    [converted] = ids_in(box.text("capture", stdin=page))
    facts = box.json("inspect", converted)
    assert facts["mime"] in ("image/png", "image/jpeg") and facts["width"] == 20


def test_files_go_beside_the_page(box):
    add(box, PNG, "--name=logo")
    sound, document = add(box, wav()), add(box, pdf())
    page = box.file("in.md", f"agent-media:logo agent-media:{sound} agent-media:{document}")
    box.cli("render", page, "-o", "out/周 (1).md")
    folder = "%E5%91%A8%20%281%29_files"
    files = {"logo.png": PNG, f"{sound}.wav": wav(), f"{document}.pdf": pdf()}
    urls = [f"{folder}/{place(data, name)}" for name, data in files.items()]
    assert (box.project / "out/周 (1).md").read_text() == (
        f"![logo]({urls[0]}) "
        f'<audio controls src="{urls[1]}" style="max-width:100%">{sound}.wav</audio> '
        f"[{document}.pdf]({urls[2]})"
    )
    expected = {place(data, name): data for name, data in files.items()}
    assert files_in(box.project / "out/周 (1)_files") == expected


PLAYER = '<video controls src="VIDEO_URL" style="max-width:100%"'


@pytest.mark.parametrize(
    "name, source, expected",
    [
        ("a.md", "a ![*Demo*](VIDEO) b", f"a {PLAYER}>*Demo*</video> b"),
        ("a.md", '\\![x](#y) ![](VIDEO "c")', f'\\![x](#y) {PLAYER} title="c">a.webm</video>'),
        ("a.md", "![D][1]\n\n[1]: VIDEO", f"{PLAYER}>D</video>\n\n[1]: VIDEO_URL"),
        (
            "a.md",
            "![The `[` paper](PAPER) ![](PAPER)",
            "[The `[` paper](PAPER_URL) [a.pdf](PAPER_URL)",
        ),
        ("a.md", "[![Demo](VIDEO)](#x)", "[Demo](#x)"),
        ("a.md", "![Demo](a.webm)", f"{PLAYER}>Demo</video>"),
        ("a.html", '<img src="VIDEO" alt="a &amp; <b>">!', f"{PLAYER}>a &amp; &lt;b></video>!"),
        ("a.html", "<IMG src=PAPER>", '<a download="a.pdf" href="PAPER_URL">a.pdf</a>'),
    ],
)
def test_a_picture_of_something_else_becomes_a_player_or_a_link(box, name, source, expected):
    video, paper = box.text("add", box.file("a.webm", VIDEO), box.file("a.pdf", pdf())).split()
    source = source.replace("VIDEO", f"agent-media:{video}").replace(
        "PAPER", f"agent-media:{paper}"
    )
    box.cli("render", box.file(name, source), "-o", f"out{name}")
    expected = expected.replace("VIDEO_URL", "outa_files/" + place(VIDEO, "a.webm"))
    expected = expected.replace("PAPER_URL", "outa_files/" + place(pdf(), "a.pdf"))
    assert (box.project / f"out{name}").read_text() == expected


@pytest.mark.parametrize(
    "given, data, expected",
    [
        ("Q3 <b>*报告*.pdf", pdf(), "Q3 _b__报告_.pdf"),
        ("photo.JPEG", JPEG, "photo.JPEG"),
        ("page.html", b"<!doctype html><script></script>", "page.html.txt"),
        ("not a page.html", pdf(), "not a page.html.pdf"),
        ("table.csv", b"a,b\n1,2\n", "table.csv"),
        (".hidden", PNG, "_hidden.png"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_keeps_its_own_name_but_not_a_false_extension(box, given, data, expected):
    page = f"[a](agent-media:{box.text('add', box.file(given, data))})"
    box.cli("render", "-", "-o", "a.html", stdin=page)
    assert files_in(box.project / "a_files") == {place(data, expected): data}
    assert f'<a download="{expected}"' in box.text("render", "-", stdin=page)


def test_local_files_go_along_with_the_page(box):
    box.file("src/图 (1).png", PNG), box.file("paper.pdf", pdf()), box.file("src/key.txt", "secret")
    photo = box.file("src/img/b.jpg", JPEG)
    source = box.file(
        "src/a.md",
        "![](<图 (1).png>) ![](%E5%9B%BE%20\\(1\\).png) [p](../paper.pdf#page=2) ![b][b]\n"
        f'![]({photo}) <img srcset="img/b.jpg 1x, img/b.jpg" style="background:url(img/b.jpg)">\n'
        "[k](key.txt) [w](https://example.com/a.png) [s](/about) `![](img/b.jpg)` ![](gone.png)\n\n"
        "[b]: <./图 (1).png>",
    )
    warnings = box.cli("render", source, "-o", "out/a.md").stderr.decode().splitlines()
    assert "key.txt is not media" in warnings[0] and "gone.png" in warnings[1]
    a, b = "a_files/" + place(PNG, "%E5%9B%BE%20%281%29.png"), "a_files/" + place(JPEG, "b.jpg")
    assert (box.project / "out/a.md").read_text() == (
        f"![](<{a}>) ![]({a}) [p](a_files/{place(pdf(), 'paper.pdf')}#page=2) ![b][b]\n"
        f'![]({b}) <img srcset="{b} 1x, {b}" style="background:url({b})">\n'
        "[k](key.txt) [w](https://example.com/a.png) [s](/about) `![](img/b.jpg)` ![](gone.png)\n\n"
        f"[b]: <{a}>"
    )
    assert sorted(files_in(box.project / "out/a_files").values()) == sorted([PNG, JPEG, pdf()])


def test_a_local_picture_is_left_alone_where_it_still_works(box):
    box.file("a.png", PNG)
    source = box.file("a.md", "![](a.png)")
    assert box.cli("render", source, "-o", "./b.md").stderr == b""
    assert (box.project / "b.md").read_text() == "![](a.png)"
    assert not (box.project / "b_files").exists()
    assert box.text("render", source) == f"![](data:image/png;base64,{b64(PNG)})"


def test_a_local_file_loses_its_query_and_keeps_its_fragment(box):
    """A query after a data URI would be read as more base64."""
    box.file("a.png", PNG)
    page = '![]({}) <img src="{}#top"> [next](?page=2)'
    done = box.cli("render", box.file("a.md", page.format("a.png?raw=true", "a.png?v=2")))
    uri = f"data:image/png;base64,{b64(PNG)}"
    assert (done.stdout.decode(), done.stderr) == (page.format(uri, uri), b"")


def test_markdown_that_is_not_utf8_gets_a_warning_when_it_becomes_html(box):
    source = box.file("a.md", "# Café".encode("cp1252"))
    assert b"a.md is not UTF-8" in box.cli("render", source, "-o", "a.html").stderr
    assert box.cli("render", source, "-o", "b.md").stderr == b""
    assert box.cli("render", box.file("c.md", "# Café"), "-o", "c.html").stderr == b""


def render_again(box, output, *ids, args=(), status=0):
    """Returns the warnings."""
    page = " ".join(f"agent-media:{id}" for id in ids)
    done = box.cli("render", "-", "-o", output, "--force", *args, stdin=page, status=status)
    return done.stderr.decode()


def test_media_that_was_taken_out_leaves_the_folder(box):
    kept, secret = add(box), add(box, JPEG)
    render_again(box, "out/a.html", kept, secret)
    box.cli("rm", secret)
    assert render_again(box, "out/a.html", kept) == ""
    assert files_in(box.project / "out/a_files") == {place(PNG, f"{kept}.png"): PNG}
    assert render_again(box, "out/a.html", kept, args=["--inline"]) == ""
    assert [each.name for each in (box.project / "out").iterdir()] == ["a.html"]


def test_a_definition_that_is_left_over_shares_nothing(box):
    box.cli("render", "-", "-o", "a.html", stdin=f"text\n\n[old]: agent-media:{add(box)}")
    assert not (box.project / "a_files").exists()


def test_media_stays_while_another_report_uses_it(box):
    id = add(box)
    render_again(box, "a.html", id), render_again(box, "a.md", id)
    copy = box.file("first draft.htm", (box.project / "a.html").read_text())
    assert "still uses it" in render_again(box, "a.html")
    assert "first draft.htm still uses it" in render_again(box, "a.md")
    assert list(files_in(box.project / "a_files").values()) == [PNG]
    copy.unlink()
    assert render_again(box, "a.md") == "" and not (box.project / "a_files").exists()


def test_only_files_that_render_wrote_are_deleted(box):
    edited, dropped = add(box), add(box, JPEG)
    render_again(box, "a.md", edited, dropped)
    theirs = {
        place(PNG, f"{edited}.png"): b"touched up",
        place(JPEG, "notes.txt"): b"mine",
        "logo.png": PNG,
        "more/logo.png": PNG,
    }
    for name, data in theirs.items():
        box.file(f"a_files/{name}", data)
    outside = box.file("elsewhere/" + place(pdf(), "a.pdf"), pdf())
    (box.project / "a_files" / outside.parent.name).symlink_to(outside.parent)
    assert render_again(box, "a.md").count("it was kept") == 5
    assert files_in(box.project / "a_files").items() >= theirs.items() and outside.exists()
    assert JPEG not in files_in(box.project / "a_files").values()


def test_the_last_copy_of_a_missing_asset_is_not_deleted(box):
    id = add(box)
    render_again(box, "a.md", id)
    box.cli("rm", id)
    assert "last copy" in render_again(box, "a.md", id, status=1)
    assert list(files_in(box.project / "a_files").values()) == [PNG]


@pytest.mark.parametrize(
    "page", ["[a](a.png)", '<video poster="a.png"></video>', "[x]: a.png\n\n![][x]"]
)
def test_the_last_copy_of_a_local_file_is_not_deleted(box, page):
    original = box.file("a.png", PNG)
    command = ["render", box.file("a.md", page), "-o", "out/a.md", "--force"]
    box.cli(*command)
    original.unlink()
    assert b"last copy" in box.cli(*command).stderr
    assert list(files_in(box.project / "out/a_files").values()) == [PNG]


def test_a_copy_made_beside_a_rendered_file_is_not_deleted(box):
    render_again(box, "a.md", add(box))
    copy = box.file("a_files/" + place(PNG, "for print.png"), PNG)
    assert "it was kept" in render_again(box, "a.md") and copy.exists()


def test_media_stays_while_the_source_uses_it(box):
    id = add(box)
    render_again(box, "out/a.html", id)
    source = box.file("a.md", f"![](out/a_files/{place(PNG, f'{id}.png')})")
    done = box.cli("render", source, "-o", "out/a.html", "--inline", "--force")
    assert b"a.md still uses it" in done.stderr
    assert list(files_in(box.project / "out/a_files").values()) == [PNG]


def test_a_rendered_page_can_be_rendered_in_place(box):
    render_again(box, "a.md", add(box))
    before = files_in(box.project)
    box.cli("render", "a.md", "-o", "a.md", "--force")
    assert files_in(box.project) == before


def test_a_converted_page_has_a_title_and_headings_that_links_reach(box):
    id = add(box)
    headings = ["# Q3 *sales* & </title>", "## Notes", "## Notes", "### Étape 2 — `a<b`", "## 结果：好"]
    page = "\n".join(headings) + f"\n\n[see agent-media:{id}](#notes)\n\n    <h2>code</h2>"
    box.cli("render", "-", "-o", "a.html", stdin=page)
    html = (box.project / "a.html").read_text()
    assert "<title>Q3 sales &amp;</title>" in html
    ids = ["q3-sales-", "notes", "notes-1", "étape-2--ab", "结果好"]
    assert re.findall(r'<h\d id="(.*?)"', html) == ids
    assert f'<a href="#notes">see agent-media:{id}</a>' in html
    box.cli("render", "-", "-o", "R&D.html", stdin="no heading")
    assert "<title>R&#38;D</title>" in (box.project / "R&D.html").read_text()


def test_render_overwrites_only_when_asked(box):
    page = box.file("a.md", f"agent-media:{add(box)}")
    assert "--force" in box.error("render", page, "-o", page)
    box.cli("render", page, "-o", page, "--inline", "--force")
    assert b64(PNG) in page.read_text() and list(box.project.iterdir()) == [page]


def test_a_reference_that_does_not_resolve_is_reported_and_left_visible(box):
    good, gone = add(box), add(box, JPEG)
    box.cli("rm", gone)
    [link] = ids_in(box.text("capture", "--links", stdin=signed_url("a.png")))
    page = f"![a](agent-media:{gone}) agent-media:{gone} agent-media:{link}/url"
    done = box.cli("render", "-", stdin=f"{page} agent-media:{good}", status=1)
    noted = (
        f"![a](agent-media:{gone}) (missing: agent-media:{gone}) "
        f"(missing: agent-media:{gone}) (missing: agent-media:{link}/url)"
    )
    assert done.stdout.decode().startswith(f"{noted} ![{good}](data:image/png;")
    warnings = done.stderr.decode().splitlines()
    assert len(warnings) == 3 and gone in warnings[0] and "fetch" in warnings[1]


# NOTE stands where the mark belongs.
@pytest.mark.parametrize(
    "name, page",
    [
        (
            "a.md",
            "![a][1]NOTE, [*b*][]NOTE, [b]NOTE and ![][1]NOTE.\n\n[1]: REF\n[*b*]: REF\n[b]: REF",
        ),
        ("a.md", '[a](REF)NOTE ![a [b] c](REF "d (e) [f] \\" g")NOTE ![](<REF> (h))NOTE!'),
        ("a.md", "> ![a](REF\n> 'title')NOTE b"),
        ("a.md", "a <video src=REF>*no* player</video>NOTE b"),
        ("a.html", "<video controls><source src=REF>no player</VIDEO\n>NOTE<img src=REF>NOTE"),
        ("a.html", '<a href="REF"><abbr>a</abbr></a>NOTE<script>f("REF/base64")</script>'),
    ],
)
def test_a_missing_reference_is_marked_where_a_reader_sees_it(box, name, page):
    page = page.replace("REF", "agent-media:gone")
    rendered = box.text("render", box.file(name, page.replace("NOTE", "")), status=1)
    assert rendered == page.replace("NOTE", " (missing: agent-media:gone)")


def test_a_link_is_never_put_inside_a_link(box):
    id = add(box, pdf())
    box.cli("render", "-", "-o", "a.html", stdin=f'<a href="agent-media:{id}">agent-media:{id}</a>')
    url = "a_files/" + place(pdf(), f"{id}.pdf")
    assert (box.project / "a.html").read_text() == f'<a href="{url}">{id}.pdf</a>'


def test_the_output_is_what_its_name_says(box):
    id = add(box)
    page = box.file("a.md", f"\ufeff# 报告\n\n|a|\n|---|\n|_agent-media:{id}_|\n\n`agent-media:{id}`")
    box.cli("render", page, "-o", "a.html")
    html = (box.project / "a.html").read_text()
    assert html.startswith('<!doctype html>\n<meta charset="utf-8">') and ">报告</h1>" in html
    url = "a_files/" + place(PNG, f"{id}.png")
    assert f'<td><em><img src="{url}"' in html and f"<code>agent-media:{id}<" in html

    assert "cannot be converted" in box.error("render", "a.html", "-o", "b.md")
    assert ".html file" in box.error("render", page, "-o", "b.pdf")
    assert not list(box.project.glob("b*"))


def test_render_keeps_to_the_scope(box):
    page = f"agent-media:{add(box, PNG, '--scope=a')}"
    assert box.text("render", "-", "--scope=b", stdin=page, status=1) == f"(missing: {page})"


@pytest.mark.parametrize(
    "piece",
    [
        "<a ",
        '<a b="',
        "<code>",
        "<!--",
        "[",
        "](",
        "](a ",
        "` `` ",
        "\\`` ",
        "]: a ",
        " ",
        "[](a)",
        "![",
        "![[](a)](b)",
        "<a style=url(>",
    ],
)
def test_a_flood_of_openings_comes_through(box, piece):
    page = piece * 300000
    assert box.text("render", "-", "--format=markdown", stdin=page) == page
