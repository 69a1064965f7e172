"""The lists that a viewer shows. Pages count from 1."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

from gitmem.checkpoints.recap import Recap, left_off
from gitmem.checkpoints.rewind.points import saved_points
from gitmem.editing.conflict_authors import Written, written_sides
from gitmem.editing.conflicts import OpenConflict
from gitmem.errors import InvalidError
from gitmem.history import shown_files
from gitmem.history.lines import ExplainedFile
from gitmem.history.shown_files import NotShownError
from gitmem.history.why import place_named
from gitmem.memory.citations import STALE, Citations
from gitmem.memory.code.places import Lines, Place
from gitmem.memory.in_doubt import CheckedMemories
from gitmem.memory.likely_contradictions import Contradiction, likely_contradictions
from gitmem.memory.standing import Standing
from gitmem.past_work.passages import KIND as PASSAGE
from gitmem.records.base import Record
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.event import in_effect
from gitmem.records.goal import Goal
from gitmem.records.ids import digest
from gitmem.records.kinds import KINDS
from gitmem.records.memory import BELIEVED, Memory
from gitmem.records.task import FINISHED, UNFINISHED, Task
from gitmem.search.search import Hit, Results, merge_results, search
from gitmem.store.store import Store
from gitmem.tasks.blockers import with_blockers
from gitmem.tasks.goal_state import as_it_stands
from gitmem.tasks.holders import with_holders
from gitmem.tasks.progress import Progress
from gitmem.tasks.tasks import ORDER, readiness
from gitmem.text import times
from gitmem.views import dependencies
from gitmem.views.change_token import change_token, cited_code_token
from gitmem.views.checkpoint_files import CheckpointFiles, files_of
from gitmem.views.dependencies import Cluster
from gitmem.views.next_sync import NextSync, next_sync
from gitmem.views.overview import Overview, overview
from gitmem.views.packet_contents import PacketContents
from gitmem.views.page import SIZE, Page, offset_of, page_of, select_page
from gitmem.views.timelines import Timelines
from gitmem.views.versions import Versions
from gitmem.workspace.searching import then_passages
from gitmem.workspace.why import explain_file
from gitmem.workspace.workspace import Workspace

COLUMNS = ("ready", "blocked", "active", "paused", "done")  # of the board
_TASKS: dict[str, dict[str, Any]] = {
    "blocked": {"status": "open", "blocked": True},
    "unfinished": {"status": UNFINISHED},
    "all": {},
    **{status: {"status": status} for status in (*UNFINISHED, *FINISHED)},
}
_NEWEST = ("-created",)


class Browse:
    """Gives a viewer its lists, one page at a time."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @cached_property
    def _store(self) -> Store:
        return self._workspace.catch_up_for_author()

    @cached_property
    def _progress(self) -> Progress:
        return Progress(self._store, use_captured=True)

    @cached_property
    def timelines(self) -> Timelines:
        return Timelines(self._workspace)

    @cached_property
    def packets(self) -> PacketContents:
        return PacketContents(self._workspace)

    @cached_property
    def versions(self) -> Versions:
        return Versions(self._workspace)

    def pulse(self) -> str:
        """Return a short text that changes when anything that a viewer shows may have."""
        return f"{self.store_pulse()} {self.code_pulse()}"

    def store_pulse(self) -> str:
        """Return the part of `pulse` that leaves out edits to cited files, and is quicker."""
        return change_token(self._workspace)

    def code_pulse(self) -> str:
        """Return the part of `pulse` that changes when a cited file is edited."""
        return cited_code_token(self._workspace.store)

    def at_one_moment(self) -> AbstractContextManager[None]:
        """Have all the reads within look at the ledger only once."""
        return self._workspace.trace_index.steady()

    def overview(self, size: int) -> Overview:
        """Return the status with the lists that it counts, each worked out once."""
        return overview(self._workspace.catch_up(), self.tasks("ready", size=size))

    def left_off(self) -> Recap | None:
        """Return the recap of the work to carry on with in this worktree, if there is any."""
        store = self._workspace.catch_up()
        return left_off(store) if store.repo.location.worktree else None

    def next_sync(self) -> NextSync:
        """Return what is private and what a sync would share, without asking the remote."""
        return next_sync(self._workspace.catch_up())

    def files_of(self, checkpoint: Checkpoint) -> CheckpointFiles:
        """Return the files of a checkpoint's commit or snapshot, each with its state."""
        return files_of(self._store, checkpoint)

    def counts(self) -> dict[str, dict[str, int]]:
        """Count the records by kind, then by status."""
        return self._store.index.counts()

    def named(self, ids: Iterable[str]) -> dict[str, Record]:
        """Return, by id, those of these records that are in the project's or the personal store."""
        wanted, stores = [*ids], self._workspace.personal.in_scope(None)
        return {r.id: r for store in stores[::-1] for r in store.index.select(Record, id=wanted)}

    def records(self, kind: str, *, page: int = 1, size: int = SIZE, **where: Any) -> Page[Record]:
        """Return a page of one kind's records, newest first. `where` takes its indexed fields."""
        if kind not in KINDS:
            raise InvalidError(f"{kind!r} is not a kind.", f"Use one of {', '.join(KINDS)}.")
        found = select_page(self._store.index, KINDS[kind], _NEWEST, page, size, **where)
        return replace(found, items=[*map(self._as_it_stands, found.items)])

    def tasks(
        self,
        state: str,
        *,
        query: str = "",
        label: str = "",
        parent: str = "",
        page: int = 1,
        size: int = SIZE,
    ) -> Page[Task]:
        """Return a page of tasks. `state` is a status, ready, blocked, unfinished or all."""
        if state not in ("ready", *_TASKS):
            raise InvalidError(f"{state!r} is not a state.", f"Use ready, {', '.join(_TASKS)}.")
        where = readiness(self._store) if state == "ready" else _TASKS[state]
        where = where | {"labels": label or None, "parent": parent or None}
        if query.strip():
            hits = _search_page(self._store, Task, query, page, size, where)
            found = Page([cast("Task", hit.record) for hit in hits.items], hits.total, page, size)
        else:
            order = ("-updated",) if state in FINISHED else ORDER
            found = select_page(self._store.index, Task, order, page, size, **where)
        return replace(found, items=self.assessed(found.items))

    def new_tasks(self) -> Sequence[Task]:
        """Return the latest few of the unfinished tasks that were created in the past hour."""
        lately = slice(times.later(times.now(), -3600), "~")
        where: dict[str, Any] = {"status": UNFINISHED, "created": lately, "delegated_by": False}
        return self.assessed(self._store.index.select(Task, order=_NEWEST, limit=3, **where))

    def assessed(self, tasks: Iterable[Task]) -> Sequence[Task]:
        """Return the tasks as their own pages show them. The working tree is read at most once."""
        return with_blockers(self._store, with_holders(self._store, map(self._progress.of, tasks)))

    def dependencies(self, *, around: str = "", page: int = 1) -> Page[Cluster]:
        """Return the groups of unfinished tasks that wait on each other, or those `around` one."""
        index = self._store.index
        if around:
            return page_of([dependencies.around(index, index.resolve(Task, around))], 1)
        return dependencies.clusters(index, page)

    def neighbours(self, task: Task) -> Cluster:
        """Return the task with those directly before and after it."""
        return dependencies.next_to(self._store.index, task)

    def memories(
        self,
        query: str = "",
        *,
        status: str = "",
        type: str = "",
        tag: str = "",
        scope: str = "project",
        page: int = 1,
        size: int = SIZE,
    ) -> Page[Standing]:
        """Return a page of memories, the newest or the best match first.

        `status` may also be `all` or `doubted`.
        """
        store = next(iter(self._workspace.personal.in_scope(scope)), None)
        if not store:
            return page_of([], page, size)
        statuses = {"": BELIEVED, "all": None, "doubted": BELIEVED}.get(status, (status,))
        where: dict[str, Any] = {"status": statuses, "type": type or None, "tags": tag or None}
        memories = CheckedMemories(self._store, self._workspace.personal)
        if status == "doubted":
            where["id"] = [*memories.in_doubt(store)]
        if query.strip():
            hits = _search_page(store, Memory, query, page, size, where)
            found, total = [cast("Memory", hit.record) for hit in hits.items], hits.total
        else:
            listed = select_page(store.index, Memory, _NEWEST, page, size, **where)
            found, total = [*listed.items], listed.total
        return Page(memories.standings(found), total, page, size)

    def search(self, query: str, *, kind: str = "", page: int = 1) -> tuple[Page[Hit], str | None]:
        """Return a page of hits in both stores and in past work, or perhaps a better spelling."""
        offset = offset_of(page, SIZE)
        found = Results([], 0, None)
        # The personal store's few hits go on the first pages, so that no page reads those before.
        for store in self._workspace.personal.in_scope(None)[::-1] if kind != PASSAGE else ():
            among = store.index.ids(KINDS[kind]) if kind in KINDS else None
            start = max(offset - found.total, 0)
            more = search(store.index, query, SIZE, withdrawn=False, among=among, offset=start)
            more = replace(more, hits=more.hits[: SIZE - len(found.hits)])
            found = merge_results([found, more], SIZE)
        if kind not in KINDS:
            found = then_passages(found, self._workspace.store, query, SIZE, offset)
        hits = [
            replace(hit, record=self._as_it_stands(hit.record))
            if isinstance(hit.record, Goal)
            else hit
            for hit in found.hits
        ]
        return Page(hits, found.total, page), found.suggestion

    def subject_of(self, event_id: str) -> str:
        """Return the id of the record that an event is about, or ""."""
        events = (store.index.event(event_id) for store in self._workspace.personal.in_scope(None))
        return next((event.record for event in events if event), "")

    def session_of_point(self, point_id: str) -> str:
        """Return the id of the session in which a rewind point was taken, or ""."""
        points = saved_points(self._store.repo)
        return next((point.session for point, _ in points if point.id == point_id), "")

    def personal_among(self, ids: Iterable[str]) -> set[str]:
        """Return those of these ids whose records are in the personal store."""
        store = self._workspace.personal.to_read()
        return store.index.ids(Record, id=[*ids]) if store else set()

    def files_named(self, name: str) -> list[str]:
        """Return the files that can be shown whose path is `name`, or else ends with it."""
        return shown_files.named(self._store, name)

    def shown_place(self, subject: str) -> Place | None:
        """Return the file or the lines that a subject of `why` names, if those can be shown."""
        place = place_named(self._store, subject)
        with suppress(NotShownError):
            if place and shown_files.read_lines(self._store, place.path):
                return place
        return None

    def file(self, path: str, first: int, size: int) -> ExplainedFile:
        """Return `size` lines of a file, from the line `first`, with the work behind them."""
        return explain_file(self._workspace, path, Lines(first, first + size - 1))

    def commonest(self, field: str, limit: int = 30) -> Sequence[str]:
        """Return the most used `tags` of memories or `labels` of tasks."""
        return self._store.index.commonest(field, limit)

    def cited_code(self, standing: Standing) -> dict[str, str]:
        """Return the code of each of a memory's citations: as it is now or, if gone, as it was."""
        citations = Citations(self._store)
        events = in_effect(
            self._workspace.holder(standing.memory.id).index.events(standing.memory.id)
        )
        found = {}
        for each in standing.citations:
            gone = citations.anchor_of(each.cite, events) if each.freshness == "missing" else None
            found[each.cite] = (
                citations.code.original(gone) if gone else citations.excerpt(each.place)
            )
        return found

    def code_stamp(self, standing: Standing) -> str:
        """Return a short hash that changes when the code that a memory cites does."""
        citations = Citations(self._store)
        stale = [each for each in standing.citations if each.freshness in STALE]
        return digest([(each.cite, citations.text_at(each)) for each in stale])[:16]

    def likely_contradictions(self, memory: Memory) -> list[Contradiction]:
        """Return the memories that seem to disagree with one that is in force."""
        if memory.status not in BELIEVED:
            return []
        similar = self._workspace.holder(memory.id).index.memories_like(memory.text)
        return likely_contradictions(memory, similar)

    def conflict_sides(self, conflict: OpenConflict) -> tuple[Written, Written]:
        """Return a conflict's value in force and its other value, each with who wrote it."""
        return written_sides(self._store, conflict)

    def _as_it_stands(self, record: Record) -> Record:
        return as_it_stands(self._store, record) if isinstance(record, Goal) else record


def _search_page(
    store: Store, kind: type[Record], query: str, page: int, size: int, where: dict[str, Any]
) -> Page[Hit]:
    among, start = store.index.ids(kind, **where), offset_of(page, size)
    found = search(store.index, query, size, withdrawn=True, among=among, offset=start)
    return Page(found.hits, found.total, page, size)
