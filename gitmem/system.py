"""Every call that differs between operating systems."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

from gitmem.errors import GitmemError

if TYPE_CHECKING:  # agent hooks import this module, and cannot afford these
    from concurrent.futures import Executor
    from pathlib import Path
    from subprocess import Popen

T = TypeVar("T")

# Whether a fork that does not exec may go on to use any library. See daemon/children.py.
FORKS_SAFELY = sys.platform == "linux"
_BACKGROUND_NICENESS = 10
_normal_thread: list[Executor] = []  # once this process has lowered its priority

if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

    def flush_folder(folder: str | Path) -> None:
        """Do nothing: Windows cannot open a folder, and NTFS journals the rename."""

    def kill_group(process: Popen[bytes]) -> None:
        process.kill()

    def shell_command(command: str, argument: str) -> list[str] | str:
        return f'{command} "{argument}"'

    def gated_command(command: str) -> tuple[str, bytes]:
        return command, b""

    @contextmanager
    def ended_with_us(process: Popen[bytes], lock: int | None) -> Iterator[None]:
        try:
            yield
        finally:
            process.kill()

    @contextmanager
    def uninterrupted() -> Iterator[None]:
        yield

else:
    import fcntl

    def _try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def flush_folder(folder: str | Path) -> None:
        """Write a folder's entries to disk, so that a new or renamed file survives a crash."""
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def kill_group(process: Popen[bytes]) -> None:
        """End a process that was started in its own session, with its children."""
        import signal

        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)

    def shell_command(command: str, argument: str) -> list[str] | str:
        """Return the user's own command line, such as $EDITOR, with one literal argument added."""
        return ["sh", "-c", f'{command} "$1"', command, argument]

    def gated_command(command: str) -> tuple[str, bytes]:
        """Return a shell command that starts this one only after some input, and that input."""
        import shlex

        return f"read _ && exec /bin/sh -c {shlex.quote(command)}", b"\n"

    @contextmanager
    def ended_with_us(process: Popen[bytes], lock: int | None) -> Iterator[None]:
        """End a process's group afterwards, even if this process is killed first.

        A watchdog waits for its pipe to close. SIGTERM comes first, so that an agent can end the
        commands that it runs in groups of their own.
        """
        import subprocess

        script = 'read _; kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"'
        watchdog = subprocess.Popen(
            ["/bin/sh", "-c", script, "gitmem-watchdog", str(process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=() if lock is None else (lock,),
            start_new_session=True,
        )
        try:
            yield
        finally:
            watchdog.communicate()
            process.wait()

    @contextmanager
    def uninterrupted() -> Iterator[None]:
        """Put off Ctrl-C, a hang-up and a polite kill until the block ends, for children too."""
        import signal

        ending = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
        before = signal.pthread_sigmask(signal.SIG_BLOCK, ending)
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def exclusive_lock(path: str | Path, timeout: float = 300) -> Iterator[int]:
    """Hold an OS lock. It dies with its holder, so there is no PID to go stale."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        deadline = time.monotonic() + timeout
        while not _try_lock(descriptor):
            if time.monotonic() > deadline:
                raise GitmemError(
                    f"Another gitmem process has held {path} for over {timeout:g} seconds.",
                    "Let it finish or stop it, then try again.",
                )
            time.sleep(0.004)
        yield descriptor
    finally:
        os.close(descriptor)


def take_lock(path: str | Path) -> int | None:
    """Return a descriptor that holds the lock until it is closed, or None if it is taken."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    if _try_lock(descriptor):
        return descriptor
    os.close(descriptor)
    return None


def is_locked(path: str | Path) -> bool:
    """Return whether a living process holds the lock."""
    try:
        descriptor = os.open(path, os.O_RDWR)
    except FileNotFoundError:
        return False
    try:
        return not _try_lock(descriptor)
    finally:
        os.close(descriptor)


def lower_priority() -> None:
    """Put this process, and the programs that it starts, behind the user's own work.

    That cannot be undone. But on Linux each thread has its own priority, so one is first set aside
    for `at_normal_priority`.
    """
    if sys.platform == "win32" or _normal_thread:
        return
    from concurrent.futures import ThreadPoolExecutor

    _normal_thread.append(ThreadPoolExecutor(1))
    _normal_thread[0].submit(int).result()  # which starts it
    with suppress(OSError):
        os.nice(_BACKGROUND_NICENESS)


def at_normal_priority(work: Callable[[], T]) -> T:
    """Do work that holds a lock which a hook needs, so that a busy machine cannot starve it."""
    if not _normal_thread:
        return work()
    import signal
    import threading

    if threading.current_thread() is not threading.main_thread():
        return work()
    # An exception from a handler would close what the other thread is using. A kill is safe.
    handler = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        return _normal_thread[0].submit(work).result()
    finally:
        signal.signal(signal.SIGTERM, handler)


def python_running(code: str) -> list[str]:
    """Return the command that runs this code in this Python, with no folder added to its path."""
    return [sys.executable, "-P", "-c", code]


def start_python(code: str, arguments: list[str], lock: int) -> None:
    """Run Python code in a process that outlives this one, and hand it a lock that is held.

    The lock's descriptor is its last argument, and is closed here.
    """
    try:
        os.set_inheritable(lock, True)
        # The caller's streams must not stay open: an agent waits for them to close.
        streams = [(os.POSIX_SPAWN_OPEN, n, os.devnull, os.O_RDWR, 0) for n in range(3)]
        arguments = [*arguments, str(lock)]
        try:
            command = [*python_running(code), *arguments]
            os.posix_spawn(command[0], command, os.environ, file_actions=streams, setsid=True)
        except NotImplementedError:  # a Python that was built against an old C library
            command = [*python_running(f"import os; os.setsid(); {code}"), *arguments]
            os.posix_spawn(command[0], command, os.environ, file_actions=streams)
    finally:
        os.close(lock)


def write_durably(path: Path, data: bytes | Iterable[bytes], mode: int | None = None) -> None:
    """Replace a file so that a crash leaves either the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with temporary.open("wb") as file:
            if mode is not None:  # first, so that nobody else can read a private file meanwhile
                temporary.chmod(mode)
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    flush_folder(path.parent)


def rewrite(path: Path, data: bytes | Iterable[bytes]) -> None:
    """Replace a user's file: through a link, as to a dotfiles repository, and with its mode."""
    # `resolve` raises on a loop of links, and hooks cannot afford to import pathlib here.
    target = type(path)(os.path.realpath(path))
    write_durably(target, data, path.stat().st_mode & 0o7777 if path.exists() else None)


def link_if_possible(link: Path, target: str) -> None:
    """Make a symbolic link, where the system lets this user make one."""
    with suppress(OSError):
        link.symlink_to(target)


def spelt_as_on_disk(root: str | Path, path: str) -> str:
    """Return a path under `root` as git would spell it, where the file system ignores case.

    There any spelling opens the file, but only this one finds it in a commit.
    """
    import unicodedata

    def folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    parts = path.split("/")
    with suppress(OSError, ValueError):
        for depth, name in enumerate(parts):
            folder = os.path.join(root, *parts[:depth])
            os.lstat(os.path.join(folder, name))
            if name not in (names := os.listdir(folder)):
                parts[depth] = next((each for each in names if folded(each) == folded(name)), name)
    spelt = "/".join(parts)
    return unicodedata.normalize("NFC", spelt) if sys.platform == "darwin" else spelt


def with_tilde(text: str) -> str:
    """Return the text with `~` for the home folder at the start of each path."""
    home = os.path.expanduser("~").rstrip(os.sep)
    if not home or home not in text:
        return text
    import re

    return re.sub(rf"(?<![\w/]){re.escape(home)}(?=/)", "~", text)


def has_terminal() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


def peak_memory() -> float:
    """Return the most memory that this process has held, in MB.

    It is 0 on Windows, since only the daemon asks.
    """
    if sys.platform == "win32":
        return 0
    import resource

    unit = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
