"""The task commands."""

from typing import Any

import click

from gitmem.api import Gitmem
from gitmem.cli.commands import thread, verify
from gitmem.cli.commands.show import show_of
from gitmem.cli.common import (
    FREE_TEXT,
    as_of_option,
    json_option,
    limit_option,
    open_store,
    reason_option,
    show_record,
    show_records,
    show_task,
    stacked,
    token_option,
    version_option,
    words_option,
)
from gitmem.cli.groups import SectionedGroup
from gitmem.cli.stdin import PROSE
from gitmem.display.layout import short_time
from gitmem.records.task import FINISHED, UNFINISHED, Task

_STATUS = click.Choice([*UNFINISHED, *FINISHED], case_sensitive=False)
_id = click.argument("task_id", metavar="ID")
_priority = click.option(
    "--priority", type=click.IntRange(0, 4), metavar="0-4", help="0 is highest."
)
_ttl = click.option("--ttl", metavar="DURATION", help="How long it lasts.")
_field_options = stacked(
    click.option("--objective", type=PROSE, metavar="TEXT", help="What done looks like."),
    _priority,
    click.option("--type", metavar="TEXT", help="A word of your own, such as bug or epic."),
    click.option("--assignee", metavar="NAME", help="Who it is meant for."),
    click.option("--parent", metavar="ID", help="The task that this is part of."),
    click.option("--next", "next_action", type=PROSE, metavar="TEXT", help="The next action."),
    words_option("--label", "labels", "Add a label."),
    click.option("--after", multiple=True, metavar="ID", help="Wait for this task."),
)


def _without_unset(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, ())}


_SECTIONS = {
    "Find and change": ("create", "list", "ready", "show", "update", "comment"),
    "Work on one": ("claim", "renew", "release", "done"),
    "Plan and prove": ("step", "requirement", "verify", "approve"),
    "Keep the thread": ("decision", "fail"),
    "With others": ("join", "leave", "delegate"),
}


@click.group(
    cls=SectionedGroup,
    sections=_SECTIONS,
    commands=[show_of(Task, "Show a task with its steps, thread and history.")],
)
def task() -> None:
    """Create, find, claim and finish tasks."""


for _command in (*thread.COMMANDS, verify.verify, verify.approve):
    task.add_command(_command)


@task.command(context_settings=FREE_TEXT)
@click.argument("title", type=PROSE)
@_field_options
@json_option
def create(title: str, as_json: bool, **fields: Any) -> None:
    """Create a task. Its priority is 2 unless given."""
    show_record(open_store().tasks.create(title, **_without_unset(fields)), as_json)


@task.command()
@_id
@click.option("--title", type=PROSE, metavar="TEXT", help="A new title.")
@click.option("--status", type=_STATUS, help="A new status.")
@_field_options
@words_option("--remove-label", "remove_labels", "Drop a label.")
@click.option("--remove-after", multiple=True, metavar="ID", help="Stop waiting for this task.")
@click.option("--hold", metavar="REASON", help="Keep it from being ready. '' lifts the hold.")
@click.option("--hold-until", metavar="TIME", help="Hold it until then, or for a time such as 7d.")
@click.option("--comment", type=PROSE, metavar="TEXT", help="Add a comment.")
@reason_option
@version_option
@token_option
@json_option
def update(task_id: str, as_json: bool, **fields: Any) -> None:
    """Change a task. An empty value clears a field."""
    fields |= {"add_labels": fields.pop("labels"), "add_after": fields.pop("after")}
    given = _without_unset(fields)
    if not given.keys() - {"reason", "if_version", "token"}:
        raise click.UsageError(
            "Nothing to change. Give an option such as --title or --status, "
            "or open its file with `gitmem edit ID`."
        )
    store = open_store()
    show_task(store, store.tasks.update(task_id, **given), as_json)


@task.command(context_settings=FREE_TEXT)
@_id
@click.argument("text", type=PROSE)
@json_option
def comment(task_id: str, text: str, as_json: bool) -> None:
    """Add a comment."""
    store = open_store()
    show_task(store, store.tasks.update(task_id, comment=text), as_json)


@task.command("list")
@click.option("--all", is_flag=True, help="Include finished tasks, and delegations.")
@click.option("--status", type=_STATUS, multiple=True, help="Only this status.")
@click.option("--label", metavar="LABEL", help="Only this label.")
@click.option("--assignee", metavar="NAME", help="Only this assignee.")
@click.option("--parent", metavar="ID", help="Only this task's subtasks.")
@_priority
@as_of_option
@limit_option()
@json_option
def list_tasks(limit: int | None, as_json: bool, **filters: Any) -> None:
    """List unfinished tasks, by priority and then age."""
    store = open_store()
    empty = 'No tasks match. Add one with `gitmem task create "TITLE"`.'
    show_records(store, lambda most: store.tasks.list(limit=most, **filters), limit, as_json, empty)


@task.command()
@click.option("--label", metavar="LABEL", help="Only this label.")
@limit_option()
@json_option
def ready(label: str | None, limit: int | None, as_json: bool) -> None:
    """List the tasks that wait for nothing and that nobody holds."""
    store = open_store()
    empty = "No task is ready. `gitmem task list` shows the rest."
    show_records(
        store, lambda most: store.tasks.ready(label=label, limit=most), limit, as_json, empty
    )


@task.command()
@click.argument("task_id", metavar="[ID]", required=False)
@click.option("--next", "first", is_flag=True, help="The first ready task that is nobody else's.")
@click.option("--label", metavar="LABEL", help="With --next, only this label.")
@_ttl
@click.option("--force", is_flag=True, help="Take it from its holder.")
@version_option
@json_option
def claim(
    task_id: str | None, first: bool, label: str | None, as_json: bool, **options: Any
) -> None:
    """Take a task and make it this worktree's active one. Exit 3 if it is held."""
    if (task_id is None) != first or (label and not first):
        raise click.UsageError("Give a task's ID, or else --next.")
    store = open_store()
    if task_id is None:
        _show_claim(store, store.tasks.claim_next(label=label, ttl=options["ttl"]), as_json)
    else:
        _show_claim(store, store.tasks.claim(task_id, **options), as_json)


@task.command()
@_id
@_ttl
@token_option
@json_option
def renew(task_id: str, as_json: bool, **options: Any) -> None:
    """Extend your claim. Exit 3 if it was lost."""
    store = open_store()
    _show_claim(store, store.tasks.renew(task_id, **options), as_json)


@task.command()
@_id
@reason_option
@version_option
@token_option
@json_option
def release(task_id: str, as_json: bool, **options: Any) -> None:
    """Give a task back, so that it is ready again."""
    store = open_store()
    show_task(store, store.tasks.release(task_id, **options), as_json)


@task.command()
@_id
@reason_option
@click.option("--force", is_flag=True, help="For a user: although it is not verified. Needs -m.")
@version_option
@token_option
@json_option
def done(task_id: str, as_json: bool, **options: Any) -> None:
    """Finish a task, once its steps and requirements are verified."""
    show_record(open_store().tasks.done(task_id, **options), as_json)


def _show_claim(store: Gitmem, claimed: Task, as_json: bool) -> None:
    held = claimed.claim
    terms = (
        [f"Yours until {short_time(held.expires)}, with the token {held.token}."] if held else []
    )
    show_record(store.tasks.assess(claimed)[0] if as_json else claimed, as_json, *terms)
