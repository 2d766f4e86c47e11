"""A small MCP client for the real executable, and a server whose every line the test writes.

    with serve(box) as client:
        client.call("list_media")

    with proxy(box) as (client, server):
        client.call_through(server, text("a result"))
"""
import base64
import contextlib
import itertools
import json
import os
import queue
import subprocess
import tempfile
import threading

from support.sandbox import CLI

PATIENCE = 60
STATELESS = "2026-07-28"


def stateless_meta(capabilities=None, name="test", version=STATELESS):
    return {
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": capabilities or {},
        "io.modelcontextprotocol/clientInfo": {"name": name, "version": "1"},
    }


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def notification(method, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params}


def response(id, result):
    return {"jsonrpc": "2.0", "id": id, "result": result}


def text_of(result):
    return "\n".join(block["text"] for block in result["content"] if block["type"] == "text")


def image_of(result):
    (block,) = [block for block in result["content"] if block["type"] == "image"]
    return base64.b64decode(block["data"], validate=True)


def failure_of(result):
    assert result.get("isError"), result
    return text_of(result)


def json_of(result):
    assert not result.get("isError"), result
    return json.loads(text_of(result))


class Peer:
    """One end of a connection. It reads nothing until it is first asked for a line."""

    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer
        self.lines = queue.SimpleQueue()
        self.listener = threading.Thread(target=self.listen, daemon=True)

    def listen(self):
        with self.reader:
            for line in self.reader:
                self.lines.put(line)
        self.lines.put(b"")

    def write(self, data):
        self.writer.write(data)
        self.writer.flush()

    def send(self, message):
        self.write(json.dumps(message).encode() + b"\n")

    def line(self):
        """The next line with its end, or b"" when there are no more."""
        if not self.listener.ident:
            self.listener.start()
        return self.lines.get(timeout=PATIENCE)

    def receive(self):
        return json.loads(self.line())

    def hang_up(self):
        with contextlib.suppress(BrokenPipeError):
            self.writer.close()


class Client(Peer):
    def __init__(self, box, *args, env=None, **options):
        self.errors = tempfile.TemporaryFile()
        self.process = subprocess.Popen(
            [CLI, *args],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            env={**box.env, **(env or {})},
            **{"cwd": box.project, **options},
        )
        super().__init__(self.process.stdout, self.process.stdin)
        self.ids = itertools.count(1)

    def start(self, method, **params):
        id = next(self.ids)
        self.send(request(id, method, **params))
        return id

    def ask(self, method, **params):
        id = self.start(method, **params)
        reply = self.receive()
        assert reply["id"] == id, reply
        return reply

    def call(self, tool, meta=None, **arguments):
        return self.ask("tools/call", name=tool, arguments=arguments, _meta=meta or {})["result"]

    def ask_through(self, server, method, result, **params):
        """Have `server` answer with `result`. What it was asked is left in `server.asked`."""
        id = self.start(method, **params)
        server.asked = server.receive()
        assert server.asked["id"] == id
        server.send(response(id, result))
        return self.receive()["result"]

    def call_through(self, server, result, tool="draw", meta=None, **arguments):
        params = {"name": tool, "arguments": arguments, "_meta": meta or {}}
        return self.ask_through(server, "tools/call", result, **params)

    def stderr(self):
        return os.pread(self.errors.fileno(), 1 << 20, 0).decode(errors="replace")

    def wait(self):
        return self.process.wait(PATIENCE)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        try:
            if not failure:
                self.hang_up()
                self.wait()
        finally:
            self.process.kill()
            self.process.wait()
        with self.errors:
            said = self.stderr()
        assert "Sanitizer" not in said and "runtime error" not in said, said


@contextlib.contextmanager
def serve(box, capabilities=None, name="test", **options):
    """`agent-media mcp`, initialized."""
    with Client(box, "mcp", **options) as client:
        client.ask(
            "initialize",
            protocolVersion="2025-11-25",
            capabilities=capabilities or {},
            clientInfo={"name": name, "version": "1"},
        )
        client.send(notification("notifications/initialized"))
        yield client
    assert client.process.returncode == 0, client.process.returncode


@contextlib.contextmanager
def proxy(box, *flags, env=None):
    """The server is two cats, which join the proxy's pipes to the test's own."""
    (asked, asked_end), (answer_end, answers) = os.pipe(), os.pipe()
    script = f"cat /dev/fd/{answer_end} & cat >/dev/fd/{asked_end}; wait"
    ends = (asked_end, answer_end)
    server = Peer(open(asked, "rb"), open(answers, "wb"))
    with Client(box, "proxy", *flags, "--", "sh", "-c", script, env=env, pass_fds=ends) as client:
        for end in ends:
            os.close(end)
        try:
            yield client, server
        finally:
            server.hang_up()
    assert client.process.returncode == 0, client.process.returncode
