"""What waits for an actor."""

from collections.abc import Iterator
from dataclasses import replace

from gitmem.checkpoints.goal_runs import Run
from gitmem.checkpoints.handoffs import Handoffs
from gitmem.editing.conflicts import Conflicts
from gitmem.frozen import frozen
from gitmem.index.needs import Needs
from gitmem.memory.standing import awaits_user
from gitmem.records.collaboration import UNSETTLED, Collaboration
from gitmem.records.goal import Goal
from gitmem.records.learned import MODEL_TAG
from gitmem.records.memory import Memory
from gitmem.records.task import UNFINISHED, Task
from gitmem.review.catalog import Catalog
from gitmem.store.store import Store
from gitmem.tasks import approvals, holders, people
from gitmem.tasks.goal_state import as_they_stand

_ASSIGNED = (
    "SELECT id, assignee FROM records"
    f" WHERE kind = 'task' AND status IN {UNFINISHED} AND assignee != ''"
)


@frozen
class Waiting:
    """One thing in an inbox."""

    type: str
    id: str  # of the record, the proposal or the conflict
    title: str
    action: str  # the command that deals with it
    task: str = ""
    holder: str = ""  # of that task's claim, with the worktree and branch


def inbox(store: Store, name: str | None, *, with_merges: bool = True) -> list[Waiting]:
    """Return what waits for `name`, or else for the caller.

    A user also gets all that only a user can settle. `with_merges` is for proposals and conflicts.
    """
    is_user = people.plain(name) in ("user", "operator") if name else store.actor.is_user
    names = {people.plain(name)} if name else people.names_of(store)
    found = [*_work(store, names), *_questions(store, names, is_user=is_user)]
    if is_user:
        found += _for_a_user(store, with_merges=with_merges)
    tasks = store.index.select(Task, id={each.task for each in found}, status="active")
    held = {task.id: str(task.holder or "") for task in holders.with_holders(store, tasks)}
    return [replace(each, holder=held.get(each.task, "")) for each in found]


def _work(store: Store, names: set[str]) -> Iterator[Waiting]:
    index, handoffs = store.index, Handoffs(store)
    handed = {handoff.task: handoff for handoff in handoffs.waiting()[::-1]}
    for each in handed.values():
        if people.plain(each.to) in names:
            yield Waiting("handoff", each.id, each.title, f"handoff accept {each.id}", each.task)
    mine = [
        task
        for task, name in index.database.query(_ASSIGNED, (), Needs())
        if people.plain(name) in names
    ]
    for task in index.select(Task, id=mine, status=UNFINISHED, order=["priority", "created"]):
        if (task.claim and not holders.has_ended(store, task.claim)) or task.id in handed:
            continue
        type = "delegation" if task.delegated_by else "assigned"
        title = task.title
        chain = handoffs.chain(task.id)
        if chain and chain[-1].status == "declined":
            answer = f": {chain[-1].answer}" if chain[-1].answer else ""
            type = "declined"
            title += f" (by {chain[-1].answered_by}{answer})"
        yield Waiting(type, task.id, title, f"task claim {task.id}", task.id)


def _questions(store: Store, names: set[str], *, is_user: bool) -> Iterator[Waiting]:
    for asked in store.index.select(Collaboration, status=UNSETTLED, order=["created"]):
        task = store.index.find(Task, asked.task)
        invited = asked.invited or (task.participants if task else ())
        if asked.status == "escalated":
            if is_user:
                action = f"collab resolve {asked.id} POSITION"
                yield Waiting("close-vote", asked.id, asked.title, action, asked.task)
        elif names & {*map(people.plain, invited)} - {people.plain(v.by) for v in asked.votes}:
            action = f"vote {asked.id} POSITION" if asked.positions else f"position {asked.id} TEXT"
            yield Waiting("question", asked.id, asked.title, f"collab {action}", asked.task)


def _for_a_user(store: Store, *, with_merges: bool) -> Iterator[Waiting]:
    index = store.index
    goals = index.select(Goal, status=("open", "active", "waiting"), order=["created"])
    for goal in as_they_stand(store, goals):
        if goal.status == "cancelled":
            continue
        if goal.waiting_for or goal.proposed_plan:
            why = goal.waiting_for or "It has a plan to approve."
            yield Waiting("goal", goal.id, f"{goal.title}: {why}", f"show {goal.id}", goal.task)
        elif goal.status == "active" and not Run(store, goal).is_alive():
            title = f"{goal.title}: Its runner is gone."
            yield Waiting("goal", goal.id, title, f"goal run {goal.id}", goal.task)
    fields = ("steps", "requirements", "decisions")
    threads = {task for field in fields for task, _ in index.edges(field)}
    for task in index.select(Task, id=threads, status=UNFINISHED, order=["priority", "created"]):
        yield from _on_a_task(task)
        is_here = task.claim and task.claim.clone == store.clone_id
        for check in approvals.unapproved(
            store, task, task.checks if is_here else (), by_user=False
        ):
            yield Waiting("command", task.id, check.verify, f"task approve {task.id}", task.id)
    for proposal in Catalog(store).list() if with_merges else ():
        yield Waiting("proposal", proposal.id, proposal.title, f"review show {proposal.id}")
    for note in index.select(Memory, tags=MODEL_TAG, order=["created"]):
        if awaits_user(store, note):
            yield Waiting("note", note.id, note.headline, f"memory confirm {note.id}")
    for each in Conflicts(store).list() if with_merges else ():
        yield Waiting("conflict", each.id, f"{each.title}: {each.field}", "conflicts")


def _on_a_task(task: Task) -> Iterator[Waiting]:
    def waiting(type: str, title: str, verb: str, number: int) -> Waiting:
        return Waiting(type, task.id, title, f"task {verb} {task.id} {number}", task.id)

    for noun, checks in (("requirement", task.requirements), ("step", task.steps)):
        for number, check in enumerate(checks, 1):
            if check.proposed:
                title = f"{check.proposed.by} would {check.proposed.action} {check.title!r}"
                yield waiting("rule-change", title, f"{noun} confirm", number)
            elif noun == "requirement" and not check.confirmed:
                yield waiting("requirement", check.title, "requirement confirm", number)
            if check.needs_user and task.state_of(check) == "reported":
                yield waiting("sign-off", check.title, f"{noun} done", number)
    for number, decision in enumerate(task.decisions, 1):
        competing = [
            d for d in task.decisions if (d.status, d.supersedes) == ("active", decision.supersedes)
        ]
        if decision.supersedes and decision in competing and len(competing) > 1:  # from two clones
            yield waiting("rival-decision", decision.text, "decision confirm", number)
        elif decision.status == "proposed":
            yield waiting("decision", decision.text, "decision confirm", number)
