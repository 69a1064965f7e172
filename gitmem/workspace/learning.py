"""Learning on request, and reading what was learned: observations, summaries and statistics."""

from collections.abc import Sequence

from gitmem.frozen import frozen
from gitmem.history.points import period_of
from gitmem.jobs.jobs import Jobs
from gitmem.learn.model.notes import FiledNote, Note, file_notes
from gitmem.learn.stats.gathering import Stats, gather
from gitmem.local.ledger import Ledger
from gitmem.local.queue import Job
from gitmem.local.unlearned import Unlearned
from gitmem.records.base import Record
from gitmem.records.learned import Observation, Summary
from gitmem.records.schema import Data
from gitmem.sessions.sessions import Sessions
from gitmem.workspace.workspace import Workspace


@frozen
class LearnReport:
    """What one call of `Learning.run` did."""

    sessions: int
    records: list[Record]  # that were written or changed
    unfinished: list[Job]  # that failed, or wait for tomorrow's budget

    def to_json(self) -> Data:
        records = [record.to_json() for record in self.records]
        unfinished = [vars(job) for job in self.unfinished]
        return vars(self) | {"records": records, "unfinished": unfinished}


class Learning:
    """Learns from sessions, and reads what has been learned from them."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def run(self, session: str | None = None, *, all: bool = False) -> LearnReport:
        """Learn from the sessions that wait for it, and report what was written.

        `session` adds that one, and `all` adds every session whose traces are in this clone.
        """
        store = self._workspace.catch_up()
        store.require_readable()
        store.refuse_if_checked_out()
        ledger = Ledger(store.folder)
        jobs = Jobs(store)
        names = [self._session_id(session)] if session else []
        if all:
            names = sorted(ledger.own(), key=self._start_time)
        for name in names:
            with ledger.locked(name):
                Unlearned(store.folder).mark(name)
        ran = jobs.learn(eager=True, asked=True)
        records = list({record.id: record for record in jobs.learned}.values())
        unfinished = [job for job in ran if job.status != "done"]
        return LearnReport(len({job.subject for job in ran}), records, unfinished)

    def file_notes(self, notes: Sequence[Note]) -> list[FiledNote]:
        """Store up to three notes that a model wrote, as private memories."""
        return file_notes(self._workspace.catch_up_for_author(), notes)

    def observations(
        self, *, type: str | None = None, session: str | None = None, limit: int = 0
    ) -> Sequence[Observation]:
        """Return the observations, newest first."""
        index = self._workspace.catch_up_for_author().index
        owner = session and self._session_id(session)
        return index.select(Observation, type=type, session=owner, order=["-created"], limit=limit)

    def summaries(
        self, *, agent: str | None = None, session: str | None = None, limit: int = 0
    ) -> Sequence[Summary]:
        """Return the sessions' summaries, newest first."""
        index = self._workspace.catch_up_for_author().index
        owner = session and self._session_id(session)
        return index.select(Summary, agent=agent, session=owner, order=["-created"], limit=limit)

    def _session_id(self, name: str) -> str:
        return Sessions(self._workspace.store, self._workspace.trace_index).get(name).id

    def _start_time(self, name: str) -> str:
        found = self._workspace.store.index.find(Record, name)
        return found.created if found else ""


def gather_stats(workspace: Workspace, *, agent: str, since: str, until: str, by: str) -> Stats:
    """Return the statistics of the sessions in a period."""
    store = workspace.catch_up()
    start, end = period_of(since, until)
    store.require_readable()
    return gather(store, workspace.trace_index, agent=agent, since=start, until=end, by=by)
