"""Jobs with dedupe keys, leases and backoff."""

import json
import os
import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import fields
from pathlib import Path

from gitmem import system
from gitmem.errors import ClaimError, GitmemError, NotFoundError
from gitmem.frozen import frozen
from gitmem.local.state import State
from gitmem.records.ids import new_id
from gitmem.text import times

STATUSES = ("queued", "running", "done", "dead")
MAX_ATTEMPTS = 5
LEASE = 60.0  # seconds
_FIRST_DELAY = 5  # seconds; four times as long after each further failure
_KEPT = 200  # finished jobs


@frozen
class Job:
    """One piece of background work, as the queue has it."""

    id: str
    kind: str
    subject: str  # what it works on, such as a session
    key: str  # with the kind and the subject, it makes a second request the same job
    status: str
    attempts: int
    error: str
    created: str
    run_at: str
    finished: str


_SELECT = f"SELECT {', '.join(field.name for field in fields(Job))} FROM jobs"
_AMONG = "IN (SELECT value FROM json_each(?))"


@frozen
class Lease:
    """The right to finish a job. Whoever takes the job next has another token."""

    job: Job
    token: str


class Postponed(GitmemError):
    """A job cannot go on for so many seconds. Without `counts`, that uses up no attempt."""

    def __init__(self, cause: str, seconds: float, *, counts: bool = True) -> None:
        super().__init__(cause)
        self.seconds, self.counts = seconds, counts


