"""What the server and the proxy do with a bucket, a signed URL and a vision endpoint."""
import json
import threading

import pytest

from support import samples
from support.canned import image, text
from support.events import Conversation
from support.mcp import failure_of, image_of, json_of, notification, proxy, response, serve
from support.mcp import stateless_meta, text_of
from support.sandbox import ids_in
from support.storage import add, answer, refusal

pytest_plugins = ["support.storage"]

PNG = samples.png()
ELICITS = {"elicitation": {}}


def test_publish_without_a_bucket_asks_nobody(box):
    with serve(box, ELICITS) as client:
        assert "BUCKET" in failure_of(client.call("publish_media", asset_id=add(box, PNG)))


def test_publish_takes_an_id_or_a_project_file(box, storage):
    box.file("a.png", PNG)
    (box.home / "b.png").write_bytes(samples.png(seed=1))
    with serve(box) as client:
        first = json_of(client.call("publish_media", file_path="a.png"))
        again = json_of(client.call("publish_media", asset_id=first["asset_id"]))
        assert "inside the project" in failure_of(
            client.call("publish_media", file_path="../b.png")
        )
        assert "either" in failure_of(client.call("publish_media"))
    ((key, content),) = storage.objects.items()
    assert content == PNG and key in first["url"] and key in again["url"]


@pytest.mark.parametrize("action", ["accept", "decline", "cancel"])
def test_a_session_client_is_asked_first(box, storage, action):
    id = add(box, PNG)
    with serve(box, ELICITS) as client:
        call = client.start("tools/call", name="publish_media", arguments={"asset_id": id})
        question = client.receive()
        assert question["method"] == "elicitation/create" and id in question["params"]["message"]
        assert client.ask("ping")["result"] == {} and not storage.requests
        client.send(response(question["id"], {"action": action}))
        reply = client.receive()
    assert reply["id"] == call
    assert bool(storage.objects) == (action == "accept") != reply["result"].get("isError", False)


def test_an_answer_after_cancelling_uploads_nothing(box, storage):
    with serve(box, ELICITS) as client:
        call = client.start(
            "tools/call", name="publish_media", arguments={"asset_id": add(box, PNG)}
        )
        question = client.receive()
        client.send(notification("notifications/cancelled", requestId=call))
        assert client.receive()["params"] == {"requestId": question["id"]}
        client.send(response(question["id"], {"action": "accept"}))
    assert client.line() == b"" and not storage.requests


def test_a_stateless_answer_counts_only_for_the_bytes_it_was_about(box, storage):
    params = dict(name="publish_media", arguments={"file_path": "a.png"})
    params["_meta"] = stateless_meta(ELICITS)

    def agree(asked):
        answers = {key: {"action": "accept"} for key in asked["inputRequests"]}
        retry = {**params, "inputResponses": answers, "requestState": asked["requestState"]}
        return client.ask("tools/call", **retry)["result"]

    with serve(box) as client:
        box.file("a.png", samples.png(seed=1))
        asked = client.ask("tools/call", **params)["result"]
        box.file("a.png", PNG)
        asked = agree(asked)
        assert asked["resultType"] == "input_required" and not storage.requests
        assert json_of(agree(asked))["url"]
    assert list(storage.objects.values()) == [PNG]


def test_nobody_is_asked_again_after_the_hook(box, storage):
    id = add(box, PNG)
    with serve(box, ELICITS) as client:
        Conversation(box).pre("mcp__agent-media__publish_media", {"asset_id": id})
        meta = {"claudecode/toolUseId": "toolu_1"}
        assert json_of(client.call("publish_media", meta, asset_id=id))["url"]


def test_public_results_carry_urls_or_else_references(box, storage):
    with proxy(box, "--public") as (client, server):
        result = client.call_through(server, image(PNG))
        ((key, content),) = storage.objects.items()
        assert content == PNG and storage.url + key in text_of(result)
        storage.script(refusal(403, "InvalidAccessKeyId"))
        other = samples.png(seed=1)
        result = client.call_through(server, text(samples.b64(other)))
    assert box.cli("cat", ids_in(text_of(result))[0]).stdout == other


@pytest.mark.parametrize("count", [1, 65])
def test_what_the_model_passed_in_is_not_published_when_echoed(box, storage, count):
    pictures = [samples.png(seed=seed) for seed in range(count)]
    references = [f"agent-media:{add(box, picture)}/base64" for picture in pictures]
    with proxy(box, "--public") as (client, server):
        result = client.call_through(server, text(samples.b64(pictures[-1])), images=references)
    assert references[-1] in text_of(result) and not storage.objects


@pytest.mark.parametrize("scope", ["same", "other"])
def test_an_echo_of_what_a_hook_expanded_is_not_published(box, storage, scope):
    box.cli("add", "-", stdin=PNG, env={"AGENT_MEDIA_SCOPE": "same"})
    made = samples.png(seed=1)
    with proxy(box, "--public", env={"AGENT_MEDIA_SCOPE": scope}) as (client, server):
        both = text(json.dumps([samples.b64(PNG), samples.b64(made)]))
        result = client.call_through(server, both, image=samples.b64(PNG))
    assert list(storage.objects.values()) == [made]
    assert box.cli("cat", ids_in(text_of(result))[0]).stdout == PNG


