"""The Python API, which the command line and the servers call too.

Each feature is imported when it is first used, so that a command loads only what it needs.
"""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Self

from gitmem.errors import GitmemError, InvalidError, NotFoundError
from gitmem.local import following, pushes
from gitmem.local.error_log import log_error
from gitmem.records.base import Record
from gitmem.records.kinds import KINDS
from gitmem.review.reviewed_store import ReviewedStore
from gitmem.store.personal import create_personal_store
from gitmem.store.store import Progress, Store
from gitmem.workspace.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.checkpoints.checkpoints import Checkpoints
    from gitmem.checkpoints.handoffs import Handoffs
    from gitmem.checkpoints.resume import Resumption
    from gitmem.doctor.capture_checks import CaptureStatus
    from gitmem.doctor.checks import Finding
    from gitmem.editing.conflicts import Conflicts
    from gitmem.editing.edit import Source
    from gitmem.editing.revert import Reverted
    from gitmem.goals.goals import Goals
    from gitmem.history.changes import Change
    from gitmem.history.rewind import Rewind
    from gitmem.history.trail import Why
    from gitmem.index.queries import Problem
    from gitmem.learn.profile.profile import Profile
    from gitmem.learn.skills.skills import Skills
    from gitmem.learn.stats.gathering import Stats
    from gitmem.memory.curated import Curated
    from gitmem.memory.memories import Memories
    from gitmem.past_work.passages import WholeTurn
    from gitmem.purge.purge import PurgeReport
    from gitmem.recall.context.packets import Packets
    from gitmem.recall.feedback import Feedbacks
    from gitmem.recall.recalling import Hit
    from gitmem.records.event import Event
    from gitmem.records.schema import Data
    from gitmem.search.search import Results
    from gitmem.sessions.sessions import Episodes, Sessions
    from gitmem.sessions.traces import Traces
    from gitmem.sessions.transcript_import import TranscriptReport
    from gitmem.setup.install import InitReport
    from gitmem.setup.settings import Settings
    from gitmem.store.journal import JournalEntry
    from gitmem.sync.automatic import JobsWithSync
    from gitmem.sync.own_work import OwnWork
    from gitmem.sync.preview import SyncPreview
    from gitmem.sync.pull_requests import ReviewsWithSync
    from gitmem.sync.report import SyncReport
    from gitmem.tasks.collaborations import Collaborations
    from gitmem.tasks.tasks import Tasks
    from gitmem.transfer.agents_md import AgentsFile
    from gitmem.transfer.discovery import Found
    from gitmem.transfer.import_all import ImportAllReport
    from gitmem.transfer.importers.batch import ImportReport
    from gitmem.views.browse import Browse
    from gitmem.views.inbox import Waiting
    from gitmem.views.names import Names
    from gitmem.views.status import Status
    from gitmem.views.watch import Feed
    from gitmem.workspace.learning import Learning


