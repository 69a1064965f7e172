"""Where the `gitmem` program starts: the fast paths, and then the command line proper.

Importing click and the API costs several Python starts, so a hook never does, and a command
does only if no daemon runs it. That is why this module imports inside its functions: each path
loads only what it uses.
"""

from __future__ import annotations

import gc
import os
import sys
import time

import gitmem.git
from gitmem.daemon import client
from gitmem.errors import GitmemError
from gitmem.git import dirs
from gitmem.installers import hook_watch
from gitmem.local import deliveries, following

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from collections.abc import Callable
    from typing import Any, BinaryIO

    from gitmem.local.receipts import Receipt

# Commands that need only the store. Those that touch the user's files, terminal or remotes, or
# run the user's programs, stay in the caller's process and so in the caller's sandbox.
_DAEMON_COMMANDS = frozenset(
    (
        *("task", "remember", "memory", "show", "log", "search", "status", "conflicts"),
        *("session", "episode", "trace", "outcome", "resume", "inbox", "collab"),
        *("recall", "context", "feedback"),
    )
)
# Not served, but the daemon may push their work.
_TO_SYNC = (
    "checkpoint",
    "handoff",
    "edit",
    "import",
    "curated",
    "revert",
    "review",
    "goal",
    "task",
    "learn",
    "skill",
)
# A command line with any of these words stays in the caller's process.
_LOCAL_ONLY = frozenset(
    ("-", "--restore", "-h", "--help", "--global", "--format", "verify", "approve")
)
_PROJECT_FOLDER_VARIABLES = {
    "claude-code": "CLAUDE_PROJECT_DIR",
    "gemini-cli": "GEMINI_PROJECT_DIR",
    "cursor": "CURSOR_PROJECT_DIR",
    "copilot-cli": "COPILOT_PROJECT_DIR",
}
_MAX_EVENT_BYTES = 16 * 1024 * 1024
GC_THRESHOLD = 100_000  # new objects; at the usual 700, imports take a quarter longer
_INPUT_TIMEOUT = 8  # seconds for an event to arrive
_CLOSE_TIMEOUT = 3  # seconds for any more of it, on a pipe that nobody closes
_PACKET_TIMEOUT = 5  # seconds for a packet, well within the hooks' timeouts
_HOOK_TIMEOUT = 9  # seconds for rewind points and a packet together; an agent allows 10


def main() -> None:
    """Run the `gitmem` program. Installed hooks import this by name."""
    gc.set_threshold(GC_THRESHOLD)
    gitmem.git.owns_process = True
    try:
        _dispatch()
    finally:
        gc.freeze()  # or Python would search all that it has imported for cycles as it exits


def _dispatch() -> None:
    """Take the quickest path that fits: a hook, a completion, the daemon, or this process."""
    folder, args = split_folder(sys.argv[1:])
    command = args[0] if args else ""
    if command == "hook" and "--help" not in args and args[1:] != ["-h"]:
        try:
            agent, payload = args[1] if args[1:] else "", _read_event_from_stdin()
            if not _is_taken_by_another_copy(agent, payload, folder, " ".join(args[1:])):
                os.write(1, hook(agent, payload, folder, _start_watchdog).encode())
                _repair_hooks(folder)
        finally:
            os._exit(0)  # whatever happened: any other status can block the agent
    if command == "__complete":
        from gitmem.cli.completion import answer

        answer(args[1:])
        return
    _repair_hooks(folder)
    held_receipts = None
    wants_help = "-h" in args or "--help" in args
    if client.is_wanted() and not wants_help and (is_served(args) or command in _TO_SYNC):
        state_dir = _state_dir(_absolute(folder))
        # Where this process may not write, as in a sandbox, the daemon must not write for it.
        if state_dir and os.access(state_dir, os.W_OK):
            if is_served(args):
                held_receipts = _try_daemon(state_dir)
            else:
                _start_daemon(state_dir)
    from gitmem.cli.main import main as run_here

    try:
        run_here(held_receipts)
    finally:
        _repair_hooks(folder)  # for a setting that the command has changed


def _is_taken_by_another_copy(agent: str, payload: bytes | None, folder: str, copy: str) -> bool:
    """Return whether the agent has given this event to another of gitmem's hooks."""
    state_dir = _state_dir(_project_folder(agent) or _absolute(folder))
    if not payload or not state_dir or not os.path.isdir(state_dir):
        return False
    if os.environ.get("GITMEM_CAPTURE") == "0" or os.path.exists(f"{state_dir}/uninstalled"):
        return False
    if os.environ.get("CURSOR_VERSION"):  # there, Claude Code's hook leaves the reply to Cursor's
        payload += os.fsencode(agent)
    return deliveries.is_taken(state_dir, payload, copy)


