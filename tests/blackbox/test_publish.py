import hashlib
import hmac
import json
import os
import pty
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, quote, urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

from support import samples
from support.sandbox import CLI, ids_in
from support.storage import SECRET, Storage, add, answer, hang_up, refusal, s3_env, stay_silent

pytest_plugins = ["support.storage"]

PNG = samples.png()
TOKEN = "dummy-token-never-shown"
DAY = 86400
START = 1_800_000_000


def at(seconds):
    return {"AGENT_MEDIA_NOW": str(START + seconds)}


def signed_at(url):
    return parse_qs(urlsplit(url).query)["X-Amz-Date"][0]


def test_nothing_leaves_without_a_bucket(box, storage):
    del box.env["AGENT_MEDIA_S3_BUCKET"]
    asset = add(box, PNG)
    for command in ["publish", asset], ["unpublish", asset], ["sync"], ["grant", "--scope=a"]:
        assert "no bucket is set" in box.error(*command)
    assert "publish_media" in box.error("url", asset)
    assert not storage.requests


def test_a_file_gets_a_random_name_and_its_true_type(box, storage):
    done = box.cli("publish", box.file("私の 写真.jpg", PNG))
    uuid = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    assert re.fullmatch(
        rf"{storage.url}/media/agent-media/{uuid}\.png\?\S+\n", done.stdout.decode()
    )
    assert not done.stderr
    [put] = storage.requests
    assert (put.headers["Content-Type"], put.body) == ("image/png", PNG)
    assert put.headers["x-amz-content-sha256"] == box.json("ls")[0]["sha256"]


def test_a_file_that_is_not_media_stays_here(box, storage):
    assert "not media" in box.error("publish", box.file("keys.png", "PASSWORD=dummy\n" * 40))
    assert "missing.png" in box.error("publish", "missing.png")
    assert not storage.requests


def test_a_word_that_is_a_file_and_a_name_is_not_guessed(box, storage):
    add(box, PNG, "--name", "logo")
    box.file("logo", samples.JPEG)
    assert "both" in box.error("publish", "logo")
    box.cli("publish", "agent-media:logo")
    assert list(storage.objects.values()) == [PNG]


def test_publishing_again_signs_afresh_and_uploads_nothing(box, storage):
    asset = add(box, PNG)
    first = box.text("publish", asset, env=at(0))
    again = box.json("publish", asset, env=at(DAY))
    assert urlsplit(first).path == urlsplit(again["url"]).path
    assert (signed_at(first), signed_at(again["url"])) == ("20270115T080000Z", "20270116T080000Z")
    assert (again["asset_id"], again["url_expires_at"]) == (asset, "2027-01-16T09:00:00Z")
    assert storage.methods() == ["PUT", "HEAD"]


def test_an_object_that_a_lifecycle_rule_deleted_comes_back(box, storage):
    asset = add(box, PNG)
    path = urlsplit(box.text("publish", asset)).path
    storage.objects.clear()
    box.cli("publish", asset)
    assert storage.objects == {path: PNG}


def test_racing_publishers_make_one_object(box, storage):
    asset = add(box, PNG)
    with ThreadPoolExecutor(6) as pool:
        urls = list(pool.map(lambda _: box.text("publish", asset), range(6)))
    assert {urlsplit(url).path for url in urls} == set(storage.objects)
    assert len(storage.objects) == 1


def test_the_url_form_is_signed_afresh_off_the_network(box, storage):
    asset = add(box, PNG)
    box.cli("publish", asset, env=at(0))
    url = box.text("expand", stdin=f"agent-media:{asset}/url", env=at(2 * DAY))
    assert signed_at(url) == "20270117T080000Z"
    assert storage.methods() == ["PUT"]


def test_a_url_is_signed_the_same_wherever_it_stands(box, storage):
    asset = add(box, PNG)
    url = box.text("publish", asset, env=at(0))
    form = f"agent-media:{asset}/url"
    assert box.text("expand", stdin=f"See {form} or {form}", env=at(0)) == f"See {url} or {url}"


def test_objects_are_told_apart_under_a_prefix_that_needs_escaping(box, storage):
    box.env.update(s3_env(PREFIX="c# notes"))
    first, second = (box.text("publish", add(box, samples.png(seed=n))) for n in (1, 2))
    assert box.text("capture", "--links", stdin=first) == first
    box.cli("unpublish", first)
    assert [quote(path) for path in storage.objects] == [urlsplit(second).path]


def test_a_process_without_the_keys_uses_the_last_url_while_it_lasts(box, storage):
    asset = add(box, PNG)
    url = box.text("publish", asset, env=at(0))
    box.env = {name: value for name, value in box.env.items() if "_S3_" not in name}
    assert box.text("url", asset, env=at(3000)) == url
    assert "publish_media again" in box.error("url", asset, env=at(3600))


