"""The gallery's files. tests/real/test_pages.py opens its page in browsers."""
import json
import re
import stat
from pathlib import Path

import pytest

from support.canned import signed_url
from support.samples import JPEG, png, svg
from support.sandbox import ids_in

PNG = png()


def add(box, data=PNG, *args):
    return box.text("add", "-", *args, stdin=data)


def records(index):
    return json.loads(re.search(r'id="assets">(.*)</script>', Path(index).read_text())[1])


@pytest.mark.parametrize("args", [[], ["-o", "my 画廊"]], ids=["in the store", "elsewhere"])
def test_the_gallery_is_private_and_follows_the_store(box, args):
    large = add(box, png(700, 500))
    add(box, svg())
    index = box.project / box.text("gallery", *args)
    drawing, photo = records(index)
    assert (index.parent / photo["file"]).read_bytes() == png(700, 500)
    assert (index.parent / photo["thumbnail"]).stat().st_size < photo["size"] / 8
    for path in [index.parent, *index.parent.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)
    assert box.json("verify")["problems"] == []

    box.cli("rm", large)
    box.cli("gallery", *args)
    assert records(index) == [drawing]
    left = sorted((index.parent / "gallery-files").iterdir())
    assert left == [index.parent / drawing[part] for part in ("file", "original")]


def test_the_gallery_keeps_to_the_scope_and_hides_signatures(box):
    url = signed_url("a.png")
    [link] = ids_in(box.text("capture", "--links", "--scope=a", stdin=url))
    add(box, JPEG, "--scope=b")
    everything, scoped = box.text("gallery"), box.text("gallery", "--scope=a")
    assert [each["asset_id"] for each in records(scoped)] == [link]
    assert len(records(everything)) == 2 and url[-64:] not in Path(everything).read_text()


def test_the_gallery_spares_other_files(box):
    index = box.file("site/index.html", "mine")
    others = [box.file(f"site/gallery-files/{name}.png", PNG) for name in ("a", "x" * 64 + "-full")]
    assert "--force" in box.error("gallery", "-o", "site")
    assert index.read_text() == "mine"
    box.cli("gallery", "-o", "site", "--force")
    assert records(index) == [] and all(other.exists() for other in others)


def test_copies_for_downloading_take_an_eighth_of_the_capacity_at_most(box):
    box.env["AGENT_MEDIA_CAPACITY_MB"] = "8"
    add(box, svg())
    for seed in range(3):
        add(box, png(400, 400, seed))  # 470 KB
    assert ["original" in each for each in records(box.text("gallery"))] == [
        True,
        True,
        False,
        True,
    ]
    assert all("original" in each for each in records(box.project / box.text("gallery", "-o", "a")))


def test_a_lost_blob_does_not_stop_the_gallery(box):
    lost, _ = add(box), add(box, JPEG)
    Path(box.json("inspect", lost)["path"]).unlink()
    assert lost in box.cli("gallery", "-o", "out").stderr.decode()
    assert ["file" in each for each in records(box.project / "out/index.html")] == [True, False]


def test_an_unknown_scope_changes_nothing(box):
    add(box, JPEG, "--scope=shop")
    index = box.project / box.text("gallery", "--scope=shop", "-o", "out")
    assert "shpo has no assets" in box.error("gallery", "--scope=shpo", "-o", "out")
    assert (index.parent / records(index)[0]["file"]).read_bytes() == JPEG
