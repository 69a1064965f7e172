"""Purging the snapshots in private.git."""

import json
import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

from gitmem.checkpoints.own_work import work
from gitmem.checkpoints.rewind.points import saved_points
from gitmem.git import held_commits
from gitmem.git.dirs import LOCAL_REFS
from gitmem.git.entry import Changes
from gitmem.git.ids import FULL_ID, blob_id
from gitmem.git.private import PrivateRepo
from gitmem.git.repo import Repo
from gitmem.git.snapshot import BUNDLE, MANIFEST
from gitmem.purge.cleaner import Cleaner
from gitmem.records.checkpoint import Checkpoint, Handoff
from gitmem.records.tombstone import covers_trace
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.write import transact
from gitmem.text.stored_text import decode_stored

# `<old id>` names a snapshot's new commit until the records do, so that a crash loses no link.
_FORWARDS = "refs/rewritten/"


@dataclass
class SnapshotPurge:
    """What a purge must change in the snapshots."""

    changes: dict[str, Changes | None] = field(default_factory=dict)  # by ref; None drops it
    unbundled: list[str] = field(default_factory=list)  # refs that lose their unpushed commits
    unread: list[str] = field(default_factory=list)  # refs whose commits could not be looked into
    released: list[str] = field(default_factory=list)  # lost commits that are no longer kept


def plan(repo: Repo, cleaner: Cleaner, only: Container[str] | None = None) -> SnapshotPurge:
    """Return what must change in each snapshot, or `only` in those refs. It writes nothing."""
    private, found = repo.private, SnapshotPurge()
    if cleaner.strings and only is None:
        found.released = held_commits.holding(repo, cleaner.strings.holds)
    of_purged_turns = {
        LOCAL_REFS + point.id
        for point, _ in (saved_points(repo) if cleaner.traces else ())
        if covers_trace(cleaner.traces, point.session, point.taken, "")
    }

    @cache
    def cleaned(blob: str) -> bytes | None:
        data = private.objects.read(blob)
        new = cleaner.text(data)
        return new if new != data else None

    for ref, commit in private.refs().items():
        if "/snapshots/" not in ref or (only is not None and ref not in only):
            continue
        if commit in cleaner.snapshots or ref in of_purged_turns:
            found.changes[ref] = None
            continue
        if retellings := _purged_retellings(private, ref, cleaner):
            found.changes[ref] = retellings
        if not cleaner.strings:
            continue
        objects = private.objects
        changes: Changes = {}
        files = {path: new for path, _, new in objects.diff(None, objects.tree_of(commit)) if new}
        if bundle := files.pop(BUNDLE, None):
            contents = private.contents_of_bundle(objects.read(bundle.id))
            if contents is None:
                found.unread.append(ref)
            if contents and cleaner.strings.holds(contents):  # commits are not gitmem's to rewrite
                changes[BUNDLE] = None
                found.unbundled.append(ref)
        if listing := files.pop(MANIFEST, None):
            new_ids = {}
            for path, entry in files.items():
                data = cleaned(entry.id)
                name = cleaner.strings.text(path)
                if data is not None or name != path:
                    changes[path] = None
                    changes[name] = entry if data is None else data
                    new_ids[entry.id] = (
                        entry.id if data is None else blob_id(data, objects.id_format)
                    )
            if new := _purged_listing(objects.read(listing.id), cleaner, new_ids):
                changes[MANIFEST] = new
        if changes:
            found.changes[ref] = changes | retellings
    return found


def _purged_retellings(private: PrivateRepo, ref: str, cleaner: Cleaner) -> Changes:
    """Return the deletion of a worktree's recap and conversation, if their session is purged."""
    if not cleaner.traces or not (found := work.read_work(private, ref)):
        return {}
    later = (each for each in cleaner.stones if each.id not in found.purges)
    if {rule.partition(" ")[0] for each in later for rule in each.traces}.isdisjoint(
        found.sessions
    ):
        return {}
    parts = (work.RECAP, work.CONVERSATION)
    return {path: None for path in parts if work.read_part(private, found.snapshot, path)}


def _purged_listing(stored: bytes, cleaner: Cleaner, new_ids: dict[str, str]) -> bytes | None:
    """Return a snapshot's own list of its files as purged, or None if it does not change."""
    text = re.sub(FULL_ID, lambda found: new_ids.get(found[0], found[0]), decode_stored(stored))
    with suppress(ValueError, KeyError, TypeError, AttributeError):  # a restore refuses it anyway
        data = json.loads(text)
        clean = cleaner.strings.text
        files = {clean(path): state for path, state in data["files"].items()}
        new = data | {"branch": clean(data["branch"]), "files": files}
        for key in data.keys() & {"folders", "refs"}:
            new[key] = {clean(name): value for name, value in data[key].items()}
        return json.dumps(new, indent=1).encode() if new != json.loads(stored) else None
    return None


def apply(repo: Repo, purge: SnapshotPurge) -> None:
    """Rewrite or delete the snapshots as planned, in one update of their refs."""
    private = repo.private
    if purge.released:
        with private.writing():
            held_commits.release(repo, purge.released)
    if not purge.changes:
        return
    objects = private.objects
    refs = private.refs()
    steps = {}
    for ref, changes in purge.changes.items():
        old = refs[ref]
        if changes is None:
            steps[ref] = f"delete {ref} {old}"
        else:
            new = objects.with_tree(old, objects.write_tree(objects.tree_of(old), changes))
            steps[ref] = f"update {ref} {new} {old}"
            steps[old] = f"update {_FORWARDS}{old} {new}"
    private.update_refs([*steps.values()])


def repoint(store: Store, private: PrivateRepo) -> None:
    """Make checkpoints and handoffs name their snapshots' new commits."""
    refs = private.refs()
    moved = {ref.removeprefix(_FORWARDS): refs[ref] for ref in refs if ref.startswith(_FORWARDS)}

    def change(tx: Transaction) -> None:
        tx.summary = "name the purged snapshots"
        for record in (*store.index.select(Checkpoint), *store.index.select(Handoff)):
            assert isinstance(record, Checkpoint | Handoff)
            # Two clones that purge at once each name a half-purged snapshot, and those conflict.
            lost = [conflict for conflict in record.conflicts if conflict.field == "snapshot"]
            named = (record.snapshot, *(conflict.value for conflict in lost))
            if new := next((name for name in named if name in moved), ""):
                while new in moved:
                    new = moved[new]
                kept = tuple(conflict for conflict in record.conflicts if conflict not in lost)
                tx.put(replace(record, snapshot=new, conflicts=kept))

    if moved:
        transact(store, "purge.snapshots", change, repeatable=True)
        steps = [f"delete {_FORWARDS}{old}" for old in moved]
        private.update_refs(steps)