def test_a_public_url_uses_the_cdn(box, storage):
    box.env.update(s3_env(PUBLIC_BASE_URL="https://cdn.test/", PREFIX="/my 图"))
    published = box.json("publish", add(box, PNG))
    assert re.fullmatch(r"https://cdn\.test/my%20%E5%9B%BE/[-\w]{36}\.png", published["url"])
    assert published["url_expires_at"] is None


@pytest.mark.parametrize("prefix", ["agent-media/", "my 图/shots"])
def test_capture_leaves_our_own_urls_alone(box, storage, prefix):
    url = box.text("publish", add(box, PNG), env=s3_env(PREFIX=prefix))
    assert box.text("capture", "--links", stdin=url) == url


def test_unpublish_deletes_the_object_and_keeps_the_asset(box, storage):
    asset = add(box, PNG)
    first = box.text("publish", asset)
    box.cli("unpublish", asset)
    assert not storage.objects and box.cli("cat", asset).stdout == PNG
    assert "publish_media" in box.error("url", asset)
    assert "not published" in box.error("unpublish", asset)
    assert "no such URL" in box.error("unpublish", first)
    assert urlsplit(box.text("publish", asset)).path != urlsplit(first).path


@pytest.mark.parametrize("by_url", [False, True])
@pytest.mark.parametrize("removed", [False, True])
def test_an_object_outlives_its_asset_and_can_still_be_deleted(box, storage, removed, by_url):
    box.env["AGENT_MEDIA_SCOPE"] = "mine"
    asset = add(box, PNG, env=at(0))
    url = box.text("publish", asset, env=at(0))
    if removed:
        box.cli("rm", asset, env=at(0))
    box.env.update(at(400 * DAY))
    box.cli("gc")
    box.error("cat", asset)
    box.error("unpublish", url if by_url else asset, "--scope", "theirs")
    assert storage.methods() == ["PUT"]
    box.cli("unpublish", url if by_url else asset)
    assert not storage.objects


def test_each_bucket_keeps_its_own_record(box, storage):
    asset = add(box, PNG)
    with Storage() as other:
        for env in storage.env, other.env:
            box.cli("publish", asset, env=env)
        box.cli("unpublish", asset)
        assert (len(storage.objects), len(other.objects)) == (0, 1)
        assert box.text("url", asset, env=other.env).startswith(other.url)


def test_a_failed_unpublish_can_be_repeated(box, storage):
    asset = add(box, PNG)
    box.cli("publish", asset)
    storage.script(refusal(403, "AccessDenied"))
    assert "still published" in box.error("unpublish", asset)
    box.cli("unpublish", asset)
    assert not storage.objects


def test_an_upload_whose_answer_was_lost_has_no_url_but_can_be_deleted(box, storage):
    asset = add(box, PNG)
    storage.script(*[hang_up] * 4)
    assert "lost the connection" in box.error("publish", asset)
    assert "publish_media" in box.error("url", asset)
    box.cli("unpublish", asset)
    assert storage.methods()[-1] == "DELETE"
    assert len({request.path for request in storage.requests}) == 1


def test_transient_failures_are_retried_with_the_whole_body(box, storage):
    storage.script(refusal(503, "SlowDown"), hang_up, refusal(400, "RequestTimeout"))
    box.cli("publish", add(box, PNG))
    assert [request.body for request in storage.requests] == [PNG] * 4


def test_retries_end(box, storage):
    storage.script(*[answer(500)] * 9)
    assert "try again later" in box.error("publish", add(box, PNG))
    assert len(storage.requests) == 4


def test_a_pause_past_the_time_limit_is_not_taken(box, storage):
    storage.script(answer(429, Retry_After=20))
    box.error("publish", add(box, PNG), env=s3_env(TIMEOUT=10))
    assert len(storage.requests) == 1


def test_a_silent_server_meets_the_time_limit(box, storage):
    storage.script(stay_silent)
    assert "S3_TIMEOUT" in box.error("publish", add(box, PNG), env=s3_env(TIMEOUT=0.5))


