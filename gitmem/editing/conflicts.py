"""What merges could not decide, and settling it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gitmem.editing.edit import checked, with_authority_checked
from gitmem.errors import InvalidError, NotFoundError
from gitmem.frozen import frozen
from gitmem.records import graph, manifest
from gitmem.records.base import Record
from gitmem.records.ids import derived_id
from gitmem.records.manifest import Manifest
from gitmem.records.memory import BELIEVED, Memory
from gitmem.records.schema import Merge, Shape
from gitmem.records.task import Task
from gitmem.store.contradictions import contradictions_of
from gitmem.store.store import Store
from gitmem.store.version import check_version
from gitmem.store.write import transact

if TYPE_CHECKING:
    from gitmem.store.transaction import Transaction


@frozen
class OpenConflict:
    """One thing that a merge left for a person to decide."""

    id: str
    type: str  # field, cycle, file or key
    record: str  # empty for a file, gitmem.yaml included
    title: str
    path: str
    field: str
    current: Any
    other: Any  # what `take="other"` would put in its place
    detail: str = ""


class Conflicts:
    """Lists and settles the conflicts in the store."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._index = store.index

    def list(self) -> Sequence[OpenConflict]:
        """Return the open conflicts: in fields, cycles, files set aside and contradictions."""
        index = self._index
        holders: list[Record | Manifest] = [index.manifest()]
        holders += index.select(Record, id={record_id for record_id, _ in index.edges("conflicts")})
        found = [conflict for holder in holders for conflict in _stored_conflicts(holder)]
        return [*found, *self._cycles(), *self._set_aside_files(), *self._contradictions()]

    def get(self, name: str) -> OpenConflict:
        """Return a conflict by its id or, where that is unambiguous, by its record's."""
        name = name.strip().lower()
        found = [
            c for c in self.list() if name and (c.id.startswith(name) or c.record.startswith(name))
        ]
        if len(found) != 1:
            count = "Several conflicts fit" if found else "No conflict fits"
            raise NotFoundError(f"{count} {name!r}.", "`gitmem conflicts` lists their ids.")
        return found[0]

    def resolve(
        self,
        conflict_id: str,
        *,
        take: str | None = None,
        value: str | None = None,
        if_version: int | str | None = None,
    ) -> Record | OpenConflict:
        """Take the `current` or the `other` value, or give a new one.

        Returns the changed record, or the conflict itself where it was not in one.
        """
        if (take is None) == (value is None) or take not in (None, "current", "other"):
            raise InvalidError(
                "Say how to resolve it.", "Pass --take current, --take other or --value."
            )

        def change(tx: Transaction) -> Record | OpenConflict:
            conflict = self.get(conflict_id)
            tx.summary = f"{conflict.field} {conflict.title}"
            if conflict.record:
                check_version(self._index.resolve(Record, conflict.record), if_version)
            if conflict.type == "cycle" and take != "other":
                raise InvalidError(
                    f"A cycle cannot stay: {conflict.detail}.",
                    "Cut its first link with --take other, or any link with `gitmem task update`.",
                )
            if conflict.type == "file":
                if value is not None:
                    raise InvalidError("A file takes no --value.", "Pass --take current or other.")
                if take == "other":
                    tx.changes[conflict.path] = tx.read(conflict.other)
                tx.changes[conflict.other] = None
                return conflict
            if conflict.type == "key":
                return self._choose_between(tx, conflict, take)
            chosen = value
            if take:
                chosen = conflict.current if take == "current" else conflict.other
            if not conflict.record:
                tx.put_manifest(_with_conflict_settled(self._index.manifest(), conflict, chosen))
                return conflict
            record = self._index.resolve(Record, conflict.record)
            settled = checked(tx, record, _with_conflict_settled(record, conflict, chosen))
            return tx.put(settled, reason=f"resolved {conflict.id}: {take or 'a new value'}")

        return transact(self._store, "conflict.resolve", with_authority_checked(change))

    def _cycles(self) -> Iterator[OpenConflict]:
        """Yield the cycles among tasks, which are computed so that edits and imports count too."""
        for field in ("after", "parent"):
            for cycle in graph.cycles(self._index.edges(field)):
                task = self._index.resolve(Task, cycle[0])
                current = task.dump()[field]
                yield OpenConflict(
                    id=derived_id("x", field, cycle),
                    type="cycle",
                    record=task.id,
                    title=task.title,
                    path=task.path,
                    field=field,
                    current=current,
                    other=[t for t in current if t != cycle[1]] if field == "after" else None,
                    detail=" -> ".join(cycle),
                )

    def _set_aside_files(self) -> Iterator[OpenConflict]:
        """Yield the files of which a merge had to set one version aside."""
        for aside, _ in self._index.set_aside():
            _, name, path = aside.split("/", 2)
            yield OpenConflict(
                id=name,
                type="file",
                record="",
                title=path,
                path=path,
                field="",
                current=path,
                other=aside,
                detail=f"the other version is {aside}",
            )

    def _contradictions(self) -> Sequence[OpenConflict]:
        """Return the contradictions between memories written apart, which neither write marked."""
        index = self._index
        edges = [edge for field in ("key", "supersedes") for edge in index.edges(field)]
        believed = index.ids(Memory, id={name for name, _ in edges}, status=BELIEVED)
        edges = [edge for edge in edges if edge[0] in believed]
        uses = Counter(value for _, value in edges)
        memories = index.select(Memory, id={name for name, value in edges if uses[value] > 1})
        contradictions = contradictions_of(index, memories)
        found = []
        for other in memories:
            unmarked = (
                m for m in contradictions[other.id] if "conflicted" not in (m.status, other.status)
            )
            if one := next((m for m in unmarked if m.id < other.id), None):
                name = derived_id("x", one.id, other.id)
                place = one.id, one.headline, one.path
                detail = f"{other.id} says otherwise: {other.headline}"
                found.append(OpenConflict(name, "key", *place, "key", one.id, other.id, detail))
        return found

    def _choose_between(self, tx: Transaction, conflict: OpenConflict, take: str | None) -> Record:
        """Stage one of two contradicting memories as superseding the other, and return it."""
        if not take:
            raise InvalidError("Two memories take no --value.", "Pass --take current or other.")
        names = [conflict.current, conflict.other]
        if take == "other":
            names.reverse()
        winner, loser = (self._index.resolve(Memory, name) for name in names)
        reason = f"resolved {conflict.id}: {take}"
        stored = tx.put(replace(winner, supersedes=(*winner.supersedes, loser.id)), reason=reason)
        beaten = checked(tx, loser, replace(loser, status="superseded"))
        tx.put(beaten, "memory.supersede", reason=reason, invalidated_by=winner.id)
        return stored


