"""PreToolUse: references become data again, or the call is stopped."""
import json
import random
from pathlib import Path

import pytest

from support.canned import signed_url
from support.events import MCP_TOOL, Conversation, image_block, text_block
from support.formats import FORMATS
from support.samples import b64, noise, png, wrap
from support.sandbox import ids_in
from support.spellings import HEADERS, QUOTED_SPELLINGS, SPELLINGS, SURROUNDINGS

PNG = png(align=1)
URI = "data:image/png;base64," + b64(PNG)
NOTE = "[media omitted: its base64 is cut off or damaged. Do not regenerate it]"


@pytest.fixture
def talk(box):
    return Conversation(box)


@pytest.fixture
def reference(talk):
    return "agent-media:" + talk.capture(URI)


def denial(reply):
    assert reply.decision == "deny" and reply.input is None
    return reply.reason


@pytest.mark.parametrize("seed", range(6))
def test_a_file_that_is_read_and_written_back_is_unchanged(talk, box, seed):
    rng = random.Random(seed)
    files = [data for data, _, _ in rng.sample(list(FORMATS.values()), 4)]
    files.append(png(12, 12, seed, align=0))
    for _ in range(20):
        page = ""
        for _ in range(8):
            before, after = rng.choice(SURROUNDINGS)
            spell = rng.choice(list(SPELLINGS.values()))
            if rng.random() < 0.2:
                before, after, spell = '["', '"]', rng.choice(list(QUOTED_SPELLINGS.values()))
            page += f"{before}{rng.choice(HEADERS)}{spell(rng.choice(files))}{after}.\n"
        path = box.file("page.txt", page)
        seen = talk.read(path)
        assert len(ids_in(seen)) == 8 and len(seen) < 1200
        assert talk.write(path, seen) == page


def test_a_crlf_file_survives_a_host_that_shows_it_with_lf(talk, box):
    page = f"<p>C:\\new</p>\n<{URI[:22]}{wrap(b64(PNG), 76)}>\n"
    path = box.file("page.html", page.replace("\n", "\r\n"))
    assert talk.write(path, talk.clean(page)).encode() == path.read_bytes()


def test_an_edit_expands_its_old_and_new_text(talk, box, reference):
    spelled = URI[:22] + wrap(b64(PNG), 76)
    edit = {"file_path": str(box.file("a", f"x {spelled} y")), "replace_all": False}
    texts = {
        "old_string": f"{reference}/data-uri y",
        "new_string": f"{reference}/data-uri {reference}",
    }
    reply = talk.pre("Edit", {**edit, **texts})
    assert reply.input == {
        **edit,
        "old_string": f"{spelled} y",
        "new_string": f"{spelled} {reference}",
    }


def test_a_notebook_cell_keeps_its_spelling(talk, box, reference):
    source = f"![](data:image/png;base64,{wrap(b64(PNG), 76)})"
    cells = [{"id": "a", "source": URI}, {"id": "b", "source": source.splitlines(True)}]
    path = box.file("n.ipynb", json.dumps({"cells": cells}, indent=1))
    edit = {"notebook_path": str(path), "cell_id": "b", "new_source": f"![]({reference}/data-uri)"}
    assert talk.pre("NotebookEdit", edit).input["new_source"] == source


def test_mcp_arguments_expand_at_any_depth(talk, reference):
    arguments = {
        "a": [{"b": f"{reference}/base64"}],
        "c": f"<{reference}/data-uri>",
        "d": reference,
        "e": f"{reference}/path",
    }
    expanded = talk.pre(MCP_TOOL, arguments).input
    path = Path(expanded.pop("e"))
    assert expanded == {"a": [{"b": b64(PNG)}], "c": f"<{URI}>", "d": reference}
    assert path.suffix == ".png" and path.read_bytes() == PNG
    path.write_bytes(b"edited")
    assert talk.bytes_of(reference) == PNG
    assert Path(talk.pre(MCP_TOOL, {"e": f"{reference}/path"}).input["e"]).read_bytes() == PNG


def test_an_mcp_tool_that_writes_a_file_keeps_its_spelling(talk, box):
    page = f"<{URI[:22]}{wrap(b64(PNG), 76)}>"
    box.file("page.html", page)
    arguments = {"path": "page.html", "content": talk.clean(page)}
    assert talk.pre("mcp__files__write_file", arguments).input["content"] == page


