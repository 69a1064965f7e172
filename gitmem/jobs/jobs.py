"""The jobs that gitmem has, and when each is queued."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf

from gitmem import system
from gitmem.capture.appending import drain_spool
from gitmem.checkpoints.expiry import expire_snapshots
from gitmem.errors import InvalidError, NotFoundError
from gitmem.learn.options import Options
from gitmem.local import packing, worker
from gitmem.local.pending import SPOOLED, Pending
from gitmem.local.queue import STATUSES, Job, Queue
from gitmem.local.unlearned import Unlearned
from gitmem.memory.citations import check_ahead_of_time
from gitmem.past_work.index import PastIndex
from gitmem.past_work.opening import past_work
from gitmem.recall.semantic import upkeep
from gitmem.records.base import Record
from gitmem.sessions.ledger_upkeep import (
    PROSE_RETENTION_KEY,
    RETENTION_KEY,
    expire,
    expire_prose,
    mark_undigested,
)
from gitmem.sharing.cursor import is_release_due
from gitmem.store.store import Store
from gitmem.text import times

_WAIT_SECONDS = 120  # seconds to wait for a job that another worker is running
_LEARNING_KINDS = ("learn", "reflect")
_EAGER_SUFFIX = " now"  # on a learning job's key: a session between turns counts as over
_TRACES_CURSOR = "expired"
_CITATIONS_CURSOR = "citations-checked"
_SNAPSHOTS_CURSOR = "snapshots-expired"


class Jobs:
    """Queues and runs this clone's background jobs."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._queue = Queue(store.folder)
        self._handlers: dict[str, worker.Handler] = {
            "digest": self._record_session,
            "expire": self._expire,
            "embed": self._embed,
            "learn": self._learn,
            "reflect": self._reflect,
        }
        self.learned: list[Record] = []  # what the jobs that were run through this have written

    def run(self) -> Sequence[Job]:
        """Derive any lost jobs from the ledger, run all that are due, and return those."""
        self._store.require_readable()
        self.find_lost()
        self._schedule()
        self._schedule_expiry()
        ran = list(
            worker.drain(self._queue, self._runnable("digest", "expire"), wait=_WAIT_SECONDS)
        )
        ran += self.learn(eager=True)
        self.index_past_work()
        self._schedule_embedding()
        self.tidy()
        return ran + worker.drain(self._queue, self._runnable("sync", "embed"), wait=_WAIT_SECONDS)

    def learn(
        self,
        *,
        eager: bool = False,
        asked: bool = False,
        with_model: bool = True,
        wait: float = _WAIT_SECONDS,
    ) -> Sequence[Job]:
        """Learn from the recorded sessions, then release what the team may have.

        Where automatic learning is off, it learns only if `asked`. With `eager`, a session that is
        between turns counts as over. It returns the jobs that ran.
        """
        ran = self._learn_from_sessions(eager=eager, asked=asked, with_model=with_model, wait=wait)
        self.release()
        return ran

    def release(self) -> None:
        """Put on the branch what the team may now have of the private records."""
        if is_release_due(self._store):
            from gitmem.sharing.release import release  # slow to load, and rarely needed

            release(self._store)

    def _learn_from_sessions(
        self, *, eager: bool, asked: bool, with_model: bool, wait: float
    ) -> Sequence[Job]:
        due = Unlearned(self._store.folder).due(eager=eager)
        if not due and not self._has_learning_left():
            return []
        if not asked and not Options.read(self._store.repo.config()).is_automatic:
            return []
        for session, token in due.items():
            self._queue.add("learn", session, token + _EAGER_SUFFIX if eager else token)
        kinds = _LEARNING_KINDS if with_model else ("learn",)
        return worker.drain(self._queue, self._runnable(*kinds), wait=wait)

    def tend_learning(self, *, with_model: bool = False) -> bool:
        """Do the daemon's round of learning, and return whether any is left waiting."""
        self.learn(with_model=with_model, wait=0)
        return self._has_learning_left()

    def _has_learning_left(self) -> bool:
        return any(job.kind in _LEARNING_KINDS for job in self._queue.list("queued", "running"))

    def record_turns(self) -> Sequence[Job]:
        """Store the episodes of the turns that have ended, as every command does first."""
        self._schedule()
        if self._is_first_today(_TRACES_CURSOR):
            self._schedule_expiry()
            self._expire_snapshots()
        return worker.drain(self._queue, self._runnable("digest", "expire"), wait=_WAIT_SECONDS)

    def tidy(self) -> None:
        """Pack loose objects and drop old snapshots, where that is due."""
        if packing.writes(self._store.folder) >= packing.WORTH_PACKING:
            packing.pack(self._store.repo)
        self._expire_snapshots()

    def index_past_work(self) -> None:
        """Bring the index of passages, commits and files up to date, and hourly the citations."""
        with past_work(self._store, inf):
            pass
        hour = times.now()[:13]
        if self._queue.state.cursor(_CITATIONS_CURSOR) != hour:
            check_ahead_of_time(self._store)
            self._queue.state.set_cursors({_CITATIONS_CURSOR: hour})

    def update_search(self) -> None:
        """Bring the search index up to date, if there is one, so that the next search is quick."""
        if (self._store.index.database.folder / "search").exists():
            from gitmem.jobs import indexes  # it loads Whoosh

            indexes.update_search(self._store)

    def _expire_snapshots(self) -> None:
        """Drop old snapshots, at most once a day."""
        if self._is_first_today(_SNAPSHOTS_CURSOR):
            system.at_normal_priority(lambda: expire_snapshots(self._store))

    def _is_first_today(self, cursor: str) -> bool:
        """Move the cursor to today, and return whether it stood on another day."""
        today = times.now()[:10]
        if self._queue.state.cursor(cursor) == today:
            return False
        self._queue.state.set_cursors({cursor: today})
        return True

    def embed(self) -> bool:
        """Embed the records if there is a model, and return whether that is left waiting."""
        if self._schedule_embedding():
            worker.drain(self._queue, self._runnable("embed"))
        return any(job.kind == "embed" for job in self._queue.list("queued"))

    def find_lost(self) -> None:
        """Mark as due each session of which the ledger has more than has been recorded."""
        mark_undigested(self._store)

    def retry(self, job_id: str | None = None) -> Sequence[Job]:
        """Queue a failed job again with all of its attempts or, without an id, every failed one."""
        self._store.require_readable()
        return self._queue.retry(job_id)

    def get(self, job_id: str) -> Job:
        """Return a job by its id, or a unique prefix of that."""
        found = [job for job in self.list() if job.id.startswith((job_id, f"j-{job_id}"))]
        if len(found) != 1:
            cause = f"{'Several jobs have' if found else 'No job has'} the id {job_id!r}."
            raise NotFoundError(cause, "`gitmem jobs list` shows them.")
        return found[0]

    def list(self, *, status: str | None = None, limit: int = 0) -> Sequence[Job]:
        """Return the jobs, newest first. This queues the turns that are due, and runs nothing."""
        if status is not None and status not in STATUSES:
            raise InvalidError(f"{status!r} is not a status.", f"Use one of {', '.join(STATUSES)}.")
        self._store.require_readable()
        self._schedule()
        oldest_first = self._queue.list(status) if status else self._queue.list()
        return oldest_first[::-1][: limit or None]

    def _schedule(self) -> None:
        """Queue a `digest` job for each session that has something to record."""
        drain_spool(self._store.folder)
        for session, key in Pending(self._store.folder).due().items():
            if key != SPOOLED:
                self._queue.add("digest", session, key)

    def _schedule_expiry(self) -> None:
        if self._retention_seconds(RETENTION_KEY):
            self._queue.add("expire")

    def _schedule_embedding(self) -> bool:
        """Queue the embedding job if it has work to do, and return whether it has."""
        if key := upkeep.work_to_do(self._store):
            self._queue.add("embed", "", key)
        else:
            self._queue.forget("embed")
        return bool(key)

    def _runnable(self, *kinds: str) -> dict[str, worker.Handler]:
        """Return the handlers of those kinds that can run now.

        While the branch is checked out, jobs that write wait without using up attempts.
        """
        blocked = self._store.repo.location.checkout_of(self._store.repo.location.store_ref)
        return {
            kind: self._handlers[kind]
            for kind in kinds
            if kind in self._handlers and (not blocked or kind in ("expire", "embed"))
        }

    def _record_session(self, job: Job, still_leased: Callable[[], None]) -> None:
        from gitmem.jobs.turns import record_session  # slow to load, and not always due

        record_session(self._store, job.subject, still_leased)

    def _learn(self, job: Job, still_leased: Callable[[], None]) -> None:
        from gitmem.jobs.learn import learn  # slow to load, and recording a turn needs none of it

        eager = job.key.endswith(_EAGER_SUFFIX)
        if learn(self._store, job.subject, still_leased, self.learned, eager=eager):
            self._queue.add("reflect", job.subject)

    def _reflect(self, job: Job, still_leased: Callable[[], None]) -> None:
        from gitmem.jobs.learn import reflect  # as in `_learn`

        reflect(self._store, job.subject, still_leased, self.learned)

    def _embed(self, job: Job, still_leased: Callable[[], None]) -> None:
        upkeep.embed_all(self._store, still_leased)

    def _expire(self, job: Job, still_leased: Callable[[], None]) -> None:
        from gitmem.jobs import indexes  # it loads Whoosh

        if seconds := self._retention_seconds(RETENTION_KEY):
            expire(self._store, seconds)
            seconds = self._retention_seconds(PROSE_RETENTION_KEY)
            if seconds and expire_prose(self._store, seconds):
                PastIndex(self._store.folder).discard()
            indexes.drop_expired_traces(self._store)

    def _retention_seconds(self, key: str) -> int:
        """Return how long traces or prose are kept, or 0 if that is for ever."""
        with suppress(ValueError):  # `forever`, or unset
            return times.seconds_in(self._store.repo.config().get(key))
        return 0
