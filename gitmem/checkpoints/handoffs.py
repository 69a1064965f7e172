"""Passing a task on, with the state of its work frozen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gitmem.checkpoints import commit_links
from gitmem.checkpoints.checkpoints import MAX_LISTED, Checkpoints, describe
from gitmem.errors import GitmemError, InvalidError, NotFoundError
from gitmem.git.snapshot import Snapshot
from gitmem.git.worktree import uncommitted
from gitmem.lone_strings import takes_lone_strings
from gitmem.records.base import Record
from gitmem.records.checkpoint import Checkpoint, Handoff
from gitmem.records.ids import new_id
from gitmem.records.task import Task
from gitmem.redaction.secret_files import holds_secrets
from gitmem.store.store import Store
from gitmem.store.version import check_version
from gitmem.store.write import transact
from gitmem.tasks import claims, people
from gitmem.tasks.tasks import Tasks
from gitmem.text.phrases import shorten

if TYPE_CHECKING:
    from gitmem.checkpoints.handoff_contents import HandoffContents
    from gitmem.store.transaction import Transaction

WITHOUT_FILES = "Handed off without its files"  # the title of such a handoff's checkpoint


@takes_lone_strings
class Handoffs:
    """Passes tasks on, and answers handoffs. A `name` is a handoff's id or its task's."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._index = store.index
        self._checkpoints = Checkpoints(store)

    def preview(self, *, exclude: Sequence[str] = ()) -> HandoffContents:
        """Return what a handoff from this worktree would send."""
        # It loads the scan for secrets, which listing handoffs has no need of.
        from gitmem.checkpoints.handoff_contents import pack_contents

        self._store.repo.require_worktree()
        with self._checkpoints.snapshots.writing():
            return pack_contents(self._store, self._checkpoints.snapshots, exclude, "preview")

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
        store = self._store
        if not to.strip():
            raise InvalidError("A handoff needs a receiver.", "Name the agent or person it is to.")
        self._unfinished_task(task_id)
        draft, contents = self._prepare(
            to, note, exclude, snapshot=snapshot, allow_secrets=allow_secrets
        )

        def change(tx: Transaction) -> Handoff:
            task = self._unfinished_task(task_id)
            check_version(task, if_version)
            claims.check_may_move(tx, task, token)
            upcoming = task.next_action if next_action is None else next_action
            task = people.with_participant(task, people.own_name(tx))
            task = tx.put(replace(task, claim=None, assignee=to, next_action=upcoming), reason=note)
            return self._stage(tx, task, replace(draft, to=task.assignee), contents)

        handoff = transact(store, "handoff.create", change)
        claims.focus(store, self._index.resolve(Task, handoff.task), on=False)
        for path, why in sorted(contents.snapshot.left_out.items()):
            store.notify(f"Left out of the handoff: {commit_links.readable(path)} ({why}).")
        return handoff

    def freeze(self, task_id: str, to: str, note: str) -> Handoff:
        """Hand off only the work, for a goal's next runner. The task and its claim stay."""
        secret_files = [
            path for path in uncommitted(self._store.repo.git).files if holds_secrets(path)
        ]
        draft, contents = self._prepare(to, "", secret_files, snapshot=True, allow_secrets=False)

        def change(tx: Transaction) -> Handoff:
            return self._stage(tx, self._unfinished_task(task_id), draft, contents, note)

        return transact(self._store, "handoff.create", change)

    def accept(self, name: str, *, ttl: str | None = None) -> Handoff:
        """Accept a handoff, by claiming its task."""
        handoff = self._answerable(name)
        Tasks(self._store).claim(handoff.task, ttl=ttl)
        return self._index.resolve(Handoff, handoff.id)

    def decline(self, name: str, *, reason: str = "") -> Handoff:
        """Turn a handoff down. The task is its sender's again, and shows in their inbox."""

        def change(tx: Transaction) -> Handoff:
            handoff = self._answerable(name)
            task = self._index.resolve(Task, handoff.task)
            tx.put(replace(task, assignee=self._sender_of(handoff)), reason=reason)
            answered = replace(handoff, answered_by=people.own_name(tx), answer=reason)
            return tx.put(replace(answered, status="declined"), reason=reason)

        return transact(self._store, "handoff.decline", change)

    def back(self, name: str, **options: Any) -> Handoff:
        """Hand the task, with the work so far, to whoever sent it. It takes `create`'s options."""
        task = self._index.resolve(Task, self.get(name).task)
        lent = _to_hand_back(self.chain(task.id))
        if not lent or people.plain(self._sender_of(lent)) in people.names_of(self._store):
            raise GitmemError(
                f"{task.id} is not lent to you, so there is nobody to hand it back to.",
                "`gitmem handoff decline` turns down one that is open.",
            )
        return self.create(task.id, self._sender_of(lent), **options)

    def get(self, name: str) -> Handoff:
        """Return the handoff of that id, or the latest of that task."""
        found = self._index.resolve(Record, name)
        if isinstance(found, Handoff):
            return found
        if chain := self.chain(found.id):
            return chain[-1]
        raise NotFoundError(f"{found.id} has no handoff.", "`gitmem inbox` lists yours.")

    def chain(self, task_id: str) -> list[Handoff]:
        """Return the task's handoffs, oldest first."""
        task = self._index.resolve(Task, task_id)
        return self._index.select(Handoff, task=task.id, order=["task_version", "created"])

    def _sender_of(self, handoff: Handoff) -> str:
        """Return who sent it. A user goes by their git identity, since there may be several."""
        first = next(iter(self._index.events(handoff.id)), None)
        if first and first.identity and handoff.created_by == "user":
            return first.identity
        return handoff.created_by or "user"

    def waiting(self) -> list[Handoff]:
        """Return the handoffs that nobody has taken up, newest first."""
        return self._index.live_handoffs("open")

    def _prepare(
        self, to: str, note: str, exclude: Sequence[str], *, snapshot: bool, allow_secrets: bool
    ) -> tuple[Handoff, HandoffContents]:
        """Return a draft of the handoff, with its contents saved for the next sync to send."""
        # It loads the scan for secrets, which listing handoffs has no need of.
        from gitmem.checkpoints.handoff_contents import HandoffContents, pack_contents

        self._store.refuse_if_checked_out()
        location = self._store.repo.location
        snapshots = self._checkpoints.snapshots
        draft = Handoff(id=new_id(Handoff.prefix), to=to, note=note)
        if not snapshot or not location.worktree:
            branch, commit = location.head()
            return draft, HandoffContents(Snapshot(commit, branch), [], [], is_complete=False)
        with snapshots.writing():
            contents = pack_contents(
                self._store, snapshots, exclude, draft.id, allow_secrets=allow_secrets
            )
            if contents.secrets:
                raise GitmemError(
                    "The work to hand off seems to hold secrets:"
                    + "".join(f"\n  {s}" for s in contents.secrets),
                    "Remove them, also from any commit that is named; ignore the file or pass "
                    "--exclude PATH. If they are not secrets, pass --allow-secrets. Nothing was "
                    "handed off.",
                )
            if contents.snapshot_id:
                snapshots.share(contents.snapshot, draft.id, contents.snapshot_id)
        return draft, contents

    def _stage(
        self, tx: Transaction, task: Task, draft: Handoff, contents: HandoffContents, note: str = ""
    ) -> Handoff:
        """Stage the handoff and its checkpoint, and close the earlier handoffs that it answers."""
        earlier = self.chain(task.id)
        for each in earlier:
            if each.status == "open":
                tx.put(replace(each, status="superseded"))
        lent = _to_hand_back(earlier)
        if lent and people.plain(draft.to) == people.plain(self._sender_of(lent)):
            tx.put(replace(lent, status="returned"))
            draft = replace(draft, returns=lent.id)
        title = "" if contents.is_complete else WITHOUT_FILES
        point = Checkpoint(id=new_id(Checkpoint.prefix), title=title, trigger="handoff", note=note)
        checkpoint = tx.put(describe(self._store, point, contents.snapshot, task))
        commits = [
            shorten(f"{commit.id[:10]} {tx.scrubber.text(commit.subject)}", 100)
            for commit in contents.commits[-MAX_LISTED:]
        ]
        return tx.put(
            replace(
                draft,
                title=f"{task.title} (to {draft.to})",
                task=task.id,
                previous=earlier[-1].id if earlier else "",
                task_version=task.version,
                task_etag=task.etag,
                checkpoint=checkpoint.id,
                snapshot=checkpoint.snapshot,
                commits=tuple(commits),
                files=checkpoint.files,
                next_action=task.next_action,
            )
        )

    def _answerable(self, name: str) -> Handoff:
        """Return the handoff if it is open and the caller may answer it. A user may answer any."""
        store = self._store
        handoff = self.get(name)
        if handoff.status != "open":
            raise GitmemError(
                f"{handoff.id} is {handoff.status}.", f"See `gitmem handoff list {handoff.task}`."
            )
        if not store.actor.is_user and people.plain(handoff.to) not in people.names_of(store):
            raise GitmemError(
                f"{handoff.id} is for {handoff.to}, and this is {store.actor.name}.",
                f"`gitmem task claim {handoff.task}` takes the task all the same.",
            )
        return handoff

    def _unfinished_task(self, task_id: str) -> Task:
        task = self._index.resolve(Task, task_id)
        if task.finished:
            raise GitmemError(
                f"{task.id} is {task.status}, so there is nothing to hand off.",
                f"Reopen it with `gitmem task update {task.id} --status open`.",
            )
        return task


def _to_hand_back(chain: Sequence[Handoff]) -> Handoff | None:
    """Return the handoff that a hand-back would answer, passing over earlier hand-backs."""
    accepted = (each for each in reversed(chain) if each.status == "accepted")
    return next((each for each in accepted if not each.returns), None)
