"""The goal commands."""

from pathlib import Path
from typing import Any

import click

from gitmem.api import Gitmem
from gitmem.cli.commands.show import show_of
from gitmem.cli.common import (
    FREE_TEXT,
    json_option,
    limit_option,
    open_store,
    reason_option,
    show_records,
    stacked,
    version_option,
)
from gitmem.cli.output.preview import first_sync_prompt
from gitmem.cli.output.printing import show
from gitmem.cli.stdin import PROSE, open_stdin
from gitmem.display import goal_text, record_text
from gitmem.display.layout import table
from gitmem.errors import GitmemError
from gitmem.goals.goals import GoalProgress
from gitmem.records.goal import Goal
from gitmem.text.encoding import decode, read_limited, read_text

_id = click.argument("goal_id", metavar="ID")
_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
_dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Show all of the plan as it is read, and write nothing."
)
_limit_options = stacked(
    click.option("--max-attempts", type=int, metavar="N", help="For each step. Default: 3."),
    click.option("--max-replans", type=int, metavar="N", help="Default: 1."),
    click.option("--step-timeout", metavar="DURATION", help="For one attempt. Default: 30m."),
    click.option("--max-time", metavar="DURATION", help="For all attempts. Default: 4h."),
)


@click.group(commands=[show_of(Goal, "Show a goal with its plan, attempts, report and history.")])
def goal() -> None:
    """Have an agent work through a plan, step by verified step."""


@goal.command(context_settings=FREE_TEXT)
@click.argument("title", type=PROSE, default="")
@click.option("--objective", type=PROSE, default="", metavar="TEXT", help="What done looks like.")
@click.option("--plan", type=_FILE, help="A written plan. Without one, the agent plans.")
@click.option("--task", metavar="ID", help="Drive this task, with its steps.")
@_dry_run_option
@_limit_options
@json_option
def create(title: str, plan: str | None, dry_run: bool, as_json: bool, **options: Any) -> None:
    """Create a goal, with a task that holds its steps."""
    store = open_store()
    text = None if plan is None else _read_plan(plan)
    if dry_run:
        _show_preview(store.goals.preview(title, plan=text, **options), as_json)
    else:
        _show(store, store.goals.create(title, plan=text, **options), as_json, with_plan=True)


@goal.command()
@_id
@click.argument("file", type=_FILE)
@_dry_run_option
@version_option
@json_option
def plan(goal_id: str, file: str, dry_run: bool, if_version: str | None, as_json: bool) -> None:
    """Put a written plan in place of the steps that are not done."""
    store = open_store()
    text = _read_plan(file)
    if dry_run:
        _show_preview(store.goals.preview_plan(goal_id, text, if_version=if_version), as_json)
    else:
        _show(
            store, store.goals.plan(goal_id, text, if_version=if_version), as_json, with_plan=True
        )


@goal.command()
@_id
@click.option("--agent", default="", metavar="NAME|CMD", help="Default: the setting goal.agent.")
@click.option("--sync", is_flag=True, help="Sync as it goes, as with sync.auto.")
@click.option("--force", is_flag=True, help="Take it from a runner that has not let go.")
@click.option("--auto-approve", is_flag=True, help="Run the commands of this run's plans unread.")
@click.option(
    "--no-restore", "restore", flag_value=False, default=True, help="Keep the files here."
)
@click.option("--no-reflect", "reflect", flag_value=False, default=True, help="Ask for no lessons.")
@json_option
def run(goal_id: str, as_json: bool, **options: Any) -> None:
    """Run it until it is done or stopped. Exit 1 if it waits, and 3 if another runner has it."""
    store = open_store()
    if options["sync"] and (confirm := first_sync_prompt()):  # the run's own syncs never ask
        store.sync(confirm=confirm)
    ended = store.goals.run(goal_id, **options)
    course = store.goals.course(ended.id)
    show(
        course,
        as_json,
        [
            *table([record_text.row(ended)]),
            *goal_text.to_approve(course),
            *goal_text.closing(course),
        ],
    )
    if ended.status == "waiting":
        raise GitmemError(f"{ended.id} waits for its operator.", ended.waiting_for)


@goal.command()
@_id
@version_option
@json_option
def approve(goal_id: str, if_version: str | None, as_json: bool) -> None:
    """Adopt an agent's plan, and let the goal's commands run on this machine."""
    store = open_store()
    approved = store.goals.approve(goal_id, if_version=if_version)
    commands = record_text.command_lines(
        [c for c in store.tasks.get(approved.task).checks if c.verify]
    )
    lines = ["These may now run here:", *commands] if commands else []
    _show(store, approved, as_json, *lines)


@goal.command()
@_id
@reason_option
@_limit_options
@version_option
@json_option
def resume(goal_id: str, as_json: bool, **options: Any) -> None:
    """Let a paused or waiting goal run again, with its limits whole."""
    store = open_store()
    _show(store, store.goals.resume(goal_id, **options), as_json)


def _add_verb(verb: str, help: str) -> None:
    """Add a command that calls the method of `store.goals` with the same name."""

    @goal.command(verb, help=help)
    @_id
    @reason_option
    @version_option
    @json_option
    def command(goal_id: str, as_json: bool, **options: Any) -> None:
        store = open_store()
        _show(store, getattr(store.goals, verb)(goal_id, **options), as_json)


_add_verb("reject", "Turn down an agent's plan, so that it writes another.")
_add_verb("pause", "Stop its runner, and keep the work.")
_add_verb("cancel", "Stop it for good, with its task.")


@goal.command("list")
@click.option("--all", is_flag=True, help="Include done and cancelled goals.")
@limit_option()
@json_option
def list_goals(all: bool, limit: int | None, as_json: bool) -> None:
    """List unfinished goals."""
    store = open_store()
    empty = 'No goals. Add one with `gitmem goal create "TITLE"`.'
    show_records(store, lambda most: store.goals.list(all=all, limit=most), limit, as_json, empty)


def _show(store: Gitmem, found: Goal, as_json: bool, *more: str, with_plan: bool = False) -> None:
    course = store.goals.course(found.id)
    if with_plan:
        more = (*more, *goal_text.plan_in_short(course))
    hint = []
    if found.proposed_plan or course.unapproved:
        hint = ["", f"Next: `gitmem goal approve {found.id}`."]
    elif found.status == "open":
        hint = ["", f"Next: `gitmem goal run {found.id}`."]
    show(
        course,
        as_json,
        [*table([record_text.row(found)]), *more, *goal_text.to_approve(course), *hint],
    )


def _show_preview(course: GoalProgress, as_json: bool) -> None:
    lines = [course.goal.title, *goal_text.plan_in_full(course), "", "Nothing was written."]
    show(course.to_json() | {"dry_run": True}, as_json, lines)


def _read_plan(name: str) -> str:
    if name == "-":
        return decode(read_limited(open_stdin(), "stdin"), "stdin")
    return read_text(Path(name))
