"""The tools for work under way. Each docstring is what the agent reads.

None runs a command or changes the user's files: the server is outside the agent's sandbox.
"""

from typing import Annotated, Literal

from pydantic import Field

from gitmem.api import Gitmem
from gitmem.checkpoints.own_work.work import Work
from gitmem.display.resume_text import render_resumption
from gitmem.errors import InvalidError
from gitmem.mcp import advice, texts
from gitmem.mcp.arguments import Words
from gitmem.mcp.results import Reply
from gitmem.records.checkpoint import Handoff
from gitmem.text.phrases import count

Priority = Annotated[int, Field(ge=0, le=4, description="0 is the most urgent")]
NextAction = Annotated[str, Field(description="What to do first")]
_LISTED_FIELDS = (
    "id",
    "kind",
    "title",
    "status",
    "version",
    "etag",
    "path",
    "priority",
    "labels",
    "assignee",
)


def task_list(
    store: Gitmem,
    which: Literal["ready", "unfinished", "all"] = "unfinished",
    label: str = "",
    limit: Annotated[int, Field(ge=1, le=200)] = 20,
) -> Reply:
    """List tasks, the most urgent first. A ready one is unblocked and unclaimed."""
    if which == "ready":
        found = [*store.tasks.ready(label=label or None, limit=limit + 1)]
    else:
        found = [*store.tasks.list(all=which == "all", label=label or None, limit=limit + 1)]
    has_more, found = len(found) > limit, found[:limit]
    rows = (task.to_json() for task in found)
    text = texts.framed(texts.task_lines(found)) if found else "There are none."
    if has_more:
        text += "\nA higher `limit` lists more."
    return Reply({"tasks": [{name: row[name] for name in _LISTED_FIELDS} for row in rows]}, text)


def task_create(
    store: Gitmem,
    title: str,
    objective: Annotated[str, Field(description="What counts as done")] = "",
    priority: Priority = 2,
    after: Annotated[Words, Field(description="Tasks that must finish first")] = (),
    parent: str = "",
    labels: Words = (),
) -> Reply:
    """Record a piece of work, so that it outlives this session."""
    task = store.tasks.create(
        title, objective=objective, priority=priority, after=after, parent=parent, labels=labels
    )
    return Reply(task, texts.state_of(task))


def checkpoint(
    store: Gitmem,
    note: str = "",
    next_action: NextAction = "",
    task: Annotated[str, Field(description="By default, yours")] = "",
) -> Reply:
    """Save where the work stands, with a local snapshot of uncommitted files."""
    saved = store.checkpoints.create(note, task=task or None, next_action=next_action or None)
    return Reply(saved, f"Saved {saved.id} with {count(len(saved.files), 'uncommitted file')}.")


def handoff(
    store: Gitmem,
    task: str = "",
    to: Annotated[str, Field(description="For a task: such as codex or user")] = "",
    note: str = "",
    next_action: NextAction = "",
    exclude: Annotated[tuple[str, ...], Field(description="Globs to leave out")] = (),
) -> Reply:
    """Release a task to someone, with your uncommitted work.

    With no task, send this work and its recap to the user's other machines, at once.
    """
    made: Handoff | Work
    if task and to:
        made = store.handoffs.create(
            task, to, note=note, next_action=next_action or None, exclude=exclude
        )
        when = "It leaves at the next sync."
    elif not task and to.lower() in ("", "user", "me"):
        note = "\n".join(filter(None, (note, next_action and f"Next: {next_action}")))
        made = store.own_work.hand_off(note=note, exclude=exclude)
        when = "It is on the user's own remote."
    else:
        raise InvalidError(
            "A task needs a receiver, and only a task can go to someone else.",
            "Give both `task` and `to`, or neither to send this work to the user's other machines.",
        )
    work = f"{count(len(made.commits), 'commit')} and {count(len(made.files), 'file')}"
    return Reply(made, f"{made.id} has {work}. {when}")


def resume(
    store: Gitmem,
    task: Annotated[
        str, Field(description="A task or session id; by default the latest work")
    ] = "",
) -> Reply:
    """Get what you need to carry on the last work here, or a task. It changes no files."""
    fields, lines = render_resumption(store, store.resume(task or None), advice.for_tools)
    return Reply(fields, texts.framed(lines))
