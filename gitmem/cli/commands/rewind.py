"""The rewind command."""

from __future__ import annotations

import sys
from collections.abc import Container, Iterator, Sequence

import click

from gitmem import system
from gitmem.cli.common import json_option, limit_option, open_store
from gitmem.cli.output.printing import advise, say, show
from gitmem.display.layout import first_few, section, short_time, table
from gitmem.display.styled import as_id
from gitmem.history.rewind import NO_POINTS, Point, Rewind, Rewound
from gitmem.text.phrases import count, shorten

_MOST_FILES = 20  # in a preview; --json has them all


@click.command()
@click.argument("words", metavar="[ID|TIME]", nargs=-1)
@click.option("--last", is_flag=True, help="The newest point that differs from the present files.")
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first on a terminal.")
@click.option("--all", "every_worktree", is_flag=True, help="List other worktrees' points too.")
@limit_option(15)
@json_option
def rewind(
    words: tuple[str, ...],
    last: bool,
    dry_run: bool,
    yes: bool,
    every_worktree: bool,
    limit: int,
    as_json: bool,
) -> None:
    """Put files and commits back as they were before a prompt or a destructive command.

    With no argument it lists the points, and on a terminal lets you pick one. A rewind saves
    what is here first, so it can itself be undone.
    """
    if words and last:
        raise click.UsageError("Give either a point or --last.")
    store = open_store()
    rewinding = store.rewind
    can_ask = system.has_terminal() and sys.stdout.isatty() and store.actor == "user"
    can_ask = can_ask and not as_json
    name = " ".join(words) if words else None
    if not words and not last:
        points = rewinding.points(limit=limit, every_worktree=every_worktree)
        show(points, as_json, _list_lines(points, numbered=can_ask, with_worktree=every_worktree))
        if not points:
            advise(f"No rewind points yet. {NO_POINTS}", as_json)
        elif not can_ask:
            advise("`gitmem rewind ID` returns to one, and --dry-run previews that.", as_json)
        if not points or not can_ask or not (name := _pick(points)):
            return
    if dry_run:
        preview = rewinding.preview(name)
        show(preview, as_json, _report_lines(preview))
        advise(f"Nothing was changed. `gitmem rewind {preview.point.id}` does it.", as_json)
    elif can_ask and not yes:
        _rewind_if_confirmed(rewinding, name)
    else:
        done = rewinding.to(name)
        show(done, as_json, [*_report_lines(done), "", *_outcome_lines(done)])


def _pick(points: Sequence[Point]) -> str:
    """Ask for a point's number, and return its id, or "" for none."""
    question = "Rewind to which? (0 for none)"
    number = click.prompt(question, 0, type=click.IntRange(0, len(points)), err=True)
    return points[number - 1].id if number else ""


def _rewind_if_confirmed(rewinding: Rewind, name: str | None) -> None:
    preview = rewinding.preview(name)
    say(*_report_lines(preview), "")
    if click.confirm("Rewind? What is here now is saved first.", default=False, err=True):
        say(*_outcome_lines(rewinding.to(preview.point.id)))
    else:
        say("Nothing was changed.")


def _list_lines(points: Sequence[Point], *, numbered: bool, with_worktree: bool) -> Iterator[str]:
    rows = [
        [
            str(number) if numbered else "",
            as_id(point.id),
            short_time(point.at),
            (point.worktree or "(main worktree)") if with_worktree else "",
            f"before {point.before}",
            _brief(point.prompt),
        ]
        for number, point in enumerate(points, 1)
    ]
    for line, point in zip(table(rows), points, strict=True):
        yield line
        yield from table([[_summary(point)]], indent="    ")


def _summary(point: Point) -> str:
    """Return in one line what a rewind to the point changes, and what it lacks."""
    parts = []
    if point.files:
        parts.append(
            f"{count(len(point.files), 'file')}: {', '.join(first_few([*point.files], 4))}"
        )
    if point.commits_back:
        parts.append(f"{count(len(point.commits_back), 'commit')} back")
    if point.commits_undone:
        parts.append(f"{count(len(point.commits_undone), 'commit')} undone")
    if point.branches_back:
        parts.append(f"{', '.join(first_few(point.branches_back, 2))} back")
    if point.stashes_back:
        parts.append(f"{len(point.stashes_back):,} back in the stash")
    parts = parts or ["the same as now"]
    if point.left_out:
        parts.append(f"{len(point.left_out):,} left out")
    return "; ".join(parts)


def _report_lines(rewound: Rewound) -> Iterator[str]:
    point = rewound.point
    yield from table(
        [[as_id(point.id), short_time(point.at), f"before {point.before}", _brief(point.prompt)]]
    )
    if rewound.moves_head:
        place = f"{rewound.branch or 'detached'} at {rewound.commit[:10] or 'no commit'}"
        yield from section("HEAD", [place])
    files = [f"{action:10}  {path}" for path, action in point.files.items()]
    for heading, lines in (
        ("Commits that come back", first_few(point.commits_back)),
        ("Commits that are undone", first_few(point.commits_undone)),
        ("Branches that come back", first_few(point.branches_back)),
        ("Stash entries that come back", first_few(point.stashes_back)),
        ("Files", first_few(files, _MOST_FILES)),
        ("Not in this point", _with_reasons(point.left_out)),
        ("Left as they are", _with_reasons(rewound.spared, without=point.left_out)),
    ):
        yield from section(heading, lines)
    if rewound.note:
        yield from ["", rewound.note]


def _outcome_lines(done: Rewound) -> Iterator[str]:
    yield from section("Check these for conflict markers:", first_few(done.conflicts))[1:]
    if done.undo:
        yield f"Rewound. `gitmem rewind {done.undo}` undoes this."
    else:
        yield "Everything is as it was then already."


def _with_reasons(paths: dict[str, str], without: Container[str] = ()) -> list[str]:
    return first_few([f"{path} ({why})" for path, why in paths.items() if path not in without])


def _brief(prompt: str) -> str:
    return shorten(" ".join(prompt.split()), 80)
