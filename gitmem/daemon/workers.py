"""The daemon's children that answer one request after another, and its queue for them.

A fresh child spends more time on starting, or on copying the pages that it touches, than on most
commands.
"""

import contextvars
import gc
import os
import select
import selectors
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from gitmem import system
from gitmem.daemon import client

Message = dict[str, Any]
LANE = "worker"

_MAX_COMMANDS = 500
_MAX_GROWTH = 30  # MB, after which it makes way for a fresh one
_MOST_FOR_COMMANDS = 3  # workers; further commands queue, though a hook's request never does
_READY = b"."


@dataclass
class _Worker:
    pid: int
    is_ready: bool = False
    # Kept open meanwhile, since macOS may lose a descriptor that is closed while on its way.
    serving: socket.socket | None = None


class Workers:
    """The daemon's side. It never waits for a worker: one gets a request once it says it is ready.

    `start` gets the descriptor of a new worker's channel, and returns its pid.
    """

    def __init__(self, selector: selectors.BaseSelector, start: Callable[[int], int]) -> None:
        self._selector, self._start = selector, start
        self._workers: dict[socket.socket, _Worker] = {}  # by the channel to each
        self._queue: list[tuple[socket.socket, Message]] = []
        self._needs_spare = True

    def __contains__(self, channel: object) -> bool:
        return channel in self._workers

    @property
    def spare(self) -> int | None:
        """Return the pid of the worker that has nothing to do, if there is one."""
        return next((each.pid for each in self._workers.values() if each.is_ready), None)

    def connections(self) -> Iterator[socket.socket]:
        """Yield the connections of the clients that are being served, or wait to be."""
        yield from (each.serving for each in self._workers.values() if each.serving)
        yield from (connection for connection, _ in self._queue)

    def submit(self, connection: socket.socket, request: Message) -> None:
        """Have a worker answer this request. The connection is closed afterwards."""
        self._queue.append((connection, request))
        self._queue.sort(key=lambda each: each[1]["op"] == "command")
        self._needs_spare = True
        self._dispatch()

    def hear(self, channel: socket.socket) -> None:
        """Hear from a worker that is ready for a request, or has ended."""
        worker, is_ready = self._workers[channel], _is_ready(channel)
        if not (is_ready or worker.is_ready or worker.serving) and self._queue:
            self._queue.pop(0)[0].close()  # it could not start, and nor may the next
        if not is_ready or self.spare:
            self._dismiss(channel)
        else:
            if worker.serving:
                worker.serving.close()
            worker.is_ready, worker.serving = True, None
        self._dispatch()

    def keep_a_spare(self) -> None:
        """Start a worker if there is none, though only once for each request."""
        if self._needs_spare and not self._workers:
            self._needs_spare = False
            self._add()

    def dismiss_all(self) -> None:
        """Hang up on the workers. The clients in the queue do their work themselves."""
        while self._queue:
            self._queue.pop()[0].close()
        for channel in [*self._workers]:
            self._dismiss(channel)
        self._needs_spare = True

    def _dispatch(self) -> None:
        """Give requests to the workers that are ready, and start workers for the rest."""
        for channel, worker in [*self._workers.items()]:
            while worker.is_ready and self._queue:
                connection, request = self._queue.pop(0)
                if has_given_up(connection):
                    connection.close()
                    continue
                worker.is_ready = False
                if _hand_over(channel, connection, request):
                    worker.serving = connection
                else:
                    self._queue.insert(0, (connection, request))
                    self._dismiss(channel)
        starting = sum(not each.serving for each in self._workers.values())
        for _, request in self._queue[starting:]:
            if request["op"] != "command" or len(self._workers) < _MOST_FOR_COMMANDS:
                self._add()

    def _add(self) -> None:
        channel, far_end = socket.socketpair()
        self._selector.register(channel, selectors.EVENT_READ)
        with far_end:
            far_end.set_inheritable(True)
            self._workers[channel] = _Worker(self._start(far_end.fileno()))

    def _dismiss(self, channel: socket.socket) -> None:
        """Hang up on a worker, which then ends once it has done its request."""
        self._selector.unregister(channel)
        channel.close()
        if connection := self._workers.pop(channel).serving:
            connection.close()


def has_given_up(connection: socket.socket) -> bool:
    """Return whether a client that awaits its first answer has hung up, to do the work itself."""
    return bool(select.select([connection], [], [], 0)[0])


def work(descriptor: int, answer: Callable[[socket.socket, Message], None]) -> None:
    """Answer each request that arrives on this channel, until the daemon hangs up.

    Each starts from the same environment.
    """
    channel = socket.socket(fileno=descriptor)
    channel.set_inheritable(False)
    environment = dict(os.environ)
    mask = os.umask(0o77)
    start = system.peak_memory()
    streams = sys.stdin, sys.stdout, sys.stderr
    for _ in range(_MAX_COMMANDS):
        channel.sendall(_READY)
        _, descriptors, _, _ = socket.recv_fds(channel, 1, 1)
        if not descriptors or not (request := client.receive(channel)):
            return
        os.umask(mask)
        with socket.socket(fileno=descriptors[0]) as connection:
            connection.set_inheritable(False)
            connection.settimeout(client.TIMEOUT)
            contextvars.Context().run(answer, connection, request)
        sys.stdin, sys.stdout, sys.stderr = streams
        if os.environ != environment:
            os.environ.clear()
            os.environ.update(environment)
            time.tzset()
        os.chdir("/")
        # A thread is an external source that never answered.
        if threading.active_count() > 1 or system.peak_memory() > start + _MAX_GROWTH:
            return
        gc.collect()  # which closes the repository


def _hand_over(channel: socket.socket, connection: socket.socket, request: Message) -> bool:
    """Pass a client's connection and request to a worker. Return False if it has gone."""
    try:
        socket.send_fds(channel, [_READY], [connection.fileno()])
        client.send(channel, request)
    except OSError:
        return False
    return True


def _is_ready(channel: socket.socket) -> bool:
    """Read a channel that has something to read. Return False if its worker has ended."""
    try:
        return channel.recv(1) == _READY
    except OSError:
        return False
