"""The Python API, which every surface calls. Features are imported when first used."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from gitmem.errors import GitmemError, InvalidError, NotFoundError
from gitmem.records.base import Record
from gitmem.store import spool
from gitmem.store.pending import Pending
from gitmem.store.store import Progress, Store
from gitmem.store.trouble import log_trouble

if TYPE_CHECKING:
    from gitmem.admin.background import Jobs
    from gitmem.admin.capturing import CaptureStatus
    from gitmem.admin.doctor import Finding
    from gitmem.admin.editing import Source
    from gitmem.admin.settings import Settings
    from gitmem.admin.setup import InitReport
    from gitmem.admin.status import Status
    from gitmem.admin.watch import Feed
    from gitmem.capture.importing import TranscriptReport
    from gitmem.capture.sessions import Episodes, Sessions
    from gitmem.capture.traceindex import TraceIndex
    from gitmem.capture.traces import Traces
    from gitmem.importers.batch import ImportReport
    from gitmem.index.queries import Problem
    from gitmem.index.search import Results
    from gitmem.memory.memories import Memories
    from gitmem.records.event import Event
    from gitmem.records.schema import Data
    from gitmem.store.journal import JournalEntry
    from gitmem.sync.conflicts import Conflicts
    from gitmem.sync.exchange import SyncReport
    from gitmem.work.checkpoints import Checkpoints
    from gitmem.work.handoffs import Handoffs
    from gitmem.work.resume import Resumption
    from gitmem.work.tasks import Tasks

IMPORT_FORMATS = ("jsonl", "beads")


class Gitmem:
    """One repository's store. Use an instance from one thread; any number may be open at once."""

    def __init__(
        self,
        path: str | os.PathLike[str] = ".",
        *,
        actor: str | None = None,
        on_notice: Callable[[str], None] | None = None,
    ) -> None:
        self._store = Store(Path(path), actor, on_notice or _log)
        self._told: set[str] = set()
        self._opened_traces: TraceIndex | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.index.database.close()
        if self._opened_traces:
            self._opened_traces.close()

    @property
    def state_dir(self) -> Path:
        """The folder of this clone's own files."""
        return self._store.folder

    def on_progress(self, report: Progress) -> None:
        """Have `report(label, done, total)` called during imports and index builds."""
        self._store.index.database.progress = report

    @property
    def tasks(self) -> Tasks:
        from gitmem.work.tasks import Tasks

        return Tasks(self._current())

    @property
    def memories(self) -> Memories:
        from gitmem.memory.memories import Memories

        return Memories(self._current(), self.tasks.active)

    @property
    def checkpoints(self) -> Checkpoints:
        from gitmem.work.checkpoints import Checkpoints

        return Checkpoints(self._current())

    @property
    def handoffs(self) -> Handoffs:
        from gitmem.work.handoffs import Handoffs

        return Handoffs(self._current())

    @property
    def conflicts(self) -> Conflicts:
        from gitmem.admin.editing import checked
        from gitmem.sync.conflicts import Conflicts

        return Conflicts(self._current(), checked)

    @property
    def settings(self) -> Settings:
        from gitmem.admin.settings import Settings

        return Settings(self._store)

    @property
    def sessions(self) -> Sessions:
        from gitmem.capture.sessions import Sessions

        return Sessions(self._current(), self._trace_index())

    @property
    def episodes(self) -> Episodes:
        from gitmem.capture.sessions import Episodes

        return Episodes(self._current(), self._trace_index())

    @property
    def traces(self) -> Traces:
        from gitmem.capture.traces import Traces

        return Traces(self._current(), self._trace_index())

    @property
    def jobs(self) -> Jobs:
        from gitmem.admin.background import Jobs

        self._record_commits()
        return Jobs(self._store)

    def init(
        self, *, remote: str | None = None, hooks: bool = True, agents: Sequence[str] = ()
    ) -> InitReport:
        """Create the store, or adopt the remote's, and install the hooks. Safe to repeat.

        `hooks` is about git's. Among `agents`, "auto" stands for all that are found here.
        """
        from gitmem.admin.setup import init

        return init(self._store, remote=remote, hooks=hooks, agents=agents)

    def uninstall(self, *, agents: Sequence[str] = ()) -> list[str]:
        """Remove the hooks and the indexes, or only these agents' hooks. Records and traces stay.

        Returns the files that changed.
        """
        from gitmem.admin.setup import uninstall

        return uninstall(self._current(), agents)

    def capture_status(self) -> CaptureStatus:
        from gitmem.admin.capturing import capture_status

        return capture_status(self._store)

    def status(self) -> Status:
        from gitmem.admin.status import status

        return status(self._current())

    def doctor(self, *, fix: bool = False) -> list[Finding]:
        from gitmem.admin.doctor import examine

        return examine(self._store, fix=fix)

    def reindex(self) -> int:
        """Rebuild the indexes from the branch and the ledger, and return the number of records."""
        from gitmem.index.fulltext import searcher_for

        index = self._current().index
        index.database.tip()
        index.database.discard()
        self._trace_index().discard()
        with searcher_for(index):
            return len(index.ids(Record))

    def get(self, record_id: str) -> Record:
        """Any record, by its id, a unique prefix of that, or its external id."""
        kind = record_id.strip().lower().partition("-")[0]
        if kind in ("s", "ep"):
            with suppress(NotFoundError):  # this clone knows more of its own than the branch does
                return (self.sessions if kind == "s" else self.episodes).get(record_id)
        return self._current().index.resolve(Record, record_id)

    def events(self, record_id: str) -> list[Event]:
        """A record's provenance, oldest first."""
        return self._store.index.events(self.get(record_id).id)

    def problems(self) -> list[Problem]:
        """The files on the branch that cannot be read, and so are in no list."""
        return self._store.index.problems()

    def source(self, record_id: str, *, if_version: int | str | None = None) -> Source:
        """A record's file, even one that does not parse."""
        from gitmem.admin.editing import source_of

        return source_of(self._current(), record_id, if_version)

    def draft_path(self, source: Source) -> Path:
        """Where to keep an unfinished edit of `source`."""
        from gitmem.admin.editing import draft_path

        return draft_path(self._store, source)

    def edit(self, record_id: str, data: bytes, *, if_version: int | str | None = None) -> Record:
        """Replace a record's file, after checking it."""
        from gitmem.admin.editing import save

        return save(self._current(), record_id, data, if_version)

    def log(self, record_id: str | None = None, *, limit: int = 20) -> list[JournalEntry]:
        from gitmem.store.journal import read_journal

        path = self.source(record_id).path if record_id else None
        return read_journal(self._current(), path, limit)

    def search(self, query: str, *, limit: int = 20, all: bool = False) -> Results:
        """Withdrawn records match only with `all`, or when the query names a status."""
        from gitmem.index.search import search

        return search(self._current().index, query, limit, withdrawn=all)

    def resume(self, task_id: str | None = None, *, restore: bool = False) -> Resumption:
        from gitmem.work.resume import resume

        return resume(self._current(), task_id, restore=restore)

    def sync(self, *, push: bool = True, allow_first_branch: bool = False) -> SyncReport:
        from gitmem.admin.background import sync

        report = sync(self._current(), push=push, allow_first_branch=allow_first_branch)
        report.conflicts = len(self.conflicts.list())
        return report

    def sync_unattended(self) -> None:
        """Sync for a hook: a failure goes to the log that `doctor` shows."""
        from gitmem.admin.background import sync

        try:
            sync(self._current(), announce=False)
        except (GitmemError, OSError) as error:
            log_trouble(self._store.folder, f"background sync: {error}")

    def tend(self, *, find_lost: bool = False, sync_key: str = "") -> bool:
        """One round of the daemon's work. Returns whether a sync is left waiting."""
        if find_lost:
            self.jobs.find_lost()
        self._current()
        return bool(sync_key) and self.jobs.sync_if_automatic(sync_key)

    def watch(self, since: str | None = None) -> Feed:
        """A feed of changes from now, or from a cursor that an earlier one gave."""
        from gitmem.admin.watch import Feed

        return Feed(self._current, self.traces, since)

    def import_transcripts(
        self, agent: str, path: str | os.PathLike[str] | None = None, *, dry_run: bool = False
    ) -> TranscriptReport:
        """Read an agent's transcript, a folder of them, or by default all of this repository's."""
        from gitmem.admin.turns import settle_imported
        from gitmem.capture.importing import Importer

        store = self._current()
        store.index.manifest()
        report = Importer(store, agent, dry_run=dry_run).run(None if path is None else Path(path))
        if report.sessions and not dry_run:
            settle_imported(store, report.sessions)
        return report

    def import_records(
        self,
        format: str,
        source: str | os.PathLike[str] | bytes,
        *,
        namespace: str = "",
        dry_run: bool = False,
    ) -> ImportReport:
        """Import a file, or its bytes. `namespace` keeps apart sources whose ids overlap."""
        from gitmem.importers.batch import store_batch
        from gitmem.importers.beads import read_beads
        from gitmem.importers.jsonl import read_jsonl
        from gitmem.importers.rows import read_rows
        from gitmem.records.task import Task

        if format not in IMPORT_FORMATS:
            raise InvalidError(
                f"{format!r} is not a format.", f"Use {' or '.join(IMPORT_FORMATS)}."
            )
        store = self._current()
        existing = store.index.ids(Task)
        rows = read_rows(source if isinstance(source, bytes) else _read(Path(source), format))
        batch = (
            read_beads(rows, namespace, existing)
            if format == "beads"
            else read_jsonl(rows, namespace)
        )
        return store_batch(store, batch, dry_run=dry_run)

    def export(self) -> Iterator[Data]:
        """Every readable record with its provenance, as `import jsonl` reads them."""
        from gitmem.importers.jsonl import export_rows

        return export_rows(self._current().index)

    def _current(self) -> Store:
        """The store, once what the git hooks and the agents' hooks have noted is on the branch."""
        self._record_commits()
        if Pending(self._store.folder).due():
            from gitmem.admin.background import Jobs

            try:
                errors = [job.error for job in Jobs(self._store).catch_up() if job.error]
            except (GitmemError, OSError) as error:
                errors = [str(error)]
            for trouble in errors[:1]:
                self._tell_once(f"An agent's latest turn is not on the branch yet. {trouble}")
        return self._store

    def _record_commits(self) -> None:
        if spool.waiting(self._store.folder):
            from gitmem.work.commits import drain

            try:
                drain(self._store)
            except (GitmemError, OSError) as error:  # they stay in the spool for a later command
                self._tell_once(f"Recent commits have no checkpoints yet. {error}")

    def _tell_once(self, notice: str) -> None:
        if notice not in self._told:
            self._told.add(notice)
            self._store.notify(notice)

    def _trace_index(self) -> TraceIndex:
        from gitmem.capture.traceindex import TraceIndex

        self._opened_traces = self._opened_traces or TraceIndex(self._store)
        return self._opened_traces


def _read(path: Path, format: str) -> bytes:
    if path.is_dir() and format == "beads":
        inside = (path / "issues.jsonl", path / ".beads" / "issues.jsonl")
        path = next(filter(Path.exists, inside), inside[0])
    try:
        return path.read_bytes()
    except OSError as error:
        raise NotFoundError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from None


def _log(message: str) -> None:
    import logging

    logging.getLogger("gitmem").warning(message)
