"""What the proxy changes in a message, and that it changes nothing else."""
import json
import re
from pathlib import Path

import pytest

from support import samples
from support.canned import image, text
from support.mcp import Client, failure_of, image_of, json_of, notification, proxy, request
from support.mcp import response, stateless_meta, text_of
from support.sandbox import CLI, ids_in
from support.storage import add

PNG = samples.png()
B64 = samples.b64(PNG)
URI = f"data:image/png;base64,{B64}"


def assert_captured(box, message):
    dumped = json.dumps(message)
    assert B64[100:160] not in dumped
    id = re.search(r"draw_[0-9a-f]{8}", dumped)[0]
    assert box.cli("cat", id).stdout == PNG
    assert len(re.findall("To look, call", dumped)) == 1
    return id


ODD = (
    rb'{ "z":1.10, "n":18446744073709551615, "s":"\ud800\/\u00e9'
    + b'\xe4\xb8\xad\xff", "a" : [ ] }'
)
CONVERSATION = [
    ("client", b'{"id": 1, "method":"initialize", "params":%s}\r\n' % ODD),
    ("server", b"Listening on stdio\n"),
    ("server", b"\n"),
    ("server", b'{"result":%s,"id":1}\r\n' % ODD),
    ("client", b'{"id":"a","method":"tools/call","params":{"name":"t","arguments":%s}}\n' % ODD),
    ("server", b'{"method":"notifications/progress","params":%s}\n' % ODD),
    ("server", b'{"id":"a","method":"sampling/createMessage","params":{"x":"URI"}}\n'),
    ("client", b'{"id":"a","result":{"content":{"type":"image","data":"B64"}}}\n'),
    ("server", b'{"id":"a","result":{"content":[],"structuredContent":%s}}\n' % ODD),
    ("client", b'[{"id":2,"method":"resources/read"} , {"id":3,"method":"never/heard"}]\n'),
    ("server", b'[{"id":3,"result":{"content":"URI"}},{"id":2,"result":{"blob":"B64"}}]\n'),
    ("client", b'{"id":4,"method":"prompts/get","params":{"a":"agent-media:x_1/base64"}}\n'),
    ("server", b'{"id":4,"error":{"code":1,"message":"no"}}\n'),
    ("client", b'{"id":5,"method":"tools/call","params":{"name":"t"}}\n'),
    ("server", b'{"id":5,"result":{"resultType":"input_required","requestState":"URI"}}\n'),
    ("client", b"[]\n"),
    ("client", b"{cut short\n"),
]


def test_what_needs_no_change_is_relayed_byte_for_byte(box):
    with proxy(box) as (client, server):
        for side, line in CONVERSATION:
            line = line.replace(b"URI", URI.encode()).replace(b"B64", B64.encode())
            sender, receiver = (client, server) if side == "client" else (server, client)
            sender.write(line)
            assert receiver.line() == line
        server.write(b'{"method":"no line end"}')
    assert client.line() == b'{"method":"no line end"}'
    assert [path.name for path in box.store.iterdir()] == ["calls"]


def test_only_the_payload_and_the_legend_differ(box):
    line = b'{"result":{"content":[ {"text":"URI!","type":"text"} ],"x":%s},"id":1}\r\n' % ODD
    with proxy(box) as (client, server):
        client.start("tools/call", name="draw")
        server.receive()
        server.write(line.replace(b"URI", URI.encode()))
        got = re.sub(rb',\{"type":"text","text":"(\\.|[^"\\])*"\}', b"", client.line())
    assert re.sub(rb"agent-media:draw_\w+/data-uri", b"URI", got) == line


@pytest.mark.parametrize(
    "result",
    [
        text(URI),
        text(f"failed on {URI}", isError=True),
        image(PNG),
        {"content": [{"type": "resource", "resource": {"uri": "a:/draw", "blob": B64}}]},
        text(json.dumps({"b64_json": B64}), structuredContent={"b64_json": B64}),
        {"content": [], "structuredContent": image(PNG)},
        {"structuredContent": {"picture": URI}},
        {"content": None, "structuredContent": {"picture": URI}},
    ],
)
def test_results_are_captured_with_one_legend(box, result):
    with proxy(box) as (client, server):
        got = client.call_through(server, result)
        assert image_of(client.call("inspect_media", asset_id=assert_captured(box, got))) == PNG
    assert {block["type"] for block in got["content"]} == {"text"}
    assert set(got) == {"content", *result}


