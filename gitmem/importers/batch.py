"""Storing imported records in one commit, so that importing again changes nothing."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from gitmem.errors import GitError, GitmemError, InvalidError
from gitmem.records import codec
from gitmem.records.base import TITLE_WIDTH, Record, differences, shorten
from gitmem.records.event import Anchor, Event, in_effect
from gitmem.records.ids import digest
from gitmem.records.memory import Memory
from gitmem.records.purged import REPLACEMENT
from gitmem.records.schema import Data
from gitmem.records.task import Task
from gitmem.store import curated, rejections
from gitmem.store.filemerge import merge_file
from gitmem.store.scrub import Scrubber
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction

Anchoring = Callable[[Sequence[str]], tuple[Anchor, ...]]  # fingerprints a row's citations
Rules = Callable[[Transaction, Task, Task], Task]


@dataclass(frozen=True)
class Item:
    line: int
    record: Record
    events: list[Event] | None = None  # an export brings its own provenance


@dataclass(frozen=True)
class Skipped:
    line: int
    reason: str
    routine: bool = False  # left out by design, as a deleted row is, rather than faulty


@dataclass
class ImportReport:
    imported: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)

    def to_json(self) -> Data:
        return {
            "imported": self.imported,
            "updated": self.updated,
            "unchanged": self.unchanged,
            "skipped": len(self.skipped),
            "skipped_reasons": dict(Counter(row.reason for row in self.skipped)),
            "skipped_lines": [{"line": row.line, "reason": row.reason} for row in self.skipped],
            "notes": dict(self.notes),
        }


@dataclass
class Batch:
    """What a format's reader makes of a file."""

    source: str
    items: list[Item] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)


def store_batch(
    store: Store, batch: Batch, anchor: Anchoring, rules: Rules, *, dry_run: bool
) -> ImportReport:
    """`rules` are those of a change to a task that has steps or requirements."""

    def change(tx: Transaction) -> ImportReport:
        outcomes: Counter[str] = Counter()
        skipped = list(batch.skipped)
        for done, item in enumerate(batch.items, 1):
            try:
                if tx.is_purged(item.record):
                    skipped.append(Skipped(item.line, "was purged", routine=True))
                elif isinstance(item.record, Memory) and rejections.rejection_of(
                    tx, rejections.mark_of(item.record.text)
                ):
                    skipped.append(Skipped(item.line, "was rejected in a review", routine=True))
                else:
                    outcomes[_stage(tx, batch.source, item, anchor, rules)] += 1
            except InvalidError as error:
                skipped.append(
                    Skipped(item.line, error.cause.removeprefix(f"{item.record.path}: "))
                )
            store.progress("Importing", done, len(batch.items))
        tx.summary = (
            f"{outcomes['imported']} new, {outcomes['updated']} updated from {batch.source}"
        )
        if dry_run:
            tx.changes.clear()
        skipped.sort(key=lambda row: row.line)
        return ImportReport(**outcomes, skipped=skipped, notes=batch.notes)

    return store.write("import", change)


def _stage(tx: Transaction, source: str, item: Item, anchor: Anchoring, rules: Rules) -> str:
    told = tx.scrubber.found.copy()
    record = tx.scrubber.shape(item.record)
    is_cut = record.title.endswith("…") and item.record.body.startswith(item.record.title[:-1])
    if is_cut and REPLACEMENT in record.body:  # it may have been cut within it
        record = replace(record, title=shorten(record.body.partition("\n")[0], TITLE_WIDTH))
    current = tx.get(type(record), record.id)
    if item.events is not None:
        if not current:
            tx.put_exactly(record, codec.encode(record), item.events)
            return "imported"
        if differences(current, record):
            raise InvalidError("differs from the record here, which was kept")
        return "unchanged"

    # Of the row as it was first seen, though a string in it may have been purged since.
    whole = Scrubber(tx.scrubber.patterns).shape(item.record) if tx.tombstones else record
    fingerprint = digest(whole.dump())[:16]
    earlier = [event for event in in_effect(tx.store.index.events(record.id)) if event.digest]
    if any(event.digest == fingerprint for event in earlier):  # also if it was deleted since
        tx.scrubber.found = told
        return "unchanged"
    created = record.created or (current.created if current else "") or tx.now
    record = replace(
        record,
        created=created,
        updated=record.updated or created,
        created_by=record.created_by or (current.created_by if current else "") or tx.actor.name,
        version=current.version + 1 if current else 1,
    )
    data = codec.encode(record)
    original = codec.blob_id(data)
    base = next((event.original for event in reversed(earlier) if event.original), "")
    if current and current.etag != base:  # changed both here and at the source
        data, original = _merged(tx, record, base, data), ""
        record = codec.decode_record(type(record), record.path, data)
    if isinstance(current, Task) and isinstance(record, Task) and current.checks:
        try:
            allowed = rules(tx, current, record)
        except GitmemError as error:
            raise InvalidError(" ".join(error.cause.split())) from None
        data, record = codec.amend(data, record, allowed), allowed
        original = original if codec.blob_id(data) == original else ""
    event = tx.describe(record, "import", source=source, digest=fingerprint, original=original)
    if not current or current.status != record.status:
        event = replace(
            event, from_status=current.status if current else "", to_status=record.status
        )
    if isinstance(record, Memory):
        old = current if isinstance(current, Memory) else None
        cited = [cite for cite in record.cite if not old or cite not in old.cite]
        event = replace(event, anchors=anchor(cited))
        curated.follow(tx, old, record)
    tx.put_exactly(record, data, [event])
    return "updated" if current else "imported"


def _merged(tx: Transaction, record: Record, base_id: str, incoming: bytes) -> bytes:
    repo = tx.store.repo
    try:
        base = repo.objects.read(base_id) if base_id else None
    except GitError:  # beyond a shallow clone's history: differences become conflicts
        base = None
    sides = (tx.read(record.path) or b"", incoming)
    merged, lost = merge_file(repo.git, record.path, (base, base), sides)
    if lost is not None:
        raise InvalidError("over 1 MiB once merged with the record here")
    return merged
