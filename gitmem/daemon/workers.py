"""A child of the daemon that runs one command after another.

A fresh fork spends more time on copying the pages that it touches than on most commands.
"""

import contextvars
import gc
import os
import socket
import sys
import threading
import time
from collections.abc import Callable

from gitmem import system
from gitmem.daemon import client

Run = Callable[[socket.socket, dict[str, object]], None]

_MOST_COMMANDS = 500
_MOST_GROWTH = 30  # MB, after which it makes way for a fresh one
_READY = b"."


def work(
    line: socket.socket, connection: socket.socket, request: dict[str, object], run: Run
) -> None:
    """Until the daemon hangs up `line`. Each command starts from the same environment."""
    environment, mask, start = dict(os.environ), os.umask(0o77), system.peak_memory()
    streams = sys.stdin, sys.stdout, sys.stderr
    for left in reversed(range(_MOST_COMMANDS)):
        os.umask(mask)
        with connection:
            contextvars.Context().run(run, connection, request)
        sys.stdin, sys.stdout, sys.stderr = streams
        if os.environ != environment:
            os.environ.clear()
            os.environ.update(environment)
            time.tzset()
        os.chdir("/")
        # A thread is an external source that never answered.
        if not left or threading.active_count() > 1 or system.peak_memory() > start + _MOST_GROWTH:
            return
        gc.collect()  # which closes the repository
        line.sendall(_READY)
        _, descriptors, _, _ = socket.recv_fds(line, 1, 1)
        if not descriptors or not (following := client.receive(line)):
            return
        os.set_inheritable(descriptors[0], False)
        connection, request = socket.socket(fileno=descriptors[0]), following
        connection.settimeout(client.PATIENCE)


def hand_over(line: socket.socket, connection: socket.socket, request: dict[str, object]) -> bool:
    """False if the worker has gone."""
    try:
        socket.send_fds(line, [_READY], [connection.fileno()])
        client.send(line, request)
    except OSError:
        return False
    return True


def is_ready(line: socket.socket) -> bool:
    """For a line that has something to read. False if the worker has ended."""
    try:
        return line.recv(1) == _READY
    except OSError:
        return False
