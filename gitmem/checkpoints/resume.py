"""Gathering all that a fresh session needs to carry on."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from gitmem.checkpoints import commit_links, missing_work
from gitmem.checkpoints.checkpoints import Checkpoints, warn_of_killed_restore
from gitmem.checkpoints.drift import Drift, measure_drift
from gitmem.checkpoints.handoffs import Handoffs
from gitmem.checkpoints.own_work.beginning import with_beginning
from gitmem.checkpoints.own_work.resuming import ArrivedWork, arrived_work
from gitmem.checkpoints.recap import Recap, left_off, recap_of_session
from gitmem.checkpoints.recap_task import make_task
from gitmem.errors import GitmemError, InvalidError, NotFoundError
from gitmem.git.restore import Restored
from gitmem.records.checkpoint import Checkpoint, Handoff
from gitmem.records.goal import Goal
from gitmem.records.memory import BELIEVED, Memory
from gitmem.records.schema import Data
from gitmem.records.session import Session
from gitmem.records.task import Task
from gitmem.sessions.caller import session_of_caller
from gitmem.store.store import Store
from gitmem.tasks import claims, people
from gitmem.tasks.goal_state import as_they_stand
from gitmem.tasks.tasks import Tasks
from gitmem.text.phrases import count

_MAX_SHOWN = 10  # memories, and later checkpoints
_ON_PURPOSE = ("manual", "handoff")
_AUTOMATIC = ("commit", "turn", "compaction")


@dataclass
class Resumption:
    """A task, where its work was left, and how this checkout differs from that."""

    task: Task | None
    next_action: str
    handoff: Handoff | None
    checkpoint: Checkpoint | None  # the one that drift is measured from
    later_checkpoints: list[Checkpoint]  # the task's commits since then, newest first
    drift: Drift
    blockers: list[str]
    memories: list[Memory]  # learned while on this task
    other_handoffs: list[Handoff]
    restored: Restored | None
    own_work: ArrivedWork | None = None  # from another machine
    goal: Goal | None = None
    recap: Recap | None = None  # of the last session here, with or without a task

    def to_json(self) -> Data:
        return {
            "task": self.task and self.task.to_json(),
            "next_action": self.next_action,
            "handoff": self.handoff and self.handoff.to_json(),
            "checkpoint": self.checkpoint and self.checkpoint.to_json(),
            "later_checkpoints": [later.to_json() for later in self.later_checkpoints],
            "drift": asdict(self.drift),
            "blockers": self.blockers,
            "memories": [memory.to_json() for memory in self.memories],
            "other_handoffs": [handoff.to_json() for handoff in self.other_handoffs],
            "own_work": self.own_work and self.own_work.to_json(),
            "restored": self.restored and asdict(self.restored),
            "goal": self.goal and self.goal.to_json(),
            "recap": self.recap and self.recap.to_json(),
        }


def resume_with_recap(
    store: Store, name: str | None, *, restore: bool, as_task: bool
) -> Resumption:
    """Resume a task or a session, by default the likeliest, and add where the work was left.

    With `as_task`, the session's to-do list or plan first becomes the task.
    """
    is_session = bool(name and name.strip().lower().startswith(f"{Session.prefix}-"))
    if as_task and name and not is_session:
        raise InvalidError(
            f"{name!r} is not a session, so no task can be made of it.",
            "Give an id from `gitmem session list`, or none for the last session here.",
        )
    if not as_task and (arrived := arrived_work(store, name, restore=restore)):
        found = replace(resume(store, None, restore=False), own_work=arrived)
        if arrived.is_here:  # so the last session here is no longer where the work stands
            return replace(found, restored=arrived.taken_up.restored if arrived.taken_up else None)
        recap = left_off(store, session_of_caller(store), found.drift.uncommitted)
        return replace(found, recap=recap)
    task_id = None if is_session else name
    recap = recap_of_session(store, name) if name and is_session else None
    if as_task:
        recap = recap or left_off(store)  # an agent may want a task of its own list
        task_id = make_task(store, recap.work if recap else None).id
    found = resume(store, task_id, restore=restore)
    if not recap:  # after any restore, which changes what is uncommitted
        recap = left_off(store, session_of_caller(store), found.drift.uncommitted)
        recap = with_beginning(store, recap)
    return replace(found, recap=recap)


def resume(store: Store, task_id: str | None, *, restore: bool, focus: bool = True) -> Resumption:
    """Return what is needed to carry on with a task, and with `restore` bring back its work.

    Without `focus`, it never makes the task this worktree's active one.
    """
    index = store.index
    checkpoints = Checkpoints(store)
    waiting = Handoffs(store).waiting()
    task = Tasks(store).get(task_id) if task_id else _likeliest_task(store, waiting)
    checkpoint = _starting_point(store, checkpoints, task)
    task_ids = [task.id] if task else []
    handoffs = index.select(Handoff, task=task_ids, order=["-task_version", "-created"])
    handoff = next(iter(handoffs), None)
    commits = index.select(Checkpoint, task=task_ids, trigger="commit", order=["-sequence"])
    later = [found for found in commits if checkpoint and found.sequence > checkpoint.sequence]
    changed_later = commit_links.paths_of(later)
    latest = _latest(store, task, checkpoint)
    stranded = latest if latest and not _is_usable(checkpoints, latest) else None
    restored = None
    if restore:
        if latest and latest != checkpoint and not _was_handed_on_before(latest, handoff):
            _require_here(checkpoints, store, latest, checkpoint)
        if not checkpoint:
            raise NotFoundError(
                "There is no checkpoint to restore.",
                "Run `gitmem sync` if the work was handed off elsewhere.",
            )
        if not task and checkpoint.trigger != "handoff":
            _refuse_over_later_edits(store, checkpoint)
        restored = checkpoints.restore(checkpoint.id, carried_on=changed_later)
    else:
        warn_of_killed_restore(store)
    drift = measure_drift(store, task, checkpoint, handoff, changed_later)
    if stranded:
        drift.elsewhere = str(missing_work.snapshot_is_elsewhere(store, stranded))
        drift.restorable = drift.restorable and _was_handed_on_before(stranded, handoff)
    is_taken_up = task_id or restore or handoff in waiting
    if focus and task and not task.finished and is_taken_up:
        claims.focus(store, task)
    learned = index.ids(Memory, task=task_ids) | index.memories_naming(task_ids)
    memories = index.select(
        Memory, id=learned, status=BELIEVED, order=["-created"], limit=_MAX_SHOWN
    )
    here = Tasks(store, use_captured=True).assess(task)[0] if task else None
    return Resumption(
        task=here,
        next_action=_next_action(here, handoff),
        handoff=handoff,
        checkpoint=checkpoint,
        later_checkpoints=later[:_MAX_SHOWN],
        drift=drift,
        blockers=Tasks(store).blockers(task) if task else [],
        memories=memories,
        other_handoffs=[other for other in waiting if not task or other.task != task.id],
        restored=restored,
        goal=next(iter(as_they_stand(store, index.select(Goal, task=task_ids))), None),
    )


def _refuse_over_later_edits(store: Store, checkpoint: Checkpoint) -> None:
    """Raise if a checkpoint that nobody named would replace edits that were made after it.

    People run `resume --restore` on arriving at a machine, whether or not any work waits.
    """
    drift = measure_drift(store, None, checkpoint, None, set())
    later = {*drift.uncommitted, *drift.committed_since}
    if edited := [path for path in drift.unrestored if path in later]:
        more = f" and {count(len(edited) - 1, 'more file')}" if edited[1:] else ""
        raise GitmemError(
            "No work from another machine is waiting here, and the last checkpoint would replace "
            f"your changes to {edited[0]}{more}.",
            f"Nothing was changed. `gitmem checkpoint restore {checkpoint.id}` goes back to it.",
        )


def _next_action(task: Task | None, handoff: Handoff | None) -> str:
    """Return what someone said to do next, or else what the task's checks call for."""
    if task and task.next_action:
        return task.next_action
    if handoff and handoff.note:
        return handoff.note
    if not task or task.finished or not task.checks:
        return ""
    if step := next((each for each in task.steps if each.status in ("pending", "failed")), None):
        return f"Step {task.steps.index(step) + 1}: {step.title}"
    if any(each.is_automatic for each in task.unsettled()):
        return f"Run `gitmem task verify {task.id}`."
    return "Ask a user to sign off." if task.unsettled() else f"Run `gitmem task done {task.id}`."


