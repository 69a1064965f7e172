"""Putting on gitmem/main what the team may now have of the private records."""

from dataclasses import replace
from functools import partial

from gitmem.errors import GitError
from gitmem.outgoing.pushed_code import PushedCode
from gitmem.records import codec
from gitmem.records.base import Record, differences
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.feedback import Feedback, Injection
from gitmem.records.kinds import id_at
from gitmem.records.learned import Observation, Summary
from gitmem.records.memory import RELATIONS, Memory
from gitmem.records.session import Episode, Session
from gitmem.review import policy
from gitmem.review.reviewed_store import open_for_learning
from gitmem.sharing.cursor import cursor_now, is_release_due, last_cursor, save_cursor
from gitmem.sharing.team_versions import TeamVersions
from gitmem.store import rejections
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.write import transact
from gitmem.text import times
from gitmem.text.phrases import count

# Memories come before the feedback on them.
_KINDS = (Checkpoint, Session, Episode, Injection, Memory, Observation, Summary, Feedback)
_RECONSIDERED = 60 * 86400  # seconds for which a push can release what was captured before it


def release(store: Store) -> None:
    """Put on the branch what the team may now have, once `is_release_due` says so."""
    location, pushed = store.repo.location, PushedCode(store)
    now, last = cursor_now(store, pushed), last_cursor(store)
    waiting = _records_to_consider(store, last.tip, is_code_new=now.code != last.code)
    direct = []
    by_author: dict[str, list[Record]] = {}
    is_reviewed = store.index.manifest().review in ("agents", "all")
    for record in waiting:
        if is_reviewed and policy.is_learned(record.path):
            by_author.setdefault(record.created_by or "agent:unknown", []).append(record)
        else:
            direct.append(record)
    if direct:
        transact(store, "release", partial(_stage, pushed, direct), repeatable=True)
    for author, learned in by_author.items():
        with open_for_learning(location.worktree or location.git_dir, author) as own:
            transact(own, "release", partial(_stage, pushed, learned), repeatable=True)
    save_cursor(store, now)


def would_release(store: Store) -> dict[str, bytes]:
    """Return, by path, the files that a release would write now. Nothing is written."""
    if not is_release_due(store):
        return {}
    pushed, last = PushedCode(store), last_cursor(store)
    is_code_new = cursor_now(store, pushed).code != last.code
    tx = Transaction(store, "release", store.tip())  # which is never sealed
    _stage(pushed, _records_to_consider(store, last.tip, is_code_new=is_code_new), tx)
    return {path: data for path, data in tx.changes.items() if isinstance(data, bytes)}


def _records_to_consider(store: Store, last_tip: str, *, is_code_new: bool) -> list[Record]:
    """Return the private records whose team version may have changed since the last release."""
    private = [record for kind in _KINDS for record in store.index.private_records(kind)]
    if not last_tip:
        return private
    objects = store.repo.private.objects
    try:
        trees = objects.tree_of(last_tip), objects.tree_of(store.private_tip())
        changed = {id_at(path) for path, _, new in objects.diff(*trees) if new}
    except (GitError, ValueError):  # a purge has rewritten it
        return private
    sessions = {record.session for record in private if record.id in changed} - {""}
    horizon = times.later(times.now(), -_RECONSIDERED)

    def may_have_changed(record: Record) -> bool:
        if record.id in changed or record.session in sessions:
            return True
        if isinstance(record, Memory | Feedback):  # they follow other records
            return True
        is_commit = isinstance(record, Checkpoint) and record.trigger == "commit"
        return is_code_new and (is_commit or record.updated >= horizon)

    return [*filter(may_have_changed, private)]


def _stage(pushed: PushedCode, waiting: list[Record], tx: Transaction) -> None:
    """Stage the team's version of each record, and drop a private copy that adds nothing."""
    index = tx.store.index
    current = {each.id: each for each in index.select(Record, id=[r.id for r in waiting])}
    records = [own for each in waiting if (own := current.get(each.id)) and own.private]
    versions = TeamVersions(tx, pushed, records)
    events = index.events_of(current)
    rejected = {
        name for e in index.review_events() if e.op == "review.reject" for name in e.related
    }
    shared = {own.id: found for own in records if (found := versions.of(own))}
    staged = 0
    for own in records:
        version = shared.get(own.id)
        if not version or own.id in rejected or _was_rejected(tx, own):
            continue
        if isinstance(version, Memory):
            version = _without_private_links(tx, version, shared)
        unsent = [e for e in events.get(own.id, ()) if e.private and tx.read(e.path) is None]
        if _put(tx, replace(version, private=False)):
            staged += 1
        tx.put_events([versions.of_event(event) for event in unsent])
        tx.private_changes |= dict.fromkeys(event.path for event in unsent)
        if not own.private_fields() or not differences(own, version):
            tx.private_changes[own.path] = None
    tx.summary = count(staged, "record")


def _put(tx: Transaction, version: Record) -> bool:
    """Stage the team's version of a record, and return whether its file changes."""
    data = tx.read(version.path)
    if data is None:
        tx.put_exactly(version, codec.encode(version), [])
        return True
    old = codec.decode_record(type(version), version.path, data)
    if not differences(old, version):
        return False
    new = replace(version, version=max(version.version, old.version + 1))
    tx.put_exactly(new, codec.amend(data, old, new), [])
    return True


def _was_rejected(tx: Transaction, record: Record) -> bool:
    """Return whether a reviewer has rejected these words."""
    is_lesson = isinstance(record, Memory | Observation)
    return is_lesson and bool(rejections.rejection_of(tx, rejections.mark_of(record.body)))


def _without_private_links(tx: Transaction, memory: Memory, shared: dict[str, Record]) -> Memory:
    named = [name for relation in RELATIONS for name in getattr(memory, relation)]
    hidden = {m.id for m in tx.store.index.select(Memory, id=named) if m.private} - shared.keys()
    return memory.without_links_to(hidden)
