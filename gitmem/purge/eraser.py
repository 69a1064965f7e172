"""Bringing a clone into line with the tombstones, whoever made them. Every step can be repeated."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from gitmem import system
from gitmem.checkpoints.own_work.work import read_all
from gitmem.errors import GitError, GitmemError, InvalidError, UnsupportedError
from gitmem.git import history, prune
from gitmem.git.dirs import LOCAL_REF, PRIVATE_REF
from gitmem.git.objects import Objects
from gitmem.git.private import TRACES_LOCK, PrivateRepo
from gitmem.git.ref_locks import RefGuard
from gitmem.git.remote import LOCAL_TRACKING, SNAPSHOT_REFS, WORK_REFS, Update
from gitmem.git.rewrite import Rewrite
from gitmem.index.follow import read_manifest
from gitmem.local import packing
from gitmem.local.preferences import update_preferences
from gitmem.outgoing.gate import Gate
from gitmem.outgoing.secrets import purged_marks
from gitmem.purge import files, snapshots
from gitmem.purge.cleaner import Cleaner
from gitmem.records import codec, manifest
from gitmem.records.tombstone import FOLDER as TOMBSTONE_FOLDER
from gitmem.records.tombstone import Tombstone, is_tombstone
from gitmem.store.store import Store

# Files in the state folder.
_APPLIED = "purge/applied"  # the tombstones that this clone has applied in full
_LEFT = "purge/left"  # the objects that could not be deleted
_UNERASED = "purge/unerased"  # exists while there are objects to delete
_UNSWEPT = "purge/unswept"  # exists until the remote has been purged
_COPIES = (
    *("refs/heads/gitmem/", "refs/remotes/*/gitmem/**", "refs/gitmem/remotes/"),
    *(LOCAL_REF, f"{LOCAL_TRACKING}*"),
)


class Eraser:
    """Applies the store's tombstones to this clone's history, files and objects.

    Call all but `erase_objects`, `purged_private_commit` and `purge_own_work` under the lock that a
    sync holds.
    """

    def __init__(self, store: Store, known: Iterable[bytes] = ()) -> None:
        self._store, self._repo = store, store.repo
        self._known = list(known)
        self._cleaner = Cleaner([])
        self._purged: set[str] = set()  # objects that should be gone in the end
        self._is_branch_clean = False

    @cached_property
    def private(self) -> PrivateRepo:
        return self._repo.private

    def cleaner(self, tombstones: Sequence[Tombstone] | None = None) -> Cleaner:
        """Return the cleaner for these tombstones, or else for the store's."""
        tombstones = self._store.index.tombstones() if tombstones is None else tombstones
        if {tombstone.id for tombstone in tombstones} != {
            tombstone.id for tombstone in self._cleaner.stones
        }:
            self._cleaner = Cleaner(tombstones, self._known)
        return self._cleaner

    def unapplied(self) -> set[str]:
        """Return the ids of the tombstones that this clone has not applied in full."""
        return {tombstone.id for tombstone in self._store.index.tombstones()} - self._applied()

    def is_finished(self) -> bool:
        """Return whether every tombstone is applied, and the old objects are deleted."""
        is_unerased = (self._store.folder / _UNERASED).exists() and self.cleaner().stones
        return not self.unapplied() and not is_unerased

    def left_behind(self) -> set[str]:
        """Return the purged objects that something of the user's still holds."""
        names = set(self._read_words(_LEFT))
        if not names:
            return set()
        return prune.still_there(self._repo.git, self._repo.location.common_dir, names)

    def awaits_sync(self) -> bool:
        """Return whether a purge has yet to reach the remote."""
        return (self._store.folder / _UNSWEPT).exists()

    def copies(self) -> dict[str, str]:
        """Return the commit of each of gitmem's branches, and of each ref that tracks one."""
        return history.list_refs(self._repo.git, *_COPIES)

    def scan(self, cleaner: Cleaner, tips: Iterable[str], clean: Sequence[str] = ()) -> Rewrite:
        """Work out how the history of `tips` must be rewritten, and write nothing.

        The history of `clean` is taken to need no change.
        """
        return Rewrite(self._repo.git, self._repo.objects, [*tips], clean, cleaner)

    def write(self, rewrite: Rewrite) -> dict[str, str]:
        """Write the rewritten commits, and return the new id of each by its old one."""
        if rewrite.commits:
            self._set_flag(_UNERASED)
            self._purged |= rewrite.blobs
        return rewrite.write()

    def reconcile(self, theirs: str) -> str:
        """Purge both histories by both sides' tombstones, and return their commit as purged.

        Call it under the write lock.
        """
        store = self._store
        own = store.index.tombstones()
        others = tombstones_at(self._repo.objects, theirs)
        tombstones = [*{tombstone.id: tombstone for tombstone in (*others, *own)}.values()]
        our_epoch = store.index.manifest().purge_epoch
        their_epoch = read_manifest(self._repo.objects, theirs).purge_epoch
        explained_epoch = max((tombstone.epoch for tombstone in tombstones), default=0)
        if our_epoch != their_epoch and max(our_epoch, their_epoch) > explained_epoch:
            raise UnsupportedError(
                "This store and the remote's are on different purge epochs, and no tombstone "
                "says what was purged; merging them would bring that back.",
                "Restore the deleted file under tombstones/, or clone afresh. Nothing was changed.",
            )
        if not tombstones:
            return theirs
        cleaner = self.cleaner(tombstones)
        if {tombstone.id for tombstone in tombstones} - self._applied():
            self._rewrite_branch(cleaner, [])
        elif len(others) == len(tombstones):  # plain git may have committed it again
            self._rewrite_branch(cleaner, [theirs])
        self._is_branch_clean = True
        return self.write(self.scan(cleaner, [theirs], [store.tip()])).get(theirs, theirs)

    def catch_up(self, *, again: bool = False) -> int:
        """Apply the new tombstones to all that this clone holds, and return how many there were.

        With `again`, those that have been applied before are applied too.
        """
        store = self._store
        count = len(self.unapplied())
        cleaner = self.cleaner()
        if not count and not again:
            if self._applied() != {tombstone.id for tombstone in cleaner.stones}:  # one was deleted
                self.note(applied=True)
            return 0
        self.note(applied=False)
        self._set_flag(_UNERASED)
        if not self._is_branch_clean:
            with store.locked():
                self._rewrite_branch(cleaner, [])
        self._rewrite_private_side()
        files.purge_ledger(store, cleaner, write=True)
        files.purge_others(store, cleaner, write=True)
        if any(ref.startswith(SNAPSHOT_REFS) for ref in self._purge_snapshots().changes):
            self.sweep_remote_later()
        with system.exclusive_lock(store.folder / TRACES_LOCK):
            for ref, commit in self.private.refs().items():
                if not ref.endswith("traces"):
                    continue
                new = self.purged_private_commit(commit, None)
                if new != commit:
                    self.private.update_refs([f"update {ref} {new} {commit}"])
        files.drop_indexes(store)
        self.note(applied=True)
        return count

    def note(self, *, applied: bool) -> None:
        """Tell the hooks what must not be stored again.

        With `applied`, mark the tombstones done.
        """
        store = self._store
        tombstones = store.index.tombstones()
        marks = tuple(purged_marks(tombstones))
        rules = tuple(rule for tombstone in tombstones for rule in tombstone.traces)
        update_preferences(store.folder, purged=marks, purged_traces=rules)
        if applied:
            system.write_durably(
                store.folder / _APPLIED, " ".join(s.id for s in tombstones).encode()
            )

    def sweep_remote_later(self) -> None:
        """Have the next sync purge the remote's snapshots too."""
        self._set_flag(_UNSWEPT)

    def purge_remote_snapshots(self, gate: Gate, refs: dict[str, str]) -> list[str]:
        """Purge the snapshots on the remote, if that is due, and return the refs that changed.

        Handoffs that this clone never fetched may hold purged content too, so all are fetched.
        """
        if not self.awaits_sync():
            return []
        remote = gate.remote.push_side()
        offered = {ref: commit for ref, commit in refs.items() if ref.startswith(SNAPSHOT_REFS)}
        here = self.private.refs()
        for ref, commit in offered.items():
            if here.get(ref) != commit:
                self._set_flag(_UNERASED)
                self.private.fetch(remote, ref, commit)
        changed = [ref for ref in self._purge_snapshots().changes if ref in offered]
        here = self.private.refs()
        for ref in changed:
            if refusal := gate.push(Update(ref, here.get(ref, ""), offered[ref], is_private=True)):
                raise GitError(
                    f"{remote.label} would not let {ref} be replaced: {refusal}",
                    "It still holds purged content. Allow a forced push to it, and sync again.",
                )
        return changed

    def purge_own_work(self) -> None:
        """Purge the worktrees' work that was packed where some tombstone was not known."""
        if not (tombstones := {each.id for each in self.cleaner().stones}):
            return
        found = read_all(self.private, WORK_REFS)
        if refs := {work.ref for work in found if tombstones - {*work.purges}}:
            self._purge_snapshots(refs)

    def note_remote_purged(self) -> None:
        """Note that the remote has the purged branch."""
        (self._store.folder / _UNSWEPT).unlink(missing_ok=True)

    def purged(self, commit: str) -> str:
        """Return a commit of a branch that grew from gitmem/main, without what is purged."""
        if not (cleaner := self.cleaner()).stones:
            return commit
        return self.write(self.scan(cleaner, [commit], [self._store.tip()])).get(commit, commit)

    def purged_private_commit(self, commit: str, clean: str | None) -> str:
        """Return a commit of private.git without what is purged.

        The history of `clean` is taken to need no change.
        """
        if not (cleaner := self.cleaner()).stones:
            return commit
        rewrite = Rewrite(
            self.private.git, self.private.objects, [commit], [clean] if clean else [], cleaner
        )
        if rewrite.commits:
            self._set_flag(_UNERASED)
        return rewrite.write().get(commit, commit)

    def erase_objects(self) -> list[str]:
        """Delete the objects that the rewrites left behind. Return a notice if some remain."""
        store, repo, git = self._store, self._repo, self._repo.git
        if not (store.folder / _UNERASED).exists():
            return []
        try:
            no_packing = system.exclusive_lock(store.folder / packing.LOCK)  # it might copy them
            with no_packing, RefGuard(repo.location, "sync").held(), store.locked():
                if self.unapplied() or not self.cleaner().stones:  # a sync failed before its merge
                    return []
                self._rewrite_copies()
                left = prune.erase(git, repo.location.common_dir, self._is_old_copy)
                if self.private.folder.exists():
                    # Or what a new snapshot holds could be found unreachable before it has a ref.
                    traces = system.exclusive_lock(store.folder / TRACES_LOCK)
                    naming = RefGuard(repo.location, "private", self.private.folder).held()
                    with traces, self.private.writing(), naming:
                        self._erase_snapshots()
                repo.reopen()
                (store.folder / _UNERASED).unlink(missing_ok=True)
        except GitmemError as error:
            return [f"The purged objects are still in the git folder. {error}"]
        wanted = left | self._purged | set(self._read_words(_LEFT))
        left = prune.still_there(git, repo.location.common_dir, wanted)
        system.write_durably(store.folder / _LEFT, " ".join(sorted(left)).encode())
        if left:
            return [
                "Some purged objects are still in the git folder. A ref, reflog, stash or worktree "
                "of yours holds them, or a kept, partial or borrowed pack does. Remove that, and "
                "run `gitmem purge --finish`."
            ]
        return []

    def _erase_snapshots(self) -> None:
        for file in self.private.folder.glob("objects/pack/*tmp[_-]*"):  # of a killed repack
            file.unlink(missing_ok=True)
        if prune.erase(self.private.git, self.private.folder, self._is_old_snapshot):
            raise GitError(
                f"git would not unpack them in {self.private.folder}.",
                "Remove any .keep file under its objects/pack, and run `gitmem purge --finish`.",
            )

    def _rewrite_branch(self, cleaner: Cleaner, clean: Sequence[str]) -> None:
        """Move gitmem/main to its purged history, and start again if it has moved meanwhile."""
        while True:
            old = self._store.tip()
            new = self.write(self.scan(cleaner, [old], clean)).get(old)
            if not new or self._store.publish(old, new, "purge"):
                return

    def _rewrite_private_side(self) -> None:
        with self._store.locked():
            old = self._store.private_tip()
            if not old:
                return
            new = self.purged_private_commit(old, None)
            if new != old:
                self._store.publish(old, new, "purge", PRIVATE_REF)

    def _rewrite_copies(self) -> None:
        """Purge the proposals and the tracking refs, and empty the reflogs.

        A tracking ref that is purged too still counts the commits ahead and behind.
        """
        git = self._repo.git
        refs = self.copies()
        moved = self.write(self.scan(self.cleaner(), refs.values(), [self._store.tip()]))
        for ref, commit in refs.items():
            with self._store.moving(ref):  # git locks a ref to expire its reflog too
                if commit in moved and not self._repo.location.checkout_of(ref):
                    git.output("update-ref", "--no-deref", ref, moved[commit], commit)
                git.attempt("reflog", "expire", "--expire=all", ref)  # fails where there is none

    def _purge_snapshots(self, only: set[str] | None = None) -> snapshots.SnapshotPurge:
        found = snapshots.plan(self._repo, self.cleaner(), only)
        if found.changes:
            self._set_flag(_UNERASED)
        snapshots.apply(self._repo, found)
        snapshots.repoint(self._store, self.private)
        return found

    def _is_old_copy(self, type: str, content: bytes, objects: Objects) -> bool:
        """Return whether an unreachable object of the user's repository is gitmem's to delete."""
        if type == "blob":  # of a write that failed before its commit
            name = content[:40].removeprefix(b"---\n").removeprefix(b"id: ").partition(b"\n")[0]
            is_ours = content.startswith((b"---\nid: ", b"id: e-")) and b"\nversion: " in content
            cleaner = self._cleaner
            return is_ours and (
                name.decode(errors="replace") in cleaner.records or cleaner.strings.holds(content)
            )
        if b"\nGitmem-Clone: " in content:
            return True
        with suppress(GitError):  # a commit by plain git, which starts `tree <id>`
            entry = objects.entry(content.split()[1].decode(), manifest.PATH)
            return bool(entry and b"store_id:" in objects.read(entry.id))
        return False

    def _is_old_snapshot(self, type: str, content: bytes, objects: Objects) -> bool:
        return type == "commit" or self._cleaner.strings.holds(content)

    def _applied(self) -> set[str]:
        return set(self._read_words(_APPLIED))

    def _read_words(self, name: str) -> list[str]:
        with suppress(FileNotFoundError):
            return (self._store.folder / name).read_text(errors="replace").split()
        return []

    def _set_flag(self, name: str) -> None:
        if not (self._store.folder / name).exists():
            system.write_durably(self._store.folder / name, b"")


def tombstones_at(objects: Objects, commit: str) -> list[Tombstone]:
    """Return the readable tombstones in that commit."""
    found = []
    for path, entry in objects.files_under(objects.tree_of(commit), TOMBSTONE_FOLDER):
        with suppress(InvalidError):  # the index names it, once it is here
            if is_tombstone(path) and entry.is_file:
                found.append(codec.decode_tombstone(path, objects.read(entry.id)))
    return found
