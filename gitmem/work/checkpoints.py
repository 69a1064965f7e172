"""Taking, finding and restoring checkpoints."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem import system
from gitmem.errors import GitError, GitmemError, NotFoundError
from gitmem.git import history
from gitmem.git.dirs import is_object_id
from gitmem.git.worktree import FileState, Uncommitted, uncommitted
from gitmem.records.base import count
from gitmem.records.checkpoint import Checkpoint, Handoff
from gitmem.records.ids import new_id
from gitmem.records.task import Task
from gitmem.store.store import Store
from gitmem.work import claims, links

if TYPE_CHECKING:
    from gitmem.git.compare import Comparison
    from gitmem.git.restore import Restored
    from gitmem.git.snapshot import Snapshot, SnapshotStore
    from gitmem.store.transaction import Transaction

MAX_LISTED = 200  # paths or commits named in one record; the snapshot itself has no such limit


class Checkpoints:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._index = store.index

    @cached_property
    def snapshots(self) -> SnapshotStore:
        from gitmem.git.snapshot import SnapshotStore

        return SnapshotStore(self._store.repo)

    def create(
        self, note: str = "", *, task: str | None = None, next_action: str | None = None
    ) -> Checkpoint:
        """Record HEAD, with a local snapshot of staged, unstaged and untracked work."""
        store = self._store
        store.repo.require_worktree()
        self._index.manifest()
        owner = self._index.resolve(Task, task) if task else claims.active_task(store, store.actor)
        if next_action is not None and not owner:
            raise GitmemError(
                "A next action belongs to a task, and none is active here.",
                "Name one with --task, or run `gitmem task claim ID`.",
            )
        from concurrent.futures import ThreadPoolExecutor

        git = store.repo.git
        with ThreadPoolExecutor(1) as pool:  # git looks at the files while the imports are done
            changes = pool.submit(uncommitted, git)
            import_module("gitmem.store.transaction")
            store.repo.objects.has(store.tip())
        return self._take(changes.result(), "manual", note, owner, next_action)

    def for_commit(self, revision: str) -> list[links.Link]:
        """The checkpoints behind a commit, which may be an amend, rebase or squash of theirs."""
        self._index.manifest()
        known = is_object_id(revision)  # it may be one that this clone never had
        commit = revision if known else history.resolve(self._store.repo.git, revision)
        return links.checkpoints_of(self._store, commit)

    def list(self, *, task: str | None = None, limit: int = 0) -> Sequence[Checkpoint]:
        """Newest first."""
        owner = task and self._index.resolve(Task, task).id
        order = ("-sequence", "-created") if owner else ("-created", "-sequence")
        return self._index.select(Checkpoint, task=owner, order=order, limit=limit)

    def diff(self, old: str, new: str | None = None) -> Comparison:
        """From one checkpoint's files to another's, or to the working tree."""
        from gitmem.git.compare import compare

        repo, start = self._store.repo, self._snapshot(self._index.resolve(Checkpoint, old))
        if new is not None:
            return compare(repo, start, self._snapshot(self._index.resolve(Checkpoint, new)))
        repo.require_worktree()
        return compare(repo, start, self.snapshots.capture(uncommitted(repo.git)))

    def restore(
        self, checkpoint_id: str, *, carried_on: Collection[str] = (), exact: bool = False
    ) -> Restored:
        """Bring back a checkpoint's work. Local changes in the way go into a new checkpoint.

        A path in `carried_on` is left as it is committed, rather than given conflict markers.
        With `exact`, every file becomes what it was then, and HEAD stays where it is.
        """
        from gitmem.git.compare import over_head
        from gitmem.git.restore import Restorer

        checkpoint = self._index.resolve(Checkpoint, checkpoint_id)
        repo, snapshot = self._store.repo, self._snapshot(checkpoint)
        restorer, (_, head) = Restorer(repo, self.snapshots), repo.location.head()
        if exact:
            snapshot = over_head(repo, snapshot, [*uncommitted(repo.git).files])
        landed = links.landed_as(self._store, checkpoint.commit, head)
        restored = restorer.restore(
            snapshot,
            checkpoint.id,
            known_as=[commit for commit in (checkpoint.commit, landed) if commit],
            carried_on=carried_on,
            save=partial(self._save_before, checkpoint),
            always=exact,
        )
        self.note_here(checkpoint.id)
        return restored

    def carry_on_from(self, checkpoint: Checkpoint) -> Restored:
        """Restore it, in place of the task's earlier work that this worktree still has."""
        from gitmem.git.restore import Restorer
        from gitmem.git.snapshot import Snapshot

        repo, wanted, here = self._store.repo, self._snapshot(checkpoint), self.here()
        earlier = self._index.select(Checkpoint, id=here, task=checkpoint.task)
        last = max(earlier, key=lambda each: here.index(each.id), default=None)
        paths = self._snapshot(last).files.keys() - wanted.files.keys() if last else set()
        changes, (branch, head) = uncommitted(repo.git).files, repo.location.head()
        stale = {path: changes[path].base for path in paths & changes.keys()}
        saved = ""
        if stale:
            undone = Snapshot(head, branch, {p: FileState(b, b, b) for p, b in stale.items()})
            restorer, save = Restorer(repo, self.snapshots), partial(self._save_before, checkpoint)
            saved = restorer.restore(
                undone, checkpoint.id, known_as=[], carried_on=(), save=save
            ).saved
        restored = self.restore(checkpoint.id)
        return replace(restored, saved=saved or restored.saved)

    def here(self) -> Sequence[str]:
        """The checkpoints that this worktree restored or its runner took, oldest first."""
        try:
            return self._here_file().read_text(errors="replace").split()
        except FileNotFoundError:
            return []

    def note_here(self, checkpoint_id: str) -> None:
        names = [*(name for name in self.here() if name != checkpoint_id), checkpoint_id]
        system.write_durably(self._here_file(), " ".join(names[-MAX_LISTED:]).encode())

    def _here_file(self) -> Path:
        store = self._store
        return claims.worktree_folder(store, store.repo.location.worktree_name) / "checkpoints-here"

    def _save_before(self, checkpoint: Checkpoint, changes: Uncommitted) -> str:
        note = f"Local changes, saved before restoring {checkpoint.id}"
        return self._take(changes, "restore", note, None, None).id

    def _snapshot(self, checkpoint: Checkpoint) -> Snapshot:
        from gitmem.git.snapshot import Snapshot

        if not checkpoint.snapshot:
            return Snapshot(checkpoint.commit, checkpoint.branch)
        self._obtain(checkpoint)
        return self.snapshots.load(checkpoint.snapshot)

    def _take(
        self,
        changes: Uncommitted,
        trigger: str,
        note: str,
        task: Task | None,
        next_action: str | None,
    ) -> Checkpoint:
        self._store.refuse_if_checked_out()
        checkpoint_id = new_id(Checkpoint.prefix)
        snapshot = self.snapshots.capture(changes)
        saved = self.snapshots.save(snapshot, checkpoint_id) if snapshot.files else ""

        def change(tx: Transaction) -> Checkpoint:
            draft = Checkpoint(id=checkpoint_id, trigger=trigger, snapshot=saved, note=note)
            checkpoint = tx.put(describe(self._store, draft, snapshot, task))
            if task and next_action is not None:
                current = self._index.resolve(Task, task.id)
                tx.put(replace(current, next_action=next_action))
            return checkpoint

        return self._store.write("checkpoint.create", change)

    def _obtain(self, checkpoint: Checkpoint) -> None:
        from gitmem.git.remote import SNAPSHOT_REFS, require_remote

        if self.snapshots.has(checkpoint.snapshot):
            return None
        handoffs = self._index.select(Handoff, checkpoint=checkpoint.id)
        if not handoffs:
            raise NotFoundError(
                f"The snapshot of {checkpoint.id} is only in the clone that took it, "
                "unless it has expired.",
                "Run `gitmem handoff` and `gitmem sync` there to send the work.",
            )
        remote = require_remote(self._store.repo)
        for source in (remote, remote.push_side()):
            if source.refs(SNAPSHOT_REFS + handoffs[0].id):
                return self.snapshots.fetch(source, handoffs[0].id, checkpoint.snapshot)
        raise GitError(
            f"The snapshot of {handoffs[0].id} has not reached {remote.label}.",
            "Run `gitmem sync` where it was handed off; `git push` carries the records alone.",
        )


def describe(store: Store, draft: Checkpoint, snapshot: Snapshot, task: Task | None) -> Checkpoint:
    """Fill in where the code stands. Call it inside the transaction."""
    files = len(snapshot.files)
    summary = count(files, "uncommitted file") if files else "No uncommitted changes"
    left_out = [
        f"{links.readable(path)} ({why})" for path, why in sorted(snapshot.left_out.items())
    ]
    return replace(
        draft,
        title="" if draft.note.strip() else summary,
        task=task.id if task else "",
        sequence=next_sequence(store, task.id) if task else 0,
        commit=snapshot.commit,
        branch=links.readable(snapshot.branch),
        files=tuple(map(links.readable, sorted(snapshot.files)[:MAX_LISTED])),
        left_out=tuple(left_out[:MAX_LISTED]),
    )


def next_sequence(store: Store, task_id: str) -> int:
    latest = store.index.select(Checkpoint, task=task_id, order=["-sequence"], limit=1)
    return latest[0].sequence + 1 if latest else 1
