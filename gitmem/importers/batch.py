"""Storing imported records in one commit, so that importing again changes nothing."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from gitmem.errors import GitmemError, InvalidError
from gitmem.importers import rewording, updating
from gitmem.importers.archive import Archive
from gitmem.records import codec
from gitmem.records.base import TITLE_WIDTH, Record, differences, shorten
from gitmem.records.event import Anchor, Event, in_effect
from gitmem.records.ids import digest
from gitmem.records.memory import Memory
from gitmem.records.purged import REPLACEMENT
from gitmem.records.schema import Data
from gitmem.records.task import Task
from gitmem.store import curated, rejections
from gitmem.store.scrub import Scrubber
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction

Anchoring = Callable[[Sequence[str]], tuple[Anchor, ...]]  # fingerprints a row's citations
Rules = Callable[[Transaction, Task, Task], Task]
# Stages more in the same commit. It adds to what was skipped, and counts the rest by outcome.
Finish = Callable[[Transaction, list["Skipped"]], Counter[str]]


class Beliefs(NamedTuple):
    """The rules of a change to a memory."""

    check: Callable[[Transaction, Memory, Memory], Memory]
    supersede: Callable[[Transaction, Memory, Memory], None]


@dataclass(frozen=True)
class Item:
    line: int
    record: Record
    events: list[Event] | None = None  # an export brings its own provenance
    file: str = ""
    group: str = ""  # for a fact whose id follows from its words: its file's key
    rewords: tuple[str, ...] = ()  # the memory that held its earlier wording


@dataclass(frozen=True)
class Skipped:
    line: int  # 0 for a whole file
    reason: str
    routine: bool = False  # left out by design, as a deleted row is, rather than faulty
    file: str = ""

    @property
    def place(self) -> str:
        return (
            f"{self.file}:{self.line}" if self.file and self.line else self.file or str(self.line)
        )


@dataclass
class ImportReport:
    imported: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)
    # What is no record: `curated` files, `tombstones`, and `histories` of what is gone.
    others: Counter[str] = field(default_factory=Counter)

    def to_json(self) -> Data:
        return {
            "imported": self.imported,
            "updated": self.updated,
            "unchanged": self.unchanged,
            "skipped": len(self.skipped),
            "skipped_reasons": dict(Counter(row.reason for row in self.skipped)),
            "skipped_lines": [
                {"line": row.line, "reason": row.reason} | ({"file": row.file} if row.file else {})
                for row in self.skipped
            ],
            "notes": dict(self.notes),
            "others": dict(self.others),
        }


@dataclass
class Batch:
    """What a format's reader makes of a file."""

    source: str
    items: list[Item] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)
    passed_over: int = 0  # files of other types
    archive: Archive = field(default_factory=Archive)


def store_batch(
    store: Store,
    batch: Batch,
    anchor: Anchoring,
    rules: Rules,
    *,
    dry_run: bool,
    beliefs: Beliefs | None = None,
    finish: Finish | None = None,
) -> ImportReport:
    """`rules` are those of a change to a task that has steps or requirements."""

    def change(tx: Transaction) -> ImportReport:
        outcomes: Counter[str] = Counter()
        skipped, notes = list(batch.skipped), batch.notes.copy()
        facts = [
            (i.group, i.record) for i in batch.items if i.group and isinstance(i.record, Memory)
        ]
        reworded, gone = rewording.predecessors(store.index, facts)
        for done, item in enumerate(batch.items, 1):
            old = reworded.get(item.record.id)
            try:
                if reason := _unwanted(tx, item.record) or (old and rewording.objection(tx, old)):
                    skipped.append(Skipped(item.line, reason, True, item.file))
                else:
                    linked = replace(item, rewords=(old.id,)) if old else item
                    outcome = _stage(tx, batch.source, linked, anchor, rules, beliefs)
                    if old and beliefs and (new := tx.get(Memory, item.record.id)):
                        beliefs.supersede(tx, old, new)
                    outcomes["updated" if old else outcome] += 1
            except InvalidError as error:
                reason = error.cause.removeprefix(f"{item.record.path}: ")
                skipped.append(Skipped(item.line, reason, file=item.file))
            store.progress("Importing", done, len(batch.items))
        others = finish(tx, skipped) if finish else Counter()
        outcomes["unchanged"] += others.pop("unchanged", 0)
        notes["memories are no longer in their files, and were kept"] = len(gone)
        notes["files that are not markdown were passed over"] = batch.passed_over
        tx.summary = (
            f"{outcomes['imported']} new, {outcomes['updated']} updated from {batch.source}"
        )
        if dry_run:
            tx.changes.clear()
        skipped.sort(key=lambda row: (row.file, row.line))
        return ImportReport(**outcomes, skipped=skipped, notes=+notes, others=others)

    return store.write("import", change)


def _unwanted(tx: Transaction, record: Record) -> str:
    if tx.is_purged(record):
        return "was purged"
    if isinstance(record, Memory) and rejections.rejection_of(tx, rejections.mark_of(record.text)):
        return "was rejected in a review"
    return ""


def _stage(
    tx: Transaction,
    source: str,
    item: Item,
    anchor: Anchoring,
    rules: Rules,
    beliefs: Beliefs | None,
) -> str:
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
    events = in_effect(tx.store.index.events(record.id))
    earlier = [event for event in events if event.digest]
    place = f"{item.file}{f':{item.line}' * bool(item.line)}"
    origin: Data = {"source": source, "source_file": item.file, "reason": place and f"from {place}"}
    is_back = bool(item.group and current and rewording.was_replaced_by_import(current, events))
    if item.group and isinstance(record, Memory):  # no file says this, so it is not in the digest
        record = replace(record, supersedes=(*getattr(current, "supersedes", ()), *item.rewords))
        if is_back and isinstance(current, Memory):
            back = replace(current, status="active", supersedes=record.supersedes)
            current = tx.put(back, **origin)
    # An old export may be read again by mistake, but a file that went back says what it says now.
    if any(e.digest == fingerprint for e in (earlier[-1:] if item.file else earlier)):
        tx.scrubber.found = told  # also if it was deleted since
        return "updated" if is_back else "unchanged"
    created = record.created or (current.created if current else "") or tx.now
    record = replace(
        record,
        created=created,
        updated=record.updated or created,
        created_by=record.created_by or (current.created_by if current else "") or tx.actor.name,
        version=current.version + 1 if current else 1,
    )
    data = codec.encode(record)
    original, stated = codec.blob_id(data), updating.stated_by(record)
    base = next((event.original for event in reversed(earlier) if event.original), "")
    if current and current.etag != base:  # changed both here and at the source
        data, original = updating.merged(tx, current, record, earlier), ""
        record = codec.decode_record(type(record), record.path, data)
    try:
        if isinstance(current, Task) and isinstance(record, Task) and current.checks:
            allowed = rules(tx, current, record)
            data, record = codec.amend(data, record, allowed), allowed
            original = original if codec.blob_id(data) == original else ""
        elif isinstance(current, Memory) and isinstance(record, Memory) and beliefs:
            beliefs.check(tx, current, record)
    except GitmemError as error:
        raise InvalidError(" ".join(error.cause.split())) from None
    event = tx.describe(record, "import", digest=fingerprint, original=original, **origin)
    changed = tuple(name for name in differences(current, record) if current and name != "status")
    event = replace(event, fields=changed, stated=() if original else stated)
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
