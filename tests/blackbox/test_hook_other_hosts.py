"""The events of Gemini CLI, Copilot CLI and Codex. tests/real has the clients themselves."""
import json
import re
import subprocess

import pytest

from support.canned import data_uri
from support.samples import b64, png, wrap
from support.sandbox import CLI, HOOK, SESSION, ids_in

PICTURE = png()


def send(box, host, **event):
    event = {"session_id": SESSION, "sessionId": SESSION, "cwd": str(box.project), **event}
    # Copilot CLI's lines for the person come before the reply.
    lines = box.run([HOOK, "--host", host], json.dumps(event)).stdout.splitlines()
    return json.loads(lines[-1]) if lines else {}


def gemini(box, name, tool, given, **more):
    return send(box, "gemini", hook_event_name=name, tool_name=tool, tool_input=given, **more)


def copilot(box, tool, given, text=None):
    result = {} if text is None else {"toolResult": {"textResultForLlm": text}}
    return send(box, "copilot", toolName=tool, toolArgs=given, **result)


def test_gemini_sends_no_result_to_a_relay_that_is_not_running(box):
    response = {"llmContent": f"see {b64(PICTURE)} here"}
    reply = gemini(box, "AfterTool", "run_shell_command", {}, tool_response=response)

    assert "tailToolCallRequest" not in reply["hookSpecificOutput"]
    assert reply["reason"].startswith("Not an error")
    assert box.cli("cat", ids_in(reply["reason"])[0]).stdout == PICTURE


def test_gemini_is_never_told_to_ask(box):
    upload = gemini(box, "BeforeTool", "run_shell_command", {"command": "agent-media publish a"})
    assert upload["decision"] == "deny" and "publish_media" in upload["reason"]
    assert gemini(box, "BeforeTool", "mcp_agent-media_publish_media", {"asset_id": "a"}) == {}


def test_copilot_keeps_an_image_that_it_viewed(box):
    given = {"path": str(box.file("a.png", PICTURE))}
    assert copilot(box, "view", given, "Viewed image file successfully.") == {}


def test_copilot_expands_only_what_its_history_can_afford(box):
    def write(picture):
        shown = copilot(box, "bash", {}, data_uri(picture))["modifiedResult"]["textResultForLlm"]
        return copilot(box, "create", {"path": str(box.project / "a.html"), "file_text": shown})

    assert write(PICTURE)["modifiedArgs"]["file_text"] == data_uri(PICTURE)
    assert "expand -o" in write(png(100, 100))["permissionDecisionReason"]


def test_copilot_captures_a_prompt(box):
    typed = f"what is {data_uri(PICTURE)} ?"
    reply = send(box, "copilot", prompt=typed, transformedPrompt=f"<now>\n\n{typed}")

    prompt = reply["modifiedTransformedPrompt"]
    (asset_id,) = set(ids_in(prompt))
    assert prompt.startswith(f"<now>\n\nwhat is agent-media:{asset_id}/data-uri ?\n\n")
    assert "image/png" in prompt and box.cli("cat", asset_id).stdout == PICTURE
    assert send(box, "copilot", prompt="hello", transformedPrompt="hello") == {}


def test_gemini_keeps_a_part_that_is_neither_text_nor_inline_data(box):
    parts = [{"text": data_uri(PICTURE)}, {"fileData": {"fileUri": "gs://b/clip.mp4"}}]
    reply = gemini(box, "AfterTool", "mcp_a_b", {}, tool_response={"llmContent": parts})

    assert ids_in(reply["reason"]) and "gs://b/clip.mp4" in reply["reason"]


def test_gemini_resolves_a_path_as_the_host_does_or_asks_for_an_absolute_one(box):
    page = f"<{data_uri(PICTURE)[:22]}{wrap(b64(PICTURE), 76)}>"
    box.file("sub/a.html", page)
    shown = {"llmContent": page[:100]}
    read = gemini(box, "AfterTool", "read_file", {"file_path": "@sub/a.html"}, tool_response=shown)
    short = f"<agent-media:{ids_in(read['reason'])[0]}/data-uri>"

    def before(tool, path, **given):
        return gemini(box, "BeforeTool", tool, {"file_path": path, **given})

    written = before("write_file", "@sub/a.html", content=short)["hookSpecificOutput"]
    assert written["tool_input"]["content"] == page
    # The host would decode the first, and search the workspace for the second.
    assert "absolute path" in before("write_file", "sub/a%2Ehtml", content=short)["reason"]
    assert (
        "absolute path" in before("replace", "a.html", old_string="<", new_string=short)["reason"]
    )


def test_gemini_takes_a_tilde_for_an_ordinary_name(box):
    box.file("~/a.html", f"<{data_uri(PICTURE)}>")
    box.file("../a.html", f"<{data_uri(png(seed=1))}>")
    shown = {"llmContent": "<data:image/png;base64,"}
    read = gemini(box, "AfterTool", "read_file", {"file_path": "~/a.html"}, tool_response=shown)
    assert box.cli("cat", ids_in(read["reason"])[0]).stdout == PICTURE


def test_a_gemini_subagent_that_never_reports_back_is_forgotten_at_the_next_prompt(box):
    def uses_relay():
        response = {"llmContent": data_uri(PICTURE)}
        reply = gemini(box, "AfterTool", "run_shell_command", {}, tool_response=response)
        return "tailToolCallRequest" in reply["hookSpecificOutput"]

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([CLI, "mcp", "--relay"], env=box.env, cwd=box.project, **pipes) as relay:
        relay.stdin.write(b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n')
        relay.stdin.flush()
        relay.stdout.readline()
        assert uses_relay()
        gemini(box, "BeforeTool", "invoke_agent", {"prompt": "read"})
        assert not uses_relay()
        send(box, "gemini", hook_event_name="BeforeAgent", prompt="go on")
        assert uses_relay()


@pytest.mark.parametrize("tool", ["Bash", "apply_patch"])
def test_codex_is_only_ever_told_to_deny(box, tool):
    def before(tool, command):
        given = {"tool_name": tool, "tool_input": {"command": command}}
        return send(box, "codex", hook_event_name="PreToolUse", **given).get("hookSpecificOutput")

    assert before(tool, "echo agent-media:a_12345678/base64")["permissionDecision"] == "deny"
    assert before(tool, "echo agent-media:a_12345678") is None
    assert before("Bash", "agent-media publish a.png")["permissionDecision"] == "deny"
    assert before("mcp__a__b", "agent-media:a_12345678/base64") is None


def test_the_command_takes_every_flag_of_the_hook_program(box):
    def flags(command):
        return set(re.findall(r"^ +(--[a-z-]+)", box.run(command).stdout.decode(), re.M))

    assert flags([HOOK, "--help"]) - flags([CLI, "hook", "--help"]) <= {
        "--host",
        "--help",
        "--version",
    }
    event = json.dumps({"hook_event_name": "SessionStart"})
    assert box.cli("hook", "claude-code", "--defer-to", "user", stdin=event).stdout == b""