@pytest.mark.parametrize("declared", [{}, {"mimeType": "application/x-parquet"}])
def test_a_blob_of_no_known_format_is_stored(box, declared):
    content = samples.noise(3000)
    resource = {"uri": "a:/table", "blob": samples.b64(content), **declared}
    with proxy(box) as (client, server):
        got = client.call_through(server, {"content": [{"type": "resource", "resource": resource}]})
    assert {block["type"] for block in got["content"]} == {"text"}
    assert box.cli("cat", re.search(r'"asset_id":"(\w+)"', text_of(got))[1]).stdout == content


def test_a_block_in_structured_content_keeps_its_shape(box):
    with proxy(box) as (client, server):
        got = client.call_through(server, {**image(PNG), "structuredContent": image(PNG)})
    assert got["content"][0]["text"].startswith("[private image {")
    (block,) = got["structuredContent"]["content"]
    assert block == {
        **image(PNG)["content"][0],
        "data": f"agent-media:{ids_in(block['data'])[0]}/base64",
    }


def test_claude_code_is_told_in_a_block_that_it_keeps_beside_structured_content(box):
    claude = stateless_meta(name="claude-code")
    broken = {"type": "image", "mimeType": "image/png", "data": f"{B64[:900]}!{B64[900:]}"}
    result = text("the server's own", structuredContent={"ok": True})
    with proxy(box) as (client, server):
        assert client.call_through(server, result, meta=claude) == result
        result["content"] += [*image(PNG)["content"], broken]
        got = client.call_through(server, result, meta=claude)
        failed = client.call_through(server, {**result, "isError": True}, meta=claude)
    assert_captured(box, got)
    _, picture, note, kept = got["content"]
    assert kept["resource"]["text"].startswith(f"{picture['text']}\n{note['text']}\nStored media")
    assert {block["type"] for block in failed["content"]} == {"text"}


@pytest.mark.parametrize("method", ["tools/call", "tasks/get"])
def test_members_that_are_null_hide_nothing(box, method):
    result = text(URI) if method == "tools/call" else {"result": text(URI)}
    with proxy(box) as (client, server):
        for used in ({"result": result}, {"error": {"code": 1, "message": URI}}):
            client.start(method, name="draw", taskId="t")
            unused = dict.fromkeys(["method", "params", "result", "error"])
            server.send({"id": server.receive()["id"], **unused, **used})
            assert_captured(box, client.receive())


def test_an_error_is_captured(box):
    with proxy(box) as (client, server):
        client.start("tools/call", name="draw")
        error = {"code": -1, "message": f"bad {URI}", "data": {"input": B64}}
        server.send({"id": server.receive()["id"], "error": error})
        got = client.receive()
    assert_captured(box, got)
    assert list(got["error"]) == list(error)


@pytest.mark.parametrize("spelling", [b"1.0", b'"1"', b"1e0"])
def test_a_respelt_id_hides_nothing(box, spelling):
    with proxy(box) as (client, server):
        client.start("tools/call", name="draw")
        server.receive()
        server.write(b'{"id":%s,"result":%s}\n' % (spelling, json.dumps(text(URI)).encode()))
        assert_captured(box, client.receive())


def test_a_result_after_cancelling_is_captured(box):
    with proxy(box) as (client, server):
        id = client.start("tools/call", name="draw")
        client.send(notification("notifications/cancelled", requestId=id))
        assert server.receive()["id"] == id and server.receive()["params"] == {"requestId": id}
        server.send(response(id, text(URI)))
        assert_captured(box, client.receive())