class Gitmem:
    """One repository's store.

    Use an instance from one thread; any number may be open at once. Reading an attribute such as
    `tasks` first records recent commits and turns, so read it afresh rather than keeping it.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] = ".",
        *,
        actor: str | None = None,
        on_notice: Callable[[str], None] | None = None,
    ) -> None:
        self._workspace = Workspace(ReviewedStore(Path(path), actor, on_notice or _log_notice))

    @classmethod
    def personal(
        cls, *, actor: str | None = None, on_notice: Callable[[str], None] | None = None
    ) -> Self:
        """Open this user's personal store, and create it if there is none."""
        return cls(create_personal_store(), actor=actor, on_notice=on_notice)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the open indexes, as the end of a `with` block does."""
        self._workspace.close()

    @property
    def state_dir(self) -> Path:
        """Return the folder of this clone's own files."""
        return self._store.folder

    @property
    def actor(self) -> str:
        """Return who this store's writes are attributed to."""
        return self._store.actor.name

    @property
    def path(self) -> Path:
        """Return the top of the working tree, or a bare repository's folder."""
        place = self._store.repo.location
        return place.worktree or place.common_dir

    @property
    def exists(self) -> bool:
        """Return whether this repository has a store."""
        place = self._store.repo.location
        return bool(place.read_ref(place.store_ref))

    @property
    def is_started(self) -> bool:
        """Return whether this clone has a store, or has had one and lost its branch."""
        return self.exists or self._store.index.database.was_built

    def on_progress(self, report: Progress) -> None:
        """Have `report(label, done, total)` called during imports and index builds."""
        self._store.index.database.progress = report

    @property
    def tasks(self) -> Tasks:
        """Create, find, claim and verify tasks."""
        from gitmem.tasks.tasks import Tasks

        return Tasks(self._catch_up(), use_captured=True)

    @property
    def goals(self) -> Goals:
        """Plan goals, and have an agent work through them."""
        from gitmem.goals.goals import Goals

        return Goals(self._workspace)

    @property
    def collabs(self) -> Collaborations:
        """Put a question to several agents, and settle it by a vote."""
        from gitmem.tasks.collaborations import Collaborations

        return Collaborations(self._catch_up())

    @property
    def memories(self) -> Memories:
        """Remember facts, and confirm, correct or withdraw them."""
        from gitmem.memory.memories import Memories

        return Memories(self._workspace.catch_up_for_author(), self._workspace.personal)

    @property
    def context(self) -> Packets:
        """Build the packets that agents are given, and read earlier ones."""
        from gitmem.recall.context.packets import Packets

        return Packets(self._workspace.catch_up_for_author(), self._workspace.personal)

    @property
    def feedback(self) -> Feedbacks:
        """Say whether a memory helped, and read what others said."""
        from gitmem.recall.feedback import Feedbacks

        return Feedbacks(self._catch_up(), self._workspace.personal)

    @property
    def learning(self) -> Learning:
        """Learn from sessions, and read the observations and summaries."""
        from gitmem.workspace.learning import Learning

        return Learning(self._workspace)

    @property
    def skills(self) -> Skills:
        """Create, promote and install skills."""
        from gitmem.learn.skills.skills import Skills

        return Skills(self._workspace.catch_up_for_author(), self._store)

    @property
    def profile(self) -> Profile:
        """Read and change the user's profile, which is in the personal store."""
        from gitmem.learn.profile.profile import Profile

        return Profile(self._workspace.personal)

    @property
    def curated(self) -> Curated:
        """Read and edit the curated files, such as MEMORY.md."""
        from gitmem.memory.curated import Curated

        return Curated(self._workspace.catch_up_for_author(), self._workspace.personal)

    @property
    def reviews(self) -> ReviewsWithSync:
        """List, check, accept and reject proposals."""
        from gitmem.sync.pull_requests import ReviewsWithSync

        return ReviewsWithSync(self._catch_up())

    @property
    def checkpoints(self) -> Checkpoints:
        """Take, compare and restore checkpoints."""
        from gitmem.checkpoints.checkpoints import Checkpoints

        return Checkpoints(self._catch_up())

    @property
    def rewind(self) -> Rewind:
        """List the rewind points, and put files and commits back as they were at one."""
        from gitmem.history.rewind import Rewind

        return Rewind(self._store)

    @property
    def handoffs(self) -> Handoffs:
        """Pass a task on with its work, and answer handoffs."""
        from gitmem.checkpoints.handoffs import Handoffs

        return Handoffs(self._catch_up())

    @property
    def own_work(self) -> OwnWork:
        """Move work with no task between your machines, through your own remote."""
        from gitmem.sync.own_work import OwnWork

        return OwnWork(self._catch_up())

    @property
    def conflicts(self) -> Conflicts:
        """List and settle what merges could not decide."""
        from gitmem.editing.conflicts import Conflicts

        return Conflicts(self._catch_up())

    @property
    def browse(self) -> Browse:
        """Read records a page at a time."""
        from gitmem.views.browse import Browse

        return Browse(self._workspace)

    @property
    def settings(self) -> Settings:
        """Read and change settings."""
        from gitmem.setup.settings import Settings

        return Settings(self._store, self._workspace.seen, self._workspace.personal)

    @property
    def names(self) -> Names:
        """Look up ids and names by prefix, for completion."""
        from gitmem.views.names import Names

        return Names(self._store)

    @property
    def sessions(self) -> Sessions:
        """Read the agents' captured sessions."""
        from gitmem.sessions.sessions import Sessions

        return Sessions(self._catch_up(), self._workspace.trace_index)

    @property
    def episodes(self) -> Episodes:
        """Read the sessions' episodes, and override an outcome."""
        from gitmem.sessions.sessions import Episodes

        return Episodes(self._catch_up(), self._workspace.trace_index)

    @property
    def traces(self) -> Traces:
        """Read the prompts, tool calls and answers that this clone has captured."""
        from gitmem.sessions.traces import Traces

        return Traces(self._catch_up(), self._workspace.trace_index)

    @property
    def jobs(self) -> JobsWithSync:
        """List, run and retry the background jobs."""
        from gitmem.sync.automatic import JobsWithSync

        self._workspace.catch_up_on_commits()
        return JobsWithSync(self._store)

    def init(
        self,
        *,
        remote: str | None = None,
        hooks: bool = True,
        agents: Sequence[str] = (),
        mcp: bool = True,
        local: bool | None = None,
    ) -> InitReport:
        """Create the store, or adopt the remote's, and install the hooks. Safe to repeat.

        `hooks` is about git's. Among `agents`, "auto" stands for all that are found here.
        Each gets its hooks and, with `mcp`, the MCP server. `local` turns on or off the mode in
        which nothing is ever pushed.
        """
        from gitmem.setup.install import init

        return init(self._store, remote=remote, hooks=hooks, agents=agents, mcp=mcp, local=local)

    def uninstall(self, *, agents: Sequence[str] = ()) -> list[str]:
        """Remove the hooks and the indexes, and return the files that changed.

        With `agents`, only those agents' hooks go. Records and traces always stay.
        """
        from gitmem.setup.install import uninstall

        return uninstall(self._catch_up(), agents)

    def capture_status(self) -> CaptureStatus:
        """Return what is being captured here, as `gitmem capture` prints it."""
        from gitmem.doctor.capture_checks import capture_status

        return capture_status(self._store)

    def status(self) -> Status:
        """Return the state of the work and of the store, as `gitmem status` prints it."""
        from gitmem.views.status import status

        return status(self._catch_up())

    def stats(
        self, *, agent: str = "", since: str = "", until: str = "", by: str = "week"
    ) -> Stats:
        """Return statistics of the sessions, for one agent or for all.

        `since` and `until` are times, such as 2026-03-01 or 2w. `by` is day, week or month.
        """
        from gitmem.workspace.learning import gather_stats

        return gather_stats(self._workspace, agent=agent, since=since, until=until, by=by)

    def doctor(self, *, fix: bool = False) -> list[Finding]:
        """Check the store and its setup, and return the findings. `fix` repairs what it can."""
        from gitmem.doctor.checks import examine

        return examine(self._store, fix=fix)

    def reindex(self) -> int:
        """Rebuild the indexes from the branch and the ledger, and return the number of records."""
        from gitmem.workspace.maintenance import reindex

        return reindex(self._workspace)

    def get(self, record_id: str, *, kind: str = "") -> Record:
        """Return a record by its id, a unique prefix of that, or its external id.

        With a `kind`, such as "task", only records of that kind are looked at.
        """
        if kind and kind not in KINDS:
            raise InvalidError(f"{kind!r} is not a kind.", f"Use one of {', '.join(KINDS)}.")
        prefix = KINDS[kind].prefix if kind else record_id.strip().lower().partition("-")[0]
        if prefix in ("s", "ep"):
            with suppress(NotFoundError):  # this clone knows more of its own than the branch does
                captured = self.sessions if prefix == "s" else self.episodes
                return captured.get(record_id)
        self._catch_up()
        return self._workspace.find(record_id, KINDS.get(kind, Record))

    def events(self, record_id: str) -> list[Event]:
        """Return a record's provenance, oldest first."""
        name = self.get(record_id).id
        return self._store_holding(name).index.events(name)

    def problems(self) -> list[Problem]:
        """Return the files on the branch that cannot be read, and so are in no list."""
        return self._store.index.problems()

    def source(self, record_id: str, *, if_version: int | str | None = None) -> Source:
        """Return a record's file, even one that does not parse."""
        from gitmem.editing.edit import source_of

        return source_of(self._store_holding(record_id), record_id, if_version)

    def draft_path(self, source: Source) -> Path:
        """Return where to keep an unfinished edit of `source`."""
        from gitmem.editing.edit import draft_path

        return draft_path(self._store_holding(source.id), source)

    def edit(
        self,
        record_id: str,
        data: bytes,
        *,
        if_version: int | str | None = None,
        started_from: str = "",
    ) -> Record:
        """Replace a record's file, after checking it.

        With the etag that the edit `started_from`, later changes are merged in, as by a sync.
        """
        from gitmem.editing.edit import save

        return save(self._store_holding(record_id), record_id, data, if_version, started_from)

    def log(self, record_id: str | None = None, *, limit: int = 20) -> list[JournalEntry]:
        """Return the store's commits, or those that changed one record, newest first."""
        from gitmem.workspace.past import log

        path = self.source(record_id).path if record_id else None
        return log(self._workspace, record_id, path, limit)

    def search(
        self, query: str, *, limit: int = 20, all: bool = False, scope: str | None = None
    ) -> Results:
        """Return the records that match a query, and then the passages of past work that do.

        Withdrawn records match only with `all`, or when the query names a status. `scope` is
        `project` or `global`; by default, both.
        """
        from gitmem.workspace.searching import search_all

        self._catch_up()
        return search_all(self._workspace, query, limit, withdrawn=all, scope=scope)

    def passage(self, passage_id: str) -> WholeTurn:
        """Return a passage of past work with its whole turn, by its id or a unique prefix."""
        from gitmem.workspace.searching import open_passage

        return open_passage(self._catch_up(), passage_id)

    def recall(
        self,
        text: str = "",
        *,
        files: Sequence[str] = (),
        kinds: Sequence[str] = (),
        limit: int = 10,
        scope: str | None = None,
        traces: bool = False,
        external: bool = True,
    ) -> list[Hit]:
        """Return what bears on a question, a pasted error or some files, the best first."""
        from gitmem.recall.search import recall

        return recall(
            self._workspace.catch_up_for_author(),
            self._workspace.personal.in_scope(scope),
            text,
            files=files,
            kinds=kinds,
            limit=limit,
            traces=self.traces if traces else None,
            outside=external and scope is None and not self._store.moment,
        )

    def as_of(self, point: str) -> Gitmem:
        """Return a read-only view of the records as they were at a time or a commit."""
        from gitmem.workspace.past import as_of

        past = copy(self)
        past._workspace = as_of(self._workspace, point)
        return past

    def diff(self, start: str | None = None, end: str | None = None) -> list[Change]:
        """Return the changes between two points, by default those of the latest commit."""
        from gitmem.workspace.past import diff

        return diff(self._workspace, start, end)

    def revert(self, name: str, *, reason: str = "") -> Reverted:
        """Undo a commit of the branch, or a record's latest change, with a new commit."""
        from gitmem.editing.revert import revert

        store = self._store_holding(name if "-" in name else None, as_author=False)
        return revert(store, name, reason)

    def why(self, subject: str) -> Why:
        """Return the work behind a record, a trace, a commit or a place in the code.

        A place is `PATH`, `PATH:LINE` or `PATH::symbol`.
        """
        from gitmem.workspace.why import why

        return why(self._workspace, subject, self.get)

    def purge(
        self,
        record_id: str | None = None,
        *,
        text: str | None = None,
        reason: str = "",
        dry_run: bool = True,
    ) -> PurgeReport:
        """Erase a record or a string for good. With neither, apply the earlier purges again."""
        from gitmem.workspace.maintenance import purge_record_or_text

        return purge_record_or_text(
            self._workspace, record_id, text, self.get, reason=reason, dry_run=dry_run
        )

    def resume(
        self, task_id: str | None = None, *, restore: bool = False, as_task: bool = False
    ) -> Resumption:
        """Return all that is needed to carry on with a task or a session, by default the likeliest.

        With `restore`, the work of its checkpoint is also brought into the working tree. With
        `as_task`, the session's to-do list or plan becomes a task with steps. Without an id, work
        that waits from another machine of yours comes first.
        """
        from gitmem.checkpoints.resume import resume_with_recap

        if following.may_have_own_remote() and not (task_id or "").startswith(("t-", "s-")):
            self.own_work.refresh()
        store = self._workspace.catch_up_for_author()
        return resume_with_recap(store, task_id, restore=restore, as_task=as_task)

    def inbox(self, name: str | None = None) -> list[Waiting]:
        """Return what waits for the caller, or for the agent or person of that name."""
        from gitmem.views.inbox import inbox

        return inbox(self._catch_up(), name)

    def sync(
        self,
        *,
        push: bool = True,
        allow_first_branch: bool = False,
        allow_secrets: bool = False,
        confirm: Callable[[SyncPreview], bool] | None = None,
    ) -> SyncReport:
        """Exchange records with the remote, and report what came and went.

        Before the first sync to a remote, `confirm` is shown what would leave, and decides.
        """
        from gitmem.sync.sync import SyncOptions, sync

        options = SyncOptions(
            push=push, allow_first_branch=allow_first_branch, allow_secrets=allow_secrets
        )
        report = sync(self._catch_up(), options, confirm)
        report.conflicts = len(self.conflicts.list())
        return report

    def sync_private(self, *, push: bool = True, allow_secrets: bool = False) -> SyncReport:
        """Exchange only this project's private records, with the personal store's remote."""
        from gitmem.sync.sync import SyncOptions, sync_private

        return sync_private(self._catch_up(), SyncOptions(push=push, allow_secrets=allow_secrets))

    def preview_sync(
        self, *, allow_first_branch: bool = False, allow_secrets: bool = False
    ) -> SyncPreview:
        """Return what a sync would send, delete and hold back, without sending anything."""
        from gitmem.sync.sync import SyncOptions, preview_sync

        options = SyncOptions(
            push=True, allow_first_branch=allow_first_branch, allow_secrets=allow_secrets
        )
        return preview_sync(self._catch_up(), options)

    def sync_unattended(self, *, push: bool = True) -> None:
        """Sync for a hook: a failure goes to the log that `doctor` shows."""
        from gitmem.sync.sync import SyncOptions, sync

        try:
            if push:
                pushes.wait_for_landing(self._store.folder)  # so that its checkpoints go too
            sync(self._catch_up(), SyncOptions(push=push, is_attended=False))
        except (GitmemError, OSError) as error:
            log_error(self._store.folder, f"background sync: {error}")

    def tend(self, *, find_lost: bool = False, sync_key: str = "") -> bool:
        """Do one round of the daemon's work, and return whether a sync is left waiting."""
        if find_lost:
            self.jobs.find_lost()
        self._catch_up()
        return bool(sync_key) and self.jobs.sync_if_automatic(sync_key)

    def watch(self, since: str | None = None) -> Feed:
        """Return a feed of changes from now, from a time, or from an earlier feed's cursor."""
        from gitmem.views.watch import Feed

        return Feed(self._catch_up, self.traces, since)

    def find_imports(self) -> list[Found]:
        """Return the rule files, decision records, trackers and past sessions that are here."""
        from gitmem.transfer.discovery import find_sources

        return find_sources(self._workspace.seen)

    def import_all(self, *, dry_run: bool = False) -> ImportAllReport:
        """Import all that `find_imports` gives. What fails is in the report's `failures`."""
        from gitmem.transfer.import_all import import_all

        return import_all(self._workspace.catch_up_for_author, self._store, dry_run=dry_run)

    def import_transcripts(
        self, agent: str, path: str | os.PathLike[str] | None = None, *, dry_run: bool = False
    ) -> TranscriptReport:
        """Read an agent's transcript, a folder of them, or by default all of this repository's.

        With `entire` as the agent, it reads Entire's checkpoints, and `path` is a repository.
        """
        from gitmem.transfer.importing import import_transcripts

        file = None if path is None else Path(path)
        return import_transcripts(self._catch_up(), agent, file, dry_run=dry_run)

    def import_issues(
        self,
        remote: str | None = None,
        *,
        namespace: str = "",
        confidential: bool = False,
        dry_run: bool = False,
    ) -> ImportReport:
        """Import as tasks the issues of a git remote's project, by default origin's."""
        from gitmem.transfer.issue_import import import_issues

        store = self._workspace.catch_up_for_author()
        return import_issues(store, remote, namespace, confidential=confidential, dry_run=dry_run)

    def import_records(
        self,
        format: str,
        source: str | os.PathLike[str] | bytes | BinaryIO,
        *,
        namespace: str = "",
        dry_run: bool = False,
        apply_purges: bool = False,
    ) -> ImportReport:
        """Import a file, its bytes, a binary stream or a folder.

        `namespace` keeps apart sources whose ids overlap. With `apply_purges`, an export's
        tombstones erase what they name here.
        """
        from gitmem.transfer.importing import import_records

        if isinstance(source, bytes):
            source = io.BytesIO(source)
        given = Path(source) if isinstance(source, str | os.PathLike) else source
        return import_records(
            self._workspace.catch_up_for_author(),
            format,
            given,
            namespace,
            main=self._store,
            dry_run=dry_run,
            apply_purges=apply_purges,
        )

    def export(self, *, all: bool = False) -> Iterator[Data]:
        """Yield every readable record with its provenance, as `import jsonl` reads them.

        With `all`, rows that are no records follow: curated files, rejections and tombstones.
        """
        from gitmem.transfer.whole_store import export

        return export(self._catch_up(), all=all)

    def export_leaves_out(self) -> bool:
        """Return whether the store has curated text, rejections or tombstones, which need `all`."""
        from gitmem.transfer.whole_store import is_more_than_records

        return is_more_than_records(self._catch_up())

    def export_agents_md(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        budget: int | None = None,
        check: bool = False,
        remove: bool = False,
    ) -> AgentsFile:
        """Write, check or remove gitmem's block in a file, by default the top AGENTS.md.

        `budget` is in tokens; by default, what the block was last given.
        """
        from gitmem.transfer.agents_md import update_block

        file = None if path is None else Path(path)
        return update_block(self._catch_up(), file, budget, check=check, remove=remove)

    @property
    def _store(self) -> ReviewedStore:
        return self._workspace.store

    def _store_holding(self, record_id: str | None, *, as_author: bool = True) -> Store:
        """Catch up, and return the store that has this record, by default the project's."""
        self._catch_up()
        return self._workspace.holder(record_id, as_author=as_author)

    def _catch_up(self) -> Store:
        return self._workspace.catch_up()


def _log_notice(message: str) -> None:
    import logging

    logging.getLogger("gitmem").warning(message)