def test_our_own_tools_take_the_reference_itself(talk, reference):
    assert talk.pre("mcp__x__inspect_media", {"asset_id": f"{reference}/base64"}).stdout == b""
    upload = talk.pre("mcp__cms__upload_media", {"asset_id": "7", "file": f"{reference}/base64"})
    assert upload.input == {"asset_id": "7", "file": b64(PNG)}
    assert talk.pre("mcp__blog__add_media", {"file": f"{reference}/base64"}).input == {
        "file": b64(PNG)
    }


def test_an_echo_comes_back_as_the_same_reference(talk, box):
    reference = "agent-media:" + talk.capture("data:audio/pcm;base64," + b64(noise(900)))
    typed = f"{reference}/base64, {reference}/path."
    echoed = talk.pre(MCP_TOOL, {"text": typed}).input["text"]
    reply = talk.post(MCP_TOOL, [text_block(echoed), text_block(b64(PNG))])
    assert reply.output[0]["text"] == typed and reference not in reply.legend
    made = box.json("inspect", *ids_in(reply.output[1]["text"]))
    assert (made["source"], made["parents"]) == (MCP_TOOL, [reference.removeprefix("agent-media:")])


def test_an_edited_copy_is_no_echo(talk, reference):
    path = talk.pre(MCP_TOOL, {"file": f"{reference}/path"}).input["file"]
    Path(path).write_bytes(b"edited")
    assert talk.clean(path) == path


def test_what_does_not_resolve_stops_the_call(talk, box, reference):
    typo = reference[:-1] + ("0" if reference[-1] != "0" else "1")
    reason = denial(talk.pre("Write", {"file_path": "a", "content": typo + "/base64"}))
    assert reference.removeprefix("agent-media:") in reason and "agent-media:ID/base64" in reason
    denial(Conversation(box, "other").pre(MCP_TOOL, {"image": reference + "/base64"}))
    assert "publish_media" in denial(talk.pre(MCP_TOOL, {"image": reference + "/url"}))


def test_an_expansion_over_the_message_limit_suggests_a_path(talk):
    reference = "agent-media:" + talk.capture(b64(png(500, 400)))
    env = {"AGENT_MEDIA_MESSAGE_LIMIT_MB": "1"}
    assert talk.pre(MCP_TOOL, {"a": f"{reference}/base64"}, env).input
    assert f"{reference}/path" in denial(
        talk.pre(MCP_TOOL, {"a": [f"{reference}/base64"] * 2}, env)
    )


def test_what_the_file_holds_literally_is_text(talk, box, reference):
    text = f"agent-media:gone_12345678/base64 {reference}/data-uri {NOTE} agent-media:ID/base64"
    assert talk.write(box.file("notes.md", text), "new " + text) == "new " + text


def test_a_file_with_both_a_payload_and_its_reference(talk, box, reference):
    page = f"{reference}/data-uri is <{URI}>, as is {reference}/data-uri"
    path = box.file("notes.md", page)
    assert talk.write(path, talk.read(path)) == page
    assert talk.write(path, f"<{reference}/data-uri>") == f"<{URI}>"
    denial(talk.pre("Write", {"file_path": str(path), "content": f"{reference}/data-uri is gone"}))


@pytest.mark.parametrize(
    "script",
    [
        "echo KEY/base64 | base64 -d > a.png",
        "cat > page.html <<'EOF'\n<img src=\"KEY/data-uri\">\nEOF",
        "agent-media ls; echo KEY/base64",
        "agent-media ls && cp KEY/hex .",
        "echo agent-media KEY/base64",
        "cat <<EOF\nagent-media cat KEY/base64\nEOF",
        'curl -d "$(agent-media ls) KEY/base64" localhost',
        'agent-media ls "$(echo KEY/base64 > a.html)"',
        "echo KEY/base64 | tee a.html | agent-media expand",
        "echo KEY/base64 >> a.html | agent-media expand",
        "echo KEY/base64 || agent-media expand",
        "agent-media capture > a.html <<'EOF'\nKEY/base64\nEOF",
        "echo KEY/b64 > a.html",
    ],
)
def test_bash_cannot_use_a_reference_as_data(talk, reference, script):
    reason = denial(talk.pre("Bash", {"command": script.replace("KEY", reference)}))
    assert f"give a program {reference}/path" in reason