@pytest.mark.parametrize(
    "created", [{"task": {"taskId": "t"}}, {"resultType": "task", "taskId": "t"}]
)
def test_a_tasks_result_belongs_to_the_call_that_started_it(box, created):
    done = {"taskId": "t", "status": "completed", "result": text(URI)}
    failed = {"taskId": "t", "status": "failed", "error": {"code": 1, "message": URI}}
    with proxy(box) as (client, server):
        assert client.call_through(server, created, meta={"threadId": "mine"}) == created
        client.call_through(server, text("ok"), "other", {"threadId": "theirs"})
        assert_captured(box, client.ask_through(server, "tasks/result", text(URI), taskId="t"))
        assert_captured(box, client.ask_through(server, "tasks/get", done, taskId="t"))
        assert_captured(box, client.ask_through(server, "tasks/get", failed, taskId="t"))
        server.send(notification("notifications/tasks", **done))
        assert_captured(box, client.receive())
    assert [asset["scope"] for asset in box.json("ls")] == ["mine"]


def test_a_tasks_status_message_is_captured_wherever_the_task_is_shown(box):
    task = {"taskId": "t", "status": "working", "statusMessage": f"so far {URI}"}
    with proxy(box) as (client, server):
        shown = [
            client.call_through(server, {"task": task}, meta={"threadId": "mine"})["task"],
            client.call_through(server, {"resultType": "task", **task}, meta={"threadId": "mine"}),
        ]
        client.call_through(server, text("ok"), "other", {"threadId": "theirs"})
        shown.append(client.ask_through(server, "tasks/get", task, taskId="t"))
        shown.append(client.ask_through(server, "tasks/cancel", task, taskId="t"))
        shown += client.ask_through(server, "tasks/list", {"tasks": [task]})["tasks"]
    [asset] = box.json("ls")
    assert asset["scope"] == "mine"
    expected = f"so far agent-media:{asset['asset_id']}/data-uri"
    assert [task["statusMessage"] for task in shown] == [expected] * 5


def test_kept_blocks_stay_unless_the_host_would_choke(box):
    large = image(samples.png(600, 600))
    with proxy(box, "--keep-blocks", env={"AGENT_MEDIA_MESSAGE_LIMIT_MB": "1"}) as (client, server):
        assert image_of(client.call_through(server, image(PNG))) == PNG
        assert text_of(client.call_through(server, large)).startswith("[private image")
    assert len(box.json("ls")) == 2


def test_every_form_expands_at_any_depth_and_an_echo_gets_its_reference(box):
    id = add(box, PNG)
    keys = [f"agent-media:{id}{form}" for form in ("/base64", "/data-uri", "/path", "")]
    with proxy(box) as (client, server):
        call = client.start("tools/call", name="upload", arguments={"a": [{"b": keys}]})
        got = server.receive()["params"]["arguments"]["a"][0]["b"]
        assert got[:2] == [B64, URI] and Path(got[2]).read_bytes() == PNG and got[3] == keys[3]
        server.send(response(call, text(*got, samples.b64(samples.png(seed=1)))))
        echoed = [block["text"] for block in client.receive()["result"]["content"]]
    assert echoed[:4] == keys
    assert box.json("inspect", ids_in(echoed[4])[0])["parents"] == [id]


def test_a_file_that_is_read_and_written_back_survives(box):
    page = f'<img src="data:image/png;charset=x;base64,{samples.wrap(B64, 76)}">\n'
    path = str(box.file("page.html", page))
    with proxy(box) as (client, server):
        seen = client.call_through(server, text(page), path=path)["content"][0]["text"]
        client.call_through(server, text("ok"), path=path, content=seen)
    assert len(seen) < 80 and server.asked["params"]["arguments"]["content"] == page


def test_a_bad_reference_stops_the_call(box):
    id = add(box, PNG)
    near = f"agent-media:{id[:-1]}x/base64"
    with proxy(box) as (client, server):
        result = client.call("upload", stateless_meta(), data=near)
        assert id in failure_of(result) and result["resultType"] == "complete"
        assert "publish_media" in failure_of(client.call("upload", url=f"agent-media:{id}/url"))
        as_task = client.ask("tools/call", name="upload", arguments={"data": near}, task={})
        assert id in as_task["error"]["message"]
        client.ask_through(server, "ping", {})


