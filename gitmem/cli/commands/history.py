"""why, diff and revert."""

from collections.abc import Iterator, Sequence
from itertools import chain

import click

from gitmem.cli.common import global_option, hint_prefix, json_option, open_store, reason_option
from gitmem.cli.output.printing import advise, show
from gitmem.display import record_text, why_text
from gitmem.display.layout import first_few, one_line, table
from gitmem.display.styled import as_id, styled
from gitmem.history.changes import Change

_SIGNS = {
    "added": styled("+", "good"),
    "changed": styled("~", "warning"),
    "removed": styled("-", "error"),
}


@click.command()
@click.argument("subject", metavar="ID|COMMIT|PATH[:LINE]")
@json_option
def why(subject: str, as_json: bool) -> None:
    """Show the work and the evidence behind a record, a commit or a line."""
    found = open_store().why(subject)
    lines = chain(why_text.subject(found), why_text.code(found), why_text.trail(found))
    show(found, as_json, () if as_json else [*lines])


@click.command()
@click.argument("start", metavar="[FROM]", required=False)
@click.argument("end", metavar="[TO]", required=False)
@global_option
@json_option
def diff(start: str | None, end: str | None, as_json: bool) -> None:
    """Describe what changed in the store between two times or commits.

    TO is now by default. With neither, it describes the latest change.
    """
    if start and end is None and ".." in start:
        start, end = (part.strip(".") or None for part in start.split("..", 1))
    changes = open_store().diff(start, end)
    show(changes, as_json, _change_lines(changes))
    if not changes:
        advise(f"Nothing changed. `{hint_prefix()} log` lists the commits to compare.", as_json)


@click.command()
@click.argument("name", metavar="COMMIT|ID")
@reason_option
@global_option
@json_option
def revert(name: str, reason: str, as_json: bool) -> None:
    """Undo one operation from `gitmem log`, or a record's latest, with a new commit."""
    done = open_store().revert(name, reason=reason)
    show(
        done, as_json, [f"Undid {done.undone[:10]} ({done.subject}).", *_change_lines(done.changes)]
    )


def _change_lines(changes: Sequence[Change]) -> Iterator[str]:
    rows = [
        [
            _SIGNS[each.change],
            each.path if each.kind == "entry" else each.kind,
            as_id(each.id),
            record_text.brief(each.title),
        ]
        for each in changes
    ]
    for row, change in zip(table(rows), changes, strict=True):
        yield row
        for name, values in change.fields.items():
            yield one_line(f"    {name}: {record_text.difference(values['old'], values['new'])}")
        yield from ("    " + line for line in first_few(record_text.event_lines(change.events), 5))
