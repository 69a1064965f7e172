"""Editing a record's file as text, under the same rules as any other change."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from gitmem.errors import InvalidError, StaleError
from gitmem.frozen import frozen
from gitmem.git.dirs import is_object_id
from gitmem.learn.profile import page
from gitmem.memory import rules as memory_rules
from gitmem.memory.citations import Citations
from gitmem.records import codec, values
from gitmem.records.base import Record
from gitmem.records.ids import derived_id
from gitmem.records.kinds import kind_at
from gitmem.records.memory import Memory
from gitmem.records.task import Task
from gitmem.records.thread import Check
from gitmem.records.trait import Trait
from gitmem.store.file_merge import merge_file
from gitmem.store.histories import read_blob, read_file
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.version import check_version
from gitmem.store.write import transact
from gitmem.tasks import approvals, rules
from gitmem.text.stored_text import check_edited

T = TypeVar("T")


@frozen
class Source:
    """A record's file, which may be one that does not parse."""

    id: str
    path: str
    etag: str
    data: bytes


def source_of(store: Store, name: str, if_version: int | str | None = None) -> Source:
    """Return a record's file, even one that does not parse."""
    index = store.index
    try:
        found = index.resolve(Record, name)
    except InvalidError:
        if not (broken := index.problem_named(name)):
            raise
        etag = str(if_version).strip().lower()  # it has no version to compare
        if if_version is not None and not (len(etag) >= 7 and broken.etag.startswith(etag)):
            raise StaleError(f"{broken.id} has changed.", "Read it again, then retry.") from None
        return Source(broken.id, broken.path, broken.etag, read_blob(store, broken.etag) or b"")
    check_version(found, if_version)
    data = read_file(store, found.path) if found.private else read_blob(store, found.etag)
    return Source(found.id, found.path, found.etag, data or b"")


def draft_path(store: Store, source: Source) -> Path:
    """Return where to keep an unfinished edit.

    Each version has its own, so that a draft is only ever resumed on what it started from.
    """
    return store.folder / "drafts" / f"{source.id}.{source.etag[:10]}.md"


def save(
    store: Store, name: str, data: bytes, if_version: int | str | None, started_from: str = ""
) -> Record:
    """Check an edited file, store it in place of the record's, and return the record.

    With the etag that the edit `started_from`, later changes are merged in.
    """
    current = source_of(store, name)
    check_edited(data, current.data, f"the new text of {current.id}")
    typed: list[Check] = []  # whose commands are new, and so the editor's own

    def change(tx: Transaction) -> Record:
        source = source_of(store, name, if_version)
        kind = kind_at(source.path) or Record
        old = store.index.find(kind, source.id)
        if old and old.path != source.path:
            raise InvalidError(
                f"{source.path} has the id of {old.path}.", "Rename or remove it with plain git."
            )
        path = store.index.path_of(kind, source.id)
        tx.private = bool(old and old.private)
        edited = codec.decode_record(kind, path, data)
        draft = data
        if started_from not in ("", source.etag):
            draft = _merge_later_changes(store, source, started_from, data)
            merged = codec.decode_record(kind, path, draft)
            edited = _with_own_values(tx, merged, edited, old)
            draft = codec.amend(draft, merged, edited)
        allowed = checked(tx, old, edited)
        if source.path != path:  # it was unreadable because it lay in the wrong folder
            tx.changes[source.path] = None
        cited = [c for c in getattr(allowed, "cite", ()) if c not in getattr(old, "cite", ())]
        anchors = Citations(store).anchor_stored(cited) if isinstance(allowed, Memory) else ()
        if isinstance(allowed, Task) and isinstance(old, Task):
            known = [*old.checks]
            if draft is not data:  # a merge can bring back one that they saw, and did not type
                base = codec.decode_record(Task, path, store.repo.objects.read(started_from))
                known += base.checks
            had = {check.verify for check in known}
            had |= {check.proposed.verify for check in known if check.proposed}
            typed[:] = (check for check in allowed.checks if check.verify not in had)
        return tx.put(allowed, draft=codec.amend(draft, edited, allowed), anchors=anchors)

    saved = transact(store, "edit", with_authority_checked(change))
    if isinstance(saved, Trait):
        page.refresh(store)
    for check in typed:
        approvals.note_written(store, saved.id, check.id, check.verify)
    return saved


def _merge_later_changes(store: Store, now: Source, started_from: str, data: bytes) -> bytes:
    if is_object_id(started_from) and (base := read_blob(store, started_from)):
        merged, lost = merge_file(store.repo.git, now.path, (base, base), (data, now.data))
        if lost is None:
            return merged
    raise StaleError(f"The two changes to {now.id} cannot be combined.", "Edit it as it is now.")


def _with_own_values(tx: Transaction, merged: Record, own: Record, theirs: Record | None) -> Record:
    """Put the editor's value in force wherever both changed a field. The other stays a conflict."""
    known = {each.id for side in (own, theirs) if side for each in side.conflicts}
    typed, data = own.dump(), merged.dump()
    conflicts = []
    for each in merged.conflicts:
        if each.id not in known:
            tx.notices.append(
                f"You both changed its {each.field.replace('_', ' ')}. "
                "The other value is kept as a conflict."
            )
        if each.id in known or each.value != values.anything(typed.get(each.field)):
            conflicts.append(each)
            continue
        lost = values.anything(data.pop(each.field, None))
        if each.field in typed:
            data[each.field] = typed[each.field]
        name = derived_id("x", merged.id, each.field, lost)
        conflicts.append(replace(each, id=name, value=lost))
    return replace(merged.load(data), conflicts=tuple(conflicts))


def checked(tx: Transaction, old: Record | None, new: Record) -> Record:
    """Apply the rules of the record's kind to a change that no command of its own made."""
    if isinstance(new, Task):
        return rules.checked(tx, old if isinstance(old, Task) else None, new)
    if isinstance(new, Memory):
        return memory_rules.checked(tx, old if isinstance(old, Memory) else None, new)
    if not old and not tx.actor.is_user:  # it was unreadable, so the write path cannot compare
        from gitmem.editing.authority import check_new  # slow to load, and only for agents

        check_new(tx, new, ())
    return new


def with_authority_checked(change: Callable[[Transaction], T]) -> Callable[[Transaction], T]:
    """Return `change`, made to refuse an agent's write that leaves a record as only a user may."""

    def checked_change(tx: Transaction) -> T:
        result = change(tx)
        if tx.changes and not tx.actor.is_user:
            from gitmem.editing.authority import check_staged  # as in `checked`

            check_staged(tx)
        return result

    return checked_change