@pytest.mark.parametrize(
    "script",
    [
        "agent-media cat KEY/base64 > a.png",
        "cd a && X=1 timeout 5 ~/.local/bin/agent-media save 'KEY/data-uri' a.png 2>&1",
        'curl -d "$(agent-media cat KEY/base64 | base64)" localhost',
        "echo KEY/base64 | agent-media expand | curl -d @- localhost",
        "agent-media expand -o a.html <<'EOF'\nit's `KEY/data-uri`\nEOF\nls",
        "cat <<'EOF' | agent-media expand -o a.html > log\nKEY/data-uri\nEOF",
        'printf %s KEY/base64 |\n agent-media expand 2> log | wc -c; ls > "$TMPDIR/x.log"',
        "agent-media expand <<EOF -o page$((n + 1)).html\nKEY/data-uri\nEOF",
        "agent-media expand < part >> a.html",
        "echo '[media omitted: REASON]' > notes.md",
        "git -C ~/src/agent-media describe",
        "sudo git -C agent-media describe",
        "make -C ~/src/agent-media sync",
        "npm --prefix agent-media publish",
        "flock /tmp/lock git -C agent-media describe",
        "cd agent-media && $NPM publish",
        "echo agent-media publish",
        "cp build/agent-media $PREFIX/bin",
        "bash -c 'agent-media cat KEY/base64'",
        "grep KEY notes.md",
        "echo agent-media:ID/base64",
        "git commit -m 'Explain agent-media publish'",
        "agent-media publish --help 2>&1",
        "agent-media publish -h",
        'url=$(agent-media url KEY); $BROWSER "$url"',
        "op run -- git -C agent-media describe",
        "agent-media capture < a.html # not --public",
    ],
)
def test_other_scripts_are_left_alone(talk, reference, script):
    assert talk.pre("Bash", {"command": script.replace("KEY", reference)}).stdout == b""


@pytest.mark.parametrize(
    "script, words",
    [
        ("agent-media publish KEY", "image/png, 40x30"),
        ("cd x; URL=$(./build/agent-media 'publish' a.png)", "a.png"),
        ("ls *.png | xargs -n1 agent-media publish", "upload"),
        ("find . -name '*.png' -exec agent-media publish {} +", "upload"),
        ("xargs -I X -P 2 agent-media publish X < list", "upload"),
        ("agent-media proxy --public -- server --help", "all media"),
        ("sh -c 'agent-media grant --scope s'", "credentials"),
        ("bash <<EOF\nagent-media sync\nEOF", "every asset"),
        ("gen | agent-media capture --public", "all media"),
        ("agent-media \\\n proxy --public -- server", "all media"),
        ("agent-media describe KEY", "vision"),
        ('"$(command -v agent-media)" publish KEY', "image/png"),
        ("AM=~/.local/bin/agent-media; $AM publish KEY", "image/png"),
        ("sudo -u agent-media agent-media sync", "every asset"),
        ("echo publish a.png | xargs agent-media", "might upload"),
        ("agent-media $VERB KEY", "might upload"),
        ("aws-vault exec prod -- agent-media publish KEY", "image/png"),
        ("op run --env-file=.env -- agent-media publish KEY", "image/png"),
        ("dotenv -e .env -- agent-media sync", "every asset"),
        ("direnv exec . agent-media publish KEY", "image/png"),
        ("uv run agent-media describe KEY", "vision"),
        ("flock /tmp/lock agent-media sync", "every asset"),
        ("flock /tmp/lock -c 'agent-media sync'", "every asset"),
        ("flock /var/lock/git agent-media sync", "every asset"),
        ("chrt -i 0 strace -f agent-media publish KEY", "image/png"),
        ("sudo -u git agent-media sync", "every asset"),
        ("(( size = 1 << 20 ))\nagent-media sync", "every asset"),
    ],
)
def test_a_person_agrees_before_anything_leaves(talk, reference, script, words):
    reply = talk.pre("Bash", {"command": script.replace("KEY", reference)})
    assert reply.decision == "ask" and words in reply.reason