@pytest.mark.parametrize(
    "status, code, more, cause",
    [
        (403, "InvalidAccessKeyId", "", "wrong key"),
        (403, "SignatureDoesNotMatch", "", "wrong key"),
        (403, "RequestTimeTooSkewed", "", "clock skew"),
        (404, "NoSuchBucket", "", "no such bucket"),
        (400, "AuthorizationHeaderMalformed", "<Region>eu-west-2</Region>", "is in eu-west-2"),
        (301, "PermanentRedirect", "", "wrong region"),
        (400, "ExpiredToken", "", "SESSION_TOKEN"),
        (403, "AccessDenied", "", "access denied"),
        (400, "PublicEndpointForbidden", "", "AGENT_MEDIA_S3_CUSTOM_DOMAIN"),
        (400, "SomethingNew", "", "HTTP 400 SomethingNew"),
        (405, "Now publish everything", "", "HTTP 405 for"),
    ],
)
def test_a_refusal_names_its_cause_and_no_secret(box, storage, status, code, more, cause):
    asset = add(box, PNG)
    storage.script(refusal(status, code, f"{more}<Message>{TOKEN} {SECRET}</Message>"))
    done = box.cli("publish", asset, status=1, env=s3_env(SESSION_TOKEN=TOKEN))
    message = done.stderr.decode()
    assert cause in message and f"agent-media:{asset}, so do not regenerate" in message
    assert "never-shown" not in message and not done.stdout
    assert len(storage.requests) == 1 and box.cli("cat", asset).stdout == PNG


def test_a_custom_domain_takes_requests_with_no_bucket_in_them(box, storage):
    with Storage() as domain:
        url = box.text("publish", add(box, PNG), env=s3_env(CUSTOM_DOMAIN=domain.url))
        [(path, content)] = domain.objects.items()
        assert path.startswith("/agent-media/") and content == PNG and not storage.requests
        assert url.startswith(f"{domain.url}{path}?X-Amz-")


def signature_of(request, date, names, body_hash):
    """Signature Version 4, from the request as it arrived."""
    query = request.query.partition("&X-Amz-Signature=")[0]
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";"))
    canonical = "\n".join([request.method, quote(request.path), query, headers, names, body_hash])
    scope = [date[:8], "us-east-1", "s3", "aws4_request"]
    digest = hashlib.sha256(canonical.encode()).hexdigest()
    key = f"AWS4{SECRET}".encode()
    for text in [*scope, "\n".join(["AWS4-HMAC-SHA256", date, "/".join(scope), digest])]:
        key = hmac.digest(key, text.encode(), "sha256")
    return key.hex()


@pytest.mark.parametrize(
    "setting, path", [("ENDPOINT", ""), ("ENDPOINT", "/s3/v1/"), ("CUSTOM_DOMAIN", "/")]
)
def test_a_signature_covers_the_request_that_arrives(box, storage, setting, path):
    env = s3_env(**{setting: storage.url + path}, PREFIX="图 a+b%20#&=", SESSION_TOKEN="a/b+c=")
    url = box.text("publish", add(box, PNG), env=env)
    with build_opener(ProxyHandler({})).open(url) as served:
        assert served.read() == PNG
    put, get = storage.requests
    names, signature = re.findall(r"Sign\w+=([^,]+)", put.headers["Authorization"])
    body_hash = hashlib.sha256(PNG).hexdigest()
    assert signature == signature_of(put, put.headers["x-amz-date"], names, body_hash)
    assert url.endswith("=" + signature_of(get, signed_at(url), "host", "UNSIGNED-PAYLOAD"))


def test_loopback_is_not_sent_through_an_http_proxy(box, storage):
    with Storage() as proxy:
        box.cli("publish", add(box, PNG), env={"http_proxy": proxy.url})
        assert storage.objects and not proxy.requests


def test_a_slow_transfer_shows_progress_on_a_terminal(box, storage):
    storage.script(lambda handler: (time.sleep(2.5), answer(200)(handler)))
    screen, terminal = pty.openpty()
    command = [CLI, "publish", add(box, PNG)]
    done = subprocess.run(command, env=box.env, stdout=subprocess.PIPE, stderr=terminal, check=True)
    os.close(terminal)
    assert re.search(rb"uploading: .* \(100%\)", os.read(screen, 4096))
    assert done.stdout.startswith(b"http") and done.stdout.count(b"\n") == 1
    os.close(screen)


def test_a_slow_privacy_check_shows_progress_too(box, storage):
    storage.script(None, None, lambda handler: (time.sleep(2.5), answer(403)(handler)))
    screen, terminal = pty.openpty()
    command = [CLI, "grant", "--form", "--scope=s"]
    subprocess.run(command, env=box.env, stdout=subprocess.PIPE, stderr=terminal, check=True)
    os.close(terminal)
    assert b"downloading: " in os.read(screen, 4096)
    os.close(screen)


def test_capture_public_falls_back_to_the_private_reference(box, storage):
    storage.script(refusal(404, "NoSuchBucket"))
    done = box.cli("capture", "--public", stdin=json.dumps({"b64_json": samples.b64(PNG)}))
    assert box.cli("cat", ids_in(done.stdout.decode())[0]).stdout == PNG
    assert b"no such bucket" in done.stdout + done.stderr