def _project_folder(agent: str) -> str:
    """Return the folder that the agent was started in, if it says."""
    return os.environ.get(_PROJECT_FOLDER_VARIABLES.get(agent, ""), "")


def _repair_hooks(folder: str) -> None:
    """Mend the git hooks, if a check of them is due."""
    folder = _absolute(folder)
    state_dir = _state_dir(folder)
    if state_dir and os.access(state_dir, os.W_OK) and hook_watch.is_check_due(state_dir):
        from gitmem.setup.hook_repair import repair_hooks

        repair_hooks(folder)


def split_folder(args: list[str]) -> tuple[str, list[str]]:
    """Return the folder of a leading `-C FOLDER`, or else ".", and the other arguments."""
    if len(args) > 1 and args[0] == "-C":
        return args[1], args[2:]
    return ".", args


def is_served(args: list[str]) -> bool:
    """Return whether the daemon may run this command."""
    is_store_command = bool(args) and (
        args[0] in _DAEMON_COMMANDS or args[:2] == ["checkpoint", "list"]
    )
    return is_store_command and _LOCAL_ONLY.isdisjoint(args)


def hook(
    agent: str,
    payload: bytes | None,
    folder: str,
    start_watchdog: Callable[[str, str, str, float], None] | None = None,
) -> str:
    """Store an agent's event, and return the reply for it.

    `payload` is None for an event that was too large to read.
    Before this process takes a rewind point or builds a packet, `start_watchdog` gets the state
    folder, the reply to give if that takes too long, the job's name and the seconds that it has.
    """
    if os.environ.get("GITMEM_CAPTURE") == "0":
        return ""
    reply, state_dir, packet_request, occasions = _store_event(agent, payload, folder)
    last_moment = time.time() + _HOOK_TIMEOUT - 0.5
    if occasions:
        from gitmem.cli.rewind_points import take_points

        if start_watchdog:
            start_watchdog(state_dir, reply, "rewind point", _HOOK_TIMEOUT)
        take_points(occasions)
    if not packet_request:
        return reply
    deadline = min(time.time() + _PACKET_TIMEOUT, last_moment)
    fields = {"packet_request": packet_request, "deadline": deadline, "env": dict(os.environ)}
    if client.is_wanted() and (connection := client.request(state_dir, "context", **fields)):
        connection.settimeout(_PACKET_TIMEOUT + 0.5)
        answer = client.receive(connection) or {}
        if "reply" in answer or time.time() > deadline:
            return str(answer.get("reply", reply))
    if start_watchdog:
        start_watchdog(state_dir, reply, "context", _PACKET_TIMEOUT + 0.5)
    from gitmem.capture.packet_requests import PacketRequest
    from gitmem.workspace import hook_packet

    return hook_packet.answer(PacketRequest(*packet_request), state_dir, deadline)


def _store_event(
    agent: str, payload: bytes | None, folder: str
) -> tuple[str, str, tuple[Any, ...], list[tuple[str, ...]]]:
    """Store an event, through the daemon if there is one.

    Return the reply, the state folder, and the fields of the packet request and of the rewind
    points that it calls for.
    """
    project = _project_folder(agent)
    cwd = _absolute(folder)
    by_cursor = bool(os.environ.get("CURSOR_VERSION"))
    pid = os.getpid()
    if payload is not None and client.is_wanted() and (state_dir := _state_dir(project or cwd)):
        event = {"agent": agent, "payload": payload, "project": project, "cwd": cwd}
        if answer := client.ask(state_dir, "hook", by_cursor=by_cursor, pid=pid, **event):
            following.note_activity(state_dir, has_daemon=True)
            request = tuple(answer["packet_request"])
            return str(answer["reply"]), state_dir, request, answer["occasions"]
    # If the daemon stored the event and then died, storing it again changes nothing.
    from functools import partial

    from gitmem.capture.hook import run_hook
    from gitmem.checkpoints.rewind.occasions import add_occasions

    packet_request: list[Any] = []
    occasions: list[tuple[str, ...]] = []
    reply, state_dir = run_hook(
        *(agent, payload, project, cwd),
        by_cursor=by_cursor,
        on_request=packet_request.extend,
        on_coming=partial(add_occasions, occasions),
        pid=pid,
    )
    if state_dir:
        following.note_activity(state_dir, has_daemon=False)
    if state_dir and client.is_wanted():
        _start_daemon(state_dir)
    return reply, state_dir, tuple(packet_request), occasions


def _start_watchdog(state_dir: str, reply: str, job: str, seconds: float) -> None:
    """Give `reply` and exit if the job is not done in time.

    It takes a thread, since a signal cannot end a wait for an index that another is building.
    """
    import _thread

    def give_up() -> None:
        time.sleep(seconds)
        from gitmem.local.error_log import log_error

        log_error(state_dir, f"{job}: It took too long, so the agent went on without it.")
        os.write(1, reply.encode())
        os._exit(0)

    _thread.start_new_thread(give_up, ())