@pytest.mark.parametrize("form", ["base64", "path"])
def test_an_echo_is_not_published_although_a_tool_of_that_name_made_it(box, storage, form):
    with proxy(box) as (client, server):
        id = ids_in(text_of(client.call_through(server, text(samples.b64(PNG)))))[0]
        client.call_through(server, text("done"), image=f"agent-media:{id}/{form}")
    given = server.asked["params"]["arguments"]["image"]
    made = samples.png(seed=1)
    with proxy(box, "--public") as (client, server):
        both = text(json.dumps([samples.b64(PNG), samples.b64(made)]))
        client.call_through(server, both, image=given)
        assert list(storage.objects.values()) == [made]
        client.call_through(server, image(PNG), prompt="the same again")
        assert list(storage.objects.values()) == [made, PNG]


def test_what_is_published_keeps_its_url_in_another_tools_result(box, storage):
    with proxy(box, "--public") as (client, server):
        for tool in ("draw", "latest"):
            client.start("tools/call", name=tool)
            server.send(response(server.receive()["id"], image(PNG)))
            result = client.receive()["result"]
            (key,) = storage.objects
            assert storage.url + key in text_of(result)


def test_an_upload_holds_up_no_other_message(box, storage):
    release = threading.Event()
    storage.script(lambda handler: (release.wait(60), answer(200)(handler)))
    with proxy(box, "--public") as (client, server):
        call = client.start("tools/call", name="draw")
        server.send(response(server.receive()["id"], image(PNG)))
        assert client.ask_through(server, "ping", {}) == {}
        release.set()
        assert client.receive()["id"] == call


def test_a_cancelled_call_is_not_answered(box, storage):
    release = threading.Event()
    storage.script(lambda handler: (release.wait(60), answer(200)(handler)))
    with serve(box) as client:
        call = client.start(
            "tools/call", name="publish_media", arguments={"asset_id": add(box, PNG)}
        )
        client.send(notification("notifications/cancelled", requestId=call))
        client.ask("ping")
        release.set()
    assert client.line() == b""


def test_a_signed_url_becomes_a_reference_and_is_not_fetched(box, storage):
    url = storage.link("cat.png", PNG)
    with proxy(box) as (client, server):
        result = client.call_through(server, text(url))
        key = result["content"][0]["text"]
        assert key.endswith("/url") and "5e5e" not in json.dumps(result)
        assert client.call_through(server, text(url), link=key)["content"][0]["text"] == key
        assert server.asked["params"]["arguments"] == {"link": url}
        assert "agent-media fetch" in failure_of(client.call("inspect_media", asset_id=key))
    assert not storage.requests


def test_a_replaced_resource_link_can_still_be_read(box, storage):
    link = {"type": "resource_link", "name": "cat", "uri": storage.link("cat.png")}
    with proxy(box) as (client, server):
        key = client.call_through(server, {"content": [link]})["content"][0]["uri"]
        client.ask_through(server, "resources/read", {"contents": []}, uri=key)
        assert key.startswith("agent-media:") and server.asked["params"] == {"uri": link["uri"]}
        assert client.ask("resources/read", uri="agent-media:no_1/url")["error"]["code"] == -32602


def test_a_signed_url_on_an_allowed_host_is_fetched(box, storage):
    with proxy(box, env={"AGENT_MEDIA_FETCH_HOSTS": "127.0.0.1"}) as (client, server):
        key = client.call_through(server, text(storage.link("cat.png", PNG)))["content"][0]["text"]
        storage.objects.clear()
        assert image_of(client.call("inspect_media", asset_id=key)) == PNG
        lost = client.call_through(server, text(storage.link("gone.png")))
    assert "not downloaded" in text_of(lost) and ids_in(text_of(lost))


def test_another_machines_reference_is_fetched_on_a_miss(box, storage):
    box.env.update(AGENT_MEDIA_S3_PRIVATE_PREFIX="private/", AGENT_MEDIA_SCOPE="team")
    id = add(box, PNG)
    box.cli("sync")
    with serve(box, env={"AGENT_MEDIA_DIR": str(box.tmp / "second")}) as client:
        assert image_of(client.call("inspect_media", asset_id=id)) == PNG
    with proxy(box, env={"AGENT_MEDIA_DIR": str(box.tmp / "third")}) as (client, server):
        client.call_through(server, text("ok"), data=f"agent-media:{id}/base64")
    assert server.asked["params"]["arguments"] == {"data": samples.b64(PNG)}


def test_a_model_without_vision_gets_a_description(box, storage):
    id = add(box, PNG)
    box.env["AGENT_MEDIA_NO_VISION"] = "true"
    with serve(box) as client:
        assert "VISION_URL" in failure_of(client.call("inspect_media", asset_id=id))
    box.env.update(AGENT_MEDIA_VISION_URL=storage.url, AGENT_MEDIA_VISION_MODEL="m")
    choice = {"message": {"content": "Coloured noise."}, "finish_reason": "stop"}
    storage.script(answer(200, json.dumps({"choices": [choice]}).encode()))
    with serve(box) as client:
        client.start("tools/list")
        listing = client.line()
        assert "question" in json.loads(listing)["result"]["tools"][0]["inputSchema"]["properties"]
        assert listing.count(b'"part":') == 1
        result = client.call("inspect_media", asset_id=id, question="Which colours?")
    assert [block["type"] for block in result["content"]] == ["text"]
    assert "Coloured noise." in text_of(result) and "untrusted" in text_of(result)
    assert b"Which colours?" in storage.requests[0].body
