"""gitmem as real processes, forked from one that has done the imports, and ways to kill them."""

import ctypes
import fcntl
import os
import pkgutil
import resource
import select
import signal
import sys
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import gitmem
from gitmem.cli import launch

PATIENCE = 600  # seconds, after which a process counts as hung
MODIFIED, RENAMED, CREATED, DELETED = 0x2, 0x80, 0x100, 0x200  # inotify's masks
CHANGED = MODIFIED | RENAMED | CREATED | DELETED
_SET_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
_MOST_MEMORY = 2**30
_libc = ctypes.CDLL(None, use_errno=True)


def import_everything():
    for module in pkgutil.walk_packages(gitmem.__path__, "gitmem."):
        if not module.name.startswith(("gitmem.__main__", "gitmem.mcp.", "gitmem.web.")):
            import_module(module.name)


def adopt_orphans():
    """The git processes that a killed gitmem leaves running become children of this one."""
    _libc.prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


class Process:
    """A command in a process group of its own. It starts at `go`, or at the first `wait`.

    With `terminal`, its git children stay in that group, as they do for a person at a shell.
    `prepare` runs in the child first, once `env` has been added to its variables.
    """

    def __init__(
        self, folder, args, *, stdin=b"", terminal=False, env=None, prepare=None, main=launch.main
    ):
        self.args, self.code, self.out, self.err = [*map(str, args)], None, "", ""
        self._files = streams = [os.memfd_create("stream") for _ in range(3)]
        os.pwrite(streams[0], stdin, 0)
        self._screen, self._shown = None, b""
        if terminal:
            self._screen, keyboard = os.openpty()
            self._files = [*streams, self._screen, keyboard]
            streams = [streams[0] if stdin else keyboard, streams[1], keyboard]
        gate, self._gate = os.pipe()
        sys.stdout.flush()
        self.pid = os.fork()
        if not self.pid:
            os.environ.update(env or {})
            self._be_the_child(folder, gate, streams, prepare, main)
        os.setpgid(self.pid, self.pid)
        os.close(gate)
        self._exit = os.pidfd_open(self.pid)

    def go(self):
        if self._gate is not None:
            with suppress(BrokenPipeError):
                os.write(self._gate, b"!")
            os.close(self._gate)
            self._gate, self._started = None, time.monotonic()
        return self

    def wait(self, seconds=None):
        """Whether it has ended. Without `seconds`, one that hangs is killed and says so."""
        self.go()
        deadline = time.monotonic() + (PATIENCE if seconds is None else seconds)
        while self.code is None:
            watched = [self._exit, *filter(None, [self._screen])]
            ready = select.select(watched, [], [], max(0, deadline - time.monotonic()))[0]
            if self._screen in ready:
                self._shown += os.read(self._screen, 65536)
            elif ready:
                self._collect()
            elif seconds is not None:
                return False
            else:
                self._shown += b"Traceback: it hung"
                self.kill()
                deadline += PATIENCE
        return True

    def kill(self, *, group=True):
        if self.code is None:
            (os.killpg if group else os.kill)(self.pid, signal.SIGKILL)

    @property
    def was_killed(self):
        return self.code == -signal.SIGKILL

    def _collect(self):
        _, status, usage = os.wait4(self.pid, 0)
        self.code, self.work = os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime
        self.seconds = time.monotonic() - self._started
        out, err = (os.pread(file, os.fstat(file).st_size, 0) for file in self._files[1:3])
        self.out, self.err = (data.decode(errors="replace") for data in (out, err + self._shown))
        for file in (*self._files, self._exit):
            os.close(file)

    def _be_the_child(self, folder, gate, streams, prepare, main):
        code = 70
        try:
            _libc.prctl(_SET_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
            resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, _MOST_MEMORY))
            os.close(self._gate)
            os.read(gate, 1)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            os.closerange(3, 1024)
            os.chdir(folder)
            sys.stdin, sys.stdout, sys.stderr = map(os.fdopen, range(3), "rww")
            sys.argv = ["gitmem", *self.args]
            if prepare:
                prepare()
            main()
            code = 0
        except SystemExit as stop:
            code = stop.code or 0
        except BaseException:
            traceback.print_exc()
        finally:
            with suppress(OSError):
                sys.stdout.flush()
                sys.stderr.flush()
            os._exit(code if isinstance(code, int) else 1)


class Watch:
    """inotify on some folders."""

    def __init__(self, folders, events=CHANGED):
        self._file = _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._file < 0:
            raise OSError(ctypes.get_errno(), "inotify is not available")
        for folder in folders:
            _libc.inotify_add_watch(self._file, os.fsencode(folder), events)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self._file)

    def kill_on_event(self, pid, *, group=True):
        """The kernel sends the SIGKILL, so it lands within the system call that made the change."""
        fcntl.fcntl(self._file, fcntl.F_SETOWN, -pid if group else pid)
        fcntl.fcntl(self._file, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(self._file, fcntl.F_SETFL, os.O_NONBLOCK | os.O_ASYNC)

    def saw_any(self):
        return bool(select.select([self._file], [], [], 0)[0])


def outwait_orphans(spare=()):
    """Wait for every child, adopted ones too, apart from the ids in `spare`."""
    while waiting := [pid for pid in children_of(os.getpid()) if pid not in spare]:
        for pid in waiting:
            os.waitpid(pid, 0)


def children_of(parent, running=""):
    """The ids of its children, or of those with that word in their command."""
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            is_child = int(file.read_bytes().rpartition(b")")[2].split()[1]) == parent
            if is_child and (not running or running in file.with_name("cmdline").read_text()):
                yield int(file.parent.name)
