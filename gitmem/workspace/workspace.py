"""The stores that one caller has open: the project's, with any own proposals, and the personal."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from gitmem.errors import AmbiguousError, GitmemError, NotFoundError
from gitmem.index.queries import Index
from gitmem.local import commit_spool, pushes
from gitmem.local.pending import Pending
from gitmem.records.base import Record
from gitmem.records.goal import Goal
from gitmem.review.reviewed_store import ReviewedStore
from gitmem.store.personal import Personal
from gitmem.store.store import Store

if TYPE_CHECKING:
    from gitmem.sessions.trace_index import TraceIndex


class Workspace:
    """The project's store, the same with the caller's proposals (`seen`), and the personal store.

    Only the methods named `catch_up` write.
    """

    def __init__(self, store: ReviewedStore) -> None:
        self.store = store
        self.seen = store.for_author()
        self.personal = Personal(self.seen)
        self.is_sketch = False
        self._told: set[str] = set()

    @cached_property
    def trace_index(self) -> TraceIndex:
        from gitmem.sessions.trace_index import TraceIndex  # most commands read no traces

        return TraceIndex(self.store)

    def make_do_with_sketch(self) -> None:
        """Read only the records that are live or lately changed, without waiting for the index."""
        self.seen = self.store.through(Index(self.store.index.database.sketch()))
        self.personal = Personal(self.seen)
        self.is_sketch = True

    def close(self) -> None:
        self.store.close()
        self.personal.close()
        if "trace_index" in vars(self):
            self.trace_index.close()

    def catch_up(self) -> Store:
        """Record the commits, turns and pushes that hooks have noted, and return the store."""
        store = self.store
        self.catch_up_on_commits()
        if not store.moment and (Pending(store.folder).due() or pushes.has_landed(store.folder)):
            from gitmem.workspace import recording  # most commands find nothing to record

            self._tell_once(recording.record_turns(store))
            self._tell_once(recording.record_pushes(store))
        return store

    def catch_up_for_author(self) -> Store:
        """Catch up, and return the store with the caller's own proposals in it."""
        self.catch_up()
        return self.seen

    def catch_up_on_commits(self) -> None:
        """Give a checkpoint to each commit that the git hooks have noted."""
        if not self.store.moment and commit_spool.waiting(self.store.folder):
            from gitmem.workspace import recording  # most commands find nothing to record

            self._tell_once(recording.record_commits(self.store))

    def holder(self, record_id: str | None, *, as_author: bool = True) -> Store:
        """Return the personal store for one of its records, and otherwise the project's.

        With `as_author`, the project's has the caller's own proposals in it.
        """
        found: Store = self.seen
        if record_id:
            with suppress(GitmemError):
                found, _ = self.personal.find(Record, record_id)
        if found is self.seen and not as_author:
            return self.store
        return found

    def find(self, record_id: str, kind: type[Record] = Record) -> Record:
        """Return the record from either store."""
        try:
            store, found = self.personal.find(kind, record_id)
        except NotFoundError as error:
            proposal = "" if isinstance(error, AmbiguousError) else self._proposal_with(record_id)
            if not proposal:
                raise
            raise NotFoundError(
                f"{record_id} is only proposed so far.", f"See `gitmem review show {proposal}`."
            ) from None
        if isinstance(found, Goal):
            from gitmem.tasks.goal_state import as_it_stands  # which only a goal needs

            return as_it_stands(store, found)
        return found

    def _proposal_with(self, record_id: str) -> str:
        """Return the id of an open proposal that has this record, which others cannot read yet."""
        if self.store.moment or not re.fullmatch(r"m-[0-9a-z]{3,11}", record_id):
            return ""
        from gitmem.review.catalog import Catalog  # slow to load, and only for this message

        for proposal in Catalog(self.store).list():
            if any(name.startswith(record_id) for name in proposal.records):
                return proposal.id
        return ""

    def _tell_once(self, notice: str) -> None:
        if notice and notice not in self._told:
            self._told.add(notice)
            self.store.notify(notice)