def test_each_host_has_its_own_message_limit(box):
    key = f"agent-media:{add(box, samples.png(1500, 1500))}/base64"  # 8.6 MB as base64
    with proxy(box) as (client, server):
        codex = stateless_meta(name="codex-mcp-client")
        assert "/path" in failure_of(client.call("upload", codex, data=key))
        client.ask_through(server, "initialize", {}, clientInfo={"name": "gemini-cli-mcp-client"})
        assert text_of(client.call_through(server, text("ok"), data=key)) == "ok"
        assert "10 MB" in failure_of(client.call("upload", data=[key, key]))


def test_a_batch_gets_one_answer_from_both_of_us(box):
    id = add(box, samples.png(seed=1))
    look = request(1, "tools/call", name="inspect_media", arguments={"asset_id": id})
    bad = request(3, "tools/call", name="draw", arguments={"a": "agent-media:no_1/path"})
    with proxy(box) as (client, server):
        client.send([look, request(2, "tools/call", name="draw"), bad, request(4, "ping")])
        assert [each["id"] for each in server.receive()] == [2, 4]
        server.send([response(4, {}), response(2, text(URI))])
        replies = {reply["id"]: reply["result"] for reply in client.receive()}
        client.send([look, bad])
        assert [reply["id"] for reply in client.receive()] == [1, 3]
    assert image_of(replies[1]) and failure_of(replies[3]) and replies[4] == {}
    assert_captured(box, replies[2])


def page(*names, **more):
    return {"tools": [{"name": name, "inputSchema": {}} for name in names], **more}


def listed(client, server, result):
    return [tool["name"] for tool in client.ask_through(server, "tools/list", result)["tools"]]


def test_inspect_joins_the_last_page(box):
    with proxy(box) as (client, server):
        for _ in range(2):
            assert listed(client, server, page("a", nextCursor="2")) == ["a"]
            assert listed(client, server, page("b", nextCursor=None)) == ["b", "inspect_media"]
        assert listed(client, server, page()) == ["inspect_media"]


def test_the_servers_own_inspect_keeps_its_name(box):
    with proxy(box) as (client, server):
        listed(client, server, page("inspect_media", nextCursor="2"))
        _, ours = listed(client, server, page("b"))
        assert ours != "inspect_media" and ours.endswith("inspect_media")
        result = client.call_through(server, text(URI), "inspect_media", asset_id="theirs")
        assert f"call {ours}" in text_of(result)
        assert image_of(client.call(ours, asset_id=ids_in(text_of(result))[0])) == PNG


def test_our_own_tools_behind_two_proxies_are_left_alone(box):
    key = f"agent-media:{add(box, PNG)}/base64"
    meta = stateless_meta()
    with Client(box, "proxy", "--", CLI, "proxy", "--", CLI, "mcp") as client:
        names = [tool["name"] for tool in client.ask("tools/list", _meta=meta)["result"]["tools"]]
        assert len(names) == len(set(names)) == 6
        assert image_of(client.call("inspect_media", meta, asset_id=key)) == PNG
        client.call("save_media", meta, asset_id=key, path="a.png")
        assert len(json_of(client.call("list_media", meta))["assets"]) == 1
    assert (box.project / "a.png").read_bytes() == PNG


@pytest.mark.parametrize("name, result", [("draw", image(PNG)), ("list_media", text(URI))])
def test_the_mark_of_our_tools_lets_no_base64_through(box, name, result):
    marked = {"name": name, "inputSchema": {}, "_meta": {"agent-media/builtin": True}}
    with proxy(box) as (client, server):
        listed(client, server, {"tools": [marked]})
        result = client.call_through(server, result, name)
    assert B64[100:160] not in json.dumps(result)
    assert box.cli("cat", re.search(name + "_[0-9a-f]{8}", text_of(result))[0]).stdout == PNG


