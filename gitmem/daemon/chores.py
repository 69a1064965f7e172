"""What the daemon does unasked, and when."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import gitmem
from gitmem.errors import GitmemError
from gitmem.git import dirs
from gitmem.git.repo import BRANCH_REF
from gitmem.store import spool
from gitmem.store.pending import Pending
from gitmem.store.trouble import log_trouble

_RETRY = 15  # seconds between tries at work that is still waiting
# An amend leaves two spool entries, which must be drained together.
_SPOOL_QUIET = 2
_SYNC_QUIET = 3  # seconds after a write, so that a burst of them is one push
_SYNC_EVERY = 300


class Chores:
    """Two lanes, so that a slow remote never holds up a checkpoint."""

    def __init__(self, state_dir: Path) -> None:
        self._state = state_dir
        self._waiting: object = None
        self._tried = 0.0
        self.tip = self._read_tip()
        self._sync_at = time.monotonic() + _SYNC_QUIET

    def due(self, busy: set[str]) -> Iterator[tuple[str, Callable[[], None]]]:
        now = time.monotonic()
        if (tip := self._read_tip()) != self.tip:
            self.tip, self._sync_at = tip, now + _SYNC_QUIET
        if "record" not in busy:
            waiting, is_first = (Pending(self._state).due(), self._commits()), self._waiting is None
            if is_first or (
                any(waiting) and (waiting != self._waiting or now > self._tried + _RETRY)
            ):
                self._waiting, self._tried = waiting, now
                yield "record", lambda: self._do(find_lost=is_first)
        if "sync" not in busy and now > self._sync_at:
            self._sync_at = now + _SYNC_EVERY
            yield "sync", lambda: self._do(sync_key=f"{self.tip} {time.time() // _SYNC_EVERY:.0f}")

    def _do(self, *, find_lost: bool = False, sync_key: str = "") -> None:
        try:
            with gitmem.open(self._state.parent, on_notice=lambda notice: None) as store:
                store.tend(find_lost=find_lost, sync_key=sync_key)
        except (GitmemError, OSError) as error:
            log_trouble(self._state, f"daemon: {error}")

    def _commits(self) -> list[Path]:
        with suppress(FileNotFoundError):
            files = spool.waiting(self._state)
            if all(time.time() - file.stat().st_mtime > _SPOOL_QUIET for file in files):
                return sorted(files)
        return []

    def _read_tip(self) -> str | None:
        return dirs.read_ref(str(self._state.parent), BRANCH_REF)
