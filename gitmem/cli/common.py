"""What the commands share: options, the open store and lists."""

import sys
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, TypeVar, cast

import click

import gitmem
from gitmem.api import Gitmem
from gitmem.cli.output.printing import advise, show, status_line, warn
from gitmem.cli.stdin import PROSE
from gitmem.display import record_text, screen
from gitmem.display.layout import one_line, table
from gitmem.errors import NotFoundError
from gitmem.records.base import Record
from gitmem.records.task import Task

R = TypeVar("R", bound=Record)

SCREENFUL = 50
# For a command whose argument is free text, which may start with a dash.
FREE_TEXT = {"ignore_unknown_options": True}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
version_option = click.option(
    "--if-version", metavar="N|ETAG", help="Exit 3 unless the record is still at this version."
)
token_option = click.option(
    "--token", metavar="TOKEN", help="The claim's token. Exit 3 if the claim was lost."
)
reason_option = click.option(
    "--reason", "-m", type=PROSE, default="", metavar="TEXT", help="Why, for the record's history."
)


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Combine several options into one decorator, in the order in which the help lists them."""
    return lambda command: reduce(lambda inner, outer: outer(inner), reversed(decorators), command)


def limit_option(default: int | None = None) -> Callable[[Any], Any]:
    """Return the --limit option. With no default, a list shows a screenful, or all as JSON."""
    usual = str(default or "all")
    if default is None:
        usual = f"{SCREENFUL}, or all with --json"
    return click.option(
        "--limit",
        type=click.IntRange(0),
        metavar="N",
        default=default,
        help=f"At most this many; 0 means all. Default: {usual}.",
    )


def words_option(flag: str, name: str, help: str) -> Callable[[Any], Any]:
    """Return a repeatable option that also takes `a,b`."""

    def split(ctx: click.Context, option: click.Parameter, given: Sequence[str]) -> Sequence[str]:
        return tuple(word.strip() for value in given for word in value.split(","))

    return click.option(flag, name, multiple=True, metavar="A[,B]", callback=split, help=help)


def _keep_in_context(ctx: click.Context, option: click.Parameter, value: object) -> None:
    """Keep an option's value for `open_store`, instead of passing it to the command."""
    if value not in (None, False):
        ctx.meta[f"gitmem.{option.name}"] = value


as_of_option = click.option(
    "--as-of",
    metavar="TIME|COMMIT",
    expose_value=False,
    callback=_keep_in_context,
    help="As the store was then.",
)
global_option = click.option(
    "--global",
    is_flag=True,
    expose_value=False,
    callback=_keep_in_context,
    help="Use your personal store.",
)


def scope_options(command: Any) -> Any:
    """Add --global and --project to a command that reads both stores unless told otherwise."""
    project = click.option(
        "--project", "scope", flag_value="project", help="Leave out your personal store."
    )
    return global_option(project(command))


def open_store(*, or_personal: bool = False) -> Gitmem:
    """Open the store for this command, and close it when the command ends.

    With `or_personal`, the personal store will do where there is no project.
    """
    ctx = click.get_current_context()
    store = ctx.with_resource(_open(ctx.obj, or_personal))
    if screen.is_capable(sys.stderr):
        from gitmem.cli.output.progress import Progress  # only a terminal pays for this

        store.on_progress(Progress())
        ctx.call_on_close(status_line.end)
    point = ctx.meta.get("gitmem.as_of")
    return store if point is None else ctx.with_resource(store.as_of(point))


def _open(folder: str, or_personal: bool) -> Gitmem:
    if not is_global():
        try:
            store = gitmem.open(folder, on_notice=warn)
            if not or_personal or store.exists:
                return store
        except NotFoundError:
            if not or_personal:
                raise
    return gitmem.open_personal(on_notice=warn)


def is_global() -> bool:
    """Return whether --global was given, before or after the command."""
    return bool(click.get_current_context().meta.get("gitmem.global"))


def hint_prefix() -> str:
    """Return how a command in a hint must start, to reach the store that this one used."""
    return "gitmem --global" if is_global() else "gitmem"


def show_record(record: Record, as_json: bool, *more: str) -> None:
    """Print a record as JSON, or as one row followed by the lines `more`."""
    show(record, as_json, [*table([record_text.row(record)]), *more])


def show_task(store: Gitmem, task: Task, as_json: bool, *parts: str) -> None:
    """Print a task with its checks as they are here, and the named parts of its thread."""
    if task.checks:
        (task,) = store.tasks.assess(task)
    thread = record_text.thread(task, parts) if parts else []
    show_record(task, as_json, *thread)


def _show_rows(store: Gitmem, records: Sequence[Record], as_json: bool) -> None:
    if as_json and any(isinstance(record, Task) and record.checks for record in records):
        records = store.tasks.assess(*cast("Sequence[Task]", records))
    show(list(records), as_json, () if as_json else record_text.table_of(records))


def show_records(
    store: Gitmem,
    fetch: Callable[[int], Sequence[R]],
    limit: int | None,
    as_json: bool,
    empty: str,
    show_rows: Callable[[Gitmem, Sequence[R], bool], None] = _show_rows,
) -> None:
    """Print the records that `fetch(limit)` returns, or the hint `empty` if there are none.

    Files that cannot be read are named too, as they may belong in the list.
    """
    screenful = limit is None and not as_json
    records = fetch(SCREENFUL + 1 if screenful else limit or 0)
    shown = records[:SCREENFUL] if screenful else records
    show_rows(store, shown, as_json)
    if len(shown) < len(records):
        warn(f"Showing the first {SCREENFUL}; `--limit 0` shows all.")
    if not records:
        advise(empty, as_json)
    warn_of_problems(store)


def warn_of_problems(store: Gitmem) -> None:
    """Name the first few files of the store that cannot be read."""
    problems = store.problems()
    for problem in problems[:3]:
        warn(one_line(f"skipped {problem.message}"), "warning")
    if problems:
        warn("`gitmem doctor` lists the unreadable files, and how to mend them.")