STRING = {"type": "string"}
ZOD = "^$|^(?:[0-9a-zA-Z+/]{4})*(?:(?:[0-9a-zA-Z+/]{2}==)|(?:[0-9a-zA-Z+/]{3}=))?$"
LOOSENED = [
    {"format": "base64", "contentEncoding": "base64", "pattern": ZOD, **STRING},
    {**STRING, "format": "byte", "minLength": 100},
    {"pattern": "^data:image/", **STRING, "minLength": 300},
    {**STRING, "pattern": "^[A-Za-z0-9_-]+$"},
    {**STRING, "pattern": "^https://", "format": "url"},
    {**STRING, "format": "uri"},
]
KEPT = [
    {**STRING, "format": "date-time", "minLength": 1},
    {**STRING, "pattern": "^[a-z]+$"},
    {**STRING, "pattern": "^[A-Za-z0-9_-]{1,64}$"},
    {**STRING, "format": "byte", "minLength": 44, "maxLength": 44},
    {"not": {"format": "byte"}, "default": {"format": "byte"}},
    {"properties": {"format": STRING, "pattern": STRING}, "additionalProperties": False},
    {"oneOf": [STRING, {"type": "null"}]},
]


def test_only_what_a_reference_would_break_is_loosened(box):
    def tool(leaves, choice):
        schema = {"properties": {"list": {"items": {choice: leaves}}}, "allOf": KEPT}
        schema["$defs"] = {str(n): leaf for n, leaf in enumerate(leaves)}
        return {"name": "t", "inputSchema": LOOSENED[0], "outputSchema": schema}

    with proxy(box) as (client, server):
        got = client.ask_through(server, "tools/list", {"tools": [tool(LOOSENED, "oneOf")]})
    assert got["tools"][0] == tool([STRING] * len(LOOSENED), "anyOf")


@pytest.mark.parametrize("leaf, choice", [(LOOSENED[0], "anyOf"), (KEPT[0], "oneOf")])
def test_a_choice_that_refers_to_a_loosened_schema_need_not_be_exclusive(box, leaf, choice):
    branches = [{"$ref": "#/$defs/a"}, {**STRING, "format": "email"}]
    tool = {"name": "t", "outputSchema": {"oneOf": branches, "$defs": {"a": leaf}}}
    with proxy(box) as (client, server):
        got = client.ask_through(server, "tools/list", {"tools": [tool]})
    assert got["tools"][0]["outputSchema"][choice] == branches


def test_input_schemas_are_loosened_for_the_host_that_checks_arguments(box):
    tool = {"name": "t", "inputSchema": {"allOf": LOOSENED + KEPT}}
    with proxy(box) as (client, server):
        client.ask_through(server, "initialize", {}, clientInfo={"name": "gemini-cli-mcp-client"})
        got = client.ask_through(server, "tools/list", {"tools": [tool]})
    assert got["tools"][0]["inputSchema"] == {"allOf": [STRING] * len(LOOSENED) + KEPT}


def test_savings_count_what_the_host_would_have_shown(box):
    huge = text(samples.b64(samples.png(600, 600)))
    with proxy(box) as (client, server):
        client.call_through(server, huge, "capped", stateless_meta(name="gemini-cli-mcp-client"))
        client.call_through(server, huge, "whole")
    saved = {row["source"]: row["characters_saved"] for row in box.json("stats")["by_tool"]}
    assert 39000 < saved["capped"] < 40000 and saved["whole"] > 1400000


def test_a_block_that_is_replaced_counts_as_media_and_not_as_characters(box):
    with proxy(box) as (client, server):
        client.call_through(server, image(samples.png()))
    total = box.json("stats")["total"]
    assert total["characters_saved"] == 0
    assert abs(total["media_bytes_saved"] - len(samples.b64(samples.png()))) < 300


def test_a_store_that_cannot_be_written_lets_nothing_through(box):
    with proxy(box, env={"AGENT_MEDIA_DIR": str(box.file("file", "") / "store")}) as (
        client,
        server,
    ):
        got = text_of(client.call_through(server, text(URI)))
    assert got.startswith("data:image/png;base64,[media omitted:") and B64[100:160] not in got
