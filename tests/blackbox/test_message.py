import json
import os
import struct
import zlib

import pytest

from support import formats, samples
from support.chat import FORMATS, bmp, media_in, png_size, values_in
from support.sandbox import ids_in
from support.storage import add

pytest_plugins = ["support.storage"]

PNG = samples.png()
DATA = samples.b64(PNG)
MB = 1 << 20
CDN = {"AGENT_MEDIA_S3_URL_MODE": "public", "AGENT_MEDIA_S3_PUBLIC_BASE_URL": "https://cdn.example"}
IN_A_YEAR = {"AGENT_MEDIA_NOW": "1900000000"}

every_format = pytest.mark.parametrize("api", FORMATS)


def message(box, *args, api="openai", **options):
    return json.loads(box.text("message", "--format", api, *args, **options))


def refused(box, *args, **options):
    done = box.cli("message", "--text", "Look", *args, status=1, **options)
    assert done.stdout == b""
    return done.stderr.decode()


def test_each_api_gets_its_own_shape_with_the_text_first(box):
    path = box.file("屏幕 shot.png", PNG)
    text = {"type": "text", "text": "Look"}
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{DATA}"}}
    by_default = json.loads(box.text("message", path, "--text", "Look"))
    assert by_default == {"role": "user", "content": [text, image]}

    source = {"type": "base64", "media_type": "image/png", "data": DATA}
    assert message(box, "--text", "Look", path, api="anthropic") == {
        "role": "user",
        "content": [text, {"type": "image", "source": source}],
    }
    assert message(box, "--text", "Look", path, api="gemini") == {
        "role": "user",
        "parts": [{"text": "Look"}, {"inlineData": {"mimeType": "image/png", "data": DATA}}],
    }
    assert not box.store.exists()


def test_text_alone_is_a_plain_string_where_it_can_be(box):
    text = "a \"quote\", \\, a\nline, 中文 and %s, $value, '$mime'"
    for api in ("openai", "anthropic"):
        assert message(box, "--text", text, api=api) == {"role": "user", "content": text}
    assert message(box, "--text", text, api="gemini")["parts"] == [{"text": text}]


@every_format
def test_what_is_not_unicode_is_replaced_and_the_rest_kept(box, api):
    typed = b"a\xed\xa0\x80\xed\xbf\xbf \xff \xed" + "한 ".encode() + b"\xed"
    sent = message(box, "--text", os.fsdecode(typed), "-", stdin=PNG, api=api)
    parts = sent["parts" if api == "gemini" else "content"]
    assert parts[0]["text"] == "a\ufffd\ufffd \ufffd \ufffd한 \ufffd"


def test_blank_text_is_left_out_and_an_empty_message_refused(box):
    assert len(message(box, "--text", " ", "-", stdin=PNG, api="anthropic")["content"]) == 1
    assert "empty" in box.error("message", "--text", "")
    assert "--text" in box.error("message", status=2)


def test_operands_are_ids_references_names_or_files_in_order(box):
    pictures = [samples.png(seed=seed) for seed in range(4)]
    first, second = add(box, pictures[0]), add(box, pictures[1])
    add(box, pictures[2], "--name", "logo")
    box.file("plain", pictures[3])
    operands = [first, f"agent-media:{second}/base64", "logo", "plain"]
    assert media_in(message(box, *operands)) == pictures


def test_what_cannot_be_attached_is_named(box):
    assert "nothing_here" in refused(box, "nothing_here")
    assert "missing.png" in refused(box, "missing.png")
    assert "empty.png is empty" in refused(box, box.file("empty.png", b""))
    assert "page.png is text/html" in refused(box, box.file("page.png", "<html><body>404</html>"))
    assert "convert it to PNG" in refused(box, box.file("drawing.svg", samples.svg()))
    cut = refused(box, box.file("cut.png", PNG[:2000]))
    assert "cut.png" in cut and "damaged" in cut
    assert "scope" in refused(box, "--scope", "bob", add(box, PNG, "--scope", "alice"))


def test_documents_and_sound_go_where_the_api_takes_them(box):
    pdf, wav = box.file("a.pdf", samples.pdf()), box.file("a.wav", samples.wav())
    for api in ("openai", "gemini"):
        assert media_in(message(box, pdf, wav, api=api)) == [samples.pdf(), samples.wav()]
    assert message(box, pdf, api="anthropic")["content"][0]["type"] == "document"
    assert "a.wav is audio/wav" in refused(box, "--format", "anthropic", wav)


