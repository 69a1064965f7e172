"""Follows a page as its reader would."""

import os
import re
import subprocess
from contextlib import chdir

from tests.docs import outputs
from tests.docs.pages import Meanwhile, gitmem_calls, steps, words_of
from tests.support import Clone


class Reader:
    def __init__(self, world, clone):
        self.world = world
        self.clone = clone
        self.known = {}  # each id or hash in the page, and the real one
        self.awaited = {}
        self.skipped = []  # how the commands start that are only parsed
        self.printed = ""

    def before(self, start, action):
        """Call `action` just before the next command that starts so."""
        self.awaited[start] = action

    def last_id(self, kind):
        """The first id of that kind that the previous command printed."""
        return re.search(rf"\b{kind}-[0-9a-z]{{11}}\b", self.printed)[0]

    def follow(self, text, scenes, *, quick=False):
        """With `quick`, a line that needs no shell runs in this process."""
        for step in steps(text):
            if isinstance(step, Meanwhile):
                getattr(scenes, step.words.replace(" ", "_"))(self)
            elif step.runs and not step.text.startswith(tuple(self.skipped)):
                for start in [start for start in self.awaited if step.text.startswith(start)]:
                    self.awaited.pop(start)(self)
                self._type(step, quick)
        assert not self.awaited, "the page no longer has these commands"

    def _type(self, step, quick):
        line = outputs.with_real_ids(step.text, self.known)
        env = {"GITMEM_ACTOR": "agent:codex"} if "# by an agent" in line else {}
        code = int(any(shown.startswith("error:") for shown in step.shown))
        calls = gitmem_calls(line)
        if quick and calls and ["gitmem", *calls[0]] == words_of(line):
            with chdir(self.clone.path):
                self.printed = self.clone.run(*calls[0], code=code, env=env).output
        else:
            self.printed = self._shell(line, env, code)
        if step.shown:
            known = outputs.match(step.shown, self.printed, self.known)
            assert known is not None, f"`{step.text}` printed:\n{self.printed}"
            self.known = known

    def _shell(self, line, env, code):
        folder = self.world.root / "folder"
        result = subprocess.run(
            ["sh", "-c", f'{line}\ncode=$?; pwd > "$0"; exit $code', folder],
            cwd=self.clone.path,
            env=os.environ | env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        assert result.returncode == code, f"`{line}` printed:\n{result.stdout}"
        if (now := folder.read_text().rstrip("\n")) != str(self.clone.path):
            self.clone = Clone(now)
        return result.stdout
