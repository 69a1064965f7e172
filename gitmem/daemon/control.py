"""Starting, stopping and asking after the daemon, for people."""

import _socket
import time
from contextlib import suppress
from pathlib import Path

from gitmem import system
from gitmem.daemon import client, spawn
from gitmem.errors import GitmemError
from gitmem.frozen import frozen

_STATUS_TIMEOUT = 15  # seconds; it loads any model before it listens
_STOP_TIMEOUT = 30


@frozen
class DaemonStatus:
    """What `gitmem daemon status` reports."""

    running: bool = False
    pid: int | None = None
    version: str | None = None
    started: str | None = None
    served: int = 0  # hooks and commands
    socket: str | None = None


class DaemonControl:
    """A handle on one repository's daemon, whether or not it is running."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = str(state_dir)
        self._folder = Path(client.folder_of(self._state_dir))

    def status(self) -> DaemonStatus:
        """Return the status, waiting for a daemon that is starting. An outdated one exits."""
        deadline = time.monotonic() + _STATUS_TIMEOUT
        while self._is_alive():
            if reply := client.ask(self._state_dir, "status"):
                return DaemonStatus(True, socket=str(self._folder / client.SOCKET), **reply)
            if time.monotonic() > deadline:
                raise GitmemError(
                    f"The process that holds {self._folder / spawn.LOCK} does not answer.",
                    "Commands work without it. End it, and it starts again on demand.",
                )
            time.sleep(0.02)
        return DaemonStatus()

    def start(self) -> DaemonStatus:
        """Start the daemon unless it is running, and return its status."""
        if not client.is_wanted():
            raise GitmemError(
                "The daemon is off here: GITMEM_DAEMON=0 is set, or this system cannot fork.",
                "Every command works without it.",
            )
        for _ in range(3):
            if (found := self.status()).running:
                return found
            spawn.start(self._state_dir)
        why = "it exited at once"
        with suppress(OSError):
            why = (self._folder / spawn.FAILED).read_text()
        raise GitmemError(f"The daemon could not start: {why}.", "Every command works without it.")

    def stop(self) -> bool:
        """Stop the daemon once its jobs are finished, and return whether one was running."""
        if not self.status().running:
            return False
        if connection := client.request(self._state_dir, "stop"):
            connection.settimeout(_STOP_TIMEOUT)
            client.receive(connection)  # it closes the connection by exiting
            connection.close()
        return True

    def _is_alive(self) -> bool:
        with suppress(PermissionError):
            return system.is_locked(self._folder / spawn.LOCK)
        return False


class ChangeWaiter:
    """A callable that waits until the daemon reports a change, or briefly if none runs."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = str(state_dir)
        self._connection = self._subscribe()

    def __call__(self) -> None:
        if not self._connection:
            time.sleep(0.3)
            self._connection = self._subscribe()
            return
        with suppress(TimeoutError):
            try:
                heard = self._connection.recv(4096)
            except ConnectionError:
                heard = b""
            if not heard:
                self._connection.close()
                self._connection = None

    def _subscribe(self) -> _socket.socket | None:
        return client.request(self._state_dir, "watch") if client.is_wanted() else None