class Queue:
    """This clone's background jobs, kept in state.db."""

    def __init__(self, state_dir: Path, lease: float = LEASE) -> None:
        self.state = State(state_dir)
        self.workers = state_dir / "workers"  # a locked file for each living worker
        self.lease = lease

    def add(self, kind: str, subject: str = "", key: str = "") -> Job:
        """Queue a job, unless the same one is unfinished, and return it.

        A job with another key replaces those for its subject that wait or are dead.
        """

        def work(db: sqlite3.Connection) -> Job:
            named = (kind, subject, key)
            db.execute(
                "DELETE FROM jobs WHERE kind = ? AND subject = ? AND key != ?"
                " AND status IN ('queued', 'dead')",
                named,
            )
            db.execute(
                "INSERT OR IGNORE INTO jobs (id, kind, subject, key, created) VALUES (?,?,?,?,?)",
                (new_id("j"), *named, times.now()),
            )
            return _jobs(db, "(kind, subject, key) = (?, ?, ?) AND status != 'done'", *named)[0]

        return self.state.transact(work)

    def forget(self, kind: str) -> None:
        """Drop the jobs of this kind that wait or are dead, because their work was done anyway."""
        if any(job.kind == kind for job in self.list("queued", "dead")):
            sql = "DELETE FROM jobs WHERE kind = ? AND status IN ('queued', 'dead')"
            self.state.transact(lambda db: db.execute(sql, (kind,)).rowcount)

    def take(self, worker: str, kinds: Collection[str], skip: Collection[str] = ()) -> Lease | None:
        """Lease the oldest job that is due, apart from those whose ids are in `skip`."""

        def work(db: sqlite3.Connection) -> Lease | None:
            self._reclaim(db)
            condition = f"status = 'queued' AND run_at <= ? AND kind {_AMONG} AND id NOT {_AMONG}"
            due = _jobs(
                db, condition, times.now(), json.dumps([*kinds]), json.dumps([*skip]), limit=1
            )
            if not due:
                return None
            token = os.urandom(8).hex()
            db.execute(
                "UPDATE jobs SET status = 'running', attempts = attempts + 1, worker = ?,"
                " token = ?, lease_until = ? WHERE id = ?",
                (worker, token, times.later(times.now(), self.lease), due[0].id),
            )
            return Lease(_jobs(db, "id = ?", due[0].id)[0], token)

        return self.state.transact(work)

    def renew(self, lease: Lease) -> None:
        """Extend the lease. Like `finish` and `fail`, raise ClaimError if it has passed on."""
        self._update(lease, lease_until=times.later(times.now(), self.lease))

    def finish(self, lease: Lease) -> Job:
        return self._update(lease, status="done", error="", finished=times.now())

    def fail(self, lease: Lease, error: str, at_least: float = 0) -> Job:
        """Record a failed attempt, after the last of which the job is dead.

        Otherwise it is tried again after `at_least` seconds, or its usual delay if that is longer.
        """
        if lease.job.attempts >= MAX_ATTEMPTS:
            return self._update(lease, status="dead", error=error, finished=times.now())
        delay = max(_FIRST_DELAY * 4 ** (lease.job.attempts - 1), at_least)
        return self._update(
            lease, status="queued", error=error, run_at=times.later(times.now(), delay)
        )

    def postpone(self, lease: Lease, reason: str, seconds: float) -> Job:
        """Put the job back for so many seconds, with all of its attempts."""
        run_at = times.later(times.now(), seconds)
        return self._update(lease, status="queued", error=reason, run_at=run_at, attempts=0)

    def retry(self, job_id: str | None = None) -> list[Job]:
        """Make one job due now with all of its attempts, or every one that has failed."""

        def work(db: sqlite3.Connection) -> list[Job]:
            failed = _jobs(db, "status IN ('queued', 'dead') AND (attempts OR run_at != '')")
            names = (job_id or "", f"j-{job_id}")
            found = [job for job in failed if job.id.startswith(names)]
            if job_id is not None and len(found) != 1:
                raise NotFoundError(
                    f"{'Several' if found else 'No'} failed jobs have the id {job_id!r}.",
                    "`gitmem jobs list` shows them.",
                )
            ids = json.dumps([job.id for job in found])
            reset = "status = 'queued', attempts = 0, run_at = '', finished = ''"
            db.execute(f"UPDATE jobs SET {reset} WHERE id {_AMONG}", (ids,))
            return _jobs(db, f"id {_AMONG}", ids)

        return self.state.transact(work)

    def list(self, *statuses: str) -> Sequence[Job]:
        """Return the jobs that have these statuses, or all jobs, oldest first."""
        wanted = json.dumps(statuses or STATUSES)
        return self.state.transact(lambda db: _jobs(db, f"status {_AMONG}", wanted), write=False)

    def _update(self, lease: Lease, **values: object) -> Job:
        def work(db: sqlite3.Connection) -> Job:
            changes = ", ".join(f"{name} = ?" for name in values)
            sql = f"UPDATE jobs SET {changes} WHERE id = ? AND token = ? AND status = 'running'"
            if not db.execute(sql, (*values.values(), lease.job.id, lease.token)).rowcount:
                raise ClaimError(f"The lease on {lease.job.id} has passed to another worker.")
            updated = _jobs(db, "id = ?", lease.job.id)[0]
            old = (
                "SELECT id FROM jobs WHERE status = 'done' ORDER BY finished DESC LIMIT -1 OFFSET ?"
            )
            db.execute(f"DELETE FROM jobs WHERE id IN ({old})", (_KEPT,))
            return updated

        return self.state.transact(work)

    def _reclaim(self, db: sqlite3.Connection) -> None:
        """Free a dead worker's job at once, and a stalled one's when its lease has run out."""
        now = times.now()
        sql = "SELECT id, worker, lease_until, attempts FROM jobs WHERE status = 'running'"
        for job_id, worker, until, attempts in db.execute(sql).fetchall():
            if until < now or not system.is_locked(self.workers / worker):
                db.execute(
                    "UPDATE jobs SET status = ?, token = '', error = ? WHERE id = ?",
                    (
                        "dead" if attempts >= MAX_ATTEMPTS else "queued",
                        "Its worker stopped.",
                        job_id,
                    ),
                )


def _jobs(
    db: sqlite3.Connection, condition: str, *parameters: object, limit: int = -1
) -> list[Job]:
    rows = db.execute(f"{_SELECT} WHERE {condition} ORDER BY rowid LIMIT ?", (*parameters, limit))
    return [Job(*row) for row in rows]
