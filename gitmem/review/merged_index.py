"""The index of a commit that is near the store's own, such as a proposal merged in.

To copy a large index takes a second. So the store's index only says which files may answer a
query. The commit's versions of those are read into a small index, beside the files that differ.
"""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from gitmem.index import reading, rows
from gitmem.index.database import Database
from gitmem.index.follow import MANY_FILES, read_manifest, start_over
from gitmem.index.needs import Needs
from gitmem.index.queries import Index, Problem, R
from gitmem.records.base import Record
from gitmem.records.event import Event
from gitmem.records.manifest import Manifest
from gitmem.records.memory import Memory
from gitmem.records.tombstone import Tombstone
from gitmem.store.store import Store

_AMONG = "IN (SELECT value FROM json_each(?))"
_NOT_CONDITIONS = {"order", "limit", "offset", "without"}


def is_near(store: Store, commit: str) -> bool:
    """Return whether the store has an index already, and the commit differs in few files."""
    location = store.repo.location
    if not (store.index.database.was_built and location.read_ref(location.store_ref)):
        return False
    return not any(islice(_differing(store, store.tip(), commit), MANY_FILES, None))


class MergedIndex(Index):
    """Answers what a review asks from a few files, and anything else from a whole copy."""

    def __init__(self, store: Store, commit: str) -> None:
        super().__init__(store.index.database.pinned(commit, ""))
        self._store, self._commit = store, commit
        self._manifest = read_manifest(store.repo.objects, commit)
        self._files = _SomeFiles(store, commit)
        self._compared_with = ""

    def manifest(self) -> Manifest:
        return self._manifest

    def select(self, kind: type[R], **options: Any) -> list[R]:
        where = {name: options[name] for name in options.keys() - _NOT_CONDITIONS}
        found = self._store.index.select(kind, **where)
        return self._with(record.path for record in found).select(kind, **options)

    def ids(self, kind: type[Record], **where: object) -> set[str]:
        return {record.id for record in self.select(kind, **where)}

    def events_of(self, record_ids: Iterable[str]) -> dict[str, list[Event]]:
        names = [*record_ids]
        paths = self._paths(f"events WHERE record {_AMONG}", Needs(records=names), names)
        return self._with(paths).events_of(names)

    def memories_naming(self, names: Iterable[str]) -> set[str]:
        words = [name for name in names if name]
        paths = self._paths(f"mentions WHERE name {_AMONG}", Needs(words=words), words)
        return self._with(paths).memories_naming(words)

    def memories_like(self, text: str) -> list[Memory]:
        like = (*self._store.index.memories_like(text), *self._with(()).memories_like(text))
        return self.select(Memory, id=[memory.id for memory in like], order=["created"])

    def tombstones(self) -> list[Tombstone]:
        return self._with(self._paths("tombstones", Needs())).tombstones()

    def problems(self) -> list[Problem]:
        return self._with(each.path for each in self._store.index.problems()).problems()

    def _paths(self, source: str, needs: Needs, *among: list[str]) -> list[str]:
        sql, given = f"SELECT path FROM {source}", [*map(json.dumps, among)]
        return [path for (path,) in self._store.index.database.query(sql, given, needs)]

    def _with(self, paths: Iterable[str]) -> Index:
        """Return an index with these files, and all that differ from the store's."""
        self._files.add(paths)
        store = self._store
        if (tip := store.tip()) != self._compared_with:
            self._files.add(_differing(store, tip, self._commit))
            self._compared_with = tip
        return Index(self._files)


class _SomeFiles(Database):
    """The tables, in memory, for those files of a commit that have been added."""

    def __init__(self, store: Store, commit: str) -> None:
        super().__init__(store.repo, store.progress)
        self._tree = store.repo.objects.tree_of(commit)
        self._tables = sqlite3.connect(":memory:", isolation_level=None)
        self._added: set[str] = set()
        start_over(self._tables)

    def add(self, paths: Iterable[str]) -> None:
        """Read those of these files that the commit has."""
        new = sorted({*filter(rows.is_indexed, paths)} - self._added)
        self._added.update(new)
        entries = (reading.Listed(path, self._repo.objects.entry(self._tree, path)) for path in new)
        reading.add(self._tables, self._repo, [e for e in entries if e.team], self.progress)

    def query(
        self, sql: str, parameters: Sequence[object] = (), needs: Needs | None = None
    ) -> list[Any]:
        return self._tables.execute(sql, parameters).fetchall()


def _differing(store: Store, one: str, other: str) -> Iterable[str]:
    objects = store.repo.objects
    return (path for path, _, _ in objects.diff(objects.tree_of(one), objects.tree_of(other)))
