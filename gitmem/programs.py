"""Running a rule's command or an agent: within a time limit, and leaving nothing behind."""

import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

from gitmem import system
from gitmem.frozen import frozen

_KEPT_BYTES = 256 * 1024  # bytes, from the end of each stream
_CHECK_INTERVAL = 0.2  # seconds between two calls of `check_in`


@frozen
class CommandResult:
    """The result of running a command."""

    exit_code: int | None  # None if it was ended at the time limit
    output: str
    errors: str
    seconds: float


def run(
    command: str,
    folder: Path,
    env: Mapping[str, str],
    timeout: float,
    *,
    stdin: str | None = None,
    check_in: Callable[[], None] = lambda: None,
    lock: int | None = None,
) -> CommandResult:
    """Run a shell command. Without `stdin`, its errors are in its output, in the order written.

    It never acts as a user: unless `env` names its actor, that is an unknown agent.
    `check_in` can end it by raising. Its processes are ended even if this one is killed, and
    `lock` is held until they have been.
    """
    started = time.monotonic()
    # It waits for its watchdog, so that there is no moment at which a kill would leave it running.
    waiting, go_ahead = system.gated_command(command)
    process = subprocess.Popen(
        waiting,
        shell=True,
        cwd=folder,
        env={"GITMEM_ACTOR": "agent:unknown", **env},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if stdin is None else subprocess.PIPE,
        start_new_session=True,
    )
    given = go_ahead + (stdin or "").encode(errors="replace")
    output_tail = _Tail(cast("BufferedReader", process.stdout))
    error_tail = _Tail(cast("BufferedReader", process.stderr)) if process.stderr else None
    with system.ended_with_us(process, lock):
        threading.Thread(target=_feed, args=(process.stdin, given), daemon=True).start()
        while process.poll() is None:
            left = started + timeout - time.monotonic()
            if left <= 0:
                break
            with suppress(subprocess.TimeoutExpired):
                process.wait(min(left, _CHECK_INTERVAL))
            check_in()
        code = process.poll()
    output = output_tail.text()
    errors = error_tail.text() if error_tail else ""
    if code is not None and code < 0:
        code = 128 - code  # a signal, as a shell reports it
    return CommandResult(code, output, errors, time.monotonic() - started)


def _feed(stream: IO[bytes], data: bytes) -> None:
    with suppress(OSError), stream:  # a command need not read its input
        stream.write(data)


class _Tail(threading.Thread):
    """A thread that reads a stream to its end, and keeps the last part."""

    def __init__(self, stream: BufferedReader) -> None:
        super().__init__(daemon=True)
        self._stream, self._data = stream, b""
        self.start()

    def run(self) -> None:
        with self._stream:
            while piece := self._stream.read1(_KEPT_BYTES):
                self._data = (self._data + piece)[-_KEPT_BYTES:]

    def text(self) -> str:
        self.join(1)  # a process that left the group may keep the pipe open
        return self._data.decode(errors="replace")
