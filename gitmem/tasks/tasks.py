"""Creating, changing, claiming, verifying and finding tasks."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from gitmem.errors import ClaimError, GitmemError, InvalidError, NotFoundError
from gitmem.lone_strings import takes_lone_strings
from gitmem.records import values
from gitmem.records.checkpoint import Handoff
from gitmem.records.goal import Goal
from gitmem.records.ids import new_id
from gitmem.records.task import UNFINISHED, Comment, Task
from gitmem.records.thread import Check, Failure
from gitmem.store.store import Store
from gitmem.store.version import check_version
from gitmem.store.write import transact
from gitmem.tasks import claims, edits, holders, holds, people
from gitmem.tasks.blockers import with_blockers
from gitmem.tasks.decisions import Decisions
from gitmem.tasks.edits import Guards
from gitmem.tasks.progress import Progress
from gitmem.text import times

if TYPE_CHECKING:
    from gitmem.store.transaction import Transaction
    from gitmem.tasks.checks import Checks
    from gitmem.tasks.verification import Verification

ORDER = ("priority", "created")


@takes_lone_strings
class Tasks:
    """The project's tasks. A method that writes returns the task as stored.

    With `use_captured`, a command that an agent saw pass on these same files is evidence.
    """

    def __init__(self, store: Store, *, use_captured: bool = False) -> None:
        self._store = store
        self._index = store.index
        self._use_captured = use_captured

    def get(self, task_id: str) -> Task:
        """Return a task as it is stored, by its id, a unique prefix of that, or its goal's id."""
        return edits.task_named(self._store, task_id)

    def create(
        self,
        title: str,
        *,
        objective: str = "",
        priority: int = 2,
        type: str = "",
        labels: Sequence[str] = (),
        assignee: str = "",
        parent: str = "",
        after: Sequence[str] = (),
        next_action: str = "",
    ) -> Task:
        """Create an open task. `after` names the tasks that it waits for."""

        def change(tx: Transaction) -> Task:
            task = Task(
                id=new_id(Task.prefix),
                title=title,
                objective=objective,
                priority=priority,
                type=type,
                labels=tuple(labels),
                assignee=assignee,
                parent=parent and self.get(parent).id,
                after=tuple(self.get(other).id for other in after),
                next_action=next_action,
            )
            return tx.put(task)  # nothing points at a new task, so it cannot close a cycle

        return transact(self._store, "task.create", change)

    def update(
        self,
        task_id: str,
        *,
        title: str | None = None,
        objective: str | None = None,
        priority: int | None = None,
        status: str | None = None,
        type: str | None = None,
        assignee: str | None = None,
        parent: str | None = None,
        next_action: str | None = None,
        hold: str | None = None,
        hold_until: str | None = None,
        add_labels: Sequence[str] = (),
        remove_labels: Sequence[str] = (),
        add_after: Sequence[str] = (),
        remove_after: Sequence[str] = (),
        comment: str | None = None,
        link_commits: bool = True,
        reason: str = "",
        if_version: int | str | None = None,
        token: str | None = None,
    ) -> Task:
        """Change a task's fields. None leaves a field as it is, and an empty string clears it.

        `hold` is a reason to keep it from being ready, and `hold_until` a time or a duration.
        A task that is made active gets this worktree's next commits, unless not `link_commits`.
        """
        given: dict[str, Any] = {
            "title": title,
            "objective": objective,
            "priority": priority,
            "status": status and status.lower(),
            "type": type,
            "assignee": assignee,
            "next_action": next_action,
        }

        def edit(tx: Transaction, task: Task) -> Task:
            fields = {name: value for name, value in given.items() if value is not None}
            fields |= holds.changed_fields(task, hold, hold_until, tx.now)
            if parent is not None:
                fields["parent"] = parent and self.get(parent).id
            if comment is not None:
                added = Comment(id=new_id("i"), by=tx.actor.name, at=tx.now, text=comment)
                fields["comments"] = (*task.comments, added)
            # A full id is taken as it is: the task that it named may have been deleted.
            dropped = [name if name in task.after else self.get(name).id for name in remove_after]
            after = _added_and_removed(
                task.after, [self.get(name).id for name in add_after], dropped
            )
            labels = _added_and_removed(task.labels, add_labels, remove_labels)
            return replace(task, labels=labels, after=after, **fields)

        use_captured = self._use_captured and given["status"] == "done"
        guards = Guards(reason=reason, if_version=if_version, token=token)
        task = edits.change(
            self._store, "task.update", task_id, edit, use_captured=use_captured, **guards
        )
        if status and task.status != "active":
            claims.focus(self._store, task, on=False)
        elif status and link_commits:
            claims.focus(self._store, task)
            self._store.notify(f"Commits in this worktree are now linked to {task.id}.")
        return task

    def done(
        self,
        task_id: str,
        *,
        reason: str = "",
        force: bool = False,
        if_version: int | str | None = None,
        token: str | None = None,
    ) -> Task:
        """Finish a task.

        That is refused while a check is not verified on this working tree, unless a user forces it.
        """
        if force:
            edits.require_user(self._store, "finish a task that is not verified")
            if not reason.strip():
                raise InvalidError("An override needs its reason.", "Give one with -m.")

        def edit(tx: Transaction, task: Task) -> Task:
            if force and Progress(self._store).of(task).unsettled():
                task = replace(task, override=reason)
            return replace(task, status="done", resolution=reason or task.resolution)

        guards = Guards(reason=reason, if_version=if_version, token=token)
        return edits.change(
            self._store, "task.done", task_id, edit, use_captured=self._use_captured, **guards
        )

    def reopen(self, task_id: str, **guards: Unpack[Guards]) -> Task:
        """Make a task that is done, cancelled or paused open again."""

        def edit(tx: Transaction, task: Task) -> Task:
            if task.status in ("open", "active"):
                raise GitmemError(f"{task.id} is {task.status} already.", "Nothing was written.")
            return replace(task, status="open")

        return edits.change(self._store, "task.update", task_id, edit, **guards)

    def claim(
        self,
        task_id: str,
        *,
        ttl: str | None = None,
        force: bool = False,
        if_version: int | str | None = None,
    ) -> Task:
        """Take the task, and any handoff of it. Raises ClaimError while a claim stands.

        A claim whose session is over needs no `force`. Nor does the caller's own from before a
        restart or a compaction. Any other claim of its own refuses it too, so that two copies of
        one agent cannot both win. `renew` extends a claim.
        """

        def change(tx: Transaction) -> Task:
            task = self.get(task_id)
            check_version(task, if_version)
            if task.finished:
                raise GitmemError(
                    f"{task.id} is {task.status}.",
                    f"Reopen it with `gitmem task update {task.id} --status open`.",
                )
            return self._take(tx, task, ttl, force=force)

        return self._start_on(transact(self._store, "task.claim", change))

    def claim_next(self, *, label: str | None = None, ttl: str | None = None) -> Task:
        """Take the first ready task that is meant for nobody else. No two callers get the same."""
        own = people.names_of(self._store) | {""}

        def change(tx: Transaction) -> Task:
            of_goals = {goal.task for goal in self._index.select(Goal)}
            for task in self.ready(label=label, delegations=True):
                if people.plain(task.assignee) in own and task.id not in of_goals:
                    return self._take(tx, task, ttl)
            raise NotFoundError("No task is ready for you.", "`gitmem task list` shows the rest.")

        return self._start_on(transact(self._store, "task.claim", change))

    def renew(self, task_id: str, *, ttl: str | None = None, token: str | None = None) -> Task:
        """Extend the caller's claim, even an expired one that nobody else has taken."""

        def change(tx: Transaction) -> Task:
            task = self.get(task_id)
            if not claims.is_mine(tx, task, token) or not task.claim or task.finished:
                raise ClaimError(
                    f"You hold no claim on {task.id}.",
                    f"Pass the claim's --token, or run `gitmem task claim {task.id}`.",
                )
            return tx.put(replace(task, claim=claims.renewed(task.claim, tx.now, ttl)), None)

        return transact(self._store, "task.renew", change)

    def release(
        self,
        task_id: str,
        *,
        reason: str = "",
        token: str | None = None,
        if_version: int | str | None = None,
    ) -> Task:
        """Give the task back, so that it is ready for someone else."""

        def edit(tx: Transaction, task: Task) -> Task:
            return replace(
                task, claim=None, status="open" if task.status == "active" else task.status
            )

        task = edits.change(
            self._store,
            "task.release",
            task_id,
            edit,
            reason=reason,
            token=token,
            if_version=if_version,
        )
        claims.focus(self._store, task, on=False)
        return task

    def active(self) -> Task | None:
        """Return the task that commits in this worktree are linked to."""
        task = claims.active_task(self._store, self._store.actor)
        return task and holders.with_holders(self._store, [task])[0]

    def claimed(self) -> list[Task]:
        """Return the tasks that have a claim, with their holders."""
        return [task for task in self.list(status=["active"], all=True) if task.claim]

    def blockers(self, task: Task) -> list[str]:
        """Return the ids of the unfinished tasks that this one waits for."""
        (found,) = with_blockers(self._store, [task])
        return [name for name in found.blocker_ids if name in task.after]

    def ready(
        self, *, label: str | None = None, limit: int = 0, delegations: bool = False
    ) -> list[Task]:
        """Return the tasks that wait for nothing, and are open or have a claim that is over."""
        where = readiness(self._store)
        where.update(labels=label, delegated_by=None if delegations else False)
        found = self._index.select(Task, order=ORDER, limit=limit, **where)
        return holders.with_holders(self._store, found)

    def list(
        self,
        *,
        all: bool = False,
        status: Sequence[str] = (),
        label: str | None = None,
        assignee: str | None = None,
        parent: str | None = None,
        priority: int | None = None,
        limit: int = 0,
    ) -> Sequence[Task]:
        """Return the unfinished tasks, or `all`, the most urgent first.

        Delegations are left out, unless you ask for `all` or for an assignee's.
        """
        found = self._index.select(
            Task,
            status=status or (None if all else UNFINISHED),
            labels=label,
            assignee=assignee,
            parent=parent and self.get(parent).id,
            priority=priority,
            delegated_by=None if all or assignee else False,
            order=ORDER,
            limit=limit,
        )
        return with_blockers(self._store, holders.with_holders(self._store, found))

    @property
    def steps(self) -> Checks:
        """Add, change and sign off a task's steps."""
        from gitmem.tasks.checks import Checks  # listing tasks must start quickly

        return Checks(self._store, "steps")

    @property
    def requirements(self) -> Checks:
        """Add, change and sign off a task's requirements."""
        from gitmem.tasks.checks import Checks  # listing tasks must start quickly

        return Checks(self._store, "requirements")

    @property
    def decisions(self) -> Decisions:
        """Record, confirm and reject a task's decisions."""
        return Decisions(self._store)

    def assess(self, *tasks: Task) -> Sequence[Task]:
        """Return the same tasks, with holders, blockers and each check's status here."""
        progress = Progress(self._store, use_captured=self._use_captured)
        held = holders.with_holders(self._store, map(progress.of, tasks))
        return with_blockers(self._store, held)

    def verify(
        self,
        task_id: str,
        *,
        steps: Sequence[str | int] = (),
        requirements: Sequence[str | int] = (),
        timeout: str = "",
        rerun: bool = False,
        if_version: int | str | None = None,
    ) -> Verification:
        """Run the rules of the named checks, or of all, and store what they show.

        Without `rerun`, a command that an agent saw pass on these same files is not run again.
        """
        from gitmem.tasks.verification import Verifier  # listing tasks must start quickly

        task = self.get(task_id)
        check_version(task, if_version)
        try:
            timeout = timeout and values.duration(timeout)
        except ValueError as error:
            raise InvalidError(f"timeout: {error}") from None
        named = [edits.pick(task.steps, name, "step", task.id) for name in steps]
        named += [edits.pick(task.requirements, n, "requirement", task.id) for n in requirements]
        verifier = Verifier(
            self._store, use_captured=self._use_captured and not rerun, timeout=timeout
        )
        return verifier.verify(task, [each for each in task.checks if each in named or not named])

    def unapproved(self, task_id: str) -> Sequence[Check]:
        """Return the checks whose commands no user of this clone has written or approved."""
        from gitmem.tasks.checks import unapproved_checks  # listing tasks must start quickly

        return unapproved_checks(self._store, self.get(task_id))

    def approve(self, task_id: str, *, if_version: int | str | None = None) -> Sequence[Check]:
        """Let the task's commands run here, exactly as they are, and return the checks affected."""
        from gitmem.tasks.checks import approve_checks  # listing tasks must start quickly

        edits.require_user(self._store, "approve a command")
        task = self.get(task_id)
        check_version(task, if_version)
        return approve_checks(self._store, task)

    def fail(
        self,
        task_id: str,
        text: str,
        *,
        dead_end: bool = False,
        step: str | int = "",
        **guards: Unpack[Guards],
    ) -> Task:
        """Record something that was tried and failed. `reason` is why it failed."""

        def edit(tx: Transaction, task: Task) -> Task:
            failure = Failure(
                id=new_id("i"),
                type="dead-end" if dead_end else "failure",
                text=text,
                reason=guards.get("reason", ""),
                step=edits.pick(task.steps, step, "step", task.id).id if step != "" else "",
                by=tx.actor.name,
                at=tx.now,
            )
            return replace(task, failures=(*task.failures, failure))

        return edits.change(self._store, "task.fail", task_id, edit, **guards)

    def join(self, task_id: str, name: str = "", **guards: Unpack[Guards]) -> Task:
        """Add a participant, by default the caller. A claim does too."""

        def edit(tx: Transaction, task: Task) -> Task:
            return people.with_participant(task, name or people.own_name(tx))

        return edits.change(self._store, "task.join", task_id, edit, **guards)

    def leave(self, task_id: str, name: str = "", **guards: Unpack[Guards]) -> Task:
        """Remove a participant, by default the caller."""
        names = {people.plain(name)} if name else people.names_of(self._store)

        def edit(tx: Transaction, task: Task) -> Task:
            kept = tuple(each for each in task.participants if people.plain(each) not in names)
            if kept == task.participants:
                raise NotFoundError(
                    f"{name or tx.actor.name} is not on {task.id}.", f"See `gitmem show {task.id}`."
                )
            return replace(task, participants=kept)

        return edits.change(self._store, "task.leave", task_id, edit, **guards)

    def delegate(self, task_id: str, title: str, to: str, *, objective: str = "") -> Task:
        """Create a subtask for `to`, which the default lists and its parent's page leave out."""
        if not to.strip():
            raise InvalidError("A delegation needs a receiver.", "Name one with --to.")

        def change(tx: Transaction) -> Task:
            parent = self.get(task_id)
            part = Task(id=new_id(Task.prefix), title=title, objective=objective, assignee=to)
            part = replace(part, parent=parent.id, priority=parent.priority)
            return tx.put(replace(part, delegated_by=people.own_name(tx)), related=(parent.id,))

        return transact(self._store, "task.delegate", change)

    def _take(self, tx: Transaction, task: Task, ttl: str | None, *, force: bool = False) -> Task:
        """Stage the task as claimed by the caller, and its open handoffs as accepted."""
        held = task.live_claim(tx.now)
        name = people.own_name(tx)
        claimed = replace(task, status="active", claim=claims.take(tx, task, ttl, force=force))
        reason = f"taken from {claims.describe(held)}" if held else ""
        claimed = tx.put(people.with_participant(claimed, name), reason=reason)
        for handoff in self._index.select(Handoff, task=task.id, status="open"):
            tx.put(replace(handoff, status="accepted", answered_by=name))
        return claimed

    def _start_on(self, task: Task) -> Task:
        """Make the task this worktree's active one, and warn if it still waits for others."""
        claims.focus(self._store, task)
        if blockers := self.blockers(task):
            self._store.notify(f"{task.id} still waits for {', '.join(blockers)}.")
        if hold := task.live_hold(times.now()):
            self._store.notify(f"{task.id} is {hold}")
        return holders.with_holders(self._store, [task])[0]


def readiness(store: Store) -> dict[str, Any]:
    """Return the index's conditions for a task that is ready now."""
    return {
        "status": ("open", "active"),
        "delegated_by": False,
        "free_at": (times.now(), json.dumps(holders.ended_claims(store))),
        "blocked": False,
    }


def _added_and_removed(
    members: tuple[str, ...], add: Sequence[str], remove: Sequence[str]
) -> tuple[str, ...]:
    return tuple(member for member in dict.fromkeys((*members, *add)) if member not in remove)
