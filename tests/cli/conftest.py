import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import GITMEM, script

HOSTILE = "\x1b]0;owned\x07\x1b[2J\u202e"


@pytest.fixture(autouse=True)
def ordinary_terminal(world, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    for name in ("NO_COLOR", "COLUMNS", "ZDOTDIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def on_path(world, monkeypatch):
    """For shells, which call the program by its name."""
    program = script(world.root / "bin/gitmem", f'exec "{sys.executable}" -m gitmem "$@"')
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")


class Terminal:
    """A process with a pseudo-terminal of its own."""

    def __init__(self, command, cwd: Path, *, columns=80, env=None, **streams):
        self._screen, terminal = pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
        self.process = subprocess.Popen(
            [*map(str, command)],
            cwd=cwd,
            env=os.environ | (env or {}),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(terminal, termios.TIOCSCTTY, 0),
            **{"stdin": terminal, "stdout": terminal, "stderr": terminal} | streams,
        )
        os.close(terminal)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._screen)

    def type(self, keys):
        os.write(self._screen, keys.encode())

    def read(self, until=None):
        """Up to that text, or else to the process's end."""
        shown, deadline = b"", time.monotonic() + 60
        while until is None or until not in plain(shown.decode(errors="replace")):
            assert time.monotonic() < deadline, shown
            if select.select([self._screen], [], [], 1)[0]:
                chunk = b""
                with suppress(OSError):
                    chunk = os.read(self._screen, 65536)
                if not chunk:
                    assert until is None, shown
                    break
                shown += chunk
        return shown.decode(errors="replace").replace("\r\n", "\n")


def at_terminal(repo, *args, code=0, **options):
    with Terminal([*GITMEM, *args], repo.path, **options) as terminal:
        shown = terminal.read()
        assert terminal.process.wait() == code, shown
    return shown


def plain(shown):
    return re.sub(r"\x1b\[[\d;?]*[A-Za-z]|\x1b\(B", "", shown)
