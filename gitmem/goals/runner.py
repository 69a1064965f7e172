"""Driving a goal until it is done, or needs its operator."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gitmem.admin.workspace import Workspace
from gitmem.errors import GitmemError
from gitmem.goals import closing, course, planning
from gitmem.goals.agents import Agent
from gitmem.goals.attempts import Attempts, Stopped
from gitmem.goals.course import Move
from gitmem.goals.lease import Lease
from gitmem.records.checkpoint import Handoff
from gitmem.records.goal import OVER, Goal
from gitmem.records.task import Task
from gitmem.store import receipts
from gitmem.work import approvals
from gitmem.work.checkpoints import Checkpoints
from gitmem.work.runs import AGENT_KEY, Run
from gitmem.work.tasks import Tasks

if TYPE_CHECKING:
    from gitmem.store.transaction import Transaction


@dataclass(frozen=True)
class Options:
    agent: str
    sync: bool
    force: bool
    auto_approve: bool
    restore: bool
    reflect: bool


class Runner:
    def __init__(self, workspace: Workspace, goal: Goal, options: Options) -> None:
        self._workspace, self._options, self._id = workspace, options, goal.id
        self._callers = workspace.store
        self._agent = Agent.named(options.agent or self._callers.repo.config().get(AGENT_KEY))
        # What it writes for the agent has an agent's standing, whoever started it.
        self._store = self._callers.acting_as(self._agent.actor)
        self._run = Run(self._store, goal)
        self._lease = Lease(self._store, goal, self._run, must_sync=options.sync)

    def run(self) -> Goal:
        receipts.insist_on_caller()
        self._store.repo.require_worktree()
        with self._run.held() as lock:
            self._lease.sync(insist=True)
            if (goal := self._goal()).status == "done":
                return goal
            self._refuse_if_stopped(goal)
            attempts = Attempts(
                self._workspace, self._store, self._agent, self._run, lock, self._goes_on
            )
            if self._task().status == "done":
                return self._close(attempts)
            try:
                self._lease.take(force=self._options.force)
                self._restore()
                why = self._drive(attempts)
            except (Stopped, KeyboardInterrupt) as stop:
                return self._stop("paused" if isinstance(stop, KeyboardInterrupt) else "")
            except GitmemError as error:
                with suppress(GitmemError):
                    self._stop("waiting", error.cause, save=False)
                raise
            return self._stop("waiting", why) if why else self._close(attempts)

    def _drive(self, attempts: Attempts) -> str:
        """Returns what it waits for. With nothing, the task is done."""
        while self._goes_on():
            if self._options.auto_approve:
                self._approve(attempts.planned)
            goal, task = self._goal(), self._task()
            if goal.proposed_plan or approvals.lacking(
                self._store, task, task.checks, by_user=True
            ):
                what = "An agent's plan" if goal.proposed_plan else "A rule's command"
                return f"{what} needs approval. Read it, and run `gitmem goal approve {goal.id}`."
            move = course.next_move(goal, task)
            if move.action == "finish":
                move = self._finish(attempts, task)
            if move.action in ("wait", "done"):
                return move.why
            if move.action != "again":
                attempts.make(goal, move)
                self._lease.sync()
        raise Stopped

    def _finish(self, attempts: Attempts, task: Task) -> Move:
        """A later step may have broken an earlier one, so all are verified on the last tree."""
        self._store.notify("Verifying every rule on the final tree.")
        found = attempts.verify(task, task.checks)
        if not found.passed:
            return Move("again")
        if aged := [check.title for check in found.task.checks if check.status == "outdated"]:
            return Move(
                "wait", why=f"The rules change tracked files, so {aged[0]!r} cannot stay verified."
            )
        if lacking := found.task.unsettled():
            return course.wait_for_sign_off(found.task, lacking)
        self._run.save(self._store, "The goal is done")
        Tasks(self._store).done(
            task.id, reason=f"The goal {self._id} is done.", token=self._lease.token
        )
        return Move("done")

    def _close(self, attempts: Attempts) -> Goal:
        answer, goal = "", self._goal()
        attempts.goes_on = lambda: self._goal().status not in ("paused", *OVER)
        if self._options.reflect:
            self._store.notify(f"Reflecting: {self._agent.name} is at work.")
            with suppress(Stopped, GitmemError, KeyboardInterrupt):
                answer = attempts.ask(goal, Move("reflect")).output
        reflection = closing.reflection_from(answer, self._store, goal, self._task())

        def change(tx: Transaction) -> Goal:
            now = replace(self._goal(), status="done", waiting_for="")
            now = replace(now, reflections=(*now.reflections, replace(reflection, at=tx.now)))
            return tx.put(closing.with_report(now, self._task(), tx.now))

        return self._ended(self._store.write("goal.done", change))

    def _stop(self, status: str, why: str = "", *, save: bool = True) -> Goal:
        """With no status, the goal has been given one by someone else."""
        claim = self._task().claim
        is_held = bool(claim and claim.token == self._lease.token)
        if not is_held and self._goal().status not in ("paused", *OVER):
            self._run.note(token="")
            raise self._lease.lost()
        checkpoint = self._run.save(self._store, "Where the run stopped") if save else ""

        def change(tx: Transaction) -> Goal:
            goal = self._run.release(tx, self._goal(), self._lease.token, checkpoint)
            if status and goal.status == "active":
                goal = replace(goal, status=status, waiting_for=why)
            return tx.put(closing.with_report(goal, self._task(), tx.now), reason=why)

        return self._ended(self._store.write("goal.stop", change))

    def _ended(self, goal: Goal) -> Goal:
        self._run.note(token="")
        self._lease.sync()
        return goal

    def _restore(self) -> None:
        """The work that a runner left in another clone or worktree."""
        goal, known = self._goal(), self._run.recall()
        order = ["-task_version", "-created"]
        found = self._store.index.select(Handoff, task=goal.task, order=order, limit=1)
        here = str(self._store.repo.location.worktree)
        if found and (known.get("handoff"), known.get("restored")) != (found[0].id, here):
            if self._options.restore and found[0].status == "open":
                restored = Checkpoints(self._store).restore(found[0].checkpoint)
                saved = restored.saved and f" Your own changes are in {restored.saved}."
                self._store.notify(f"Restored the work of {found[0].id}.{saved}")
            elif found[0].snapshot and self._options.restore:
                command = f"gitmem checkpoint restore {found[0].checkpoint}"
                self._store.notify(f"{found[0].id} is {found[0].status}; `{command}` has its work.")
            self._run.note(handoff=found[0].id, saved="")
        self._run.note(worktree=here, restored=here, branch=self._store.repo.location.head()[0])

    def _approve(self, planned: set[str]) -> None:
        """Only what an agent wrote during this run, and never in place of a user's rule."""

        def change(tx: Transaction) -> None:
            planning.adopt(tx, self._goal(), keep_users=True)
            adopted = replace(self._goal(), proposed_plan=(), proposed_requirements=())
            tx.put(adopted, reason="approved in advance")

        goal = self._goal()
        proposed = (*goal.proposed_plan, *goal.proposed_requirements)
        if proposed and {check.id for check in proposed} <= planned:
            self._callers.write("goal.approve", change)
            approvals.approve(self._store, (check.verify for check in proposed))

    def _refuse_if_stopped(self, goal: Goal) -> None:
        if goal.status == "paused":
            raise GitmemError(f"{goal.id} is paused.", f"Run `gitmem goal resume {goal.id}` first.")
        if "cancelled" in (goal.status, self._task().status):
            raise GitmemError(f"{goal.id} or its task is cancelled.", "Create a new goal.")

    def _goes_on(self) -> bool:
        return self._lease.is_held() and self._goal().status not in ("paused", *OVER)

    def _goal(self) -> Goal:
        return self._store.index.resolve(Goal, self._id)

    def _task(self) -> Task:
        return self._store.index.resolve(Task, self._goal().task)
