"""What the daemon does unasked, and when."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from math import inf
from pathlib import Path

from gitmem import system
from gitmem.api import Gitmem
from gitmem.daemon import errands
from gitmem.errors import GitmemError
from gitmem.git import dirs
from gitmem.git.dirs import BRANCH_REF
from gitmem.local import commit_spool, following, packing, pushes
from gitmem.local.pending import Pending
from gitmem.local.unlearned import Unlearned
from gitmem.past_work.behind import code_heads
from gitmem.past_work.index import FILE
from gitmem.recall.semantic import model
from gitmem.text import times

_RETRY = 15  # seconds between tries at work that is still waiting
# An amend leaves two spool entries, which must be drained together.
_SPOOL_QUIET = 2
_SYNC_QUIET = 3  # seconds after a write, so that a burst of them is one push
_SYNC_EVERY = 300
_FOLLOW_RETRY = 60
_TIDY_QUIET = 2
_INDEX_EVERY = 2
_EMBED_EVERY = 2
_LEARN_EVERY = 0.5
_FIND_LOST = "find lost"

Chore = tuple[str, str]  # a lane, and the argument for `do_chore`


class Chores:
    """The schedule of background work.

    Each kind has its own lane, so that neither a slow remote nor a model holds up a checkpoint.
    """

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._waiting: object = None
        self._tried = 0.0
        self.tip = self._read_tip()
        self._sync_at = time.monotonic() + _SYNC_QUIET
        self._follow_at = 0.0
        self._tidy_at = inf
        self._synced: str | None = None
        self._indexed: object = None
        self._index_at = 0.0
        self._embedded: object = None
        self._embed_at = 0.0
        self._unlearned: object = None
        self._learn_at = 0.0
        self._retry_learning_at = inf
        self._has_learning_left = False
        self._model = ready_model(state_dir)

    def due(self, busy: set[str]) -> Iterator[Chore]:
        """Yield the chores to start now, leaving out those whose lanes are `busy`."""
        busy = {*busy}
        for chore in self._due(busy):
            busy.add(chore[0])
            yield chore

    def _due(self, busy: set[str]) -> Iterator[Chore]:
        now = time.monotonic()
        self._notice_writes(now)
        if "record" not in busy:
            yield from self._recording_due(now)
        if "learn" not in busy and now > self._learn_at:
            yield from self._learning_due(now)
        if "reflect" not in busy and self._has_learning_left:
            self._has_learning_left = False
            yield "reflect", ""
        if now > self._retry_learning_at:
            self._unlearned = None
            self._retry_learning_at = inf
        if "sync" not in busy and now > self._sync_at:
            yield self._sync_chore()
        if "follow" not in busy and now > self._follow_at and following.has_rested(self._state_dir):
            yield from self._following_due()
        # Upkeep gives way, since each child that runs at once adds to the daemon's memory.
        if not busy & {"record", "index", "tidy"} and now > self._index_at:
            yield from self._indexing_due(now)
        if not busy & {"record", "learn", "index", "tidy"} and now > self._tidy_at:
            self._tidy_at = inf
            yield "tidy", ""
        if not busy & {"index", "embed"} and now > self._embed_at:
            yield from self._embedding_due(now)

    def has_new_model(self) -> bool:
        """Return whether another embedding model has become ready since this was last asked."""
        before, self._model = self._model, ready_model(self._state_dir)
        return self._model not in (None, before)

    def final(self) -> Iterator[Chore]:
        """Yield the chores that must not be left undone when the daemon exits."""
        self.tip = self._read_tip()
        if self.tip != self._synced:
            yield self._sync_chore()
        yield from self._following_due()

    def retry(self, lane: str) -> None:
        """Schedule more of a lane's work, after its child failed or left some waiting."""
        if lane == "sync":
            self._sync_at = min(self._sync_at, time.monotonic() + _SYNC_QUIET)
        elif lane == "follow":
            self._follow_at = time.monotonic() + _FOLLOW_RETRY
        elif lane == "embed":
            self._embedded = None
            self._embed_at = time.monotonic() + _RETRY
        elif lane == "learn":
            self._has_learning_left = True
            self._retry_learning_at = time.monotonic() + _RETRY

    def _notice_writes(self, now: float) -> None:
        """Schedule a sync, a sending of own work and a tidy if the store has changed."""
        tip = self._read_tip()
        if tip != self.tip:
            self.tip = tip
            self._sync_at = now + _SYNC_QUIET
            self._look_at_worktrees(at_once=True)  # it may be a turn's end, or a commit
            is_overdue = packing.writes(self._state_dir) >= packing.OVERDUE
            self._tidy_at = now if is_overdue else now + _TIDY_QUIET

    def _look_at_worktrees(self, *, at_once: bool = False) -> None:
        if following.may_have_own_remote():
            following.mark_due(self._state_dir, at_once=at_once)

    def _following_due(self) -> Iterator[Chore]:
        if following.is_due(self._state_dir):
            yield "follow", ""

    def _recording_due(self, now: float) -> Iterator[Chore]:
        state_dir = self._state_dir
        waiting = Pending(state_dir).due(), self._spooled_commits(), pushes.has_landed(state_dir)
        is_first = self._waiting is None
        is_new = waiting != self._waiting or now > self._tried + _RETRY
        if is_first or (any(waiting) and is_new):
            self._waiting = waiting
            self._tried = now
            yield "record", _FIND_LOST if is_first else ""

    def _learning_due(self, now: float) -> Iterator[Chore]:
        self._learn_at = now + _LEARN_EVERY
        known = self._unlearned  # None at the start, and when a retry is due
        self._unlearned = Unlearned(self._state_dir).due()
        if known is None or (self._unlearned and self._unlearned != known):
            yield "learn", ""

    def _indexing_due(self, now: float) -> Iterator[Chore]:
        """Index past work when a turn has been recorded, or the code has moved on."""
        self._index_at = now + _INDEX_EVERY
        state = self.tip, self._tried, code_heads(str(self._state_dir.parent))
        if state != self._indexed:
            self._indexed = state
            yield "index", ""

    def _embedding_due(self, now: float) -> Iterator[Chore]:
        self._embed_at = now + _EMBED_EVERY
        wanted_model = self._wanted_model()
        personal = dirs.read_ref(dirs.personal_dir(), BRANCH_REF)
        state = self.tip, personal, wanted_model, _changed_at(self._state_dir / "index" / FILE)
        if wanted_model and state != self._embedded:
            self._embedded = state
            yield "embed", ""

    def _wanted_model(self) -> str:
        with suppress(GitmemError):
            return model.wanted(self._state_dir)
        return ""

    def _sync_chore(self) -> Chore:
        self._sync_at = time.monotonic() + _SYNC_EVERY
        self._synced = self.tip
        self._look_at_worktrees()  # for edits by hand, which no hook reports
        # With a new key, a sync that is dead from too many failures gets new attempts.
        return "sync", f"{self.tip} {times.now()[:13]}"

    def _spooled_commits(self) -> list[Path]:
        """Return the spool's entries, once none has been written for a moment."""
        with suppress(FileNotFoundError):
            files = commit_spool.waiting(self._state_dir)
            if all(time.time() - file.stat().st_mtime > _SPOOL_QUIET for file in files):
                return sorted(files)
        return []

    def _read_tip(self) -> str:
        """Return the latest commits of the shared and the private side, as one string."""
        return " ".join(filter(None, dirs.read_tips(str(self._state_dir.parent))))


def do_chore(state_dir: Path, lane: str, argument: str) -> bool:
    """Do a chore in this process, at low priority, and return whether any of it is left waiting."""
    system.lower_priority()
    if lane == "follow":
        return errands.send_own_work(state_dir)
    work: dict[str, Callable[[Gitmem], bool | None]] = {
        "record": lambda store: store.tend(find_lost=argument == _FIND_LOST),
        "sync": lambda store: store.tend(sync_key=argument),
        "learn": lambda store: store.jobs.tend_learning(),
        "reflect": lambda store: store.jobs.tend_learning(with_model=True),
        "index": lambda store: store.jobs.index_past_work(),
        "embed": lambda store: store.jobs.embed(),
        "tidy": _tidy,
    }
    return errands.with_store(state_dir, work[lane])


def ready_model(state_dir: Path) -> model.Model | None:
    with suppress(GitmemError):
        return model.ready(state_dir)
    return None


def _changed_at(file: Path) -> int:
    with suppress(OSError):
        return file.stat().st_mtime_ns
    return 0


def _tidy(store: Gitmem) -> None:
    store.jobs.tidy()
    store.jobs.update_search()
