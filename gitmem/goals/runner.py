"""Driving a goal until it is done, or needs its operator."""

from contextlib import suppress
from dataclasses import replace

from gitmem.checkpoints.checkpoints import Checkpoints
from gitmem.checkpoints.goal_runs import AGENT_KEY, Run
from gitmem.errors import GitmemError
from gitmem.frozen import frozen
from gitmem.git.tree_id import working_tree
from gitmem.goals import planning, work_done
from gitmem.goals.agents import Agent
from gitmem.goals.attempts import Attempts, Stopped
from gitmem.goals.lease import Lease
from gitmem.goals.reflection import reflection_from
from gitmem.goals.reports import with_report
from gitmem.local import receipts
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.goal import OVER, Goal
from gitmem.records.task import Task
from gitmem.store.transaction import Transaction
from gitmem.store.write import transact
from gitmem.tasks import approvals, rules
from gitmem.tasks.goal_state import approval_needed
from gitmem.tasks.next_move import Move, next_move, wait_for_sign_off
from gitmem.workspace.workspace import Workspace


@frozen
class Options:
    """The options of `gitmem goal run`."""

    agent: str
    sync: bool
    force: bool
    auto_approve: bool
    restore: bool
    reflect: bool


class Runner:
    """Drives one goal with one agent, while it holds the goal's lease."""

    def __init__(self, workspace: Workspace, goal: Goal, options: Options) -> None:
        self._workspace, self._options, self._id = workspace, options, goal.id
        self._callers_store = workspace.store
        self._agent = Agent.named(options.agent or self._callers_store.repo.config().get(AGENT_KEY))
        # What it writes for the agent has an agent's standing, whoever started it.
        self._store = self._callers_store.acting_as(self._agent.actor)
        self._run = Run(self._store, goal)
        self._lease = Lease(self._store, goal, self._run, must_sync=options.sync)

    def run(self) -> Goal:
        """Take the lease, restore the work, make attempts, and return the goal as it ends up."""
        receipts.require_own_process()
        self._store.repo.require_worktree()
        with self._run.held() as lock:
            self._lease.sync(required=True)
            if (goal := self._goal()).status == "done":
                return goal
            self._refuse_if_stopped(goal)
            attempts = Attempts(
                self._workspace, self._store, self._agent, self._run, lock, self._check_in
            )
            if self._task().status == "done":
                return self._reflect_and_close(attempts)
            has_work = False  # until then, the files here are not the goal's to save
            try:
                self._lease.take(force=self._options.force)
                self._mark_unproven_steps()
                self._restore_work()
                has_work = True
                why = self._drive(attempts)
            except KeyboardInterrupt:
                return self._stop("paused", save=has_work)
            except Stopped:
                is_done = self._task().status == "done" and self._goal().status not in OVER
                return self._reflect_and_close(attempts) if is_done else self._stop("")
            except GitmemError as error:
                with suppress(GitmemError):
                    self._stop("waiting", error.cause, save=has_work)
                raise
            return self._stop("waiting", why) if why else self._reflect_and_close(attempts)

    def _drive(self, attempts: Attempts) -> str:
        """Make attempts until the goal must wait, and return why. With "", its task is done."""
        while True:
            self._check_in()
            if self._options.auto_approve:
                self._auto_approve(attempts.planned)
            goal, task = self._goal(), self._task()
            if request := approval_needed(self._store, goal, task):
                return request
            move = next_move(goal, task)
            if move.action == "finish":
                move = self._verify_and_finish(attempts, task)
            if move.action in ("wait", "done"):
                return move.why
            if move.action != "again":
                attempts.make(goal, move)
                self._lease.sync()

    def _verify_and_finish(self, attempts: Attempts, task: Task) -> Move:
        """Run every rule on the final tree and, if all pass, mark the task as done.

        A later step may have broken an earlier one.
        """
        self._store.notify("Verifying every rule on the final tree.")
        for _ in range(2):  # a formatter changes the files only the first time
            found = attempts.verify(task, task.checks)
            outdated = [each for each in found.results if each.outcome == "outdated"]
            if not outdated:
                break
        if any(each.outcome == "failed" for each in found.results):
            return Move("again")
        if outdated:
            return Move("wait", why=f"The rules cannot all be verified: {outdated[0].detail}.")
        if lacking := found.task.unsettled():
            return wait_for_sign_off(self._goal(), found.task, lacking)
        saved = self._run.save(self._store, "The goal is done")

        def change(tx: Transaction) -> None:
            old = self._task()
            done = replace(old, status="done", resolution=f"The goal {self._id} is done.")
            tx.put(rules.checked(tx, old, done, self._lease.token), "task.done")
            tx.put(replace(self._goal(), checkpoint=saved))

        transact(self._store, "goal.verified", change)
        return Move("done")

    def _reflect_and_close(self, attempts: Attempts) -> Goal:
        goal = self._goal()
        repo = self._store.repo
        attempts.check_in = self._refuse_if_halted
        answer = ""
        if self._options.reflect:
            self._store.notify(f"Reflecting: {self._agent.name} is at work.")
            before = working_tree(repo).id
            with suppress(Stopped, GitmemError, KeyboardInterrupt):
                answer = attempts.ask(goal, Move("reflect")).output
            if working_tree(repo).id != before:  # it may be the user's doing, so it stays
                self._store.notify(
                    "Files changed during the reflection, so the evidence is outdated. "
                    f"`gitmem checkpoint diff {goal.checkpoint}` shows how."
                )
        reflection = reflection_from(answer, self._store, goal, self._task())

        def change(tx: Transaction) -> Goal:
            now = replace(self._goal(), status="done", waiting_for="")
            now = replace(now, reflections=(*now.reflections, replace(reflection, at=tx.now)))
            return tx.put(with_report(now, self._task(), tx.now))

        return self._end_run(transact(self._store, "goal.done", change))

    def _stop(self, status: str, why: str = "", *, save: bool = True) -> Goal:
        """Save the work, free the lease and write a report.

        `status` is empty if someone else has given the goal one.
        """
        claim = self._task().claim
        is_held = bool(claim and claim.token == self._lease.token)
        if self._task().status == "cancelled":
            status = "cancelled"
        if not is_held and status != "cancelled" and self._goal().status not in ("paused", *OVER):
            self._run.note(token="")
            raise self._lease.lost()
        checkpoint = ""
        if save:
            self._mark_unproven_steps()
            checkpoint = self._run.save(self._store, "Where the run stopped")

        def change(tx: Transaction) -> Goal:
            goal = self._run.release(tx, self._goal(), self._lease.token, checkpoint)
            if status and goal.status in ("open", "active"):
                goal = replace(goal, status=status, waiting_for=why)
            return tx.put(with_report(goal, self._task(), tx.now), reason=why)

        return self._end_run(transact(self._store, "goal.stop", change))

    def _mark_unproven_steps(self) -> None:
        """Note how an attempt that was cut short left the files, and mark the unproven steps."""
        self._run.end_cut_attempt(self._store)
        transact(
            self._store,
            "goal.attempt",
            lambda tx: work_done.mark_steps(tx, self._goal()),
            repeatable=True,
        )

    def _end_run(self, goal: Goal) -> Goal:
        self._run.note(token="")
        self._lease.sync()
        return goal

    def _restore_work(self) -> None:
        """Bring in the work that a runner left in another clone or worktree."""
        store, goal, checkpoints = self._store, self._goal(), Checkpoints(self._store)
        if clash := next((c for c in goal.conflicts if c.field == "checkpoint"), None):
            raise GitmemError(
                f"Two runners worked on {goal.id} apart: {goal.checkpoint} and {clash.value}.",
                f"Choose one with `gitmem conflicts resolve {clash.id} --take current|other`.",
            )
        latest = store.index.find(Checkpoint, goal.checkpoint)
        if latest and self._options.restore and latest.id not in checkpoints.here():
            try:
                restored = checkpoints.carry_on_from(latest)
            except GitmemError as error:
                hint = f"{error.hint} --no-restore goes on with the files that are here."
                raise GitmemError(f"The goal's work is not here. {error.cause}", hint) from None
            moved = f", on {restored.branch or 'a detached HEAD'}" if restored.moved else ""
            saved = f"Your own changes are in {restored.saved}." if restored.saved else ""
            store.notify(
                " ".join(filter(None, (f"Restored {latest.id}{moved}.", restored.note, saved)))
            )
            if paths := ", ".join((*restored.left_out, *restored.pointers)[:10]):
                store.notify(f"The content of these did not travel with it: {paths}.")
            if paths := ", ".join(restored.conflicts[:10]):
                raise GitmemError(
                    f"The goal's work clashes with commits here, in {paths}.",
                    "Resolve the conflict markers, and run it again.",
                )
        location = store.repo.location
        self._run.note(worktree=str(location.worktree), branch=location.head()[0])

    def _auto_approve(self, planned: set[str]) -> None:
        """Approve a plan that the agent wrote in this run, but never in place of a user's rule."""

        def change(tx: Transaction) -> None:
            adopted, _ = planning.adopt(tx, self._goal(), keep_users=True)
            tx.put(adopted, reason="approved in advance")

        goal = self._goal()
        proposed = (*goal.proposed_plan, *goal.proposed_requirements)
        if proposed and {check.id for check in proposed} <= planned:
            transact(self._callers_store, "goal.approve", change)
            approvals.approve(self._store, (check.verify for check in proposed))

    def _refuse_if_stopped(self, goal: Goal) -> None:
        if goal.status == "paused":
            raise GitmemError(f"{goal.id} is paused.", f"Run `gitmem goal resume {goal.id}` first.")
        if "cancelled" in (goal.status, self._task().status):
            raise GitmemError(f"{goal.id} or its task is cancelled.", "Create a new goal.")

    def _check_in(self) -> None:
        if not self._lease.is_held():
            raise Stopped
        self._refuse_if_halted()

    def _refuse_if_halted(self) -> None:
        if self._goal().status in ("paused", *OVER):
            raise Stopped

    def _goal(self) -> Goal:
        return self._store.index.resolve(Goal, self._id)

    def _task(self) -> Task:
        return self._store.index.resolve(Task, self._goal().task)
