"""The daemon's loop.

It has one thread and opens no store. It answers small hooks itself, and leaves everything else to
children.
"""

from __future__ import annotations

import gc
import os
import selectors
import signal
import socket
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from gitmem.capture.hook import OtherRepositoryError, run_hook
from gitmem.checkpoints.rewind.occasions import add_occasions
from gitmem.daemon import children, client, workers
from gitmem.daemon.chores import Chores
from gitmem.daemon.workers import Message, Workers
from gitmem.errors import GitmemError
from gitmem.local.preferences import DEFAULT_IDLE, is_set_up, read_preferences
from gitmem.text import times
from gitmem.version import __version__

_TICK = 0.25  # seconds
_MAX_INLINE_EVENT = 128 * 1024  # bytes; a worker redacts a larger one, so that others need not wait
_EXIT_TIMEOUT = 8  # seconds that it waits for its children on the way out


class Server:
    """The daemon: it listens on its socket, answers clients and starts the chores that are due."""

    def __init__(self, state_dir: Path, lock: int, work: children.Work) -> None:
        self._state_dir = state_dir
        self._work = work
        self._lock: int | None = lock
        self._socket_path = Path(client.folder_of(str(state_dir)), client.SOCKET)
        self._build_id = client.build_id()
        self._started = times.now()
        self._served = 0
        self._sources = _source_times()
        self._selector = selectors.PollSelector()  # no state in the kernel for forks to share
        self._watchers: set[socket.socket] = set()
        self._children: dict[int, str] = {}  # the lane of each, by pid
        self._workers = Workers(
            self._selector, lambda channel: self._start_child(workers.LANE, str(channel))
        )
        self._chores = Chores(state_dir)
        self._last_active = self._last_checked = time.monotonic()
        self._stopping = False
        self._listener = socket.socket(socket.AF_UNIX)
        self._socket_path.unlink(missing_ok=True)
        client.at_socket(str(self._socket_path.parent), self._listener.bind)
        self._socket_path.chmod(0o600)
        self._inode = self._socket_path.stat().st_ino
        self._listener.listen(128)

    def serve(self) -> None:
        """Answer clients until stopped, idle or outdated, and then finish the last chores."""
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_stopping", True))
        self._selector.register(self._listener, selectors.EVENT_READ)
        gc.freeze()  # or each child's collections would copy every page
        ticked = 0.0
        try:
            while not self._stopping:
                ready = self._selector.select(0.03 if self._is_busy() else _TICK)
                for key, _ in ready:
                    if not self._stopping:
                        self._handle_readable(key.fileobj)  # type: ignore[arg-type]
                # Not between accepting a client and answering it, unless clients never let up.
                accepted = any(key.fileobj is self._listener for key, _ in ready)
                if not self._stopping and time.monotonic() - ticked > (1 if accepted else 0.02):
                    ticked = time.monotonic()
                    self._tick()
        finally:
            self._stop_listening()
        self._finish_work()
        if is_set_up(self._state_dir):
            for chore in self._chores.final():
                self._start_child(*chore)
        self._finish_work()

    def _finish_work(self) -> None:
        """Wait a while for the children. A chore that is cut short is a job, and runs again."""
        deadline = time.monotonic() + _EXIT_TIMEOUT
        while self._reap() and time.monotonic() < deadline:
            time.sleep(0.02)
        for pid, lane in self._children.items():
            if lane in ("sync", "index", "embed", "learn", "reflect", "tidy"):
                os.kill(pid, signal.SIGTERM)

    def _handle_readable(self, ready: socket.socket) -> None:
        """Accept a client, hear from a worker, or answer a request."""
        if ready is self._listener:
            with suppress(OSError):
                connection, _ = ready.accept()
                connection.settimeout(0.5)
                self._selector.register(connection, selectors.EVENT_READ)
            return
        if ready in self._workers:
            self._workers.hear(ready)
            self._notify_watchers()
            return
        self._selector.unregister(ready)
        request = None if ready in self._watchers else client.receive(ready)
        self._watchers.discard(ready)
        keep = False
        with suppress(OSError):  # the client has gone, and does the work itself
            keep = isinstance(request, dict) and self._answer(ready, request)
        if not keep:
            ready.close()

    def _answer(self, connection: socket.socket, request: Message) -> bool:
        """Answer a request, and return whether its connection stays open."""
        op = request.get("op")
        if op == "stop":
            self._stop_listening()
            connection.detach()  # it closes when this process exits, which tells the client
        elif op == "watch":  # of any build: one that outlives an upgrade must not evict the new
            connection.setblocking(False)
            self._selector.register(connection, selectors.EVENT_READ)
            self._watchers.add(connection)
            return True
        elif request.get("build") != self._build_id:
            self._stop_listening()
            client.send(connection, {"outdated": True})
        elif op == "status":
            facts = {"version": __version__, "started": self._started, "served": self._served}
            client.send(connection, {"pid": os.getpid()} | facts)
        else:
            if op not in ("context", "point"):  # those are later parts of a hook
                self._served += 1
            self._last_active = time.monotonic()
            if op != "hook" or len(request["payload"]) > _MAX_INLINE_EVENT:
                self._workers.submit(connection, request)
                return True
            store_event(self._state_dir, connection, request)
            self._notify_watchers()
        return False

    def _tick(self) -> None:
        """Reap children, start the chores that are due, and decide whether to stop."""
        now = time.monotonic()
        before = (self._chores.tip, len(self._children))
        self._reap()
        if self._watchers:
            self._last_active = now
        if not self._owns_socket():
            self._stopping = True
            return
        for chore in self._chores.due(set(self._children.values())):
            self._start_child(*chore)
        if before != (self._chores.tip, len(self._children)):
            self._notify_watchers()
        if now - self._last_checked > 1:
            self._last_checked = now
            if self._chores.has_new_model():
                self._workers.dismiss_all()  # so that the next one loads it before it serves
            self._workers.keep_a_spare()
            upgraded = any(_mtime(file) != was for file, was in self._sources.items())
            if upgraded or (not self._is_busy() and now - self._last_active > self._idle_timeout()):
                self._stopping = True

    def _is_busy(self) -> bool:
        return bool(self._children.keys() - {self._workers.spare})

    def _reap(self) -> bool:
        """Collect the children that have exited, and return whether any is left."""
        for pid in [*self._children]:
            exited, status = os.waitpid(pid, os.WNOHANG)
            if exited:
                lane = self._children.pop(pid)
                if status:
                    self._chores.retry(lane)
        return bool(self._children)

    def _start_child(self, lane: str, argument: str) -> int:
        own = [key.fd for key in self._selector.get_map().values()]
        own += [connection.fileno() for connection in self._workers.connections()]
        if self._lock is not None:
            own.append(self._lock)
        pid = children.start(self._work, self._state_dir, lane, argument, closing=own)
        self._children[pid] = lane
        return pid

    def _notify_watchers(self) -> None:
        for watcher in self._watchers:
            with suppress(OSError):
                watcher.send(b"!")

    def _idle_timeout(self) -> int:
        with suppress(GitmemError, ValueError):
            return times.seconds_in(read_preferences(self._state_dir).daemon_idle or DEFAULT_IDLE)
        return times.seconds_in(DEFAULT_IDLE)

    def _owns_socket(self) -> bool:
        """Return False once the repository is deleted, moved or remade, or gitmem uninstalled."""
        with suppress(OSError):
            return self._socket_path.stat().st_ino == self._inode and is_set_up(self._state_dir)
        return False

    def _stop_listening(self) -> None:
        """Give up the socket and the lock, so that another daemon can start."""
        self._stopping = True
        self._workers.dismiss_all()
        if self._lock is not None:
            with suppress(OSError):
                if self._socket_path.stat().st_ino == self._inode:
                    self._socket_path.unlink()
            self._selector.unregister(self._listener)
            self._listener.close()
            os.close(self._lock)
            self._lock = None


def store_event(state_dir: Path, connection: socket.socket, request: Message) -> None:
    """Store a hook's event, and tell the hook what else it has to ask for."""
    if workers.has_given_up(connection):
        return
    given = (request[name] for name in ("agent", "payload", "project", "cwd"))
    packet_request: list[object] = []
    occasions: list[tuple[str, ...]] = []
    try:
        options = {"by_cursor": request["by_cursor"], "only": str(state_dir)}
        options["on_coming"] = partial(add_occasions, occasions)
        options["pid"] = request["pid"]
        reply, _ = run_hook(*given, **options, on_request=packet_request.extend)
    except OtherRepositoryError:
        return
    answer = {"reply": reply, "packet_request": packet_request, "occasions": occasions}
    client.send(connection, answer)


def _source_times() -> dict[str, int]:
    """Return the modification time of each loaded file of gitmem, to notice an upgrade by."""
    loaded = (module for name, module in sys.modules.items() if name.startswith("gitmem"))
    return {module.__file__: _mtime(module.__file__) for module in loaded if module.__file__}


def _mtime(file: str) -> int:
    try:
        return Path(file).stat().st_mtime_ns
    except OSError:
        return 0