def _try_daemon(state_dir: str) -> list[Receipt] | None:
    """Have the daemon run the command, and exit with its status.

    If this returns, the command is still to be run here. The result is the receipts of the writes
    that the daemon began, or None if it never started.
    """
    mask = os.umask(0o22)
    os.umask(mask)
    streams = [
        (s.encoding, s.isatty()) if s else ("utf-8", False) for s in (sys.stdout, sys.stderr)
    ]
    env = dict(os.environ)
    if not env.get("COLUMNS", "").strip("0").isdecimal():  # the daemon has no terminal to ask
        terminals = [number for number in (1, 2) if os.isatty(number)]
        env["COLUMNS"] = str(os.get_terminal_size(terminals[0]).columns if terminals else 0)
    fields = {"args": sys.argv[1:], "env": env, "umask": mask, "streams": streams}
    connection = client.request(state_dir, "command", cwd=os.getcwd(), **fields)
    greeting = client.receive(connection) if connection else None
    if not connection or not greeting or not greeting.get("ready"):
        _start_daemon(state_dir)
        return None
    try:
        receipts = _relay_output(connection, show_progress=streams[1][1])
    except KeyboardInterrupt:
        sys.exit("\nAborted!")
    except OSError as error:
        if not isinstance(error, BrokenPipeError):  # that is only a reader that has had enough
            os.write(2, f"error: {error}\nThe command ran, but could not print.\n".encode())
        os._exit(1)
    connection.close()
    return receipts


def _relay_output(connection: socket, *, show_progress: bool) -> list[Receipt]:
    """Print the daemon's output and exit, or return its receipts if it did not finish.

    Output is held until the end, so that a command which must run again prints only once.
    """
    receipts: list[Receipt] = []
    held: list[tuple[int, bytes]] = []
    try:  # the daemon does nothing before this, so a caller that gave up on it is safe
        client.send(connection, {"go": True})
    except OSError:
        return receipts
    connection.settimeout(None)
    while message := client.receive(connection):
        if "receipt" in message:
            receipts.append(message["receipt"])
        elif "status" in message:
            for stream, data in held:
                _write(stream, data)
            os._exit(message["status"])
        elif message["stream"] == 2 and show_progress and not held:
            _write(2, message["data"])
        else:
            held.append((message["stream"], message["data"]))
    return receipts


def _write(stream: int, data: bytes) -> None:
    file = sys.stdout if stream == 1 else sys.stderr
    if file:
        file.buffer.write(data)
        file.buffer.flush()


def _start_daemon(state_dir: str) -> None:
    from gitmem.daemon.spawn import start_on_demand

    start_on_demand(state_dir)


def _absolute(folder: str) -> str:
    """Return the folder's absolute path, or "" if the current folder has been deleted."""
    try:
        return os.getcwd() if folder == "." else os.path.join(os.getcwd(), folder)
    except OSError:
        return ""


def _state_dir(folder: str) -> str:
    """Return the state folder of the repository at `folder`, or "" outside one."""
    try:
        found = dirs.find_dirs(folder) if os.path.isdir(folder) else None
    except (GitmemError, OSError):
        return ""
    return dirs.state_dir(found[1]) if found else ""


def read_event(stream: BinaryIO) -> bytes | None:
    """Return an agent's event, or None if it is over the size limit."""
    payload = stream.read(_MAX_EVENT_BYTES + 1)
    return payload if len(payload) <= _MAX_EVENT_BYTES else None


def _read_event_from_stdin() -> bytes | None:
    """Do as `read_event` does for stdin, which may be a pipe that nobody closes."""
    if not sys.stdin or os.isatty(0):
        return b""
    if sys.platform == "win32":
        return read_event(sys.stdin.buffer)
    if os.fstat(0).st_size > _MAX_EVENT_BYTES:  # a file, as a here-document is
        return None
    import select

    pieces: list[bytes] = []
    size = 0
    timeout = float(_INPUT_TIMEOUT)
    deadline = time.monotonic() + timeout
    # All of it is read, even past the limit, so that the agent's write does not fail.
    while timeout > 0 and select.select([0], [], [], timeout)[0]:
        if not (piece := os.read(0, 1 << 20)):
            break
        size += len(piece)
        if size <= _MAX_EVENT_BYTES:
            pieces.append(piece)
        elif pieces:
            pieces = []
            deadline = min(deadline, time.monotonic() + _CLOSE_TIMEOUT)
        timeout = deadline - time.monotonic()
        if piece[-8:].rstrip().endswith(b"}"):
            timeout = min(timeout, _CLOSE_TIMEOUT)
    return b"".join(pieces) if size <= _MAX_EVENT_BYTES else None
