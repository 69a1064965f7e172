"""Passing a task on, with the state of its work frozen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from gitmem.errors import GitmemError, InvalidError
from gitmem.records.base import shorten
from gitmem.records.checkpoint import Checkpoint, Handoff
from gitmem.records.ids import new_id
from gitmem.records.task import Task
from gitmem.store.store import Store
from gitmem.store.version import check_version
from gitmem.work import claims, links
from gitmem.work.checkpoints import MAX_LISTED, Checkpoints, describe

if TYPE_CHECKING:
    from gitmem.store.transaction import Transaction
    from gitmem.work.cargo import Cargo


class Handoffs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._index = store.index
        self._checkpoints = Checkpoints(store)

    def preview(self, *, exclude: Sequence[str] = ()) -> Cargo:
        """What a handoff from this worktree would send."""
        from gitmem.work.cargo import pack

        self._store.repo.require_worktree()
        purged = [mark for stone in self._index.tombstones() for mark in stone.strings]
        return pack(self._store.repo, self._checkpoints.snapshots, exclude, purged)

    def create(
        self,
        task_id: str,
        to: str,
        *,
        note: str = "",
        next_action: str | None = None,
        snapshot: bool = True,
        exclude: Sequence[str] = (),
        allow_secrets: bool = False,
        if_version: int | str | None = None,
        token: str | None = None,
    ) -> Handoff:
        """Release the task to `to`. Nothing leaves this machine before the next sync."""
        from gitmem.git.snapshot import Snapshot
        from gitmem.work.cargo import Cargo

        store = self._store
        if not to.strip():
            raise InvalidError("A handoff needs a receiver.", "Name one with --to.")
        self._unfinished(task_id)
        store.refuse_if_checked_out()
        if snapshot and store.repo.location.worktree:
            cargo = self.preview(exclude=exclude)
        else:
            branch, commit = store.repo.location.head()
            cargo = Cargo(Snapshot(commit, branch), [], [])
        if cargo.secrets and not allow_secrets:
            raise GitmemError(
                "The work to hand off seems to hold secrets:"
                + "".join(f"\n  {s}" for s in cargo.secrets),
                "Remove them, ignore the file or pass --exclude PATH. If they are not secrets, "
                "pass --allow-secrets. Nothing was handed off.",
            )
        handoff_id = new_id(Handoff.prefix)
        travels = cargo.snapshot.files or cargo.commits
        saved = (
            self._checkpoints.snapshots.save(cargo.snapshot, handoff_id, shared=True)
            if travels
            else ""
        )

        def change(tx: Transaction) -> Handoff:
            task = self._unfinished(task_id)
            check_version(task, if_version)
            claims.check_may_move(tx, task, token)
            upcoming = task.next_action if next_action is None else next_action
            task = tx.put(replace(task, claim=None, assignee=to, next_action=upcoming))
            for earlier in self._index.select(Handoff, task=task.id, status="open"):
                tx.put(replace(earlier, status="superseded"))
            draft = Checkpoint(id=new_id(Checkpoint.prefix), trigger="handoff", snapshot=saved)
            checkpoint = tx.put(describe(store, draft, cargo.snapshot, task))
            commits = [
                shorten(f"{commit.id[:10]} {tx.scrubber.text(commit.subject)}", 100)
                for commit in cargo.commits[-MAX_LISTED:]
            ]
            return tx.put(
                Handoff(
                    id=handoff_id,
                    title=f"{task.title} (to {task.assignee})",
                    to=task.assignee,
                    task=task.id,
                    task_version=task.version,
                    task_etag=task.etag,
                    checkpoint=checkpoint.id,
                    snapshot=saved,
                    commits=tuple(commits),
                    files=checkpoint.files,
                    next_action=task.next_action,
                    note=note,
                )
            )

        handoff = store.write("handoff.create", change)
        claims.focus(store, self._index.resolve(Task, handoff.task), on=False)
        for path, why in sorted(cargo.snapshot.left_out.items()):
            store.notify(f"Left out of the handoff: {links.readable(path)} ({why}).")
        return handoff

    def waiting(self) -> list[Handoff]:
        """Handoffs that nobody has taken up, newest first."""
        return self._index.live_handoffs("open")

    def _unfinished(self, task_id: str) -> Task:
        task = self._index.resolve(Task, task_id)
        if task.finished:
            raise GitmemError(
                f"{task.id} is {task.status}, so there is nothing to hand off.",
                f"Reopen it with `gitmem task update {task.id} --status open`.",
            )
        return task