def _stored_conflicts(holder: Record | Manifest) -> list[OpenConflict]:
    """Return the conflicts that a merge wrote into a record, or into gitmem.yaml."""
    place = (
        (holder.id, holder.headline, holder.path)
        if isinstance(holder, Record)
        else ("", manifest.PATH, manifest.PATH)
    )
    data = holder.dump()
    found = []
    for conflict in holder.conflicts:
        current, other = data.get(conflict.field), conflict.value
        if _is_item(holder, conflict.field, other):
            current = next((item for item in current or () if item["id"] == other["id"]), None)
        elif isinstance(current, int) and isinstance(other, str) and other.isdecimal():
            other = int(other)
        is_done = (conflict.field, current) == ("status", "done")
        lacking = holder.unsettled() if isinstance(holder, Task) and is_done else []
        detail = f"not verified: {', '.join(each.title for each in lacking)}" if lacking else ""
        found.append(
            OpenConflict(conflict.id, "field", *place, conflict.field, current, other, detail)
        )
    return found


def _with_conflict_settled(holder: Any, conflict: OpenConflict, value: Any) -> Any:
    """Return the record or the manifest with the chosen value, and without the conflict."""
    remaining = tuple(other for other in holder.conflicts if other.id != conflict.id)
    data = replace(holder, conflicts=remaining).dump()
    if _is_item(holder, conflict.field, conflict.other):
        name = conflict.other["id"]
        if isinstance(value, str):
            item = conflict.current or conflict.other
            value = item | {"title" if "title" in item else "text": value}
        items = {item["id"]: item for item in data.get(conflict.field, ())} | {name: value}
        value = [item for item in items.values() if item]
    data[conflict.field] = value
    try:
        return holder.load(
            {key: data[key] for key in data if key != conflict.field or value is not None}
        )
    except ValueError as error:
        raise InvalidError(str(error), "Choose another value. Nothing was written.") from None


def _is_item(holder: Shape, field: str, value: object) -> bool:
    """Return whether the value is one item of a list that is merged item by item."""
    spec = holder.specs().get(field)
    return bool(spec and spec.merge is Merge.ITEMS and isinstance(value, dict) and "id" in value)