@every_format
def test_an_image_is_converted_only_if_the_api_needs_it(box, api):
    two_frames = samples.GIF[:-1] + samples.GIF[samples.GIF.index(b"!\xf9\x04") :]
    files = [samples.JPEG, samples.WEBP, bmp(), samples.GIF, two_frames]
    paths = [box.file(f"{number}.image", data) for number, data in enumerate(files)]
    jpeg, webp, from_bmp, from_gif, first_frame = media_in(message(box, *paths, api=api))
    assert (jpeg, webp) == (samples.JPEG, samples.WEBP)
    assert png_size(from_bmp) == (40, 30)
    assert png_size(first_frame) == struct.unpack("<HH", samples.GIF[6:10])
    assert from_gif == (first_frame if api == "gemini" else samples.GIF)


def test_sides_follow_the_apis_limits(box):
    tall = box.file("tall.png", samples.png(8, 16000))
    assert png_size(*media_in(message(box, tall))) == (8, 16000)
    assert png_size(*media_in(message(box, tall, api="anthropic"))) == (4, 8000)
    crowd = [tall] + [box.file("small.png", PNG)] * 20
    sent = message(box, *crowd, api="anthropic", env={"AGENT_MEDIA_MAX_IMAGES": "21"})
    assert png_size(media_in(sent)[0]) == (1, 2000)


def test_images_share_the_limit_on_a_request(box):
    """Bytes after the end of a PNG make it large, and cost nothing to fit."""
    large, small = box.file("large.png", PNG + bytes(7 * MB)), PNG + bytes(MB)
    lower = {"AGENT_MEDIA_PROVIDER_REQUEST_MB": "32"}
    paths = [*[large] * 4, box.file("s.png", small)]
    printed = box.text("message", "--format", "anthropic", *paths, env=lower)
    assert len(printed) < 32 * MB
    sent = media_in(json.loads(printed))
    assert [png_size(png) for png in sent] == [(40, 30)] * 5 and sent[4] == small

    heavy = box.file("heavy.pdf", samples.pdf() + bytes(12 * MB))
    error = box.error("message", "--format", "anthropic", heavy, heavy, env=lower)
    assert "heavy.pdf takes the message past the limit of 32 MB" in error


def test_a_codecs_warnings_are_not_printed(box):
    chunk = b"gAMA" + bytes(3)  # libpng warns of its length
    tall = samples.png(1, 9000)
    tall = tall[:33] + b"\0\0\0\3" + chunk + struct.pack(">I", zlib.crc32(chunk)) + tall[33:]
    done = box.cli("message", "--format", "anthropic", box.file("tall.png", tall))
    assert done.stderr == b"" and png_size(*media_in(json.loads(done.stdout))) == (1, 8000)


def test_limits_name_the_file_and_keep_nothing(box):
    paths = [box.file(f"{number}.png", samples.png(seed=number)) for number in range(1, 12)]
    assert len(media_in(message(box, *paths[:10]))) == 10
    error = refused(box, "--refs", *paths)
    assert "11.png" in error and "10 images" in error and "AGENT_MEDIA_MAX_IMAGES" in error

    full = PNG.ljust(10 * MB, b"\0")
    assert media_in(message(box, box.file("full.png", full))) == [full]
    over = box.file("over.png", full + b"\0")
    error = refused(box, "--refs", paths[0], over)
    assert "over.png" in error and "10 MB" in error and "AGENT_MEDIA_MAX_IMAGE_MB" in error
    assert box.json("ls") == []
    assert message(box, over, env={"AGENT_MEDIA_MAX_IMAGE_MB": "11"})


@every_format
def test_the_refs_form_expands_to_the_same_request_much_later(box, api):
    scope = ["--scope", "chat"]
    tall = add(box, samples.png(2, 9000), *scope)
    files = [box.file("a.bmp", bmp()), box.file("b.png", PNG), box.file("c.pdf", samples.pdf())]
    args = ["message", "--format", api, *scope, "--text", "Look", tall, *files]
    request, kept = box.text(*args), box.text(*args, "--refs")
    assert len(ids_in(kept)) == 4 and len(kept) < 800
    assert box.text(*args, "--refs") == kept

    for path in files:
        path.unlink()
    box.cli("gc", env=IN_A_YEAR)
    assert box.text("expand", *scope, stdin=kept, env=IN_A_YEAR) == request
    assert box.cli("cat", tall, env=IN_A_YEAR).stdout == samples.png(2, 9000)


def test_refs_pins_a_file_that_the_scope_already_has(box):
    asset = add(box, PNG, "--scope", "chat")
    assert not box.json("inspect", asset)["pinned"]
    box.cli("message", "--scope", "chat", "--refs", box.file("again.png", PNG))
    assert box.json("inspect", asset)["pinned"]


