"""Editing a record's file as text, under the same rules as any other change."""

from dataclasses import dataclass
from pathlib import Path

from gitmem.errors import InvalidError, StaleError
from gitmem.memory import memories
from gitmem.records import codec
from gitmem.records.base import Record
from gitmem.records.kinds import kind_at
from gitmem.records.memory import Memory
from gitmem.records.task import Task
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.version import check_version
from gitmem.work import rules


@dataclass(frozen=True)
class Source:
    """A record's file, which may be one that does not parse."""

    id: str
    path: str
    etag: str
    data: bytes


def source_of(store: Store, name: str) -> Source:
    index = store.index
    try:
        found = index.resolve(Record, name)
        record_id, path, etag = found.id, found.path, found.etag
    except InvalidError:
        if not (broken := index.problem_named(name)):
            raise
        record_id, path, etag = broken.id, broken.path, broken.etag
    return Source(record_id, path, etag, store.repo.objects.read(etag))


def draft_path(store: Store, source: Source) -> Path:
    """One for each version, so that a kept draft is only ever resumed on what it started from."""
    return store.folder / "drafts" / f"{source.id}.{source.etag[:10]}.md"


def save(store: Store, name: str, data: bytes, if_version: int | str | None) -> Record:
    def change(tx: Transaction) -> Record:
        source = source_of(store, name)
        kind = kind_at(source.path) or Record
        old = store.index.find(kind, source.id)
        if old:
            check_version(old, if_version)
        elif if_version is not None and not source.etag.startswith(str(if_version)):
            raise StaleError(f"{source.id} has changed.", "Read it again, then retry.")
        path = kind.path_of(source.id)
        edited = codec.decode_record(kind, path, data)
        allowed = checked(tx, old, edited)
        if source.path != path:  # it was unreadable because it lay in the wrong folder
            tx.changes[source.path] = None
        return tx.put(allowed, draft=codec.amend(data, edited, allowed))

    return store.write("edit", change)


def checked(tx: Transaction, old: Record | None, new: Record) -> Record:
    """Apply the rules of the record's kind to a change that no command of its own made."""
    if isinstance(new, Task):
        return rules.checked(tx, old if isinstance(old, Task) else None, new)
    if isinstance(new, Memory):
        return memories.checked(tx, old if isinstance(old, Memory) else None, new)
    return new
