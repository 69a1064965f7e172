"""The entry points of the daemon and its children, and running a client's command in one."""

import gc
import io
import os
import pkgutil
import socket
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import gitmem.git
from gitmem import system
from gitmem.capture.packet_requests import PacketRequest
from gitmem.checkpoints.rewind.last_point import Occasion
from gitmem.checkpoints.rewind.taking import take_point
from gitmem.cli.launch import GC_THRESHOLD, is_served, split_folder
from gitmem.cli.main import main
from gitmem.daemon import children, chores, client, spawn, workers
from gitmem.daemon.server import Server, store_event
from gitmem.daemon.workers import Message
from gitmem.errors import GitmemError
from gitmem.git.location import discover
from gitmem.git.program import clean_environment
from gitmem.local import receipts
from gitmem.local.error_log import log_error
from gitmem.store.actor import VARIABLES
from gitmem.workspace import hook_packet

# A client's values of these apply to its command. No other variable does, since through one
# such as PATH a client could have the daemon run its programs.
_FROM_CLIENT = (
    *VARIABLES,
    *("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "EMAIL", "GITMEM_DEBUG", "TZ"),
    *("NO_COLOR", "TERM", "COLUMNS"),
)
# Where these differ, other settings or another personal store apply, so the client runs it itself.
_MUST_MATCH = (
    "HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "GIT_CONFIG",
    "GITMEM_MODEL",
    "GITMEM_NESTED",
)


def run_daemon() -> None:
    """Serve until stopped. `sys.argv` has the state folder and the held lock's descriptor."""
    state_dir = Path(sys.argv[1])
    lock = int(sys.argv[2])
    os.set_inheritable(lock, False)
    os.closerange(3, lock)
    os.closerange(lock + 1, 4096)
    os.chdir("/")
    gc.set_threshold(GC_THRESHOLD)
    gitmem.git.owns_process = True
    kept = {name: value for name, value in clean_environment().items() if name not in _FROM_CLIENT}
    os.environ.clear()
    os.environ.update(kept, GITMEM_DAEMON="0", OPENBLAS_NUM_THREADS="1")
    try:
        _import_everything()
        if system.FORKS_SAFELY:  # now, while hooks still do their own work
            _load_model(state_dir)
        server = Server(state_dir, lock, _work)
    except Exception as error:
        with suppress(OSError):
            Path(client.folder_of(str(state_dir)), spawn.FAILED).write_text(str(error))
        log_error(state_dir, f"The daemon could not start: {error}")
        return
    try:
        server.serve()
    except Exception as error:
        log_error(state_dir, f"The daemon stopped: {error!r:.300}")
    os._exit(0)


def run_child() -> None:
    """Be a child that is no fork. `sys.argv` has the state folder, the lane and its argument."""
    gc.set_threshold(GC_THRESHOLD)
    gitmem.git.owns_process = True
    state_dir, lane, argument = sys.argv[1:]
    if lane == workers.LANE:
        _import_everything()
        gc.freeze()  # or the collection after each command would go through it all
    children.run(_work, Path(state_dir), lane, argument)


def _work(state_dir: Path, lane: str, argument: str) -> bool:
    """Do a child's work, and return whether any is left waiting."""
    if lane != workers.LANE:
        return chores.do_chore(state_dir, lane, argument)
    _load_model(state_dir)
    workers.work(int(argument), partial(_serve, state_dir))
    return False


def _load_model(state_dir: Path) -> None:
    """Load the embedding model if there is one. A fork of a process that has it shares it."""
    if model := chores.ready_model(state_dir):
        with suppress(GitmemError):
            model.embed("")


def _import_everything() -> None:
    """Import all of gitmem now, so that the children share it and an upgrade cannot mix in."""
    for module in pkgutil.walk_packages(gitmem.__path__, "gitmem."):
        if not module.name.startswith(("gitmem.__main__", "gitmem.mcp.", "gitmem.web.")):
            import_module(module.name)
    import_module("pickle")


def _serve(state_dir: Path, connection: socket.socket, request: Message) -> None:
    """Answer one request in a worker, unless the client's settings differ from the daemon's."""
    if request["op"] == "hook":
        store_event(state_dir, connection, request)
    elif _variables_to_match(request["env"]) != _variables_to_match(os.environ):
        return
    elif request["op"] == "command":
        _run_command(state_dir, connection, request)
    elif request["op"] == "point":
        _take_point(state_dir, connection, request)
    else:
        _answer_packet_request(state_dir, connection, request)


def _take_point(state_dir: Path, connection: socket.socket, request: Message) -> None:
    """Take a hook's rewind point. Ending without a reply tells the hook to take it itself."""
    occasion = Occasion(*request["occasion"])
    with suppress(GitmemError, OSError):
        if discover(Path(occasion.root)).state_dir == state_dir == Path(occasion.state_dir):
            take_point(occasion, request["rows"], request["deadline"])
            client.send(connection, {"taken": True})


def _answer_packet_request(state_dir: Path, connection: socket.socket, request: Message) -> None:
    """Build a hook's packet. Ending without a reply tells the hook to build it itself."""
    receipts.current.set(receipts.Receipts(lambda receipt: None))
    with suppress(receipts.Declined):
        reply = hook_packet.answer(
            PacketRequest(*request["packet_request"]), str(state_dir), request["deadline"]
        )
        client.send(connection, {"reply": reply})


def _run_command(state_dir: Path, connection: socket.socket, request: Message) -> None:
    """Run a client's command. Ending without a status tells the client to run it itself."""
    folder, args = split_folder(request["args"])
    os.chdir(request["cwd"])
    try:
        is_ours = discover(Path(folder)).state_dir == state_dir
    except GitmemError:
        return
    if not is_ours or not is_served(args):
        return
    connection.settimeout(None)
    client.send(connection, {"ready": True})
    if not client.receive(connection):
        return
    os.environ.update(
        {name: value for name, value in request["env"].items() if name in _FROM_CLIENT}
    )
    time.tzset()
    os.umask(request["umask"])
    sys.stdin = io.TextIOWrapper(_NoInput())
    sys.argv = ["gitmem", *request["args"]]
    sys.stdout, sys.stderr = streams = [
        io.TextIOWrapper(
            _ClientStream(connection, number, is_terminal), encoding, write_through=True
        )
        for number, (encoding, is_terminal) in enumerate(request["streams"], 1)
    ]
    receipts.current.set(
        receipts.Receipts(lambda given: client.send(connection, {"receipt": given}))
    )
    try:
        main()
    except receipts.Declined:
        return
    except SystemExit as stop:
        if stop.code is None:  # a signal; click always gives a status
            raise
        for stream in streams:
            stream.flush()
        client.send(connection, {"status": stop.code})


def _variables_to_match(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name.startswith(_MUST_MATCH)}


class _NoInput(io.BytesIO):
    """A stdin that gives the command back to the client as soon as it is read."""

    def read(self, size: int | None = -1) -> bytes:
        raise receipts.Declined

    read1 = read


class _ClientStream(io.BytesIO):
    """An output stream that forwards what is written to the client's stdout or stderr."""

    def __init__(self, connection: socket.socket, number: int, is_terminal: bool) -> None:
        super().__init__()
        self._connection = connection
        self._number = number
        self._is_terminal = is_terminal

    def isatty(self) -> bool:
        return self._is_terminal

    def write(self, data: Any) -> int:
        if content := bytes(memoryview(data)):
            client.send(self._connection, {"stream": self._number, "data": content})
        return len(content)