def test_a_fitted_image_records_its_original(box):
    [fitted] = ids_in(box.text("message", "--refs", box.file("scan.bmp", bmp())))
    [original] = box.json("inspect", fitted)["parents"]
    assert box.cli("cat", original).stdout == bmp()


@every_format
def test_a_reference_in_the_users_text_stays_text(box, api):
    asset = add(box, PNG)
    text = f"agent-media:{asset}/base64 or agent-media:no_such_id/path, or agent-media:\u2060a/url?"
    for operands in ([], [asset]):
        args = ["message", "--format", api, "--text", text, *operands]
        kept = box.text(*args, "--refs")
        rewritten = [json.dumps(json.loads(kept), ensure_ascii=each) for each in (True, False)]
        for line in (kept, *rewritten, rewritten[0].replace("/", "\\/")):
            assert json.loads(box.text("expand", stdin=line)) == json.loads(box.text(*args))


@every_format
def test_a_url_is_used_when_there_is_one_and_nothing_is_published(box, storage, api):
    box.env.update(CDN)
    asset, unfit = add(box, PNG), add(box, bmp())
    assert media_in(message(box, asset, api=api)) == [PNG] and not storage.requests
    url = box.text("publish", asset)
    box.text("publish", unfit)
    assert values_in(message(box, asset, api=api)) == [url]
    assert values_in(message(box, "--refs", asset, api=api)) == [f"agent-media:{asset}/url"]
    assert media_in(message(box, "--inline", asset, api=api)) == [PNG]
    assert png_size(*media_in(message(box, unfit, api=api))) == (40, 30)


def test_gemini_takes_video_by_url_and_heic_only_as_data(box, storage):
    box.env.update(CDN)
    heic = (samples.MEDIA / "quarters.avif").read_bytes().replace(b"avif", b"heic")
    photo, clip = add(box, heic), add(box, (samples.MEDIA / "clip.webm").read_bytes())
    box.cli("publish", photo)
    url = box.text("publish", clip)
    assert values_in(message(box, photo, clip, api="gemini")) == [samples.b64(heic), url]


def test_gemini_takes_less_of_a_pdf_than_of_a_request(box):
    large = box.file("large.pdf", samples.pdf() + bytes(50 * MB))
    error = refused(box, "--format", "gemini", large)
    assert "large.pdf" in error and "the limit is 50 MB" in error


def test_expansion_signs_the_url_again(box, storage):
    box.env["AGENT_MEDIA_S3_URL_MODE"] = "presigned"
    asset = add(box, PNG)
    box.text("publish", asset)
    kept = box.text("message", "--refs", asset)
    [url] = values_in(json.loads(box.text("expand", stdin=kept, env=IN_A_YEAR)))
    assert url.startswith(storage.url) and "X-Amz-Date=20300317" in url
    assert media_in(message(box, asset, api="anthropic")) == [PNG]  # it takes only HTTPS


def test_a_link_is_passed_on_while_it_lasts_and_kept_only_with_its_bytes(box, storage):
    box.env["AGENT_MEDIA_NOW"] = "1800000100"
    url = storage.link("cat.png", PNG, date="20270115T080000Z")
    [link] = ids_in(box.text("capture", "--links", stdin=url))
    later = {"AGENT_MEDIA_NOW": "1800010000"}
    assert values_in(message(box, link)) == [url]
    assert "fetch" in refused(box, "--refs", link)
    assert link in refused(box, link, env=later)
    box.cli("fetch", link)
    assert media_in(message(box, link, env=later)) == [PNG]
    assert values_in(message(box, "--refs", link)) == [f"agent-media:{link}/data-uri"]


def test_a_model_without_vision_gets_no_image(box):
    path = box.file("shot.png", PNG)
    by_setting = refused(box, path, env={"AGENT_MEDIA_NO_VISION": "true"})
    assert refused(box, "--no-vision", path) == by_setting
    assert all(words in by_setting for words in ("shot.png", "switch to a model", "--describe"))
    assert message(box, "--no-vision", "--text", "Hello")["content"] == "Hello"


def test_gemini_takes_m4a_aiff_and_audio_in_webm(box):
    aiff = b"FORM\0\0\3\x84AIFFCOMM\0\0\0\x12" + samples.noise(900)
    files = [box.file(name, formats.FORMATS[name][0]) for name in ("m4a", "webm-audio")]
    parts = message(box, *files, box.file("a.aiff", aiff), api="gemini")["parts"]
    types = [part["inlineData"]["mimeType"] for part in parts]
    assert types == ["audio/m4a", "audio/webm", "audio/aiff"]
