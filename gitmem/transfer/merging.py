"""Merging a row that changed at its source with a record that changed here."""

from collections.abc import Sequence
from contextlib import suppress

from gitmem.errors import GitError, InvalidError
from gitmem.records import codec, values
from gitmem.records.base import Record
from gitmem.records.event import Event
from gitmem.records.ids import derived_id, digest
from gitmem.store.file_merge import merge_file
from gitmem.store.transaction import Transaction


def field_fingerprints(record: Record) -> tuple[str, ...]:
    """Return a short hash of each field, to tell later which ones the source has changed."""
    return tuple(f"{key} {_fingerprint(value)}" for key, value in record.dump().items())


def merge_row(
    tx: Transaction, current: Record, incoming: Record, earlier: Sequence[Event]
) -> bytes:
    """Return the file that has both the source's changes and those that were made here.

    `earlier` are the events of the record's earlier imports.
    """
    base = None
    with suppress(GitError):  # beyond a shallow clone's history: differences become conflicts
        if original := next((e.original for e in reversed(earlier) if e.original), ""):
            base = tx.store.repo.objects.read(original)
    if earlier and earlier[-1].stated:
        base = _last_imported_row(base, current, incoming, earlier[-1].stated)
    sides = (tx.read(current.path) or b"", codec.encode(incoming))
    data, lost = merge_file(tx.store.repo.git, current.path, (base, base), sides)
    if lost is not None:
        raise InvalidError("over 1 MiB once merged with the record here")
    return data


def with_local_edits_kept(data: bytes, current: Record) -> bytes:
    """Return a merged file in which each field that both sides changed has the value from here.

    The source's is then the one under `conflicts`. Of two statuses, the one further along stands.
    """
    merged = codec.decode_record(type(current), current.path, data)
    fields, own = merged.dump(), current.dump()
    earlier = {each["id"] for each in own.get("conflicts", ())}
    for conflict in fields.get("conflicts", ()):
        name = conflict["field"]
        has_lost = conflict.get("value") == values.anything(own.get(name))
        if has_lost and name != "status" and conflict["id"] not in earlier:
            theirs = values.anything(fields.pop(name, None))
            conflict |= {"id": derived_id("x", current.id, name, theirs), "value": theirs}
            fields |= {name: own[name]} if name in own else {}
    return codec.amend(data, merged, type(current).load(fields))


def _last_imported_row(
    original: bytes | None, current: Record, incoming: Record, stated: Sequence[str]
) -> bytes | None:
    """Rebuild the row as it was last imported, to serve as the base of the merge.

    No commit holds a row that was merged, so each field comes from a version that has its hash.
    """
    kind, fingerprints = type(current), dict(each.rpartition(" ")[::2] for each in stated)
    with suppress(InvalidError, ValueError):
        first = codec.decode_record(kind, current.path, original).dump() if original else {}
        versions = (incoming.dump(), current.dump())
        fields = {
            key: next(
                (v[key] for v in versions if _fingerprint(v.get(key)) == fingerprint),
                first.get(key),
            )
            for key, fingerprint in fingerprints.items()
        }
        return codec.encode(kind.load({k: v for k, v in fields.items() if v is not None}))
    return original


def _fingerprint(value: object) -> str:
    return digest(value)[:6]
