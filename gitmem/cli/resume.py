"""The resume command."""

from collections.abc import Iterator

import click

from gitmem.cli import render, standing
from gitmem.cli.checkpoint import restored_lines
from gitmem.cli.common import json_option, open_store
from gitmem.cli.output import count, few, moment, section, show, table
from gitmem.memory.standing import Standing
from gitmem.work.drift import Drift
from gitmem.work.resume import Resumption


@click.command()
@click.argument("task_id", metavar="[TASK]", required=False)
@click.option("--restore", is_flag=True, help="Also bring back the commits and uncommitted work.")
@json_option
def resume(task_id: str | None, restore: bool, as_json: bool) -> None:
    """Show the task, the next action and what has changed since."""
    store = open_store()
    found = store.resume(task_id, restore=restore)
    standings = standing.standings_of(store, found.memories)
    show(found.to_json() | {"memories": [*standings.values()]}, as_json, _lines(found, standings))


def _lines(found: Resumption, standings: dict[str, Standing]) -> Iterator[str]:
    task, handoff, checkpoint = found.task, found.handoff, found.checkpoint
    if found.restored:
        yield from [*restored_lines(found.restored), ""]
    if not task:
        yield "No task is in progress. `gitmem task ready` lists what can be started."
    else:
        yield f"{task.id}  {task.title}"
        yield f"  {task.status}, priority {task.priority}"
        if task.claim and not task.finished:
            yield f"  claimed by {render.claim_line(task.claim)}"
        yield from section("Objective", [task.objective])
        yield from section("Next action", [found.next_action or "(none recorded)"])
        yield from section("Waits for", found.blockers)
        yield from section("Latest comments", render.comment_lines(task, 3))
        yield from section("Conflicts", [f"{c.id}  {c.field}" for c in task.conflicts])
    if handoff:
        origin = (
            f"{handoff.created_by} to {handoff.to}, {moment(handoff.created)}, {handoff.status}"
        )
        yield from section(f"Handoff {handoff.id}", [origin, handoff.note])
    memories = [
        [m.id, standing.flags(standings[m.id]), render.brief(m.text)] for m in found.memories
    ]
    yield from section("Memories", table(memories))
    if checkpoint:
        place = (
            f"{checkpoint.branch or 'a detached HEAD'} at {checkpoint.commit[:10] or 'no commit'}"
        )
        yield from section(
            f"Checkpoint {checkpoint.id}",
            [f"{place}, {moment(checkpoint.created)}", checkpoint.note],
        )
        later = [render.row(later) for later in found.later_checkpoints]
        yield from section("Later commits for this task", table(later))
        yield from section("Drift", list(_drift(found.drift, checkpoint.branch)) or ["None."])
    yield from section("Uncommitted here", few(found.drift.uncommitted))
    yield from section(
        "Also waiting", few([f"{h.task}  {h.title}" for h in found.other_handoffs], 5)
    )
    advice = []
    if found.drift.restorable and not found.restored:
        command = f"gitmem resume {task.id} --restore" if task else "gitmem resume --restore"
        advice.append(f"`{command}` brings back the checkpoint's work.")
    if task and not task.finished and not task.claim:
        advice.append(f"`gitmem task claim {task.id}` takes the task.")
    yield from ["", *advice] if advice else []


def _drift(drift: Drift, branch: str) -> Iterator[str]:
    if drift.branch != branch:
        yield f"You are on {drift.branch or 'a detached HEAD'}."
    if drift.landed_as:
        yield f"The checkpoint's commit landed here as {drift.landed_as[:10]} (inferred)."
    if drift.relation == "missing":
        yield "The checkpoint's commit is not in this clone."
    if drift.behind:
        yield f"HEAD lacks {count(drift.behind, 'commit')} of the checkpoint's."
    if drift.ahead:
        yield f"{count(drift.ahead, 'commit')} since:"
        yield from (f"  {commit}" for commit in drift.commits[:10])
    for label, names in (
        ("Committed files that differ", drift.files),
        ("Snapshot files that differ here", drift.unrestored),
        ("Task fields changed since the handoff", drift.task_fields),
    ):
        if names:
            yield f"{label}: {', '.join(few(names))}"