def _likeliest_task(store: Store, waiting: list[Handoff]) -> Task | None:
    """Return this worktree's task, else one handed to this actor or anyone, else the latest."""
    index = store.index
    if task := claims.active_task(store, store.actor):
        return task
    if waiting:
        names = people.names_of(store)
        handoff = next((each for each in waiting if people.plain(each.to) in names), waiting[0])
        return index.find(Task, handoff.task)
    started = index.ids(Task, status="active")
    for checkpoint in index.select(Checkpoint, task=started, order=["-created"], limit=1):
        return index.find(Task, checkpoint.task)
    return next(iter(index.select(Task, status="active", order=["-updated"], limit=1)), None)


def _starting_point(store: Store, checkpoints: Checkpoints, task: Task | None) -> Checkpoint | None:
    """Return the latest checkpoint that someone took on purpose, else the latest automatic one.

    One whose snapshot stayed on another machine gives way to an earlier handoff or commit. With no
    task, nothing ever finishes a checkpoint, so it gives way to an agent's later work.
    """
    automatic = _newest(store, task, _AUTOMATIC)
    is_usable = partial(_is_usable, checkpoints)
    turns = (each for each in automatic if not task and each.snapshot and is_usable(each))
    since = next((each.created for each in turns), "")
    taken = [each for each in _newest(store, task, _ON_PURPOSE, since) if task or not each.task]
    return next(chain(filter(is_usable, taken), taken, filter(is_usable, automatic)), None)


