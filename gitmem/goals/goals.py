"""The goal commands, as the API offers them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gitmem.checkpoints import goal_runs
from gitmem.checkpoints.checkpoints import Checkpoints
from gitmem.errors import GitmemError, InvalidError
from gitmem.frozen import frozen
from gitmem.goals import planning
from gitmem.goals.plans import Plan, read_plan
from gitmem.goals.runner import Options, Runner
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.goal import OVER, Attempt, Goal
from gitmem.records.ids import new_id
from gitmem.records.schema import Data
from gitmem.records.task import Task
from gitmem.records.thread import Check, Failure
from gitmem.store.transaction import Transaction
from gitmem.store.version import check_version
from gitmem.store.write import transact
from gitmem.tasks import approvals, claims, edits
from gitmem.tasks.goal_state import as_it_stands, as_they_stand
from gitmem.tasks.tasks import Tasks
from gitmem.workspace.workspace import Workspace

Version = int | str | None
Edit = Callable[[Transaction, Goal], Goal]


@frozen
class GoalProgress:
    """A goal, with what its task holds for it."""

    goal: Goal
    task: Task  # with its statuses as they are here
    checkpoints: Sequence[Checkpoint]
    unapproved: Sequence[Check]

    def to_json(self) -> Data:
        task = self.task.to_json()
        shared = ("steps", "requirements", "failures", "evidence")
        return (
            self.goal.to_json()
            | {name: task[name] for name in shared}
            | {"lease": task["claim"], "checkpoints": [each.id for each in self.checkpoints]}
            | {"progress": self.task.progress._asdict()}
            | {"unapproved": [check.verify for check in self.unapproved]}
        )


class Goals:
    """Creates, plans, runs and stops goals."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._store = workspace, workspace.catch_up()
        self._index = self._store.index

    def get(self, goal_id: str) -> Goal:
        """Return a goal, with its status as its task has it now."""
        return as_it_stands(self._store, self._index.resolve(Goal, goal_id))

    def course(self, goal_id: str) -> GoalProgress:
        """Return the goal with its task's steps, checkpoints and unapproved commands."""
        goal = self.get(goal_id)
        tasks = Tasks(self._workspace.catch_up(), use_captured=True)
        task = tasks.get(goal.task)
        checkpoints = self._index.select(Checkpoint, task=task.id, order=["sequence"])
        return GoalProgress(goal, tasks.assess(task)[0], checkpoints, tasks.unapproved(task.id))

    def create(
        self,
        title: str = "",
        *,
        objective: str = "",
        plan: str | None = None,
        task: str | None = None,
        max_attempts: int | None = None,
        max_replans: int | None = None,
        step_timeout: str | None = None,
        max_time: str | None = None,
    ) -> Goal:
        """Create a goal with a task of its own, or for an existing `task`.

        `plan` is the plan's text. Its title serves if no other is given.
        """
        read = None if plan is None else self._read(plan)
        limits = _limits(max_attempts, max_replans, step_timeout, max_time)
        change = partial(self._stage_goal, title, objective, read, task, limits)
        return self._approve_users_plan(transact(self._store, "goal.create", change), read)

    def plan(self, goal_id: str, plan: str, *, if_version: Version = None) -> Goal:
        """Replace the steps that are not done with this plan. An agent's waits for approval."""
        read = self._read(plan)
        edit = partial(self._stage_plan, read)
        return self._approve_users_plan(self._change("plan", goal_id, edit, if_version), read)

    def preview(
        self,
        title: str = "",
        *,
        objective: str = "",
        plan: str | None = None,
        task: str | None = None,
        **limits: int | str | None,
    ) -> GoalProgress:
        """Return what `create` would make of the same arguments, and write nothing."""
        read = None if plan is None else self._read(plan)
        change = partial(self._stage_goal, title, objective, read, task, _limits(**limits))
        return self._rehearse("goal.create", change)

    def preview_plan(self, goal_id: str, plan: str, *, if_version: Version = None) -> GoalProgress:
        """Return what `plan` would make of the same arguments, and write nothing."""
        edit = partial(self._stage_plan, self._read(plan))
        return self._rehearse("goal.plan", partial(self._stage_edit, goal_id, edit, if_version, ""))

    def approve(self, goal_id: str, *, if_version: Version = None) -> Goal:
        """Adopt the proposed plan, and let all of the goal's commands run on this machine."""
        edits.require_user(self._store, "approve a plan")
        commands: list[str] = []

        def edit(tx: Transaction, goal: Goal) -> Goal:
            goal, task = planning.adopt(tx, goal, keep_users=False)
            commands[:] = (check.verify for check in task.checks)
            return _reopened(goal) if goal.status == "waiting" else goal

        goal = self._change("approve", goal_id, edit, if_version)
        approvals.approve(self._store, commands)
        return goal

    def reject(self, goal_id: str, *, reason: str = "", if_version: Version = None) -> Goal:
        """Turn down the proposed plan. The next one is written with that in view."""
        edits.require_user(self._store, "reject a plan")

        def edit(tx: Transaction, goal: Goal) -> Goal:
            if not goal.proposed_plan:
                raise GitmemError(
                    f"{goal.id} has no proposed plan.", f"See `gitmem show {goal.id}`."
                )
            task = self._index.resolve(Task, goal.task)
            titles = "; ".join(step.title for step in goal.proposed_plan)
            rejection = Failure(id=new_id("i"), text=f"A rejected plan: {titles}")
            rejection = replace(
                rejection, type="dead-end", reason=reason, by=tx.actor.name, at=tx.now
            )
            edits.put(tx, task, replace(task, failures=(*task.failures, rejection)), reason)
            return _reopened(planning.without_proposal(goal), reset_limits=True)

        return self._change("reject", goal_id, edit, if_version, reason)

    def run(
        self,
        goal_id: str,
        *,
        agent: str = "",
        sync: bool = False,
        force: bool = False,
        auto_approve: bool = False,
        restore: bool = True,
        reflect: bool = True,
    ) -> Goal:
        """Drive the goal until it is done, waiting, paused or cancelled, and return it.

        Progress is reported through notices.
        """
        if auto_approve:
            edits.require_user(self._store, "approve plans in advance")
        options = Options(agent, sync, force, auto_approve, restore, reflect)
        return Runner(self._workspace, self.get(goal_id), options).run()

    def pause(self, goal_id: str, *, reason: str = "", if_version: Version = None) -> Goal:
        """Pause the goal. A runner here stops at once, and one elsewhere when it next syncs."""

        def edit(tx: Transaction, goal: Goal) -> Goal:
            return replace(goal, status="paused")

        goal_runs.recover(self._store)
        return self._change("pause", goal_id, edit, if_version, reason)

    def resume(
        self,
        goal_id: str,
        *,
        reason: str = "",
        max_attempts: int | None = None,
        max_replans: int | None = None,
        step_timeout: str | None = None,
        max_time: str | None = None,
        if_version: Version = None,
    ) -> Goal:
        """Let a paused or waiting goal run again, with its limits whole."""
        edits.require_user(self._store, "resume a goal")
        limits = _limits(max_attempts, max_replans, step_timeout, max_time)
        stopped = self.get(goal_id)
        check_version(stopped, if_version)
        run = goal_runs.Run(self._store, stopped)
        saved = ""
        has_work = stopped.checkpoint in Checkpoints(self._store).here() and not run.is_alive()
        if (
            has_work
            and stopped.status not in OVER
            and run.recall().get("branch") == self._store.repo.location.head()[0]
        ):
            saved = run.save(self._store, "As its operator left it")

        def edit(tx: Transaction, goal: Goal) -> Goal:
            goal = replace(goal, checkpoint=saved or goal.checkpoint, **limits)
            return _reopened(goal, reset_limits=True)

        return self._change("resume", goal_id, edit, if_version, reason)

    def cancel(self, goal_id: str, *, reason: str = "", if_version: Version = None) -> Goal:
        """Cancel the goal and its task. The working tree stays as it is."""

        def edit(tx: Transaction, goal: Goal) -> Goal:
            if goal.created_by != tx.actor.name:
                edits.require_user(self._store, "cancel someone else's goal")
            if (task := self._index.find(Task, goal.task)) and not task.finished:
                claims.check_may_move(tx, task, None)
                tx.put(replace(task, status="cancelled", claim=None), reason=reason)
            return replace(goal, status="cancelled", waiting_for="")

        return self._change("cancel", goal_id, edit, if_version, reason)

    def list(self, *, all: bool = False, limit: int = 0) -> Sequence[Goal]:
        """Return the goals that are not over, or with `all` every one, oldest first."""
        status = None if all else ("open", "active", "waiting", "paused")
        stored = self._index.select(Goal, status=status, order=["created"])
        found = [g for g in as_they_stand(self._store, stored) if all or g.status not in OVER]
        return found[: limit or None]

    def _read(self, text: str) -> Plan:
        plan = read_plan(text, self._store.actor.name)
        for remark in plan.remarks:
            self._store.notify(remark)
        return plan

    def _stage_goal(
        self,
        title: str,
        objective: str,
        plan: Plan | None,
        task: str | None,
        limits: dict[str, Any],
        tx: Transaction,
    ) -> Goal:
        if task is None:
            title = title or (plan.title if plan else "")
            work = tx.put(Task(id=new_id(Task.prefix), title=title, objective=objective))
        elif (work := self._index.resolve(Task, task)).finished:
            raise GitmemError(f"{work.id} is {work.status}.", "Reopen it first.")
        for other in self._index.select(Goal, task=work.id):
            if other.status not in OVER:
                raise GitmemError(f"{work.id} has the goal {other.id}.", "Run that one.")
        goal = Goal(id=new_id(Goal.prefix), title=title or work.title, task=work.id, **limits)
        done = (step for step in work.steps if work.state_of(step) == "verified")
        before = tuple(Attempt(id=step.id, step=step.id, result="passed") for step in done)
        goal = replace(goal, objective=objective or work.objective, attempts=before)
        return tx.put(planning.with_plan(tx, goal, work, plan) if plan else goal)

    def _stage_plan(self, plan: Plan, tx: Transaction, goal: Goal) -> Goal:
        goal = planning.with_plan(tx, goal, self._index.resolve(Task, goal.task), plan)
        return _reopened(goal, reset_limits=True) if tx.actor.is_user else goal

    def _rehearse(self, op: str, change: Callable[[Transaction], Goal]) -> GoalProgress:
        """Return the goal as a change would leave it, from a transaction that is not published."""
        tx = Transaction(self._store, op, self._store.tip())
        tx.see_private_side()
        goal = change(tx)
        task = tx.get(Task, goal.task)
        assert task
        for notice in tx.all_notices():
            self._store.notify(notice)
        return GoalProgress(goal, task, (), ())

    def _approve_users_plan(self, goal: Goal, plan: Plan | None) -> Goal:
        """Let a plan's commands run on this machine if a user wrote it, and return the goal."""
        if plan and self._store.actor.is_user:
            approvals.approve(self._store, (c.verify for c in (*plan.steps, *plan.requirements)))
        return goal

    def _change(
        self,
        verb: str,
        goal_id: str,
        edit: Edit,
        if_version: Version,
        reason: str = "",
    ) -> Goal:
        change = partial(self._stage_edit, goal_id, edit, if_version, reason)
        return transact(self._store, f"goal.{verb}", change)

    def _stage_edit(
        self, goal_id: str, edit: Edit, if_version: Version, reason: str, tx: Transaction
    ) -> Goal:
        goal = self.get(goal_id)
        check_version(goal, if_version)
        if goal.status != self._index.resolve(Goal, goal.id).status and goal.status in OVER:
            raise InvalidError(
                f"{goal.id} is cancelled, because its task is.",
                f"To carry on, run `gitmem task update {goal.task} --status open`.",
            )
        if goal.status in OVER:
            raise InvalidError(f"{goal.id} is {goal.status}.", "Create a new goal.")
        return tx.put(edit(tx, goal), reason=reason)


def _reopened(goal: Goal, *, reset_limits: bool = False) -> Goal:
    status = "active" if goal.status == "active" else "open"
    round = goal.round + 1 if reset_limits else goal.round  # limits count within a round
    return replace(goal, status=status, waiting_for="", round=round)


def _limits(
    max_attempts: int | str | None = None,
    max_replans: int | str | None = None,
    step_timeout: int | str | None = None,
    max_time: int | str | None = None,
) -> dict[str, Any]:
    given = {
        "max_attempts": max_attempts,
        "max_replans": max_replans,
        "step_timeout": step_timeout,
        "max_time": max_time,
    }
    return {name: value for name, value in given.items() if value is not None}
