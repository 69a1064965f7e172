"""The collab and inbox commands."""

from typing import Any

import click

from gitmem.cli.commands.show import show_of
from gitmem.cli.common import (
    FREE_TEXT,
    json_option,
    limit_option,
    open_store,
    reason_option,
    show_record,
    show_records,
    version_option,
    words_option,
)
from gitmem.cli.output.printing import advise, show
from gitmem.cli.stdin import PROSE
from gitmem.display import record_text
from gitmem.display.layout import one_line, table
from gitmem.display.styled import as_id
from gitmem.records.collaboration import Collaboration

_id = click.argument("name", metavar="ID")
_position_number = click.argument("position", metavar="POSITION")


@click.group(commands=[show_of(Collaboration, "Show a question with its positions and votes.")])
def collab() -> None:
    """Put a question to several agents, and settle it by vote."""


@collab.command(context_settings=FREE_TEXT)
@click.argument("question", type=PROSE)
@click.option("--task", metavar="ID", help="Default: the active task.")
@words_option("--invite", "invite", "Whose inbox it goes to. Default: the task's participants.")
@click.option("--context", type=PROSE, default="", metavar="TEXT", help="What they should know.")
@json_option
def create(question: str, context: str, as_json: bool, **options: Any) -> None:
    """Ask a question about a task."""
    _show(open_store().collabs.create(question, context=context, **options), as_json)


@collab.command(context_settings=FREE_TEXT)
@_id
@click.argument("text", type=PROSE)
@click.option(
    "--evidence",
    type=PROSE,
    multiple=True,
    metavar="TEXT",
    help="An id, a place in the code, or words.",
)
@click.option("--confidence", metavar="0-1", help="How sure you are.")
@version_option
@json_option
def position(name: str, text: str, as_json: bool, **options: Any) -> None:
    """Offer an answer."""
    _show(open_store().collabs.position(name, text, **options), as_json)


@collab.command(context_settings=FREE_TEXT)
@_id
@_position_number
@click.argument("text", type=PROSE)
@version_option
@json_option
def disagree(name: str, text: str, as_json: bool, **options: Any) -> None:
    """Say what is wrong with a position, named by its number."""
    _show(open_store().collabs.disagree(name, text=text, **options), as_json)


@collab.command()
@_id
@_position_number
@reason_option
@version_option
@json_option
def vote(name: str, as_json: bool, **options: Any) -> None:
    """Vote for a position, in place of your earlier vote."""
    _show(open_store().collabs.vote(name, **options), as_json)


@collab.command()
@_id
@click.argument("position", metavar="[POSITION]", required=False)
@reason_option
@version_option
@json_option
def resolve(name: str, as_json: bool, **options: Any) -> None:
    """Make the winner a decision on the task. A close vote goes to a user, who names one."""
    _show(open_store().collabs.resolve(name, **options), as_json)


@collab.command()
@_id
@reason_option
@version_option
@json_option
def cancel(name: str, as_json: bool, **options: Any) -> None:
    """Drop a question."""
    _show(open_store().collabs.cancel(name, **options), as_json)


@collab.command("list")
@click.option("--all", is_flag=True, help="Include the settled ones.")
@click.option("--task", metavar="ID", help="Only this task's.")
@limit_option()
@json_option
def list_questions(limit: int | None, as_json: bool, **filters: Any) -> None:
    """List the open questions. `gitmem show` has each in full."""
    store = open_store()
    empty = 'No question is open. Ask one with `gitmem collab create "TEXT"`.'
    show_records(store, lambda n: store.collabs.list(limit=n, **filters), limit, as_json, empty)


@click.command()
@click.option("--for", "name", metavar="NAME", help="Another agent's or person's. Default: yours.")
@json_option
def inbox(name: str | None, as_json: bool) -> None:
    """List what waits for you: handoffs, questions, and things to confirm."""
    found = open_store().inbox(name)
    rows = table([[each.type, as_id(each.id), record_text.brief(each.title)] for each in found])
    lines: list[str] = []
    for row, item in zip(rows, found, strict=True):
        held = f"  # claimed by {item.holder}" if item.holder else ""
        lines += (row, one_line(f"    gitmem {item.action}{held}"))
    show(found, as_json, lines)
    if not found:
        advise("Nothing waits. `gitmem sync` fetches what other clones have sent.", as_json)


def _show(question: Collaboration, as_json: bool) -> None:
    show_record(question, as_json, *record_text.positions(question))
