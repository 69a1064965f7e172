"""Staging one imported record: new, unchanged, or merged with the one that is here."""

from dataclasses import replace

from gitmem.errors import GitmemError, InvalidError
from gitmem.git import ids
from gitmem.memory import rules as memory_rules
from gitmem.memory.citations import Citations
from gitmem.records import codec
from gitmem.records.base import TITLE_WIDTH, Record, differences
from gitmem.records.event import Anchor, Event, in_effect
from gitmem.records.ids import digest
from gitmem.records.memory import Memory
from gitmem.records.schema import Data
from gitmem.records.task import Task
from gitmem.redaction.purged_strings import REPLACEMENT
from gitmem.store import curated
from gitmem.store.scrub import Scrubber
from gitmem.store.transaction import Transaction
from gitmem.tasks import rules as task_rules
from gitmem.text.phrases import shorten
from gitmem.transfer import merging
from gitmem.transfer.importers import issues, rewording
from gitmem.transfer.importers.batch import Item, place_in
from gitmem.transfer.source_citations import cite_again, with_source_cited


def stage(tx: Transaction, source: str, item: Item, citations: Citations) -> str:
    """Stage one row, and return "imported", "updated", "unchanged" or, for its lines, "moved".

    An InvalidError says why the row must be skipped.
    """
    redacted_before = tx.scrubber.found.copy()
    record = _scrubbed(tx, item.record)
    current = tx.get(type(record), record.id)
    if item.events is not None:
        return _stage_exported(tx, record, current, item.events)

    # Of the row as it was first seen, though a string in it may have been purged since.
    whole = Scrubber(tx.scrubber.patterns).shape(item.record) if tx.tombstones else record
    fingerprint = digest(whole.dump())[:16]
    events = in_effect(tx.store.index.events(record.id))
    imports = [event for event in events if event.digest]
    place = place_in(item.file, item.line)
    reason = f"from {place}" if place else ""
    origin: Data = {"source": source, "source_file": item.file, "reason": reason}
    is_back = bool(item.group and current and rewording.removal_by_import(current, events))
    if item.group and isinstance(record, Memory):  # no file says this, so it is not fingerprinted
        before = current.supersedes if isinstance(current, Memory) else ()
        wordings = (*rewording.replaced_by_import(tx.store.index, before), *item.rewords)
        record = replace(record, supersedes=(*record.supersedes, *wordings))
        if is_back and isinstance(current, Memory):
            back = replace(current, status=record.status, supersedes=(*before, *item.rewords))
            current = tx.put(back, **origin)
    # An old export may be read again by mistake, but a file that went back says what it says now.
    if any(e.digest == fingerprint for e in (imports[-1:] if item.file else imports)):
        tx.scrubber.found = redacted_before  # also if it was deleted since
        is_moved = isinstance(current, Memory) and cite_again(tx, current, item, events, citations)
        if is_back:
            return "updated"
        return "moved" if is_moved else "unchanged"

    record = _as_next_version(tx, record, current)
    source_anchors: tuple[Anchor, ...] = ()
    if item.lines and isinstance(record, Memory):  # not fingerprinted either, since lines move
        if isinstance(current, Memory):
            record = replace(record, cite=current.cite, imported_from=current.imported_from)
        record, source_anchors = with_source_cited(tx, record, item, events, citations)
    data = codec.encode(record)
    # Empty once what is stored is not the row itself.
    original = ids.blob_id(data, tx.store.repo.id_format)
    stated = merging.field_fingerprints(record)
    base = next((event.original for event in reversed(imports) if event.original), "")
    if current and current.etag != base:  # changed both here and at the source
        data = merging.merge_row(tx, current, record, imports)
        if source == issues.SOURCE:  # which anybody may have written
            data = merging.with_local_edits_kept(data, current)
        merged = codec.decode_record(type(record), record.path, data)
        if item.lines and isinstance(record, Memory) and isinstance(merged, Memory):
            record = replace(merged, cite=record.cite)  # a merge would keep the old lines too
            data = codec.amend(data, merged, record)
        else:
            record = merged
        original = ""
    try:
        if isinstance(current, Task) and isinstance(record, Task) and current.checks:
            allowed = task_rules.checked(tx, current, record)
            data = codec.amend(data, record, allowed)
            record = allowed
            if not ids.is_id_of(original, data):
                original = ""
        elif isinstance(current, Memory) and isinstance(record, Memory):
            memory_rules.checked(tx, current, record)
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
        event = replace(event, anchors=source_anchors or citations.anchor_stored(cited))
        curated.follow(tx, old, record)
    tx.put_exactly(record, data, [event])
    return "updated" if current else "imported"


def _scrubbed(tx: Transaction, given: Record) -> Record:
    """Return the record without secrets and purged strings."""
    record = tx.scrubber.shape(given)
    is_title_cut = record.title.endswith("…") and given.body.startswith(given.title[:-1])
    if is_title_cut and REPLACEMENT in record.body:  # the cut may be within a purged string
        return replace(record, title=shorten(record.body.partition("\n")[0], TITLE_WIDTH))
    return record


def _stage_exported(
    tx: Transaction, record: Record, current: Record | None, events: list[Event]
) -> str:
    """Stage a record of gitmem's own export, with its events. It never replaces one here."""
    if not current:
        tx.put_exactly(record, codec.encode(record), events)
        return "imported"
    if current.headline == record.headline:
        record = replace(record, title=current.title)
    if differences(current, record):
        raise InvalidError("differs from the record here, which was kept")
    return "unchanged"


def _as_next_version(tx: Transaction, record: Record, current: Record | None) -> Record:
    """Return the record with a version, and with the dates and author that its row leaves out."""
    created = record.created or (current.created if current else "") or tx.now
    return replace(
        record,
        created=created,
        updated=record.updated or created,
        created_by=record.created_by or (current.created_by if current else "") or tx.actor.name,
        version=current.version + 1 if current else 1,
    )
