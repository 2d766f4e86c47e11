"""The interactive Claude Code in tmux, against a scripted model, as a person sees it.

    with Terminal(box, [claude.shell("base64 shot.png")], allow="Bash") as terminal:
        terminal.submit("go")
        screen = terminal.wait_for("done")
"""
import json
import re
import shlex
import subprocess
import time

from support import claude, peers
from support.settings import edited

TIME_LIMIT_SECONDS = 60
POLL_SECONDS = 0.05
REPEAT_KEY_SECONDS = 2


def skip_first_run_questions(box):
    """Record the answers about the theme, the API key and trust in the project."""
    path = box.home / ".claude.json"
    if not path.exists():
        path.write_text("{}")
    with edited(path) as state:
        state.update(hasCompletedOnboarding=True, theme="dark")
        state["customApiKeyResponses"] = {"approved": ["dummy"], "rejected": []}
        state.setdefault("projects", {})[str(box.project)] = {"hasTrustDialogAccepted": True}


class Terminal:
    """`allow` lists the tools that run unasked, and `args` are further flags for the client."""

    def __init__(self, box, steps=(), allow="", args=(), env=None, size=(100, 50)):
        model = claude.Model(steps)
        command = [peers.claude(), "--permission-mode", "default", *args]
        command += ["--allowedTools", allow] if allow else []
        variables = {**claude.environment(box), "ANTHROPIC_BASE_URL": model.url, **(env or {})}
        skip_first_run_questions(box)
        self.prepare(box, model, command, variables, size)
        self.ready = "❯"

    def prepare(self, box, model, command, env, size):
        self.box, self.model, self.command, self.size = box, model, command, size
        self.raw_output = box.tmp / "terminal.out"  # has the hyperlinks, which tmux may drop
        self.env = {**box.env, "LANG": "C.UTF-8", "COLORTERM": "truecolor", "FORCE_HYPERLINK": "1"}
        self.env.update(env)

    def tmux(self, *words):
        # A socket's path may have only about 100 bytes, so it is given relative to the folder.
        command = ["tmux", "-u", "-f", "/dev/null", "-S", "tmux.socket", *map(str, words)]
        options = {"env": self.env, "cwd": self.box.tmp, "encoding": "utf-8"}
        return subprocess.run(command, stdout=subprocess.PIPE, check=True, **options).stdout

    def __enter__(self):
        self.model.__enter__()
        start = "exec env -u TMUX " + shlex.join(map(str, self.command))
        columns, rows = self.size
        self.tmux("new-session", "-d", "-x", columns, "-y", rows, "-c", self.box.project, start)
        self.tmux("pipe-pane", f"cat > {shlex.quote(str(self.raw_output))}")
        try:
            self.wait_for(self.ready)
        except AssertionError:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")
        self.model.__exit__()
        if self.model.failure:
            raise self.model.failure

    def screen(self, colours=False):
        """What the window shows, with what has scrolled off its top."""
        return self.tmux("capture-pane", "-p", "-S", "-", *(["-e"] if colours else []))

    def wait_until(self, is_ready):
        deadline = time.monotonic() + TIME_LIMIT_SECONDS
        while not is_ready(screen := self.screen()):
            assert time.monotonic() < deadline and not self.model.failure, f"gave up at:\n{screen}"
            time.sleep(POLL_SECONDS)
        return screen

    def wait_for(self, *patterns):
        """The screen, once it matches every one of the regular expressions."""
        return self.wait_until(lambda screen: all(re.search(each, screen) for each in patterns))

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def answer(self, key):
        """Answer a permission prompt. One that has only just opened ignores keys, so try again."""

        def question_in(screen):
            return re.split(r"(?m)^─{20,}$", screen)[-1].strip()

        question = question_in(self.screen())
        assert "Do you want" in question
        for _ in range(TIME_LIMIT_SECONDS // REPEAT_KEY_SECONDS):
            self.press(key)
            next_try = time.monotonic() + REPEAT_KEY_SECONDS
            while time.monotonic() < next_try:
                if question_in(self.screen()) != question:
                    return
                time.sleep(POLL_SECONDS)
        raise AssertionError(f"the prompt took no key:\n{question}")

    def submit(self, text):
        """Type a prompt, a /command or a !command, and press Enter."""
        if text.startswith("!"):
            self.press("!")
            self.wait_for("shell mode")
            text = text[1:].strip()
        before = self.screen().count(text)
        self.press("-l", text)
        self.wait_until(lambda screen: screen.count(text) > before)
        if text == "/media":
            self.select_media()
        self.press("Enter")

    def select_media(self):
        """The mod registers /media a moment after the client starts. If that comes after the
        typing, the suggestion below it stays selected, and Enter would run that one."""
        selected = "❯ /media +List this conversation"
        if not re.search(selected, self.wait_for("List this conversation")):
            self.press("Up")
        self.wait_for(selected)

    def paste(self, text):
        """The client attaches an image whose path is pasted."""
        self.tmux("set-buffer", text)
        self.tmux("paste-buffer", "-p")

    def quit(self):
        """End the client as a person would, so that it finishes writing the conversation."""
        self.tmux("set-option", "remain-on-exit", "on")
        self.submit("/exit")
        self.wait_for("Resume this session")

    @property
    def sent(self):
        """All that has reached the model, as one string to search."""
        return json.dumps(self.model.requests, ensure_ascii=False)


class OtherTerminal(Terminal):
    """Another client, whose driver is `host`. It is given `prompt` as it starts."""

    def __init__(self, box, host, steps, prompt="go"):
        model = host.Model(steps)
        self.prepare(box, model, *host.interactive(box, model.url, prompt), (160, 50))
        self.ready = ""