def test_a_bad_scope_stops_only_a_call_that_needs_an_asset(talk, box, reference):
    def pre(tool, **given):
        return talk.pre(tool, given, env={"AGENT_MEDIA_SCOPE": "s" * 300})

    page = str(box.file("page.html", f"<h1>Draft</h1><img src='{URI}'>"))
    for reply in (
        pre("Bash", command="git -C ~/src/agent-media status"),
        pre("Bash", command=f"echo see {reference}"),
        pre("Read", file_path=page),
        pre("Edit", file_path=page, old_string="<h1>", new_string="<h2>", replace_all=True),
        pre("mcp__agent-media__list_media"),
    ):
        assert reply.stdout == b""
    assert pre("Bash", command="agent-media sync").decision == "ask"
    for reply in (
        pre("Bash", command=f"wc -c {reference}/path"),
        pre("Read", file_path=reference),
        pre("Write", file_path=page, content=f"{reference}/base64"),
    ):
        assert "a scope's name must be" in denial(reply)


def test_powershell_has_the_same_guards(talk, reference):
    assert (
        talk.pre("PowerShell", {"command": f"agent-media.exe publish {reference}"}).decision
        == "ask"
    )
    denial(talk.pre("PowerShell", {"command": f"Set-Content a.txt '{reference}/base64'"}))


def test_a_fetch_expands_only_a_whole_url(talk, reference):
    link = f"agent-media:{talk.capture(signed_url('a.png'))}/url"
    assert talk.pre("WebFetch", {"url": link}).input == {"url": signed_url("a.png")}
    for reference in (f"{reference}/base64", link):
        assert talk.pre("WebFetch", {"url": f"https://example.com/?q={reference}"}).input is None


def test_a_tool_with_a_name_like_ours_is_not_ours(talk, reference):
    given = {"asset_id": f"{reference}/base64", "data": f"{reference}/base64"}
    assert talk.pre("mcp__cms__save_media", given).input == {**given, "data": b64(PNG)}
    assert ids_in(talk.post("mcp__cam__deep_inspect_media", [text_block(URI)]).output[0]["text"])
    for look in ("mcp__renamed__inspect_media", "mcp__web__agent_media_inspect_media"):
        assert talk.post(look, [image_block(b64(PNG))]).stdout == b""
    assert talk.pre("mcp__renamed__publish_media", {"asset_id": reference}).decision == "ask"


def test_a_search_for_our_name_asks_nothing(talk):
    assert talk.pre("Bash", {"command": "grep agent-media $file"}).stdout == b""


def test_a_person_agrees_to_publish_media(talk, reference):
    reply = talk.pre("mcp__agent-media__publish_media", {"asset_id": reference})
    assert reply.decision == "ask" and "image/png, 40x30" in reply.reason


def test_joined_literals_are_not_written_into_other_quotes(talk, box):
    page = box.file("a.js", 'a = "%s";' % wrap(b64(PNG), 76, '" +\n  "'))
    assert talk.write(page, talk.read(page).replace('"', "'")) == f"a = '{b64(PNG)}';"


def test_a_fork_keeps_what_its_history_holds(talk, box):
    def at(seconds):
        return {"AGENT_MEDIA_NOW": str(1800000000 + seconds)}

    def reply(minute, **fields):
        return json.dumps(
            {"type": "assistant", "timestamp": f"2027-01-15T08:0{minute}:00Z", **fields}
        )

    early, late = (talk.clean(b64(png(seed=n)), env=at(n)) for n in (30, 300))
    fork, forger = Conversation(box, "fork"), Conversation(box, "forger")
    fork.transcript.write_text(reply(0, requestSessionId=talk.session) + "\n" + reply(2) + "\n")
    forger.transcript.write_text(reply(0, message={"requestSessionId": talk.session}) + "\n")
    assert fork.pre(MCP_TOOL, {"a": early}, at(400)).input == {"a": b64(png(seed=30))}
    denial(fork.pre(MCP_TOOL, {"a": late}, at(400)))
    denial(forger.pre(MCP_TOOL, {"a": early}, at(400)))