def _latest(store: Store, task: Task | None, start: Checkpoint | None) -> Checkpoint | None:
    """Return where the work last stood, in any clone. With no task, only this person's counts."""
    me = None
    for found in _newest(store, task, (*_ON_PURPOSE, *_AUTOMATIC)):
        if task or found == start:
            return found
        me = me or "{} <{}>".format(*store.repo.config().identity())
        origin = missing_work.origin_of(store, found)
        if origin and origin.identity == me:
            return found
    return None


def _newest(
    store: Store, task: Task | None, triggers: tuple[str, ...], since: str = ""
) -> list[Checkpoint]:
    order = ("-sequence", "-created") if task else ("-created",)
    scope: dict[str, Any] = {"task": task.id if task else None}
    if since:
        scope["created"] = slice(since, "9999")
    return store.index.select(Checkpoint, trigger=triggers, order=order, limit=50, **scope)


def _is_usable(checkpoints: Checkpoints, found: Checkpoint) -> bool:
    """Return whether the checkpoint's snapshot, if it has one, is here or can be fetched."""
    travels = found.trigger == "handoff" or not found.snapshot
    return travels or checkpoints.snapshots.has(found.snapshot)


def _was_handed_on_before(later: Checkpoint, handoff: Handoff | None) -> bool:
    """Return whether the task was waiting for its receiver at that checkpoint.

    That happens when the sending agent's turn goes on after the handoff.
    """
    return handoff is not None and (handoff.status == "open" or later.created < handoff.updated)


def _require_here(
    checkpoints: Checkpoints, store: Store, latest: Checkpoint, earlier: Checkpoint | None
) -> None:
    """Raise unless the latest work is here or can be fetched.

    Restoring an earlier checkpoint in its place would pass for success.
    """
    try:
        if not _is_usable(checkpoints, latest):
            raise missing_work.snapshot_is_elsewhere(store, latest)
        if not latest.snapshot:
            checkpoints.require_commit(latest)
    except NotFoundError as error:
        if not earlier or not earlier.snapshot or not _is_usable(checkpoints, earlier):
            raise
        instead = f"`gitmem checkpoint restore {earlier.id}` brings the earlier work that is here."
        raise NotFoundError(error.cause, f"{error.hint} {instead}") from None
