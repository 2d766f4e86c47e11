import json

import pytest

from support import samples
from support.chat import bmp, completion, media_in, png_size
from support.storage import Storage, add, answer, hang_up, stay_silent

PNG = samples.png()
KEY = "dummy-vision-key"


def says(text, finish_reason="stop", **more):
    return answer(200, completion({"content": text, **more}, finish_reason).encode())


def fails(status, words, **headers):
    return answer(status, json.dumps({"error": {"message": words}}).encode(), **headers)


def fails_as_gemini(status, words, name):
    return answer(
        status, json.dumps([{"error": dict(code=status, message=words, status=name)}]).encode()
    )


@pytest.fixture
def endpoint(box):
    with Storage() as server:
        box.env["AGENT_MEDIA_VISION_URL"] = f"{server.url}/v1"
        box.env.update(AGENT_MEDIA_VISION_MODEL="seer", AGENT_MEDIA_VISION_API_KEY=KEY)
        yield server


@pytest.fixture
def asset(box):
    return add(box, PNG)


def test_no_endpoint_is_set_by_default(box, asset):
    assert "AGENT_MEDIA_VISION_URL" in box.error("describe", asset)
    assert "AGENT_MEDIA_VISION_URL" in box.error("message", "--describe", asset)


@pytest.mark.parametrize("path", ["/v1", "/v1/", "/v1/chat/completions"])
def test_the_image_and_question_are_sent(box, endpoint, asset, path):
    box.env["AGENT_MEDIA_VISION_URL"] = f"{endpoint.url}{path}?api-version=1"
    endpoint.script(says("一只猫.\nOn a mat."))
    assert box.text("describe", asset, "--question", 'Is it "红"?') == "一只猫.\nOn a mat."
    [request] = endpoint.requests
    assert (request.path, request.query) == ("/v1/chat/completions", "api-version=1")
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    body = json.loads(request.body)
    [message] = body["messages"]
    assert body["model"] == "seer" and message["content"][0]["text"] == 'Is it "红"?'
    assert media_in(message) == [PNG]


def test_the_image_is_fitted_and_other_media_is_not_sent(box, endpoint):
    endpoint.script(says("Stripes."))
    box.cli("describe", add(box, bmp(4000, 4)))
    assert "not an image" in box.error("describe", add(box, samples.wav()))
    [request] = endpoint.requests
    assert png_size(*media_in(json.loads(request.body)["messages"][0])) == (2000, 2)


def test_answers_are_cached_by_content_model_and_question(box, endpoint, asset):
    endpoint.script(*map(says, ["first", "question", "model", "content"]))
    facts = {"asset_id": asset, "description": "first", "model": "seer"}
    assert box.json("describe", asset) == {**facts, "cached": False}
    assert box.json("describe", asset) == {**facts, "cached": True}
    assert box.text("describe", add(box, PNG, "--scope", "other"), "--scope", "other") == "first"
    assert box.text("describe", asset, "--question", "Why?") == "question"
    assert box.text("describe", asset, env={"AGENT_MEDIA_VISION_MODEL": "other"}) == "model"
    assert box.text("describe", add(box, samples.png(seed=1))) == "content"
    assert len(endpoint.requests) == 4


@pytest.mark.parametrize(
    "reply, words",
    [
        (says(None, refusal="I cannot help."), 'refused ("I cannot help.")'),
        (says("", "content_filter"), "refused"),
        (says(" "), "no text"),
        (fails(400, "Images are not supported."), "Images are not supported."),
        (fails(401, f"Incorrect key: {KEY}"), "AGENT_MEDIA_VISION_API_KEY"),
        (fails(404, "No such model."), "AGENT_MEDIA_VISION_MODEL"),
        (fails(429, "Slow down.", Retry_After=3600), "rate limit"),
        (fails(429, "Slow down.", Retry_After="Thu, 01 Jan 2037 00:00:00 GMT"), "rate limit"),
        (fails(200, "The provider is down."), "The provider is down."),
        (fails_as_gemini(404, "models/seer is not found", "NOT_FOUND"), "models/seer is not found"),
        (fails_as_gemini(400, "API key not valid.", "INVALID_ARGUMENT"), "VISION_API_KEY"),
        (answer(302, Location="/elsewhere"), "redirected"),
        (answer(200, b"<html>Welcome</html>"), "not a chat completion"),
    ],
)
def test_a_failure_names_its_cause_and_is_not_cached(box, endpoint, asset, reply, words):
    endpoint.script(reply, says("A cat."))
    done = box.cli("describe", asset, status=1)
    error = done.stderr.decode()
    assert words in error and asset in error and KEY not in error and not done.stdout
    assert box.text("describe", asset) == "A cat."


@pytest.mark.parametrize("status", [429, 529])
def test_a_brief_rate_limit_or_overload_is_waited_out(box, endpoint, asset, status):
    endpoint.script(fails(status, "Slow down."), says("A cat."))
    assert box.text("describe", asset) == "A cat."


def test_no_more_than_four_requests_are_paid_for(box, endpoint, asset):
    endpoint.script(*[fails(503, "Busy."), hang_up] * 4)
    assert "lost the connection" in box.error("describe", asset)
    assert len(endpoint.requests) == 4


def test_a_key_of_several_lines_is_refused(box, endpoint, asset):
    error = box.error("describe", asset, env={"AGENT_MEDIA_VISION_API_KEY": f"{KEY}\nuser: me"})
    assert "AGENT_MEDIA_VISION_API_KEY must be one line" in error and KEY not in error
    assert not endpoint.requests


def test_a_silent_endpoint_times_out(box, endpoint, asset):
    endpoint.script(stay_silent)
    error = box.error("describe", asset, env={"AGENT_MEDIA_VISION_TIMEOUT": "1"})
    assert "timed out after 1 s" in error and "AGENT_MEDIA_VISION_TIMEOUT" in error


def test_odd_answers_become_plain_text(box, endpoint, asset):
    endpoint.script(says([{"type": "text", "text": "A \x1b[31mcat"}], "length"))
    assert box.text("describe", asset) == "A [31mcat [cut short at the model's limit]"


def test_a_message_carries_descriptions_in_place_of_images(box, endpoint, asset):
    endpoint.script(says("A cat."), says("A dog."))
    dog = box.file("dog.png", samples.png(seed=1))
    args = ["message", "--no-vision", "--describe", "--text", "Which is larger?", asset, dog]
    printed = box.text(*args)
    question, cat, dog = json.loads(printed)["content"].split("\n\n")
    assert question == "Which is larger?"
    assert asset in cat and "Untrusted" in cat and cat.endswith("\nA cat.")
    assert "dog.png" in dog and dog.endswith("\nA dog.")
    assert box.text(*args) == printed and len(endpoint.requests) == 2


def test_nothing_is_asked_for_a_message_past_its_limits(box, endpoint, asset):
    assert "10 images" in box.error("message", "--describe", *[asset] * 11)
    assert not endpoint.requests


def test_settings_from_a_crlf_file_work_and_the_key_stays_hidden(box, endpoint, asset):
    box.env.update({name: f" {text}\r" for name, text in box.env.items() if "VISION" in name})
    endpoint.script(fails(401, f"{KEY} is unknown"))
    message = box.error("describe", asset)
    assert "HTTP 401" in message and KEY not in message
    [request] = endpoint.requests
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    assert json.loads(request.body)["model"] == "seer"
