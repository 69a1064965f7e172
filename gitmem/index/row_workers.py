"""Making the rows of many files on several cores."""

import gc
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from queue import SimpleQueue

from gitmem import system
from gitmem.index.passages import Rows
from gitmem.index.rows import File, rows_of

_MOST_WORKERS = 4  # the one process that writes to SQLite can keep no more of them busy
_MAIN = "from gitmem.index.row_workers import serve; serve()"


def rows_in_parallel(batches: Iterable[list[File]], with_wordings: bool) -> Iterator[Rows]:
    """Yield the rows of each batch, in order.

    The workers are plain processes. Those of multiprocessing would run a host program's main
    module again, or else fork, which is not safe everywhere.
    """
    count = min(os.cpu_count() or 1, _MOST_WORKERS)
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def ask(batch: list[File]) -> Rows:
        worker = idle.get()
        assert worker.stdin and worker.stdout
        try:
            pickle.dump((batch, with_wordings), worker.stdin)
            worker.stdin.flush()
            return Rows(list, pickle.load(worker.stdout))
        except (OSError, EOFError, pickle.UnpicklingError):  # it was killed, or could not start
            return rows_of(batch, with_wordings)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        for _ in range(count):
            idle.put(worker := _start())
            stack.callback(_stop, worker)
        threads = stack.enter_context(ThreadPoolExecutor(count))
        asked: deque[Future[Rows]] = deque()
        for batch in batches:
            asked.append(threads.submit(ask, batch))
            if len(asked) > 2 * count:
                yield asked.popleft().result()
        yield from (each.result() for each in asked)


def serve() -> None:
    """Answer each batch on standard input with its rows."""
    gc.freeze()  # so that collections pass over the modules
    with suppress(EOFError):
        while True:
            pickle.dump(rows_of(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()


def _start() -> subprocess.Popen[bytes]:
    pipe, command = subprocess.PIPE, system.python_running(_MAIN)
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)


def _stop(worker: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), worker:
        worker.kill()
