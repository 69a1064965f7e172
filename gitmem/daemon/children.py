"""Starting the daemon's children, each of which is known by its lane alone.

A fork has the imports done, and shares their memory. But outside Linux, a forked child that does
not exec may crash in any of the system's libraries: on macOS in the look-up of proxies and host
names, the trust store, Accelerate or SQLite. So there each child is a new program.
"""

import os
import signal
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from gitmem import system
from gitmem.local.error_log import log_error

# It gets the state folder, the lane and that lane's argument, and returns whether work is left.
Work = Callable[[Path, str, str], bool]

_MAIN = "from gitmem.cli.daemon_main import run_child; run_child()"


def start(
    work: Work, state_dir: Path, lane: str, argument: str, *, closing: Iterable[int] = ()
) -> int:
    """Start a child, and return its pid. `closing` are descriptors that a fork must not keep."""
    if not system.FORKS_SAFELY:
        command = [*system.python_running(_MAIN), str(state_dir), lane, argument]
        return os.posix_spawn(command[0], command, os.environ)
    if not (pid := os.fork()):
        for descriptor in closing:
            with suppress(OSError):
                os.close(descriptor)
        run(work, state_dir, lane, argument)
    return pid


def run(work: Work, state_dir: Path, lane: str, argument: str) -> None:
    """Do a child's work, and exit: with 1 if it has left any."""
    is_unfinished = False
    try:
        # As an exception, so that a git process that the child is waiting for is ended too.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        is_unfinished = work(state_dir, lane, argument)
    except OSError:
        pass
    except Exception as error:
        log_error(state_dir, f"daemon: {error!r:.300}")
    finally:
        os._exit(is_unfinished)
